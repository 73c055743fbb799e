from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from awkward import HOSTILE, FixedClassifier, analysed, load
from builders import helix, pdb_bytes, peptide, trace_bytes
from foldlens.export.diagram.figure import domain_diagram
from foldlens.export.diagram.svg import spread, text_width
from foldlens.export.options import ExportOptions
from foldlens.export.palette import PLDDT_BANDS
from foldlens.export.writing import export, export_diagram
from foldlens.structure.reading import parse_structure
from foldlens_app.cli.main import main

LONG = parse_structure(trace_bytes(helix(3000)), "long.pdb")
NAMES = ["", "SH3", "Protein kinase, N-terminal lobe", "W" * 150, "β-propeller 锌指", HOSTILE]


def elements(svg, tag):
    return ElementTree.fromstring(svg).findall(f"{{*}}{tag}")


def texts(svg):
    return [each.text for each in elements(svg, "text")]


def boxes(svg):
    return [each for each in elements(svg, "rect") if each.get("stroke")]


def assert_legible(svg):
    """No text lies over another, or beyond the page."""
    root, found = ElementTree.fromstring(svg), []
    for each in elements(svg, "text"):
        size = float(each.get("font-size"))
        width = text_width(each.text, size, "font-weight" in each.attrib)
        share = {"start": 0, "middle": 0.5, "end": 1}[each.get("text-anchor")]
        left, baseline = float(each.get("x")) - share * width, float(each.get("y"))
        found.append((left, left + width, baseline - 0.8 * size, baseline + 0.25 * size, each.text))
    for left, right, top, bottom, text in found:
        assert 0 <= left < right <= float(root.get("width")), text
        assert 0 <= top < bottom <= float(root.get("height")), text
    for a, b in combinations(found, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2], (a, b)


def drawn(domain_of, titles=None, **more):
    chain = LONG.chain().take(np.arange(len(domain_of)))
    return domain_diagram([(LONG, [analysed(chain, domain_of, titles, **more)])])


@given(
    st.lists(st.tuples(st.integers(-1, 20), st.integers(1, 12) | st.integers(20, 99)), max_size=30),
    st.lists(st.sampled_from(NAMES), min_size=21, max_size=21),
)
def test_text_never_overlaps_and_is_never_cut_short(runs, names):
    domain_of = np.concatenate([[0], *([domain] * size for domain, size in runs)])
    svg = drawn(domain_of, dict(enumerate(names)))
    assert_legible(svg)
    letters = "".join("".join(texts(svg)).split())
    for domain in set(domain_of.tolist()) - {-1}:
        assert "".join((names[domain] or "Rossmann fold").split()) in letters
    edges = np.flatnonzero(np.diff(domain_of, prepend=-1, append=-1))
    firsts = [row + 1 for row in edges if row < len(domain_of) and domain_of[row] >= 0]
    lasts = [row for row in edges if row and domain_of[row - 1] >= 0]
    assert set(map(str, firsts + lasts)) <= set(texts(svg))


@pytest.mark.parametrize("length", [820, 1000, 1640])
def test_no_line_holds_only_the_last_few_residues(length):
    fingers = analysed(LONG.chain().take(np.arange(400)), np.repeat(range(16), 25))
    other = analysed(LONG.chain().take(np.arange(length)), [0] * length)
    svg = domain_diagram([(LONG, [fingers]), (LONG, [other])])
    widths = [float(each.get("width")) for each in boxes(svg)][16:]
    assert min(widths) >= 95
    assert len(widths) == {820: 1, 1000: 2, 1640: 3}[length]


def test_thirty_zinc_fingers_are_named_together_and_numbered_each():
    domain_of = np.repeat([-1] * 7 + list(range(30)), 28)
    svg = drawn(domain_of, classifiers=[FixedClassifier(familiar="C2H2 zinc finger")])
    assert_legible(svg)
    assert len(boxes(svg)) == 30
    assert sum(int(x.split("×")[1]) for x in texts(svg) if x.startswith("C2H2 zinc finger")) == 30


def test_segments_are_linked_in_the_domains_own_colour():
    svg = drawn([0] * 50 + [1] * 100 + [0] * 50, colours={0: "#123456"})
    first, _, last = boxes(svg)
    assert first.get("fill") == last.get("fill") == "#123456"
    bar = next(x for x in elements(svg, "polyline") if x.get("stroke") == "#123456")
    ends = [float(point.split(",")[0]) for point in bar.get("points").split()]
    assert ends == [float(x.get("x")) + float(x.get("width")) / 2 for x in (first, last)]


def test_proteins_share_one_scale_and_missing_residues_take_their_room(tmp_path):
    gapped = parse_structure(pdb_bytes(peptide(50), peptide(50, 101, (0, 0, 99))), "gapped.pdb")
    whole = parse_structure(trace_bytes(helix(300)), "whole.pdb")
    results = [(x, [analysed(x.chain(), [0] * len(x.chain()))]) for x in (gapped, whole)]
    short, long = boxes(export_diagram(results, tmp_path / "x.svg").read_text())
    assert float(long.get("width")) == pytest.approx(2 * float(short.get("width")))


def test_copies_are_drawn_once():
    text = pdb_bytes(*(peptide(9, origin=(40 * x, 0, 0), chain="ABC"[x]) for x in range(3)))
    structure = parse_structure(text, "trimer.pdb")
    svg = domain_diagram([(structure, [analysed(x, [0] * 9) for x in structure.chains])])
    assert (len(boxes(svg)), texts(svg)[0]) == (1, "trimer, chains A, B, C")


def test_plddt_is_drawn_on_request(tmp_path):
    header = ["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION"]
    structure = parse_structure(trace_bytes(helix(40), [45] * 10 + [95] * 30, header), "x")
    for plddt in (False, True):
        arguments = ([analysed(structure.chain())], tmp_path / "x.svg", ExportOptions(plddt=plddt))
        strip = elements(export(structure, *arguments)[0].read_text(), "rect")[3:5]
        expected = [(PLDDT_BANDS[0][0], "40.00"), (PLDDT_BANDS[3][0], "120.00")]
        assert [(x.get("fill"), x.get("width")) for x in strip] == expected * plddt


@pytest.mark.parametrize("kind", ["negative numbers", "insertion codes", "hostile text", "charmm"])
def test_awkward_chains_are_legible(kind):
    assert_legible(domain_diagram([load(kind)]))


def test_the_command_draws_several_proteins_together(examples, tmp_path):
    paths = [str(examples / name) for name in ("1A8O.pdb.gz", "4ZHL.cif.gz")]
    assert main(["export", *paths, "-o", str(tmp_path / "x.svg")]) == 0
    svg = (tmp_path / "x.svg").read_text()
    assert_legible(svg)
    assert all(any(name in text for text in texts(svg)) for name in ("1A8O", "4ZHL"))


def test_labels_move_aside_equally_and_no_further_than_they_must():
    assert spread([10, 10, 50], [6, 6, 6], 0, 100) == [7, 13, 50]
    assert spread([0, 0], [6, 6], 0, 100) == [0, 6]
    assert spread([0, 0], [6, 6], 0, 11) is None


def test_across_proteins_a_kind_of_domain_has_one_colour():
    def result(name, titles):
        structure = parse_structure(trace_bytes(helix(90)), name)
        return structure, [analysed(structure.chain(), np.arange(90) // 45, titles)]

    results = [result("a", {0: "SH3", 1: "SH2"}), result("b", {0: "SH2", 1: "PH"})]
    by_name, as_in_3d = (
        [each.get("fill") for each in boxes(domain_diagram(results, by_name=choice))]
        for choice in (None, False)
    )
    assert by_name[1] == by_name[2] and len(set(by_name)) == 3
    assert as_in_3d[:2] == as_in_3d[2:]
