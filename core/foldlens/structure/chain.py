"""The residue table of one protein chain.

A *row* is an index into the table. A *label* is the author's name for a residue, such as `52A`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import three_letters
from foldlens.structure.records import AtomRecords

CA_STEP = 3.8
"""Å between successive C-alphas."""
BONDED_CA_DISTANCE = 4.3

# Hydrogen, deuterium, and the pseudo-atoms of NMR and simulation. Names decide, because element
# columns are often missing or wrong.
_NOT_HEAVY = np.frombuffer(b"HDQML0123456789", dtype="S1")
_BACKBONE = ["N", "CA", "C", "O", "CB", "OXT"]


@dataclass(frozen=True, eq=False)
class Atoms:
    """Heavy atoms, of the first conformer only, in order of row."""

    xyz: Floats
    rows: Indices
    names: NDArray[np.str_]
    records: Indices
    """Into the file's AtomRecords. Empty for a chain that came from no file."""


@dataclass(frozen=True, eq=False)
class Origin:
    """Which of a file's records make up each row: a run of them, or now and then several runs."""

    records: AtomRecords
    run_rows: Indices
    run_starts: Indices
    run_stops: Indices

    def members(self) -> tuple[Indices, Indices]:
        """Every record of the chain, hydrogens and other conformers too, and the row of each."""
        order = np.argsort(self.run_rows, kind="stable")
        starts, sizes = self.run_starts[order], (self.run_stops - self.run_starts)[order]
        shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
        return np.arange(len(shifts)) + shifts, np.repeat(self.run_rows[order], sizes)

    def take(self, rows: Indices, row_count: int) -> Origin:
        new_row = np.full(row_count, -1)
        new_row[rows] = np.arange(len(rows))
        run_rows = new_row[self.run_rows]
        kept = run_rows >= 0
        return Origin(self.records, run_rows[kept], self.run_starts[kept], self.run_stops[kept])


@dataclass(frozen=True)
class StoredDomains:
    """The domains that an annotated file records for a chain."""

    chopping: str
    titles: tuple[str, ...]
    method: str
    confidence: float | None
    colours: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Chain:
    """One row for each amino acid that has a C-alpha, in file order."""

    name: str
    """The author's name, or the segment id where that alone tells chains apart. May be empty."""
    key: str
    """Unique in its file: the name, with `#1`, `#2`… added where several chains share it."""
    ca: Floats = field(repr=False)
    sequence: str = field(repr=False)
    numbers: Indices = field(repr=False)
    insertion_codes: NDArray[np.str_] = field(repr=False)
    residue_names: NDArray[np.str_] = field(repr=False)
    b_factors: Floats = field(repr=False)
    """The C-alphas' B column, whatever it means."""
    molecule: str = ""
    """The file's name for what this chain is, such as "heavy chain". May be empty."""
    full_sequence: str = field(default="", repr=False)
    """As the header lists it, which may be stale or absent. `gaps.find_gaps` checks it."""
    plddt: Floats | None = field(default=None, repr=False)
    """From 0 to 100, and only for a prediction."""
    pae: NDArray[np.float32] | None = field(default=None, repr=False)
    origin: Origin | None = field(default=None, repr=False)
    problem: str | None = None
    """Why no real protein has these coordinates, as a clause."""
    stored: StoredDomains | None = None

    @classmethod
    def from_trace(cls, ca: ArrayLike, sequence: str | None = None, name: str = "A") -> Chain:
        """A chain of C-alphas, numbered from 1."""
        trace = np.asarray(ca, dtype=np.float64)
        sequence = "X" * len(trace) if sequence is None else sequence
        if trace.shape != (len(sequence), 3) or not np.isfinite(trace).all():
            raise FoldlensError("A trace needs three finite coordinates for each residue.")
        return cls(
            name=name,
            key=name,
            ca=trace,
            sequence=sequence,
            numbers=np.arange(1, len(trace) + 1),
            insertion_codes=np.full(len(trace), ""),
            residue_names=np.array([three_letters(letter) for letter in sequence]),
            b_factors=np.zeros(len(trace)),
        )

    def __len__(self) -> int:
        return len(self.ca)

    @property
    def description(self) -> str:
        """How a sentence names this chain."""
        return f"chain {self.key}" if self.key else "the unnamed chain"

    def label(self, row: int) -> str:
        return f"{self.numbers[row]}{self.insertion_codes[row]}"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        pairs = zip(self.numbers.tolist(), self.insertion_codes.tolist(), strict=True)
        return tuple(f"{number}{code}" for number, code in pairs)

    @cached_property
    def bonded(self) -> Mask:
        """For each row but the last, whether the next row follows it with no break."""
        return bonded_to_next(self.ca)

    @cached_property
    def atoms(self) -> Atoms:
        if self.origin is None:
            names = np.full(len(self), "CA")
            return Atoms(self.ca, np.arange(len(self)), names, np.empty(0, dtype=np.intp))
        source = self.origin.records
        records, rows = self.origin.members()
        altloc = source.altloc[records]
        first_altloc = np.zeros(len(self), dtype=altloc.dtype)
        alternates = np.flatnonzero(altloc != b"")[::-1]
        first_altloc[rows[alternates]] = altloc[alternates]
        kept = ~np.isin(source.name[records].astype("S1"), _NOT_HEAVY)
        kept &= (altloc == b"") | (altloc == first_altloc[rows]) | self._is_own_ca(records, rows)
        records = records[kept]
        try:
            xyz = source.xyz(records)
        except FoldlensError as error:
            raise FoldlensError(f"In {self.description}, {error}.") from error
        return Atoms(xyz, rows[kept], as_text(source.name[records]), records)

    def _is_own_ca(self, records: Indices, rows: Indices) -> Mask:
        """Marks each row's first C-alpha, which stays whichever conformer it belongs to."""
        assert self.origin is not None
        alphas = np.flatnonzero(self.origin.records.name[records] == b"CA")
        own = np.zeros(len(records), dtype=bool)
        own[alphas[np.unique(rows[alphas], return_index=True)[1]]] = True
        return own

    @cached_property
    def has_side_chains(self) -> bool:
        """Whether most residues that should reach beyond the C-beta do."""
        reaching = np.unique(self.atoms.rows[~np.isin(self.atoms.names, _BACKBONE)])
        return 2 * len(reaching) > sum(letter not in "GA" for letter in self.sequence)

    def take(self, rows: ArrayLike) -> Chain:
        """Some rows, such as one domain's, as a chain of their own with the same labels."""
        chosen = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            ca=self.ca[chosen],
            sequence="".join([self.sequence[row] for row in chosen.tolist()]),
            numbers=self.numbers[chosen],
            insertion_codes=self.insertion_codes[chosen],
            residue_names=self.residue_names[chosen],
            b_factors=self.b_factors[chosen],
            plddt=None if self.plddt is None else self.plddt[chosen],
            pae=None if self.pae is None else self.pae[np.ix_(chosen, chosen)],
            origin=self.origin and self.origin.take(chosen, len(self)),
            stored=None,
        )


def bonded_to_next(ca: Floats) -> Mask:
    """For each C-alpha but the last, whether the next is near enough to be its neighbour."""
    steps = np.diff(ca, axis=0)
    return np.asarray(np.einsum("ij,ij->i", steps, steps) <= BONDED_CA_DISTANCE**2)


def as_text(values: NDArray[np.bytes_]) -> NDArray[np.str_]:
    """A column of records as text."""
    codes = np.ascontiguousarray(values).view(np.uint8)
    if codes.max(initial=0) < 128:  # ASCII needs only widening
        return codes.astype(np.uint32).view(f"U{values.itemsize}")
    return np.array([value.decode(errors="replace") for value in values.tolist()], dtype=np.str_)
