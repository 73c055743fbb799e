"""The PDB format, as wwPDB, simulation programs and predictors write it."""

import re

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Mask
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import spell
from foldlens.structure.confidence import PREDICTORS, is_experimental
from foldlens.structure.records import AtomRecords, Molecule, Source, Texts

MAX_LINES = 7_000_000
_WIDTH = 80
_BLANK = ord(" ")
_END_OF_COORDINATES = 54
_COMMON_RESIDUES = [b"ALA", b"GLY", b"LEU", b"SER", b"VAL", b"UNK"]
_SEQRES = re.compile(r"\nSEQRES *\d+ +(?:(\S{1,4}?) *)??\d+ +([A-Za-z].*|\d\w*[A-Z].*)")
_LINE_NUMBER = re.compile(r" \d\w{3}[ \dA-Z][ \d]{2}\d\s*$")  # columns 73-80 before 1996

Grid = NDArray[np.uint8]


def read_pdb(text: bytes) -> Source:
    """Read PDB text."""
    if len(text) > MAX_LINES and max(text.count(b"\n"), text.count(b"\r")) > MAX_LINES:
        raise FoldlensError(f"it is over the limit of {MAX_LINES:,} lines")
    lines = text.splitlines()
    grid = np.array(lines, dtype=f"S{_WIDTH}").view(np.uint8).reshape(-1, _WIDTH)
    np.maximum(grid, _BLANK, out=grid)
    kinds = _columns(grid, 0, 4)
    atom_lines = np.flatnonzero((kinds == b"ATOM") | (kinds == b"HETA"))
    if not len(atom_lines):
        raise FoldlensError("it holds no atoms in PDB, mmCIF or BinaryCIF format")
    header = b"\n".join(lines[: atom_lines[0]]).decode(errors="replace")
    if atom_lines[-1] == len(lines) - 1 and _is_cut_short(text, lines, header):
        raise FoldlensError("it is truncated: it stops among its atoms, with no END line")
    method = _record(header, "EXPDTA")
    title = _record(header, "TITLE")
    refined = re.search(r"^REMARK   2 RESOLUTION\. +\d", header, re.MULTILINE) is not None
    return Source(
        format="pdb",
        text=text,
        records=_atom_records(grid, kinds, atom_lines),
        title=title,
        molecules=_molecules(header),
        cell=_cell(header),
        experimental=refined or is_experimental(method),
        predicted=PREDICTORS.search(header) is not None,
    )


def _columns(grid: Grid, start: int, stop: int) -> Texts:
    return np.ascontiguousarray(grid[:, start:stop]).view(f"S{stop - start}")[:, 0]


def _words(grid: Grid, start: int, stop: int) -> Texts:
    return np.strings.strip(_columns(grid, start, stop))


def _atom_records(grid: Grid, kinds: Texts, atom_lines: Indices) -> AtomRecords:
    atoms = grid[atom_lines]
    residue_name, chain = _words(atoms, 17, 21), _words(atoms, 21, 22)
    if (atoms[:, 20] != _BLANK).any():
        # Column 21 ends a four-letter residue name, or starts a two-letter chain name.
        short_name, long_chain = _words(atoms, 17, 20), _words(atoms, 20, 22)
        common = np.isin(short_name, _COMMON_RESIDUES) & (atoms[:, 20] != _BLANK)
        in_long_chain = np.isin(long_chain, np.unique(long_chain[common]))
        residue_name = np.where(in_long_chain, short_name, residue_name)
        chain = np.where(in_long_chain, long_chain, chain)
    number, insertion_code = _columns(atoms, 22, 26), _words(atoms, 26, 27)
    five_digits = np.strings.isdigit(insertion_code)  # CHARMM spills into the insertion code
    if five_digits.any():
        number = np.where(five_digits, _columns(atoms, 22, 27), number)
        insertion_code[five_digits] = b""
    return AtomRecords(
        name=_words(atoms, 12, 16),
        altloc=_words(atoms, 16, 17),
        residue_name=residue_name,
        chain=chain,
        segment=_columns(atoms, 72, 76),
        number=number,
        insertion_code=insertion_code,
        position=np.ascontiguousarray(atoms[:, 30:54]).view("S8"),
        occupancy=_columns(atoms, 54, 60),
        b_factor=_columns(atoms, 60, 66),
        element=_columns(atoms, 76, 78),
        entity=chain,
        hetero=atoms[:, 0] == ord("H"),
        model=_models(atoms, kinds, atom_lines),
        piece=np.cumsum((kinds == b"TER ") | (kinds == b"END "))[atom_lines],
        line=atom_lines,
    )


def _models(atoms: Grid, kinds: Texts, atom_lines: Indices) -> Indices:
    def follows(marks: Mask) -> Mask:
        seen = np.cumsum(marks)[atom_lines]
        return np.concatenate([[False], seen[1:] != seen[:-1]])

    starts = follows((kinds == b"MODE") | (kinds == b"ENDM"))
    # A bare END parts the frames of a trajectory, but also files that were joined end to end.
    after_end = np.flatnonzero(follows(kinds == b"END "))
    starts[after_end] |= (atoms[after_end, 12:27] == atoms[0, 12:27]).all(axis=1)
    return np.cumsum(starts)


def _is_cut_short(text: bytes, lines: list[bytes], header: str) -> bool:
    """Whether a file whose last line is an atom was meant to go on. Predictors omit END."""
    usual = min(len(line.rstrip()) for line in lines[-4:-1] or lines)
    mid_line = not text.endswith((b"\n", b"\r")) and len(lines[-1]) < usual
    entry = _record(header, "EXPDTA") or _record(header, "DBREF")  # AlphaFold DB has no EXPDTA
    from_archive = bool(entry and _record(header, "SEQRES"))
    return mid_line or from_archive or len(lines[-1]) < _END_OF_COORDINATES


def _record(header: str, name: str) -> str:
    """The text of a record, with its continuation lines."""
    lines = re.findall(f"\n{name:<6}.{{4}}(.*)", f"\n{header}")
    text = " ".join(" ".join(_LINE_NUMBER.sub("", line) for line in lines).split())
    return re.sub(r"(?<=\w-) ", "", text)  # a line may break after a hyphen


def _molecules(header: str) -> dict[bytes, Molecule]:
    """By chain name, from COMPND and SEQRES."""
    listed: dict[str, list[str]] = {}
    for chain, names in _SEQRES.findall(f"\n{header}"):
        listed.setdefault(chain or "", []).extend(_LINE_NUMBER.sub("", names).split())
    compound = _record(header, "COMPND")
    # Before 1996 the record was one name in free text.
    named = dict.fromkeys([*listed, ""], compound) if ":" not in compound else {}
    for molecule in compound.split("MOL_ID:"):
        name, chains = (re.search(rf"\b{key}:([^;]*)", molecule) for key in ("MOLECULE", "CHAIN"))
        if name and chains:
            named |= dict.fromkeys(re.findall(r"\w+", chains[1]), name[1].strip())
    return {
        chain.encode(): Molecule(named.get(chain, ""), spell(listed.get(chain, ())))
        for chain in {*listed, *named}
    }


def _cell(header: str) -> tuple[float, ...] | None:
    found = re.search(r"^CRYST1" + r" *(\d+\.\d{1,3})" * 6, header, re.MULTILINE)
    return tuple(map(float, found.groups())) if found else None
