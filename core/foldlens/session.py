"""Sessions: structures with their domains, in one file that needs no other.

A session is a zip archive of `session.json` and a copy of every input. A recovery folder holds the
same members unpacked, so that an edit rewrites only the small one.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldlens import __version__
from foldlens.analysis.chain import MANUAL
from foldlens.base.files import check_size, read_file
from foldlens.base.output import atomic_writer, write_file
from foldlens.domains.methods import METHODS
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import Structure, parse_structure

SUFFIX = ".foldlens"
FORMAT_VERSION = 1
MAX_SESSION_BYTES = 2_000_000_000
MANIFEST = "session.json"
_FORMAT = "foldlens session"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True, eq=False)
class Decision:
    """A chain's domains, and how they came about."""

    split: Split
    method: str
    """A parser's name, or else how the split was made, such as MANUAL."""
    k: int | None = None
    """The number of domains that the parser was asked for."""

    @classmethod
    def by_hand(cls, partition: Partition) -> "Decision":
        return cls(Split(partition), MANUAL)

    @property
    def is_parsed(self) -> bool:
        return self.method in METHODS

    def renamed(self, partition: Partition) -> "Decision":
        """The same domains, and so the same confidence, under other titles."""
        return replace(self, split=replace(self.split, partition=partition))


@dataclass(frozen=True, eq=False)
class Entry:
    """One structure of a session. Both mappings go by chain key."""

    structure: Structure
    shown_chain: str
    decisions: Mapping[str, Decision]
    references: Mapping[str, Partition]


def save_session(path: str | Path, entries: Sequence[Entry]) -> None:
    manifest, members = _describe(entries)
    check_size(sum(map(len, members.values())), f"The session {path}", MAX_SESSION_BYTES)
    with (
        atomic_writer(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        archive.writestr(MANIFEST, manifest)
        for name, content in members.items():
            archive.writestr(name, content)


def load_session(path: str | Path) -> list[Entry]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, str(path), MAX_SESSION_BYTES)

            def read(name: str) -> bytes:
                member = archive.getinfo(name)
                check_size(member.file_size, str(path))
                with archive.open(member) as stream:
                    return stream.read(member.file_size)

            return _restore(read, path)
    except OSError as error:
        reason = (error.strerror or "it is damaged").lower()
        raise FoldlensError(f"{path} cannot be read: {reason}.") from error
    except _DAMAGE as error:
        raise FoldlensError(f"{path} is damaged, or is not a Foldlens session.") from error


def save_recovery(folder: Path, entries: Sequence[Entry]) -> None:
    manifest, members = _describe(entries)
    for name, content in members.items():
        if not (folder / name).exists():
            write_file(folder / name, content)
    write_file(folder / MANIFEST, manifest)


def load_recovery(folder: Path) -> list[Entry]:
    try:
        return _restore(lambda name: read_file(folder / Path(name).name), folder)
    except _DAMAGE as error:
        raise FoldlensError(f"The recovery copy in {folder} is damaged.") from error


def _describe(entries: Sequence[Entry]) -> tuple[str, dict[str, bytes]]:
    members: dict[str, bytes] = {}

    def keep(content: bytes) -> str:
        name = hashlib.sha256(content).hexdigest()[:32]
        members[name] = content
        return name

    structures = [
        {
            "path": entry.structure.path,
            "content": keep(entry.structure.source.text),
            "companions": {name: keep(data) for name, data in entry.structure.companions.items()},
            "model": entry.structure.model,
            "b_column": entry.structure.b_column.value,
            "shown_chain": entry.shown_chain,
            "chains": {key: _decision_fields(each) for key, each in entry.decisions.items()},
            "references": {key: _domain_fields(each) for key, each in entry.references.items()},
        }
        for entry in entries
    ]
    header = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": __version__}
    return json.dumps(header | {"structures": structures}), members


def _decision_fields(decision: Decision) -> dict[str, Any]:
    split, per_residue = decision.split, decision.split.residue_confidence
    return {
        "domains": _domain_fields(split.partition),
        "method": decision.method,
        "k": decision.k,
        "confidence": None if split.confidence is None else float(split.confidence),
        "residue_confidence": None if per_residue is None else per_residue.round(3).tolist(),
    }


def _domain_fields(partition: Partition) -> list[dict[str, Any]]:
    """Rows, not labels: labels can repeat, and the session holds the very file they index."""
    return [
        {"title": title, "rows": partition.segments(domain)}
        for domain, title in enumerate(partition.titles)
    ]


def _restore(read: Callable[[str], bytes], path: str | Path) -> list[Entry]:
    manifest = json.loads(read(MANIFEST))
    if manifest["format"] != _FORMAT:
        raise ValueError("another program's archive")
    if manifest["version"] > FORMAT_VERSION:
        raise FoldlensError(f"{path} was saved by a newer Foldlens: update to open it.")
    return [_entry(fields, read) for fields in manifest["structures"]]


def _entry(fields: dict[str, Any], read: Callable[[str], bytes]) -> Entry:
    companions = {name: read(member) for name, member in fields["companions"].items()}
    structure = parse_structure(
        read(fields["content"]),
        str(fields["path"]),
        companions.get,
        int(fields["model"]),
        BColumn(fields["b_column"]),
    )
    chains = {chain.key: chain for chain in structure.chains}
    return Entry(
        structure,
        chains[fields["shown_chain"]].key,
        {key: _decision(each, chains[key]) for key, each in fields["chains"].items()},
        {key: _partition(each, chains[key]) for key, each in fields["references"].items()},
    )


def _decision(fields: dict[str, Any], chain: Chain) -> Decision:
    confidence, per_residue, k = fields["confidence"], fields["residue_confidence"], fields["k"]
    confidence = None if confidence is None else float(confidence)
    if per_residue is not None:
        per_residue = np.array(per_residue, dtype=np.float64).reshape(len(chain))
    for values in (confidence, per_residue):
        if values is not None and not np.all(np.abs(values - 0.5) <= 0.501):
            raise ValueError("a confidence outside 0 to 1")
    split = Split(_partition(fields["domains"], chain), confidence, per_residue)
    return Decision(split, str(fields["method"]), None if k is None else max(1, int(k)))


def _partition(domains: list[dict[str, Any]], chain: Chain) -> Partition:
    domain_of = np.full(len(chain), UNASSIGNED)
    for domain, fields in enumerate(domains):
        for first, last in fields["rows"]:
            span = domain_of[first : last + 1]
            if not 0 <= first <= last < len(chain) or (span != UNASSIGNED).any():
                raise ValueError("rows outside the chain, or in two domains")
            span[:] = domain
    return Partition(domain_of, {index: str(each["title"]) for index, each in enumerate(domains)})
