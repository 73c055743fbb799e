from pathlib import Path

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from foldlens.base.array_file import ArrayFormat
from foldlens.errors import FoldlensError
from foldlens.search import clustering, neighbours
from foldlens.search import library as library_module
from foldlens.search.entries import as_bytes
from foldlens.search.hits import find_hits
from foldlens.search.layout import map_positions
from foldlens.search.library import DomainRecord, Library, open_library, save_library
from foldlens.search.likeness import Likeness, cosines
from foldlens.structure.reading import read_structure

FROZEN = Path(__file__).with_name("frozen") / "library-1.fllib"
"""`foldlens index --whole` of the examples 1A8O and enzymes/1A0J_A, the second labelled."""


@pytest.fixture(scope="module")
def chains(examples):
    return {x.name: read_structure(x).chain() for x in sorted(examples.glob("enzymes/*.gz"))[:14]}


@pytest.fixture(scope="module")
def enzymes(chains):
    """Proteases, whose numbering starts at 16 and has insertion codes, and dehydrogenases."""
    return Library.of((DomainRecord(name, x.name, "D1", ""), x) for name, x in chains.items())


def blobs(count, centres, noise, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(centres, size=count)
    points = random.normal(size=(centres, 128))[labels] + random.normal(0, noise, (count, 128))
    return as_bytes(points / np.linalg.norm(points, axis=1, keepdims=True)), labels


def test_a_library_gives_back_its_domains_from_a_mapped_file(chains, enzymes, tmp_path):
    chosen = np.array([5, 6, 0, 13 + 2, 3])
    save_library(tmp_path / "x.fllib", [Library.joined([enzymes], np.arange(13)), enzymes], chosen)
    opened = open_library(tmp_path / "x.fllib")
    assert not opened.arrays["ca"].flags.owndata
    for entry, original in enumerate([5, 6, 0, 2, 3]):
        name, chain = list(chains.items())[original]
        found = opened.domain(entry)
        assert (opened.record(entry).file, found.sequence) == (name, chain.sequence)
        assert found.labels == chain.labels
        np.testing.assert_allclose(found.ca, chain.ca, atol=1e-4)


@pytest.mark.parametrize("encoder", [None, "a later one"])
def test_version_1_opens_and_another_encoder_rebuilds_it(encoder, examples, monkeypatch):
    if encoder:
        monkeypatch.setattr(library_module, "encoder_name", lambda: encoder)
    library = open_library(FROZEN)
    assert library.arrays["embeddings"].flags.owndata == bool(encoder)
    query = read_structure(examples / "enzymes" / "1A0L_A.pdb.gz").chain()
    best, other = find_hits(query, library)
    assert best.target[1:6] == ("A", "D1", "16-245", "A", "trypsin")
    assert best.superposition.tm_score > 0.8 > 0.3 > other.superposition.tm_score
    assert best.chance < 1e-5 < 1e-2 < other.chance


@pytest.mark.parametrize("cut", [0, 12, 19, 500, -9, -1])
def test_a_truncated_library_is_refused(cut, tmp_path):
    (tmp_path / "x.fllib").write_bytes(FROZEN.read_bytes()[:cut])
    with pytest.raises(FoldlensError, match=r"not a Foldlens library|truncated or damaged"):
        open_library(tmp_path / "x.fllib")


def test_a_newer_library_and_one_that_holds_objects_are_refused(tmp_path):
    ArrayFormat("library", 2).write(tmp_path / "new", {}, {})
    with pytest.raises(FoldlensError, match="newer Foldlens"):
        open_library(tmp_path / "new")
    (tmp_path / "objects").write_bytes(FROZEN.read_bytes().replace(b'"<f4"', b'"|O8"'))
    with pytest.raises(FoldlensError, match="damaged"):
        open_library(tmp_path / "objects")


def test_each_domain_finds_itself_and_then_its_family(chains, enzymes):
    family = enzymes.entries.lengths < 270
    assert 2 < family.sum() < len(family) - 2
    for entry, chain in enumerate(chains.values()):
        hits = find_hits(chain, enzymes, len(enzymes), superposed=False)
        assert (hits[0].entry, hits[0].identity) == (entry, 1)
        related = [family[each.entry] == family[entry] for each in hits]
        assert related == sorted(related, reverse=True)
        assert len(find_hits(chain, enzymes, 99, max_evalue=0.01, superposed=False)) == sum(related)


def test_clusters_are_the_families_in_any_order(enzymes):
    found = clustering.cluster(enzymes)
    assert adjusted_rand_score(enzymes.entries.lengths < 270, found.numbers) == 1
    assert found.sizes[0] > found.sizes[1]
    assert found.numbers[found.representatives].tolist() == [0, 1]
    order = np.random.default_rng(0).permutation(len(enzymes))
    shuffled = clustering.cluster(Library.joined([enzymes], order))
    assert np.array_equal(shuffled.numbers, found.numbers[order])
    assert np.array_equal(order[shuffled.representatives], found.representatives)
    assert len(clustering.cluster(enzymes, 0.99999).sizes) > 2


@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_smallest_libraries_cluster_and_map(count, enzymes):
    library = Library.joined([enzymes], np.arange(count))
    assert clustering.cluster(library).numbers.tolist() == [0] * count
    assert map_positions(library.entries.embeddings).shape == (count, 2)


def test_linkage_over_all_pairs_is_average_linkage():
    embeddings, _ = blobs(120, 12, 0.9)
    pairs = np.column_stack(np.triu_indices(120, 1))
    likeness = Likeness([], [1, -0.53], [], [])
    found = clustering._link(embeddings, pairs, np.zeros(len(pairs)), likeness, 0, lambda *_: None)
    distances = squareform(2 - cosines(embeddings, embeddings).astype(float), checks=False)
    expected = fcluster(linkage(distances, "average"), 2 - 0.53, "distance")
    assert 12 < expected.max() < 100
    assert adjusted_rand_score(expected, found) == 1


def test_neighbours_are_exact_in_one_block_and_nearly_so_in_many(monkeypatch):
    embeddings, _ = blobs(3000, 300, 0.5)
    near = cosines(embeddings, embeddings)
    np.fill_diagonal(near, -1)
    exact = np.argsort(-near, kind="stable")[:, :5]
    assert np.array_equal(neighbours.nearest_others(embeddings, 5), exact)
    monkeypatch.setattr(neighbours, "_NEIGHBOUR_BLOCK", 400)
    found = neighbours.nearest_others(embeddings, 5)
    assert (found[:, :, None] == exact[:, None]).sum() > 0.85 * exact.size
    assert all(len(set(each)) == 5 for each in found.tolist())


def test_near_copies_share_a_leader_across_blocks():
    embeddings, labels = blobs(6000, 200, 0.15)
    leaders = neighbours.leaders(embeddings, 0.9)
    assert np.array_equal(labels[leaders], labels)
    assert len(set(leaders.tolist())) == 200


def test_the_map_puts_like_beside_like(monkeypatch):
    monkeypatch.setattr("foldlens.search.layout.LANDMARKS", 150)
    embeddings, labels = blobs(900, 6, 0.5)
    places = map_positions(embeddings)
    apart = np.linalg.norm(places - places[:, None], axis=2) + np.diag(np.full(900, np.inf))
    assert np.mean(labels[apart.argmin(axis=1)] == labels) > 0.98
