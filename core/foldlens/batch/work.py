"""What is done to each item of a batch, in whichever process it lands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from foldlens.analysis.chain import ChainAnalysis, split_chain
from foldlens.analysis.structure import analyse_structure
from foldlens.base.output import make_folder
from foldlens.batch.folder_export import FolderExport
from foldlens.classify.models import load_classifier
from foldlens.errors import FoldlensError, is_out_of_memory
from foldlens.export.reports import ChainReport, report_structure
from foldlens.inputs.items import Item, Preloaded, read_item
from foldlens.structure.fetch import coverage_note
from foldlens.structure.reading import Structure

type Job = Callable[[Item, Structure, Sequence[ChainAnalysis]], Any]
"""Further work on an analysed item, in its worker. A FoldlensError becomes the item's problem.

It gives what JSON can hold, or NumPy arrays within that. Its repr must stand for all that its
answers depend on, as a frozen dataclass's does, since a journal knows it by that.
"""


@dataclass(frozen=True)
class Settings:
    """All that a result depends on, other than the input. An item's own chain and k come first."""

    chain: str | None = None
    k: int | None = None
    method: str | None = None
    """None keeps an annotated file's domains."""
    models: tuple[str, ...] = ()
    """Names or full paths, as for `load_classifier`."""
    ranked: bool = False
    export: FolderExport | None = None
    job: Job | None = None
    min_plddt: float = 0
    """Reports leave out residues below this."""


@dataclass(frozen=True)
class Remarked:
    """What a job gives if it has problems to report and a result all the same."""

    data: Any
    problems: list[str]


@dataclass
class ItemResult:
    """All that came of one item."""

    chains: list[ChainReport] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    data: Any = None
    """What the job gave. From a journal, tuples come back as lists."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, though nothing failed."""


def process(item: Item, settings: Settings, preloaded: Preloaded | None = None) -> ItemResult:
    """Read, analyse and perhaps export one item. Whatever goes wrong is in the result."""
    result = ItemResult()
    try:
        structure = read_item(item, preloaded)
        analyses, problems = analyse_item(item, structure, settings)
        result.problems.extend(problems)
        result.chains = report_structure(
            item.file, structure, analyses, settings.ranked, settings.min_plddt
        )
        result.notes = notes_on(item)
        if settings.export and analyses:
            from foldlens.export.writing import export

            path = settings.export.path(item)
            make_folder(path.parent)
            options = replace(settings.export.options, only=item.only)
            written = export(structure, analyses, path, options)
            result.written.extend(map(str, written))
        if settings.job:
            result.data = settings.job(item, structure, analyses)
        if isinstance(result.data, Remarked):
            result.problems.extend(result.data.problems)
            result.data = result.data.data
    except FoldlensError as error:
        result.problems.append(str(error))
    except Exception as error:  # one file's surprise must not cost the others their results
        reason = ": there is not enough memory" if is_out_of_memory(error) else f" ({error!r})"
        result.problems.append(f"{item.file} could not be analysed{reason}.")
    return result


def notes_on(item: Item) -> list[str]:
    """For an item that has been read: whether its download holds only a part of the protein."""
    return [note] if item.identifier and (note := coverage_note(item.identifier)) else []


def analyse_item(
    item: Item, structure: Structure, settings: Settings
) -> tuple[list[ChainAnalysis], list[str]]:
    """The analyses that can be made, and a sentence for all that stood in the way."""
    given = [chain for chain in structure.chains if chain.key in dict(item.domains)]
    found = analyse_structure(
        structure,
        [load_classifier(model) for model in settings.models],
        chains=structure.select(settings.chain if item.chain is None else item.chain),
        k=item.k or settings.k,
        method=settings.method,
        decided={chain.key: split_chain(chain) for chain in given},
    )
    return found.chains, [*structure.refusals, *(f"{item.file}: {each}" for each in found.problems)]
