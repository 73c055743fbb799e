"""The open structures, and what has been decided about each chain. Nothing here needs Qt.

A *row* is a residue's place in its chain. A *site* is its place in the whole structure, whose
chains lie end to end in file order.
"""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.analysis.chain import ChainAnalysis, Domain, splitter_for
from foldlens.analysis.copies import first_copies
from foldlens.analysis.structure import SharedSplits
from foldlens.base.arrays import Floats, Indices
from foldlens.classify.answer import Answer
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split, Splitter
from foldlens.search.rigid import widest_view
from foldlens.session import Appearance, ChainEdits, Compared, Decision, SavedStructure
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens.structure.gaps import Gap, find_gaps
from foldlens.structure.reading import Structure
from foldlens_app.gui.inspect.model.history import History

_SHORTEST_WORTH_SHOWING = 30
_ASSEMBLY = re.compile(r"\((assembly \S+)\)$")


class Verdicts:
    """What one model made of a chain's domains, or a sentence on why it made nothing."""

    def __init__(self, decision: Decision, found: ChainAnalysis | str) -> None:
        self.decision, self.found = decision, found
        domains = () if isinstance(found, str) else found.domains
        rows = decision.split.partition.rows
        self.by_rows = {rows(at).tobytes(): domain for at, domain in enumerate(domains)}


class ChainWork:
    """One chain, the user's edits to it, and results that are costly to work out again."""

    def __init__(self, chain: Chain, start: int) -> None:
        self.chain = chain
        self.sites = slice(start, start + len(chain))
        self.first: Decision | None = None
        """What opening the file gives, once that is known."""
        self.failure = ""
        """Why there is no first decision."""
        self.edits = self.saved = ChainEdits()
        self.outdated = False
        """The edits hold a split that a parser made for another reading of the file."""
        self.alternatives: dict[str, list[Split]] = {}
        """By method, once they have been asked for."""
        self.verdicts: dict[str, Verdicts] = {}
        """By model. Until an edit is classified, they serve the domains that it left alone."""
        self.early: Mapping[bytes, Answer] = {}
        """By rows: the first scheme's answers for edited domains, ahead of their verdicts."""
        self._unsplit = Partition.unassigned(len(chain))
        self._splitters: dict[str, Splitter] = {}
        self._lock = threading.Lock()

    @property
    def decision(self) -> Decision | None:
        return self.edits.decision or self.first

    @property
    def partition(self) -> Partition:
        """Until the chain is split, every row is unassigned."""
        return self._partition_of(self.edits)

    @property
    def reference(self) -> Partition | None:
        return self.edits.reference

    @property
    def awaits_first(self) -> bool:
        """A session's domains stand in for the first decision."""
        decided = self.first or (self.edits.decision and self.saved.decision)
        return not decided and not self.failure

    @property
    def modified(self) -> bool:
        """Whether closing would lose anything, whatever steps led here."""
        now, saved = self.edits, self.saved
        return now is not saved and (
            replace(now, decision=None) != replace(saved, decision=None)
            or self._partition_of(now) != self._partition_of(saved)
        )

    @cached_property
    def secondary(self) -> NDArray[np.str_]:
        from foldlens.structure.secondary import secondary_structure  # SciPy is slow to import

        return secondary_structure(self.chain)

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self.chain)

    def rows_among(self, sites: Indices) -> Indices:
        """The rows of those sites that are in this chain."""
        return sites[(self.sites.start <= sites) & (sites < self.sites.stop)] - self.sites.start

    def verdict(self, model: str, rows: Indices) -> Domain | str | None:
        """None until the model has looked at the domain with these rows."""
        if (verdicts := self.verdicts.get(model)) is None:
            return None
        found = verdicts.found
        return found if isinstance(found, str) else verdicts.by_rows.get(rows.tobytes())

    @contextmanager
    def splitter(self, method: str) -> Iterator[Splitter]:
        """A parser for one thread at a time. It is kept, so that another k is quick."""
        with self._lock:
            if method not in self._splitters:
                self._splitters[method] = splitter_for(self.chain, method)
            yield self._splitters[method]

    def _partition_of(self, edits: ChainEdits) -> Partition:
        decision = edits.decision or self.first
        return decision.split.partition if decision else self._unsplit


class Document:
    """One open structure. Making one takes a moment, so jobs do it."""

    def __init__(self, structure: Structure) -> None:
        self.structure, chains = structure, structure.chains
        self.starts: Indices = np.cumsum([0, *map(len, chains)])
        """Each chain's first site, and then the number of sites."""
        self.works = {
            chain.key: ChainWork(chain, int(start))
            for chain, start in zip(chains, self.starts, strict=False)
        }
        self.ca: Floats = np.concatenate([chain.ca for chain in chains])
        plddts = [chain.plddt for chain in chains if chain.plddt is not None]
        self.plddt: Floats | None = np.concatenate(plddts) if len(plddts) == len(chains) else None
        self.first_view = _first_view(self.ca, self.plddt)
        self.model_count = structure.model_count
        self.assemblies = [each for each in structure.assemblies if not each.is_as_filed]
        self.firsts = first_copies(chains)
        """For each chain, the index of the first that is the same molecule."""
        self.splits = SharedSplits(chains)
        sizeable = (each for each in chains if len(each) >= _SHORTEST_WORTH_SHOWING)
        self.shown_key = next(sizeable, chains[0]).key
        _ = self.works[self.shown_key].secondary  # now, rather than in the track's first paint
        self.history, self.appearance = History(), Appearance()
        self.compared: Compared | None = None
        self.opens_first = False
        """It was on show when its session was saved."""

    @classmethod
    def restore(cls, stored: SavedStructure, *, saved: bool) -> Document:
        document = cls(stored.structure)
        document.shown_key, document.appearance = stored.shown_chain, stored.appearance
        document.compared, document.opens_first = stored.compared, stored.is_shown
        for key, edits in stored.chains.items():
            document.works[key].edits = edits
        if saved:
            document.mark_saved(stored.chains)
        return document

    @property
    def name(self) -> str:
        built = _ASSEMBLY.search(self.structure.title)  # it has the path of the file it came from
        return Path(self.structure.path).name + (f", {built[1]}" if built else "")

    @property
    def modified(self) -> bool:
        return any(work.modified for work in self.works.values())

    def locate(self, site: int) -> tuple[ChainWork, int]:
        """A site's chain and row."""
        index = int(np.searchsorted(self.starts, site, side="right")) - 1
        return self.works[self.structure.chains[index].key], site - int(self.starts[index])

    def copies(self, work: ChainWork) -> list[ChainWork]:
        """The other chains that are the same molecule."""
        firsts = dict(zip(self.works.values(), self.firsts, strict=True))
        return [each for each in firsts if firsts[each] == firsts[work] and each is not work]

    def snapshot(self, *, edited_only: bool = False) -> SavedStructure:
        """What later edits leave alone, so that a thread can save or export it."""
        chains = {
            key: replace(work.edits, decision=work.decision)
            for key, work in self.works.items()
            if not edited_only or work.edits != ChainEdits()
        }
        return SavedStructure(
            self.structure, self.shown_key, chains, self.appearance, self.compared
        )

    def mark_saved(self, chains: Mapping[str, ChainEdits]) -> None:
        for key, edits in chains.items():
            self.works[key].saved = edits

    def covers(self, other: Document) -> bool:
        """Whether opening `other` would add nothing: the same file, and nothing else decided."""
        ours, theirs = (
            (each.name, each.structure.source.text, each.structure.companions, each.works.keys())
            for each in (self, other)
        )
        if ours != theirs:
            return False
        alike = self._reading == other._reading
        for key, work in other.works.items():
            edits, own = work.edits, self.works[key]
            if edits.decision and not (alike and own.partition == work.partition):
                return False
            if edits.reference not in (None, own.reference):
                return False
            if not set(edits.constructs) <= set(own.edits.constructs):
                return False
        return True

    def has_same_residues(self, other: Document) -> bool:
        ours, theirs = (
            [(chain.key, chain.labels) for chain in each.structure.chains] for each in (self, other)
        )
        return ours == theirs

    def adopt(self, other: Document) -> None:
        """Switch to another reading of the file that has the same residues. Edits carry over."""
        for key, new in other.works.items():
            new.edits, new.saved = self.works[key].edits, self.works[key].saved
            new.outdated = new.edits.decision is not None and new.edits.decision.is_parsed
        self.structure, self.works, self.ca = other.structure, other.works, other.ca
        self.plddt, self.splits = other.plddt, other.splits

    @property
    def _reading(self) -> tuple[int, str, str]:
        return self.structure.model, self.structure.b_column, self.structure.pae_source


def _first_view(ca: Floats, plddt: Floats | None) -> Floats:
    """A prediction's unconfident parts are left out, as they wander anywhere."""
    if plddt is not None and len(sure := ca[plddt >= CONFIDENT_PLDDT]) >= _SHORTEST_WORTH_SHOWING:
        ca = sure
    return widest_view(ca)
