"""Understanding a complex: interfaces, the network of domains, the map, and a prediction's PAE."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from scipy.spatial.transform import Rotation

from awkward import as_mmcif
from builders import atom, helix, pdb_bytes, trace_bytes
from foldlens.session import load_session, save_session
from foldlens.structure.reading import read_structure
from foldlens_app.cli.main import main
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.pictures import save_plot
from foldlens_app.gui.common.scene import look_of
from foldlens_app.gui.inspect.model.colouring import colouring
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.views.structure import scene_parts


def open_interfaces(user):
    user.panels.lists.setCurrentWidget(user.panels.interfaces)
    user.wait()
    return user.panels.interfaces


def cells(table):
    model = table.model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def click_row(user, table, row):
    user.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())


@pytest.fixture
def dimer(tmp_path):
    """A predicted pair of helices, whose PAE is 20 Å between the chains."""
    lines = [
        atom(number=row + 1, xyz=xyz, chain=chain, b=90 + row % 5)
        for chain, origin in (("A", (0, 0, 0)), ("B", (9, 0, 0)))
        for row, xyz in enumerate(helix(12, origin))
    ]
    (tmp_path / "pair.pdb").write_bytes(pdb_bytes("TITLE     ALPHAFOLD PREDICTION", lines))
    pae = np.kron([[1, 20], [20, 1]], np.ones((12, 12)))
    (tmp_path / "pair.json").write_text(json.dumps({"pae": pae.tolist()}))
    return tmp_path / "pair.pdb"


def test_the_table_is_the_commands(user, examples, capsys):
    user.open(examples / "7CFN.cif.gz")
    panel = open_interfaces(user)
    user.click(panel.copy)
    assert main(["interfaces", str(examples / "7CFN.cif.gz")]) == 0
    written = capsys.readouterr().out
    assert QGuiApplication.clipboard().text() == written
    contacts = sorted((int(line.split("\t")[5]) for line in written.splitlines()[1:]), reverse=True)
    assert [int(row[2]) for row in cells(panel.table)] == contacts
    assert "Gs alpha – G beta-1" in [row[1] for row in cells(panel.table)]


def test_choosing_an_interface_shows_its_sides_left_and_right(munc):
    panel, state = open_interfaces(munc), munc.state
    row = next(at for at, row in enumerate(cells(panel.table)) if row[0].startswith("A:D1 – B"))
    click_row(munc, panel.table, row)
    found = state.contacts.domain_network.interfaces[row]
    assert state.selection.tolist() == [*found.a.rows, *(found.b.rows + 566)]
    assert set(state.document.works["A"].partition.rows(0).tolist()) < set(state.focus.tolist())
    turned = Rotation.from_quat(state.appearance.camera[:4]).apply(state.document.ca[state.focus])
    across = turned[state.focus >= 566].mean(axis=0) - turned[state.focus < 566].mean(axis=0)
    assert across / np.linalg.norm(across) == pytest.approx([1, 0, 0], abs=1e-3)
    first = found.a.rows[0]
    assert found.a.chain.sequence[first] + found.a.chain.label(first) in panel.details.toPlainText()
    munc.press("Esc")
    assert panel.table.item is None


def test_a_session_saved_while_an_interface_is_shown_opens_at_that_angle(munc, launch, tmp_path):
    click_row(munc, open_interfaces(munc).table, 0)
    munc.will_answer(path := tmp_path / "x.foldlens")
    munc.trigger("save")
    other = launch()
    other.open(path)
    assert not other.notices
    assert other.state.appearance.camera == munc.state.appearance.camera is not None


def test_the_keyboards_focus_chooses_no_interface(munc):
    table = open_interfaces(munc).table
    munc.window.activateWindow()
    munc.qtbot.waitUntil(munc.window.isActiveWindow)
    table.setFocus(Qt.FocusReason.ActiveWindowFocusReason)
    table.clearFocus()
    table.setFocus(Qt.FocusReason.TabFocusReason)
    munc.wait()
    assert (munc.state.focus, len(munc.state.selection)) == (None, 0)


def test_interfaces_follow_an_edit(munc):
    panel = open_interfaces(munc)
    assert "A:D2 – A:D3" in [row[0] for row in cells(panel.table)]
    munc.type_into(munc.panels.domains.chopping, "0-616")
    assert all(row[0].startswith("A:D1 – B") for row in cells(panel.table))
    assert cells(panel.table)


def test_an_empty_table_says_why(user, examples):
    user.open(examples / "1A8O.pdb.gz")
    assert "one chain, with one domain" in open_interfaces(user).details.toPlainText()


def test_the_network_of_domains_answers_clicks_and_is_saved_as_text(munc, tmp_path):
    contacts, state = munc.panels.contacts, munc.state
    contacts.tabs.setCurrentWidget(contacts.networks)
    munc.wait()
    view, network = contacts.domain_drawing, state.contacts.domain_network
    munc.click(view.viewport(), QPoint(*view.places()[2].round().astype(int).tolist()))
    assert (state.work.chain.key, state.domain) == ("A", 2)
    middle = view.places()[network.links[0]].mean(axis=0)
    munc.click(view.viewport(), QPoint(*middle.round().astype(int).tolist()))
    assert network.link_of(state.selection) == 0
    munc.will_answer(path := tmp_path / "domains.svg")
    munc.pick_from(munc.actions.menus["pictures"], "Domain Network")
    assert {"A:D1", "A:D3", "B:D1"} <= {each.text for each in ElementTree.parse(path).iter()}


def test_the_map_names_chains_and_shows_the_pae_between_them(user, dimer):
    user.open(dimer)
    plot = user.panels.contacts.map
    user.panels.contacts.kinds.setCurrentText("PAE")
    user.qtbot.waitUntil(lambda: plot.cells.image is not None and plot.cells.image[0, 0, 0] < 20)
    assert plot.cells.image[0, -1].min() > 150 > plot.cells.image[-1, -1].max()
    assert [text[0] for _, text in plot.getAxis("bottom")._tickLevels[0]][-1] == "B"


def test_a_saved_map_has_its_scale_on_white_whatever_the_screen_shows(user, dimer, tmp_path):
    user.open(dimer)
    user.panels.contacts.kinds.setCurrentText("PAE")
    save_plot(user.panels.contacts.map, path := tmp_path / "pae.svg")
    texts = {each.text for each in ElementTree.parse(path).iter()}
    assert {"Aligned residue", "Scored residue", "30 Å"} <= texts
    save_plot(user.panels.contacts.map, path := tmp_path / "pae.png")
    plain = path.read_bytes()
    user.state.select(range(3, 9))
    user.window.resize(1200, 900)
    try:
        theme.apply("Dark")
        save_plot(user.panels.contacts.map, path)
        assert theme.colours() is theme.DARK
    finally:
        theme.apply("Light")
    assert path.read_bytes() == plain


def test_pae_can_be_turned_off_and_on_or_replaced(user, dimer, tmp_path):
    user.open(dimer)
    table = open_interfaces(user).table
    assert cells(table)[0][2] == "unsure  20.0 Å"
    user.trigger("no_pae")
    assert (cells(table)[0][2], user.panels.files.pae.text()) == ("predicted", "no PAE")
    user.trigger("own_pae")
    for size, expected in [(5, "unsure  20.0 Å"), (24, "3.0 Å")]:
        np.save(tmp_path / f"{size}.npy", np.full((size, size), 3))
        user.will_answer(tmp_path / f"{size}.npy")
        user.trigger("choose_pae")
        assert cells(table)[0][2] == expected
    assert user.notices == ["5.npy has 5 rows, which does not fit 24 residues."]


def test_two_copies_are_told_apart_at_their_interface(user, dimer):
    user.open(dimer)
    user.type_into(user.panels.domains.chopping, "1-12")
    user.trigger("to_copies")
    click_row(user, open_interfaces(user).table, 0)
    state, look = user.state, look_of(theme.LIGHT)
    assert len(set(state.domain_map.colours[:-1])) == 1
    shape = scene_parts.shapes(state, state.document)
    paint = scene_parts.paint(state, state.document, colouring(state), shape, look)
    first, second = ({paint["palette"][i] for i in half} for half in np.split(paint["index"], 2))
    assert not first & second
    assert paint["sticks"].tolist() == state.selection.tolist()


def test_a_session_keeps_the_choice_of_pae(dimer, tmp_path):
    np.save(tmp_path / "mine.npy", np.full((24, 24), 3))
    own = read_structure(dimer)
    readings = [own, own.reread(pae=False), own.reread(pae=tmp_path / "mine.npy")]
    save_session(tmp_path / "s.foldlens", [Document(each).snapshot() for each in readings])
    matrices = [each.structure.pae for each in load_session(tmp_path / "s.foldlens")]
    assert [None if each is None else each[0, -1] for each in matrices] == [20, None, 3]


def test_the_other_fragments_are_offered(user, monkeypatch, tmp_path):
    pages, listing = {}, []
    for number, (first, last) in enumerate([(1, 40), (30, 99)], start=1):
        address = f"https://mirror.invalid/AF-P12345-F{number}-model_v6.cif"
        pages[address] = as_mmcif(trace_bytes(helix(last - first + 1)))
        listing.append({"cifUrl": address, "sequenceStart": first, "sequenceEnd": last})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(
        "foldlens.structure.fetch.download",
        lambda url, *_: pages.get(url, json.dumps(listing).encode()),
    )
    user.open("P12345")
    assert len(user.state.document.ca) == 70
    assert "covers only residues 30–99" in user.notices[0]
    assert user.panels.files.fragments.isVisible()
    user.pick_from(user.actions.menus["fragments"], "Residues 1–40")
    assert len(user.state.document.ca) == 40
