import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldlens.search.descriptor_alignment import (
    GAP_EXTEND,
    GAP_OPEN,
    MATCH_BIAS,
    UNITS,
    UNMATCHED,
    align,
    packed_order,
)
from foldlens.training.classifier.matching import best_path


def unit_vectors(rng, count, size=3):
    vectors = rng.normal(size=(count, size)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def aligned(windows, targets):
    counts = np.array([len(target) for target in targets])
    blocks = [targets[target][block] for block, target in zip(*packed_order(counts), strict=True)]
    return align(windows, np.array(blocks), counts)


def gains(windows, target):
    return np.rint(target @ (UNITS * windows).T) - MATCH_BIAS


def cost(earlier, later):
    """Of going from one (block, window) match to the next; infinite if that is not allowed."""
    if later == (earlier[0] + 1, earlier[1] + 4):
        return 0
    rows, columns = later[0] - earlier[0] - 1, later[1] // 4 - earlier[1] // 4 - 1
    return GAP_OPEN + GAP_EXTEND * (rows + columns) if min(rows, columns) >= 0 else np.inf


def brute_force(table):
    ending = {}
    for cell, gain in np.ndenumerate(table):
        ending[cell] = gain + max([0, *(score - cost(at, cell) for at, score in ending.items())])
    return max(0, *ending.values())


def path_score(table, path):
    cells = [(block, window) for block, window in enumerate(path) if window != UNMATCHED]
    return sum(table[cell] for cell in cells) - sum(map(cost, cells, cells[1:], strict=False))


@given(
    st.integers(0, 10**6), st.integers(1, 26), st.lists(st.integers(1, 7), min_size=1, max_size=4)
)
def test_scores_and_paths_are_the_best_possible(seed, length, counts):
    rng = np.random.default_rng(seed)
    windows = unit_vectors(rng, length)
    targets = [unit_vectors(rng, count) for count in sorted(counts, reverse=True)]
    found = aligned(windows, targets)
    for target, score, path in zip(targets, found.scores, found.paths, strict=True):
        table = gains(windows, target)
        assert round(score * UNITS) == brute_force(table) == path_score(table, path)


@pytest.mark.parametrize("length", [120, 2400], ids=["32-bit", "64-bit"])
def test_a_copy_with_a_deletion_is_found_around_its_gap(length):
    windows = unit_vectors(np.random.default_rng(0), length, size=64)
    kept = np.r_[0:40:4, 57:length:4]
    found = aligned(windows, [windows[kept]])
    assert found.paths[0].tolist() == kept.tolist()
    expected = len(kept) * (UNITS - MATCH_BIAS) - GAP_OPEN - 4 * GAP_EXTEND
    assert round(found.scores[0] * UNITS) == expected


def test_training_aligns_as_the_classifier_does():
    rng = np.random.default_rng(1)
    for length in range(10, 90, 7):
        windows, target = unit_vectors(rng, length), unit_vectors(rng, 15)
        table, path = gains(windows, target), np.full(15, UNMATCHED)
        score = best_path(((table + MATCH_BIAS) / UNITS).astype(np.float32), path)
        assert score == pytest.approx(aligned(windows, [target]).scores[0], abs=1e-4)
        assert path_score(table, path) == round(score * UNITS)
