"""One chain from end to end: its domains, and what each of them is."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Answer, Classifier, takes_whole_chains
from foldlens.domains.chopping import format_chopping, format_domain, parse_chopping
from foldlens.domains.methods import DEFAULT_METHOD, make_splitter
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

WHOLE = "whole"
MANUAL = "manual"


@dataclass(frozen=True)
class Domain:
    name: str
    chopping: str
    residues: int
    answers: tuple[Answer, ...]

    def answer(self, scheme: str) -> Answer | None:
        return next((each for each in self.answers if each.scheme == scheme), None)


@dataclass(frozen=True, eq=False)
class ChainAnalysis:
    chain: Chain
    split: Split
    method: str
    """A parser's name, WHOLE or MANUAL."""
    domains: tuple[Domain, ...]

    @property
    def chopping(self) -> str:
        return format_chopping(self.split.partition, self.chain)


def stored_split(chain: Chain) -> tuple[Split, str] | None:
    """The split that an annotated file records for this chain, and the method that made it."""
    if chain.stored is None:
        return None
    partition = parse_chopping(chain.stored.chopping, chain, chain.stored.titles)
    return Split(partition, chain.stored.confidence), chain.stored.method


def analyse_chain(
    chain: Chain,
    classifiers: Sequence[Classifier] = (),
    *,
    k: int | None = None,
    method: str | None = None,
    progress: Progress = no_progress,
) -> ChainAnalysis:
    """Split a chain and classify its domains.

    An annotated file keeps its domains unless `k` or `method` is given. The method WHOLE takes
    the chain as one domain.
    """
    if k is not None and k < 1:
        raise FoldlensError("The number of domains must be 1 or more.")
    if k is None and method is None and (stored := stored_split(chain)):
        split, method = stored
    elif method == WHOLE:
        split = Split(Partition.whole(len(chain)))
    else:
        method = method or DEFAULT_METHOD
        split = make_splitter(chain, method).split(k)
    return classify_split(chain, split, method, classifiers, progress)


def classify_split(
    chain: Chain,
    split: Split,
    method: str,
    classifiers: Sequence[Classifier],
    progress: Progress = no_progress,
) -> ChainAnalysis:
    """Classify the domains of a split that is already made."""
    partition = split.partition
    domains = []
    for domain in range(partition.count):
        progress(domain, partition.count)
        rows = partition.rows(domain)
        answers = classify_rows(chain, rows, classifiers) if classifiers else ()
        chopping = format_domain(partition, chain, domain)
        domains.append(Domain(partition.name(domain), chopping, len(rows), answers))
    return ChainAnalysis(chain, split, method, tuple(domains))


def classify_rows(
    chain: Chain, rows: Indices, classifiers: Sequence[Classifier]
) -> tuple[Answer, ...]:
    """Every classifier's answers for one domain. One that learned from whole chains sees it all."""
    if chain.problem:
        raise FoldlensError(f"No class can be given for {chain.description}: {chain.problem}.")
    domain = chain.take(rows)
    return tuple(
        answer
        for each in classifiers
        for answer in each.classify(chain if takes_whole_chains(each) else domain)
    )
