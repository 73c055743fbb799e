"""Formats that are read by writing them as PDB first: GROMACS, PQR and Foldcomp."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from foldlens.errors import FoldlensError

_NUMBER = rb"(-?\d*\.\d+)"
_LOOSE_ATOM = re.compile(
    rb"(ATOM|HETATM)\s*\S+\s+(\S{1,4})\s+(\S{1,4})\s+(?:(\S+)\s+|([A-Za-z]))?(-?\d+)([A-Za-z]?)\s+"
    rb"%s\s*%s\s*%s(?:\s*%s\s+%s)?(?:\s+([A-Za-z]{1,2})\b)?" % ((_NUMBER,) * 5)
)
_NM = 10.0  # Å
_FOLDCOMP_HEADER = struct.Struct("<4sHHHHBc2xIccxxI48x")


def gro_as_pdb(text: bytes) -> bytes:
    """Each frame becomes a model. The format has no chains, so breaks must tell them apart."""
    lines, frames, at = text.rstrip().splitlines(), [], 0
    try:
        while at < len(lines):
            end = at + 2 + max(0, int(lines[at + 1]))
            box = [float(each) for each in lines[end].split()]
            frames.append((_gro_cell(box), list(_gro_atoms(lines[at + 2 : end]))))
            at = end + 1
    except (ValueError, IndexError) as error:
        raise FoldlensError("it is a truncated or damaged GROMACS file") from error
    written = [b"TITLE     " + lines[0].strip(), *frames[0][0]]
    for number, (_, atoms) in enumerate(frames, start=1):
        written += [b"MODEL %8d" % number, *atoms, b"ENDMDL"] if len(frames) > 1 else atoms
    return b"\n".join([*written, b"END\n"])


def _gro_atoms(lines: list[bytes]) -> Iterator[bytes]:
    """The distance between decimal points gives the width of a coordinate."""
    point = lines[0].index(b".", 20)
    width = lines[0].index(b".", point + 1) - point
    label, first_atom, repeats = b"", b"", 0
    for serial, line in enumerate(lines, start=1):
        xyz = [_NM * float(line[at : at + width]) for at in range(20, 20 + 3 * width, width)]
        name, number = line[10:15].strip(), int(line[:5])
        if line[:10] != label or name == first_atom:
            # The format has no insertion codes, so an antibody's 52 and 52A are both 52.
            repeats = repeats + 1 if line[:5] == label[:5] and number < 10_000 else 0
            label, first_atom = line[:10], name
        code = bytes([ord("A") + repeats - 1]) if 0 < repeats <= 26 else b""
        yield _atom_line(serial, name, line[5:10].strip(), number, xyz, code=code)


def _gro_cell(box: list[float]) -> list[bytes]:
    xx, yy, zz, xy, xz, yx, yz, zx, zy = box if len(box) > 3 else [*box, *[0.0] * 6]
    edges = _NM * np.array([[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]])
    lengths = np.linalg.norm(edges, axis=1)
    if not (lengths > 0).all():
        return []
    a, b, c = edges / lengths[:, None]
    angles = np.degrees(np.arccos(np.clip([b @ c, a @ c, a @ b], -1, 1)))
    return [b"CRYST1%9.3f%9.3f%9.3f%7.2f%7.2f%7.2f P 1           1" % (*lengths, *angles)]


def loose_as_pdb(text: bytes) -> bytes | None:
    """Atom lines whose fields are parted by spaces, as in PQR, or None if some are not even so."""
    lines, serial = text.splitlines(), 0
    for at, line in enumerate(lines):
        if not line.startswith((b"ATOM", b"HETATM")):
            continue
        if (found := _LOOSE_ATOM.match(line)) is None:
            return None
        kind, name, residue, chain, glued, number, code, *xyz, fourth, fifth, element = (
            found.groups(b"")
        )
        # Occupancy and B have two decimals. A charge and a radius have more, and are no B.
        has_b = fifth and len(fourth.partition(b".")[2]) <= 2 and 0 <= float(fourth) <= 1
        tail = (float(fourth), float(fifth)) if has_b else (1.0, 0.0)
        serial += 1
        place = [float(each) for each in xyz]
        written = _atom_line(serial, name, residue, int(number), place, chain or glued, code, tail)
        lines[at] = kind.ljust(6) + written[6:] + (element.upper().rjust(12) if element else b"")
    return b"\n".join([*lines, b""])


def _atom_line(
    serial: int,
    name: bytes,
    residue: bytes,
    number: int,
    xyz: list[float],
    chain: bytes = b"",
    code: bytes = b"",
    occupancy_and_b: tuple[float, float] = (1.0, 0.0),
) -> bytes:
    """A fifth digit spills into the insertion code, and a long chain name pushes the rest right."""
    residue_and_chain = residue[:4].rjust(3).ljust(4) + chain.ljust(1)
    atom = name[:4] if len(name) > 3 else b" " + name
    label = b"%4d%s" % (number, code)
    start = b"ATOM  %5d %-4s %s%-5s   " % (serial % 100_000, atom, residue_and_chain, label)
    return start + b"%8.3f%8.3f%8.3f%6.2f%6.2f" % (*xyz, *occupancy_and_b)


def foldcomp_as_pdb(data: bytes) -> bytes:
    """One compressed model, through its makers' package."""
    _check_foldcomp(data)
    try:
        import foldcomp
    except ImportError as error:
        raise FoldlensError(
            "it is a Foldcomp file, which needs an extra: pip install 'foldlens[foldcomp]'"
        ) from error
    try:
        return f"{foldcomp.decompress(data)[1]}END\n".encode()
    except (foldcomp.error, ValueError) as error:
        raise FoldlensError("it is a truncated or damaged Foldcomp file") from error


def _check_foldcomp(data: bytes) -> None:
    """The package trusts the header's counts, and crashes the process if they are wrong."""
    damaged = FoldlensError("it is a truncated or damaged Foldcomp file")
    if len(data) < _FOLDCOMP_HEADER.size:
        raise damaged
    _, residues, _, _, _, anchors, _, torsions, _, _, title = _FOLDCOMP_HEADER.unpack_from(data)
    # An anchor is an index and three atoms. Then come OXT, eight bytes a residue, the side chains'
    # torsions, and the B column with its scale.
    size = _FOLDCOMP_HEADER.size + 40 * anchors + title + 13 + 9 * residues + torsions + 8
    if len(data) < size or anchors < 2:
        raise damaged
    if data[size:].lstrip(b"\0").startswith(b"FCMP"):
        raise FoldlensError("it is a Foldcomp database, which needs its .index file beside it")
