"""Asking a classifier about a chain's domains, once for each however often they are wanted."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from foldlens.analysis.finding import Finding
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.answer import Answer, Classifier, takes_whole_chains
from foldlens.classify.models import BUILT_IN, load_classifier
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

_REMEMBERED = 2000  # for each chain; a long session of edits must not grow without end

_answers: WeakKeyDictionary[Chain, dict[tuple[Classifier, bytes], tuple[Answer, ...]]] = (
    WeakKeyDictionary()
)


def answers_for(
    chain: Chain, partition: Partition, classifier: Classifier, progress: Progress = no_progress
) -> list[Finding]:
    """For each domain. The built-in classifier also weighs its neighbours and other cuts."""
    if classifier.name == BUILT_IN and classifier is load_classifier(BUILT_IN):
        from foldlens.analysis.diagnosis import diagnose  # ONNX Runtime is slow to import
        from foldlens.analysis.guide import guide_for

        return diagnose(guide_for(chain), partition, progress)
    found = []
    for domain in range(partition.count):
        progress(domain, partition.count)
        found.append(Finding(_ask(chain, partition.rows(domain), classifier)))
    return found


def _ask(chain: Chain, rows: Indices, classifier: Classifier) -> tuple[Answer, ...]:
    """An answer for each of the classifier's schemes, which is empty but for a sentence if it
    cannot take the domain. One that learned from whole chains sees all of the chain.
    """
    whole = takes_whole_chains(classifier)
    known, key = _answers.setdefault(chain, {}), (classifier, b"" if whole else rows.tobytes())
    if (found := known.get(key)) is None:
        try:
            answers = classifier.classify(chain if whole else chain.take(rows))
        except FoldlensError as error:
            problem = f"The model {classifier.name} has no answer in {chain.description}. {error}"
            answers = tuple(
                Answer(scheme, (), None, None, problem=problem) for scheme in classifier.schemes
            )
        if len(known) >= _REMEMBERED:
            known.clear()
        found = known[key] = tuple(replace(each, model=classifier.name) for each in answers)
    return found
