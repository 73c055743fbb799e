"""Checking a call against a hit, and comparing two structures."""

import csv
import gzip
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from Bio import AlignIO
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit
from scipy.spatial.transform import Rotation

import foldlens
from builders import chain_bytes
from foldlens.analysis.hit_coordinates import HitCoordinates
from foldlens.domains.chopping import parse_chopping
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.inspect.model import colouring
from foldlens_app.gui.inspect.model.hits import Hit, HitSource
from foldlens_app.gui.inspect.views.sequence.match_lanes import ALIGNED, DEVIATION

CHOPPING = "22-163,164-333"


@pytest.fixture
def enzyme(user, examples, monkeypatch, tmp_path):
    """A user with lactate dehydrogenase open, and nothing downloaded."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("FOLDLENS_STRUCTURES", raising=False)
    user.open(examples / "enzymes" / "1A5Z_A.pdb.gz")
    user.type_into(user.panels.domains.chopping, CHOPPING)
    user.matching = user.panels.matching
    return user


@pytest.fixture
def service(monkeypatch, tmp_path):
    """A stand-in for the PDB, which serves the files of a folder."""
    asked, folder = [], tmp_path / "served"
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
    monkeypatch.setenv("FOLDLENS_PDB_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "*")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield folder, asked
    server.shutdown()
    server.server_close()


def click_hit(user, name):
    lines = user.matching.hits.lines
    item = lines.item([each.name for each in lines.hits].index(name))
    user.click(lines.viewport(), lines.visualItemRect(item).center())


def own_entry(user):
    """The hit that is the domain's own entry, and that entry's coordinates put elsewhere."""
    user.click(user.matching.hits.more)
    name = next(each.name for each in user.matching.matches.hits if each.name.startswith("1a5z"))
    chain = user.state.work.chain
    return name, chain_bytes(A=replace(chain, ca=Rotation.random(rng=0).apply(chain.ca) + 50))


def test_a_hit_is_aligned_offline_and_downloaded_only_on_request(enzyme, service):
    user, (folder, asked) = enzyme, service
    bar, track = user.matching.bar, user.panels.sequence.track
    assert "identical" in user.matching.hits.lines.item(0).text()
    assert "same superfamily" in user.matching.hits.meaning.text()
    name, data = own_entry(user)
    assert len(user.matching.matches.hits) > 25
    click_hit(user, name)
    assert ALIGNED in track.lanes and DEVIATION not in track.lanes
    assert len(user.state.focus) > 120 and np.isin(user.state.focus, user.state.domain_rows).all()
    assert (bar.superpose.text(), asked) == ("Download and Superpose", [])

    user.click(bar.superpose)
    assert "was not found" in bar.problem.text()
    assert ALIGNED in track.lanes and user.state.overlay is None

    (folder / "1a5z.cif.gz").write_bytes(gzip.compress(data))
    user.click(bar.superpose)
    assert "RMSD 0.0 Å" in bar.figures.text() and not bar.problem.isVisible()
    assert DEVIATION in track.lanes and track.scale.span < 200
    assert colouring.chosen(user.state) == "Deviation"

    user.click(bar.close_button)
    assert (user.state.match, user.state.focus, bar.isVisible()) == (None, None, False)
    assert colouring.chosen(user.state) == "Domain" and ALIGNED not in track.lanes
    assert track.scale.span == track.scale.total


def test_a_hit_from_a_folder_is_superposed_and_exported(enzyme, tmp_path):
    user, (name, data) = enzyme, own_entry(enzyme)
    (tmp_path / "1a5z.pdb").write_bytes(data)
    settings.structure_folder = str(tmp_path)
    click_hit(user, name)
    user.press("P")
    assert np.nanmax(user.state.match.deviations) < 0.01

    user.will_answer(tmp_path / "hit.cif", tmp_path / "hit.fasta")
    user.actions["export_superposed"].trigger()
    user.trigger("export_alignment")
    hit, chain = foldlens.read(tmp_path / "hit.cif").chain(), user.state.work.chain
    assert hit.ca[0] == pytest.approx(chain.ca[chain.labels.index(hit.label(0))], abs=0.01)
    assert len(hit) < 200
    assert AlignIO.read(tmp_path / "hit.fasta", "fasta")[1].id == name
    user.trigger("read_alignment")
    assert "22 MKIGIVGLG" in user.window.findChild(QPlainTextEdit).toPlainText()

    user.state.choose(1)
    assert user.state.overlay is None and not user.matching.hits.lines.selectedItems()


def test_another_library_lists_its_hits_and_superposes_at_a_click(enzyme, examples, tmp_path):
    structure = foldlens.read(examples / "enzymes" / "1BMD_A.pdb.gz")
    found = HitCoordinates(None, structure.chain().take(range(154)))
    hit = Hit("<b>mine</b>", "", 0.9, 0.8, 0.2, locate=lambda search: found)
    enzyme.matching.finding.use(HitSource("What it means.", lambda domain, most: [hit]))
    enzyme.wait()
    assert not enzyme.matching.hits.more.isVisibleTo(enzyme.matching.hits)
    click_hit(enzyme, hit.name)
    assert enzyme.matching.bar.figures.text().startswith("TM-score 0.8")
    enzyme.will_answer(tmp_path / "hit.pdb")
    enzyme.trigger("export_superposed")
    written = foldlens.read(tmp_path / "hit.pdb").chain()
    assert (written.labels, written.sequence) == (found.domain.labels, found.domain.sequence)
    assert written.ca == pytest.approx(enzyme.state.overlay.ca, abs=0.002)
    enzyme.matching.finding.use(None)
    assert enzyme.matching.matches.hits[0].code and enzyme.state.overlay is None


@pytest.fixture
def compared(enzyme, tmp_path):
    """With a copy whose second domain has turned by 40°."""
    chain = enzyme.state.work.chain
    ca, first = chain.ca.copy(), chain.labels.index("164")
    ca[first:] = (
        Rotation.from_euler("x", 40, degrees=True).apply(ca[first:] - ca[first]) + ca[first]
    )
    (tmp_path / "bent.pdb").write_bytes(chain_bytes(A=replace(chain, ca=ca[:, [1, 2, 0]])))
    enzyme.will_answer(tmp_path / "bent.pdb")
    enzyme.pick_from(enzyme.actions.menus["compare_structure"], "A File")
    return enzyme


def cells(user):
    table = user.matching.table.table
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(at) for at in range(table.columnCount())] for item in items]


def test_a_bend_is_measured_drawn_and_linked(compared, tmp_path):
    user, state, panel = compared, compared.state, compared.matching.table
    assert panel.isVisible()
    panel.reference.activated.emit(0)
    user.wait()
    assert [(row[0], row[4]) for row in cells(user)] == [("D1 ↔ D1", "–"), ("D2 ↔ D2", "40°")]
    assert all(float(row[1]) > 0.8 and row[3] == "100%" for row in cells(user))
    ((start, end, colour),) = state.overlay.axes
    hinge = state.work.chain.ca[state.work.chain.labels.index("164")]
    assert colour == state.colours[1]
    assert np.array([start[1:], end[1:]]) == pytest.approx(np.array([hinge[1:]] * 2), abs=0.3)
    assert state.match.deviations[:130].max() < 0.1 < 10 < state.match.deviations.max()

    track = user.panels.sequence.track
    place = QPoint(round(sum(track.scale.extent(250, 250)) / 2), round(track.lanes[ALIGNED].top))
    QTest.mouseMove(track, place)
    hover = user.panels.structure.picks.hover()
    assert hover["sites"] == [250, len(state.document.ca) + 250] and "↔ bent" in hover["text"]
    user.panels.structure.viewer.clicked.emit(len(state.document.ca) + 20, False, False)
    assert state.selection.tolist() == [20]

    user.will_answer(tmp_path / "table.tsv")
    user.trigger("export_comparison")
    rows = list(csv.DictReader((tmp_path / "table.tsv").open(), delimiter="\t"))
    assert [round(float(row["rotation"])) for row in rows] == [0, 40]


def test_a_comparison_follows_edits_and_stays_with_its_structure(compared):
    user = compared
    user.type_into(user.panels.domains.chopping, "22-163,164-244,245-333")
    assert [row[0] for row in cells(user)] == ["D1 ↔ D1", "D2 ↔ D2", "D3 ↔ D3"]
    user.state.show(user.state.documents[1])
    user.wait()
    assert user.state.overlay is None and user.panels.lists.indexOf(user.matching.table) < 0
    user.type_into(user.panels.domains.chopping, "22-163,164-333")
    user.state.show(user.state.documents[0])
    user.wait()
    assert cells(user)[0][0] == "D1 ↔ D1"
    assert next(iter(user.matching.matches.comparison.targets.values())).count == 2
    user.state.remove(user.state.documents[1])
    assert user.state.overlay is None and user.state.document.compared is None


@pytest.mark.parametrize("already_open", [False, True])
def test_a_session_keeps_the_comparison_and_the_file_on_show(
    enzyme, launch, examples, tmp_path, already_open
):
    user, relative = enzyme, examples / "enzymes" / "1BMD_A.pdb.gz"
    user.open(relative)
    user.pick_from(user.actions.menus["compare_structure"], "1A5Z")
    user.matching.table.reference.activated.emit(user.matching.table.reference.count() - 1)
    user.trigger("palette Muted")
    table, overlay = cells(user), user.state.overlay
    user.will_answer(tmp_path / "s.foldlens")
    user.trigger("save")
    user = launch()
    user.matching = user.panels.matching
    user.open(*[relative] * already_open)
    user.open(tmp_path / "s.foldlens")
    assert (len(user.state.documents), user.state.document.name) == (2, relative.name)
    assert cells(user) == table and user.state.appearance.palette == "Muted"
    assert user.state.overlay.ca == pytest.approx(overlay.ca) and not user.state.modified
    user.click(user.matching.bar.close_button)
    user.trigger("more")
    assert user.state.overlay is None


def test_a_comparison_within_a_file_follows_edits_to_either_chain(user, examples, tmp_path):
    chain = foldlens.read(examples / "enzymes" / "1A5Z_A.pdb.gz").chain()
    (tmp_path / "two.pdb").write_bytes(chain_bytes(A=chain, B=replace(chain, ca=chain.ca + 60)))
    user.open(tmp_path / "two.pdb")
    user.pick_from(user.actions.menus["compare_structure"], "Chain B")
    user.state.show(user.state.document, "B")
    user.type_into(user.panels.domains.chopping, "22-163,164-244,245-333")
    assert [x.count for x in user.panels.matching.matches.comparison.targets.values()] == [3]


def test_the_cartoon_outlasts_a_shorter_hit_after_an_interface(launch, examples):
    user = launch(webgl=True)
    user.open(examples / "4ZHL.cif.gz")
    user.panels.lists.setCurrentWidget(user.panels.interfaces)
    user.wait()
    user.panels.interface_finding.show(0)
    viewer, chain = user.panels.structure.viewer, user.state.work.chain
    for length in (200, 60):
        found = HitCoordinates(None, chain.take(range(length)))
        user.panels.matching.finding.choose(Hit("h", "", 1, 1, 1, lambda _, x=found: x))
        user.wait()
        assert len(user.state.overlay.chain) == length and not len(user.state.selection)
    assert user.panels.structure.viewer is viewer


def test_two_chains_of_one_file_that_do_not_match(munc):
    munc.matching = munc.panels.matching
    munc.pick_from(munc.actions.menus["compare_structure"], "B")
    assert all(row[0].endswith("has no partner") for row in cells(munc))
    assert "No domains match" in munc.matching.table.note.text()
    assert len(munc.state.focus) == len(munc.state.work.chain)


def test_domains_are_copied_to_a_remote_relative(enzyme, examples, tmp_path):
    chain = foldlens.read(examples / "enzymes" / "1BMD_A.pdb.gz").chain()
    remote = replace(chain, residue_names=chain.residue_names[::-1])
    (tmp_path / "remote.pdb").write_bytes(chain_bytes(A=remote))
    enzyme.open(tmp_path / "remote.pdb")
    target = enzyme.state.work
    enzyme.state.show(enzyme.state.documents[0])
    enzyme.panels.editing.copy_to(target)
    enzyme.wait()
    expected = parse_chopping("0-155,156-332", chain)
    assert np.mean(target.partition.domain_of == expected.domain_of) > 0.95
