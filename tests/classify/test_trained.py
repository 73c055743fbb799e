import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import helix
from foldlens.classify.answer import CATH, Status
from foldlens.classify.models import PAPER, load_classifier
from foldlens.classify.strangers import Novelty
from foldlens.classify.trained import load_model, read_model
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure

FIXTURES = Path(__file__).parent / "frozen"
# What each model of format version 1 gave for urokinase on the day that it was written.
FROZEN = {
    "logistic": [0.00010085, 0.00122759, 0.35540921, 0.64326235],
    "svm": [0.06474036, 0.06332749, 0.06057284, 0.81135931],
    "deep": [0.17972342, 0.1490321, 0.3100455, 0.36119899],
}
# Distances in the Embedding, and in the model's own feature.
FROZEN_2 = {"embedding": 0.996951, "own": 0.996951}


@pytest.fixture(scope="module")
def urokinase(examples):
    return read_structure(examples / "4ZHL.cif.gz").chain("U")


def altered(path, learner="logistic", card=(), version=1, **arrays):
    """A copy of a fixture with some of its card or arrays replaced. None removes an array."""
    with zipfile.ZipFile(FIXTURES / f"{learner}-{version}.flmodel") as source:
        members = {name: source.read(name) for name in source.namelist()}
    members["card.json"] = json.dumps(json.loads(members["card.json"]) | dict(card))
    for name, array in arrays.items():
        np.save(stream := io.BytesIO(), array)
        members[f"{name}.npy"] = stream.getvalue()
        if array is None:
            del members[f"{name}.npy"]
    with zipfile.ZipFile(path, "w") as target:
        for name, content in members.items():
            target.writestr(name, content)
    return path


@pytest.mark.parametrize("learner", FROZEN)
def test_frozen_models_still_give_the_same_probabilities(learner, urokinase, tmp_path):
    model = load_model(FIXTURES / f"{learner}-1.flmodel")
    assert model.probabilities(urokinase) == pytest.approx(FROZEN[learner], abs=1e-6)
    model.save(tmp_path / "again.flmodel")
    again = load_model(tmp_path / "again.flmodel")
    assert (again.probabilities(urokinase) == model.probabilities(urokinase)).all()


def test_a_model_of_version_1_still_gives_one_of_its_classes_to_anything(munc18):
    (answer,) = load_model(FIXTURES / "svm-1.flmodel").classify(munc18.chain("B"))
    assert (answer.levels[0].unknown, answer.status) == (0, Status.CALLED)
    assert sum(each.probability for each in answer.levels[0].classes) == pytest.approx(1)


@pytest.mark.parametrize("name", FROZEN_2)
def test_a_model_of_version_2_says_none_of_these_to_a_stranger(name, urokinase, munc18, tmp_path):
    load_model(FIXTURES / f"{name}-2.flmodel").save(tmp_path / "again.flmodel")
    model = load_model(tmp_path / "again.flmodel")
    (member,), (stranger,) = model.classify(urokinase), model.classify(munc18.chain("B"))
    assert member.call.code == "protease"
    assert member.call.probability == pytest.approx(FROZEN_2[name], abs=1e-5)
    assert (stranger.call, stranger.status) == (None, Status.NO_MATCH)
    level = stranger.levels[0]
    assert level.unknown > 0.9
    assert level.unknown + sum(each.probability for each in level.classes) == pytest.approx(1)


def test_the_reach_ignores_relatives():
    values = np.repeat([[0.0], [3], [6]], 4, axis=0)
    novelty = Novelty.fit(values, np.repeat([0, 1, 2], 4))
    assert novelty.reach == 3
    assert [round(novelty.chance(np.array([at])), 1) for at in (7, 9, 12)] == [0, 0.5, 1]


def test_a_model_answers_under_its_files_name(urokinase, tmp_path):
    (answer,) = load_classifier(altered(tmp_path / "enzymes.flmodel")).classify(urokinase)
    assert (answer.scheme, answer.call.code) == ("enzymes", "protease.trypsin-like")
    assert sum(each.probability for each in answer.levels[0].classes) == pytest.approx(1)
    assert load_model(altered(tmp_path / "CATH.flmodel")).classify(urokinase)[0].scheme != CATH


def test_a_model_runs_without_scikit_learn(examples):
    script = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from foldlens.classify.trained import load_model\n"
        "from foldlens.structure.reading import read_structure\n"
        "print(load_model(sys.argv[1]).probabilities(read_structure(sys.argv[2]).chain('U'))[0])"
    )
    files = FIXTURES / "svm-1.flmodel", examples / "4ZHL.cif.gz"
    printed = subprocess.check_output([sys.executable, "-c", script, *files])
    assert float(printed) == pytest.approx(FROZEN["svm"][0], abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"card": {"version": 3}}, "newer Foldlens"),
        ({"card": {"feature_revisions": ["0", "1"]}}, "train it again"),
        ({"card": {"feature": "Table"}}, "precomputed"),
        ({"card": {"feature": "GIT+CSM"}}, "damaged"),
        ({"card": {"format": "something else"}}, "damaged"),
        ({"card": {"labels": ["a", "b"]}}, "damaged"),
        ({"card": {"learner": "forest"}}, "damaged"),
        ({"card": {"confusion": {"Test": {"labels": [], "counts": "many"}}}}, "damaged"),
        ({"card": {"version": 2}}, "damaged"),
        ({"learner": "own", "version": 2, "examples": np.ones((3, 3))}, "damaged"),
        ({"learner": "own", "version": 2, "reach": np.array(0.0)}, "damaged"),
        ({"learner": "embedding", "version": 2, "card": {"embedding_revisions": ["0"]}}, "again"),
        ({"weights": None}, "damaged"),
        ({"weights": np.ones((4, 3))}, "damaged"),
        ({"weights": np.full((4, 74), np.nan)}, "damaged"),
        ({"weights": np.array([{}], dtype=object)}, "damaged"),
        ({"scale": np.zeros(73)}, "damaged"),
        ({"learner": "deep", "layer3": None}, "damaged"),
        ({"learner": "svm", "owners": np.ones(2)}, "damaged"),
    ],
)
def test_a_model_that_cannot_be_trusted_gets_a_plain_error(tmp_path, changes, message):
    with pytest.raises(FoldlensError, match=message):
        load_model(altered(tmp_path / "model.flmodel", **changes))


@given(st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_a_mutated_file_is_refused_or_unharmed(tmp_path, place, noise, truncate):
    whole = (FIXTURES / "logistic-1.flmodel").read_bytes()
    at = int(place * len(whole))
    (tmp_path / "m").write_bytes(whole[:at] + noise + whole[at + len(noise) :] * (not truncate))
    try:
        weights = read_model(tmp_path / "m").predictor.arrays["weights"]
    except FoldlensError:
        return
    assert (
        weights == read_model(FIXTURES / "logistic-1.flmodel").predictor.arrays["weights"]
    ).all()


def test_the_papers_model_tells_beta_from_alpha(urokinase, munc18):
    for domain, expected in ((urokinase, "2"), (munc18.chain("B"), "1")):
        (answer,) = load_classifier(PAPER).classify(domain)
        classes, architectures = answer.levels
        assert (answer.scheme, classes.classes[0].code) == (CATH, expected)
        assert answer.best == architectures.classes[0]
        assert answer.best.name
        for parent in classes.classes:
            below = (each for each in architectures.classes if each.code[0] == parent.code)
            assert sum(each.probability for each in below) <= parent.probability + 1e-9


def test_the_papers_model_says_that_it_needs_side_chains():
    with pytest.raises(FoldlensError, match="needs side chains"):
        load_classifier(PAPER).classify(Chain.from_trace(helix(50)))
