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

from awkward import HOSTILE
from foldlens.analysis.chain import MANUAL, classify_split
from foldlens.batch import saved
from foldlens.batch.table import BatchTable, NewRows
from foldlens.classify.trained import load_model
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.split import Split
from foldlens.search.library import open_library
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main
from foldlens_app.gui.batch import exporting, saving
from foldlens_app.gui.batch.columns import DOMAIN_COLUMNS
from foldlens_app.gui.batch.dialogs import ListDialog
from foldlens_app.gui.batch.filter_bar import FilterForm
from foldlens_app.gui.batch.results import Results, View
from foldlens_app.gui.batch.workspace import BatchWorkspace
from foldlens_app.gui.common.pictures import save_plot
from processes import PATIENCE, Gate, write_helices

LEFT = Qt.MouseButton.LeftButton
FROZEN = Path(__file__).parents[1] / "batch" / "frozen" / "batch-1.flbatch"
"""Of the example 1A8O, cut in two by hand, and of a file that is missing."""
KINASE, SH2 = ("1.10.510.10", "Protein kinase"), ("3.30.505.10", "SH2 domain")
OTHER, PRISM, ROSSMANN = ("3.40.500", "Other"), ("3.9.1", HOSTILE), ("3.40.50", "Rossmann fold")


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
    """Made-up chains, f0 to f5, whose domains grow longer and less sure; then a problem."""
    chains = [[OTHER, PRISM], [SH2, KINASE], [ROSSMANN, ("", "")], [SH2, KINASE], [SH2, SH2], []]
    rows = []
    for number, domains in enumerate(chains):
        architecture = "\t".join(name or "?" for _, name in domains)
        chain = {"item": number, "file": f"f{number}", "chain": "A", "domains": len(domains)}
        chain |= {"architecture": architecture, "chain_residues": 1000 * (number + 1)}
        rows += [
            chain
            | {"place": place, "domain": f"D{place + 1}", "cath": code, "name": name}
            | {"residues": 100 * (number + 1), "plddt": 95 - 10 * number}
            | {
                "probability": 0.99 - number / 50 if code else None,
                "status": "" if code else "no match",
            }
            for place, (code, name) in enumerate(domains)
        ] or [chain]
    rows.append({"item": 6, "file": "f6", "problem": "It is empty."})
    names = {code: [name, "Kinase by its first member"] for code, name in (OTHER, PRISM)}
    results = Results()
    qtbot.addWidget(results)
    results.resize(1366, 700)
    results.show()
    results.show_table(BatchTable().with_rows(NewRows(rows, names)))
    results.summary.refresh()
    yield results
    results.shutdown()


@pytest.fixture(scope="module")
def enzymes(examples):
    names = ("1A0J_A", "1BMD_A", "1A0L_A", "1B8P_A", "1AU8_A")
    return [examples / "enzymes" / f"{name}.pdb.gz" for name in names]


def section(view, title):
    titles = (view.model().headerData(at, Qt.Orientation.Horizontal) for at in range(99))
    return next(at for at, each in enumerate(titles) if each == title)


def texts(results, title="File", view=None):
    view = view or results.rows_view
    model, at = view.model(), section(view, title)
    return [model.index(row, at).data() for row in range(model.rowCount())]


def finish(qtbot, workspace):
    qtbot.waitUntil(lambda: not workspace.busy, timeout=1000 * PATIENCE)


def type_filter(qtbot, results, text):
    with qtbot.waitSignal(results.filters.changed):
        results.filters.search.setText(text)


def click_header(qtbot, view, title):
    header = view.horizontalHeader()
    place = QPointF(header.sectionViewportPosition(section(view, title)) + 20, 8).toPoint()
    qtbot.mouseClick(header.viewport(), LEFT, pos=place)


def click_plot(qtbot, plot, x, y):
    qtbot.wait(100)  # until it is laid out
    place = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(x, y)))
    qtbot.mouseClick(plot.viewport(), LEFT, pos=place)


def trigger(menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()


def edit(workspace, path, chopping):
    structure = read_structure(path)
    split = Split(parse_chopping(chopping, structure.chain(), ["mine"]))
    workspace.take_edit(structure, classify_split(structure.chain(), split, MANUAL, []))


def test_from_a_folder_to_tables_files_and_inspect(
    qtbot, workspace, examples, tmp_path, monkeypatch
):
    folder, output, opened = tmp_path / "in", tmp_path / "out", []
    output.mkdir()
    write_helices(folder, 1)[0].write_text("")
    shutil.copy(examples / "1A8O.pdb.gz", folder)
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("2XHE.pdb", gzip.decompress((examples / "2XHE.pdb.gz").read_bytes()))
    workspace.add_paths([folder])
    finish(qtbot, workspace)
    monkeypatch.setattr(saving, "ask_save_path", lambda *_: tmp_path / "kept.flbatch")
    trigger(workspace.saves, "Save the batch…")
    finish(qtbot, workspace)
    workspace.clear.click()
    for path in (tmp_path / "kept.flbatch", folder):  # the folder adds nothing now
        workspace.add_paths([path])
        finish(qtbot, workspace)

    monkeypatch.setattr(exporting, "ask_save_path", lambda *_: tmp_path / "window.tsv")
    for action, command in (("Table of domains…", "classify"), ("Table of chains…", "domains")):
        trigger(workspace.exports, action)
        finish(qtbot, workspace)
        assert main([command, str(folder), "-o", str(tmp_path / "command.tsv")]) == 1
        assert (tmp_path / "window.tsv").read_text() == (tmp_path / "command.tsv").read_text()

    type_filter(qtbot, workspace.results, "2xhe")
    assert set(texts(workspace.results)) == {"more/2XHE.pdb"}
    view = workspace.results.domains
    workspace.open_requested.connect(lambda *request: opened.append(request))
    last = view.visualRect(view.model().index(texts(workspace.results, "Chain").index("B"), 0))
    qtbot.mouseClick(view.viewport(), LEFT, pos=last.center())
    qtbot.mouseDClick(view.viewport(), LEFT, pos=last.center())
    qtbot.waitUntil(lambda: bool(opened), timeout=1000 * PATIENCE)
    ((structure, *rest),) = opened
    assert (structure.path, rest) == (f"{folder}/more.zip/2XHE.pdb", ["B", 0, "", 0])

    monkeypatch.setattr(exporting, "ask_folder", lambda *_: output)
    trigger(workspace.exports, "Annotated PDB files…")
    finish(qtbot, workspace)
    assert list(output.rglob("*.pdb")) == [output / "more" / "2XHE.pdb"]
    stored = [chain.stored.chopping for chain in read_structure(output / "more/2XHE.pdb").chains]
    assert ",".join(stored) == ",".join(texts(workspace.results, "Range"))


def test_only_the_domains_shown_are_exported(qtbot, workspace, examples, tmp_path, monkeypatch):
    workspace.add_paths([examples / "2XHE.pdb.gz", examples / "1A8O.pdb.gz"])
    finish(qtbot, workspace)
    type_filter(qtbot, workspace.results, f'2xhe "{texts(workspace.results, "Domain")[1]}"')
    monkeypatch.setattr(exporting, "confirm", lambda *_: True)
    monkeypatch.setattr(exporting, "ask_folder", lambda *_: tmp_path)
    for action in ("A PDB file for each domain…", "FASTA files…"):
        trigger(workspace.exports, action)
        finish(qtbot, workspace)
    assert sorted(each.name for each in tmp_path.glob("*.*")) == ["2XHE.fasta", "2XHE_A_D2.pdb"]
    records = [x for x in (tmp_path / "2XHE.fasta").read_text().splitlines() if x[0] == ">"]
    assert {each[:10] for each in records} == {">2XHE_A_D2"}


def test_a_typed_list_can_be_stopped_and_resumed(qtbot, workspace, tmp_path):
    paths, opened, results = write_helices(tmp_path / "in", 30), [], workspace.results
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
        qtbot.waitUntil(lambda: len(results.domains.rows) == 2, timeout=1000 * PATIENCE)
        qtbot.mouseClick(workspace.stop, LEFT)
        assert workspace.status.text().startswith("Stopped after 2 of 4.")
        workspace.shutdown()  # returns although a worker is stuck
        gate.restore()
    qtbot.mouseClick(workspace.resume, LEFT)
    finish(qtbot, workspace)
    assert texts(results, "Domain") == ["D1 of 1"] * 3 + ["D1 of 2", "D2 of 2"]
    workspace.open_requested.connect(lambda *request: opened.append(request[1:]))
    results.domains.selectRow(4)
    qtbot.keyClick(results.domains, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: opened == [("A", 2, "", 1)])
    qtbot.mouseClick(workspace.clear, LEFT)
    assert workspace.example.isVisible()


def test_a_dropped_list_is_read_and_a_bad_one_is_a_problem(qtbot, workspace, tmp_path):
    write_helices(tmp_path, 12)
    (tmp_path / "good.csv").write_text("File,K\nhelix011.pdb,2\n")
    (tmp_path / "bad.xlsx").write_bytes(b"\xff\xfe")
    workspace.add_paths([tmp_path / "good.csv", tmp_path / "bad.xlsx"])
    finish(qtbot, workspace)
    assert texts(workspace.results) == ["helix011.pdb", "helix011.pdb", "bad.xlsx"]
    assert workspace.results.filters.problems_only.text() == "1 problem"


def test_a_damaged_model_gets_a_plain_message(qtbot, workspace, tmp_path):
    (tmp_path / "mine.flmodel").write_text("not a model")
    workspace.add_model(tmp_path / "mine.flmodel")
    workspace.add_paths(write_helices(tmp_path, 1))
    finish(qtbot, workspace)
    assert "mine.flmodel" in workspace.findChild(QMessageBox).text()
    assert workspace.resume.isVisible()


def test_classes_sort_by_number_and_the_selection_follows(qtbot, results):
    results.domains.selectRow(0)
    click_header(qtbot, results.domains, "CATH")
    rising = ["1.10.510.10", "3.9.1", "3.30.505.10", "3.40.50", "3.40.500"]
    assert list(dict.fromkeys(texts(results, "CATH"))) == [*rising, "–", ""]
    assert results.domains.currentIndex().row() == 8
    click_header(qtbot, results.domains, "CATH")
    assert list(dict.fromkeys(texts(results, "CATH")))[:5] == rising[::-1]


@pytest.mark.parametrize(
    ("typed", "files"),
    [
        ("3.40.50", "2"),
        ("3.40", "02"),
        ("FOLD ross", "2"),
        ("empty", "6"),
        ("no confident", "2"),
        ('"no match"', "2"),
        ("none", "5"),
        ("400", "33"),
        ("kinase", "13"),
        ("length 200-300", "1122"),
        ("Length: 300 – 200", "1122"),
        ("length>400", "44"),
        ("pLDDT ≥ 85 sh2", "1"),
        ("plddt<0.6", "44"),
        ("prob>=95% length>100", "112"),
        ("probability<0.93", "44"),
        ("has:sh2 has:kinase", "1133"),
        ('has:"SH2 domain" has:3.30.505', "44"),
        ("has:sh2 has:ross", ""),
        ('has: "', "0011223344" + "56"),
    ],
)
def test_the_filter_matches_cells_ranges_and_pairs_of_domains(typed, files, qtbot, results):
    type_filter(qtbot, results, typed)
    assert "".join(each[1] for each in texts(results)) == files


def test_the_form_writes_the_filter(qtbot, results):
    type_filter(qtbot, results, "kinase length>=50")
    results.filters.more.click()
    form = results.findChild(FilterForm)
    form.bounds["plddt", "<="].setValue(70)
    qtbot.keyClicks(form.domains[0], "SH2 domain")
    with qtbot.waitSignal(results.filters.changed):
        form.accept()
    assert results.filters.search.text() == 'kinase length>=50 plddt<=70 has:"SH2 domain"'
    assert texts(results) == ["f3"]


def test_proteins_have_a_row_each_and_group_by_architecture(qtbot, results):
    qtbot.mouseClick(results.switch.button(View.PROTEINS), LEFT)
    assert texts(results, "Architecture")[2:6] == [
        "Rossmann fold + ?",
        "SH2 domain + Protein kinase",
        "SH2 domain ×2",
        "no domain",
    ]
    type_filter(qtbot, results, "sh2 kinase length>3000")
    assert (texts(results), results.shown_rows().tolist()) == (["f3"], [6, 7])
    type_filter(qtbot, results, "")
    results.grouped.click()
    assert texts(results, "Proteins") == ["2", "1", "1", "1", "1"]
    results.architectures.selectRow(0)
    qtbot.keyClick(results.architectures, Qt.Key.Key_Return)
    assert texts(results) == ["f1", "f3"]
    results.filters.buttons["architecture"].click()
    assert results.view is View.ARCHITECTURES


def test_the_charts_count_and_filter(qtbot, results):
    summary = results.summary
    assert summary.domains.counts[:3] == [1, 0, 5]
    assert summary.classes.counts == [4, 2, 2, 1, 1]
    click_plot(qtbot, summary.classes, 2, 0.5)
    assert texts(results) == ["f1", "f3", "f4", "f4"]
    assert summary.level.currentText() == "CATH topology"
    results.filters.buttons["class"].click()
    assert (len(texts(results)), summary.level.currentText()) == (12, "CATH architecture")
    click_plot(qtbot, summary.domains, 0, 0.5)
    assert texts(results, "Domain") == ["none"]
    results.filters.problems_only.click()
    assert texts(results) == ["f6"]


def test_text_stays_text_in_tooltips(results):
    for title in ("Name", "CATH"):
        index = results.domains.model().index(1, section(results.domains, title))
        tip = index.data(Qt.ItemDataRole.ToolTipRole)
        assert "&lt;b&gt;" in tip
        assert "<b>" not in tip


def test_what_is_new_the_map_and_find_similar(qtbot, workspace, enzymes, tmp_path):
    results = workspace.results
    workspace.add_paths(enzymes)
    finish(qtbot, workspace)
    results.switch.button(View.NEW).click()
    finish(qtbot, workspace)
    assert results.tally.text() == "None found"

    # As if the library knew none of them, and the first protein were poorly predicted.
    table = workspace.run.table
    status = np.full(len(table), table.vocabularies["status"].number("no match"))
    results.show_table(
        table.with_columns(status=status, score=0 * status, plddt=np.where(table["item"], 90.0, 50))
    )
    finish(qtbot, workspace)
    assert sorted(results.shown_rows()) == list(range(2, 10))
    clusters = results.novelties.clusters
    clusters.selectRow(
        [each[:4] in ("1A0L", "1AU8") for each in texts(results, "Representative", clusters)].index(
            True
        )
    )
    assert {each[:4] for each in texts(results)} == {"1A0L", "1AU8"}
    results.novelties.members.selectRow(1)
    qtbot.waitUntil(lambda: not results.overlay.job.busy, timeout=1000 * PATIENCE)
    assert [each.caption[:4] for each in results.overlay.laid] == [
        x[:4] for x in texts(results)[:2]
    ]
    assert results.overlay.laid[1].tm_score > 0.4

    chosen = results.novelties.members.item
    results.find_button.click()
    finish(qtbot, workspace)
    assert (results.view, results.domains.rows[0]) == (View.DOMAINS, chosen)
    assert {each[:4] for each in texts(results)} == {"1A0J", "1A0L", "1AU8"}
    results.filters.buttons["similar"].click()

    results.side.setCurrentWidget(results.map)
    finish(qtbot, workspace)
    places = results.places.value.columns(table)
    click_plot(qtbot, results.map.plot, places["x"][3], places["y"][3])
    assert results.domains.item == 3

    results.summary.show_rows(table, results.passing)
    results.summary.refresh()
    for panel in (results.map, results.summary.classes):
        save_plot(panel, tmp_path / "figure.svg")
        drawing = (tmp_path / "figure.svg").read_text()
        assert "…" not in drawing and " 2.40" in drawing

    edit(workspace, enzymes[-1], "20-100,101-200")  # the other dots stay where they are
    finish(qtbot, workspace)
    after = results.places.value.columns(results.table)
    assert results.table is not table and np.isfinite(after["x"]).all()
    assert after["x"][:4].tolist() == places["x"][:4].tolist()


def test_an_edit_updates_its_rows_and_is_saved(qtbot, workspace, enzymes, tmp_path, monkeypatch):
    results, opened, quits = workspace.results, [], []
    workspace.add_paths(enzymes[:3])
    finish(qtbot, workspace)
    before = texts(results, "Range")
    results.domains.selectRow(len(before) - 1)
    edit(workspace, enzymes[0], "16-100")
    edit(workspace, enzymes[1], "22-60,61-163,164-299")
    edit(workspace, enzymes[3], "10-100")  # it is not in the batch
    finish(qtbot, workspace)
    after = ["16-100", "22-60", "61-163", "164-299", *before[-2:]]
    assert (texts(results, "Range"), texts(results, "Domain")[0]) == (after, "mine of 1")
    assert results.domains.item == len(after) - 1

    monkeypatch.setattr(saving, "choose", lambda *_: None)
    workspace.clear.click()
    assert not workspace.may_quit(lambda: quits.append(1))
    monkeypatch.setattr(saving, "choose", lambda *_: "Save…")
    monkeypatch.setattr(saving, "ask_save_path", lambda _, title, name, kinds: tmp_path / name)
    assert not workspace.may_quit(lambda: quits.append(1))
    finish(qtbot, workspace)
    assert quits == [1]
    assert workspace.may_quit(None)
    workspace.clear.click()
    workspace.add_paths([tmp_path / "batch.flbatch"])
    finish(qtbot, workspace)
    assert texts(results, "Range") == after
    workspace.open_requested.connect(lambda structure, *_: opened.append(structure))
    results.domains.opened.emit(1)
    qtbot.waitUntil(lambda: bool(opened), timeout=1000 * PATIENCE)
    assert opened[0].chain().stored.chopping == "22-60,61-163,164-299"

    trigger(workspace.saves, "Save as a library…")
    finish(qtbot, workspace)
    assert main(["index", *map(str, enzymes[:3]), "-o", str(tmp_path / "batch.fllib")]) == 0
    assert sorted(x.chopping for x in open_library(tmp_path / "batch.fllib").records()) == sorted(
        after
    )


def test_a_batch_of_version_1_opens_whole(qtbot, workspace, tmp_path, monkeypatch):
    workspace.add_paths([FROZEN])
    finish(qtbot, workspace)
    assert texts(workspace.results, "Range") == ["151-190", "191-220", ""]
    assert texts(workspace.results, "Domain") == ["mine of 2", "D2 of 2", ""]
    assert workspace.run.table.domain(int(workspace.run.table.entries[0])).sequence[:5] == "MDIRQ"
    assert dict(workspace.run.items[0].domains)["A"].chopping == "151-190,191-220"
    assert not workspace.run.is_unsaved
    columns = {"domain_line": ["new", "chopping"], "chain_line": ["file"]}
    monkeypatch.setattr(saved, "headers", lambda _: columns)
    assert saved.open_batch(FROZEN).table.cell(0, "domain_line") == "\t151-190\n"

    (tmp_path / "cut.flbatch").write_bytes(FROZEN.read_bytes()[:-100])
    workspace.add_paths([tmp_path / "cut.flbatch"])
    finish(qtbot, workspace)
    assert "damaged" in workspace.findChild(QMessageBox).text()
    assert len(texts(workspace.results)) == 3


def test_another_method_starts_the_batch_again(qtbot, workspace, examples):
    opened, view = [], workspace.results.domains
    workspace.open_requested.connect(lambda *request: opened.append(request[1:]))
    workspace.add_paths([examples / "1A8O.pdb.gz"])
    finish(qtbot, workspace)
    qtbot.keyClick(workspace.choices.method, Qt.Key.Key_Down)
    assert (workspace.busy, len(view.rows)) == (True, 0)
    finish(qtbot, workspace)
    view.selectRow(0)
    qtbot.keyClick(view, Qt.Key.Key_Return)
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
        assert len(workspace.run.table) == 1
        assert f"\t{prefix}" in workspace.run.table.cell(0, "domain_line")


def test_a_long_label_of_ones_own_keeps_its_end(results):
    at = [each.title for each in DOMAIN_COLUMNS].index("Your model")
    option, index = QStyleOptionViewItem(), results.domains.model().index(0, at)
    results.domains.itemDelegate().initStyleOption(option, index)
    assert option.textElideMode == Qt.TextElideMode.ElideMiddle
