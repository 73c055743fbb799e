"""Held-out domains as a user might present them, to calibrate with and to test on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, overlap
from foldlens.classify.answer import CATH
from foldlens.classify.builtin.library import DEPTH
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.structure.chain import Chain
from foldlens.training.classifier.build_library import lineages
from foldlens.training.classifier.corpus import Domain, lineage
from foldlens.training.classifier.decoys import DECOYS, Piece, half, joined, neighbouring_pairs
from foldlens.training.classifier.distortions import jittered_rows

NONE = "none"  # a truth: the class at this level is not a known one
UNSAID = ""  # a truth: anything goes at this level
A_GROUP = 2  # domains
SAMPLE = 700  # domains of a kind
GOOD_CUT = 0.7  # intersection over union
NOVEL_SHARE = 0.1  # of predicted domains, shown as if their superfamily were unknown
DISORDER_PLDDT = 50


@dataclass(frozen=True)
class Query:
    kind: str
    piece: Piece
    group: int
    unseen: tuple[int, ...]
    """The groups to hide from the library."""
    truths: dict[str, list[str]] = field(default_factory=dict)
    """By scheme, a code, NONE or UNSAID for each level."""
    weight: float = 1.0
    plddt: float | None = None
    """The mean, for a prediction."""

    @property
    def chain(self) -> Chain:
        return Chain.from_trace(*self.piece)


def hidden_entries(
    groups: NDArray[np.int32], always: NDArray[np.bool_], query: Query
) -> NDArray[np.bool_]:
    return always | np.isin(groups, query.unseen)


def truths(domain: Domain) -> dict[str, list[str]]:
    return {scheme: [*lineage(label), NONE][:DEPTH] for scheme, label in domain.labels.items()}


def parser_cut(domain: Domain) -> Indices:
    """Of the domains into which the parser's first pass cuts the chain, the one most like this."""
    chain = Chain.from_trace(domain.chain_ca, domain.chain_sequence)
    partition = AutoSplitter(chain).split(None).partition
    cuts = map(partition.rows, range(partition.count))
    return max(cuts, key=lambda cut: overlap(cut, domain.rows), default=domain.rows[:0])


def _decoy(kind: str, piece: Piece, sources: Sequence[Domain], hide: bool) -> Query:
    """A coil has no class and a mirror image no fold; the rest have no superfamily."""
    refused = {}
    for scheme in SCHEMES:
        # Two domains of one scheme, or half of one, may well be a whole domain of the other.
        if scheme.name in sources[0].labels or kind not in {"half", "two"}:
            first = {"coil": 0, "mirror": scheme.superfamily - 1}.get(kind, scheme.superfamily)
            refused[scheme.name] = [UNSAID] * first + [NONE] * (DEPTH - first)
    unseen = tuple(source.group for source in sources if hide)
    return Query(kind, piece, sources[0].group, unseen, refused, 0.2 if hide else 0.7)


def _one_a_group(domains: Sequence[Domain], split: str, rng: np.random.Generator) -> list[Domain]:
    found = list({domain.group: domain for domain in domains if domain.split == split}.values())
    return [found[index] for index in rng.permutation(len(found))[:SAMPLE]]


def decoy_queries(
    domains: Sequence[Domain], split: str, hide: bool, rng: np.random.Generator
) -> Iterator[Query]:
    """Decoys made from a split's domains, which `hide` takes out of the library."""
    for kind, make in DECOYS.items():
        for source in _one_a_group(domains, split, rng)[
            : SAMPLE if kind == "half" else SAMPLE // 4
        ]:
            yield _decoy(kind, make(source, rng), [source], hide)
    pairs = {
        (pair[0].group, pair[1].group): pair
        for pair in neighbouring_pairs(domains)
        if {domain.split for domain in pair} | {"train"} == {split, "train"}
    }
    for pair in list(pairs.values())[:SAMPLE]:
        yield _decoy("two", joined(*pair), pair, hide)


def _recut(domain: Domain, rng: np.random.Generator) -> Piece:
    """The parser's cut where it differs from the label's but finds the domain, or else a jitter."""
    rows = parser_cut(domain)
    usable = GOOD_CUT <= overlap(rows, domain.rows) < 0.99
    return domain.piece(rows if usable else jittered_rows(domain, rng))


def _without_sequence(piece: Piece) -> Piece:
    return piece[0], "X" * len(piece[0])


def calibration_queries(domains: Sequence[Domain], rng: np.random.Generator) -> Iterator[Query]:
    """What the judge learns from.

    New domains come from the val split, which the network never saw. Users also bring domains
    that the library holds, and those come from the train split, as most of the library does.
    """
    yield from predicted_queries(domains, rng)
    domains = [domain for domain in domains if domain.chain_plddt is None]
    members: dict[int, list[Domain]] = {}
    for domain in domains:
        if domain.split == "val":
            members.setdefault(domain.group, []).append(domain)
    for group, found in members.items():
        found = sorted(found, key=lambda domain: -len(domain.labels))[:A_GROUP]
        for domain in found:
            piece = domain.piece(domain.rows)
            yield Query("exact", piece, group, (group,), truths(domain), 1 / len(found))
        domain = found[0]
        yield Query("recut", _recut(domain, rng), group, (group,), truths(domain), 0.7)
        piece = _without_sequence(domain.piece(jittered_rows(domain, rng)))
        yield Query("shape", piece, group, (group,), truths(domain), 0.4)
    for domain in _one_a_group(domains, "train", rng):
        piece = _recut(domain, rng) if rng.random() < 0.6 else domain.piece(domain.rows)
        piece = _without_sequence(piece) if rng.random() < 0.3 else piece
        yield Query("known", piece, domain.group, (), truths(domain), 0.3)
    yield from decoy_queries(domains, "val", True, rng)
    yield from decoy_queries(domains, "train", False, rng)


def predicted_queries(domains: Sequence[Domain], rng: np.random.Generator) -> Iterator[Query]:
    """What the judge learns about predictions from: the library's own, each with its group hidden.

    The network saw none of them. TED lists only domains of known superfamilies, so some are asked
    about with their whole superfamily hidden.
    """
    codes = {scheme.name: lineages(domains, scheme) for scheme in SCHEMES}
    groups = defaultdict(set)
    for domain in domains:
        groups[domain.labels.get(CATH)].add(domain.group)
    predicted = [domain for domain in domains if domain.chain_plddt is not None]
    members = Counter((domain.group, domain.labels[CATH]) for domain in predicted)
    for index, domain in enumerate(domains):
        if (plddt := domain.chain_plddt) is None:
            continue
        weight = members[domain.group, domain.labels[CATH]] ** -0.5
        said = {name: [*found[index], *[UNSAID] * DEPTH][:DEPTH] for name, found in codes.items()}
        rows = jittered_rows(domain, rng) if rng.random() < 0.6 else domain.rows
        own, mean = (domain.group,), float(plddt[rows].mean())
        yield Query("predicted", domain.piece(rows), domain.group, own, said, weight, mean)
        if rng.random() < NOVEL_SHARE:
            relatives, truth = tuple(groups[domain.labels[CATH]]), {CATH: said[CATH]}
            yield Query("novel", domain.piece(rows), domain.group, relatives, truth, weight, mean)
        if rng.random() < NOVEL_SHARE * 1.5:
            yield replace(_decoy("half", half(domain, rng), [domain], True), plddt=mean, weight=0.5)
        start = int(rng.integers(len(plddt)))
        rows = np.arange(start, min(start + int(rng.integers(25, 120)), len(plddt)))
        if len(rows) >= 25 and (mean := float(plddt[rows].mean())) < DISORDER_PLDDT:
            yield replace(_decoy("coil", domain.piece(rows), [domain], True), plddt=mean)
    pairs = {(a.group, a.labels[CATH]): (a, b) for a, b in neighbouring_pairs(predicted)}
    for pair in pairs.values():
        assert pair[0].chain_plddt is not None
        mean = float(pair[0].chain_plddt[np.union1d(pair[0].rows, pair[1].rows)].mean())
        yield replace(_decoy("two", joined(*pair), pair, True), plddt=mean, weight=0.5)
