"""Each format against gemmi and Biopython, and files that are damaged or too large."""

import csv
import gzip
import io
import tarfile

import gemmi
import msgpack
import numpy as np
import pytest
from Bio.PDB import PDBParser
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import atom, helix, pdb_bytes, peptide, trace_bytes
from foldlens.errors import FoldlensError
from foldlens.structure.readers import binary_cif
from foldlens.structure.reading import from_biopython, parse_structure, read_structure


def mmcif_bytes(chain="A", author=True):
    columns = ["label_atom_id", "label_comp_id", "label_asym_id", "label_seq_id"]
    columns += ["Cartn_x", "Cartn_y", "Cartn_z"] + ["auth_asym_id", "auth_seq_id"] * author
    rows = [
        f"CA ALA Q {i + 1} {x:.3f} {y:.3f} {z:.3f}" + f" {chain} {i - 3}" * author
        for i, (x, y, z) in enumerate(helix(6))
    ]
    return pdb_bytes("# made up", "data_x", "loop_", [f"_atom_site.{c}" for c in columns], rows)


def binary_cif_bytes():
    def encoded(values, dtype, code, *steps):
        data = np.array(values, dtype=dtype).tobytes()
        return {"data": data, "encoding": [*steps, {"kind": "ByteArray", "type": code}]}

    def repeated(word):
        indices, offsets = (
            encoded([0, 6], "<i4", 3, {"kind": "RunLength"}),
            encoded([0, len(word)], "<u1", 4),
        )
        step = {"kind": "StringArray", "stringData": word, "dataEncoding": indices["encoding"]}
        step |= {"offsets": offsets["data"], "offsetEncoding": offsets["encoding"]}
        return {"data": indices["data"], "encoding": [step]}

    packed = {"kind": "IntegerPacking", "isUnsigned": False}
    columns = {"label_atom_id": repeated("CA"), "label_comp_id": repeated("GLY")}
    columns["auth_asym_id"] = repeated("B")
    columns["auth_seq_id"] = encoded(
        [0, 1, 1, 127, 73, 1, 1], "<i1", 1, {"kind": "Delta", "origin": -2}, packed
    )
    for axis, values in zip("xyz", helix(6).T, strict=True):
        fixed = {"kind": "FixedPoint", "factor": 1000}
        columns[f"Cartn_{axis}"] = encoded(np.round(values * 1000), "<i4", 3, fixed)
    table = [{"name": name, "data": data} for name, data in columns.items()]
    category = {"name": "_atom_site", "rowCount": 6, "columns": table}
    return msgpack.packb({"dataBlocks": [{"header": "x", "categories": [category]}]})


@pytest.mark.parametrize("name", ["2XHE.pdb.gz", "1A8O.pdb.gz"])
@pytest.mark.parametrize("as_mmcif", [False, True])
def test_real_files_agree_with_gemmi(examples, name, as_mmcif):
    theirs = gemmi.read_structure(str(examples / name))
    theirs.setup_entities()
    theirs.assign_label_seq_id()
    data = (
        theirs.make_mmcif_document().as_string().encode()
        if as_mmcif
        else (examples / name).read_bytes()
    )
    ours = parse_structure(data, name)
    theirs.remove_alternative_conformations()
    assert [chain.name for chain in ours.chains] == [chain.name for chain in theirs[0]]
    for chain in ours.chains:
        polymer = [each for each in theirs[0][chain.name].get_polymer() if each.get_ca()]
        assert chain.labels == tuple(str(residue.seqid) for residue in polymer)
        heavy = [a.pos.tolist() for residue in polymer for a in residue if not a.is_hydrogen()]
        assert chain.atoms.xyz == pytest.approx(np.array(heavy))


def test_biopython_objects(examples):
    text = gzip.decompress((examples / "1A8O.pdb.gz").read_bytes()).decode()
    theirs = PDBParser(QUIET=True).get_structure("1A8O", io.StringIO(text))
    expected = read_structure(examples / "1A8O.pdb.gz").chain()
    for entity in (theirs, theirs[0]["A"]):
        chain = from_biopython(entity).chain()
        assert (chain.labels, chain.sequence) == (expected.labels, expected.sequence)


def test_mmcif_prefers_author_columns_and_does_without():
    chain = parse_structure(mmcif_bytes("'heavy chain-2'"), "x").chain()
    assert (chain.name, chain.labels[0]) == ("heavy chain-2", "-3")
    chain = parse_structure(mmcif_bytes(author=False), "x").chain()
    assert (chain.name, chain.labels[0]) == ("Q", "1")


def test_binary_cif_is_read_in_steps_that_can_be_cancelled(monkeypatch):
    whole, steps = binary_cif.to_text(binary_cif_bytes()), []
    monkeypatch.setattr(binary_cif, "_ROWS", 1)
    assert binary_cif.to_text(binary_cif_bytes(), lambda *step: steps.append(step)) == whole
    assert len(set(steps)) > 3 and steps[-1][0] == steps[-1][1]


def test_binary_cif():
    chain = parse_structure(binary_cif_bytes(), "x").chain("B")
    assert chain.labels == ("-2", "-1", "0", "200", "201", "202")
    assert chain.ca == pytest.approx(helix(6), abs=1e-3)


@pytest.mark.parametrize("name", ["d1abca_", "X.PDB", "wrong.cif", "é β 1.pdb.gz"])
@pytest.mark.parametrize("content", [pdb_bytes(peptide()), mmcif_bytes()], ids=["pdb", "mmcif"])
def test_name_line_ends_and_packing_do_not_matter(tmp_path, name, content):
    for saved in (
        content.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + content,
        gzip.compress(content),
    ):
        (tmp_path / name).write_bytes(saved)
        assert read_structure(tmp_path / name).chain().ca == pytest.approx(helix(6), abs=1e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (tarfile.TarInfo("a.pdb").tobuf() + pdb_bytes(peptide()), "tar archive"),
        (b"<html>Not found</html>", "no atoms"),
        (pdb_bytes(peptide())[:-40], "truncated"),
        (
            pdb_bytes("EXPDTA    X-RAY DIFFRACTION", "SEQRES   1 A   99  ALA", peptide()),
            "truncated",
        ),
        (mmcif_bytes()[:-12], "truncated"),
        (binary_cif_bytes()[:-20], "truncated"),
        (gzip.compress(pdb_bytes(peptide()))[:-20], "truncated"),
        (pdb_bytes(atom("O", "HOH")), "no protein"),
        (trace_bytes(helix(6) * [1, 1, np.nan]), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_sentence_with_its_name_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.pdb"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(FoldlensError, match=rf"^[^\n]*bad\.pdb [^\n]*{cause}[^\n]*\.$"):
        read_structure(path)


IRREGULAR = [
    pdb_bytes([line[:21] + "ABL" + line[22:] for line in peptide()]),
    pdb_bytes([" ".join(line.split()) for line in peptide()]),
    pdb_bytes("MODEL 1", peptide(2), "ENDMDL", "MODEL 2", peptide(3, origin=(9, 0, 0))),
    pdb_bytes(
        "title",
        "2",
        *(f"{n:5}LYS     CA{n:5}   {n * 0.38:.3f}   0.000   0.000" for n in (1, 2)),
        "3 3 3",
    ),
]


@settings(max_examples=600)
@given(
    st.sampled_from([pdb_bytes(peptide(b=80)), mmcif_bytes(), binary_cif_bytes(), *IRREGULAR]),
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 9),
            st.binary(max_size=3)
            | st.sampled_from([b"\n", b" ", b"?", b"-", b"nan", b"1e99", b"\nTER\n"]),
        ),
        max_size=5,
    ),
)
def test_a_mutated_file_gives_a_result_or_our_own_error(content, edits):
    for place, removed, added in edits:
        at = int(place * len(content))
        content = content[:at] + added + content[at + removed :]
    try:
        chains = parse_structure(content, "mutated").chains
        atoms = [chain.atoms for chain in chains]
    except FoldlensError:
        return
    for chain, own in zip(chains, atoms, strict=True):
        assert len(chain.labels) == len(chain.sequence) == len(np.unique(own.rows))
        assert np.isfinite(own.xyz).all()


def test_the_sample_of_awkward_files(shared):
    folder = shared / "awkward-files"
    with (folder / "expected.tsv").open() as table:
        expected = {row[0]: row[1] for row in list(csv.reader(table, delimiter="\t"))[1:]}
    found = {}
    for name in [name for name in expected if ".json" not in name and ".npz" not in name]:
        try:
            structure = read_structure(folder / name)
        except FoldlensError as error:
            found[name] = "none" if "no protein" in str(error) else str(error)
            continue
        assert not structure.refusals
        assert not any(chain.problem for chain in structure.chains)
        found[name] = " ".join(f"{chain.name or '_'}:{len(chain)}" for chain in structure.chains)
    assert len(found) == 25
    assert found == {name: expected[name] for name in found}


def with_ligands(columns, own_place):
    """A protein, then a tripeptide that is three ligands, as the wwPDB or PyMOL writes them."""
    tags = "group_PDB label_atom_id label_comp_id Cartn_x Cartn_y Cartn_z label_asym_id"
    places = np.vstack([helix(6), helix(3, (40, 0, 0))])
    rows = []
    for number, (x, y, z) in enumerate(places, start=1):
        free = number > 6
        start = f"{'HETATM' if free else 'ATOM'} CA ALA {x:.3f} {y:.3f} {z:.3f}"
        labels = f"{'BCD'[number - 7]} ." if free and not own_place else f"A {number}"
        rows.append(f"{start} {labels}" + f" A {number}" * bool(columns))
    names = [f"_atom_site.{tag}" for tag in f"{tags} label_seq_id {columns}".split()]
    return pdb_bytes("data_x", "loop_", names, rows)


@pytest.mark.parametrize("columns", ["auth_asym_id auth_seq_id", ""])
def test_amino_acids_outside_the_sequence_are_ligands(columns):
    assert len(parse_structure(with_ligands(columns, own_place=False), "x").chain()) == 6


def test_pymol_gives_ligands_a_place_in_the_sequence():
    text = with_ligands("auth_asym_id auth_seq_id", own_place=True)
    dipeptide = b"".join(text.splitlines(keepends=True)[:-1])
    assert len(parse_structure(dipeptide, "x").chain()) == 6


def test_an_archive_mmcif_cut_at_a_lines_end_is_truncated(examples):
    text = gzip.decompress((examples / "4ZHL.cif.gz").read_bytes())
    cut = text[: text.index(b"ATOM   1000 ")]
    with pytest.raises(FoldlensError, match="truncated"):
        parse_structure(cut, "x")
    assert len(parse_structure(cut + b"#\n", "x").source.records.name) == 999


def test_a_prediction_from_an_archive_cut_at_a_lines_end_is_truncated():
    header = ["DBREF  XXXX A    1     6  UNP    P00000", "SEQRES   1 A    6  ALA ALA ALA"]
    with pytest.raises(FoldlensError, match="truncated"):
        parse_structure(pdb_bytes(header, peptide(3)), "x")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rfdiffusion_tetramer_target.pdb.gz", [65, 110, 110, 110, 110]),
        ("gromacs_O1_O2_three_peptides.pdb", [26, 26, 26]),
        ("stale_seqres_merged_chain.pdb.gz", [144, 276, 100, 9]),
        ("assembly_1ctf.pdb1", [68, 68]),
        ("convert2pdb_three_proteins.pdb", [145, 151, 147]),
        ("modelangelo_fragments.cif", [47, 3, 2, 3]),
        ("boltz_chain_ABL.pdb", [111]),
        ("no_END_1EGL.pdb.gz", [70]),
        ("1aki.gro", [129]),
        ("adk_whitespace.pqr", [214]),
        ("af3_zst/job_model.cif.zst", [148, 28]),
    ],
)
def test_the_files_that_users_reported(shared, name, expected):
    chains = read_structure(shared / "awkward-files" / "reported" / name).chains
    assert [(len(chain), chain.problem) for chain in chains] == [(n, None) for n in expected]
