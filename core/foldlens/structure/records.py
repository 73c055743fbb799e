"""A coordinate file's atom records, in file order, whatever its format.

Libraries regroup atoms by residue name and number as they read. That merges chains and solvent
whose numbers repeat, and loses which line an atom came from, which an annotated copy needs.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices, Mask, Texts
from foldlens.errors import FoldlensError
from foldlens.structure.readers.cif_tables import CifTables

_AT_ONCE = 8192
MAX_COORDINATE = 1e6
DOMAIN_SEGMENT = re.compile(rb"(D\d+)?")
"""What the segment-id column holds when an export has put domains there."""
_INTEGERS = {size: np.dtype(f"<u{size}") for size in (1, 2, 4, 8)}


@dataclass(frozen=True, eq=False)
class AtomRecords:
    """One entry for each ATOM or HETATM line, or each row of `_atom_site`, of every model.

    Numbers stay text until they are asked for: most work needs the C-alphas only.
    """

    name: Texts
    altloc: Texts
    residue_name: Texts
    chain: Texts
    segment: Texts
    number: Texts
    insertion_code: Texts
    axes: tuple[Texts, ...]
    """x, y and z."""
    occupancy: Texts
    b_factor: Texts
    element: Texts
    """As written, so often blank."""
    subchain: Texts
    """The `label_asym_id`, or the segment id, which PyMOL takes for the same thing."""
    entity: Texts
    """A key of `Source.molecules`: the `label_entity_id`, or else the chain's name."""
    hetero: Mask
    """The file does not vouch for this atom being in a polymer."""
    model: Indices
    """Counted from 0."""
    piece: NDArray[np.int32]
    """Goes up at each TER, or each new `label_asym_id`."""
    line: NDArray[np.int32]
    """The index into the PDB text's `splitlines()`, or the row of `_atom_site`."""
    shift: NDArray[np.uint8]
    """How many columns a long name or number has pushed a PDB line's coordinates to the right."""
    molecule_starts: Indices
    """The records at which the file itself starts another molecule, whatever the chain's name."""
    listed_model: Indices | None = None
    """The file's own models, where they hold different molecules and `model` takes them as one."""

    def position(self, records: Indices) -> Texts:
        """The coordinates of some records as they are written, in three columns."""
        return np.column_stack([axis[records] for axis in self.axes])

    def xyz(self, records: Indices) -> Floats:
        """The coordinates of some records."""
        xyz = np.empty((len(records), 3))
        try:
            for start in range(0, len(records), _AT_ONCE):  # parsing holds the interpreter
                xyz[start : start + _AT_ONCE] = self.position(records[start : start + _AT_ONCE])
        except ValueError as error:
            raise FoldlensError("some coordinates are not numbers") from error
        if not (np.abs(xyz) < MAX_COORDINATE).all():
            raise FoldlensError("some coordinates are NaN, infinite or absurdly large")
        return xyz

    def b_factors(self, records: Indices) -> Floats:
        """The B column of some records, with 0 where it is blank or unreadable."""
        texts = self.b_factor[records]
        try:
            values = texts.astype(np.float64)
        except ValueError:
            values = np.array([_float_or_zero(text) for text in texts.tolist()])
        return np.where(np.isfinite(values), values, 0.0)

    def numbers(self, records: Indices) -> Indices:
        """The residue numbers of some records."""
        texts = self.number[records]
        with suppress(ValueError, OverflowError):
            return texts.astype(np.intp)
        try:
            return np.array([_residue_number(text) for text in texts.tolist()], dtype=np.intp)
        except (ValueError, OverflowError) as error:
            raise FoldlensError("some residue numbers are not numbers") from error


@dataclass(frozen=True)
class Molecule:
    """What a header says of one kind of chain. Either may be empty."""

    name: str = ""
    sequence: str = ""


@dataclass(frozen=True, eq=False)
class Source:
    """A coordinate file's text, its atoms, and what its header says."""

    format: Literal["pdb", "mmcif"]
    text: bytes
    """Unpacked, and without a byte-order mark. BinaryCIF is held as mmCIF, other formats as PDB."""
    header: bytes
    """What comes before the atoms or, for mmCIF, all but the long tables."""
    records: AtomRecords
    title: str
    molecules: Mapping[bytes, Molecule]
    cell: tuple[float, ...] | None
    """Three lengths and three angles."""
    experimental: bool
    """The header names an experimental method."""
    predicted: bool
    """The header names a structure predictor."""
    tables: CifTables | None = None
    rewritten: bool = False
    """The text is our own PDB lines, for a format such as GROMACS's."""
    literal: bool = False
    """Take chains and models as the file lists them: part, join and reorder none by their shape."""

    @cached_property
    def listed_plddt(self) -> Floats | None:
        """For each record, from ModelCIF's table of local confidence. Boltz leaves B at 1."""
        if (
            not self.tables
            or "PLDDT" not in str(self.tables.rows("_ma_qa_metric.", "type")).upper()
        ):
            return None
        keys = ("label_asym_id", "label_seq_id")
        rows = self.tables.rows("_ma_qa_metric_local.", *keys, "metric_value")
        listed = {(a.encode(), b.encode()): _float_or_zero(c.encode()) for a, b, c in rows}
        atoms = self.tables.columns("_atom_site.", keys)
        if not listed or len(atoms) < len(keys):
            return None
        residues = zip(*(atoms[key].tolist() for key in keys), strict=True)
        return np.array([listed.get(residue, 0.0) for residue in residues])


def changes(column: Texts) -> Mask:
    """For each value but the first, whether it differs from the one before."""
    values = _comparable(column)
    return np.asarray(values[1:] != values[:-1])


def equals(column: Texts, text: bytes) -> Mask:
    if len(text) > column.itemsize:
        return np.zeros(len(column), dtype=bool)
    values = _comparable(column)
    return np.asarray(values == (text if values is column else int.from_bytes(text, "little")))


def _comparable(column: Texts) -> NDArray[np.generic]:
    """As integers where they fit, which NumPy compares many times faster."""
    return column.view(_INTEGERS[column.itemsize]) if column.itemsize in _INTEGERS else column


def _float_or_zero(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:
        return 0.0


def _residue_number(text: bytes) -> int:
    """Decimal, or hybrid-36, in which A000 follows 9999 and a000 follows ZZZZ."""
    if not text[:1].isalpha():
        return int(text)
    return int(text, 36) - 10 * 36**3 + 10_000 + (26 * 36**3 if text[:1].islower() else 0)
