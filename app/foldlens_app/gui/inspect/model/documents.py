"""The open structures, and what has been decided about each chain. Nothing here needs Qt."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.classify.answer import Answer
from foldlens.domains.methods import make_splitter
from foldlens.domains.partition import Partition
from foldlens.domains.split import Splitter
from foldlens.session import Decision, Entry
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure
from foldlens.structure.records import Source
from foldlens_app.gui.inspect.gaps import Gap, find_gaps

Verdict = tuple[Answer, ...] | str
"""One model's answers for a domain, or a sentence on why it has none."""

_SHORTEST_WORTH_SHOWING = 30


class History:
    """A chain's decisions in order. They never change, so undoing is only moving an index."""

    def __init__(self) -> None:
        self._steps: list[tuple[str, Decision]] = []
        self._index = -1

    def __len__(self) -> int:
        return len(self._steps)

    @property
    def current(self) -> Decision | None:
        return self._steps[self._index][1] if self._steps else None

    @property
    def undoable(self) -> str | None:
        """The name of the step that undo would take back."""
        return self._steps[self._index][0] if self._index > 0 else None

    @property
    def redoable(self) -> str | None:
        return self._steps[self._index + 1][0] if self._index + 1 < len(self) else None

    def push(self, name: str, decision: Decision) -> None:
        self._index += 1
        self._steps[self._index :] = [(name, decision)]

    def undo(self) -> None:
        self._index -= self.undoable is not None

    def redo(self) -> None:
        self._index += self.redoable is not None


class ChainWork:
    """One chain, its history, and results that are costly to work out again."""

    def __init__(self, chain: Chain, source: Source) -> None:
        self.chain, self._source = chain, source
        self.history = History()
        self.reference: Partition | None = None
        self.saved: Decision | None = None
        """The decision that is on disk, or that opening the file again would give."""
        self.saved_reference: Partition | None = None
        self.outdated = False
        """The parser's split was made for another model of the file."""
        self.failure = ""
        """Why there is no decision."""
        self.verdicts: dict[tuple[str, bytes], Verdict] = {}
        """By model and by a domain's rows, so that an edit re-classifies only what it touched."""
        self._splitters: dict[str, Splitter] = {}
        self._lock = threading.Lock()

    @property
    def decision(self) -> Decision | None:
        return self.history.current

    @property
    def modified(self) -> bool:
        return self.decision is not self.saved or self.reference != self.saved_reference

    @cached_property
    def secondary(self) -> NDArray[np.str_]:
        from foldlens.structure.secondary import secondary_structure  # SciPy is slow to import

        return secondary_structure(self.chain)

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self._source, self.chain)

    @contextmanager
    def splitter(self, method: str) -> Iterator[Splitter]:
        """A parser for one thread at a time. It is kept, so that another k is quick."""
        with self._lock:
            if method not in self._splitters:
                self._splitters[method] = make_splitter(self.chain, method)
            yield self._splitters[method]


class Document:
    """One open structure."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.works = {each.key: ChainWork(each, structure.source) for each in structure.chains}
        sizeable = (each for each in structure.chains if len(each) >= _SHORTEST_WORTH_SHOWING)
        self.shown_key = next(sizeable, structure.chains[0]).key

    @classmethod
    def restore(cls, entry: Entry, *, saved: bool) -> "Document":
        document = cls(entry.structure)
        document.shown_key = entry.shown_chain
        for key, decision in entry.decisions.items():
            document.works[key].history.push("Open", decision)
            document.works[key].saved = decision if saved else None
        for key, reference in entry.references.items():
            document.works[key].reference = reference
            document.works[key].saved_reference = reference if saved else None
        return document

    @property
    def name(self) -> str:
        return Path(self.structure.path).name

    @property
    def modified(self) -> bool:
        return any(work.modified for work in self.works.values())

    def entry(self) -> Entry:
        """A snapshot that later edits leave alone, so that a thread can save it."""
        works = self.works.items()
        return Entry(
            self.structure,
            self.shown_key,
            {key: work.decision for key, work in works if work.decision is not None},
            {key: work.reference for key, work in works if work.reference is not None},
        )

    def mark_exported(self, decisions: Mapping[str, Decision]) -> None:
        """An annotated file holds domains, but no references."""
        for key, decision in decisions.items():
            self.works[key].saved = decision

    def mark_saved(self, entry: Entry) -> None:
        self.mark_exported(entry.decisions)
        for key, work in self.works.items():
            work.saved_reference = entry.references.get(key)

    def covers(self, other: "Document") -> bool:
        """Whether opening `other` would add nothing: the same file, and nothing else decided."""
        if not self._is_same_file(other):
            return False
        ours, theirs = self.entry(), other.entry()
        if theirs.decisions and self._reading != other._reading:
            return False
        decided = {key: each.split.partition for key, each in ours.decisions.items()}
        return theirs.references.items() <= ours.references.items() and all(
            decided.get(key) == each.split.partition for key, each in theirs.decisions.items()
        )

    @property
    def _reading(self) -> tuple[int, str]:
        return self.structure.model, self.structure.b_column

    def _is_same_file(self, other: "Document") -> bool:
        """The same name and content: a file that has changed on disk is another file."""
        ours, theirs = (
            (each.name, each.structure.source.text, each.structure.companions)
            for each in (self, other)
        )
        return ours == theirs

    def has_same_residues(self, structure: Structure) -> bool:
        ours, theirs = (
            [(chain.key, chain.labels) for chain in each.chains]
            for each in (self.structure, structure)
        )
        return ours == theirs

    def adopt(self, structure: Structure) -> None:
        """Switch to another reading of the file that has the same residues. Edits carry over."""
        self.structure = structure
        for chain in structure.chains:
            old, new = self.works[chain.key], ChainWork(chain, structure.source)
            new.reference, new.saved_reference = old.reference, old.saved_reference
            decision = old.decision
            if decision and (len(old.history) > 1 or decision.k or not decision.is_parsed):
                new.history, new.saved, new.outdated = old.history, old.saved, decision.is_parsed
            self.works[chain.key] = new
