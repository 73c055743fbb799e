"""Which of a folder's files are structures."""

import bz2
import gzip

import pytest

from builders import pdb_bytes, peptide
from foldlens.structure.formats import file_stem, is_structure_file

ATOMS = pdb_bytes(peptide())


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        *((name, b"", True) for name in ("a.pdb1.gz", "a.CIF.zst", "a.gro", "a.fcz", "a.mmtf")),
        ("a.cif.lz4", b"\x04\x22\x4d\x18", True),
        ("d1abca_", ATOMS, True),
        ("model.txt", ATOMS, True),
        ("model.bz2", bz2.compress(ATOMS), True),
        ("unpacked.gz", ATOMS, True),
        ("frame", b"title\n 1\n    1LYS      N    1   3.536   2.234  -1.198\n", True),
        ("charges", b"ATOM 1 N MET 1 -11.921 26.307 10.410 -0.3000 1.8500\n", True),
        ("1abc.xml.gz", gzip.compress(b'<?xml version="1.0"?>\n<PDBx:datablock '), True),
        ("settings.xml", b'<?xml version="1.0"?>\n<a/>', False),
        ("pdb1abc.ent.Z", b"\x1f\x9d\x90", True),
        ("long_header", b"REMARK   3 refinement\n" * 4000 + ATOMS, True),
        ("protein.mol2", b"@<TRIPOS>MOLECULE\n@<TRIPOS>ATOM\n2 CA 1.0 2.0 3.0 C.3\n", True),
        ("ligand.mol2", b"@<TRIPOS>MOLECULE\n@<TRIPOS>ATOM\n2 C1 1.0 2.0 3.0 C.3\n", False),
        ("run.log", ATOMS, False),
        ("README", b"ATOM records hold the coordinates.\n", False),
        ("damaged.gz", b"\x1f\x8b nothing", False),
        ("empty", b"", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_name_or_content_tells(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    assert is_structure_file(tmp_path / name) is expected


def test_stems():
    names = ["a.b.cif.zst", "a.b.GRO", "a.b.xz", "a.b"]
    assert {file_stem(name) for name in names} == {"a.b"}
