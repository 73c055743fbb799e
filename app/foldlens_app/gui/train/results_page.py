"""The comparison of runs, and every view of the one that is chosen."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSplitter, QTabWidget, QWidget

from foldlens.base.arrays import Mask
from foldlens.base.text import counted
from foldlens.classify.dataset import Labelled
from foldlens.classify.evaluation import Run
from foldlens.classify.scores import Predictions
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.confusion_panel import ConfusionPanel, class_columns
from foldlens_app.gui.common.pictures import ask_to_save_plot
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.common.widgets import card, column
from foldlens_app.gui.train.charts import FeatureMap, ReliabilityChart, TimeChart
from foldlens_app.gui.train.structure_list import StructureList
from foldlens_app.gui.train.work import Result

_TIPS = {
    "Confusion": "What each class was taken for. Click a cell to list its structures.",
    "Classes": "Precision and recall",
    "Reliability": "Of the answers given at 80%, about 80% should be right",
    "Map": "The feature space in two dimensions. Click a point to list it.",
    "Time": "Accuracy against time, for all runs",
}
_NEW_TIP = "Accuracy on the structures that Embedding’s network never saw: compare features by this"


class ResultsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.results: dict[int, Result] = {}
        """Under the number that each run is known by."""
        self.number = 0
        self.runs = Table("Runs")
        self.confusion, self.classes = ConfusionPanel(), Table("Precision and recall")
        self.reliability, self.map, self.times = ReliabilityChart(), FeatureMap(), TimeChart()
        self.listing = StructureList()
        self.part = QComboBox()
        self.part.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.views = QTabWidget()
        views: list[QWidget] = [
            self.confusion,
            self.classes,
            self.reliability,
            self.map,
            self.times,
        ]
        for view, (title, tip) in zip(views, _TIPS.items(), strict=True):
            self.views.setTabToolTip(self.views.addTab(view, title), tip)
        self.views.setCornerWidget(self.part)
        below = QSplitter(childrenCollapsible=False, handleWidth=8)
        below.addWidget(card(column(self.views, margin=2)))
        below.addWidget(card(column(self.listing)))
        below.setSizes([580, 420])
        whole = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        whole.addWidget(card(column(self.runs, margin=4)))
        whole.addWidget(below)
        whole.setSizes([160, 500])
        layout = column(whole)
        layout.setContentsMargins(0, 8, 0, 0)
        self.setLayout(layout)
        self.runs.chosen.connect(self._choose_run)
        self.times.run_chosen.connect(self.choose)
        self.part.activated.connect(self._show_run)
        self.views.currentChanged.connect(self._draw_chart)
        self.confusion.view.cell_chosen.connect(self._list_cell)
        self.confusion.view.cell_opened.connect(self.listing.open_current)
        self.classes.chosen.connect(self._list_class)
        self.map.points_chosen.connect(self._list_points)
        theme.changed.connect(self._draw_chart)

    @property
    def run(self) -> Run:
        return self.results[self.number].run

    def add(self, result: Result) -> int:
        """A repeat of a run takes its place. The run on show stays on show."""
        new = result.run
        repeats = (
            number
            for number, old in self.results.items()
            if old.run.plan is new.plan
            and (old.run.matrix.feature, old.run.method) == (new.matrix.feature, new.method)
        )
        number = next(repeats, max(self.results, default=0) + 1)
        self.results[number] = result
        self._fill_runs()
        self.choose(self.number or number)
        if number == self.number:
            self._show_run()
        else:
            self._draw_chart()
        return number

    def remove_chosen(self) -> None:
        del self.results[self.number]
        self.number = 0
        self._fill_runs()
        if self.results:
            self.choose(max(self.results))

    def choose(self, number: int) -> None:
        self.runs.choose(list(self.results).index(number))

    def save_picture(self) -> None:
        view = self.views.currentWidget()
        if view is self.confusion:
            self.confusion.save_picture()
        else:
            ask_to_save_plot(view, self.views.tabText(self.views.currentIndex()).lower())

    @property
    def _shown(self) -> tuple[Sequence[Labelled], Predictions]:
        rows, found = self.run.parts[self.part.currentText()]
        entries = self.run.plan.entries + self.run.plan.test_entries
        return [entries[row] for row in rows.tolist()], found

    def _fill_runs(self) -> None:
        runs = [result.run for result in self.results.values()]
        accuracy = [_known(run.scored.confusion.accuracy, run.spreads[0]) for run in runs]
        mcc = [_known(run.scored.confusion.mcc, run.spreads[1]) for run in runs]
        tests = [run.scored_test and _known(run.scored_test.confusion.accuracy) for run in runs]
        learned = any(run.matrix.feature.is_learned for run in runs)
        on_new = [_known(run.accuracy_on_new) if learned else None for run in runs]
        seconds = [run.feature_seconds + run.learning_seconds for run in runs]
        several = len({run.plan.dataset.path for run in runs}) > 1
        spread = "± the standard deviation over the folds"
        self.runs.fill(
            Column("#", list(self.results)),
            Column("Feature", [run.matrix.feature.name for run in runs], stretch=True),
            Column("Learner", [str(run.method) for run in runs]),
            Column(
                "Accuracy",
                accuracy,
                _AS_PERCENT,
                f"The share of structures classified correctly when held out, {spread}",
            ),
            Column(
                "MCC",
                mcc,
                _with_spread(1, ".2f"),
                f"1 is perfect and 0 is guessing, however uneven the classes are; {spread}",
            ),
            *[Column("Test", tests, _AS_PERCENT, "Accuracy on the table’s test rows")]
            * any(run.test for run in runs),
            *[Column("On new", on_new, _AS_PERCENT, _NEW_TIP)] * any(on_new),
            Column("Time", seconds, "{:.1f} s".format, "Features, when first computed, and folds"),
            Column(
                "Data", [_data_in_brief(run, several) for run in runs], tip="Compare like with like"
            ),
        )

    def _choose_run(self, item: int) -> None:
        if (number := list(self.results)[item]) != self.number:
            self.number = number
            self._show_run()

    def _show_run(self) -> None:
        titles, before = list(self.run.parts), self.part.currentText()
        self.part.clear()
        self.part.addItems(titles)
        self.part.setCurrentText(before)
        self.part.setVisible(titles != ["Cross-validation"])
        confusion = self._shown[1].confusion
        self.confusion.show_matrix(confusion)
        self.classes.fill(*class_columns(confusion))
        self._list_cell(-1, -1)
        self._draw_chart()

    def _draw_chart(self) -> None:
        """Only the one in view, since a map of many points takes a moment."""
        if not self.number:
            return
        view, (rows, found) = self.views.currentWidget(), self.run.parts[self.part.currentText()]
        if view is self.reliability:
            self.reliability.draw(found)
        elif view is self.map:
            self.map.draw(self.results[self.number].places[rows], found)
        elif view is self.times:
            self.times.draw({at: each.run for at, each in self.results.items()}, self.number)

    def _list(self, title: str, rows: Mask) -> None:
        title = f"{counted(int(rows.sum()), 'structure')} {title}"
        self.listing.show_rows(title, *self._shown, np.flatnonzero(rows))

    def _list_cell(self, true: int, predicted: int) -> None:
        found = self._shown[1]
        if true < 0:
            self._list("misclassified", found.truth != found.predicted)
            return
        fate = (
            "classified correctly" if true == predicted else f"taken for {found.labels[predicted]}"
        )
        rows = (found.truth == true) & (found.predicted == predicted)
        self._list(f"of {found.labels[true]} {fate}", rows)

    def _list_class(self, true: int) -> None:
        found = self._shown[1]
        self._list(f"of {found.labels[true]}", found.truth == true)

    def _list_points(self, rows: list[int]) -> None:
        self._list("at this point", np.isin(np.arange(len(self._shown[0])), rows))


def _known(figure: float, spread: float = np.nan) -> tuple[float, float] | None:
    return None if np.isnan(figure) else (figure, spread)


def _with_spread(factor: int, digits: str, unit: str = "") -> Callable[[tuple[float, float]], str]:
    def show(pair: tuple[float, float]) -> str:
        figure, spread = (format(factor * each, digits) for each in pair)
        return f"{figure}{unit} ± {spread}".removesuffix(" ± nan")

    return show


_AS_PERCENT = _with_spread(100, ".1f", "%")


def _data_in_brief(run: Run, named: bool) -> str:
    plan = run.plan
    name = f"{plan.dataset.path.stem}: " * named
    folds = f"{plan.folds} {'plain' if plan.plain else 'grouped'} folds"
    if not run.counted.all():
        name += f"{len(run.scored.truth) or 'None'} new to the network, of "
    return f"{name}{len(plan.entries):,} in {len(plan.labels):,} classes, {folds}"
