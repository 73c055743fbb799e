"""The PDB format, as wwPDB, simulation programs and predictors write it."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Mask, Texts, joined
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import spell
from foldlens.structure.confidence import PREDICTORS, is_experimental
from foldlens.structure.readers.as_pdb import loose_as_pdb
from foldlens.structure.records import AtomRecords, Molecule, Source, equals

MAX_LINES = 7_000_000
_CHUNK = 1 << 20
_POINTS = (34, 42, 50)  # the columns of the coordinates' decimal points
_MOST_SHIFT = 7
_WIDTH = 88
_BLANK = ord(" ")
_FIRST_COLUMNS = 0xFF * np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8)  # a mask for each length of line
_END_OF_COORDINATES = 54
_COMMON_RESIDUES = [b"ALA", b"GLY", b"LEU", b"SER", b"VAL", b"UNK"]
_SEQRES = re.compile(r"\nSEQRES *\d+ +(?:(\S{1,4}?) *)??(\d+) +([A-Za-z].*|\d\w*[A-Z].*)")
_LINE_NUMBER = re.compile(r"(\n.{72})\d\w{3}[ \dA-Z][ \d]{2}\d")  # columns 73-80 before 1996
_LINE_END = re.compile(rb"\r\n?|\n")
_FIRST_ATOM = re.compile(rb"[\r\n](?:ATOM|HETA)")
_CHARGE_AND_RADIUS = re.compile(rb"[^.]*(?:\.[^.]*){3} -?\d\.\d{3,} +\d\.\d{3,} ")
_PUSHED_LABEL = re.compile(rb" *(\S{1,5}) +(.*\d)([A-Za-z]?) {3,}")

type Grid = NDArray[np.uint8]


def read_pdb(text: bytes, progress: Progress = no_progress) -> Source:
    """Read PDB text, or PQR."""
    grid = _grid(text, progress)
    kinds = _columns(grid, 0, 4)
    atom_lines = np.flatnonzero(equals(kinds, b"ATOM") | equals(kinds, b"HETA"))
    if not len(atom_lines):
        raise FoldlensError("it holds no atoms in a format that Foldlens reads")
    first, last = atom_lines[0], atom_lines[-1]
    atoms = grid[first : last + 1] if last - first < len(atom_lines) else grid[atom_lines]
    shift, loose = _shifts(atoms)
    is_pqr = _CHARGE_AND_RADIUS.match(atoms[0].tobytes()) is not None
    if (loose or is_pqr) and (aligned := loose_as_pdb(text)) and aligned != text:
        return replace(read_pdb(aligned, progress), rewritten=True)
    found = _FIRST_ATOM.search(text)
    raw_header = text[: found.start()] if found and first else b""
    header = "\n".join(["", *raw_header.decode(errors="replace").splitlines()])
    if _LINE_NUMBER.match(header):
        header = _LINE_NUMBER.sub(r"\1", header)
    records = _atom_records(atoms, shift, kinds, atom_lines)
    if last == len(grid) - 1 and _is_cut_short(text, header, records):
        raise FoldlensError("it is truncated: it stops among its atoms, with no END line")
    refined = re.search(r"\nREMARK   2 RESOLUTION\. +\d", header) is not None
    return Source(
        format="pdb",
        text=text,
        header=raw_header,
        records=records,
        title=_record(header, "TITLE"),
        molecules=_molecules(header),
        cell=_cell(header),
        experimental=refined or is_experimental(_record(header, "EXPDTA")),
        predicted=PREDICTORS.search(header) is not None,
    )


def _grid(text: bytes, progress: Progress) -> Grid:
    """The lines, padded with spaces, read in chunks so that other threads get their turn."""
    chunks, at, count = [], 0, 0
    while at < len(text):
        progress(at, len(text))
        line_end = _LINE_END.search(text, at + _CHUNK)
        stop = line_end.end() if line_end else len(text)
        chunks.append(_lines(text[at:stop]))
        at, count = stop, count + len(chunks[-1])
        if count > MAX_LINES:
            raise FoldlensError(f"it is over the limit of {MAX_LINES:,} lines")
    return joined(chunks)


def _lines(chunk: bytes) -> Grid:
    """Those of `splitlines`, without an object for each."""
    if b"\r" in chunk:
        chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    padded = chunk + (b"" if chunk.endswith(b"\n") else b"\n") + bytes(_WIDTH)
    ends = np.flatnonzero(np.frombuffer(padded, np.uint8) == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    windows = np.ndarray(len(padded) - _WIDTH, f"V{_WIDTH}", padded, strides=(1,))
    grid = windows[starts].view(np.uint8).reshape(-1, _WIDTH)
    grid &= _FIRST_COLUMNS.take(ends - starts, axis=0, mode="clip")
    # Against a row, NumPy is five times as quick as against one value.
    np.maximum(grid, np.full(_WIDTH, _BLANK, np.uint8), out=grid)
    return np.asarray(grid)


def _shifts(atoms: Grid) -> tuple[NDArray[np.uint8], bool]:
    """How far right each line's coordinates lie, and whether most are in no columns at all."""

    def points_at(lines: Grid, shift: int) -> Mask:
        x, y, z = (lines[:, column + shift] == ord(".") for column in _POINTS)
        return np.asarray(x & y & z)

    shifts = np.zeros(len(atoms), dtype=np.uint8)
    off = np.flatnonzero(~points_at(atoms, 0))
    if not len(off) or _are_numbers(atoms[off]):
        return shifts, False
    lines = atoms[off]
    for shift in range(1, _MOST_SHIFT + 1):
        # Three decimals, or the line is in its columns and merely has fewer.
        shifts[off[points_at(lines, shift) & (lines[:, _POINTS[2] + shift + 3] != _BLANK)]] = shift
    return shifts, bool(2 * np.count_nonzero(shifts[off] == 0) > len(atoms))


def _are_numbers(atoms: Grid) -> bool:
    try:
        np.ascontiguousarray(atoms[:, 30:54]).view("S8").astype(np.float64)
    except ValueError:
        return False
    return True


def _realign(atoms: Grid, shifts: NDArray[np.uint8]) -> list[tuple[bytes, bytes, bytes, bytes]]:
    """Move pushed lines back, and give each one's residue name, chain, number and code."""
    pushed, labels, chain = np.flatnonzero(shifts), [], b""
    for at, shift in zip(pushed.tolist(), shifts[pushed].tolist(), strict=True):
        line = atoms[at].tobytes()
        if not at or not shifts[at - 1]:
            chain = atoms[at - 1, 21:22].tobytes().strip() if at else b""
        serial = min(shift, line[11:].index(b" ") if b" " in line[11:] else 0)  # a sixth digit
        label = _PUSHED_LABEL.fullmatch(line, 17 + serial, 30 + shift)
        if label is None:
            shifts[at] = 0  # it is reported if its coordinates are needed
            continue
        residue, rest, code = label.groups()
        # A chain name may end in a digit and touch the number, so the line before has a say.
        number = rest.removeprefix(chain).strip()
        if not (rest.startswith(chain) and re.fullmatch(rb"-?\d+", number)):
            number = re.findall(rb"-?\d+$", rest)[0]
            chain = rest.removesuffix(number).strip()
        labels.append((residue, chain, number, code))
        moved = line[:11] + line[11 + serial : 30 + serial] + line[30 + shift :]
        atoms[at] = np.frombuffer(moved.ljust(_WIDTH), np.uint8)
        atoms[at, 17:30] = _BLANK
    return labels


def _columns(grid: Grid, start: int, stop: int) -> Texts:
    return grid[:, start:stop].view(f"S{stop - start}")[:, 0].copy()


def _words(grid: Grid, start: int, stop: int) -> Texts:
    if stop - start == 1:
        return np.asarray((grid[:, start] * (grid[:, start] != _BLANK)).view("S1"))
    return np.strings.strip(_columns(grid, start, stop))


def _atom_records(
    atoms: Grid, shift: NDArray[np.uint8], kinds: Texts, atom_lines: Indices
) -> AtomRecords:
    pushed = _realign(atoms, shift)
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
    labels = [residue_name, chain, number, insertion_code]
    for index, values in enumerate(map(np.array, zip(*pushed, strict=True))):
        labels[index] = labels[index].astype(np.promote_types(labels[index].dtype, values.dtype))
        labels[index][shift > 0] = values
    residue_name, chain, number, insertion_code = labels
    segment = _columns(atoms, 72, 76)
    ends_piece = equals(kinds, b"TER ") | equals(kinds, b"END ")
    return AtomRecords(
        name=_words(atoms, 12, 16),
        altloc=_words(atoms, 16, 17),
        residue_name=residue_name,
        chain=chain,
        segment=segment,
        number=number,
        insertion_code=insertion_code,
        axes=tuple(_columns(atoms, start, start + 8) for start in (30, 38, 46)),
        occupancy=_columns(atoms, 54, 60),
        b_factor=_columns(atoms, 60, 66),
        element=_columns(atoms, 76, 78),
        subchain=segment,
        entity=chain,
        hetero=atoms[:, 0] == ord("H"),
        model=_models(atoms, kinds, atom_lines),
        piece=np.cumsum(ends_piece, dtype=np.int32)[atom_lines],
        line=atom_lines.astype(np.int32),
        shift=shift,
        molecule_starts=np.empty(0, dtype=np.intp),
    )


def _models(atoms: Grid, kinds: Texts, atom_lines: Indices) -> Indices:
    def follows(marks: Mask) -> Indices:
        after = np.searchsorted(atom_lines, np.flatnonzero(marks))
        return after[(after > 0) & (after < len(atom_lines))]

    starts = np.zeros(len(atom_lines), dtype=np.intp)
    starts[follows(equals(kinds, b"MODE") | equals(kinds, b"ENDM"))] = 1
    # A bare END parts the frames of a trajectory, but also files that were joined end to end.
    after_end = follows(equals(kinds, b"END "))
    starts[after_end] |= (atoms[after_end, 12:27] == atoms[0, 12:27]).all(axis=1)
    return np.cumsum(starts)


def _is_cut_short(text: bytes, header: str, records: AtomRecords) -> bool:
    """Whether a file whose last line is an atom was meant to go on. Many programs omit END."""
    *before, last = text[-1000:].splitlines()[-4:]
    usual = min(len(line.rstrip()) for line in before or [last])
    mid_line = not text.endswith((b"\n", b"\r")) and len(last) < usual
    if mid_line or len(last) < _END_OF_COORDINATES:
        return True
    lengths = {chain.encode(): int(length) for chain, length, _ in _SEQRES.findall(header)}
    entry = _record(header, "EXPDTA") or _record(header, "DBREF")  # AlphaFold DB has no EXPDTA
    return bool(entry and lengths) and not _has_all_listed(header, records, lengths)


def _has_all_listed(header: str, records: AtomRecords, lengths: dict[bytes, int]) -> bool:
    """Whether every chain that SEQRES lists has begun, and the last has come to its end."""
    sizes, promised = np.bincount(records.model), re.search(r"\nNUMMDL +(\d+)", header)
    if sizes[-1] < sizes[0] or (promised and int(promised[1]) > len(sizes) > 1):
        return False
    if not all(equals(records.chain, name).any() for name in lengths):
        return False
    chain = records.chain[-1]
    own = np.flatnonzero(equals(records.chain, chain))
    labels = records.number[own] + records.insertion_code[own]
    in_ligands = records.hetero[-1] and records.residue_name[-1] != b"MSE"
    if in_ligands or b"OXT" in records.name[own[labels == labels[-1]]]:
        return True
    unseen = re.findall(rf"\nREMARK 465 +\w+ {re.escape(chain.decode('latin-1'))} +-?\d", header)
    return len(np.unique(labels)) + len(unseen) >= lengths.get(chain, 0)


def _record(header: str, name: str) -> str:
    """The text of a record, with its continuation lines."""
    lines = re.findall(f"\n{name:<6}.{{4}}(.*)", header)
    text = " ".join(" ".join(lines).split())
    return re.sub(r"(?<=\w-) ", "", text)  # a line may break after a hyphen


def _molecules(header: str) -> dict[bytes, Molecule]:
    """By chain name, from COMPND and SEQRES."""
    listed: dict[str, list[str]] = {}
    for chain, _, names in _SEQRES.findall(header):
        listed.setdefault(chain or "", []).extend(names.split())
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
    found = re.search(r"\nCRYST1" + r" *(\d+\.\d{1,3})" * 6, header)
    return tuple(map(float, found.groups())) if found else None
