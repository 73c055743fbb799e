"""A user's library: encoded domains with their C-alphas, and the `.fllib` file that holds them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldlens.base.array_file import ArrayFormat
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.search import encoder
from foldlens.search.entries import ARRAYS, Entries, shipped_codebook
from foldlens.search.geometry import BLOCK
from foldlens.structure.chain import Chain

SUFFIX = ".fllib"
FORMAT = ArrayFormat("library", 1)
LENGTH_LIMITS = f"{BLOCK} to {encoder.MAX_RESIDUES:,} residues"

# What each array has a row for, its type, and the shape of a row. All but the last four are the
# domains themselves; those four are one encoder's view of them.
_LAYOUT: dict[str, tuple[str, str, tuple[int, ...]]] = {
    "lengths": ("domain", "<i2", ()),
    "record_lengths": ("domain", "<i4", ()),
    "records": ("byte", "u1", ()),
    "ca": ("residue", "<f4", (3,)),
    "sequence": ("residue", "u1", ()),
    "numbers": ("residue", "<i4", ()),
    "insertion_codes": ("residue", "u1", ()),
    "embeddings": ("domain", "i1", (encoder.EMBEDDING,)),
    "descriptors": ("block", "u1", (16,)),
    "letters": ("block", "u1", (BLOCK,)),
    "contacts": ("block", "i1", (3,)),
}
_ENCODED = ARRAYS[1:]


class DomainRecord(NamedTuple):
    """Where a library's domain comes from."""

    file: str
    chain: str
    domain: str
    chopping: str
    chain_key: str = ""
    label: str = ""
    source: str = ""
    """Its file under one name, however that was spelt."""
    stamp: str = ""
    """Changes with the file."""
    recipe: str = ""
    """Stands for the options with which the file was read and split."""


@dataclass(frozen=True, eq=False)
class Library:
    """It never changes. Its arrays may be mapped from a file."""

    arrays: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, domains: Iterable[tuple[DomainRecord, Chain]]) -> Library:
        """Encode some domains, each of which `can_encode`."""
        return cls.joined([cls(_arrays_of(*each)) for each in domains])

    @classmethod
    def joined(cls, parts: Sequence[Library], chosen: Indices | None = None) -> Library:
        """All their domains, or those chosen, counted through the parts."""
        runs = _runs(parts, chosen)
        if len(runs) == 1 and runs[0][1:] == (0, len(runs[0][0])):
            return runs[0][0]
        return cls({name: np.concatenate(list(_pieces(name, runs))) for name in _LAYOUT})

    def __len__(self) -> int:
        return len(self.arrays["lengths"])

    @cached_property
    def entries(self) -> Entries:
        return Entries(shipped_codebook(), **{name: self.arrays[name] for name in ARRAYS})

    def record(self, entry: int) -> DomainRecord:
        with FORMAT.parsing("The library"):
            text = self._rows("records", entry, entry + 1).tobytes()
            return DomainRecord(*json.loads(text))

    def records(self) -> Iterator[DomainRecord]:
        return map(self.record, range(len(self)))

    def domain(self, entry: int) -> Chain:
        """Its C-alphas, in the frame and the numbering of its file."""
        ca, sequence, numbers, codes = (
            self._rows(name, entry, entry + 1)
            for name in ("ca", "sequence", "numbers", "insertion_codes")
        )
        trace = Chain.from_trace(ca, sequence.tobytes().decode("latin-1"), self.record(entry).chain)
        insertions = np.array([chr(code).strip() for code in codes.tolist()])
        return replace(trace, numbers=numbers.astype(np.intp), insertion_codes=insertions)

    def encoding(self, entry: int) -> encoder.Encoding:
        """The full form that a query needs, which would be too large to store."""
        ca, sequence = (self._rows(name, entry, entry + 1) for name in ("ca", "sequence"))
        letters = sequence.tobytes().decode("latin-1")
        return encoder.shipped_encoder().encode(ca.astype(np.float64), letters)

    @cached_property
    def _edges(self) -> dict[str, Indices]:
        lengths = self.arrays["lengths"]
        sizes = {"residue": lengths, "block": lengths // BLOCK, "domain": np.ones_like(lengths)}
        sizes["byte"] = self.arrays["record_lengths"]
        return {unit: np.append(0, np.cumsum(size, dtype=np.intp)) for unit, size in sizes.items()}

    def _rows(self, name: str, start: int, stop: int) -> np.ndarray:
        if start == 0 and stop == len(self):
            return self.arrays[name]
        edges = self._edges[_LAYOUT[name][0]]
        return self.arrays[name][edges[start] : edges[stop]]


type _Run = tuple[Library, int, int]


def can_encode(residues: int) -> bool:
    return BLOCK <= residues <= encoder.MAX_RESIDUES


@cache
def encoder_name() -> str:
    """Stands for the network and codebook, without which stored descriptors mean nothing."""
    digest = hashlib.sha256((encoder.FOLDER / encoder.NETWORK_FILE).read_bytes())
    digest.update(shipped_codebook().words.tobytes())
    return digest.hexdigest()[:16]


def open_library(path: str | Path, progress: Progress = no_progress) -> Library:
    """Map a library. One that another encoder made is encoded again, from its C-alphas."""
    facts, arrays = FORMAT.read(path)
    with FORMAT.parsing(path):
        return stored_library(arrays, facts["encoder"], progress)


def stored_library(
    arrays: Mapping[str, np.ndarray], encoded_by: str, progress: Progress = no_progress
) -> Library:
    """The library among a file's arrays. Raises ValueError if they do not fit together."""
    is_current = encoded_by == encoder_name()
    names = [name for name in _LAYOUT if is_current or name not in _ENCODED]
    library = Library({name: arrays[name] for name in names})
    for name in names:
        unit, dtype, shape = _LAYOUT[name]
        if (arrays[name].dtype, arrays[name].shape) != (
            np.dtype(dtype),
            (library._edges[unit][-1], *shape),
        ):
            raise ValueError(name)
    if is_current:
        return library

    def domains() -> Iterator[tuple[DomainRecord, Chain]]:
        for entry in range(len(library)):
            progress(entry, len(library))
            yield library.record(entry), library.domain(entry)

    return Library.of(domains())


def save_library(path: str | Path, parts: Sequence[Library], chosen: Indices | None = None) -> None:
    """Write what `Library.joined` would give, without holding it in memory."""
    FORMAT.write(path, {"encoder": encoder_name()}, array_pieces(parts, chosen))


def array_pieces(
    parts: Sequence[Library], chosen: Indices | None = None
) -> dict[str, Iterable[np.ndarray]]:
    runs = _runs(parts, chosen)
    return {name: _pieces(name, runs) for name in _LAYOUT}


def in_order(records: Iterable[DomainRecord]) -> list[int]:
    """The order in which a library keeps its domains, whatever order they came in."""
    keys = [(each.source, each.chain_key, len(each.domain), *each) for each in records]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _arrays_of(record: DomainRecord, domain: Chain) -> dict[str, np.ndarray]:
    ca = domain.ca.astype(np.float32)  # as it is stored, so that encoding it again gives the same
    encoding = encoder.shipped_encoder().encode(ca.astype(np.float64), domain.sequence)
    entries, text = Entries.of(encoding, shipped_codebook()), json.dumps(record).encode()
    if np.abs(domain.numbers).max() >= 2**31:
        raise FoldlensError(f"{record.file} has residue numbers too large for a library.")
    codes = "".join(code[:1] or " " for code in domain.insertion_codes.tolist())
    values = {name: getattr(entries, name) for name in ARRAYS} | {
        "record_lengths": [len(text)],
        "records": np.frombuffer(text, np.uint8),
        "ca": ca,
        "sequence": np.frombuffer(domain.sequence.encode("latin-1", "replace"), np.uint8),
        "numbers": domain.numbers,
        "insertion_codes": np.frombuffer(codes.encode("latin-1", "replace"), np.uint8),
    }
    return {name: np.asarray(values[name], dtype) for name, (_, dtype, _) in _LAYOUT.items()}


def _runs(parts: Sequence[Library], chosen: Indices | None) -> list[_Run]:
    """Domains that lie side by side are copied together."""
    if chosen is None:
        return [(part, 0, len(part)) for part in parts]
    firsts = np.cumsum([0, *map(len, parts)])
    owners = np.searchsorted(firsts, chosen, "right") - 1
    starts = np.flatnonzero((np.diff(chosen, prepend=-2) != 1) | (np.diff(owners, prepend=-1) != 0))
    places, sizes = (chosen - firsts[owners])[starts], np.diff(starts, append=len(chosen))
    found = zip(owners[starts].tolist(), places.tolist(), sizes.tolist(), strict=True)
    return [(parts[owner], place, place + size) for owner, place, size in found]


def _pieces(name: str, runs: Iterable[_Run]) -> Iterator[np.ndarray]:
    _, dtype, shape = _LAYOUT[name]
    yield np.empty((0, *shape), dtype)
    for library, start, stop in runs:
        yield library._rows(name, start, stop)
