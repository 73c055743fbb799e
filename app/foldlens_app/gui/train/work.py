"""What the workspace does in the background."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from joblib import cpu_count

from foldlens.base.arrays import Floats
from foldlens.base.output import protect
from foldlens.base.progress import Progress, TimeLeft
from foldlens.classify.dataset import Dataset, load_dataset
from foldlens.classify.evaluation import Plan, Run, evaluate, make_plan
from foldlens.classify.learners import Method, fit_projection
from foldlens.classify.predictor import Learner, project
from foldlens.classify.trained import Model
from foldlens.errors import FoldlensError
from foldlens.features.networks import NetworkRule
from foldlens.features.precomputed import FeatureTable
from foldlens.features.registry import Feature, parse_feature
from foldlens.network.compiled import COMPILING, announcing_compilation
from foldlens_app.gui.common.jobs import Reporter

_JOBS = max(1, cpu_count() - 1)  # one core is left to the window
_COSTS = {Learner.LOGISTIC: 1, Learner.SVM: 10, Learner.DEEP: 15}
_SECONDS_BETWEEN_STATES = 0.1


@dataclass(frozen=True)
class Choices:
    features: tuple[str, ...]
    joined: bool
    rule: NetworkRule
    table: FeatureTable | None
    methods: tuple[Method, ...]
    level: int | None
    within: str
    least: int
    drop_small: bool
    folds: int | None
    plain: bool
    paper_filter: bool
    hold_out_test: bool


@dataclass(frozen=True, eq=False)
class Prepared:
    """The data as the choices leave it, with a plan or else the reason why there is none."""

    dataset: Dataset
    features: Sequence[Feature] = ()
    methods: Sequence[Method] = ()
    plan: Plan | None = None
    obstacle: FoldlensError | None = None
    basis: object = None
    """All that the plan depends on."""


@dataclass(frozen=True)
class State:
    text: str
    share: float


@dataclass(frozen=True, eq=False)
class Result:
    run: Run
    places: Floats
    """On the first two principal components, for each row of the run's matrix."""


class Stage:
    """Turns progress reports, which come by the thousand, into a few states with the time left."""

    def __init__(self, report: Reporter, text: str) -> None:
        self._report, self._text = report, text
        self._time_left = TimeLeft()
        self._share = self._sent = 0.0

    def __call__(self, done: int, total: int) -> None:
        self.reach(done / max(1, total))

    def announce_compilation(self) -> None:
        self._report.send(State(COMPILING, self._share))
        self._sent = time.monotonic()

    def reach(self, share: float, text: str = "") -> None:
        self._report.check()
        now, is_news = time.monotonic(), text not in ("", self._text)
        self._share, self._text = share, text or self._text
        if is_news or now > self._sent + _SECONDS_BETWEEN_STATES:
            self._report.send(State(self._text + self._time_left.phrase(share), share))
            self._sent = now


def load(path: Path, longest: bool, report: Reporter) -> Dataset:
    return load_dataset(path, _JOBS, Stage(report, "Reading the files"), longest=longest)


def prepare(
    dataset: Dataset, choices: Choices, last: Prepared | None, report: Reporter
) -> Prepared:
    """The last plan is reused if it fits, since finding relatives takes a while."""
    progress = Stage(report, "Checking the data")
    try:
        dataset = dataset.within(choices.within) if choices.within else dataset
        dataset = dataset.at_level(choices.level) if choices.level else dataset
        dataset = dataset if choices.hold_out_test else dataset.pooled()
        if choices.paper_filter:
            with announcing_compilation(progress.announce_compilation):
                dataset = dataset.filtered(choices.rule, _JOBS, progress)
        features = _features(choices)
        had_any = bool(dataset.entries)
        dataset = dataset.usable_for(features)
        if had_any and not dataset.entries:
            raise FoldlensError(dataset.left_out[-1].reason)
        dataset = dataset.with_classes_of(choices.least)
        smote = any(method.smote for method in choices.methods)
        options = {"plain": choices.plain, "smote": smote, "drop_small": choices.drop_small}
        basis = dataset, choices.folds, options
        if last and last.plan and last.basis == basis:
            plan = last.plan
        else:
            with announcing_compilation(progress.announce_compilation):
                plan = make_plan(dataset, choices.folds, seed=0, progress=progress, **options)
    except FoldlensError as error:
        return Prepared(dataset, obstacle=error)
    obstacle = None
    if not (features and choices.methods):
        obstacle = FoldlensError("Tick at least one feature and one learner.")
    return Prepared(plan.dataset, features, choices.methods, plan, obstacle, basis)


def compare(prepared: Prepared, report: Reporter) -> None:
    """Send a Result as each run ends."""
    plan = prepared.plan
    assert plan is not None
    stage = Stage(report, "Computing features")
    with announcing_compilation(stage.announce_compilation):
        matrices = plan.matrices(prepared.features, _JOBS, stage)
    tasks = list(product(prepared.methods, matrices))
    ends = np.cumsum([0, *(_COSTS[method.learner] for method, _ in tasks)])
    stage = Stage(report, "")

    def follow(index: int) -> Progress:
        def progress(step: int, steps: int) -> None:
            cost = ends[index] + (ends[index + 1] - ends[index]) * step / steps
            doing = f"fold {step} of {steps - 1}" if step else "the whole model"
            stage.reach(cost / ends[-1], f"Run {index + 1} of {len(tasks)}, {doing}")

        return progress

    for index, (method, matrix) in enumerate(tasks):
        run = evaluate(plan, matrix, method, follow(index))
        components = project(fit_projection(matrix.values, 0), matrix.values)
        report.send(Result(run, np.pad(components, ((0, 0), (0, 1)))[:, :2]))


def save(run: Run, path: Path, report: Reporter) -> Model:
    dataset = run.plan.dataset
    protect(path, [dataset.path, *(sample.path for sample in dataset.samples)])
    model = Model.of(run, progress=Stage(report, "Saving the model"))
    model.save(path)
    return model


def _features(choices: Choices) -> list[Feature]:
    features = [parse_feature(name, choices.rule, choices.table) for name in choices.features]
    if choices.joined and features:
        names = dict.fromkeys(part.name for feature in features for part in feature.parts)
        return [parse_feature("+".join(names), table=choices.table)]
    return features
