"""Missing residues, against the archive's own lists of them."""

import re
from dataclasses import replace

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import atom, helix, pdb_bytes
from foldlens.structure.amino_acids import one_letter
from foldlens.structure.chain import Chain
from foldlens.structure.gaps import Gap, find_gaps, stretch_sequence
from foldlens.structure.reading import parse_structure, read_structure

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def test_the_missing_residues_are_those_of_remark_465(munc18):
    listed = re.findall(r"REMARK 465     (\w{3}) B +\d+", munc18.source.text.decode())
    gaps = find_gaps(munc18.chain("B"))
    assert len(gaps) >= 3
    assert "".join(gap.letters for gap in gaps) == "".join(map(one_letter, listed))


@pytest.mark.parametrize("renumbered", [False, True])
def test_an_mmcif_chain_is_completed_to_its_own_sequence(examples, renumbered):
    structure = read_structure(examples / "4ZHL.cif.gz")
    block = gemmi.cif.read_string(structure.source.text).sole_block()
    scheme = block.find("_pdbx_poly_seq_scheme.", ["pdb_strand_id", "mon_id"])
    for chain in structure.chains:
        full = "".join(one_letter(name) for owner, name in scheme if owner == chain.name)
        chain = chain.take(range(2, len(chain) - 3))
        chain = replace(chain, numbers=np.arange(len(chain))) if renumbered else chain
        start, *_, end = gaps = find_gaps(chain)
        middle = stretch_sequence(chain, 0, len(chain) - 1, gaps)
        assert start.letters + middle + end.letters == full


def alanines(*header):
    """Residues 4-8, 11-15 and, with no break, 116-120."""
    numbers = [*range(4, 9), *range(11, 16), *range(116, 121)]
    places = np.delete(helix(17), [5, 6], axis=0)
    lines = [atom(number=number, xyz=xyz) for number, xyz in zip(numbers, places, strict=True)]
    return parse_structure(pdb_bytes(*header, *lines), "test.pdb").chain()


def seqres(names, start="SEQRES   1 A   21  "):
    return [start + " ".join(names[i : i + 13]) for i in range(0, len(names), 13)]


@pytest.mark.parametrize("start", ["SEQRES   1 A   21  ", "SEQRES   1 A  21  ", "SEQRES 1 A 21 "])
def test_ends_and_loops_come_from_the_full_sequence(start):
    names = ["MET", "GLY", "SER", *["ALA"] * 5, "ALA", "TRP", *["ALA"] * 10, "HIS"]
    gaps = find_gaps(chain := alanines(*seqres(names, start)))
    assert gaps == [Gap(-1, 3, "MGS"), Gap(4, 2, "AW"), Gap(14, 1, "H")]
    assert stretch_sequence(chain, 0, 14, gaps) == "A" * 6 + "W" + "A" * 10
    assert stretch_sequence(chain, 0, 4, gaps) == "AAAAA"


@pytest.mark.parametrize("header", [[], seqres(["GLY"] * 21)])
def test_with_no_sequence_that_fits_only_breaks_in_the_chain_count(header):
    gaps = find_gaps(chain := alanines(*header))
    assert gaps == [Gap(4, 2)]
    assert stretch_sequence(chain, 0, 14, gaps) == "AAAAAXXAAAAAAAAAA"


def test_a_chromophore_stands_for_three_residues():
    assert find_gaps(alanines(*seqres([*["ALA"] * 5, "CRO", *["ALA"] * 10]))) == [Gap(4, 3, "TYG")]


def without(rows, full=UBIQUITIN):
    whole = replace(Chain.from_trace(helix(76), UBIQUITIN), full_sequence=full)
    return whole.take(np.delete(np.arange(76), rows))


@pytest.mark.parametrize(
    ("full", "expected"),
    [
        (UBIQUITIN.replace("EVEP", "EAEP"), [Gap(19, 5, "DTIEN"), Gap(49, 5, "LSDYN")]),
        (UBIQUITIN[:45], [Gap(19, 5, "DTIEN"), Gap(49, 5)]),
        (UBIQUITIN[35:], [Gap(19, 5), Gap(49, 5, "LSDYN")]),
        (UBIQUITIN[::-1], [Gap(19, 5), Gap(49, 5)]),
        (UBIQUITIN.replace("DTIEN", "").replace("LSDYN", ""), [Gap(19, 5), Gap(49, 5)]),
    ],
    ids=["mutated", "no end", "no start", "another protein", "written from the atoms"],
)
def test_a_stale_sequence_is_used_only_where_it_fits(full, expected):
    assert find_gaps(without(np.r_[20:25, 55:60], full)) == expected


@pytest.mark.parametrize("jump", [0, 1000, -60])
def test_a_gap_that_nothing_counts_has_the_fewest_residues_that_span_it(jump):
    chain = without(np.r_[20:30], "")
    numbers = np.arange(66) + jump * (np.arange(66) >= 20)
    assert find_gaps(replace(chain, numbers=numbers)) == [Gap(19, 4, exact=False)]


@given(st.sets(st.integers(0, 75), max_size=40))
def test_any_missing_residues_are_found(rows):
    gaps = find_gaps(without(sorted(rows)))
    assert "".join(gap.letters for gap in gaps) == "".join(UBIQUITIN[i] for i in sorted(rows))


def test_chains_are_named_by_the_header(munc18, examples):
    assert [chain.molecule for chain in munc18.chains] == ["UNC18", "SYNTAXIN1"]
    assert read_structure(examples / "4ZHL.cif.gz").chain("U").molecule.startswith("Urokinase")
    compound = ["COMPND    MOL_ID: 1;", "COMPND   2 MOLECULE: BETA-", "COMPND   3 LACTAMASE;"]
    assert alanines(*compound, "COMPND   4 CHAIN: B, A;").molecule == "BETA-LACTAMASE"
    assert alanines(*compound, "COMPND   4 CHAIN: B;").molecule == ""
