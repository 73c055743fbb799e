"""The paper's comparison: every feature on every set of a hierarchy of labels."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.dataset import Dataset
from foldlens.classify.evaluation import FOLDS, Plan, make_plan, out_of_fold
from foldlens.classify.hierarchy import MIN_CLASS_SIZE, ancestor, depth, hierarchy_sets
from foldlens.classify.learners import REVISION, Method
from foldlens.classify.predictor import Learner
from foldlens.classify.scores import Predictions, superiority
from foldlens.errors import FoldlensError
from foldlens.features import registry
from foldlens.features.cache import digest, recall
from foldlens.features.parallel import Results, run_and_remember
from foldlens.features.registry import Feature

_WEIGHTED = "WeightedOrderedGraphlet-3-4"
FEATURES = (
    *(name for name in registry.NAMES if name not in (registry.EMBEDDING, _WEIGHTED)),
    registry.BEST_SINGLE,
    registry.BEST_COMBINED,
    f"{_WEIGHTED}(6 Å)",
    f"{registry.BEST_SINGLE}+{_WEIGHTED}(6 Å)",
)
"""The paper's, and two that ask whether weights help."""


@dataclass(frozen=True)
class Approach:
    feature: Feature
    method: Method

    @property
    def name(self) -> str:
        """With the paper's star for PCA."""
        learner = "" if self.method.learner is Learner.LOGISTIC else f", {self.method.learner}"
        return f"{self.feature.name}{'*' * self.method.pca}{learner}{', SMOTE' * self.method.smote}"


@dataclass(frozen=True, eq=False)
class LabelledSet:
    """The sub-classes of one class, under plain folds and under grouped ones."""

    name: str
    level: int
    plans: tuple[Plan, ...]
    counted: Mask
    """The entries that are scored."""


@dataclass(frozen=True, eq=False)
class SetScore:
    labelled: LabelledSet
    plan: Plan
    approach: Approach
    accuracy: float
    mcc: float
    feature_seconds: float
    learning_seconds: float
    """CPU time, as are the features'."""


def approaches(features: Sequence[Feature], *, smote: bool = False) -> list[Approach]:
    """The deep network for the distance matrix; else logistic regression with and without PCA."""
    return [
        Approach(feature, method)
        for feature in features
        for method in (
            [Method(Learner.DEEP, smote=smote)]
            if feature.name == registry.DISTANCE_MATRIX
            else [Method(pca=pca, smote=smote) for pca in (False, True)]
        )
    ]


def labelled_sets(
    dataset: Dataset,
    least: int = MIN_CLASS_SIZE,
    folds: int = FOLDS,
    *,
    smote: bool = False,
    only_new: bool = False,
    progress: Progress = no_progress,
) -> tuple[list[LabelledSet], list[str]]:
    """The sets by the paper's rule, and a sentence for each that cannot be cross-validated.

    With `only_new`, every approach is scored on the rows that are new to the Embedding's network.
    """
    dataset = replace(dataset.pooled(), left_out=())
    sets, skipped = [], []
    codes = hierarchy_sets((entry.label for entry in dataset.entries), least)
    for done, (code, children) in enumerate(codes.items()):
        progress(done, len(codes))
        name, level = f"{dataset.path.stem} {code}".strip(), depth(code) + 1
        members = (each for each in dataset.entries if ancestor(each.label, level) in children)
        chosen = replace(dataset, entries=tuple(members)).at_level(level)
        try:
            plans = tuple(
                make_plan(chosen, folds, plain=plain, smote=smote) for plain in (True, False)
            )
            counted = plans[0].new_to_network if only_new else np.ones(len(chosen.entries), bool)
            if not counted.any():
                raise FoldlensError("None of its structures is new to the Embedding's network.")
            sets.append(LabelledSet(name, level, plans, counted))
        except FoldlensError as error:
            skipped.append(f"The set {name} is skipped. {error}")
    return sets, skipped


def study_set(
    labelled: LabelledSet,
    compared: Sequence[Approach],
    jobs: int = 1,
    progress: Progress = no_progress,
) -> list[SetScore]:
    """Cross-validate every approach. What an earlier study finished is not done again."""
    features = list(dict.fromkeys(each.feature for each in compared))
    matrices = {each.feature: each for each in labelled.plans[0].matrices(features, jobs)}
    pairs = list(product(labelled.plans, compared))
    tasks = [
        _Task.of(plan, matrices[approach.feature].values, approach.method, labelled.counted)
        for plan, approach in pairs
    ]
    known = recall([task.key for task in tasks])
    missing = [task for task in tasks if task.key not in known]
    known |= run_and_remember(_cross_validate, missing, jobs, progress)
    outcomes = []
    for (plan, approach), task in zip(pairs, tasks, strict=True):
        accuracy, mcc, seconds = np.frombuffer(known[task.key]).tolist()
        feature_seconds = float(matrices[approach.feature].seconds.sum())
        outcomes.append(SetScore(labelled, plan, approach, accuracy, mcc, feature_seconds, seconds))
    return outcomes


def score_table(
    outcomes: Sequence[SetScore], plain: bool, measure: str
) -> tuple[list[Approach], Floats]:
    """The approaches, and their `accuracy` or `mcc` with a column for each set."""
    scores: dict[Approach, list[float]] = {}
    for outcome in outcomes:
        if outcome.plan.plain == plain:
            scores.setdefault(outcome.approach, []).append(getattr(outcome, measure))
    return list(scores), np.array(list(scores.values()))


def significance(
    outcomes: Sequence[SetScore], plain: bool
) -> Iterator[tuple[str, str, float, float]]:
    """For each two features: the first's mean gain in accuracy, and the q-value of its being ahead.

    As in the paper, a feature competes with or without PCA, whichever is better on average.
    """
    compared, scores = score_table(outcomes, plain, "accuracy")
    rising = np.argsort(scores.mean(axis=1), kind="stable").tolist()
    rows = sorted({compared[row].feature: row for row in rising}.values(), key=rising.index)[::-1]
    means, q_values = scores[rows].mean(axis=1), superiority(scores[rows])
    for first, second in np.argwhere(~np.eye(len(rows), dtype=bool)):
        names = compared[rows[first]].name, compared[rows[second]].name
        yield *names, means[first] - means[second], q_values[first, second]


@dataclass(frozen=True, eq=False)
class _Task:
    key: bytes
    values: Floats
    labels: tuple[str, ...]
    layout: tuple[Indices, Indices, Indices]
    """Classes, groups and folds."""
    method: Method
    counted: Mask

    @classmethod
    def of(cls, plan: Plan, values: Floats, method: Method, counted: Mask) -> _Task:
        layout = plan.classes, plan.groups, plan.fold_of
        key = digest(REVISION, method, *(each.tobytes() for each in (values, *layout, counted)))
        return cls(key, values, plan.labels, layout, method, counted)


def _cross_validate(task: _Task, progress: Progress) -> Results:
    start = time.process_time()
    probabilities = out_of_fold(task.values, *task.layout, task.method, progress)
    confusion = Predictions(task.labels, task.layout[0], probabilities).take(task.counted).confusion
    figures = confusion.accuracy, confusion.mcc, time.process_time() - start
    return {task.key: np.array(figures).tobytes()}
