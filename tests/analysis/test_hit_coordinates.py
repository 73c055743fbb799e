"""Finding a built-in hit's coordinates."""

import gzip
from dataclasses import replace

import pytest

from foldlens.analysis.hit_coordinates import NotAtHand, hit_coordinates
from foldlens.classify.answer import CATH, Neighbour
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.search.superposition import superpose

HIT = Neighbour("2xheA02", "", "", 1.0, source="2xhe", chain="A", chopping="135-239_457-470")
MODEL = replace(HIT, identifier="AF-P12345-F1_TED01", source="AF-P12345-F1")


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("FOLDLENS_STRUCTURES", raising=False)


@pytest.fixture
def put(examples, tmp_path):
    def put(name, source="2XHE.pdb.gz"):
        data = (examples / source).read_bytes()
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data if name.endswith(".gz") else gzip.decompress(data))

    return put


@pytest.mark.parametrize(
    "name",
    [
        "2XHE.pdb",
        "2xhe_A.pdb",
        "structures/2xheA.pdb",
        "xh/pdb2xhe.ent.gz",
        "data/structures/divided/mmCIF/xh/2xhe.cif.gz",
        "entries/xh/pdb_00002xhe/structures/pdb_00002xhe.cif.gz",
        "2xheA02",
        "alphafold/AF-P12345-F1.pdb",
        "AF-P12345-F1-model_v6.pdb.gz",
    ],
)
def test_the_usual_layouts_are_found(put, tmp_path, name):
    put(name)
    labels = hit_coordinates(MODEL if "AF-" in name else HIT, tmp_path).domain.labels
    assert (labels[0], labels[104], labels[105], labels[-1]) == ("135", "239", "457", "470")


def test_the_cache_serves_and_nothing_is_downloaded_unasked(put, tmp_path):
    with pytest.raises(NotAtHand, match="2xhe are not among your downloads"):
        hit_coordinates(HIT)
    with pytest.raises(NotAtHand, match="cannot be read: no such file"):
        hit_coordinates(HIT, tmp_path / "unplugged")
    put("cache/foldlens/structures/2XHE.cif.gz")
    assert len(hit_coordinates(HIT, tmp_path / "unplugged").domain) == 119


def test_another_protein_is_passed_over_and_a_renumbered_one_is_found(put, tmp_path, munc18):
    sequence = munc18.chain("A").sequence[20:120]
    hit = replace(HIT, chopping="160-200")
    put("2xhe.pdb", "1A8O.pdb.gz")
    with pytest.raises(NotAtHand, match="does not hold 2xheA02"):
        hit_coordinates(hit, tmp_path, sequence=sequence)
    put("xh/2xhe.pdb")
    assert hit_coordinates(hit, tmp_path, sequence=sequence).domain.sequence == sequence


def test_the_hits_of_a_real_domain_superpose(corpus, munc18):
    domain, classifier = munc18.chain("A").take(range(132)), builtin_classifier()
    scores = []
    for hit in classifier.hits(domain, CATH, 15):
        sequence = classifier.alignment(domain, hit.identifier)[1]
        found = hit_coordinates(hit, corpus, sequence=sequence).domain
        assert len(found) == len(sequence)
        scores.append(superpose(domain.ca, found.ca, domain.sequence, found.sequence).tm_score)
    assert scores[0] > 0.8 and min(scores) > 0.3
