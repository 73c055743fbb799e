"""The Python API: a structure in, its classified domains out."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldlens.analysis.chain import MANUAL, WHOLE, ChainAnalysis
from foldlens.analysis.comparison import Comparison, compare_structures
from foldlens.analysis.structure import analyse_structure
from foldlens.base.progress import Progress, no_progress
from foldlens.base.threads import one_blas_thread
from foldlens.classify.models import BUILT_IN, load_classifier
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.confidence import BColumn
from foldlens.structure.prediction import PaeChoice
from foldlens.structure.reading import Structure, from_biopython, read_structure

if TYPE_CHECKING:
    from foldlens.analysis.construct_facts import ConstructFacts
    from foldlens.analysis.interfaces import Interface


@dataclass(frozen=True, eq=False)
class Analysis:
    """A structure, and the analysis of each chosen chain by its key."""

    structure: Structure
    chains: Mapping[str, ChainAnalysis]

    def interfaces(self, cutoff: float | None = None) -> list[Interface]:
        """The pairs of domains that touch, of which at least one is in a chosen chain."""
        from foldlens.analysis.interfaces import analysed_interfaces  # SciPy is slow to import
        from foldlens.network.contacts import TOUCHING

        chosen = list(self.chains.values())
        return analysed_interfaces(self.structure, chosen, TOUCHING if cutoff is None else cutoff)

    def export(self, path: str | Path, **options: Any) -> list[Path]:
        """Write the format that the extension names. The options are those of ExportOptions."""
        from foldlens.export.options import ExportOptions
        from foldlens.export.writing import export

        return export(self.structure, list(self.chains.values()), path, ExportOptions(**options))

    def export_diagram(self, path: str | Path, *others: Analysis, **options: Any) -> Path:
        """The domain diagram, with other proteins below it to the same scale."""
        from foldlens.export.options import ExportOptions
        from foldlens.export.writing import export_diagram

        results = [(each.structure, list(each.chains.values())) for each in (self, *others)]
        return export_diagram(results, path, ExportOptions(**options))

    def constructs(
        self, *wanted: str, chain: str | None = None, series: bool = False
    ) -> Constructs:
        """One for each domain, or for each of `wanted`: `"D2"`, `"D1+D2"` or `"25-180"`."""
        from foldlens.analysis.construct_facts import design_constructs

        keys = list(self.chains) if chain is None else [self.structure.chain(chain).key]
        if not set(keys) <= set(self.chains) or (wanted and len(keys) > 1):
            raise FoldlensError(f"Choose one of the chains analysed: {', '.join(self.chains)}.")
        made = (
            design_constructs(self.chains[x], self.structure.path, wanted, series) for x in keys
        )
        return Constructs(each for own in made for each in own)


class Constructs(list["ConstructFacts"]):
    def export(self, path: str | Path, overwrite: bool = False) -> Path:
        """As `.fasta` or `.tsv`."""
        from foldlens.export.constructs import export_constructs

        return export_constructs(self, path, overwrite)


class StructureComparison(Comparison):
    """A comparison that can be written out. `overwrite` is as for any export."""

    def export_table(self, path: str | Path, overwrite: bool = False) -> None:
        """The pairs, then the unpaired domains, as `.tsv`."""
        from foldlens.export.comparison import export_table

        export_table(self, path, overwrite)

    def export_alignment(self, path: str | Path, overwrite: bool = False) -> None:
        """As `.fasta`, or each pair of residues and its deviation as `.tsv`."""
        from foldlens.export.comparison import export_alignment

        export_alignment(self, path, overwrite)

    def export_superposed(self, path: str | Path, overwrite: bool = False) -> None:
        """The target in the query's frame, as `.cif` or `.pdb`."""
        from foldlens.export.comparison import export_superposed

        export_superposed(self.target, self.motion, self.query, path, overwrite)


@one_blas_thread
def read(source: object, *, b_column: str | None = None, pae: PaeChoice = True) -> Structure:
    """Read a file, or a `Bio.PDB` structure, model or chain.

    `b_column` says what that column holds. `pae` names a PAE file, or is False for none.
    """
    meanings = {each.lower(): each for each in BColumn}
    if b_column is not None and b_column.lower() not in meanings:
        raise FoldlensError(f"The B column can be {', '.join(BColumn)}, not {b_column}.")
    meaning = None if b_column is None else meanings[b_column.lower()]
    if hasattr(source, "get_full_id"):
        source = from_biopython(source)
    if isinstance(source, Structure):
        if meaning is None and pae is True:
            return source
        structure = source.reread(None, meaning or source.b_column, None if pae is True else pae)
    elif isinstance(source, str | PathLike):
        structure = read_structure(Path(source), b_column=meaning, pae=pae)
    else:
        raise TypeError(f"Expected a path or a Bio.PDB object, not {type(source).__name__}.")
    for refusal in structure.refusals:
        warnings.warn(refusal, stacklevel=2)
    return structure


@one_blas_thread
def analyse(
    source: object,
    chain: str | None = None,
    *,
    k: int | None = None,
    method: str | None = None,
    chopping: str | None = None,
    model: str | Path | None = BUILT_IN,
    progress: Progress = no_progress,
) -> Analysis:
    """Split every protein chain of `source`, or just one, and classify the domains.

    `chopping` gives one chain's domains outright. With `model=None` nothing is classified.
    """
    if method == WHOLE and k not in (None, 1):
        raise FoldlensError(f"The method {WHOLE} does not split, so it takes no k.")
    structure = read(source)
    classifiers = [] if model is None else [load_classifier(model)]
    decided = {}
    if chopping is None:
        chains = structure.select(chain)
    elif k is None and method is None:
        chains = (structure.chain(chain),)
        decided[chains[0].key] = Split(parse_chopping(chopping, chains[0])), MANUAL
    else:
        raise FoldlensError("Give either a chopping, or k and a method.")
    found = analyse_structure(
        structure,
        classifiers,
        chains=chains,
        k=k,
        method=method,
        decided=decided,
        progress=progress,
    )
    for failure in found.failures.values():
        raise FoldlensError(failure)
    for problem in found.problems:
        warnings.warn(problem, stacklevel=2)
    return Analysis(structure, {each.chain.key: each for each in found.chains})


@one_blas_thread
def compare(
    query: object,
    target: object,
    chain: str | None = None,
    target_chain: str | None = None,
    *,
    k: int | None = None,
    method: str | None = None,
    whole: bool = False,
    on: str | None = None,
    progress: Progress = no_progress,
) -> StructureComparison:
    """Pair the domains of two structures by shape, and lay the target on the query.

    Either may be an Analysis, whose domains are then used. `on` names the query's domain to
    superpose, or is "whole"; the largest that matches is the default.
    """

    def split(source: object, name: str | None) -> tuple[Structure, list[ChainAnalysis]]:
        if isinstance(source, Analysis):
            if not whole:
                chosen = source.structure.select(name)
                return source.structure, [x for x in source.chains.values() if x.chain in chosen]
            source = source.structure
        how = WHOLE if whole else method
        found = analyse(source, name, k=k, method=how, model=None, progress=progress)
        return found.structure, list(found.chains.values())

    found = compare_structures(*split(query, chain), *split(target, target_chain), progress)
    return StructureComparison(**vars(found if on is None else found.on(on)))
