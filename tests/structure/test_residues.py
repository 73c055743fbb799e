"""What counts as a residue and as a chain, one kind of awkward file at a time."""

import numpy as np
import pytest

from builders import atom, helix, pdb_bytes, peptide, residue
from foldlens.errors import FoldlensError
from foldlens.structure.reading import parse_structure

FAR = (40, 0, 0)


def read(*parts, **options):
    return parse_structure(pdb_bytes(*parts), "test.pdb", **options)


def sizes(*parts):
    return [(chain.name, len(chain)) for chain in read(*parts).chains]


def test_an_ensemble_gives_one_model_at_a_time():
    ensemble = ["MODEL 1", peptide(), "ENDMDL", "MODEL 2", peptide(origin=FAR), "ENDMDL"]
    first = read(*ensemble)
    assert (first.model_count, len(first.chain())) == (2, 6)
    assert first.reread(model=1).chain().ca - first.chain().ca == pytest.approx(
        np.tile(FAR, (6, 1))
    )
    with pytest.raises(FoldlensError, match="no model 3"):
        first.reread(model=2)


def test_end_parts_frames_but_not_joined_files():
    assert read(peptide(), "END", peptide(origin=FAR), "END").model_count == 2
    assert sizes(peptide(), "END", peptide(origin=FAR, chain="B"), "END") == [("A", 6), ("B", 6)]


@pytest.mark.parametrize("altlocs", ["AB", "12"])
@pytest.mark.parametrize("interleaved", [False, True])
def test_two_residue_types_at_one_position_are_one_residue(altlocs, interleaved):
    place = helix(4)[3]
    pair = [
        residue("PRO", 4, place, altloc=altlocs[0]),
        residue("SER", 4, place + 0.3, altloc=altlocs[1]),
    ]
    lines = np.ravel(pair, order="F" if interleaved else "C").tolist()
    chain = read(peptide(3), lines).chain()
    assert chain.sequence == "AAAP"
    assert len(chain.atoms.rows) == 16
    assert len(chain.origin.members()[0]) == 20


def test_a_loop_written_twice_is_one_loop():
    ca = helix(6)
    loops = [
        residue("GLY", i + 1, ca[i] + shift, altloc=altloc)
        for altloc, shift in (("A", 0), ("B", 2))
        for i in (2, 3)
    ]
    chain = read(peptide(2), *loops, residue("ALA", 5, ca[4]), residue("ALA", 6, ca[5])).chain()
    assert chain.labels == ("1", "2", "3", "4", "5", "6")
    assert chain.ca == pytest.approx(ca, abs=1e-3)
    assert np.bincount(chain.origin.members()[1]).tolist() == [4, 4, 8, 8, 4, 4]


def test_labels_keep_file_order():
    labels = [(-2, ""), (0, ""), (1, "X"), (2, "X"), (2, ""), (3, "B"), (3, "A"), (3, "")]
    lines = [
        atom(number=n, code=code, xyz=xyz) for (n, code), xyz in zip(labels, helix(8), strict=True)
    ]
    assert read(lines).chain().labels == ("-2", "0", "1X", "2X", "2", "3B", "3A", "3")


def test_modified_and_unnatural_residues_stay():
    ca = helix(5)
    names = ["ALA", "MSE", "SEP", "ZZZ", "GLY"]
    records = ["ATOM", "HETATM", "HETATM", "HETATM", "ATOM"]
    lines = [residue(names[i], i + 1, ca[i], record=records[i]) for i in range(5)]
    assert read(*lines).chain().sequence == "AMSXG"


def test_simulation_programs_names():
    names = ["NALA", "HSD", "HIE", "CYX", "LYSH", "HISE", "GLH", "CGLY"]
    caps = [atom("CA", "ACE", 0, (2.3, 0, -3.5))], [atom("CA", "NME", 9, helix(9)[8])]
    assert read(caps[0], peptide(names=names), caps[1]).chain().sequence == "AHHCKHEG"


def test_calcium_is_no_residue_and_a_left_aligned_ca_is():
    trace = [atom("CA  ", "GLY", i + 1, xyz) for i, xyz in enumerate(helix(5))]
    calcium = [atom("CA  ", name, 6 + i, helix(7)[5 + i]) for i, name in enumerate(["CA", "CAL"])]
    assert sizes(trace, calcium) == [("A", 5)]


@pytest.mark.parametrize(
    "ligand",
    [
        residue("GLU", 301, FAR, record="HETATM"),
        ["TER", *residue("GLU", 301, FAR)],
        residue("GLU", 1, FAR, chain="B"),
        ["TER", *peptide(2, 301, FAR, record="HETATM")],
        [atom("N", "DUM", 400 + i, (i, 0, 20), record="HETATM") for i in range(5)],
        [atom("OH2", "TIP3", n, FAR) for n in (9999, 0, 1, 2, "****", "271a")],
        [atom("P", "DA", 1, FAR, chain="B"), atom("C1'", "DA", 1, FAR, chain="B")],
    ],
    ids=["free", "after TER", "own chain", "dipeptide", "membrane", "solvent", "DNA"],
)
def test_what_is_not_protein_is_left_out(ligand):
    assert sizes(peptide(), ligand) == [("A", 6)]


def test_blank_chains_told_apart_by_segment():
    parts = [peptide(chain="", segment="PROA"), peptide(4, origin=FAR, chain="", segment="PROB")]
    assert sizes(*parts) == [("PROA", 6), ("PROB", 4)]
    assert read(*parts).needs_segments
    assert sizes(peptide(chain="", segment="4AKE")) == [("", 6)]


@pytest.mark.parametrize(("between", "first"), [("TER", 1), ("TER", 7), ([], 1)])
def test_blank_chains_told_apart_by_ter_or_restart(between, first):
    structure = read(peptide(chain=""), between, peptide(4, first, FAR, chain=""))
    assert [(c.name, c.key, len(c)) for c in structure.chains] == [("", "#1", 6), ("", "#2", 4)]
    assert len(structure.chain("#2")) == 4


def test_a_named_chain_goes_on_after_a_ter_at_a_gap():
    assert sizes(peptide(), "TER", peptide(4, 20, (9, 0, 0))) == [("A", 10)]


def test_domains_in_the_segment_column_do_not_split_a_chain():
    parts = [peptide(chain="", segment="D1"), peptide(4, 20, (9, 0, 0), chain="", segment="D2")]
    assert sizes(*parts) == [("", 10)]


def test_legacy_text_after_column_72():
    lines = [f"{line[:72]}1ABC{index:>4}" for index, line in enumerate(peptide(chain=""))]
    assert sizes(lines) == [("", 6)]


def test_large_residue_numbers():
    for written in (["9998", "9999", "A000", "A001"], [9998, 9999, 10000, 10001]):
        lines = [atom(number=n, xyz=xyz) for n, xyz in zip(written, helix(4), strict=True)]
        assert read(lines).chain().labels == ("9998", "9999", "10000", "10001")


def test_two_letter_chain_names():
    assert sizes(peptide(chain="AA"), peptide(4, origin=FAR, chain="BA")) == [("AA", 6), ("BA", 4)]


def test_hydrogens_appended_later_join_their_residue_but_are_not_heavy():
    chain = read(peptide(3), atom("HA", number=1), atom("1HB", number=2)).chain()
    assert np.bincount(chain.origin.members()[1]).tolist() == [5, 5, 4]
    assert set(chain.atoms.names) == {"N", "CA", "C", "CB"}


def test_a_part_of_a_chain_keeps_its_labels_and_atoms(munc18):
    chain = munc18.chain("A")
    part = chain.take(np.r_[10:20, 300:310])
    assert part.labels == chain.labels[10:20] + chain.labels[300:310]
    assert np.array_equal(part.atoms.xyz[part.atoms.names == "CA"], part.ca)
    assert part.has_side_chains
    assert not read(peptide(names=["LEU"] * 5)).chain().has_side_chains


def test_choosing_a_chain_names_those_there_are(munc18):
    with pytest.raises(FoldlensError, match="no protein chain Z; it has A, B"):
        munc18.chain("Z")
    with pytest.raises(FoldlensError, match="several chains"):
        munc18.chain()


def terminated(count=6, **fields):
    last = fields.get("first", 1) + count - 1
    oxygen = atom("OXT", "ALA", last, (0, 2, 9), chain=fields.get("chain", "A"))
    return [*peptide(count, **fields), oxygen]


def test_a_terminal_oxygen_ends_a_chain_as_ter_does():
    second = {"first": 7, "origin": FAR}
    assert sizes(terminated(chain=""), peptide(chain="", **second)) == [("", 6), ("", 6)]
    assert sizes(terminated(), peptide(**second)) == [("A", 6), ("A", 6)]
    assert sizes(terminated(), peptide(first=20, origin=FAR)) == [("A", 12)]  # a capped gap
    assert sizes(terminated(), residue("GLU", 301, FAR)) == [("A", 6)]


def test_a_lone_residue_after_a_gap_is_in_its_chain():
    assert sizes(peptide(), residue("GLU", 12, FAR), "TER") == [("A", 7)]


def test_free_amino_acids_with_a_chain_name_of_their_own_are_no_chain():
    free = [residue("TRP", n, (40, 15 * n, 0), chain="B") for n in range(1, 12)]
    assert sizes(peptide(), "TER", *free) == [("A", 6)]


def test_a_bound_dipeptide_needs_no_ter_before_it():
    assert sizes(peptide(), peptide(2, 301, FAR, record="HETATM")) == [("A", 6)]
