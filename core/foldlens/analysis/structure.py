"""A structure from end to end, and what a failure means, for the window, commands and API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foldlens.analysis.chain import ChainAnalysis, classify_split, split_chain
from foldlens.analysis.copies import first_copies, is_twin, shared_split
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Classifier
from foldlens.domains.methods import DEFAULT_METHOD, METHODS
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure


@dataclass(frozen=True, eq=False)
class StructureAnalysis:
    chains: list[ChainAnalysis] = field(default_factory=list)
    """A chain with impossible coordinates is here, with no domain. One too short for k is not."""
    failures: dict[str, str] = field(default_factory=dict)
    """A sentence for each chain that could not be split, by its key."""

    @property
    def problems(self) -> list[str]:
        """The failures, then a sentence for each model that could not take some domain."""
        unanswered = (problem for chain in self.chains for problem in chain.problems)
        return list(dict.fromkeys([*self.failures.values(), *unanswered]))


def analyse_structure(
    structure: Structure,
    classifiers: Sequence[Classifier] = (),
    *,
    chains: Sequence[Chain] | None = None,
    k: int | None = None,
    method: str | None = None,
    decided: Mapping[str, tuple[Split, str]] | None = None,
    progress: Progress = no_progress,
) -> StructureAnalysis:
    """Split and classify every chain, or some. One chain's failure costs the others nothing.

    `decided` has, by key, the splits that are already made, each with its method. Copies of a
    chain share the first one's split, whichever chains are asked for.
    """
    chosen = structure.chains if chains is None else chains
    splits = SharedSplits(structure.chains, k, method)
    result = StructureAnalysis()
    for done, chain in enumerate(chosen):

        def report(*_: int, done: int = done) -> None:
            progress(done, len(chosen))

        report()
        try:
            split, made_by = (decided or {}).get(chain.key) or splits.of(chain)
            twin = splits.twin_of(chain) if classifiers else None
            result.chains.append(classify_split(chain, split, made_by, classifiers, report, twin))
        except FoldlensError as error:
            result.failures[chain.key] = str(error)
            if chain.problem:
                nothing = Split(Partition.unassigned(len(chain)), confidence=0.0)
                result.chains.append(ChainAnalysis(chain, nothing, method or DEFAULT_METHOD, ()))
    return result


class SharedSplits:
    """The splits of a structure's chains. The parser runs once for each molecule and shape."""

    def __init__(self, chains: Sequence[Chain], k: int | None = None, method: str | None = None):
        self._k, self._method = k, method
        sound = [chain for chain in chains if not chain.problem]
        self._firsts = dict(zip(sound, (sound[i] for i in first_copies(sound)), strict=True))
        self._parsed: dict[Chain, Split] = {}

    def of(self, chain: Chain) -> tuple[Split, str]:
        """As `split_chain` gives it."""
        k, method = self._k, self._method or DEFAULT_METHOD
        if method not in METHODS or (chain.stored and k is None and self._method is None):
            return split_chain(chain, k, self._method)
        first = self._firsts.get(chain, chain)
        if first is not chain and (k is None or len(first) == len(chain)):
            shared = shared_split(self._parse(first, method), first, chain)
            if shared is not None:
                return shared, method
        return self._parse(chain, method), method

    def twin_of(self, chain: Chain) -> Chain | None:
        """An earlier chain so like this one that its answers serve."""
        first = self._firsts.get(chain, chain)
        return first if first is not chain and is_twin(first, chain) else None

    def _parse(self, chain: Chain, method: str) -> Split:
        if chain not in self._parsed:
            self._parsed[chain] = split_chain(chain, self._k, method)[0]
        return self._parsed[chain]
