"""Score one table of choppings against another, reading the structures for their numbering."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from foldlens.base.tables import Row, Table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.scoring import Score, score
from foldlens.errors import FoldlensError
from foldlens.structure.formats import file_stem
from foldlens.structure.reading import read_structure


class Scored(NamedTuple):
    file: str
    chain: str
    score: Score


class Comparison:
    """Rows pair up by file name, less folder and extension, and by chain where both give one.

    Files of one name in several folders pair up by their whole path.
    """

    def __init__(self, predicted: Table, reference: Table, column: str, split: str | None) -> None:
        self._predicted, self._reference, self._column = predicted, reference, column
        self.scored: list[Scored] = []
        self.problems: list[str] = []
        self.unanswered = 0
        """Reference rows with no prediction."""
        answers: dict[str, list[Row]] = defaultdict(list)
        for row in predicted.rows:
            answers[_stem(row)].append(row)
        wanted: dict[str, list[Row]] = defaultdict(list)
        for row in reference.rows:
            if split in (None, row["split"]):
                wanted[_stem(row)].append(row)

        used: set[int] = set()
        for stem, rows in wanted.items():
            files = {row["file"] for row in rows}, {row["file"] for row in answers[stem]}
            by_path = max(map(len, files)) > 1
            for row in rows:
                matches = [each for each in answers[stem] if self._pairs(row, each, by_path)]
                used.update(each.line for each in matches)
                try:
                    self._score(row, matches)
                except FoldlensError as error:
                    self.problems.append(f"{reference.path}, row {row.line}: {error}")
        self.unasked = len(predicted.rows) - len(used)
        """Predictions with no reference row."""

    def _pairs(self, row: Row, answer: Row, by_path: bool) -> bool:
        if row["chain"] and answer["chain"] and row["chain"] != answer["chain"]:
            return False
        # `foldlens domains` writes paths from the working folder, and people from the table's.
        places = Path(answer["file"]).resolve(), self._predicted.locate(answer["file"]).resolve()
        return not by_path or self._reference.locate(row["file"]).resolve() in places

    def _score(self, row: Row, matches: list[Row]) -> None:
        if not matches:
            self.unanswered += 1
            return
        if len(matches) > 1:
            raise FoldlensError(f"{self._predicted.path} has several rows for {row['file']}.")
        (answer,) = matches
        structure = read_structure(self._reference.locate(row["file"]))
        chain = structure.chain(row["chain"] or answer["chain"] or None)
        truth = parse_chopping(row["chopping"], chain)
        prediction = parse_chopping(answer[self._column], chain)
        self.scored.append(Scored(row["file"], chain.name, score(truth, prediction)))


def _stem(row: Row) -> str:
    return file_stem(Path(row["file"].replace("\\", "/")).name)
