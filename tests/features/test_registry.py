from collections import Counter
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from builders import helix
from foldlens.errors import FoldlensError
from foldlens.features.networks import TRACE_RULE
from foldlens.features.registry import NAMES, parse_feature
from foldlens.network import graphlets
from foldlens.network.contacts import Contact, contact_network
from foldlens.structure.chain import Chain

WIDTHS = {
    "AAComposition": 20,
    "DAAComposition": 400,
    "GIT": 31,
    "CSM": 151,
    "Existing-all": 7,
    "Graphlet-3-4": 8,
    "Graphlet-3-5": 29,
    "NormGraphlet-3-4": 8,
    "NormGraphlet-3-5": 29,
    "OrderedGraphlet-3": 4,
    "OrderedGraphlet-3-4": 42,
    "NormOrderedGraphlet-3": 4,
    "NormOrderedGraphlet-3-4": 42,
    "WeightedOrderedGraphlet-3-4": 42,
    "DistanceMatrix": 528,
    "Embedding": 128,
    "Concatenate": 473,
}


@pytest.fixture(scope="module")
def domain(munc18):
    return munc18.chain("A").take(range(64))


def values(name, thing):
    return parse_feature(name).compute(thing)


@pytest.mark.parametrize("name", NAMES)
def test_every_feature_has_a_named_finite_value_for_each_column(name, domain):
    found = values(name, domain)
    assert len(found) == len(set(parse_feature(name).columns)) == WIDTHS[name]
    assert np.isfinite(found).all()
    assert np.isfinite(values(name, domain.take(range(4)))).all()


def test_compositions(domain):
    for name, pieces in (
        ("AAComposition", list(domain.sequence)),
        ("DAAComposition", ["".join(pair) for pair in pairwise(domain.sequence)]),
    ):
        found = dict(zip(parse_feature(name).columns, values(name, domain), strict=True))
        expected = {piece: count / len(pieces) for piece, count in Counter(pieces).items()}
        assert {piece: share for piece, share in found.items() if share} == pytest.approx(expected)


def test_distance_features_equal_brute_force(domain):
    atoms = [domain.atoms.xyz[domain.atoms.rows == row] for row in range(64)]
    nearest = np.array([[cdist(first, second).min() for second in atoms] for first in atoms])
    pairs = nearest[np.triu_indices(64, 1)]
    assert [*values("CSM", domain)] == [(pairs <= step / 5).sum() for step in range(151)]
    blocks = nearest.reshape(32, 2, 32, 2).mean(axis=(1, 3))
    assert values("DistanceMatrix", domain) == pytest.approx(blocks[np.triu_indices(32)])


def test_graphlet_features_are_counts_logs_and_shares_at_the_named_cutoff(domain):
    near, wide = (contact_network(domain, Contact.HEAVY_ATOM, cutoff) for cutoff in (4, 6))
    plain, ordered = graphlets.plain_counts(near), graphlets.ordered_counts(wide)
    assert values("Graphlet-3-5", domain) == pytest.approx(np.log(1 + plain))
    assert values("NormGraphlet-3-4", domain) == pytest.approx(plain[:8] / plain[:8].sum())
    assert values("NormOrderedGraphlet-3-4(6)", domain) == pytest.approx(ordered / ordered.sum())
    parts = values("DAAComposition", domain), values("GIT", domain), ordered
    assert [*values("Concatenate", domain)] == [*np.concatenate(parts)]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("git + orderedgraphlet-3-4 (6A)", "GIT+OrderedGraphlet-3-4(6 Å)"),
        ("OrderedGraphlet–3–4(6 \u212b)", "OrderedGraphlet-3-4(6 Å)"),
        ("Graphlet-3-4(4)", "Graphlet-3-4"),
        ("Existing-all(CA)", "Existing-all(C-alpha 7.5 Å)"),
        ("Existing-all(C-alpha 8.25)", "Existing-all(C-alpha 8.25 Å)"),
    ],
)
def test_names_as_people_type_them(typed, name):
    assert parse_feature(typed).name == name
    assert parse_feature(name) == parse_feature(typed)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("OrderedGraphlets", "did you mean OrderedGraphlet-3"),
        ("GIT+", "choose from"),
        ("GIT(6)", "takes no cutoff"),
        ("GIT+Concatenate", "twice"),
        ("Graphlet-3-4(99)", "at most 20"),
        ("Table", "needs a table"),
    ],
)
def test_bad_names(typed, message):
    with pytest.raises(FoldlensError, match=message):
        parse_feature(typed)


@pytest.mark.parametrize("name", ["CSM", "DistanceMatrix", "Existing-all", "Concatenate"])
def test_a_trace_is_refused_by_features_that_need_side_chains(name):
    with pytest.raises(FoldlensError, match="needs side chains"):
        values(name, Chain.from_trace(helix(30)))


def test_a_trace_serves_a_c_alpha_network():
    found = parse_feature("Existing-all", TRACE_RULE).compute(Chain.from_trace(helix(30)))
    assert found[0] == pytest.approx(2 * (29 + 28 + 27 + 26) / 30)  # four neighbours each way


def test_a_graph_has_network_features_only():
    assert [*values("OrderedGraphlet-3", nx.complete_graph(5))] == [0, 0, 0, 10]
    with pytest.raises(FoldlensError, match="needs a protein"):
        values("GIT", nx.complete_graph(5))


def test_a_chain_past_the_limit_is_refused():
    with pytest.raises(FoldlensError, match="3,000 residues, not 3,001"):
        values("GIT", Chain.from_trace(helix(3001)))
