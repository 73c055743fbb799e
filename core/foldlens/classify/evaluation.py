"""Cross-validation: a plan that is checked before any long work, and the runs made by it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress, no_progress
from foldlens.classify.dataset import Dataset, Labelled
from foldlens.classify.folds import assign_folds, find_groups
from foldlens.classify.learners import SMOTE_NEIGHBOURS, Method, fit
from foldlens.classify.predictor import Predictor
from foldlens.classify.scores import Predictions
from foldlens.errors import FoldlensError
from foldlens.features.extraction import Matrix, extract
from foldlens.features.learned import is_new_to_network
from foldlens.features.networks import TRACE_RULE
from foldlens.features.registry import BEST_COMBINED, Feature, parse_feature
from foldlens.features.samples import Content

FOLDS, FEWEST_FOLDS = 10, 3
"""Unless a number is asked for."""
MAX_CLASSES = 2000


class SmallClasses(FoldlensError):
    """Some classes have too few members, or too few groups, for what is asked."""

    def __init__(self, labels: Sequence[str], fault: str, advice: str) -> None:
        more = f" and {len(labels) - 5:,} more" if labels[5:] else ""
        named = f"class{'es' * (len(labels) > 1)} {', '.join(labels[:5])}{more}"
        super().__init__(f"The {named} {fault}: {advice}, or leave out small classes.")
        self.labels, self.fault = frozenset(labels), fault


@dataclass(frozen=True, eq=False)
class Plan:
    """Which entries are held out when. Every run of a comparison follows the same plan."""

    dataset: Dataset
    entries: tuple[Labelled, ...]
    """Those to cross-validate and learn from."""
    test_entries: tuple[Labelled, ...]
    """Those that the table marks as test. No model ever learns from them."""
    labels: tuple[str, ...]
    classes: Indices
    groups: Indices
    fold_of: Indices
    plain: bool
    remarks: tuple[str, ...]
    """What anyone who reads the figures should know, as sentences."""

    @property
    def folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def description(self) -> str:
        kept = "near-identical sequences"
        if any(entry.group for entry in self.entries):
            kept = "the table's groups"
        how = f"keep {kept} together ({len(np.unique(self.groups)):,} groups)"
        folds = f"{self.folds} plain folds" if self.plain else f"{self.folds} folds that {how}"
        return f"{len(self.entries):,} structures in {len(self.labels):,} classes, {folds}"

    @property
    def summary(self) -> str:
        return " ".join((f"{self.description}.", *self.remarks))

    @cached_property
    def new_to_network(self) -> Mask:
        """For the entries, followed by the test entries."""
        entries = self.entries + self.test_entries
        return np.array([is_new_to_network(each.sample.sequence) for each in entries])

    def summary_for(self, features: Sequence[Feature]) -> str:
        if not any(feature.is_learned for feature in features):
            return self.summary
        new = int(self.new_to_network.sum())
        if not new:
            return f"{self.summary} Embedding cannot be scored: its network may have seen them all."
        return f"{self.summary} Embedding is scored only on the {new:,} new to its network."

    def check(self, method: Method) -> None:
        """Refuse a method that some fold cannot serve."""
        count = len(self.labels)
        cells = np.bincount(self.classes * self.folds + self.fold_of, minlength=count * self.folds)
        held = cells.reshape(count, self.folds)
        fewest = held.sum(axis=1) - held.max(axis=1)
        if len(alone := np.flatnonzero(fewest == 0)):
            raise SmallClasses(
                [self.labels[each] for each in alone],
                "cannot be both learned and tested, since all members are related",
                "add unrelated ones, use plain folds",
            )
        if method.smote and len(small := np.flatnonzero(fewest <= SMOTE_NEIGHBOURS)):
            raise SmallClasses(
                [self.labels[each] for each in small],
                f"cannot give SMOTE {SMOTE_NEIGHBOURS + 1} structures in every training fold",
                "turn SMOTE off",
            )

    def matrices(
        self, features: Sequence[Feature], jobs: int = 1, progress: Progress = no_progress
    ) -> list[Matrix]:
        """The features of the entries, followed by those of the test entries."""
        entries = self.entries + self.test_entries
        matrices = extract([entry.sample for entry in entries], features, jobs, progress)
        for matrix in matrices:
            for row, reason in matrix.refusals.items():
                raise FoldlensError(f"{entries[row].file}: {reason}")
        return matrices


@dataclass(frozen=True, eq=False)
class Run:
    """One feature and one method, cross-validated."""

    plan: Plan
    matrix: Matrix
    method: Method
    predictions: Predictions
    """Out of fold, for the plan's entries."""
    test: Predictions | None
    """For the plan's test entries, by the predictor."""
    predictor: Predictor
    """Fitted to all of the plan's entries."""
    learning_seconds: float
    """Of all the folds, on the clock."""

    @property
    def name(self) -> str:
        return f"{self.matrix.feature.name}, {self.method}"

    @property
    def feature_seconds(self) -> float:
        return float(self.matrix.seconds.sum())

    @cached_property
    def counted(self) -> Mask:
        """The rows of the matrix that figures count. A network recalls those that it has seen."""
        everything = np.ones(len(self.matrix.values), dtype=bool)
        return self.plan.new_to_network if self.matrix.feature.is_learned else everything

    @cached_property
    def scored(self) -> Predictions:
        """Those of `predictions` that count."""
        return self.predictions.take(self.counted[: len(self.plan.entries)])

    @cached_property
    def scored_test(self) -> Predictions | None:
        return self.test and self.test.take(self.counted[len(self.plan.entries) :])

    @property
    def accuracy_on_new(self) -> float:
        """On the rows new to the Embedding's network, for comparing any feature with it."""
        new = self.plan.new_to_network[: len(self.plan.entries)]
        return self.predictions.take(new).confusion.accuracy

    @cached_property
    def parts(self) -> dict[str, tuple[Indices, Predictions]]:
        """Each set of predictions worth showing, by title, with its rows of the matrix."""
        rows, size = np.flatnonzero(self.counted), len(self.plan.entries)
        only = "" if self.counted.all() else ", new only"
        parts = {f"Cross-validation{only}": (rows[rows < size], self.scored)}
        if self.scored_test:
            parts[f"Test rows{only}"] = rows[rows >= size], self.scored_test
        if only:
            parts["All rows (flattered)"] = np.arange(size), self.predictions
        return {title: part for title, part in parts.items() if len(part[0])}

    @cached_property
    def spreads(self) -> tuple[float, float]:
        """The standard deviations of accuracy and MCC over the folds, or NaN with only one."""
        fold_of = self.plan.fold_of[self.counted[: len(self.plan.entries)]]
        tables = [self.scored.take(fold_of == fold).confusion for fold in np.unique(fold_of)]
        if not self.counted.all():  # a fold that is left with one class has no MCC
            tables = [each for each in tables if np.count_nonzero(each.counts.sum(axis=1)) > 1]
        if len(tables) < 2:
            return np.nan, np.nan
        accuracy, mcc = np.std([(each.accuracy, each.mcc) for each in tables], axis=0, ddof=1)
        return accuracy, mcc


def default_feature(dataset: Dataset) -> Feature:
    """The paper's best feature, or the nearest to it that every entry can have."""
    if Content.GRAPH in dataset.contents:
        return parse_feature("OrderedGraphlet-3-4")
    if Content.TRACE in dataset.contents:
        return parse_feature("GIT+OrderedGraphlet-3-4", TRACE_RULE)
    return parse_feature(BEST_COMBINED)


def make_plan(
    dataset: Dataset,
    folds: int | None = None,
    *,
    plain: bool = False,
    smote: bool = False,
    drop_small: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Plan:
    """Stratified folds that keep relatives together, unless they are `plain`, as in the paper.

    With no number of `folds`, there are FOLDS, or as many as the classes and groups can fill.
    Classes that are too small for the folds, or for `smote`, are refused unless `drop_small`.
    """
    while True:
        try:
            _check_classes(dataset, FEWEST_FOLDS if folds is None else folds)
            plan = _deal(dataset, folds, plain, seed, progress)
            plan.check(Method(smote=smote))
            return plan
        except SmallClasses as small:
            if not drop_small:
                raise
            dataset = dataset.without(
                [
                    f"Its class, {each.label}, {small.fault}." if each.label in small.labels else ""
                    for each in dataset.entries
                ]
            )


def _check_classes(dataset: Dataset, folds: int) -> None:
    counts = dataset.class_counts
    if folds < 2:
        raise FoldlensError("Cross-validation needs 2 or more folds.")
    if len(counts) < 2:
        found = f"only {next(iter(counts))} is" if counts else "none is"
        raise FoldlensError(f"A classifier needs two or more classes, and {found} left.")
    if small := [label for label, count in counts.items() if count < folds]:
        fewest = min(counts.values())
        advice = f"use {fewest} folds" if fewest > 1 else "use broader classes"
        raise SmallClasses(small, f"cannot fill {folds} folds", advice)
    if len(counts) > MAX_CLASSES:
        raise FoldlensError(f"{len(counts):,} classes are over the limit of {MAX_CLASSES:,}.")


def _deal(dataset: Dataset, folds: int | None, plain: bool, seed: int, progress: Progress) -> Plan:
    dataset = dataset.with_classes_of(1)
    entries = tuple(entry for entry in dataset.entries if not entry.is_test)
    labels = tuple(dataset.class_counts)
    classes, groups = _classes(entries, labels), np.arange(len(entries))
    if not plain:
        groups = _groups(entries, progress)
    found, remarks = len(np.unique(groups)), []
    if folds is None:
        smallest, size = min(dataset.class_counts.items(), key=lambda pair: pair[1])
        folds = max(2, min(FOLDS, size, found))
        if folds == size < FOLDS:
            remarks.append(f"The class {smallest} is too small for more folds.")
    if found < folds:
        raise FoldlensError(
            f"Related structures stay together, which fills only {found} of {folds} folds: use "
            "fewer folds, or plain ones."
        )
    test_entries = tuple(entry for entry in dataset.entries if entry.is_test)
    if test_entries:
        remarks.append(f"Test rows held out: {len(test_entries):,}.")
        learned, tested = np.split(_groups(entries + test_entries, progress), [len(entries)])
        if related := np.isin(tested, learned).sum():
            remarks.append(
                f"Relatives of {related:,} of them are learned from, which flatters the test."
            )
    layout = classes, groups, assign_folds(classes, groups, folds, seed)
    return Plan(dataset, entries, test_entries, labels, *layout, plain, tuple(remarks))


def _groups(entries: Sequence[Labelled], progress: Progress) -> Indices:
    samples, given = [entry.sample for entry in entries], [entry.group for entry in entries]
    return find_groups(samples, given, progress)


def evaluate(plan: Plan, matrix: Matrix, method: Method, progress: Progress = no_progress) -> Run:
    """Fit to everything, which is step 0 of `progress`, and then cross-validate, a step a fold."""
    plan.check(method)
    values, test_values = np.split(matrix.values, [len(plan.entries)])
    steps, layout = plan.folds + 1, (plan.classes, plan.groups, plan.fold_of)
    # This comes first so that loading the learner's library is not timed.
    predictor = fit(values, plan.classes, plan.groups, method, _at(0, steps, progress))
    start = time.perf_counter()
    probabilities = out_of_fold(values, *layout, method, lambda fold, _: progress(fold + 1, steps))
    seconds = time.perf_counter() - start
    test = None
    if plan.test_entries:
        truth = _classes(plan.test_entries, plan.labels)
        test = Predictions(plan.labels, truth, predictor.probabilities(test_values))
    predictions = Predictions(plan.labels, plan.classes, probabilities)
    return Run(plan, matrix, method, predictions, test, predictor, seconds)


def out_of_fold(
    values: Floats,
    classes: Indices,
    groups: Indices,
    fold_of: Indices,
    method: Method,
    progress: Progress = no_progress,
) -> Floats:
    """Each row's probabilities, from a model fitted to the other folds."""
    probabilities = np.zeros((len(values), classes.max() + 1))
    folds = int(fold_of.max()) + 1
    for fold in range(folds):
        rest = fold_of != fold
        predictor = fit(
            values[rest], classes[rest], groups[rest], method, _at(fold, folds, progress)
        )
        probabilities[~rest] = predictor.probabilities(values[~rest])
    return probabilities


def _at(done: int, total: int, progress: Progress) -> Callable[[int, int], None]:
    return lambda *_: progress(done, total)


def _classes(entries: Sequence[Labelled], labels: Sequence[str]) -> Indices:
    number = {label: index for index, label in enumerate(labels)}
    return np.array([number[entry.label] for entry in entries], dtype=np.intp)
