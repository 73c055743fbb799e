import threading
from itertools import product

import networkx as nx
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QMessageBox

from foldlens.classify import evaluation
from foldlens.classify.scores import Confusion
from foldlens.classify.trained import load_model
from foldlens_app.gui.common import pictures, widgets
from foldlens_app.gui.common.confusion_panel import ConfusionPanel
from foldlens_app.gui.common.matrix_view import READABLE_CELL
from foldlens_app.gui.common.model_card import SHIPPED, show_model_card
from foldlens_app.gui.train import workspace as train_workspace
from foldlens_app.gui.train.workspace import TrainWorkspace
from labelled import write_set

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000  # the first run of all compiles the kernels
ODD_LABEL = "<b>=x&y</b>"


def cells(table):
    model = table.model()
    columns = range(model.columnCount())
    return [[model.index(row, at).data() for at in columns] for row in range(model.rowCount())]


class User:
    def __init__(self, qtbot, workspace):
        self.qtbot, self.workspace, self.results = qtbot, workspace, workspace.results

    def settle(self):
        jobs = self.workspace._jobs
        self.qtbot.waitUntil(lambda: not any(job.busy for job in jobs), timeout=PATIENCE)

    def click(self, widget):
        assert widget.isVisible()
        self.qtbot.mouseClick(widget, LEFT, pos=widget.rect().center())
        self.settle()

    def load(self, path):
        self.workspace.load(path)
        self.settle()


@pytest.fixture
def user(qtbot):
    workspace = TrainWorkspace()
    qtbot.addWidget(workspace)
    workspace.resize(1340, 660)
    workspace.show()
    yield User(qtbot, workspace)
    workspace.shutdown()


@pytest.fixture
def compared(user, tmp_path):
    user.load(write_set(tmp_path, {"a": 4, "b": 4, ODD_LABEL: 4}))
    user.workspace.choices.features.tick("GIT", "AAComposition")
    user.click(user.workspace.run)
    return user


def test_from_the_example_to_a_structure_and_a_saved_model(user, qtbot, tmp_path, monkeypatch):
    workspace, results = user.workspace, user.results
    user.click(workspace.example)
    assert len(cells(results.runs)) == 3
    view, counts = results.confusion.view, results.run.predictions.confusion.counts
    assert counts.sum() == 48
    assert counts[:2, 2:].sum() == counts[2:, :2].sum() == 0  # no protease is a dehydrogenase
    assert len(cells(results.listing.structures)) == 48 - np.trace(counts)

    qtbot.mouseClick(view.viewport(), LEFT, pos=view.cell_rect(3, 3).center().toPoint())
    listed = cells(results.listing.structures)
    assert (len(listed), len(listed[0])) == (counts[3, 3], 1 + 4)
    assert cells(results.listing.chances)[0] == ["protease.trypsin-like (true)", listed[0][1]]
    table = results.listing.structures
    second = table.visualRect(table.model().index(1, 0)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=second)
    with qtbot.waitSignal(workspace.open_requested) as opened:
        qtbot.mouseDClick(table.viewport(), LEFT, pos=second)
    name, chain = listed[1][0].split()
    assert opened.args[0].endswith(f"{name}.gz")
    assert opened.args[1:] == [chain, ""]

    monkeypatch.setattr(widgets, "ask_save_path", lambda *_: tmp_path / "mine.flmodel")
    with qtbot.waitSignal(workspace.model_saved) as saved:
        user.click(workspace.save)
    assert load_model(saved.args[0]).feature.name == "GIT+OrderedGraphlet-3-4(6 Å)"
    assert workspace.status.text().endswith("for whole chains.")
    dialog = show_model_card(workspace, tmp_path / "mine.flmodel")
    assert (dialog.panel.view.confusion.counts == counts).all()


def test_quitting_asks_until_the_runs_are_saved(compared, qtbot, tmp_path, monkeypatch):
    workspace, answers, retried = compared.workspace, [None, "Discard", "Save Tables…"], []
    monkeypatch.setattr(widgets, "choose", lambda *_: answers.pop(0))
    monkeypatch.setattr(train_workspace, "ask_folder", lambda *_: tmp_path)
    asked = [workspace.may_quit(lambda: retried.append(workspace.may_quit(list))) for _ in "abc"]
    assert asked == [False, True, False]
    qtbot.waitUntil(lambda: retried == [True], timeout=PATIENCE)
    assert (tmp_path / "labels-results" / "comparison.tsv").exists()


def test_embedding_gets_no_accuracy_from_structures_that_it_has_seen(user, tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "is_new_to_network", lambda _: False)
    user.load(write_set(tmp_path, {"a": 3, "b": 3}))
    user.workspace.choices.features.tick("Embedding")
    user.click(user.workspace.run)
    (row,) = cells(user.results.runs)
    assert (row[3:5], row[-1].startswith("None new to the network")) == (["", ""], True)
    assert "flattered" in user.results.part.currentText()
    for view in range(user.results.views.count()):
        user.results.views.setCurrentIndex(view)


def test_the_data_is_shown_before_anything_runs(user, tmp_path):
    table = write_set(tmp_path, {"a": 10, "b": 11, "rare": 1})
    (tmp_path / "3.pdb").write_text("nonsense")
    (tmp_path / "12.pdb").unlink()
    user.load(table)
    workspace = user.workspace
    assert cells(workspace.data.classes) == [["a", "9"], ["b", "10"], ["rare", "1"]]
    assert [row[:2] for row in cells(workspace.data.left_out)] == [["5", "3.pdb"], ["14", "12.pdb"]]
    assert all(row[2].startswith("It cannot be read") for row in cells(workspace.data.left_out))
    workspace.choices.folds.setValue(5)
    user.settle()
    assert "class rare cannot fill 5 folds" in workspace.obstacle.text()
    assert not workspace.run.isEnabled()
    user.click(workspace.drop_small)
    assert workspace.run.isEnabled()
    assert len(cells(workspace.data.left_out)) == 3
    assert not user.results.results


def test_the_level_is_the_deepest_that_can_be_validated(user, tmp_path):
    user.load(write_set(tmp_path, {"a.1.1": 2, "a.1.2": 2, "a.2.1": 4, "b.1.1": 5}))
    choices = user.workspace.choices
    assert [row[0] for row in cells(user.workspace.data.classes)] == ["a.1", "a.2", "b.1"]
    assert "4 folds" in user.workspace.data.summary.text()
    choices.within.setCurrentText("a")
    user.settle()
    assert [row[0] for row in cells(user.workspace.data.classes)] == ["a.1", "a.2"]
    choices.within.setCurrentText("a.1")
    user.settle()
    assert [row[0] for row in cells(user.workspace.data.classes)] == ["a.1.1", "a.1.2"]


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")
def test_a_dropped_folder_of_graphs_with_values_of_ones_own(user, tmp_path, monkeypatch):
    lines = ["file,size"]
    for make, size in product((nx.path_graph, nx.wheel_graph), range(10, 14)):
        (tmp_path / make.__name__).mkdir(exist_ok=True)
        nx.write_edgelist(make(size), tmp_path / make.__name__ / f"{size}.edges")
        lines.append(f"{make.__name__}/{size}.edges,{size}")
    (tmp_path / "own.csv").write_text("\n".join(lines))
    data, workspace = QMimeData(), user.workspace
    data.setUrls([QUrl.fromLocalFile(tmp_path)])
    details = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(workspace, QDragEnterEvent(QPoint(9, 9), *details))
    QApplication.sendEvent(workspace, QDropEvent(QPointF(9, 9), *details))
    user.settle()
    monkeypatch.setattr(widgets, "ask_open_path", lambda *_: tmp_path / "own.csv")
    user.click(workspace.choices.own_values)
    user.click(workspace.run)
    accuracy = {row[1]: row[3] for row in cells(user.results.runs)}
    assert accuracy["Graphlet-3-5"].startswith("100")
    assert not accuracy["Table"].startswith("100")
    workspace.choices.joined.setChecked(True)
    user.click(workspace.run)
    assert cells(user.results.runs)[-1][1] == "Table+OrderedGraphlet-3-4+Existing-all+Graphlet-3-5"


def test_a_click_on_a_features_name_ticks_it(user, qtbot, tmp_path):
    user.load(write_set(tmp_path, {"a": 3, "b": 3}))
    features = user.workspace.choices.features
    (item,) = features.findItems("How the backbone winds", Qt.MatchFlag.MatchExactly)
    row = features.visualItemRect(item)
    for x, ticked in ((row.center().x(), False), (row.left() + 8, True)):
        qtbot.mouseClick(features.viewport(), LEFT, pos=QPointF(x, row.center().y()).toPoint())
        assert ("GIT" in features.ticked) == ticked


def test_runs_sort_and_a_repeat_takes_its_own_place(compared):
    results, header = compared.results, compared.results.runs.horizontalHeader()
    header.setSortIndicator(3, Qt.SortOrder.AscendingOrder)
    assert [row[1] for row in cells(results.runs)] == ["AAComposition", "GIT"]
    assert results.run.matrix.feature.name == "GIT"
    results.runs.selectRow(0)
    assert results.confusion.view.confusion is results.results[2].run.scored.confusion
    compared.click(compared.workspace.run)
    assert len(cells(results.runs)) == 2
    for _ in range(2):
        compared.click(compared.workspace.remove)
    assert not compared.workspace.save.isEnabled()


def test_every_figure_and_table_can_be_exported(compared, tmp_path, monkeypatch):
    results = compared.results
    for index in range(results.views.count()):
        results.views.setCurrentIndex(index)
        path = tmp_path / f"{index}.svg"
        monkeypatch.setattr(pictures, "ask_save_path", lambda *_, path=path: path)
        results.save_picture()
    for index in (0, 1, 3):
        assert "&lt;b&gt;=x&amp;y&lt;/b&gt;" in (tmp_path / f"{index}.svg").read_text()
    assert "Too sure" in (tmp_path / "2.svg").read_text()
    assert "#2" in (tmp_path / "4.svg").read_text()
    monkeypatch.setattr(train_workspace, "ask_folder", lambda *_: tmp_path)
    for folder in ("labels-results", "labels-results-2"):
        compared.workspace.export.menu().actions()[1].trigger()
        compared.settle()
        assert (tmp_path / folder / "run2-predictions.tsv").read_text().count("\n") == 13


def test_a_run_reports_its_folds_and_cancelling_keeps_what_is_done(
    user, qtbot, tmp_path, monkeypatch
):
    fits, stopped, real_fit = [], threading.Event(), evaluation.fit

    def stall_in_the_second_run(*arguments):
        fits.append(1)
        try:
            while len(fits) > 5 + 2:
                arguments[-1](0, 1)
        finally:
            if len(fits) > 5 + 2:
                stopped.set()
        return real_fit(*arguments)

    monkeypatch.setattr(evaluation, "fit", stall_in_the_second_run)
    user.load(write_set(tmp_path, {"a": 4, "b": 4}))
    workspace = user.workspace
    qtbot.mouseClick(workspace.run, LEFT)
    expected = "Run 2 of 3, fold 2 of 4"
    qtbot.waitUntil(lambda: expected in workspace.status.text(), timeout=PATIENCE)
    assert workspace.busy
    qtbot.mouseClick(workspace.cancel, LEFT)
    assert not workspace.busy
    assert stopped.wait(30)
    assert len(cells(user.results.runs)) == 1


def test_a_table_without_labels_gets_a_sentence(user, tmp_path):
    (tmp_path / "t.csv").write_text("file,kind\nx,y\n")
    user.load(tmp_path / "t.csv")
    assert (
        "no header row with the columns file, label" in user.workspace.findChild(QMessageBox).text()
    )
    assert user.workspace.example.isVisible()


def test_a_hundred_classes_stay_readable(qtbot, tmp_path):
    counts = np.eye(100, dtype=int) * 9
    counts[99, 0] = 3
    panel = ConfusionPanel()
    qtbot.addWidget(panel)
    panel.resize(560, 420)
    panel.show()
    panel.show_matrix(Confusion(tuple(f"class {index}" for index in range(100)), counts))
    view = panel.view
    assert view.cell_rect(0, 0).width() >= READABLE_CELL
    for _ in range(100):
        qtbot.keyClick(view, Qt.Key.Key_Down)
    assert view.cell == (99, 0)
    assert view.viewport().rect().contains(view.cell_rect(99, 0).toRect())
    assert "3 of 12 (25%)" in view.describe(99, 0)
    qtbot.mouseClick(panel.overview, LEFT)
    assert view.viewport().rect().contains(view.cell_rect(99, 99).toRect())
    whole = panel.whole_picture()
    path = tmp_path / "whole.svg"
    pictures.save_plot(whole, path)
    assert path.read_text().count(">class 99<") == 2
    image = view.viewport().grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    right = QColor(image.pixel(view.cell_rect(50, 50).center().toPoint()))
    assert right.blue() > right.red() + 50


@pytest.mark.parametrize("model", SHIPPED)
def test_each_built_in_model_shows_its_card(user, model):
    dialog = show_model_card(user.workspace, model)
    assert dialog.choice.currentText().startswith(SHIPPED[model][0])
    assert len(cells(dialog.classes)) == len(dialog.panel.view.confusion.counts) > 1
