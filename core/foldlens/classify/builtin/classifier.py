"""From a domain to its CATH and SCOPe answers."""

import threading
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.onnx import network
from foldlens.classify.answer import Answer, ClassProbability, Level, Neighbour, Status
from foldlens.classify.builtin.evidence import gather
from foldlens.classify.builtin.library import NO_CLASS, LabelledLibrary
from foldlens.classify.builtin.lookup import Lookup, Odds
from foldlens.classify.models import BUILT_IN
from foldlens.classify.names import familiar_name
from foldlens.classify.schemes import SCHEMES
from foldlens.search.encoder import FOLDER, MAX_RESIDUES, Encoder
from foldlens.search.matching import Matches, match
from foldlens.structure.chain import Chain

JUDGE_FILE = "judge.onnx"
TRUSTED = 0.9  # the probability that a call needs
MIN_RESIDUES = 15  # the shortest known domain has 20
RANKED_CLASSES = 5
NEIGHBOURS, NEIGHBOURS_A_CLASS = 10, 3
# CATH's architectures that are made of repeats, to any length: horseshoes and beta-solenoids.
SOLENOIDS = ("1.25", "2.150", "2.160", "3.80")
CLEAR_LEAD = 0.15  # in score
REPEATS = 160  # residues: a length at which the library knows them
ALIGNED_FOR_A_HIT = 3  # entries, by embedding, for each hit that is asked for

_loading = threading.Lock()


class BuiltinClassifier:
    """Safe to call from several threads."""

    name = BUILT_IN
    schemes = tuple(scheme.name for scheme in SCHEMES)

    def __init__(self, folder: Path) -> None:
        self.library = LabelledLibrary.load(folder)
        self.encoder = Encoder(folder)
        self._judge = network(folder.absolute() / JUDGE_FILE)

    def classify(self, domain: Chain, hidden: Mask | None = None) -> tuple[Answer, ...]:
        """An answer for each scheme. `hidden` marks library entries that a test may not use."""
        if MIN_RESIDUES <= len(domain) <= MAX_RESIDUES:
            return self.answers(self.look_up(domain, hidden))
        status, problem = Status.TOO_SHORT, ""
        if len(domain) > MAX_RESIDUES:
            status = Status.TOO_LONG
            problem = (
                f"A domain of {len(domain):,} residues is over the classifier's limit of "
                f"{MAX_RESIDUES:,}: split it."
            )
        return tuple(
            Answer(
                scheme.name,
                tuple(Level(name, (), 1.0) for name in scheme.levels),
                call=None,
                best=None,
                model=self.name,
                status=status,
                problem=problem,
            )
            for scheme in SCHEMES
        )

    def look_up(self, domain: Chain, hidden: Mask | None = None) -> Lookup:
        """For a domain of MIN_RESIDUES to MAX_RESIDUES."""
        whole = self._look_up(domain, hidden)
        architecture, _ = self.library.code_and_name(whole.odds.leader(0, 1))
        if architecture not in SOLENOIDS:
            return whole
        whole = replace(whole, solenoid=True)
        if whole.odds.superfamily[0] >= TRUSTED or len(domain) < 1.5 * REPEATS:
            return whole
        starts = ((len(domain) - REPEATS) * np.array([0.15, 0.5, 0.85])).astype(int)
        runs = (domain.take(np.arange(start, start + REPEATS)) for start in starts)
        chances = [self._look_up(run, hidden).odds for run in runs]
        # The middle one in confidence speaks for them, if they all name one fold.
        typical = sorted(chances, key=lambda odds: odds.superfamily[0])[1]
        folds = {odds.leader(0, SCHEMES[0].superfamily - 1) for odds in chances}
        better = len(folds) == 1 and typical.superfamily[0] > whole.odds.superfamily[0]
        return replace(whole, odds=typical) if better else whole

    def _look_up(self, domain: Chain, hidden: Mask | None) -> Lookup:
        encoding = self.encoder.encode(domain.ca, domain.sequence)
        plddt = None if domain.plddt is None else float(domain.plddt.mean())
        evidence = gather(self.library, encoding, plddt, hidden)
        probabilities = self._judge.run(None, evidence.inputs())[0][0]
        # Exactly, and not just to rounding error: no child above its parent, nothing above 1.
        probabilities = np.minimum.accumulate(np.minimum(probabilities, 1), axis=1)
        odds, labelled = Odds(evidence.lineages, probabilities), evidence.inferred == 0
        return Lookup(evidence.entries, evidence.aligned, evidence.nearness, odds, labelled)

    def answers(self, lookup: Lookup) -> tuple[Answer, ...]:
        return tuple(self._answer(index, lookup) for index in range(len(SCHEMES)))

    def hits(self, domain: Chain, scheme: str, most: int) -> tuple[Neighbour, ...]:
        """A scheme's best-aligned domains, best first, however many share a superfamily."""
        index, library = self.schemes.index(scheme), self.library
        query = self.encoder.encode(domain.ca, domain.sequence)
        listed = np.flatnonzero(library.identifiers[index] != b"")
        cosines = (library.entries.directions @ query.embedding)[listed]
        entries = listed[np.argsort(-cosines)[: ALIGNED_FOR_A_HIT * most]]
        shortlist = self.look_up(domain).entries  # so that no neighbour goes missing
        entries = np.union1d(entries, np.intersect1d(shortlist, listed))
        entries = entries[np.argsort(-library.entries.lengths[entries], kind="stable")]
        aligned = match(library.entries, query, entries)
        rows = np.argsort(-aligned.scores, kind="stable")[:most].tolist()
        return tuple(self._neighbour(index, entries, aligned, row) for row in rows)

    def alignment(self, domain: Chain, identifier: str) -> tuple[Indices, str]:
        """Pairs of rows of a domain and of a known one, and the known one's sequence."""
        entries, entry = self.library.entries, self.library.entry_named(identifier)
        query = self.encoder.encode(domain.ca, domain.sequence)
        return match(entries, query, np.array([entry])).pairs(0), entries.sequence(entry)

    def _answer(self, index: int, lookup: Lookup) -> Answer:
        scheme, odds = SCHEMES[index], lookup.odds
        by_level = zip(scheme.levels, odds.classes[index], odds.probabilities[index], strict=True)
        levels = tuple(self._level(scheme.name, *each) for each in by_level)
        leaders = [level.classes[0] for level in levels if level.classes]
        trusted = [top for top in leaders if top.probability >= TRUSTED]
        return Answer(
            scheme=scheme.name,
            levels=levels,
            call=trusted[-1] if trusted else None,
            best=levels[-1].classes[0] if levels[-1].classes else None,
            neighbours=self._neighbours(index, lookup),
            model=self.name,
            status=Status.CALLED if len(trusted) >= scheme.superfamily else Status.NO_MATCH,
        )

    def _level(self, scheme: str, name: str, classes: Indices, probabilities: Floats) -> Level:
        known = dict(zip(classes.tolist(), probabilities.tolist(), strict=True))
        known.pop(NO_CLASS, None)
        ranked = []
        for number in sorted(known, key=known.__getitem__, reverse=True)[:RANKED_CLASSES]:
            code, official = self.library.code_and_name(number)
            familiar = familiar_name(scheme, code)
            ranked.append(ClassProbability(code, official, known[number], familiar))
        return Level(name, tuple(ranked), unknown=max(1 - sum(known.values()), 0.0))

    def _neighbours(self, index: int, lookup: Lookup) -> tuple[Neighbour, ...]:
        """The best-aligned domains, each superfamily's together."""
        scores, own = lookup.aligned.scores, lookup.labelled[index]
        # A call may rest on a domain that only another scheme classified. That must be shown too.
        borrowed = self.library.lineages[index, lookup.entries, 0] != NO_CLASS
        labelled = np.flatnonzero(
            own | borrowed & (scores > scores[own].max(initial=0) + CLEAR_LEAD)
        )
        superfamilies = self.library.lineages[
            index, lookup.entries, SCHEMES[index].superfamily
        ].tolist()
        grouped: dict[int, list[int]] = {}
        for row in labelled[np.argsort(-scores[labelled])].tolist():
            members = grouped.setdefault(superfamilies[row], [])
            if len(members) < NEIGHBOURS_A_CLASS:
                members.append(row)
                if sum(map(len, grouped.values())) == NEIGHBOURS:
                    break
        rows = (row for members in grouped.values() for row in members)
        return tuple(self._neighbour(index, lookup.entries, lookup.aligned, r) for r in rows)

    def _neighbour(self, index: int, entries: Indices, aligned: Matches, row: int) -> Neighbour:
        library, entry = self.library, int(entries[row])
        lineage = library.lineages[index, entry].tolist()
        code, name = library.code_and_name(lineage[-1] or lineage[-2])
        identifiers = library.identifiers[:, entry]
        lender = index if identifiers[index] else int((identifiers != b"").argmax())
        return Neighbour(
            identifiers[lender].decode(),
            code,
            name,
            float(aligned.scores[row]),
            familiar_name(SCHEMES[index].name, code),
            float(aligned.coverage[row]),
            float(aligned.identity[row]),
            *library.place(entry),
            borrowed_from="" if lender == index else SCHEMES[lender].name,
        )


def builtin_classifier() -> BuiltinClassifier:
    """The shipped classifier, loaded once a process."""
    with _loading:
        return _shipped()


@cache
def _shipped() -> BuiltinClassifier:
    return BuiltinClassifier(FOLDER)
