import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from builders import helix
from foldlens.base.tables import read_table
from foldlens.domains.auto import affinity, boundaries
from foldlens.domains.auto.grouping import Grouping
from foldlens.domains.auto.networks import FOLDER
from foldlens.domains.auto.parse import Parse
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.scoring import score
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure


def split_of(ca, **fields):
    return AutoSplitter(replace(Chain.from_trace(ca), **fields)).split()


def coil(count, start, direction=(1, 0, 0), seed=0):
    """An extended, wandering stretch of chain."""
    steps = np.random.default_rng(seed).normal(direction, 0.5, (count, 3))
    return start + (3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True)).cumsum(0)


@pytest.fixture(scope="module")
def capsid(examples):
    """The C-terminal domain of HIV's capsid: 70 residues, one domain."""
    ca = read_structure(examples / "1A8O.pdb.gz").chain().ca
    return ca - ca.mean(0)


@pytest.fixture(scope="module")
def big(munc18):
    return munc18.chain("A")


def beads(domain, count):
    """Copies of a domain in a row, each turned another way."""
    turns = Rotation.random(count, rng=1)
    return np.vstack(
        [turn.apply(domain) + np.array([34 * i, 0, 0]) for i, turn in enumerate(turns)]
    )


def test_a_small_fold_is_one_confident_domain(capsid):
    split = split_of(capsid)
    assert score(Partition.whole(70), split.partition).iou > 0.9
    assert split.confidence > 0.85


def test_the_blades_of_a_propeller_are_one_domain(examples):
    beta = read_structure(examples / "7CFN.cif.gz").chain("B")
    partition = AutoSplitter(beta).split().partition
    blades = partition.domain_of[beta.numbers >= 60]
    assert set(blades) == {blades[0]} != {UNASSIGNED}


@pytest.mark.parametrize("count", [3, 12, 30])
def test_any_number_of_domains_is_found(capsid, count):
    """Thirty are more than the network reads at once."""
    partition = split_of(beads(capsid, count)).partition
    assert partition.count == count
    assert score(Partition(np.repeat(range(count), 70)), partition).iou > 0.9


def test_a_discontinuous_domain_is_found(big):
    """Munc18's second domain is interrupted by its third."""
    domain_of = AutoSplitter(big).split().partition.domain_of
    first, before, inserted, after = domain_of[[60, 190, 300, 540]]
    assert before == after
    assert len({first, before, inserted, UNASSIGNED}) == 4


def test_an_extended_tail_is_unassigned_without_any_b_column(capsid):
    outward = capsid[-1] / np.linalg.norm(capsid[-1])
    split = split_of(np.vstack([capsid, coil(80, capsid[-1], outward)]))
    assert split.partition.count == 1
    assert (split.partition.domain_of[80:] == UNASSIGNED).all()
    assert (split.partition.domain_of[5:65] == 0).all()


@pytest.mark.parametrize("ca", [coil(200, 0), helix(12), helix(1)])
def test_no_domain_is_an_answer(ca):
    splitter = AutoSplitter(Chain.from_trace(ca))
    assert splitter.split().partition.count == 0
    assert [split.partition.count for split in splitter.alternatives()] == [0]


def test_low_plddt_unassigns_but_the_same_numbers_as_b_factors_do_not(capsid):
    ca, column = beads(capsid, 2), np.repeat([92.0, 28.0], 70)
    assert split_of(ca, b_factors=column).partition == split_of(ca).partition
    predicted = split_of(ca, plddt=column).partition
    assert predicted.count == 1
    assert (predicted.domain_of[80:] == UNASSIGNED).all()


def test_high_pae_parts_what_the_coordinates_join(capsid):
    second = np.arange(len(capsid)) >= 36
    pae = np.where(second[:, None] == second, 2, 28).astype(np.float32)
    parted = split_of(capsid, pae=pae).partition
    assert score(Partition(second), parted).iou > 0.9
    assert score(Partition(second), split_of(capsid).partition).iou < 0.9


def test_low_pae_changes_nothing(big):
    pae = np.full((len(big), len(big)), 3, np.float32)
    assert split_of(big.ca, pae=pae).partition == split_of(big.ca).partition


def test_every_possible_k_is_honoured(big, capsid):
    for chain in (big, Chain.from_trace(capsid), Chain.from_trace(coil(130, 0))):
        splitter = AutoSplitter(chain)
        for k in range(1, len(chain) // 20 + 1):
            partition = splitter.split(k).partition
            assert partition.count == k
            assert min(len(partition.rows(domain)) for domain in range(k)) >= 7
        with pytest.raises(FoldlensError, match="too short"):
            splitter.split(k + 1)
        with pytest.raises(FoldlensError, match="at least 1"):
            splitter.split(0)


@pytest.mark.parametrize("size", [1, 2, 6, 7, 19])
def test_a_peptide_can_be_taken_as_one_domain(size):
    assert AutoSplitter(Chain.from_trace(helix(size))).split(1).partition == Partition.whole(size)


def test_a_boundary_near_a_linker_lies_at_the_linker(capsid, monkeypatch):
    """The network is made to put the change of domain three residues early."""
    chain = Chain.from_trace(np.vstack([beads(capsid, 2)[:70], coil(20, 0), beads(capsid, 2)[70:]]))
    first = np.arange(140) < 67
    together = np.where(first[:, None] == (np.arange(24) < 11), 1.0, -1.0)
    monkeypatch.setattr(affinity, "logits", lambda *_: (together * 4, np.zeros(140)))
    parse = Parse(chain, np.r_[0:70, 90:160], FOLDER)
    assert np.flatnonzero(np.diff(parse.residues(parse.best)[0])).tolist() == [69]


def test_confidence_is_nearer_the_iou_reached_than_the_networks_own_estimate(corpus):
    table, errors = read_table(corpus / "chains.tsv", ("file",)), []
    short = [row for row in table.rows if row["split"] == "val" and int(row["residues"]) < 300]
    for row in short[::2]:
        chain = read_structure(corpus / row["file"], literal=True).chain()
        splitter = AutoSplitter(chain)
        if splitter.parse and (estimate := splitter.parse.merit(splitter.parse.best)) < 0.8:
            split = splitter.split()
            iou = score(parse_chopping(row["chopping"], chain), split.partition).iou
            errors.append((iou - split.confidence, iou - estimate))
    assert len(errors) > 15
    calibrated, raw = np.abs(np.mean(errors, axis=0))
    assert calibrated < raw - 0.02


def test_a_lone_helix_at_the_end_of_a_domain_is_no_domain_of_its_own(examples):
    alpha = read_structure(examples / "7CFN.cif.gz").chain("A")
    assert AutoSplitter(alpha).split().partition.count == 1


def test_a_smaller_k_joins_whole_neighbours(capsid):
    partition = AutoSplitter(Chain.from_trace(beads(capsid, 4))).split(2).partition
    cores = partition.domain_of.reshape(4, 70)[:, 8:-8]
    assert (cores == cores[:, :1]).all()
    assert np.count_nonzero(np.diff(cores[:, 0])) == 1


def test_another_k_does_not_run_the_network_and_does_not_depend_on_history(big, monkeypatch):
    expected = {k: AutoSplitter(big).split(k).partition for k in (6, 1, 4)}
    splitter = AutoSplitter(big)
    automatic = splitter.split().partition
    monkeypatch.delattr(affinity, "network")
    assert {k: splitter.split(k).partition for k in expected} == expected
    assert splitter.split(automatic.count).partition == automatic


def test_alternatives_differ_and_are_ranked(big):
    splitter = AutoSplitter(big)
    splits = splitter.alternatives()
    assert splits[0].partition == splitter.split().partition
    assert len({split.partition for split in splits}) == len(splits) > 2
    confidences = [split.confidence for split in splits]
    assert confidences == sorted(confidences, reverse=True)


def test_confidence_falls_for_a_forced_split(capsid):
    splitter = AutoSplitter(Chain.from_trace(capsid))
    natural, forced = splitter.split(), splitter.split(2)
    assert forced.confidence < natural.confidence - 0.2
    assert forced.residue_confidence.mean() < natural.residue_confidence.mean() - 0.2
    assert natural.residue_confidence.shape == (70,)


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_moving_or_renumbering_changes_nothing(big, seed):
    random = np.random.default_rng(seed)
    ca = Rotation.random(rng=random).apply(big.ca) + random.uniform(-9000, 9000, 3)
    moved = AutoSplitter(replace(big, ca=ca, numbers=random.permutation(big.numbers))).split()
    original = AutoSplitter(big).split()
    assert moved.partition == original.partition
    assert moved.confidence == pytest.approx(original.confidence, abs=0.002)


@settings(max_examples=25)
@given(st.integers(20, 260), st.floats(0, 2), st.integers(1, 13), st.integers(0, 99))
def test_any_walk_gets_k_domains_and_confidences_in_range(size, drift, k, seed):
    k = min(k, size // 20)
    splitter = AutoSplitter(Chain.from_trace(coil(size, 0, (drift**4 / 16, 0, 0), seed)))
    assert splitter.split(k).partition.count == k
    for split in (splitter.split(k), *splitter.alternatives()):
        assert 0 <= split.confidence <= 1
        assert 0 <= split.residue_confidence.min() <= split.residue_confidence.max() <= 1


def test_threads_may_share_a_splitter(big):
    ks = [5, 2, 7, 1, 6, 3]
    expected, shared = AutoSplitter(big), AutoSplitter(big)
    with ThreadPoolExecutor(4) as pool:
        found = [split.partition for split in pool.map(shared.split, ks)]
    assert found == [expected.split(k).partition for k in ks]


@given(st.lists(st.integers(0, 4), min_size=1, max_size=8), st.integers(0, 99))
def test_the_search_recovers_planted_domains_through_noise(segments, seed):
    planted = np.repeat(segments, 5)
    noise = np.random.default_rng(seed).uniform(-0.15, 0.15, (len(planted),) * 2)
    together = np.where(planted[:, None] == planted, 0.7, 0.3) + noise + noise.T
    grouping = Grouping(
        together**2 / (together**2 + (1 - together) ** 2),
        np.full(len(planted), 6.0),
        np.eye(len(planted)),
    )
    assert Partition(grouping.best()) == Partition(planted)


@pytest.mark.parametrize(("chance", "count"), [(0.46, 2), (0.54, 1)])
def test_a_chain_is_cut_once_its_halves_are_likelier_apart_than_together(chance, count):
    halves = np.repeat([0, 1], 10)
    same = halves[:, None] == halves
    grouping = Grouping(np.where(same, 1, chance), np.full(20, 6.0), same * 1.0)
    assert grouping.best().max() + 1 == count


@given(st.integers(0, 10**6))
def test_the_best_path_matches_brute_force(seed):
    gains = np.random.default_rng(seed).uniform(0, 5, (5, 3))

    def worth(path):
        return gains[range(5), path].sum() - boundaries.SWITCH_COST * np.count_nonzero(
            np.diff(path)
        )

    best = max(map(worth, product(range(3), repeat=5)))
    assert worth(boundaries.best_path(gains)) == pytest.approx(best)


def test_the_card_belongs_to_the_shipped_networks():
    card = json.loads((FOLDER / "card.json").read_text())
    assert card["sha256"] == {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in FOLDER.glob("*.[on]*")
    }
    counts = card["confusion"]["Number of domains"]["counts"]
    assert np.sum(counts) == card["figures"]["test"]["iou"]["all"]["chains"]
