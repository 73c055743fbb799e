"""What the workspace does in the background."""

import time
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from joblib import cpu_count

from foldlens.base.arrays import Floats
from foldlens.base.output import protect
from foldlens.base.progress import Progress, TimeLeft
from foldlens.classify.dataset import Dataset, load_dataset
from foldlens.classify.evaluation import Run, evaluate
from foldlens.classify.learners import fit_projection
from foldlens.classify.predictor import Learner, project
from foldlens.classify.preparation import Choices, Prepared, prepare
from foldlens.classify.trained import Model
from foldlens.errors import FoldlensError
from foldlens.network.compiled import COMPILING, announcing_compilation
from foldlens_app.gui.common.jobs import Reporter

_JOBS = max(1, cpu_count() - 1)  # one core is left to the window
_COSTS = {Learner.LOGISTIC: 1, Learner.SVM: 10, Learner.DEEP: 15}
_SECONDS_BETWEEN_STATES = 0.1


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


def check(dataset: Dataset, choices: Choices, last: Prepared | None, report: Reporter) -> Prepared:
    stage = Stage(report, "Checking the data")
    with announcing_compilation(stage.announce_compilation):
        prepared = prepare(dataset, choices, _JOBS, stage, last)
    if prepared.obstacle or (prepared.features and prepared.methods):
        return prepared
    return replace(prepared, obstacle=FoldlensError("Tick at least one feature and one learner."))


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
