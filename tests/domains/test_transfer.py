from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from foldlens.domains.chopping import format_chopping, parse_chopping
from foldlens.domains.partition import Partition
from foldlens.domains.transfer import in_terms_of, transfer
from foldlens.errors import FoldlensError
from foldlens.structure.reading import read_structure


def test_a_split_follows_the_sequence_through_deletions_mutations_and_new_numbers(munc18):
    source = munc18.chain("A")
    partition = parse_chopping("0-134,135-239_457-616,240-456", source, ["first"])
    kept = np.r_[20:180, 195:500]
    target = source.take(kept)
    mutated = "".join("A" if row % 4 == 2 else each for row, each in enumerate(target.sequence))
    target = replace(target, sequence=mutated, numbers=target.numbers + 1000)
    carried = transfer(partition, source, target)
    assert format_chopping(carried.partition, target) == "1020-1134,1135-1239_1457-1499,1240-1456"
    assert carried.partition.titles[0] == "first"
    assert 0.7 < carried.identity < 0.85


def test_an_insertion_joins_its_domain_and_a_long_extension_joins_none(munc18):
    target = munc18.chain("A")
    source = target.take(np.r_[0:50, 60:240])
    carried = transfer(parse_chopping("0-134,135-239", source), source, target)
    assert format_chopping(carried.partition, target) == "0-134,135-239"


def test_unrelated_chains_are_refused(munc18):
    source, target = munc18.chains
    with pytest.raises(FoldlensError, match="no more alike than chance"):
        transfer(Partition.whole(len(source)), source, target)


def test_a_reference_is_numbered_as_its_best_match():
    ours, reference = Partition([0, 1, 1, 1, 1, 2, 2, -1]), Partition([0, 0, 0, 0, 1, 2, 2, -1])
    assert in_terms_of(reference, ours).tolist() == [1, 1, 1, 1, 4, 2, 2, -1]
    assert in_terms_of(reference, Partition([-1] * 8)).tolist() == reference.domain_of.tolist()


def test_remote_sequences_are_matched_by_structure_even_when_bent(examples):
    source, target = (
        read_structure(examples / "enzymes" / f"{name}.pdb.gz").chain()
        for name in ("1A5Z_A", "1BMD_A")
    )
    ca, hinge = target.ca.copy(), target.labels.index("156")
    ca[hinge:] = Rotation.from_rotvec([0, 1.2, 0]).apply(ca[hinge:] - ca[hinge]) + ca[hinge]
    target = replace(target, ca=ca, sequence=target.sequence[::-1])
    carried = transfer(parse_chopping("22-163,164-333", source, ["NAD"]), source, target)
    assert carried.by_structure and carried.partition.titles == ("NAD", "")
    assert np.mean(carried.partition.domain_of == (np.arange(len(target)) >= hinge)) > 0.95


def test_stand_in_sequences_of_one_length_are_not_taken_for_one_protein(munc18):
    source, target = (replace(each.take(range(130)), sequence="A" * 130) for each in munc18.chains)
    with pytest.raises(FoldlensError, match="no more alike than chance"):
        transfer(Partition.whole(130), source, target)
