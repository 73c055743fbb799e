import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from builders import helix
from foldlens.errors import FoldlensError
from foldlens.search.encoder import embedding, informative_letters
from foldlens.search.geometry import UNKNOWN, letter_codes, network_inputs
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure


@pytest.fixture(scope="module")
def nanobody(examples):
    return read_structure(examples / "7CFN.cif.gz").chain("N")


def test_moving_a_domain_keeps_its_embedding_and_mirroring_does_not(nanobody):
    own = embedding(nanobody)
    moved = Rotation.from_rotvec([1, 2, 3]).apply(nanobody.ca) + 9000
    assert own @ embedding(Chain.from_trace(moved, nanobody.sequence)) == pytest.approx(1, abs=1e-3)
    assert own @ embedding(Chain.from_trace(-nanobody.ca, nanobody.sequence)) < 0.6


def test_a_trimmed_domain_is_nearer_than_another_fold(nanobody, examples):
    own = embedding(nanobody)
    assert own @ embedding(nanobody.take(np.arange(3, len(nanobody) - 2))) > 0.9
    assert own @ embedding(read_structure(examples / "1A8O.pdb.gz").chain()) < 0.4


def test_a_longer_domain_in_the_batch_changes_no_pair_feature(nanobody):
    trace, letters = nanobody.ca.astype(np.float32), letter_codes(nanobody.sequence)
    alone = network_inputs([trace[:60]], [letters[:60]])
    padded = network_inputs([trace[:60], trace], [letters[:60], letters])
    assert padded["present"][0].sum() == 15
    np.testing.assert_allclose(padded["pairs"][:, :1, :15, :15], alone["pairs"], atol=1e-4)


@pytest.mark.parametrize("sequence", ["A" * 30, "AAG" * 10, "X" * 29 + "M", "V" * 30])
def test_stand_in_sequences_say_nothing(sequence):
    assert set(informative_letters(sequence)) == {UNKNOWN}


def test_a_real_sequence_rich_in_alanine_is_kept():
    antifreeze = "DTASDAAAAAALTAANAKAAAELTAANAAAAAAATAR"
    assert UNKNOWN not in informative_letters(antifreeze)


@pytest.mark.parametrize("length", [3, 3001])
def test_lengths_past_the_limits_are_refused(length):
    with pytest.raises(FoldlensError, match="4 to 3,000 residues"):
        embedding(Chain.from_trace(helix(length)))


def test_the_shortest_trace_has_an_embedding():
    assert np.linalg.norm(embedding(Chain.from_trace(helix(4)))) == pytest.approx(1, abs=1e-4)
