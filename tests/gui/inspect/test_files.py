"""Getting structures in and results out, and losing nothing on the way."""

import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from builders import atom, helix, pdb_bytes, trace_bytes
from foldlens.export.options import Format
from foldlens.export.palette import DOMAIN_COLOURS
from foldlens.structure.reading import read_structure
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.inspect.model.colouring import PLDDT_BANDS

TYPED = "0-134, 135-239_457-616, 240-456"


def capsid(examples):
    return read_structure(examples / "1A8O.pdb.gz").chain().ca


def test_bad_files_get_a_sentence_each_and_the_good_one_opens(user, examples, tmp_path):
    (tmp_path / "empty.pdb").touch()
    (tmp_path / "cut.pdb.gz").write_bytes((examples / "2XHE.pdb.gz").read_bytes()[:900])
    (tmp_path / "water.pdb").write_bytes(pdb_bytes(atom("O", "HOH", record="HETATM")))
    (tmp_path / "bad.foldlens").write_text("no archive")
    names = ["missing.pdb", "empty.pdb", "cut.pdb.gz", "water.pdb", "bad.foldlens"]
    dropped = QMimeData()
    paths = [*(tmp_path / name for name in names), examples / "1A8O.pdb.gz"]
    dropped.setUrls([QUrl.fromLocalFile(path) for path in paths])
    held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *held))
    user.wait()
    assert all(name in each for name, each in zip(names, user.notices, strict=True))
    assert [each.name for each in user.state.documents] == ["1A8O.pdb.gz"]


def test_an_impossible_chain_is_shown_but_gets_no_answer(user, tmp_path):
    (tmp_path / "nm.pdb").write_bytes(trace_bytes(helix(60) / 10))
    user.open(tmp_path / "nm.pdb")
    assert "not 3.8 Å" in user.panels.domains.problem.text()
    user.type_into(user.panels.domains.chopping, "1-60")
    assert user.panels.classes.headline.text() == "Not classified"


def test_the_model_and_the_b_column_can_be_changed_and_edits_stay(user, examples, tmp_path):
    ca, b = capsid(examples), np.linspace(40, 95, 70)
    models = [
        [f"MODEL {n:>8}", *(atom(number=i + 1, xyz=ca[i] + n, b=b[i]) for i in range(70)), "ENDMDL"]
        for n in (1, 2)
    ]
    (tmp_path / "nmr.pdb").write_bytes(pdb_bytes("EXPDTA    SOLUTION NMR", *models))
    user.open(tmp_path / "nmr.pdb")
    files = user.panels.files
    assert files.b_column.currentText() == "B-factor"
    user.type_into(user.panels.domains.chopping, "1-30,31-70")
    QTest.keyClick(files.model, Qt.Key.Key_Up)
    user.wait()
    QTest.keyClick(files.b_column, Qt.Key.Key_Down)
    user.wait()
    assert np.allclose(user.state.work.chain.ca, ca + 2, atol=1e-3)
    assert np.allclose(user.state.work.chain.plddt, b, atol=0.01)
    assert user.chopping == "1-30, 31-70"
    user.panels.structure.colour_by.textActivated.emit("pLDDT")
    user.wait()
    assert all(user.count_pixels(user.panels.structure.viewer, c) > 100 for c, _ in PLDDT_BANDS)
    user.will_answer(lambda dialog: dialog.setIntValue(50))
    user.actions["trim"].trigger()
    assert user.chopping == "14-30, 31-70"


def test_fetching_by_identifier(user, examples, monkeypatch):
    class Archive(BaseHTTPRequestHandler):
        def do_GET(self):
            found = "4zhl" in self.path.lower()
            self.send_response(200 if found else 404)
            self.end_headers()
            self.wfile.write((examples / "4ZHL.cif.gz").read_bytes() if found else b"")

    with HTTPServer(("127.0.0.1", 0), Archive) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("FOLDLENS_PDB_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        try:
            user.type_into(user.inspect.welcome.identifier, "9zzz 4zhl")
        finally:
            server.shutdown()
    assert "9ZZZ" in user.notices[0].upper()
    assert user.state.work.chain.key == "U"


def test_closing_asks_and_a_session_opens_after_its_input_has_gone(launch, examples, tmp_path):
    source, session = tmp_path / "input.pdb", tmp_path / "work.foldlens"
    source.write_bytes(trace_bytes(capsid(examples)))
    user = launch()
    user.open(source)
    user.type_into(user.panels.domains.chopping, "1-30,31-70")
    user.will_answer("Cancel")
    assert not user.window.close()
    assert user.questions == ["Your edits to input.pdb are not saved."]
    user.will_answer("Save Session", session)
    user.window.close()
    user.qtbot.waitUntil(user.window.isHidden)
    source.unlink()

    user = launch()
    assert user.state.documents == []
    user.open(session)
    assert user.chopping == "1-30, 31-70"
    user.type_into(user.panels.domains.chopping, "1-40")
    assert user.window.isWindowModified()
    user.press("Ctrl+S")
    assert not user.window.isWindowModified()
    assert user.window.close()


def test_a_session_opened_twice_is_listed_once_unless_it_was_edited(user, examples, tmp_path):
    session = tmp_path / "work.foldlens"
    user.open(examples / "1A8O.pdb.gz")
    user.open(examples / "2XHE.pdb.gz")
    user.will_answer(session)
    user.press("Ctrl+S")
    user.open(session)
    assert [each.name for each in user.state.documents] == ["1A8O.pdb.gz", "2XHE.pdb.gz"]
    user.type_into(user.panels.domains.chopping, "160-200")
    user.open(session)
    assert [each.modified for each in user.state.documents] == [False, True, False]


def test_a_reference_is_an_edit_to_be_saved(munc, tmp_path):
    munc.panels.editing.compare_with(munc.state.partition)
    munc.will_answer(lambda dialog: None, tmp_path / "annotated.pdb")
    munc.click(munc.inspect.export)
    assert (tmp_path / "annotated.pdb").exists()
    assert munc.window.isWindowModified()
    munc.will_answer(tmp_path / "work.foldlens")
    munc.press("Ctrl+S")
    assert not munc.window.isWindowModified()


def test_a_failed_save_keeps_the_window_and_the_edits(munc, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    (session := tmp_path / "old.foldlens").write_text("old")
    munc.will_answer("Save Session", session)
    munc.window.close()
    munc.wait()
    assert munc.window.isVisible()
    assert munc.state.modified
    assert "no space left" in munc.notices[0]
    assert session.read_text() == "old"


_DRIVEN = """
import os, sys
from PySide6.QtCore import QTimer
from foldlens_app.gui import application, window

def act(main):
    inspect = main.inspect
    if sys.argv[1] == "close" and inspect.state.work and inspect.busy:
        main.close()
    elif sys.argv[1] == "kill" and inspect.state.decision and not inspect.state.modified:
        inspect.panels.editing.type_chopping("160-180")
        inspect.sessions.copying.finished.connect(lambda: os.kill(os.getpid(), 9))

show = window.MainWindow.show
window.MainWindow.show = lambda main: (
    show(main), QTimer(main, interval=1, timeout=lambda: act(main)).start()
)
sys.exit(application.run(sys.argv[2:]))
"""


def run_application(*arguments):
    return subprocess.run([sys.executable, "-c", _DRIVEN, *arguments], timeout=200).returncode


def test_closing_in_the_middle_of_an_analysis_exits_cleanly(examples):
    assert run_application("close", examples / "2XHE.pdb.gz") == 0


def test_edits_survive_a_kill(launch, examples):
    assert run_application("kill", examples / "1A8O.pdb.gz") == -9
    user = launch()
    assert user.chopping == "160-180"
    assert user.state.modified
    assert launch().state.documents == []  # a second window leaves the first one's copy alone
    user.will_answer("Discard Edits")
    assert user.window.close()
    assert launch().state.documents == []


def test_the_input_is_not_replaced_unasked(user, examples, tmp_path):
    source, original = tmp_path / "in.pdb", gzip.decompress((examples / "1A8O.pdb.gz").read_bytes())
    source.write_bytes(original)
    user.open(source)
    user.will_answer(lambda dialog: None, source, "Cancel")
    user.click(user.inspect.export)
    assert user.questions == ["in.pdb is the file that you opened. Replace it?"]
    assert source.read_bytes() == original
    user.will_answer(lambda dialog: None, source, "Replace")
    user.click(user.inspect.export)
    assert read_structure(source).chain().stored is not None


def test_exports_hold_the_edits(munc, tmp_path):
    munc.will_answer(lambda dialog: dialog.per_domain.setChecked(True), tmp_path / "x.pdb")
    munc.click(munc.inspect.export)
    sizes = [len(read_structure(path).chain()) for path in sorted(tmp_path.glob("x_A_*.pdb"))]
    assert sizes == [135, 214, 217]
    assert munc.state.modified

    def everything(dialog):
        dialog.choose(Format.JSON)
        dialog.chains.setCurrentIndex(1)

    munc.will_answer(everything, tmp_path / "x")
    munc.click(munc.inspect.export)
    text = json.dumps(json.loads((tmp_path / "x.json").read_text()))
    assert TYPED.replace(" ", "") in text
    assert '"chain": "B"' in text


def test_search_models_lose_doubtful_residues_only_on_request(user, examples, tmp_path):
    lines = [atom(number=i + 1, xyz=xyz, b=25 + i) for i, xyz in enumerate(capsid(examples))]
    (tmp_path / "in.pdb").write_bytes(pdb_bytes("TITLE     ALPHAFOLD PREDICTION", *lines))
    user.open(tmp_path / "in.pdb")
    user.type_into(user.panels.domains.chopping, "1-70")
    for trim, size in ((False, 70), (True, 25)):

        def choose(dialog, trim=trim):
            dialog.per_domain.setChecked(True)
            dialog.trim.setChecked(trim)

        user.will_answer(choose, tmp_path / f"{trim}.pdb")
        user.click(user.inspect.export)
        assert len(read_structure(tmp_path / f"{trim}_A_D1.pdb").chain()) == size


def test_what_pdb_cannot_hold_is_offered_as_mmcif(user, examples, tmp_path):
    text = gzip.decompress((examples / "4ZHL.cif.gz").read_bytes()).replace(b" U ", b" LONG ")
    (tmp_path / "long.cif").write_bytes(text)
    user.open(tmp_path / "long.cif")
    user.will_answer(
        lambda dialog: dialog.choose(Format.PDB), tmp_path / "out.pdb", "Save as mmCIF"
    )
    user.click(user.inspect.export)
    assert not (tmp_path / "out.pdb").exists()
    assert read_structure(tmp_path / "out.cif").chain("LONG").stored is not None


def test_plots_are_saved_as_drawings(munc, tmp_path):
    contacts = munc.panels.contacts
    for name in ("Contact Map", "Network", "Probabilities"):
        if name == "Network":
            contacts.tabs.setCurrentWidget(contacts.networks)
            contacts.nodes.setCurrentText("One node a residue")
            munc.qtbot.waitUntil(lambda: len(contacts.drawing.nodes.data) > 0, timeout=30_000)
        munc.will_answer(path := tmp_path / f"{name}.svg")
        munc.pick_from(munc.actions.menus["pictures"], name)
        elements = list(ElementTree.parse(path).iter())
        if name == "Probabilities":
            assert "Rossmann fold" in [each.text for each in elements]
        else:
            used = {each.get(kind) for each in elements for kind in ("fill", "stroke")}
            assert {colour.lower() for colour in DOMAIN_COLOURS[:3]} <= used


def test_users_text_stays_text(launch, examples, tmp_path):
    markup = "</script><b>\"'&`${x}"
    path = tmp_path / "<b>&x\n[*].pdb"
    path.write_bytes(trace_bytes(capsid(examples), header=[f"TITLE     {markup}"]))
    user = launch(webgl=True)
    user.open(path)
    user.panels.editing.rename(0, markup)
    user.state.point_at(3)
    user.open(tmp_path / "<i>gone.pdb")
    labels = [each for each in user.window.findChildren(QLabel) if "<" in each.text()]
    assert len(labels) >= 3
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in labels)
    heard = []
    user.panels.structure.viewer.page().runJavaScript("scene.tags[0].text", 0, heard.append)
    user.qtbot.waitUntil(lambda: bool(heard), timeout=30_000)
    assert heard == [markup]

    # A page that loses WebGL gives way to the tube, with the same colours.
    user.trigger("labels")
    user.panels.structure.viewer.page().runJavaScript("tell('unavailable')")
    user.qtbot.waitUntil(
        lambda: isinstance(user.panels.structure.viewer, TubeViewer), timeout=30_000
    )
    user.qtbot.waitUntil(user.panels.structure.viewer.isVisible)
    assert user.count_pixels(user.panels.structure.viewer, DOMAIN_COLOURS[0]) > 1000


def test_the_window_fits_a_laptop_and_remembers_its_look(launch, examples):
    user = launch()
    user.open(examples / "7CFN.cif.gz")
    least = user.window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 680
    user.trigger("Dark")
    user.trigger("panel Contacts")
    user.window.close()
    user = launch()
    user.open(examples / "1A8O.pdb.gz")
    assert user.pixels(user.window).mean() < 70
    assert not user.panels.contacts.isVisible()
