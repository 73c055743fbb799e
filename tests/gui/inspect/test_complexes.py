"""A structure with several chains, and how it is shown."""

import json
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from builders import atom, pdb_bytes
from foldlens.domains.chopping import format_chopping
from foldlens.export.options import Format
from foldlens.export.palette import DOMAIN_COLOURS, PALETTES
from foldlens.structure.reading import read_structure
from foldlens_app.gui.inspect.controllers import analysing
from foldlens_app.gui.inspect.model.documents import ChainWork

_DOUBLED = [
    "REMARK 350 BIOMOLECULE: 1",
    "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A",
    *(
        f"REMARK 350   BIOMT{axis + 1}   {copy + 1}{''.join(f'{x:10.6f}' for x in np.eye(3)[axis])}"
        f"{60.0 * copy * (axis == 1):15.5f}"
        for copy in range(2)
        for axis in range(3)
    ),
]


@pytest.fixture
def trimer(examples, tmp_path):
    """Three copies of the capsid domain, and a header that doubles the first."""
    chain, path = read_structure(examples / "1A8O.pdb.gz").chain(), tmp_path / "trimer.pdb"
    lines = [
        atom(
            "CA",
            chain.residue_names[row],
            chain=name,
            number=row + 1,
            xyz=xyz + np.array([40 * at, 0, 0]),
        )
        for at, name in enumerate("ABC")
        for row, xyz in enumerate(chain.ca)
    ]
    path.write_bytes(pdb_bytes(*_DOUBLED, *lines))
    return path


def choppings(user):
    return [
        format_chopping(each.partition, each.chain) for each in user.state.document.works.values()
    ]


def lines(user):
    model = user.panels.domains.table.model()
    return [model.index(row, 0).data() for row in range(model.rowCount())]


def test_every_chain_is_split_classified_named_and_coloured(user, examples):
    user.open(examples / "2XHE.pdb.gz")
    domains, viewer = user.state.domain_map, user.panels.structure.viewer
    assert len({work for work, _ in domains.members}) == 2
    assert all(user.state.answer(work.partition.rows(at), work) for work, at in domains.members)
    assert any("syntaxin" in line.lower() for line in lines(user))
    assert len(set(domains.colours)) == domains.count + 1
    user.trigger("labels")
    assert all(user.count_pixels(viewer, colour) > 50 for colour in domains.colours[:5])
    assert not user.window.isWindowModified()
    for by, entry in (("Chain", "syntaxin"), ("Class", "munc18")):
        user.panels.structure.colour_by.textActivated.emit(by)
        user.wait()
        assert any(entry in text.lower() for _, text in user.panels.structure.legend.colouring.key)


def test_an_edit_goes_to_all_copies_in_one_step(user, trimer):
    user.open(trimer)
    first = choppings(user)
    assert lines(user)[-2:] == ["B · as A", "C · as A"]
    user.type_into(user.panels.domains.chopping, "1-30,31-70")
    assert choppings(user) == ["1-30,31-70", *first[1:]]
    user.click(user.panels.domains.to_copies)
    assert choppings(user) == ["1-30,31-70"] * 3
    assert not user.panels.domains.to_copies.isVisible()
    user.state.choose(0)
    user.panels.editing.recolour("#112233")
    assert user.state.domain_map.colours[:-1] == ("#112233", DOMAIN_COLOURS[1]) * 3
    for _ in range(3):
        user.press("Ctrl+Z")
    assert choppings(user) == first
    assert not user.window.isWindowModified()


def test_a_split_outlasts_a_move_to_another_chain_and_file(munc, examples, monkeypatch):
    release, splitter = threading.Event(), ChainWork.splitter
    monkeypatch.setattr(ChainWork, "splitter", lambda *given: release.wait() and splitter(*given))
    state, document = munc.state, munc.state.document
    munc.open(examples / "1A8O.pdb.gz")
    state.show(document)
    wanted = [each.partition.count + 1 for each in document.works.values()]
    munc.panels.domains.more.click()
    state.show(document, "B")
    munc.panels.domains.more.click()
    state.show(state.documents[1])
    release.set()
    munc.wait()
    assert [each.partition.count for each in document.works.values()] == wanted


def test_copy_domains_to_a_chain_never_shown_can_be_undone(user, trimer, examples):
    user.open(examples / "1A8O.pdb.gz", trimer)
    capsid, copies = user.state.documents
    first = choppings(user)
    user.state.show(capsid)
    user.type_into(user.panels.domains.chopping, "151-180,181-220")
    user.pick_from(user.actions.menus["copy_to"], "trimer.pdb, chain C")
    assert choppings(user)[2] == "1-30,31-70"
    user.press("Ctrl+Z")
    assert choppings(user) == first
    assert not copies.modified


def test_looking_and_coming_back_leave_no_unsaved_mark(user, examples):
    user.open(examples / "2XHE.pdb.gz")
    for keys in ("]", "A", ".", "F", "L", "U"):
        user.press(keys)
    QTest.keyClick(user.panels.files.b_column, Qt.Key.Key_Down)
    user.wait()
    QTest.keyClick(user.panels.files.b_column, Qt.Key.Key_Up)
    user.wait()
    assert not user.window.isWindowModified()


def test_a_selection_spans_chains(user, trimer):
    user.open(trimer)
    user.state.pick(3)
    user.state.pick(75, toggle=True)
    assert (user.state.work.chain.key, user.state.selected_rows.tolist()) == ("B", [5])
    user.press("Ctrl+C")
    sequence = user.state.work.chain.sequence
    records = [">trimer_A", "4-4", sequence[3], ">trimer_B", "6-6", sequence[5]]
    assert QGuiApplication.clipboard().text().split() == records


def test_an_assembly_opens_beside_its_file_with_the_edits(user, trimer):
    user.open(trimer)
    user.type_into(user.panels.domains.chopping, "1-30,31-70")
    user.pick_from(user.actions.menus["assembly"], "Assembly 1: 2 chains")
    assert [each.name for each in user.state.documents] == ["trimer.pdb", "trimer.pdb, assembly 1"]
    assert choppings(user) == ["1-30,31-70"] * 2
    assert np.allclose(np.subtract(*np.split(user.state.document.ca, 2)), [0, -60, 0])


def test_a_file_and_its_session_keep_the_camera_and_colouring(launch, trimer, examples, tmp_path):
    user = launch()
    viewer = user.panels.structure.viewer
    user.open(trimer)
    user.trigger("palette Bright")
    user.panels.structure.colour_by.textActivated.emit("Chain")
    QTest.mousePress(viewer, Qt.MouseButton.LeftButton, pos=QPoint(20, 20))
    QTest.mouseMove(viewer, QPoint(90, 60))
    QTest.mouseRelease(viewer, Qt.MouseButton.LeftButton, pos=QPoint(90, 60))
    user.wait()
    user.qtbot.wait(50)
    picture = user.pixels(viewer)
    user.will_answer(tmp_path / "s.foldlens")
    user.press("Ctrl+S")
    user.open(examples / "4ZHL.cif.gz")
    assert user.panels.structure.colour_by.currentText() == "Domain"
    user.state.show(user.state.documents[0])
    user.wait()
    user.qtbot.waitUntil(lambda: np.array_equal(user.pixels(viewer), picture), timeout=30_000)
    user = launch()
    user.open(tmp_path / "s.foldlens")
    user.qtbot.waitUntil(
        lambda: np.array_equal(user.pixels(user.panels.structure.viewer), picture), timeout=30_000
    )


def test_a_script_has_the_colours_on_show(munc, tmp_path):
    munc.trigger("palette Muted")
    munc.panels.editing.recolour("#FF0000")
    munc.will_answer(lambda dialog: dialog.choose(Format.CHIMERAX), tmp_path / "x.cxc")
    munc.click(munc.inspect.export)
    script = (tmp_path / "x.cxc").read_text().upper()
    assert all(colour in script for colour in ("#FF0000", *PALETTES["Muted"][1:3]))


def test_the_help_page_lists_every_key_and_none_is_used_twice(user):
    keys = [key.toString() for each in user.window.actions() for key in each.shortcuts()]
    assert len(keys) == len(set(keys)) > 30
    user.trigger("keys")
    listed = {each.text() for each in user.window.findChildren(QLabel)}
    assert {each.shortcut().toString() for each in user.window.actions()} <= listed


def test_labels_pick_and_move_and_a_picture_fits_what_is_not_hidden(launch, trimer, tmp_path):
    user = launch(webgl=True)
    viewer = user.panels.structure.viewer
    user.open(trimer)
    user.type_into(user.panels.domains.chopping, "1-70")
    user.trigger("to_copies")
    boxes = []
    viewer.page().runJavaScript("JSON.stringify(tagBoxes)", 0, boxes.append)
    user.qtbot.waitUntil(lambda: bool(boxes), timeout=30_000)
    box = next(each for each in json.loads(boxes[0]) if each["tag"]["text"] == "C:D1")
    place, left = QPoint(round(box["left"]) + 10, round(box["top"]) + 10), Qt.MouseButton.LeftButton
    QTest.mouseClick(viewer.focusProxy(), left, pos=place)
    user.qtbot.waitUntil(lambda: user.state.work.chain.key == "C", timeout=30_000)
    QTest.mousePress(viewer.focusProxy(), left, pos=place, delay=600)
    QTest.mouseMove(viewer.focusProxy(), place + QPoint(0, 80))
    QTest.mouseRelease(viewer.focusProxy(), left, pos=place + QPoint(0, 80))
    user.qtbot.waitUntil(lambda: 2 in user.state.domain_looks(), timeout=30_000)
    assert (user.state.document.first_view @ user.state.domain_looks()[2].label_shift)[1] < -5
    assert user.state.appearance.camera is None

    def drawn(name):
        user.panels.pictures.save_view(path := tmp_path / name, 600, "Transparent")
        user.qtbot.waitUntil(path.exists, timeout=60_000)
        image = QImage(str(path)).convertToFormat(QImage.Format.Format_Alpha8)
        return np.frombuffer(image.constBits(), np.uint8).reshape(-1, 600) > 0

    user.trigger("labels")
    viewer.page().runJavaScript("viewer.zoom(6)")
    three = drawn("three.png")
    user.trigger("hide_other_chains")
    for picture in (three, one := drawn("one.png")):
        across = np.flatnonzero(picture.any(axis=0))
        assert 0 < across[0] < 130 and 470 < across[-1] < 599
        assert not picture[[0, -1]].any()
    assert len(one) > 1.5 * len(three)


def test_the_cartoon_comes_back_as_it_was_turned(launch, trimer, examples):
    user = launch(webgl=True)
    viewer, left = user.panels.structure.viewer, Qt.MouseButton.LeftButton

    def camera():
        heard = []
        viewer.page().runJavaScript("JSON.stringify(camera())", 0, heard.append)
        user.qtbot.waitUntil(lambda: bool(heard), timeout=30_000)
        return json.loads(heard[0])

    user.open(trimer)
    first = camera()
    QTest.mousePress(viewer.focusProxy(), left, pos=QPoint(20, 20))
    QTest.mouseMove(viewer.focusProxy(), QPoint(90, 60))
    QTest.mouseRelease(viewer.focusProxy(), left, pos=QPoint(90, 60))
    user.qtbot.waitUntil(lambda: user.state.appearance.camera is not None, timeout=30_000)
    turned = camera()
    assert not np.allclose(turned, first, atol=0.01)
    user.open(examples / "1A8O.pdb.gz")
    user.state.show(user.state.documents[0])
    user.wait()
    assert np.allclose(camera(), turned)
    user.press("R")
    assert np.allclose(camera(), first, rtol=0.02, atol=0.3)


def test_a_chain_with_no_domain_is_labelled_by_its_name(user, examples):
    user.open(examples / "4ZHL.cif.gz")
    assert user.state.document.works["P"].partition.count == 0
    assert "Chain P" in [tag["text"] for tag in user.panels.structure.viewer._scene["tags"]]


def test_news_of_other_chains_does_not_restart_the_shown_chains_answer(user, trimer, monkeypatch):
    user.open(trimer)
    started, go, classified = [], threading.Event(), analysing._classified

    def held(*arguments):
        started.append(arguments)
        go.wait()
        return classified(*arguments)

    monkeypatch.setattr(analysing, "_classified", held)
    user.panels.editing.type_chopping("1-35,36-70")
    user.qtbot.waitUntil(lambda: bool(started), timeout=30_000)
    other = user.state.document.works["C"]
    user.state.take_first({other: other.first})
    user.qtbot.wait(100)
    early, count = user.state.answer(user.state.settled.rows(1)), len(started)
    go.set()
    user.wait()
    assert count == 1
    assert early.levels == user.state.answer(user.state.settled.rows(1)).levels


def test_a_linker_that_touches_lies_between_its_domains_in_the_network(munc):
    munc.type_into(munc.panels.domains.chopping, "0-20, 240-456")
    munc.panels.lists.setCurrentWidget(munc.panels.interfaces)
    munc.wait()
    network = munc.state.contacts.domain_network
    bonds = [{network.nodes[end].name for end in each} for each in network.backbone]
    assert {"A:D1", "A:rest"} in bonds and {"A:D2", "A:rest"} in bonds
