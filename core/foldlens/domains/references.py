"""Tables of choppings: which rows are about a chain, and one table scored against another."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from foldlens.base.tables import TABLE_SUFFIXES, Row, locate, read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import Score, score
from foldlens.errors import FoldlensError
from foldlens.inputs.items import read_item
from foldlens.inputs.listing import item_at
from foldlens.structure.chain import Chain
from foldlens.structure.formats import file_stem
from foldlens.structure.reading import Structure, read_structure

_WORD = 5


@dataclass(frozen=True)
class Chopped:
    """All that a table says of one chain, in one row or in a row for each domain."""

    file: str
    chain: str
    line: int
    chopping: str
    splits: frozenset[str]
    places: tuple[Path, ...]
    """From the table's folder, as people write paths, and from the working one, as commands do."""


class ChoppingTable:
    def __init__(self, path: str | Path, column: str = "chopping", *required: str) -> None:
        table = read_table(path, [column, *required])
        self.path = table.path
        grouped: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in table.rows:
            file = row["file"] or row["id"]
            grouped[file and os.path.normpath(table.locate(file)), row["chain"]].append(row)
        self.chains: list[Chopped] = []
        self._by_stem: dict[str, list[Chopped]] = defaultdict(list)
        for (_, chain), rows in grouped.items():
            file = rows[0]["file"] or rows[0]["id"]
            chopping = ",".join(dict.fromkeys(row[column] for row in rows))
            splits = frozenset(row["split"] for row in rows)
            places = table.locate(file), locate(Path(), file)
            self.chains.append(Chopped(file, chain, rows[0].line, chopping, splits, places))
            self._by_stem[_stem(file)].append(self.chains[-1])

    def has_namesakes(self, file: str | Path) -> bool:
        """Whether several of its files have this one's name."""
        return len({each.places[0] for each in self._by_stem[_stem(file)]}) > 1

    def about(self, file: Path, by_path: bool = False) -> list[Chopped]:
        """By name, less folder and extension, or by path where the name does not tell."""
        named = self._by_stem[_stem(file)]
        here = [each for each in named if _among(file, each.places)]
        if here or not (by_path or self.has_namesakes(file)):
            return here or named
        # The files were moved, and the table was not.
        lost = (each for each in named if not any(map(os.path.exists, each.places)))
        return [each for each in lost if _ends_with(file, each.file)]

    def for_chain(self, structure: Structure, chain: Chain) -> Partition:
        """A row may also name no file, or name it as in 1abcA."""
        others = self._by_stem[_stem(structure.stem + chain.name)] + self._by_stem[""]
        found = [
            each
            for each in self.about(Path(structure.path)) or others
            if each.chain in ("", chain.name, chain.key)
        ]
        if not found:
            raise FoldlensError(
                f"{self.path} has no row for {chain.description} of {structure.path}."
            )
        return self.partition(max(found, key=lambda each: len(each.chain)), structure, chain)

    def partition(self, chopped: Chopped, structure: Structure, chain: Chain) -> Partition:
        """Refuses rows that are about another protein in a file of the same name."""
        try:
            namesake = next(filter(os.path.isfile, chopped.places), None)
            elsewhere = namesake and not _among(Path(structure.path), chopped.places)
            if elsewhere and not _holds(read_structure(str(namesake)), chain):
                raise FoldlensError(f"{chopped.file} is another protein than {structure.path}.")
            return parse_chopping(chopped.chopping, chain)
        except FoldlensError as error:
            raise FoldlensError(f"{self.path}, row {chopped.line}: {error}") from error


def read_reference(path: Path, structure: Structure, chain: Chain) -> Partition:
    """A chain's domains, from a table or from an annotated structure."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return ChoppingTable(path).for_chain(structure, chain)
    stored = read_structure(path).chain(chain.key).stored
    if stored is None:
        raise FoldlensError(f"{path} records no domains for {chain.description}.")
    return parse_chopping(stored.chopping, chain, stored.titles)


class Scored(NamedTuple):
    file: str
    chain: str
    score: Score


class Scorecard:
    """Each predicted chain against its reference, whose structure is read for its numbering."""

    def __init__(
        self, predicted: ChoppingTable, reference: ChoppingTable, split: str | None
    ) -> None:
        self.scored: list[Scored] = []
        self.problems: list[str] = []
        self.unanswered = 0
        """The reference's chains with no prediction."""
        used: set[Chopped] = set()
        for truth in reference.chains:
            if split is not None and split not in truth.splits:
                continue
            file = next(filter(os.path.exists, truth.places), truth.places[0])
            answers = [
                each
                for each in predicted.about(file, reference.has_namesakes(file))
                if truth.chain == each.chain or not (truth.chain and each.chain)
            ]
            used.update(answers)
            self.unanswered += not answers
            try:
                if answers[1:]:
                    raise FoldlensError(f"{predicted.path} has several chains of {truth.file}.")
                for answer in answers:
                    structure = read_item(item_at(str(file)))
                    chain = structure.chain(truth.chain or answer.chain or None)
                    found = predicted.partition(answer, structure, chain)
                    agreement = score(parse_chopping(truth.chopping, chain), found)
                    self.scored.append(Scored(truth.file, chain.name, agreement))
            except FoldlensError as error:
                self.problems.append(f"{reference.path}, row {truth.line}: {error}")
        self.unasked = len(predicted.chains) - len(used)
        """Predicted chains with no reference."""


def _parts(file: str | Path) -> tuple[str, ...]:
    return PurePath(str(file).replace("\\", "/")).parts or ("",)


def _stem(file: str | Path) -> str:
    return file_stem(_parts(file)[-1]).casefold()


def _ends_with(file: Path, ending: str) -> bool:
    parts = _parts(ending)
    return len(parts) > 1 and file.absolute().parts[-len(parts) :] == parts


def _among(file: Path, places: Iterable[Path]) -> bool:
    return os.path.realpath(file) in map(os.path.realpath, places)


def _holds(structure: Structure, chain: Chain) -> bool:
    """Whether one of its chains has half of the short words of this one, or the reverse."""
    ours, *theirs = (
        {each.sequence[at : at + _WORD] for at in range(len(each) - _WORD + 1)}
        for each in (chain, *structure.chains)
    )
    return any(2 * len(ours & each) >= min(len(ours), len(each)) for each in theirs)
