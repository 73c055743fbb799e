"""Fitting: scaling, PCA and SMOTE, then one of three learners. All see training rows only."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress, no_progress
from foldlens.base.svm import fit_machine
from foldlens.base.threads import run_abandonable
from foldlens.classify.folds import assign_folds
from foldlens.classify.logistic import Regression
from foldlens.classify.predictor import (
    Arrays,
    Learner,
    Predictor,
    linear_scores,
    project,
    softmax,
    svm_margins,
)

REVISION = 1
"""Must change whenever a learner's results do: a study resumes by it."""
C_GRID = np.array([0.25, 0.5, 1, 2, 4], dtype=np.float64)
PCA_VARIANCE = 0.9
SMOTE_NEIGHBOURS = 5
HIDDEN_LAYERS = (128, 96, 64, 64, 48, 48, 32)
_EPOCHS = 20
_INNER_FOLDS = {Learner.LOGISTIC: 10, Learner.SVM: 3}
_SHARPNESS_GRID = np.geomspace(0.1, 5, 40)
_ROWS_THAT_TAKE_A_WHILE = 1000


@dataclass(frozen=True)
class Method:
    learner: Learner = Learner.LOGISTIC
    pca: bool = False
    smote: bool = False
    seed: int = 0

    def __str__(self) -> str:
        return f"{self.learner.caption}{', PCA' * self.pca}{', SMOTE' * self.smote}"


@dataclass(frozen=True, eq=False)
class _Training:
    values: Floats
    classes: Indices
    groups: Indices
    method: Method
    progress: Progress

    @property
    def count(self) -> int:
        return int(self.classes.max()) + 1

    def inner_folds(self) -> Mask:
        """For each inner fold, the rows that it holds out."""
        count = _INNER_FOLDS[self.method.learner]
        fold_of = assign_folds(self.classes, self.groups, count, self.method.seed)
        held = fold_of == np.arange(fold_of.max() + 1)[:, None]
        return np.asarray(held[[len(set(self.classes[~rows].tolist())) > 1 for rows in held]])

    def balanced(self, rows: Mask | slice = slice(None)) -> tuple[Floats, Indices]:
        """Some rows, and with SMOTE the made-up ones that even out their classes."""
        values, classes = self.values[rows], self.classes[rows]
        sizes = np.bincount(classes)
        rare = np.flatnonzero((sizes > 1) & (sizes < sizes.max()))
        if not self.method.smote or not len(rare):
            return values, classes
        from imblearn.over_sampling import SMOTE

        smote = SMOTE(
            sampling_strategy=dict.fromkeys(rare.tolist(), int(sizes.max())),
            k_neighbors=min(SMOTE_NEIGHBOURS, int(sizes[rare].min()) - 1),
            random_state=self.method.seed,
        )
        values, classes = self.patiently(partial(smote.fit_resample, values, classes))
        return values, classes

    def patiently(self, call: Callable[[], Any]) -> Any:
        """Make a library call that cannot be stopped. On cancelling, it finishes unseen."""
        self.progress(0, 1)
        if len(self.values) < _ROWS_THAT_TAKE_A_WHILE:
            return call()
        return run_abandonable(call, partial(self.progress, 0, 1))


def fit(
    values: Floats,
    classes: Indices,
    groups: Indices,
    method: Method,
    progress: Progress = no_progress,
) -> Predictor:
    """Classes are numbered from 0, and none is missing. The inner folds keep groups together."""
    arrays = fit_projection(values, PCA_VARIANCE if method.pca else None)
    training = _Training(project(arrays, values), classes, groups, method, progress)
    learn = {Learner.LOGISTIC: _logistic, Learner.SVM: _svm, Learner.DEEP: _deep}[method.learner]
    return Predictor(method.learner, {**arrays, **learn(training)})


def fit_projection(values: Floats, variance: float | None) -> Arrays:
    """Standard scores and, if asked, the fewest components with this share of their variance."""
    centre, spread = values.mean(axis=0), values.std(axis=0)
    varies = spread > 1e-12 * np.abs(centre)
    arrays = {"centre": centre, "scale": np.where(varies, spread, 1.0)}
    if variance is not None and varies.any():
        from sklearn.decomposition import PCA

        solver = "covariance_eigh" if len(values) > values.shape[1] else "full"
        analysis = PCA(svd_solver=solver).fit(project(arrays, values))
        enough = np.searchsorted(np.cumsum(analysis.explained_variance_ratio_), variance) + 1
        arrays["components"] = analysis.components_[: max(2, enough)]
    return arrays


def _best_c(right: Floats) -> int:
    """The index into C_GRID with the most right answers. A tie goes to the C nearest 1."""
    return int(np.lexsort((np.abs(np.log(C_GRID)), -right))[0])


def _logistic(training: _Training) -> Arrays:
    held_out, count, progress = training.inner_folds(), training.count, training.progress
    whole = Regression(*training.balanced(), count)

    def separate_paths() -> Iterator[Floats]:
        for rows in held_out:
            values, classes = training.balanced(~rows)
            everything = np.ones((1, len(values)), dtype=bool)
            yield Regression(values, classes, count).path(everything, C_GRID, progress)[:, 0]

    right = np.zeros(len(C_GRID))
    if len(held_out):
        smote = training.method.smote
        paths = (
            separate_paths() if smote else whole.path(~held_out, C_GRID, progress).swapaxes(0, 1)
        )
        for rows, path in zip(held_out, paths, strict=True):
            values, classes = training.values[rows], training.classes[rows]
            right += [(linear_scores(each, values).argmax(1) == classes).sum() for each in path]
    c = C_GRID[_best_c(right)]
    return {"weights": whole.exact(float(c), progress), "c": np.array(c)}


def _svm(training: _Training) -> Arrays:
    margins = np.full((len(C_GRID), len(training.values), training.count), -np.inf)
    for rows in training.inner_folds():
        values, classes = training.balanced(~rows)
        present, classes = np.unique(classes, return_inverse=True)
        for step, c in enumerate(C_GRID):
            machine = training.patiently(partial(_fit_machine, values, classes, c))
            found = training.patiently(partial(svm_margins, machine, training.values[rows]))
            margins[step][np.ix_(rows, present)] = found
    best = _best_c((margins.argmax(axis=2) == training.classes).sum(axis=1))
    machine = training.patiently(partial(_fit_machine, *training.balanced(), C_GRID[best]))
    sharpness = _sharpness(margins[best], training.classes)
    return {**machine, "sharpness": np.array(sharpness), "c": np.array(C_GRID[best])}


def _sharpness(margins: Floats, classes: Indices) -> float:
    """The factor on held-out margins under which the true classes are likeliest."""
    truth = classes[:, None] == np.arange(margins.shape[1])
    tested = np.isfinite(margins[truth])
    if not tested.any():
        return 1.0
    chances = [softmax(margins[tested] * each)[truth[tested]] for each in _SHARPNESS_GRID]
    return float(_SHARPNESS_GRID[np.log(np.add(chances, 1e-12)).sum(axis=1).argmax()])


def _fit_machine(values: Floats, classes: Indices, c: float) -> Arrays:
    return fit_machine(values, classes, 1 / max(1.0, float(values.var(axis=0).sum())), C=c)


def _deep(training: _Training) -> Arrays:
    from sklearn.neural_network import MLPClassifier

    values, classes = training.balanced()
    network = MLPClassifier(
        HIDDEN_LAYERS,
        alpha=0.1,
        batch_size=min(len(values), int(np.clip(len(values) // 12, 8, 128))),
        random_state=np.random.RandomState(training.method.seed),  # a number would repeat a shuffle
    )
    values, every_class = values.astype(np.float32), np.arange(training.count)
    for epoch in range(_EPOCHS):
        training.patiently(partial(network.partial_fit, values, classes, classes=every_class))
        if len(network.loss_curve_) <= epoch:  # scikit-learn swallows Ctrl-C
            raise KeyboardInterrupt
    pairs = zip(network.coefs_, network.intercepts_, strict=True)
    layers = [np.column_stack([slopes.T, intercepts]) for slopes, intercepts in pairs]
    if training.count == 2:  # its one output is the second class's log odds
        layers[-1] = np.vstack([np.zeros_like(layers[-1]), layers[-1]])
    return {f"layer{index}": layer.astype(np.float64) for index, layer in enumerate(layers)}
