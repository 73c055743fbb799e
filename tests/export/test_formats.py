import csv
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import networkx as nx
import numpy as np
import pytest
from Bio import SeqIO

from awkward import FILES, HOSTILE, FixedClassifier, analysed, load
from builders import atom, helix, pdb_bytes, peptide, trace_bytes
from foldlens.errors import FoldlensError
from foldlens.export import viewer_text
from foldlens.export.options import BValues, ExportOptions
from foldlens.export.palette import DOMAIN_COLOURS, domain_colour
from foldlens.export.writing import export
from foldlens.structure.chain import Chain
from foldlens.structure.reading import parse_structure


def hostile():
    structure = parse_structure(FILES["hostile text"], HOSTILE.replace("/", "") + ".cif")
    classifiers = [FixedClassifier(), FixedClassifier(HOSTILE, HOSTILE, HOSTILE)]
    return structure, [analysed(structure.chains[0], None, {0: HOSTILE}, classifiers)]


def read_rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def test_a_users_model_gets_columns_of_its_own_whatever_it_is_called(tmp_path):
    structure, _ = load("negative numbers")
    classifiers = [FixedClassifier(), FixedClassifier("CATH", "1.10", "")]
    analysis = analysed(structure.chain(), classifiers=classifiers)
    first, _ = read_rows(*export(structure, [analysis], tmp_path / "x.tsv"))
    assert first["chopping"] == "-6--4_1-4"
    assert (first["cath"], first["cath_probability"], first["scope"]) == ("3.40.50", "0.970", "")
    assert (first["model"], first["model_best"]) == ("1.10", "1.10")


def test_a_row_ends_with_the_familiar_name_the_plddt_and_the_status(tmp_path):
    structure, _ = load("trace")
    chain = replace(structure.chain(), plddt=np.linspace(50, 94, 12))
    analysis = analysed(chain, [0] * 12, classifiers=[FixedClassifier(familiar="P-loop")])
    (row,) = read_rows(*export(structure, [analysis], tmp_path / "x.tsv"))
    assert list(row.items())[-3:] == [("name", "P-loop"), ("plddt", "72.0"), ("status", "")]
    assert (
        "P-loop - CATH 3.40.50" in export(structure, [analysis], tmp_path / "x.pml")[1].read_text()
    )


def test_json_has_every_level_and_the_neighbours(tmp_path):
    (path,) = export(*load("plain"), tmp_path / "x.json")
    content = json.loads(path.read_text())
    assert content["format"] == 1
    assert [chain["chopping"] for chain in content["chains"]] == ["2-4_9-12,5-8", "2-3_7-9,4-6"]
    (answer,) = content["chains"][0]["domains"][0]["classes"]
    assert answer["levels"][0]["classes"] == [answer["call"]]
    assert answer["neighbours"][0]["identifier"] == "1abcA01"


def test_graphml_is_the_contact_network(tmp_path):
    structure, analyses = load("insertion codes")
    (path,) = export(structure, analyses, tmp_path / "x.graphml", ExportOptions(cutoff=6))
    graph, chain = nx.read_graphml(path), structure.chain()
    assert list(graph) == [f"A:{label}" for label in chain.labels]
    distances = np.linalg.norm(chain.ca[:, None] - chain.ca, axis=2)
    expected = np.where(distances <= 6, distances, 0)
    np.testing.assert_allclose(nx.to_numpy_array(graph, weight="distance"), expected, atol=1e-3)
    assert graph.nodes["A:2"]["domain"] == "D2"
    assert graph.edges["A:3X", "A:2"]["between_domains"]
    assert not graph.edges["A:2", "A:3"]["between_domains"]


def test_text_stays_text_in_tables_sequences_and_graphs(tmp_path):
    rows = read_rows(*export(*hostile(), tmp_path / "x.tsv"))
    assert len(rows) == 2
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    records = SeqIO.parse(*export(*hostile(), tmp_path / "x.fa"), "fasta")
    assert [str(each.seq) for each in records] == ["A" * 3, "A" * 4, "A" * 4]
    assert len(nx.read_graphml(*export(*hostile(), tmp_path / "x.graphml"))) == 12


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        if self.tags:
            self.text[self.tags[-1]] = self.text.get(self.tags[-1], "") + data


def test_the_report_stands_alone_and_shows_text_as_text(tmp_path):
    page = Page(*export(*hostile(), tmp_path / "x.html"))
    assert page.tags.count("script") == 1
    assert "b" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert HOSTILE in page.text["h3"]
    assert "Rossmann fold, 3.40.50 (97%)" in page.text["h4"]
    assert "data:text/javascript;base64," in page.text["script"]
    assert not re.search("https?:|bold", page.text["script"])


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("x.doc", ExportOptions(), "does not tell the format"),
        ("x.html", ExportOptions(per_domain=True), "one file per domain"),
        ("x.tsv", ExportOptions(b_values=BValues.DOMAIN), "B column"),
        ("x.pdb", ExportOptions(min_plddt=70), "per-domain"),
        ("missing/x.pdb", ExportOptions(), "cannot be written"),
    ],
)
def test_what_cannot_be_done_is_said(name, options, reason, tmp_path):
    with pytest.raises(FoldlensError, match=reason):
        export(*load("plain"), tmp_path / name, options)
    assert not list(tmp_path.iterdir())


def viewer_atoms(text, name):
    lines = [
        line for line in text.splitlines() if line[:4] == "ATOM" and line[12:16].strip() == name
    ]
    xyz = [[float(line[at : at + 8]) for at in (30, 38, 46)] for line in lines]
    return [int(line[6:11]) for line in lines], np.array(xyz), lines


@pytest.mark.parametrize("kind", FILES)
def test_viewer_text_numbers_atoms_by_row(kind):
    for chain in load(kind)[0].chains:
        serials, xyz, _ = viewer_atoms(viewer_text.chain_text(chain, side_chains=True), "CA")
        assert serials == list(range(len(chain)))
        np.testing.assert_allclose(xyz, chain.ca, atol=1e-3)


def test_viewer_text_holds_a_chain_that_pdb_cannot():
    chain = Chain.from_trace(helix(10_050) - 20_000)
    serials, xyz, lines = viewer_atoms(viewer_text.chain_text(chain), "CA")
    assert serials[-1] == 10_049
    assert len({line[21:26] for line in lines}) == len(chain)
    np.testing.assert_allclose(xyz, chain.ca, atol=0.06)


def test_a_guessed_backbone_is_bonded_and_points_as_the_real_one_does(munc18):
    chain = munc18.chain("A")
    real = viewer_text.chain_text(chain)
    guessed = viewer_text.chain_text(parse_structure(trace_bytes(chain.ca), "trace").chain())
    peptide_bonds = viewer_atoms(guessed, "N")[1][1:] - viewer_atoms(guessed, "C")[1][:-1]
    assert ((np.linalg.norm(peptide_bonds, axis=1) < 1.6) == chain.bonded).all()
    a, b = (viewer_atoms(text, "O")[1] - viewer_atoms(text, "C")[1] for text in (real, guessed))
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert np.median(np.abs(cosines)) > 0.8  # 0.5 for directions taken at random


def test_context_has_ligands_but_no_water_and_no_crowd(monkeypatch):
    monkeypatch.setattr(viewer_text, "MAX_LIGAND_ATOMS", 5)
    others = [("ZN", "ZN"), ("O", "HOH"), *[("C1", "POPC")] * 6]
    lines = [atom(*each, 100 + n, (9, 9, 4 * n), record="HETATM") for n, each in enumerate(others)]
    context = viewer_text.context(parse_structure(pdb_bytes(peptide(6), lines), "input"))
    assert context.labels == ("ZN A 100",)
    assert context.text.endswith("ZN\n")


def test_colours_repeat_but_never_look_unassigned():
    colours = [domain_colour(domain) for domain in range(30)]
    assert len(set(colours)) == len(DOMAIN_COLOURS)
    assert domain_colour(-1) not in colours


@pytest.mark.parametrize(
    "extension", ["pdb", "cif", "json", "pml", "cxc", "svg", "html", "graphml"]
)
def test_a_domains_own_colour_is_carried(extension, tmp_path):
    structure, _ = load("trace")
    analyses = [analysed(structure.chain(), colours={1: "#12AB56"})]
    assert "12AB56" in export(structure, analyses, tmp_path / f"x.{extension}")[-1].read_text()
