"""The default parser with the library's help, and what a domain with no call is told."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from builders import helix
from foldlens.analysis.chain import MANUAL, analyse_chain, classify_split, splitter_for
from foldlens.base.arrays import segments_of
from foldlens.classify.answer import Status
from foldlens.classify.builtin.classifier import BuiltinClassifier, builtin_classifier
from foldlens.domains import edits
from foldlens.domains.auto.tidying import touching_parts
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure


def classified(chain, partition=None):
    if partition is None:
        return analyse_chain(chain, [builtin_classifier()])
    return classify_split(chain, Split(partition), MANUAL, [builtin_classifier()])


def calls(analysis, scheme="CATH"):
    answers = (domain.answer(scheme) for domain in analysis.domains)
    return [answer.call.code if answer.call else "" for answer in answers]


def confined_walk(length, seed):
    """Self-avoiding, and as dense as a protein."""
    random, points = np.random.default_rng(seed), [np.zeros(3)]
    while len(points) < length:
        steps = random.normal(size=(60, 3))
        tries = points[-1] + 3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True)
        clashes = (cdist(tries, points) < 3.79).sum(1)
        points.append(tries[np.argmin(9 * clashes + (np.linalg.norm(tries, axis=1) > 16))])
    return np.array(points)


@pytest.fixture(scope="module")
def protease(examples):
    return read_structure(examples / "4ZHL.cif.gz").chain("U")


@pytest.fixture(scope="module")
def nanobody(examples):
    return read_structure(examples / "7CFN.cif.gz").chain("N")


@pytest.fixture(scope="module")
def model(corpus):
    return lambda accession: classified(
        read_structure(corpus / "alphafold" / f"AF-{accession}-F1.pdb").chain()
    )


def test_scope_answers_for_both_barrels_of_a_protease(protease):
    found = classified(protease)
    assert calls(found) == ["2.40.10.10"] * 2
    answers = [domain.answer("SCOPe") for domain in found.domains]
    assert [answer.together_with for answer in answers] == [("D2",), ("D1",)]
    assert all(answer.call.code.startswith("b.47.1") for answer in answers)


def test_merged_barrels_are_named_and_offered_the_cut(protease):
    (domain,) = classified(protease, Partition.whole(len(protease))).domains
    assert "rypsin" in domain.familiar
    assert domain.status is Status.TWO_DOMAINS
    assert "2.40.10.10" in calls(classified(protease, domain.fix))


def test_half_a_domain_is_offered_its_other_half(nanobody):
    whole = Partition.whole(len(nanobody))
    named = edits.rename(edits.cut_before(whole, len(nanobody) // 2), 0, "mine")
    first, second = classified(nanobody, named).domains
    assert first.status is second.status is Status.HALF_A_DOMAIN
    assert first.fix == edits.rename(whole, 0, "mine")


@pytest.mark.parametrize(
    ("plddt", "status"), [(None, Status.NO_MATCH), (45, Status.POORLY_PREDICTED)]
)
def test_a_domain_that_no_recut_rescues_is_told_why(plddt, status):
    chain = Chain.from_trace(confined_walk(120, 0))
    chain = replace(chain, plddt=plddt and np.full(120, float(plddt)))
    (domain,) = classified(chain, Partition.whole(120)).domains
    assert (domain.status, domain.fix) == (status, None)


def test_a_peptide_is_too_short():
    (domain,) = classified(Chain.from_trace(helix(10)), Partition.whole(10)).domains
    assert domain.status is Status.TOO_SHORT


@pytest.mark.parametrize("seed", range(3))
def test_confidence_is_low_for_a_random_compact_walk(seed):
    split = splitter_for(Chain.from_trace(confined_walk(150, seed))).split(1)
    assert split.confidence < 0.5


def test_a_sure_crystal_domain_is_split_without_the_library(nanobody, monkeypatch):
    monkeypatch.delattr(BuiltinClassifier, "look_up")
    split = splitter_for(replace(nanobody)).split()
    assert (split.partition.count, split.confidence > 0.9) == (1, True)


def test_a_predicted_lone_helix_is_no_domain_however_confident():
    chain = replace(Chain.from_trace(helix(45), "L" * 45), plddt=np.full(45, 97.0))
    assert splitter_for(chain).split().partition.count == 0


def test_every_k_is_honoured_and_none_is_trusted_above_the_automatic_split(munc18):
    splitter = splitter_for(munc18.chain("A"))
    best, *others = splitter.alternatives()
    assert splitter.split(best.partition.count).partition == best.partition
    assert len({each.partition for each in [best, *others]}) == len(others) + 1 > 2
    forced = [splitter.split(k) for k in (1, 2, 5, 7, 20)]
    assert [each.partition.count for each in forced] == [1, 2, 5, 7, 20]
    assert max(each.confidence for each in others + forced) <= best.confidence
    assert forced[-1].confidence < best.confidence - 0.3


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_touching_parts_match_brute_force(seed):
    random = np.random.default_rng(seed)
    ca = random.normal(0, 3.2, (90, 3)).cumsum(0)
    rows = np.flatnonzero(np.repeat(random.random(18) < 0.4, 5) | (np.arange(90) == 0))
    parts = []
    for segment in segments_of(rows):
        near = [part for part in parts if cdist(ca[part], ca[segment]).min() <= 12]
        parts = [part for part in parts if part not in near]
        parts.append(sorted([*segment.tolist(), *(row for part in near for row in part)]))
    assert sorted(part.tolist() for part in touching_parts(rows, ca)) == sorted(parts)


def test_what_is_remembered_of_a_chain_goes_with_it(nanobody):
    chain = replace(nanobody)
    classified(chain)
    watcher = weakref.ref(chain)
    del chain
    gc.collect()
    assert watcher() is None


def test_each_zinc_finger_is_a_domain(model):
    found = model("A6NHJ4")
    fingers = [
        d for d, call in zip(found.domains, calls(found), strict=True) if call == "3.30.160.60"
    ]
    assert len(fingers) >= 8
    assert max(finger.residues for finger in fingers) < 45
    assert not any(domain.fix for domain in found.domains)  # no scrap is offered to a sound finger


def test_two_fingers_that_pack_on_each_other_are_still_two(model):
    assert calls(model("P08151")) == ["3.30.160.60"] * 5  # GLI1


def test_each_thrombospondin_repeat_is_a_domain(model):
    found = model("O95450")
    assert sum("TSP1" in each.familiar for each in found.domains) == 4
    repeats = [found.domains[found.split.partition.domain_of[row]] for row in (585, 885, 945, 1000)]
    assert len({each.name for each in repeats}) == 4
    assert all("TSP1" in each.familiar and each.residues < 70 for each in repeats)


def test_no_distant_scrap_is_glued_to_a_domain(model):
    found = model("Q9NQS3")
    partition = found.split.partition
    assert calls(found) == ["2.60.40.10"] * 3
    assert partition.domain_of[380:].max() == -1


def test_a_four_fold_channel_gets_its_sensors_and_pore(model):
    found = calls(model("O00555"))
    assert found.count("1.20.120.350") == 4
    assert "1.10.287.70" in found


def test_a_long_solenoid_is_called_what_its_repeats_are(model):
    longest = max(model("Q7Z5J8").domains, key=lambda domain: domain.residues)
    assert longest.residues > 500
    assert longest.answer("CATH").call.code == "1.25.10.10"


def test_cysteine_rich_domains_are_not_halved(corpus):
    found = classified(read_structure(corpus / "structures" / "2ahxB.pdb").chain())
    assert [call[:8] for call in calls(found)] == ["3.80.20.", "2.10.220"] * 2


def test_scope_keeps_all_of_munc18_whole(munc18):
    found = classified(munc18.chain("A"))
    assert set(calls(found, "SCOPe")) <= {"e.25.1", "e.25.1.1"}
    assert len(found.domains[0].answer("SCOPe").together_with) == len(found.domains) - 1
