import shutil
import threading

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from foldlens.classify.models import BUILT_IN, load_classifier
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens_app.gui.inspect.views.sequence.lanes import SEQUENCE

TYPED = "0-134, 135-239_457-616, 240-456"


def test_a_dragged_boundary_is_reclassified_and_a_later_k_can_be_undone(munc):
    munc.drag(135, 100)
    dragged = "0-99, 100-239_457-616, 240-456"
    assert munc.chopping == dragged
    expected = load_classifier().classify(munc.state.work.chain.take(np.arange(100)))
    assert munc.state.work.verdict(BUILT_IN, np.arange(100)).answers[0] == expected[0]
    munc.type_into(munc.panels.domains.count, "1")
    assert munc.state.partition.count == 1
    munc.press("Ctrl+Z")
    assert munc.chopping == dragged
    munc.click(munc.inspect.undo)
    assert munc.chopping == TYPED
    munc.press("Ctrl+Shift+Z")
    assert munc.chopping == dragged


def test_undo_during_a_split_stops_it_and_keeps_the_edit_before(munc):
    domains = munc.panels.domains
    domains.count.setValue(2)
    assert munc.inspect.analysing.splitting.busy
    munc.inspect.undo.click()
    munc.wait()
    assert munc.chopping == TYPED
    assert domains.count.value() == 3


def test_a_copied_sequence_includes_the_loops_that_have_no_coordinates(munc):
    munc.state.select(range(509, 511))  # residues 509 and 561
    munc.press("Ctrl+C")
    assert len(QGuiApplication.clipboard().text()) == 53
    assert "including 51 of loops with no coordinates" in munc.window.remark.text()


def test_selections_are_assigned_cut_merged_and_copied(munc):
    munc.drag(0, 9, SEQUENCE)
    assert munc.state.selection.tolist() == list(range(10))
    munc.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == munc.state.work.chain.sequence[:10]
    munc.press("Del")
    assert munc.chopping == "10-134, 135-239_457-616, 240-456"
    munc.drag(360, 360, SEQUENCE)
    munc.press("X")
    assert munc.chopping == "10-134, 135-239_457-616, 240-359, 360-456"
    munc.press("Ctrl+Right")
    assert munc.chopping == "10-134, 135-239_457-616, 240-360, 361-456"
    munc.pick_from(munc.actions.menus["merge"], "D1")
    assert munc.chopping == "10-134_240-360, 135-239_457-616, 361-456"
    munc.drag(135, 239, SEQUENCE)
    munc.pick_from(munc.actions.menus["assign"], "D1")
    assert munc.chopping == "10-360, 361-456, 457-616"
    munc.press("S")
    assert munc.state.partition.count == 4
    assert munc.chopping.endswith("361-456, 457-616")


def test_a_bad_chopping_or_k_is_explained_and_changes_nothing(munc):
    domains, before = munc.panels.domains, munc.state.decision
    munc.type_into(domains.chopping, "1-100, 90-200")
    assert domains.problem.text() == "The segment 90-200 overlaps another domain."
    munc.type_into(domains.count, "500")
    assert "500" in munc.notices[0]
    assert domains.count.value() == 3
    assert munc.state.decision is before


def test_a_cut_through_a_helix_is_pointed_out(munc):
    munc.type_into(munc.panels.domains.chopping, "0-10, 11-616")  # the file has a helix at 3-18
    assert munc.panels.domains.problem.text() == "Cuts through a helix at 10|\u206011."


def test_a_name_outlives_other_edits(munc):
    munc.press("F2")
    munc.type_into(munc.panels.domains.table.findChild(QLineEdit), "Lobe")
    munc.qtbot.waitUntil(lambda: munc.state.partition.titles[0] == "Lobe")
    munc.click(munc.panels.domains.auto)
    assert munc.state.decision.is_parsed
    assert munc.panels.domains.table.model().index(1, 0).data() == "Lobe"


def test_another_method_and_an_alternative_are_steps_too(munc):
    domains = munc.panels.domains
    munc.pick_from(domains.alternatives, "")
    assert munc.state.partition == AutoSplitter(munc.state.work.chain).alternatives()[0].partition
    QTest.keyClick(domains.method, Qt.Key.Key_Down)
    munc.wait()
    assert munc.state.decision.method == "nml-dip"
    munc.press("Ctrl+Z")
    assert domains.method.currentData() == "auto"


def test_a_slow_split_never_replaces_a_newer_edit(munc, monkeypatch):
    release, split = threading.Event(), AutoSplitter.split
    monkeypatch.setattr(AutoSplitter, "split", lambda *given: release.wait() and split(*given))
    munc.panels.domains.more.click()
    munc.type_into(munc.panels.domains.chopping, "5-50")
    release.set()
    munc.qtbot.waitUntil(lambda: not munc.inspect.analysing.splitting._threads)
    assert munc.chopping == "5-50"


def test_a_reference_from_a_spreadsheet_shows_the_differences(munc, tmp_path):
    table = tmp_path / "reference.csv"
    rows = ["other.pdb;A;1-5", "2xhe.cif;B;2-9", "2xhe.cif;A;0–124,125–239_457–616,240–456"]
    table.write_text("\n".join(["File;Chain;Chopping", *rows]), encoding="utf-8-sig")
    munc.will_answer(table)
    munc.pick_from(munc.actions.menus["reference"], "Load")
    assert "10 residues off" in munc.panels.domains.comparison.text()
    munc.pick_from(munc.actions.menus["reference"], "Select the Differences")
    assert munc.state.selection.tolist() == list(range(125, 135))
    munc.pick_from(munc.actions.menus["reference"], "Use")
    assert munc.chopping == "0-124, 125-239_457-616, 240-456"


def test_domains_are_copied_to_a_homologue_but_not_to_a_stranger(munc, examples, tmp_path):
    munc.pick_from(munc.actions.menus["copy_to"], "2XHE.pdb.gz, chain B")
    assert "no more alike than chance" in munc.notices[0]
    first = munc.state.document
    munc.open(examples / "2XHE.pdb.gz")
    assert munc.state.documents == [first]
    munc.open(shutil.copy(examples / "2XHE.pdb.gz", tmp_path / "other.pdb.gz"))
    second = munc.state.document
    munc.state.show(first)
    munc.pick_from(munc.actions.menus["copy_to"], "other.pdb.gz, chain A")
    assert munc.state.document is second
    assert munc.chopping == TYPED


def test_a_click_in_one_view_selects_in_all(munc):
    contacts, state = munc.panels.contacts, munc.state
    plot = contacts.map
    munc.click(plot.viewport(), plot.mapFromScene(plot.view.mapViewToScene(QPointF(50, 300))))
    assert np.allclose(state.selection, [50, 300], atol=8)
    assert state.domain == 2
    contacts.tabs.setCurrentWidget(contacts.networks)
    contacts.nodes.setCurrentText("One node a residue")
    munc.qtbot.waitUntil(lambda: state.contacts.points is not None, timeout=30_000)
    plot, (x, y) = contacts.drawing, munc.state.contacts.points[20]
    munc.click(plot.viewport(), plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, y))))
    assert np.linalg.norm(munc.state.contacts.points[state.selection[0]] - [x, y]) < 0.5
    assert munc.panels.domains.table.currentIndex().row() - 1 == state.domain == 0


def test_the_network_follows_its_definition(munc):
    contacts, ca = munc.panels.contacts, munc.state.document.ca
    munc.type_into(contacts.cutoff, "5")
    close = np.linalg.norm(ca[:, None] - ca, axis=2) <= 5
    assert f"{(close.sum() - len(ca)) // 2:,} links" in contacts.summary.text()
    contacts.tabs.setCurrentWidget(contacts.residues)
    munc.wait()
    degrees = [int(contacts.residues.model().index(row, 1).data()) for row in range(len(ca))]
    assert degrees == (close.sum(axis=1) - 1).tolist()


def test_colouring_by_a_measure_covers_every_chain(munc):
    view = munc.panels.structure
    view.colour_by.textActivated.emit("Degree")
    munc.wait()
    degrees = np.bincount(munc.state.contacts.network.edges.ravel())
    assert len(degrees) == 566 + 220
    assert view.legend.colouring.ends == (str(degrees.min()), str(degrees.max()))
    munc.will_answer("Discard Edits")
    munc.press("Ctrl+W")
    assert munc.inspect.welcome.isVisible()
