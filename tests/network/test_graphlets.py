from functools import cache
from itertools import combinations
from math import prod

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldlens.base.tables import read_table
from foldlens.errors import FoldlensError
from foldlens.network import graphlets
from foldlens.network.contacts import Contact, contact_network
from foldlens.network.graphs import from_networkx
from foldlens.structure.reading import read_structure

graphs = st.builds(nx.gnp_random_graph, st.integers(1, 10), st.floats(0, 1), st.integers(0, 999))


def induced(graph, sizes):
    """Every set of nodes, with its edges renumbered from 0."""
    for size in sizes:
        for nodes in combinations(graph, size):
            pairs = combinations(range(size), 2)
            edges = tuple((a, b) for a, b in pairs if graph.has_edge(nodes[a], nodes[b]))
            if len(edges) >= size - 1 and len({*sum(edges, ())}) == size:
                yield nodes, edges


@cache
def plain_index(edges):
    same = (nx.is_isomorphic(nx.Graph(edges), nx.Graph(shape)) for shape in graphlets.PLAIN)
    return next((index for index, found in enumerate(same) if found), None)


@settings(max_examples=30)
@given(graphs)
def test_plain_counts_equal_brute_force(graph):
    expected = np.zeros(29)
    for _, edges in induced(graph, (3, 4, 5)):
        if plain_index(edges) is not None:
            expected[plain_index(edges)] += 1
    for size, length in ((3, 2), (4, 8), (5, 29)):
        assert graphlets.plain_counts(from_networkx(graph), size).tolist() == [*expected[:length]]


@given(graphs)
def test_ordered_and_weighted_counts_equal_brute_force(graph):
    random = np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: random.uniform(1, 6) for edge in graph.edges}, "distance")
    counts, weighted = np.zeros(42), np.zeros(42)
    for nodes, edges in induced(graph, (3, 4)):
        if edges in graphlets.ORDERED:
            counts[graphlets.ORDERED.index(edges)] += 1
            lengths = (graph[nodes[a]][nodes[b]]["distance"] for a, b in edges)
            weighted[graphlets.ORDERED.index(edges)] += 1 / prod(lengths)
    network = from_networkx(graph)
    assert graphlets.ordered_counts(network).tolist() == counts.tolist()
    assert graphlets.ordered_counts(network, 3).tolist() == counts[:4].tolist()
    assert graphlets.weighted_ordered_counts(network) == pytest.approx(weighted)


def test_counts_equal_those_of_the_authors_programs(shared, corpus):
    rows = read_table(shared / "oracles" / "graphlet-counts.tsv", ["file"]).rows
    assert rows
    for row in rows:
        chain = read_structure(corpus / row["file"]).chain()
        network = contact_network(chain, Contact.HEAVY_ATOM, float(row["cutoff"]))
        assert (network.size, len(network.edges)) == (int(row["nodes"]), int(row["edges"]))
        assert [*graphlets.ordered_counts(network)] == [*map(int, row["ordered_3_4"].split())]
        assert [*graphlets.plain_counts(network)] == [*map(int, row["plain_3_5"].split())]


def test_counting_in_blocks_changes_nothing(monkeypatch):
    network = from_networkx(nx.gnp_random_graph(30, 0.3, 1))
    whole, reports = graphlets.plain_counts(network), []
    monkeypatch.setattr(graphlets, "_WORK_BETWEEN_REPORTS", 10_000)
    assert [*graphlets.plain_counts(network, 5, lambda *done: reports.append(done))] == [*whole]
    assert len(reports) > 3


def test_a_hopelessly_dense_network_is_refused():
    with pytest.raises(FoldlensError, match="too dense"):
        graphlets.plain_counts(from_networkx(nx.complete_graph(300)))


def test_weighted_counts_need_distances():
    with pytest.raises(FoldlensError, match="need a distance"):
        graphlets.weighted_ordered_counts(from_networkx(nx.path_graph(5)))
