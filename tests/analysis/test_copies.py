from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from foldlens.analysis.copies import first_copies, shared_split
from foldlens.domains import edits
from foldlens.domains.chopping import format_chopping, parse_chopping
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.export.palette import DOMAIN_COLOURS, domain_colours

CHOPPING = "0-134,135-239_457-616,240-456"


def test_a_copy_may_lack_a_loop_and_be_numbered_on(munc18):
    first, other = munc18.chains
    copy = first.take([*range(4, 60), *range(70, len(first))])
    copy = replace(copy, numbers=copy.numbers + 1000)
    assert first_copies([first, other, copy, other, first.take(range(200))]) == [0, 1, 0, 1, 4]
    shared = shared_split(Split(parse_chopping(CHOPPING, first)), first, copy)
    assert format_chopping(shared.partition, copy) == "1004-1134,1135-1239_1457-1616,1240-1456"


def test_a_hinge_keeps_the_split_and_a_refolded_domain_does_not(munc18):
    chain = munc18.chain("A")
    split = Split(parse_chopping(CHOPPING, chain))

    def bent(rows):
        ca = chain.ca.copy()
        ca[:rows] = Rotation.from_rotvec([0, 1.2, 0]).apply(ca[:rows] - ca[rows]) + ca[rows]
        return replace(chain, ca=ca)

    assert shared_split(split, chain, bent(135)).partition == split.partition
    assert shared_split(split, chain, bent(70)) is None


def test_copies_share_colours_and_other_chains_go_on(munc18):
    first, other = munc18.chains
    three = edits.recolour(parse_chopping(CHOPPING, first), {1: "#abcdef"})
    assert edits.move_boundary(three, 135, 100).colours == ("", "#ABCDEF", "")
    found = domain_colours([first, other, first], [three, Partition.whole(len(other)), three])
    assert found[0] == found[2]
    assert found[0][:3] == (DOMAIN_COLOURS[0], "#ABCDEF", DOMAIN_COLOURS[2])
    assert found[1][0] not in found[0]
    for count in (1, 9):  # an edit to one chain leaves the other's colours alone
        pieces = Partition(np.arange(len(first)) * count // len(first))
        edited = domain_colours([first, other], [pieces, Partition.whole(len(other))])
        assert edited[1] == found[1]
        assert len({*edited[0], *edited[1]}) == count + 2


def test_touching_domains_differ_in_colour_when_the_palette_runs_out(munc18):
    chain = munc18.chain("A")
    pieces = Partition(np.arange(len(chain)) // 22)
    colours = np.array(domain_colours([chain], [pieces])[0])[pieces.domain_of]
    close = np.linalg.norm(chain.ca[:, None] - chain.ca, axis=2) < 8
    apart = pieces.domain_of[:, None] != pieces.domain_of
    assert pieces.count > len(DOMAIN_COLOURS)
    assert not (close & apart & (colours[:, None] == colours)).any()
