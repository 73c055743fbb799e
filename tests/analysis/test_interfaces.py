import csv
import io
import json

import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import foldlens
from builders import atom, helix, pdb_bytes
from foldlens.analysis.interfaces import COLUMNS, Packing, find_interfaces
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.network import contacts
from foldlens.network.contacts import complex_network, touching
from foldlens.structure.reading import parse_structure
from foldlens_app.cli.main import main

TITLE = "TITLE     ALPHAFOLD PREDICTION"


def helices(*origins, header=(), pae=None):
    """Traces of 12 residues, one at each origin."""
    lines = [
        atom(number=row + 1, xyz=xyz, chain=chain)
        for chain, origin in zip("ABCDEF", origins, strict=False)
        for row, xyz in enumerate(helix(12, origin))
    ]
    beside = {} if pae is None else {"x.json": json.dumps({"pae": pae.tolist()}).encode()}
    return parse_structure(pdb_bytes(header, lines), "x.pdb", beside.get)


def interfaces(structure, *domain_of):
    partitions = [Partition(each) for each in domain_of or [[0] * 12] * len(structure.chains)]
    return find_interfaces(structure, partitions, touching(structure.chains))


@pytest.fixture(scope="module")
def receptor(examples):
    return foldlens.analyse(examples / "7CFN.cif.gz", model=None)


def test_against_brute_force(munc18):
    a, b = munc18.chains
    partitions = [parse_chopping("0-130,131-240_480-616,241-479", a), Partition.whole(len(b))]
    found = find_interfaces(munc18, partitions, touching(munc18.chains))
    expected = {}
    for (x, x_parts), (y, y_parts) in [
        ((a, partitions[0]), (a, partitions[0])),
        ((a, partitions[0]), (b, partitions[1])),
    ]:
        near = np.argwhere(cdist(x.atoms.xyz, y.atoms.xyz) <= 4.5)
        for i, j in {(x.atoms.rows[p], y.atoms.rows[q]) for p, q in near}:
            first, second = x_parts.domain_of[i], y_parts.domain_of[j]
            if x is not y or (first < second and abs(x.numbers[i] - x.numbers[j]) > 4):
                expected.setdefault((first, y.key, second), []).append((i, j))
    assert len(expected) >= 5
    assert [(each.a.domain, each.b.chain.key, each.b.domain) for each in found] == sorted(expected)
    for each, key in zip(found, sorted(expected), strict=True):
        ours, theirs = map(np.unique, zip(*expected[key], strict=True))
        assert each.contacts == len(expected[key])
        assert (each.a.rows.tolist(), each.b.rows.tolist()) == (ours.tolist(), theirs.tolist())
        assert parse_chopping(each.a.residues, a).rows(0).tolist() == ours.tolist()
        assert (each.pae, each.packing) == (None, Packing.OBSERVED)


def test_domains_in_a_row_do_not_touch_by_their_bond():
    assert interfaces(helices((0, 0, 0)), [0] * 6 + [1] * 6) == []


@pytest.mark.parametrize(("error", "packing"), [(4, Packing.CONFIDENT), (20, Packing.UNSURE)])
def test_pae_is_the_mean_of_both_blocks(error, packing):
    pae = np.ones((24, 24))
    pae[:12, 12:], pae[12:, :12] = error - 2, error + 2
    (found,) = interfaces(helices((0, 0, 0), (9, 0, 0), pae=pae))
    assert (found.pae, found.packing) == (error, packing)


def test_packings_without_pae():
    (predicted,) = interfaces(helices((0, 0, 0), (9, 0, 0), header=[TITLE]))
    (overlaid,) = interfaces(helices((0, 0, 0), (0.5, 0, 0)))
    assert (predicted.packing, overlaid.packing) == (Packing.PREDICTED, Packing.OVERLAPPING)


def test_a_peptide_with_no_domain_is_a_partner_but_a_few_loose_residues_are_not():
    structure = helices((0, 0, 0), (9, 0, 0))
    (found,) = interfaces(structure, [0] * 12, [-1] * 12)
    assert (found.a.name, found.b.name) == ("D1", "")
    assert [each.b.name for each in interfaces(structure, [0] * 12, [-1] * 4 + [0] * 8)] == ["D1"]


def test_a_trace_touches_a_whole_chain_by_c_alphas(munc18):
    from foldlens.structure.chain import Chain

    a, b = munc18.chains
    network = touching([a, Chain.from_trace(b.ca)])
    across = network.edges[(network.edges[:, 0] < len(a)) & (network.edges[:, 1] >= len(a))]
    assert across.tolist() == (np.argwhere(cdist(a.ca, b.ca) <= 8) + np.array([0, len(a)])).tolist()
    assert np.array_equal(network.edges[network.edges[:, 1] < len(a)], touching([a]).edges)


def test_too_many_pairs_are_refused(munc18, monkeypatch):
    monkeypatch.setattr(contacts, "MAX_ATOM_PAIRS", 10_000)
    assert len(complex_network(munc18.chains).edges) < 10_000
    with pytest.raises(FoldlensError, match="shorter cutoff"):
        complex_network(munc18.chains, cutoff=20)


def test_g_alpha_and_its_partners(receptor, examples, capsys):
    path = str(examples / "7CFN.cif.gz")
    assert main(["interfaces", path, "--chain", "A"]) == 0
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out), delimiter="\t")
    assert tuple(header) == COLUMNS
    assert {row[3] for row in rows} - {"A"} == {"B", "N", "R"}
    own = [each for each in receptor.interfaces() if each.a.chain.key == "A"]
    assert rows == [list(map(str, each.row(path))) for each in own]


def test_an_antibody(shared):
    found = foldlens.analyse(shared / "awkward-files" / "1igy.pdb", model=None).interfaces()
    large = {
        f"{each.a.chain.key}{each.a.name} {each.b.chain.key}{each.b.name}"
        for each in found
        if each.contacts >= 30
    }
    assert large == {"AD1 BD1", "AD2 BD2", "CD1 DD1", "CD2 DD2", "BD4 DD4"}


def test_graphml_covers_the_complex(receptor, tmp_path):
    graph = nx.read_graphml(*receptor.export(tmp_path / "residues.graphml"))
    ca = np.concatenate([chain.ca for chain in receptor.structure.chains])
    assert np.array_equal(nx.to_numpy_array(graph) + np.eye(len(ca)), cdist(ca, ca) <= 7)
    assert all(across == (a[0] != b[0]) for a, b, across in graph.edges(data="between_chains"))
    graph = nx.read_graphml(*receptor.export(tmp_path / "domains.graphml", domain_nodes=True))
    listed = {
        frozenset(
            f"{side.chain.key}:{side.name or 'none'}" for side in (each.a, each.b)
        ): each.contacts
        for each in receptor.interfaces()
    }
    assert {frozenset(edge[:2]): edge[2] for edge in graph.edges(data="contacts")} == listed
    assert graph.nodes["B:D1"]["chopping"] == receptor.chains["B"].domains[0].chopping


def test_the_command_says_why_it_has_no_row(examples, capsys):
    assert main(["interfaces", str(examples / "1A8O.pdb.gz")]) == 0
    out, err = capsys.readouterr()
    assert out.split() == list(COLUMNS)
    assert "1 input with one domain" in err
