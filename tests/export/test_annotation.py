import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from awkward import HOSTILE, FixedClassifier, analysed, load
from builders import helix, trace_bytes
from foldlens.analysis.chain import analyse_chain
from foldlens.export.coordinates import CoordinateWriter
from foldlens.export.options import ExportOptions, Format
from foldlens.structure.annotation import is_sealed
from foldlens.structure.chain import StoredDomains
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import parse_structure, read_structure

FROZEN = Path(__file__).parent / "frozen"


def annotated(structure, analyses, form=Format.PDB):
    return CoordinateWriter(structure, analyses, form, ExportOptions()).whole()


@pytest.mark.parametrize("name", ["format-1.pdb", "format-1.cif"])
def test_format_1_still_reads(name):
    """These files stand for what users have on disk. Never write them again."""
    chain = read_structure(FROZEN / name).chain()
    title = 'The "β" lid, with a name so long that it has to go on to a second line'
    assert chain.stored == StoredDomains("-2-0_5-8,1-4", ("", title), "auto", 0.875)
    assert chain.plddt is not None


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(" _%+"), min_size=1, max_size=150))
@example(HOSTILE)
@example("?")
@example("x" * 47 + " y")
def test_any_title_comes_back_from_inert_lines(title):
    structure, _ = load("trace")
    analyses = [analysed(structure.chain(), titles={1: title})]
    for form in (Format.MMCIF, Format.PDB):
        text = annotated(structure, analyses, form)
        assert parse_structure(text, "copy").chain().stored.titles == ("", title)
        assert text.isascii()
        assert b"<" not in text
    added = set(text.splitlines()) - set(structure.source.text.splitlines())
    assert all(len(x) <= 80 and x.startswith((b"REMARK 950 FOLDLENS ", b"ATOM")) for x in added)


def test_a_long_chopping_wraps():
    structure = parse_structure(trace_bytes(helix(400)), "input")
    analysis = analysed(structure.chain(), [row // 2 % 2 for row in range(400)])
    text = annotated(structure, [analysis])
    assert max(map(len, text.splitlines())) <= 80
    assert analyse_chain(parse_structure(text, "copy").chain()).chopping == analysis.chopping


def test_the_record_gives_the_class_the_method_and_the_version():
    words = annotated(*load("trace")).decode().replace("REMARK 950 FOLDLENS", "").split("ATOM")[0]
    words = " ".join(words.split())
    assert re.search(r"FORMAT 2 CHECKSUM [0-9a-f]{8} VERSION \d\.", words)
    assert "METHOD auto" in words
    assert "DOMAIN D1 CHOPPING 2-4_9-12 CLASS CATH 3.40.50 probability 0.970 Rossmann" in words


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (b"FORMAT      2", b"FORMAT      3", "newer version"),
        (b"FORMAT      2", b"FORMAT      x", "damaged"),
        (b"CHOPPING", b"CHIPPING", "damaged"),
        (b"0.875", b"nan", "damaged"),
        (b"ALA A  12", b"ALA A 112", "residues changed"),
    ],
)
def test_a_record_that_cannot_be_trusted_is_refused_and_the_file_still_opens(old, new, reason):
    structure = parse_structure(annotated(*load("trace")).replace(old, new), "copy.pdb")
    (refusal,) = structure.refusals
    assert reason in refusal
    assert "copy.pdb" in refusal
    assert structure.chain().stored is None


def test_two_models_of_one_scheme_do_not_contradict_each_other():
    structure, _ = load("trace")
    classifiers = [FixedClassifier(), FixedClassifier(code="1.10", model="netpclass")]
    text = annotated(structure, [analysed(structure.chain(), [0] * 12, classifiers=classifiers)])
    assert re.findall(rb"CLASS +(\S+ \S+)", text) == [b"CATH 3.40.50", b"netpclass:CATH 1.10"]


@pytest.mark.parametrize("name", ["format-2.pdb", "format-2.cif"])
def test_format_2_still_reads(name):
    """These files stand for what users have on disk. Never write them again."""
    chain = read_structure(FROZEN / name).chain()
    assert chain.stored == StoredDomains("2-3_7-9,4-6", ("", "lid"), "auto", 0.875, ("#123456", ""))
    assert analyse_chain(chain).split.partition.colours == ("#123456", "")
    assert chain.plddt.tolist() == list(range(55, 100, 5))
    assert is_sealed((FROZEN / name).read_bytes())


@pytest.mark.parametrize("form", [Format.PDB, Format.MMCIF])
def test_a_domains_own_colour_comes_back(form):
    structure, _ = load("trace")
    text = annotated(structure, [analysed(structure.chain(), colours={1: "#ABCDEF"})], form)
    again = analyse_chain(parse_structure(text, "copy").chain())
    assert again.split.partition.colours == ("", "#ABCDEF")


@pytest.mark.parametrize("form", [Format.PDB, Format.MMCIF])
def test_what_the_b_column_held_is_trusted_only_while_the_file_is_unchanged(form):
    text = trace_bytes(helix(12), np.linspace(90, 98, 12), ["TITLE     ALPHAFOLD PREDICTION"])
    structure = parse_structure(text, "x", b_column=BColumn.NOTHING)
    written = annotated(structure, [analysed(structure.chain())], form)
    assert parse_structure(written, "copy").b_column is BColumn.NOTHING
    assert parse_structure(written + b"\n", "copy").b_column is not BColumn.NOTHING
