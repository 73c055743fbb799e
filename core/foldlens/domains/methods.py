"""The domain parsers, by name."""

from typing import TYPE_CHECKING

from foldlens.errors import FoldlensError

if TYPE_CHECKING:  # the command line lists the methods before it has any need of NumPy
    from foldlens.domains.split import Splitter
    from foldlens.structure.chain import Chain

DEFAULT_METHOD = "auto"
METHODS = (DEFAULT_METHOD, "nml-dip")
MAX_RESIDUES = 40_000


def check_splittable(chain: Chain) -> None:
    if chain.problem:
        raise FoldlensError(f"No domains can be found in {chain.description}: {chain.problem}.")
    if len(chain) > MAX_RESIDUES:
        raise FoldlensError(
            f"With {len(chain):,} residues, {chain.description} is over the limit of "
            f"{MAX_RESIDUES:,}."
        )


def make_splitter(chain: Chain, method: str = DEFAULT_METHOD) -> Splitter:
    """Set a parser to work on a chain, with no help from the library."""
    check_splittable(chain)
    if method == DEFAULT_METHOD:
        from foldlens.domains.auto.splitter import AutoSplitter

        return AutoSplitter(chain)
    if method == "nml-dip":
        from foldlens.domains.nml_dip import NmlDipSplitter

        return NmlDipSplitter(chain)
    raise FoldlensError(f"There is no method {method}; choose {' or '.join(METHODS)}.")
