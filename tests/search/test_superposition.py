"""Structural alignment, against the formula, brute force, gemmi and TM-align."""

import re
import shutil
import subprocess

import gemmi
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from builders import helix, trace_bytes
from foldlens.errors import FoldlensError
from foldlens.search import rigid
from foldlens.search.alignment_loops import UNPAIRED, pair_up, scratch
from foldlens.search.superposition import superpose, superpose_pairs
from foldlens.structure.reading import read_structure


@pytest.fixture(scope="module")
def enzymes(examples):
    """Two trypsin-like proteases and two lactate and malate dehydrogenases."""
    names = ("1A0J_A", "1AU8_A", "1A5Z_A", "1BMD_A")
    return [read_structure(examples / "enzymes" / f"{name}.pdb.gz").chain() for name in names]


def laid_on(query, target, **options):
    return superpose(query.ca, target.ca, query.sequence, target.sequence, **options)


def formula(distances, residues):
    d0 = 1.24 * (residues - 15) ** (1 / 3) - 1.8
    return np.sum(1 / (1 + (distances / d0) ** 2)) / residues


@pytest.mark.parametrize("turn", [(0, 0, 0), (0.3, -1, 2), (np.pi, 0, 0), (0, 0, np.pi)])
def test_a_moved_copy_with_pieces_missing_goes_back(enzymes, turn):
    chain = enzymes[0]
    kept = np.r_[10:60, 90:150, 170 : len(chain)]
    piece = chain.take(kept)
    elsewhere = Rotation.from_rotvec(turn).apply(piece.ca) + np.array([900, -40, 7])
    found = superpose(chain.ca, elsewhere, chain.sequence, piece.sequence)
    assert found.pairs.tolist() == [[row, place] for place, row in enumerate(kept)]
    assert elsewhere @ found.rotation.T + found.translation == pytest.approx(piece.ca, abs=1e-4)
    assert found.tm_score == found.coverage == pytest.approx(len(kept) / len(chain))
    assert (found.target_tm_score, found.identity) == pytest.approx((1, 1))
    assert found.rmsd < 1e-4


def test_scores_follow_the_formula_and_no_motion_beats_them(enzymes):
    query, target = enzymes[2], enzymes[3].take(np.arange(200))
    found = laid_on(query, target)
    fixed, moving = query.ca[found.pairs[:, 0]], found.apply(target.ca)[found.pairs[:, 1]]
    assert (np.diff(found.pairs, axis=0) > 0).all()
    assert found.deviations == pytest.approx(np.linalg.norm(fixed - moving, axis=1))
    assert found.tm_score == pytest.approx(formula(found.deviations, len(query)))
    fixed, moving = fixed - fixed.mean(axis=0), moving - fixed.mean(axis=0)

    def loss(nudge, residues):
        nudged = Rotation.from_rotvec(nudge[:3]).apply(moving) + nudge[3:]
        return -formula(np.linalg.norm(nudged - fixed, axis=1), residues)

    for score, chain in ((found.tm_score, query), (found.target_tm_score, target)):
        assert score == pytest.approx(-minimize(loss, np.zeros(6), len(chain)).fun, abs=1e-4)
    positions = [[gemmi.Position(*point) for point in each] for each in (fixed, moving)]
    assert found.rmsd == pytest.approx(gemmi.superpose_positions(*positions).rmsd)


def test_swapping_the_two_swaps_the_answer(enzymes):
    first, second = laid_on(enzymes[2], enzymes[3]), laid_on(enzymes[3], enzymes[2])
    assert first.pairs.tolist() == second.pairs[:, ::-1].tolist()
    assert first.tm_score == pytest.approx(second.target_tm_score)


def test_a_mirror_image_is_another_fold(enzymes):
    chain = enzymes[2]
    found = superpose(chain.ca, -chain.ca, chain.sequence, chain.sequence)
    assert np.linalg.det(found.rotation) == pytest.approx(1)
    assert found.tm_score < 0.5


@pytest.mark.skipif(not shutil.which("TMalign"), reason="needs TM-align")
@pytest.mark.parametrize(("first", "second"), [(0, 1), (2, 3), (1, 2)])
def test_tm_align_agrees(enzymes, tmp_path, first, second):
    for name, number in (("a", first), ("b", second)):
        (tmp_path / name).write_bytes(trace_bytes(enzymes[number].ca))
    output = subprocess.check_output(["TMalign", "a", "b"], cwd=tmp_path, text=True)
    theirs = [float(score) for score in re.findall(r"TM-score= ([\d.]+)", output)]
    found = laid_on(enzymes[first], enzymes[second])
    tolerance = 0.005 if theirs[0] > 0.5 else 0.04
    assert [found.tm_score, found.target_tm_score] == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize(("gap", "step"), [(0.0, 1), (0.4, 1), (0.3, 2)])
def test_pairing_finds_the_best_of_all_alignments(gap, step):
    chance = np.random.default_rng(0)
    for _ in range(20):
        rows, columns = chance.normal(0, 2, (5, 3)), chance.normal(0, 2, (7, 3))
        scores = 1 / (1 + np.square(rows[:, None] - columns).sum(axis=2) / 9)

        def total(pairs, scores=scores):
            return sum(scores[i, j] - gap * ((i - 1, j - step) not in pairs) for i, j in pairs)

        every = [[]]
        for i in range(5):
            every += [[*p, (i, j)] for p in every for j in range(p[-1][1] + 1 if p else 0, 7)]
        partners, by_axis = np.empty((1, 5), np.intp), columns.T.astype(np.float32, order="C")
        pair_up(rows, by_axis, np.eye(4, 3)[None], 3.0, gap, step, *scratch(5, 7, step), partners)
        found = [(i, j) for i, j in enumerate(partners[0].tolist()) if j != UNPAIRED]
        assert found in every
        assert total(found) == pytest.approx(max(map(total, every)), abs=1e-3)


def test_a_seed_never_spoils_a_good_match(enzymes):
    wrong = np.column_stack([np.arange(20), np.arange(150, 170)])
    seeded = laid_on(enzymes[0], enzymes[1], seed=wrong)
    assert seeded.tm_score == pytest.approx(laid_on(enzymes[0], enzymes[1]).tm_score, abs=0.002)


@pytest.mark.parametrize(
    "trace",
    [helix(3), np.zeros((30, 3)), np.arange(40.0)[:, None] * (3.8, 0, 0), helix(30) * 1e4],
    ids=["three residues", "one point", "a line", "far apart"],
)
def test_degenerate_traces_give_a_rigid_motion(trace):
    found = superpose(trace, helix(20), "X" * len(trace), "X" * 20)
    assert found.rotation @ found.rotation.T == pytest.approx(np.eye(3))
    assert 0 < found.tm_score <= 1 + 1e-9
    assert found.identity == 0


def test_a_given_alignment_is_kept_whole(enzymes):
    pairs = np.column_stack([np.arange(100)] * 2)
    first, second = enzymes[1:3]
    found = superpose_pairs(first.ca, second.ca, first.sequence, second.sequence, pairs)
    assert len(found.pairs) == 100
    assert found.tm_score == pytest.approx(formula(found.deviations, len(first)))


@pytest.mark.parametrize("residues", [2, 5001])
def test_sizes_past_the_limits_are_refused(residues):
    with pytest.raises(FoldlensError, match="3 to 5,000 residues"):
        superpose(helix(residues), helix(20), "A" * residues, "A" * 20)


@pytest.mark.parametrize("angle", [1, 35, 120, 180])
def test_a_screw_recovers_its_axis(angle):
    direction, point = np.array([2, -1, 2]) / 3, np.array([5.0, 8, -1])
    rotation = Rotation.from_rotvec(np.radians(angle) * direction).as_matrix().T
    motion = np.vstack([rotation, point - point @ rotation + 1.5 * direction])
    found = rigid.screw(motion, near=np.array([30.0, 0, 0]))
    assert found.angle == pytest.approx(angle)
    assert found.slide * found.direction == pytest.approx(1.5 * direction)
    assert angle == 180 or found.direction == pytest.approx(direction)
    assert np.cross(found.point - point, direction) == pytest.approx(0, abs=1e-6)
    assert rigid.followed_by(motion, rigid.inverse(motion)) == pytest.approx(np.eye(4, 3))
