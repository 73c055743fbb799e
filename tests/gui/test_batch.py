import gzip
import shutil
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QMessageBox, QPushButton, QStyleOptionViewItem

from awkward import HOSTILE, FixedClassifier, analysed, load
from foldlens.batch.work import ItemResult
from foldlens.classify.trained import load_model
from foldlens.export.reports import report_chain
from foldlens.inputs.items import Item
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main
from foldlens_app.gui.batch import exporting
from foldlens_app.gui.batch.dialogs import ListDialog
from foldlens_app.gui.batch.results import Results
from foldlens_app.gui.batch.rows import make_rows
from foldlens_app.gui.batch.workspace import BatchWorkspace
from processes import PATIENCE, Gate, write_helices

LEFT = Qt.MouseButton.LeftButton
FILE, DOMAIN, CATH, OWN_MODEL = 0, 2, 6, 10


@pytest.fixture
def workspace(qtbot, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    workspace = BatchWorkspace()
    qtbot.addWidget(workspace)
    workspace.resize(1366, 700)
    workspace.show()
    yield workspace
    workspace.shutdown()


@pytest.fixture
def results(qtbot):
    """Chains of two domains in four classes, a chain with no domain, and a problem."""
    results, chain = Results(), load("trace")[0].chain()
    qtbot.addWidget(results)
    results.resize(1366, 700)
    results.show()
    names = {"3.40.500": "Other", "3.9.1": "Prism", "3.40.50": "Rossmann fold", "1.10.8": HOSTILE}
    analyses = [analysed(chain, classifiers=[FixedClassifier("CATH", *x)]) for x in names.items()]
    found = [
        ItemResult([report_chain("x", each)]) for each in (*analyses, analysed(chain, [-1] * 12))
    ]
    for number, outcome in enumerate([*found, ItemResult(problems=["It is empty."])]):
        lineages = {}
        results.add(make_rows(number, Item(f"f{number}.pdb"), outcome, 0, lineages), lineages)
    results.summary.refresh()
    return results


def texts(results, column):
    model = results.model
    return [model.index(row, column).data() for row in range(model.rowCount())]


def finish(qtbot, workspace):
    qtbot.waitUntil(lambda: not workspace.busy, timeout=1000 * PATIENCE)


def click_header(qtbot, table, column):
    header = table.horizontalHeader()
    place = QPointF(header.sectionViewportPosition(column) + 20, 8).toPoint()
    qtbot.mouseClick(header.viewport(), LEFT, pos=place)


def click_bar(qtbot, plot, x, y):
    qtbot.wait(60)  # until it is laid out
    place = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(x, y)))
    qtbot.mouseClick(plot.viewport(), LEFT, pos=place)


def trigger(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_from_a_folder_to_tables_files_and_inspect(
    qtbot, workspace, examples, tmp_path, monkeypatch
):
    folder, output, opened = tmp_path / "in", tmp_path / "out", []
    output.mkdir()
    write_helices(folder, 1)[0].write_text("")
    shutil.copy(examples / "1A8O.pdb.gz", folder)
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("2XHE.pdb", gzip.decompress((examples / "2XHE.pdb.gz").read_bytes()))
    for _ in range(2):  # the second time adds nothing
        workspace.add_paths([folder])
        finish(qtbot, workspace)

    monkeypatch.setattr(exporting, "ask_save_path", lambda *_: tmp_path / "window.tsv")
    for action, command in (("Table of domains…", "classify"), ("Table of chains…", "domains")):
        trigger(workspace.exports, action)
        finish(qtbot, workspace)
        assert main([command, str(folder), "-o", str(tmp_path / "command.tsv")]) == 1
        assert (tmp_path / "window.tsv").read_text() == (tmp_path / "command.tsv").read_text()

    qtbot.keyClicks(workspace.results.search, "2xhe")
    qtbot.waitUntil(lambda: set(texts(workspace.results, FILE)) == {"more/2XHE.pdb"})
    table = workspace.results.table
    workspace.open_requested.connect(lambda *request: opened.append(request))
    last = table.visualRect(table.model().index(table.model().rowCount() - 1, FILE)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=last)
    qtbot.mouseDClick(table.viewport(), LEFT, pos=last)
    qtbot.waitUntil(lambda: bool(opened), timeout=1000 * PATIENCE)
    ((structure, *rest),) = opened
    assert (structure.path, rest) == (f"{folder}/more.zip/2XHE.pdb", ["B", 0, "", 0])

    monkeypatch.setattr(exporting, "ask_folder", lambda *_: output)
    trigger(workspace.exports, "Annotated PDB files…")
    finish(qtbot, workspace)
    assert list(output.rglob("*.pdb")) == [output / "more" / "2XHE.pdb"]
    stored = [chain.stored.chopping for chain in read_structure(output / "more/2XHE.pdb").chains]
    assert ",".join(stored) == ",".join(row.chopping for row in table.model().shown())


def test_a_typed_list_can_be_stopped_and_resumed(qtbot, workspace, tmp_path):
    paths, opened = write_helices(tmp_path / "in", 30), []
    buttons = workspace.findChildren(QPushButton)
    with closing(Gate(paths[2])) as gate:
        qtbot.mouseClick(
            next(x for x in buttons if x.text() == "Add a list…" and x.isVisible()), LEFT
        )
        dialog = workspace.findChild(ListDialog)
        dialog.lines.setPlainText(
            f"{paths[0]} A 1\n{paths[1]} A 1\n{paths[2]} A 1\n{paths[20]} A 2"
        )
        dialog.accept()
        qtbot.waitUntil(lambda: workspace.results.model.rowCount() == 2, timeout=1000 * PATIENCE)
        qtbot.mouseClick(workspace.stop, LEFT)
        assert workspace.status.text().startswith("Stopped after 2 of 4.")
        workspace.shutdown()  # returns although a worker is stuck
        gate.restore()
    qtbot.mouseClick(workspace.resume, LEFT)
    finish(qtbot, workspace)
    assert texts(workspace.results, DOMAIN) == ["D1 of 1"] * 3 + ["D1 of 2", "D2 of 2"]
    workspace.open_requested.connect(lambda *request: opened.append(request[1:]))
    workspace.results.table.selectRow(4)
    qtbot.keyClick(workspace.results.table, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: opened == [("A", 2, "", 1)])
    qtbot.mouseClick(workspace.clear, LEFT)
    assert workspace.example.isVisible()


def test_a_dropped_list_is_read_and_a_bad_one_is_a_problem(qtbot, workspace, tmp_path):
    write_helices(tmp_path, 12)
    (tmp_path / "good.csv").write_text("File,K\nhelix011.pdb,2\n")
    (tmp_path / "bad.xlsx").write_bytes(b"\xff\xfe")
    workspace.add_paths([tmp_path / "good.csv", tmp_path / "bad.xlsx"])
    finish(qtbot, workspace)
    assert texts(workspace.results, FILE) == ["helix011.pdb", "helix011.pdb", "bad.xlsx"]
    assert workspace.results.problems_only.text() == "1 problem"


def test_a_damaged_model_gets_a_plain_message(qtbot, workspace, tmp_path):
    (tmp_path / "mine.flmodel").write_text("not a model")
    workspace.add_model(tmp_path / "mine.flmodel")
    workspace.add_paths(write_helices(tmp_path, 1))
    finish(qtbot, workspace)
    assert "mine.flmodel" in workspace.findChild(QMessageBox).text()
    assert workspace.resume.isVisible()


def test_classes_sort_by_number_and_the_selection_follows(qtbot, results):
    results.table.selectRow(0)
    click_header(qtbot, results.table, CATH)
    codes = [text.partition(" ")[0] for text in texts(results, CATH)]
    assert codes[::2] == ["1.10.8", "3.9.1", "3.40.50", "3.40.500", ""]
    assert results.table.currentIndex().row() == 6
    click_header(qtbot, results.table, CATH)
    assert texts(results, FILE)[::2] == ["f0.pdb", "f2.pdb", "f1.pdb", "f3.pdb", "f4.pdb"]


@pytest.mark.parametrize(
    ("typed", "files"), [("3.40.50", {"f2.pdb"}), ("FOLD ross", {"f2.pdb"}), ("empty", {"f5.pdb"})]
)
def test_the_filter_finds_codes_names_and_problems(typed, files, qtbot, results):
    qtbot.keyClicks(results.search, typed)
    qtbot.waitUntil(lambda: set(texts(results, FILE)) == files)


def test_the_charts_count_and_filter(qtbot, results):
    summary = results.summary
    assert summary.domains.counts[:3] == [1, 0, 4]
    assert summary.classes.counts == [4, 2, 2]
    click_bar(qtbot, summary.classes, 2, 0.5)
    assert set(texts(results, FILE)) == {"f0.pdb", "f2.pdb"}
    assert summary.level.currentText() == "CATH topology"
    qtbot.mouseClick(results.class_chip, LEFT)
    assert (results.model.rowCount(), summary.level.currentText()) == (10, "CATH architecture")
    click_bar(qtbot, summary.domains, 0, 0.5)
    assert texts(results, DOMAIN) == ["none"]
    results.problems_only.click()
    assert texts(results, FILE) == ["f5.pdb"]


def test_text_stays_text_in_tooltips(results):
    tip = results.model.index(6, CATH).data(Qt.ItemDataRole.ToolTipRole)
    assert "&lt;b&gt;" in tip
    assert "<b>" not in tip


def test_another_method_starts_the_batch_again(qtbot, workspace, examples):
    opened = []
    workspace.open_requested.connect(lambda *request: opened.append(request[1:]))
    workspace.add_paths([examples / "1A8O.pdb.gz"])
    finish(qtbot, workspace)
    qtbot.keyClick(workspace.choices.method, Qt.Key.Key_Down)
    assert (workspace.busy, workspace.results.model.rowCount()) == (True, 0)
    finish(qtbot, workspace)
    workspace.results.table.selectRow(0)
    qtbot.keyClick(workspace.results.table, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: opened == [("A", 0, "nml-dip", 0)])


def test_a_model_saved_over_the_one_in_use_replaces_its_rows(qtbot, workspace, examples, tmp_path):
    frozen, path = Path(__file__).parents[1] / "classify" / "frozen", tmp_path / "mine.flmodel"
    model = load_model(frozen / "logistic-1.flmodel")
    for prefix in ("old", "new"):
        labels = [f"{prefix}{label}" for label in model.labels]
        confusion = {"": {"labels": labels, "counts": np.eye(len(labels), dtype=int).tolist()}}
        replace(model, card={**model.card, "labels": labels, "confusion": confusion}).save(path)
        workspace.add_model(path)
        if prefix == "old":
            workspace.add_paths([examples / "1A8O.pdb.gz"])
        finish(qtbot, workspace)
        (row,) = workspace.results.model.rows
        assert f"\t{prefix}" in row.domain_line


def test_a_long_label_of_ones_own_keeps_its_end(results):
    option, index = QStyleOptionViewItem(), results.model.index(0, OWN_MODEL)
    results.table.itemDelegate().initStyleOption(option, index)
    assert option.textElideMode == Qt.TextElideMode.ElideMiddle
