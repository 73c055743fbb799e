import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from foldlens.domains.auto.pairs import SparsePairs, nearby
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import score
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure


@given(st.integers(1, 12), st.integers(0, 99))
def test_sparse_pairs_act_as_the_dense_matrix(size, seed):
    random = np.random.default_rng(seed)
    dense = random.random((size, size), np.float32) * (random.random((size, size)) < 0.3)
    sparse = SparsePairs(size, *dense.nonzero(), dense[dense.nonzero()])
    rows, weights = random.permutation(size)[: size // 2 + 1], random.random(size)
    assert (sparse[rows] == dense[rows]).all()
    assert sparse @ weights == pytest.approx(dense @ weights)


@pytest.mark.parametrize("size", [1, 300, 2000])
def test_nearby_misses_no_pair_within_reach(size):
    points = np.random.default_rng(size).normal(0.5, 2, (size, 3)).cumsum(0).astype(np.float32)
    found = np.full((size, size), np.inf)
    for run, others, squares in nearby(points, 20):
        found[run, others] = squares
    true = cdist(points, points, "sqeuclidean")
    assert found[true < 400] == pytest.approx(true[true < 400], abs=0.1)


def test_a_long_chain_is_split_in_less_memory_than_its_pairs_would_take(examples):
    capsid = read_structure(examples / "1A8O.pdb.gz").chain().ca
    ca = np.vstack([capsid + np.array([36.0 * copy, 0, 0]) for copy in range(100)])[:-3]
    tracemalloc.start()
    splitter = AutoSplitter(Chain.from_trace(ca))
    partition = splitter.split().partition
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score(Partition(np.arange(len(ca)) // len(capsid)), partition).iou > 0.9
    assert peak < 2 * len(ca) * (len(ca) // 6) * 4
    for k in (2, 103):
        assert splitter.split(k).partition.count == k
