"""One chain from end to end: its domains, and what each of them is."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldlens.analysis.answers import answers_for
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Answer, Classifier, Status
from foldlens.classify.schemes import SCHEMES, scheme_named
from foldlens.domains.chopping import format_chopping, format_domain, parse_chopping
from foldlens.domains.methods import DEFAULT_METHOD, check_splittable, make_splitter
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split, Splitter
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
    """Each classifier's in turn, one for each of its schemes."""
    plddt: float | None = None
    """The mean, for a prediction."""
    fix: Partition | None = None
    """The chain recut so that this domain matches, where it looks like two or like half of one."""

    def answer(self, scheme: str) -> Answer | None:
        return next((each for each in self.answers if each.scheme == scheme), None)

    @property
    def lead(self) -> Answer | None:
        """The CATH or SCOPe answer that names it: the one that comes nearest to a superfamily."""
        answers = (self.answer(scheme.name) for scheme in SCHEMES)
        return min((each for each in answers if each and each.call), key=_shortfall, default=None)

    @property
    def familiar(self) -> str:
        """What a biologist would call it. Empty if there is no call."""
        call = self.lead and self.lead.call
        return call.familiar or call.name if call else ""

    @property
    def status(self) -> Status:
        """Why it has no fold, or how it seems to be miscut."""
        first = self.answer(SCHEMES[0].name)
        named = self.lead is not None and self.lead.status is Status.CALLED
        if first is None or (named and self.fix is None):
            return Status.CALLED
        return first.status


def _shortfall(answer: Answer) -> int:
    scheme = scheme_named(answer.scheme)
    assert scheme is not None and answer.call is not None
    return scheme.shortfall(answer.call.code)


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

    @property
    def problems(self) -> list[str]:
        """A sentence for each model that could not take some domain."""
        answers = (answer for domain in self.domains for answer in domain.answers)
        return list(dict.fromkeys(answer.problem for answer in answers if answer.problem))


def splitter_for(chain: Chain, method: str = DEFAULT_METHOD) -> Splitter:
    """Set a parser to work on a chain. The default one has the library's help."""
    if method != DEFAULT_METHOD:
        return make_splitter(chain, method)
    from foldlens.analysis.guide import guide_for  # ONNX Runtime is slow to import
    from foldlens.analysis.guided_splitter import GuidedSplitter

    check_splittable(chain)
    return GuidedSplitter(guide_for(chain))


def stored_split(chain: Chain) -> tuple[Split, str] | None:
    """The split that an annotated file records for this chain, and the method that made it."""
    if chain.stored is None:
        return None
    partition = parse_chopping(
        chain.stored.chopping, chain, chain.stored.titles, chain.stored.colours
    )
    return Split(partition, chain.stored.confidence), chain.stored.method


def split_chain(chain: Chain, k: int | None = None, method: str | None = None) -> tuple[Split, str]:
    """A chain's domains, and the method that made them.

    An annotated file keeps its domains unless `k` or `method` is given. The method WHOLE takes
    the chain as one domain.
    """
    if k is not None and k < 1:
        raise FoldlensError("The number of domains must be 1 or more.")
    if k is None and method is None and (stored := stored_split(chain)):
        return stored
    if method == WHOLE:
        return Split(Partition.whole(len(chain))), method
    method = method or DEFAULT_METHOD
    return splitter_for(chain, method).split(k), method


def analyse_chain(
    chain: Chain,
    classifiers: Sequence[Classifier] = (),
    *,
    k: int | None = None,
    method: str | None = None,
    progress: Progress = no_progress,
) -> ChainAnalysis:
    """Split a chain as `split_chain` does, and classify its domains."""
    return classify_split(chain, *split_chain(chain, k, method), classifiers, progress)


def classify_split(
    chain: Chain,
    split: Split,
    method: str,
    classifiers: Sequence[Classifier],
    progress: Progress = no_progress,
    twin: Chain | None = None,
) -> ChainAnalysis:
    """Classify the domains of a split that is already made.

    Domains that were classified before cost nothing, so call this again after every edit. `twin`
    is a chain of the same residues and shape, whose answers serve for this one.
    """
    partition = split.partition
    if chain.problem and classifiers and partition.count:
        raise FoldlensError(f"No class can be given for {chain.description}: {chain.problem}.")
    found = [answers_for(twin or chain, partition, each, progress) for each in classifiers]
    domains = []
    for domain in range(partition.count):
        rows = partition.rows(domain)
        domains.append(
            Domain(
                partition.name(domain),
                format_domain(partition, chain, domain),
                len(rows),
                tuple(answer for each in found for answer in each[domain].answers),
                None if chain.plddt is None else float(chain.plddt[rows].mean()),
                next((each[domain].fix for each in found if each[domain].fix), None),
            )
        )
    return ChainAnalysis(chain, split, method, tuple(domains))


def first_answer(chain: Chain, rows: Indices) -> Answer:
    """A domain's built-in probabilities in the first scheme, which no neighbour can change.

    `classify_split` takes several times as long, since it also tries other cuts. It reuses this.
    """
    from foldlens.analysis.guide import guide_for  # ONNX Runtime is slow to import

    return guide_for(chain).answers(rows)[0]
