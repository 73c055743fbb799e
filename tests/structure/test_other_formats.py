"""What simulation programs, Foldcomp and predictors with long names write."""

import gzip
import sys

import gemmi
import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from builders import atom, helix, pdb_bytes, peptide, trace_bytes
from foldlens.errors import Cancelled, FoldlensError
from foldlens.structure.readers import cif_tables
from foldlens.structure.reading import parse_structure


def read(*parts, **options):
    return parse_structure(pdb_bytes(*parts), "x", **options)


def gro(ca, decimals=3, box="9.0 9.0 9.0", first=1):
    width = decimals + 5
    lines = [
        f"{first + i:5d}LYSH    CA{i + 1:5d}" + "".join(f"{x:{width}.{decimals}f}" for x in xyz)
        for i, xyz in enumerate(ca / 10)
    ]
    water = f"{0:5d}SOL     OW99999" + 3 * f"{1:{width}.{decimals}f}" + "  0.1000 -0.2000  0.3000"
    return ["Protein in water t= 0.0", str(len(ca) + 1), *lines, water, box]


@pytest.mark.parametrize(("decimals", "first"), [(3, 1), (5, 99_900)])
def test_gromacs(decimals, first):
    chain = read(gro(helix(30), decimals, first=first)).chain()
    assert (chain.sequence, chain.label(0)) == ("K" * 30, str(first))
    assert chain.ca == pytest.approx(helix(30), abs=0.006)


def test_gromacs_frames_boxes_and_damage():
    assert read(gro(helix(30)), gro(helix(30) * 1.02)).model_count == 2
    slanted = read(gro(helix(30), box="6 5.196152 7 0 0 3 0 0 0"))
    assert slanted.source.cell == pytest.approx((60, 60, 70, 90, 90, 60))
    assert "periodic box" in read(gro((helix(30) + 70) % 90)).chain().problem
    with pytest.raises(FoldlensError, match="truncated or damaged GROMACS"):
        read(gro(helix(30))[:-5])


@pytest.mark.parametrize("chain", ["", "B", "PROA"])
@pytest.mark.parametrize("between", [" ", "   ", "\t"])
def test_pqr_with_any_spacing(chain, between):
    ca = helix(6, (-200, 0, 0))
    rows = [
        [
            "ATOM",
            str(i),
            "CA",
            "HSD",
            chain,
            str(998 + i),
            *(f"{x:.4f}" for x in xyz),
            "0.0700",
            "2.2750",
        ]
        for i, xyz in enumerate(ca)
    ]
    found = read([between.join(row) for row in rows]).chain()
    assert (found.name, found.sequence, found.label(-1)) == (chain, "H" * 6, "1003")
    assert found.ca == pytest.approx(ca, abs=1e-3)
    assert not found.b_factors.any()


def test_a_charge_and_a_radius_in_columns_are_no_occupancy_and_b():
    records = read([line[:54] + " -0.3000 1.8500" for line in peptide()]).source.records
    assert {*records.occupancy.tolist(), *records.b_factor.tolist()} == {b"  1.00", b"  0.00"}


@pytest.mark.parametrize("name", ["AB", "ABL", "A1", "heavy"])
def test_a_long_chain_name_pushes_the_columns(name):
    lines = [line[:21] + name + line[22:] for line in peptide(first=997, b=88.5, element="C")]
    structure = read(lines, peptide(4, origin=(30, 0, 0), chain="B"), "END")
    assert [(a.key, a.label(-1)) for a in structure.chains] == [(name, "1002"), ("B", "4")]
    assert structure.chains[0].ca == pytest.approx(helix(6), abs=1e-3)
    assert set(structure.chains[0].b_factors) == {88.5}


@pytest.mark.parametrize("chain", ["A", ""])
def test_a_fifth_digit_of_a_number_or_a_sixth_of_a_serial_pushes_the_columns(chain):
    lines = [atom(number=1, xyz=xyz, chain=chain) for xyz in helix(6)]
    lines = [
        f"{line[:6]}{99_997 + i}{line[11:22]}{9_998 + i}{line[26:]}" for i, line in enumerate(lines)
    ]
    found = read(lines, "END").chain(chain)
    assert found.numbers.tolist() == list(range(9_998, 10_004))
    assert found.ca == pytest.approx(helix(6), abs=1e-3)


ENTRY = ["EXPDTA    X-RAY DIFFRACTION", "SEQRES   1 A    8  ALA ALA ALA ALA ALA ALA ALA ALA"]


@pytest.mark.parametrize(
    "lines",
    [
        peptide(8),
        [*peptide(6), atom("OXT", number=6)],
        ["REMARK 465     ALA A     7", "REMARK 465     ALA A     8", *peptide(6)],
        [*peptide(6), atom("O", "HOH", 101, record="HETATM")],
    ],
    ids=["all listed", "OXT", "missing tail", "water"],
)
def test_a_whole_entry_needs_no_end_line(lines):
    assert len(read(ENTRY, lines).chain()) >= 6
    with pytest.raises(FoldlensError, match="truncated"):
        read(ENTRY, "SEQRES   1 B    2  ALA ALA", lines)


def test_an_ensemble_with_no_end_line_must_have_a_whole_last_model():
    first = ["MODEL 1", *peptide(8), "ENDMDL", "MODEL 2"]
    assert read(ENTRY, first, peptide(8)).model_count == 2
    with pytest.raises(FoldlensError, match="truncated"):
        read(ENTRY, first, peptide(5))


@pytest.mark.parametrize(("length", "scale"), [(3, 0.7), (40, 0.83)])
def test_unrefined_fragments_are_no_problem(length, scale):
    assert parse_structure(trace_bytes(helix(length) * scale), "x").chain().problem is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("MMTF", msgpack.packb({"mmtfVersion": "1.0.0", "numAtoms": 0})),
        ("PDBML", gzip.compress(b'<?xml version="1.0"?>\n<PDBx:datablock datablockName="1ABC">')),
    ],
    ids=["MMTF", "PDBML"],
)
def test_a_format_that_is_not_read_is_named(name, content):
    with pytest.raises(FoldlensError, match=f"it is {name}, .* use the entry's mmCIF"):
        parse_structure(content, "x")


def test_foldcomp(examples, monkeypatch):
    foldcomp = pytest.importorskip("foldcomp")
    lines = gzip.decompress((examples / "2XHE.pdb.gz").read_bytes()).decode().splitlines()
    lines = [a for a in lines if a[:4] + a[21:22] == "ATOMA" and 10 <= int(a[22:26]) < 70]
    packed, original = foldcomp.compress("x", "\n".join(lines)), read(lines).chain()
    for entry in (packed, packed + b"\0"):
        chain = parse_structure(entry, "x").chain()
        assert (chain.labels, chain.sequence) == (original.labels, original.sequence)
        assert np.abs(chain.ca - original.ca).max() < 0.5
    for content, cause in ((packed[:-30], "truncated"), (2 * packed, "a Foldcomp database")):
        with pytest.raises(FoldlensError, match=cause):
            parse_structure(content, "x")
    monkeypatch.setitem(sys.modules, "foldcomp", None)
    with pytest.raises(FoldlensError, match=r"pip install 'foldlens\[foldcomp\]'"):
        parse_structure(packed, "x")


VALUES = ["1", "-12.345", "?", ".", "A_2", "O5'", '"O5\'"', "'N'", "a_value_of_many_letters", "'é'"]
AWKWARD = ["'two words'", "x # a comment\n", "\n;text\n_x.y\n;\n", "''", "a#b"]


@given(
    st.lists(st.sampled_from(VALUES), min_size=30, max_size=90),
    st.lists(st.sampled_from(AWKWARD), max_size=1),
    st.lists(st.sampled_from([" ", "  \t", "\n", "\r\n"]), min_size=1, max_size=5),
    st.sampled_from(["", "\n#\n", "\n# \n_b.c 1\n", "\nloop_\n_b.c\n1\n", "\ndata_y\n_b.c 1"]),
    st.randoms(use_true_random=True),
)
def test_long_tables_are_cut_as_gemmi_cuts_them(values, awkward, spaces, after, random):
    values = (awkward + values)[: len(values) // 3 * 3]
    random.shuffle(values)
    body = "".join(value + random.choice([*spaces, "\n"]) for value in values)
    text = f"data_x\nloop_\n_a.x\n_a.Y\n_a.z\n{body}{after}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cif_tables, "_LONG_TABLE", 10)
        patch.setattr(cif_tables, "_CHUNK", 150)
        ours = cif_tables.CifTables(text.encode()).columns("_a.", ["z", "y", "absent"])
    block = gemmi.cif.read_string(text)[0]
    assert {tag: [each.decode() for each in column] for tag, column in ours.items()} == {
        tag: [a if a in "?." else gemmi.cif.as_string(a) for a in block.find_values(f"_a.{tag}")]
        for tag in "zy"
    }


@pytest.mark.parametrize("name", ["2XHE.pdb.gz", "7CFN.cif.gz"])
def test_reading_reports_progress_and_can_be_cancelled(examples, name):
    data, shares = (examples / name).read_bytes(), []
    parse_structure(data, name, progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert shares[0] < 0.3 < 0.7 < shares[-1] <= 1

    def cancel(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        parse_structure(data, name, progress=cancel)


def test_gromacs_repeats_a_number_for_each_insertion_code():
    title, count, *atoms, box = gro(helix(8))
    numbers = [51, 52, 52, 53, 53, 53, 54, 55, 56]
    lines = [f"{number:5d}{line[5:]}" for number, line in zip(numbers, atoms, strict=True)]
    chain = read(title, count, lines, box).chain()
    assert chain.labels == ("51", "52", "52A", "53", "53A", "53B", "54", "55")


def test_later_data_blocks_are_not_dropped_in_silence():
    built = gemmi.read_pdb_string(pdb_bytes(peptide()).decode())
    block = built.make_mmcif_document().as_string().partition("\n")[2]
    structure = parse_structure(f"data_a\n{block}data_b\n{block}data_c\n_a.b 1\n".encode(), "x")
    assert "holds 2 structures" in structure.refusals[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"data_1ABC":{"atom_site":{}}}', "mmJSON"),
        (
            b"@<TRIPOS>MOLECULE\nx\n@<TRIPOS>ATOM\n 2 CA 1.0 2.0 3.0 C.3 1 ALA1\n",
            "MOL2.*save it as",
        ),
        (b"{\n s_m_m2io_version\n :::\n", "Maestro"),
        (b"* title\n*\n 9 EXT\n    1    1 ALA  N 1.0 2.0 3.0\n", "CHARMM"),
        (pdb_bytes("REMARK", peptide()).decode().encode("utf-16"), "UTF-16.*UTF-8"),
        (b"\x1f\x9d\x90HEADER", "gunzip"),
        (pdb_bytes([atom("BB", number=n, xyz=(4 * n, 0, 0)) for n in range(9)]), "coarse-grained"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_read_is_named_with_a_way_out(content, words):
    with pytest.raises(FoldlensError, match=words):
        parse_structure(content, "x")
