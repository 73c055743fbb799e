"""The arguments that the commands over many structures share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from foldlens.classify.models import BUILT_IN, PAPER
from foldlens.domains.methods import METHODS
from foldlens.errors import FoldlensError
from foldlens.export.options import ExportOptions, Format
from foldlens.inputs.items import Reading
from foldlens.structure.confidence import BColumn

_B_COLUMNS = {each.lower(): each for each in BColumn}


def add_input_arguments(parser: argparse.ArgumentParser, b_column: str = "") -> None:
    """What to read, how to split it, and on how many cores."""
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a structure, folder, archive or Foldcomp database, or a PDB or UniProt identifier",
    )
    parser.add_argument(
        "--list",
        action="append",
        default=[],
        metavar="TABLE",
        help="more inputs: one a line, or a table with the column file or id, and chain and k",
    )
    parser.add_argument("--chain", metavar="C", help="only this chain (default: every chain)")
    parser.add_argument(
        "-k", type=at_least_one, metavar="N", help="this many domains (default: as many as found)"
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        help="the domain parser (default: auto, but an annotated file keeps its domains)",
    )
    add_reading_arguments(parser, b_column=b_column)
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument(
        "--jobs", type=at_least_one, metavar="N", help="processes to use (default: every core)"
    )
    workers.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, or on the one of this scheduler file",
    )


def add_reading_arguments(
    parser: argparse.ArgumentParser, title: str = "reading", prefix: str = "", b_column: str = ""
) -> None:
    """The user's word on what a file leaves open. A second input's options have a `prefix`."""
    group = parser.add_argument_group(title)
    add_ensemble_argument(group, prefix)
    group.add_argument(
        b_column or f"--{prefix}b-column",
        dest=f"{prefix}b_holds",
        type=str.lower,
        choices=_B_COLUMNS,
        help="what the input's B column holds (default: decided from the file's content)",
    )
    group.add_argument(
        f"--{prefix}pae",
        dest=f"{prefix}pae",
        metavar="FILE|none",
        help="one model's PAE (default: the file beside each model)",
    )


def add_ensemble_argument(parser: argparse._ActionsContainer, prefix: str = "") -> None:
    parser.add_argument(
        f"--{prefix}ensemble-model",
        dest=f"{prefix}ensemble_model",
        type=at_least_one,
        default=1,
        metavar="N",
        help="of an NMR ensemble or a trajectory (default: 1)",
    )


def chosen_reading(args: argparse.Namespace, prefix: str = "") -> Reading:
    model, holds, pae = (vars(args)[prefix + each] for each in ("ensemble_model", "b_holds", "pae"))
    pae = pae is None or (pae.lower() != "none" and Path(pae).absolute())
    return Reading(model - 1, _B_COLUMNS.get(holds), pae)


def add_plddt_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-plddt",
        type=_plddt,
        default=0,
        metavar="X",
        help="leave a prediction's residues below this pLDDT out of its choppings, e.g. at 70",
    )


def add_table_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write here, not to standard output; a run that is stopped can then be resumed",
    )
    add_overwrite_argument(parser)


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="replace even a structure, or a file of one, that Foldlens did not write",
    )


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="FILE",
        help=f"add the calls of a model that you trained; or {PAPER}, in place of {BUILT_IN}",
    )


def chosen_models(args: argparse.Namespace) -> tuple[str, ...]:
    """The one shipped model that fills the CATH and SCOPe columns, then the user's own."""
    shipped = [model for model in args.model if model in (BUILT_IN, PAPER)] or [BUILT_IN]
    if len(set(shipped)) > 1:
        args.bad_usage(f"choose either {BUILT_IN} or {PAPER}")
    own = [str(Path(model).absolute()) for model in args.model if model not in shipped]
    return shipped[0], *own


def _plddt(text: str) -> float:
    try:
        ExportOptions(per_domain=True, min_plddt=float(text)).check(Format.PDB)
    except (ValueError, FoldlensError) as error:
        raise argparse.ArgumentTypeError(f"expected a pLDDT from 1 to 100, not {text!r}") from error
    return float(text)


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not {text!r}")
    return int(text)


@contextmanager
def usage_errors(args: argparse.Namespace) -> Iterator[None]:
    """Within this, a refusal is bad usage."""
    try:
        yield
    except FoldlensError as error:
        args.bad_usage(str(error))
