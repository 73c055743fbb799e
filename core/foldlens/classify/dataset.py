"""Labelled structures: from a table, or from a folder or archive with a sub-folder a class."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from foldlens.base.progress import Progress, no_progress
from foldlens.base.tables import Row, read_table
from foldlens.classify.folds import SHORTEST_PROTEIN, near_identical
from foldlens.classify.hierarchy import ancestor, in_natural_order, is_below
from foldlens.errors import FoldlensError
from foldlens.features.definitions import CONNECTIVITY
from foldlens.features.extraction import extract
from foldlens.features.networks import NetworkRule
from foldlens.features.registry import Feature, parse_feature
from foldlens.features.samples import Content, Excerpt, Found, Sample, survey
from foldlens.inputs.archives import ARCHIVE_ENDINGS, is_archive
from foldlens.inputs.listing import find_items
from foldlens.network.graphs import is_graph_file

MIN_RESIDUES, MIN_DIAMETER = 100, 6
"""The paper's filter, which also wants a connected network."""


@dataclass(frozen=True)
class Labelled:
    row: int | None
    """In the table, if there is one."""
    file: str
    """As the table names it, or from the folder down."""
    label: str
    group: str
    is_test: bool
    sample: Sample


@dataclass(frozen=True)
class LeftOut:
    row: int | None
    file: str
    reason: str
    failed: bool
    """It could not be used, as against being dropped on request."""

    @property
    def brief_reason(self) -> str:
        """For showing beside the file's name."""
        if not self.file:
            return self.reason
        return re.sub(
            f"^{re.escape(self.file)} ", "It ", self.reason.removeprefix(f"{self.file}: ")
        )

    def __str__(self) -> str:
        place = "" if self.row is None else f"row {self.row}: "
        named = Path(self.file).name in self.reason
        return place + (self.reason if named else f"{self.file}: {self.reason}")


@dataclass(frozen=True)
class Dataset:
    """Each method returns a narrower dataset, which says what it left out and why."""

    path: Path
    entries: tuple[Labelled, ...]
    left_out: tuple[LeftOut, ...] = ()

    @property
    def samples(self) -> list[Sample]:
        return [entry.sample for entry in self.entries]

    @property
    def contents(self) -> set[Content]:
        return {entry.sample.content for entry in self.entries}

    @property
    def class_counts(self) -> dict[str, int]:
        """Of the entries that a model may learn from."""
        counts = Counter(entry.label for entry in self.entries if not entry.is_test)
        return {label: counts[label] for label in in_natural_order(counts)}

    def at_level(self, level: int) -> Dataset:
        """With labels such as 3.40.50 cut to their first `level` parts."""
        cut = (replace(entry, label=ancestor(entry.label, level)) for entry in self.entries)
        return replace(self, entries=tuple(cut))

    def within(self, code: str) -> Dataset:
        """Only the classes below this one."""
        below = tuple(entry for entry in self.entries if is_below(entry.label, code))
        if not below:
            raise FoldlensError(f"{self.path} has no label that starts with {code} and a dot.")
        return replace(self, entries=below)

    def pooled(self) -> Dataset:
        """With the rows marked as test taken like any other."""
        return replace(self, entries=tuple(replace(each, is_test=False) for each in self.entries))

    def with_classes_of(self, least: int) -> Dataset:
        """Without the classes that have fewer entries to learn from."""
        counts = self.class_counts
        return self.without(
            _too_few(entry.label, counts.get(entry.label, 0), least) for entry in self.entries
        )

    def usable_for(self, features: Sequence[Feature]) -> Dataset:
        """Only the entries that can have every one of the features, so that runs compare."""
        return self.without(
            (
                next(filter(None, (feature.objection(sample) for feature in features)), None)
                for sample in self.samples
            ),
            failed=True,
        )

    def filtered(
        self, rule: NetworkRule, jobs: int = 1, progress: Progress = no_progress
    ) -> Dataset:
        """Only the networks that pass the paper's filter."""
        large = self.without(
            f"It has {sample.size} residues, fewer than {MIN_RESIDUES}."
            if sample.size < MIN_RESIDUES
            else None
            for sample in self.samples
        )
        feature = parse_feature(CONNECTIVITY.name, rule)
        lacking = f"The filter's network ({rule}) needs side chains, which this structure lacks."
        large = large.without(
            (feature.objection(sample) and lacking for sample in large.samples), failed=True
        )
        (shapes,) = extract(large.samples, [feature], jobs, progress)
        return large.without(_filter_reason(*shape) for shape in shapes.values)

    def without(self, reasons: Iterable[str | None], *, failed: bool = False) -> Dataset:
        """Leave out each entry for which there is a reason."""
        pairs = list(zip(self.entries, reasons, strict=True))
        gone = (LeftOut(each.row, each.file, reason, failed) for each, reason in pairs if reason)
        kept = tuple(entry for entry, reason in pairs if not reason)
        return Dataset(self.path, kept, (*self.left_out, *gone))


def load_dataset(
    path: str | Path, jobs: int = 1, progress: Progress = no_progress, *, longest: bool = False
) -> Dataset:
    """Read every file once, and note those that cannot be used.

    A file with different proteins in it needs its chain named, unless `longest` is set.
    """
    path = Path(path)
    locate: Callable[[str], Path]
    left_out: list[LeftOut] = []
    if path.is_dir() or is_archive(str(path)):
        (rows, left_out), locate = _rows_of_folder(path, progress), path.joinpath
    else:
        table = read_table(path, ["file", "label"])
        rows, locate = list(table.rows), table.locate
    if not rows:
        raise FoldlensError(f"{path} has no rows below its header.")
    requests = [
        Excerpt(str(locate(row["file"]).absolute()), row["chain"], row["chopping"]) for row in rows
    ]
    entries = []
    for row, request, found in zip(rows, requests, survey(requests, jobs, progress), strict=True):
        try:
            for column in ("file", "label"):
                if not row[column]:
                    raise FoldlensError(f"It has no {column}.")
            sample, is_test = _choose(found, longest), row["split"].lower().startswith("test")
            entries.append(
                Labelled(row.line or None, row["file"], row["label"], row["group"], is_test, sample)
            )
        except FoldlensError as error:
            reason = str(error).replace(request.path, row["file"])
            left_out.append(LeftOut(row.line or None, row["file"], reason, failed=True))
    return Dataset(path, tuple(entries), tuple(left_out))


def _rows_of_folder(folder: Path, progress: Progress) -> tuple[list[Row], list[LeftOut]]:
    """With the folders and archives in it that cannot be read."""
    items = find_items([str(folder.absolute())], progress, also=is_graph_file)
    found = {PurePath(each.file).relative_to(folder.absolute()): each.problem for each in items}
    files = [file for file, problem in found.items() if file.parts[1:] and not problem]
    if not files:
        hint = f"{folder} must hold one sub-folder of structures for each class."
        raise FoldlensError((folder.is_file() and items[0].problem) or hint)
    # An archive usually wraps everything in one folder.
    depth = int(all(file.parts[0] == files[0].parts[0] and file.parts[2:] for file in files))
    rows = [Row(0, {"file": file.as_posix(), "label": _label(file.parts[depth])}) for file in files]
    return rows, [LeftOut(None, str(file), why, failed=True) for file, why in found.items() if why]


def _label(folder: str) -> str:
    ending = next((each for each in ARCHIVE_ENDINGS if folder.lower().endswith(each)), "")
    return folder[: len(folder) - len(ending)]


def _choose(found: Found, longest: bool) -> Sample:
    samples = [each for each in found if isinstance(each, Sample)]
    failures = [each for each in found if isinstance(each, FoldlensError)]
    # A chopping need not fit every chain. Without one, the label may be meant for a failed chain.
    if failures and not (samples and samples[0].chopping):
        raise failures[0]
    chosen = max(samples, key=lambda sample: sample.size)
    proteins = [sample for sample in samples if sample.size >= SHORTEST_PROTEIN] or samples
    others = {sample.sequence for sample in proteins}
    if not longest and not all(near_identical(chosen.sequence, other) for other in others):
        chains = ", ".join(sample.chain or "an unnamed one" for sample in proteins)
        raise FoldlensError(
            f"It holds different proteins (chains {chains}): name one in a chain column, or "
            "choose to take the longest chain."
        )
    return chosen


def _too_few(label: str, count: int, least: int) -> str | None:
    if not count:
        return f"Its class, {label}, has only test rows, and none to learn from."
    if count < least:
        return f"Its class, {label}, has {count} to learn from, fewer than {least}."
    return None


def _filter_reason(connected: float, diameter: float) -> str | None:
    if not connected:
        return "Its network is not connected."
    if diameter < MIN_DIAMETER:
        return f"Its network has a diameter of {diameter:.0f}, less than {MIN_DIAMETER}."
    return None
