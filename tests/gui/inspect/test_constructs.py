import csv

from Bio import SeqIO
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from foldlens.export.options import Format
from foldlens_app.gui.common.tick_list import TickList


def listed(user):
    table = user.panels.constructs.table
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(at) for at in range(table.columnCount())] for item in items]


def start(user, text):
    user.pick_from(user.actions.menus["new_construct"], text)
    return user.panels.constructs


def press(user, key, keys=Qt.KeyboardModifier.NoModifier):
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    user.panels.constructs.table.setFocus()
    QTest.keyClick(user.panels.constructs.table, key, keys)
    user.wait()


def tick(dialog, *lines):
    choices = dialog.findChild(TickList)
    for line in lines:
        place = choices.visualItemRect(choices.item(line)).center()
        QTest.mouseClick(choices.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_only_the_ticked_domains_are_in_a_construct_whichever_was_chosen(munc):
    assert munc.state.domain == 0
    munc.will_answer(lambda dialog: tick(dialog, 2))
    panel = start(munc, "From Several")
    ((name, _, length, *_),) = listed(munc)
    assert name == "D3"
    munc.click(panel.copy)
    assert len(QGuiApplication.clipboard().text()) == int(length)


def test_a_domain_gives_a_construct_and_a_series_that_can_be_undone(munc):
    panel, chopping = start(munc, "From D1"), munc.chopping
    assert munc.panels.lists.currentWidget() is panel
    ((name, span, length, mass, pi),) = listed(munc)
    assert (name, int(length)) == ("D1", len(munc.state.selection))
    assert span.startswith("A 0-") and 14 < float(mass) < 17 and 4 < float(pi) < 10
    assert "M⁻¹ cm⁻¹" in panel.details.text() and "Å²" in panel.face.text()
    munc.click(panel.show_face)
    assert 5 < len(munc.state.selection) < 60
    munc.click(panel.series)
    assert [row[0] for row in listed(munc)][:3] == ["D1", "D1-2", "D1-3"]
    munc.press("Ctrl+Z")
    assert len(listed(munc)) == 1
    munc.press("Ctrl+Z")
    assert (listed(munc), munc.chopping) == ([], chopping)


def test_a_range_is_typed_warned_of_and_mended(munc):
    panel = start(munc, "From a Typed Range")
    munc.type_into(panel.range, "0-125")
    assert listed(munc) == [["Construct", "A 0-125", "126", "14.1", "7.0"]]
    assert panel.problem.text() == "Ends inside the strand 122-127."
    munc.click(panel.suggest)
    assert (listed(munc)[0][1], panel.problem.text()) == ("A 0-129", "")
    munc.type_into(panel.range, "0-9999")
    assert "no sequence for residue 9999" in panel.problem.text()
    assert listed(munc)[0][1] == "A 0-129"


def test_keys_in_the_table_act_on_constructs_and_not_on_domains(munc):
    munc.state.select(range(20, 60))
    panel, chopping = start(munc, "From the Selection"), munc.chopping
    press(munc, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text() == munc.state.work.chain.sequence[20:60]
    press(munc, Qt.Key.Key_F2)
    munc.type_into(panel.table.findChild(QLineEdit), "<b>lid</b>")
    munc.qtbot.waitUntil(lambda: munc.state.work.edits.constructs[0].name == "<b>lid</b>")
    press(munc, Qt.Key.Key_Delete)
    assert (listed(munc), munc.chopping) == ([], chopping)


def test_constructs_are_exported_and_kept_in_the_session(munc, launch, tmp_path):
    munc.will_answer(lambda dialog: tick(dialog, 0, 1, 2))
    panel = start(munc, "From Several")
    start(munc, "From a Typed Range")
    munc.type_into(panel.range, "500-520")
    for extension in (".fasta", ".tsv"):
        munc.will_answer(tmp_path / f"x{extension}")
        munc.trigger(f"constructs{extension}")
    records = list(SeqIO.parse(tmp_path / "x.fasta", "fasta"))
    assert [each.id for each in records] == ["2XHE_A_D1_D2_D3", "2XHE_A_Construct"]
    with (tmp_path / "x.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert (rows[1]["range"], rows[1]["sequence"]) == ("500-520", records[1].seq)
    before = listed(munc)
    munc.will_answer(tmp_path / "x.foldlens")
    munc.trigger("save")
    other = launch()
    other.open(tmp_path / "x.foldlens")
    assert listed(other) == before


def test_the_diagram_has_the_names_and_colours_of_the_window(munc, tmp_path):
    def once_drawn(dialog):
        munc.qtbot.waitUntil(lambda: bool(dialog.svg), timeout=60_000)

    munc.panels.editing.rename(0, "N-terminal lobe")
    munc.state.restyle(palette="Muted")
    munc.will_answer(lambda dialog: dialog.choose(Format.SVG), once_drawn, tmp_path / "x.svg")
    munc.trigger("export")
    svg = (tmp_path / "x.svg").read_text()
    assert "N-terminal lobe" in svg and "chain B" in svg
    assert all(colour in svg for colour in munc.state.colours[:3])
    munc.will_answer(once_drawn, tmp_path / "x.png")
    munc.trigger("save_diagram")
    assert QImage(str(tmp_path / "x.png")).width() > 3000

    munc.will_answer(lambda dialog: (tick(dialog, 0), once_drawn(dialog)), tmp_path / "b.svg")
    munc.trigger("save_diagram")
    svg = (tmp_path / "b.svg").read_text()
    assert "chain B" in svg and "chain A" not in svg
