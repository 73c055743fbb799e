import numpy as np
import pytest

from builders import helix, trace_bytes
from foldlens.analysis.chain import analyse_chain
from foldlens.errors import FoldlensError
from foldlens.structure.reading import parse_structure

BOX = "CRYST1   90.000   90.000   90.000  90.00  90.00  90.00 P 1"


def chain_of(ca, header=()):
    return parse_structure(trace_bytes(ca, header=header), "x").chain()


@pytest.mark.parametrize("header", [[BOX], []])
def test_a_chain_wrapped_into_its_box(munc18, header):
    ca = munc18.chain("A").ca[:400]
    chain = chain_of((ca - ca.mean(axis=0) + [5, 45, 45]) % 90, header)
    with pytest.raises(FoldlensError, match="periodic box"):
        analyse_chain(chain)


def test_missing_loops_hidden_by_renumbering_are_no_problem(munc18):
    assert (
        chain_of(np.delete(munc18.chain("A").ca, np.r_[50:70, 200:230], axis=0), [BOX]).problem
        is None
    )


@pytest.mark.parametrize(
    ("ca", "cause"),
    [
        (np.zeros((30, 3)), "coincident"),
        (helix(30) / 10, "0.38 Å"),
        (np.vstack([helix(30), helix(3, (500, 0, 0))]), "Å apart"),
    ],
)
def test_impossible_traces(ca, cause):
    assert cause in chain_of(ca).problem


def test_one_residue_in_a_symmetry_mate_is_no_problem(munc18):
    ca = munc18.chain("A").ca.copy()
    ca[100] += [90, 0, 0]
    assert chain_of(ca, [BOX]).problem is None
