"""A user's library as a tab of hits."""

import shutil

import foldlens
from foldlens_app.gui.common.settings import settings
from processes import PATIENCE


def test_a_library_gets_a_tab_whose_hits_superpose_without_their_files(user, examples, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("1B8P_A", "1A0J_A"):
        shutil.copy(examples / "enzymes" / f"{name}.pdb.gz", tmp_path / "in")
    foldlens.build_library(tmp_path / "in", tmp_path / "mine.fllib")
    shutil.rmtree(tmp_path / "in")
    (tmp_path / "bad.fllib").write_text("no library")
    user.open(examples / "enzymes" / "1BMD_A.pdb.gz")
    for name in ("bad.fllib", "mine.fllib"):
        user.window.open([str(tmp_path / name)])
        user.wait()
    classes, matching = user.panels.classes, user.panels.matching
    assert [classes.tabs.tabText(at) for at in range(classes.tabs.count())][2:] == ["mine"]
    assert settings.libraries == (str(tmp_path / "mine.fllib"),)
    assert not classes.chart.isVisibleTo(classes)
    assert matching.matches.hits[0].name == "1B8P_A A D1"
    matching.hits.lines.setCurrentRow(0)
    user.wait()
    assert matching.matches.evidence.fit.tm_score > 0.7
    assert user.state.overlay is not None

    classes.tabs.setCurrentIndex(0)
    user.wait()
    assert matching.matches.hits[0].align is not None  # a built-in hit
    assert classes.chart.isVisibleTo(classes)
    classes.tabs.setCurrentIndex(2)
    user.panels.libraries.remove_shown()
    assert (classes.tabs.count(), classes.tabs.currentIndex(), settings.libraries) == (2, 0, ())


def test_an_edit_in_inspect_reaches_its_row_in_batch_and_undo_does_too(user, examples, qtbot):
    user.window.open([str(examples / "1A8O.pdb.gz")])
    user.wait()
    batch = user.window._batch()
    batch.add_paths([examples / "1A8O.pdb.gz"])

    def wait_for(*choppings):
        def shown():
            table = batch.results.table
            return tuple(table.cell(row, "chopping") for row in range(len(table))) == choppings

        qtbot.waitUntil(lambda: shown() and not batch.busy, timeout=1000 * PATIENCE)

    wait_for(first := user.panels.domains.chopping.text())
    user.type_into(user.panels.domains.chopping, "151-190,191-220")
    wait_for("151-190", "191-220")
    user.trigger("undo")
    wait_for(first)
    batch.run.clear()
