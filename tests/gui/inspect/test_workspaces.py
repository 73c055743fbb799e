"""What Batch and Train hand to Inspect."""

from foldlens.classify.models import load_classifier
from foldlens_app.cli.main import main
from foldlens_app.gui.window import BATCH, INSPECT, TRAIN


def test_a_batch_row_opens_as_it_was_split_and_keys_stay_with_their_workspace(user, munc18):
    user.click(user.window.switch.button(BATCH))
    assert user.window.batch.isVisible()
    user.window.batch.open_requested.emit(munc18, "B", 2, "", 0)
    user.wait()
    assert user.window.switch.checkedId() == INSPECT
    assert (user.state.work.chain.key, user.state.partition.count) == ("B", 2)
    user.click(user.window.switch.button(BATCH))
    user.press("]")
    user.press("Ctrl+W")
    assert user.state.partition.count == 2
    user.press("Ctrl+1")
    user.press("]")
    assert user.state.partition.count == 3


def test_a_batch_row_opens_with_its_domain_chosen(user, munc18):
    user.click(user.window.switch.button(BATCH))
    for domain in (2, 1):  # before the chain is split, and after
        user.window.batch.open_requested.emit(munc18, "A", 0, "", domain)
        user.wait()
        assert (len(user.state.documents), user.state.domain) == (1, domain)


def test_a_trained_model_answers_beside_the_built_in_one(user, examples, tmp_path):
    model, classes = tmp_path / "mine.flmodel", user.panels.classes
    assert main(["train", str(examples / "enzymes" / "enzymes.tsv"), "-o", str(model)]) == 0
    user.click(user.window.switch.button(TRAIN))
    user.window.train.model_saved.emit(str(model))
    user.window.train.open_requested.emit(str(examples / "2XHE.pdb.gz"), "A", "0-134")
    user.wait()
    assert user.chopping == "0-134"
    assert [classes.tabs.tabText(tab) for tab in range(3)] == ["CATH", "SCOPe", "mine"]
    (answer,) = load_classifier(model).classify(user.state.work.chain)  # it learned from chains
    assert answer.levels[0].classes[0].probability in [x.probability for x in classes.chart.lines]

    (damaged := tmp_path / "damaged.flmodel").write_bytes(model.read_bytes()[:100])
    user.panels.models.add(str(damaged))
    user.wait()
    assert "damaged.flmodel" in user.notices[0]
    assert classes.tabs.count() == 3
