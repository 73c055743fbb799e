import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser

from awkward import FAR, analysed
from builders import atom, helix, pdb_bytes, peptide, residue
from foldlens.errors import FoldlensError
from foldlens.export.conversion import Converter
from foldlens.export.options import ExportOptions
from foldlens.export.writing import export
from foldlens.structure.reading import parse_structure, read_structure

NAMES = ["MET", "LYS", "PHE", "CRO", "VAL", "GLN", "ALA"]


def seqres(names, chain="A"):
    return f"SEQRES   1 {chain} {len(names):4d}  {' '.join(names)}"


def fluorescent():
    """A chromophore with no atom named CA in mid-chain, and a last residue that is only an N."""
    xyz = helix(7)
    return pdb_bytes(
        seqres(NAMES),
        *(residue(NAMES[at], at + 1, xyz[at]) for at in (0, 1, 2)),
        [
            atom(name, "CRO", 4, xyz[3] + at, record="HETATM")
            for at, name in enumerate(["N1", "C3"])
        ],
        *(residue(NAMES[at], at + 1, xyz[at]) for at in (4, 5)),
        atom("N", "ALA", 7, xyz[6]),
        "TER",
        atom("ZN", "ZN", 101, FAR, record="HETATM"),
        "END",
    )


def converted(structure, path, **options):
    analyses = [analysed(chain, [0] * len(chain)) for chain in structure.chains]
    return export(structure, analyses, path, ExportOptions(**options))[0]


def checked_block(path):
    """The file, once other readers have taken it and its keys have been followed."""
    MMCIFParser(QUIET=True).get_structure("", path)
    block = gemmi.cif.read(str(path)).sole_block()
    labels = list(block.find_values("_struct_asym.id"))
    assert sorted(labels) == sorted(set(block.find_values("_atom_site.label_asym_id")))
    assert all(map(str.isalnum, labels))
    listed = {tuple(x) for x in block.find("_entity_poly_seq.", ["entity_id", "num", "mon_id"])}
    tags = ["label_entity_id", "label_seq_id", "label_comp_id"]
    assert {tuple(x) for x in block.find("_atom_site.", tags) if x[1] != "."} <= listed
    return block


def places(block):
    return list(dict.fromkeys(block.find_values("_atom_site.label_seq_id")))


def test_a_residue_with_no_c_alpha_stays_in_its_chain(tmp_path):
    path = converted(parse_structure(fluorescent(), "x"), tmp_path / "x.cif")
    block = checked_block(path)
    assert places(block) == [*"1234567", "."]
    assert len(block.find_values("_struct_asym.id")) == 2
    back = converted(read_structure(path), tmp_path / "x.pdb")
    lines = back.read_text().splitlines()
    assert [line[17:26] for line in lines if line.startswith("TER")] == ["ALA A   7"]
    seen = PDBParser(QUIET=True).get_structure("", back).get_residues()
    assert [each.resname for each in seen] == [*NAMES, "ZN"]


@pytest.mark.parametrize("extension", ["pdb", "cif"])
def test_a_domains_file_keeps_its_chromophore(extension, tmp_path):
    structure = parse_structure(fluorescent(), "x")
    path = converted(structure, tmp_path / f"x.{extension}", per_domain=True)
    assert [each.name for each in gemmi.read_structure(str(path))[0][0]] == NAMES[:6]


def test_the_last_residue_of_2xhe_has_its_place(munc18, tmp_path):
    path = converted(munc18, tmp_path / "x.cif")
    block = checked_block(path)
    last = gemmi.read_structure(str(path))[0]["A"].get_polymer()[-1]
    assert (last.name, last.seqid.num, last.label_seq) == ("ALA", 617, 618)
    assert block.find_values("_entity.pdbx_description").str(0).upper() == "UNC18"


@pytest.mark.parametrize("name", ["_", " ", "#", "'", "$", "A"])
def test_any_name_of_a_ligands_chain_gives_sound_mmcif(name, tmp_path):
    ligands = [atom("FE", "HEM", n, (30, 9 * n, 0), chain=name, record="HETATM") for n in (21, 22)]
    structure = parse_structure(pdb_bytes(peptide(9), "TER", ligands, "END"), "x")
    for path in (converted(structure, tmp_path / each) for each in ("x.cif", "x.pml")):
        assert len(checked_block(path).find_values("_struct_asym.id")) == 3


@pytest.mark.parametrize(
    "header",
    [seqres(["GLY", "TRP"]), seqres(["TRP"] * 12), "SEQRES   1 A  4  MET ARG LYS GLN", "REMARK"],
    ids=["too short", "another protein", "off its columns", "none"],
)
def test_a_sequence_that_does_not_fit_gives_way_to_the_residues(header, tmp_path):
    names = ["MET", "ARG", "LYS", "GLN", "GLY", "SER"]
    text = pdb_bytes(header, peptide(names=names), peptide(3, 9, (0, 0, 14)), "END")
    block = checked_block(converted(parse_structure(text, "x"), tmp_path / "x.cif"))
    assert places(block) == [*"123456", "9", "10", "11"]


def test_a_mutation_does_not_cost_the_listed_sequence(tmp_path):
    listed = [
        "GLY",
        "MET",
        "ARG",
        "LYS",
        "GLN",
        "GLY",
        "SER",
        "TRP",
        "PHE",
        "TYR",
        "HIS",
        "ASP",
        "GLU",
    ]
    found = [*listed[1:5], "ALA", *listed[6:]]
    structure = parse_structure(pdb_bytes(seqres(listed), peptide(first=2, names=found)), "x")
    block = checked_block(converted(structure, tmp_path / "x.cif"))
    assert list(block.find_values("_entity_poly_seq.mon_id")) == ["GLY", *found]


def test_a_fault_of_ours_is_not_blamed_on_the_input(tmp_path, monkeypatch):
    monkeypatch.setattr(Converter, "pdb", lambda *_: b"CRYST1\n")
    structure = read_structure(converted(parse_structure(fluorescent(), "x"), tmp_path / "x.cif"))
    with pytest.raises(FoldlensError, match="through no fault of that file"):
        converted(structure, tmp_path / "x.pdb")


def test_the_reported_files_convert(shared, tmp_path):
    folder = shared / "awkward-files" / "reported"
    rows = [line.split("\t") for line in (folder / "expected.tsv").read_text().splitlines()]
    names = {row[0] for row in rows if "mmCIF" in row[1]}
    assert len(names) == 8
    for name in names:
        structure = read_structure(folder / name)
        path = converted(structure, tmp_path / "x.cif")
        checked_block(path)
        checked_block(converted(structure, tmp_path / "x.pml"))
        for new, old in zip(read_structure(path).chains, structure.chains, strict=True):
            np.testing.assert_allclose(new.ca, old.ca, atol=1e-3)


def test_models_that_are_other_molecules_stay_apart(tmp_path):
    models = [peptide(9), peptide(names=["GLY"] * 7, origin=FAR)]
    text = pdb_bytes(*([f"MODEL        {n}", *x, "ENDMDL"] for n, x in enumerate(models, 1)), "END")
    path = converted(parse_structure(text, "x"), tmp_path / "x.cif")
    checked_block(path)
    assert [(x.sequence, x.stored.chopping) for x in read_structure(path).chains] == [
        ("A" * 9, "1-9"),
        ("G" * 7, "1-7"),
    ]


def residues_by_chain(path):
    """As Biopython's strict readers see them, which gemmi must agree with."""
    parser = MMCIFParser(QUIET=True) if path.suffix == ".cif" else PDBParser(False, QUIET=True)
    found = {chain.id: len(chain) for chain in parser.get_structure("x", path)[0]}
    other = gemmi.read_structure(str(path))[0]
    assert sum(found.values()) == sum(map(len, other))
    return found


@pytest.mark.parametrize(("name", "names"), [("A", ["A", "A-2"]), ("", ["A", "B"])])
def test_chains_of_one_name_and_numbering_are_told_apart_in_mmcif(name, names, tmp_path):
    chains = [peptide(9, chain=name), "TER", peptide(8, origin=FAR, chain=name), "END"]
    path = converted(parse_structure(pdb_bytes(*chains), "x"), tmp_path / "x.cif")
    assert residues_by_chain(path) == dict(zip(names, (9, 8), strict=True))
    again = read_structure(path).chains
    assert [(a.key, a.stored.chopping) for a in again] == [(names[0], "1-9"), (names[1], "1-8")]


def test_solvent_whose_numbers_repeat_goes_on_under_another_name(tmp_path):
    waters = [
        atom("O", "HOH", number, np.add(FAR, 3 * at), record="HETATM")
        for at, number in enumerate([1, 2, 1, 2, 3])
    ]
    structure = parse_structure(pdb_bytes(peptide(9), "TER", waters, "END"), "x")
    assert residues_by_chain(converted(structure, tmp_path / "x.cif")) == {"A": 11, "A-2": 3}


@pytest.mark.parametrize("name", ["x.pdb", "x.cif"])
def test_a_simulated_dimer_leaves_as_two_named_chains(name, tmp_path):
    atoms = [
        f"{number:5d}ALA     CA    1" + "".join(f"{x:8.3f}" for x in xyz / 10)
        for origin in ((0, 0, 0), FAR)
        for number, xyz in enumerate(helix(9, origin), start=1)
    ]
    structure = parse_structure(pdb_bytes("dimer", "18", atoms, "0 0 0"), "x.gro")
    path = converted(structure, tmp_path / name)
    assert residues_by_chain(path) == {"A": 9, "B": 9}
    assert [a.stored.chopping for a in read_structure(path).chains] == ["1-9", "1-9"]


def test_a_bond_to_a_symmetry_mate_keeps_its_length(shared, tmp_path):
    path = shared / "awkward-files" / "1o1z.pdb"
    block = checked_block(converted(read_structure(path), tmp_path / "out.cif"))
    lengths = list(map(float, block.find_values("_struct_conn.pdbx_dist_value")))
    links = [line for line in path.read_text().splitlines() if line.startswith("LINK")]
    stated = [float(line[73:78]) for line in links]
    assert lengths == pytest.approx(stated, abs=0.01)
