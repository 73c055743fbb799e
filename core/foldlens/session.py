"""Sessions: structures with their domains, in one file that needs no other.

A session is a zip archive of `session.json` and a copy of every input. A recovery folder holds the
same members unpacked, so that an edit rewrites only the small one.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from foldlens import __version__
from foldlens.analysis.chain import MANUAL
from foldlens.analysis.constructs import Construct
from foldlens.base.files import check_size, read_file
from foldlens.base.output import atomic_writer, write_file
from foldlens.base.progress import Progress, no_progress
from foldlens.domains.edits import recolour
from foldlens.domains.methods import METHODS
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.export.palette import DEFAULT_PALETTE, PALETTES
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import Structure, parse_structure
from foldlens.structure.records import Source

SUFFIX = ".foldlens"
FORMAT_VERSION = 2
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
_names: WeakKeyDictionary[Source, str] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Decision:
    """A chain's domains, and how they came about."""

    split: Split
    method: str
    """A parser's name, or else how the split was made, such as MANUAL."""
    k: int | None = None
    """The number of domains that the parser was asked for."""

    @classmethod
    def by_hand(cls, partition: Partition) -> Decision:
        return cls(Split(partition), MANUAL)

    @property
    def is_parsed(self) -> bool:
        return self.method in METHODS

    def renamed(self, partition: Partition) -> Decision:
        """The same domains, and so the same confidence, under other titles."""
        return replace(self, split=replace(self.split, partition=partition))


@dataclass(frozen=True)
class ChainEdits:
    """All that a user can settle about a chain."""

    decision: Decision | None = None
    reference: Partition | None = None
    constructs: tuple[Construct, ...] = ()


class Visibility(StrEnum):
    SHOWN = "shown"
    FADED = "faded"
    HIDDEN = "hidden"


@dataclass(frozen=True)
class DomainLook:
    visibility: Visibility = Visibility.SHOWN
    label_shift: tuple[float, ...] = (0.0, 0.0, 0.0)
    """In Å, from the domain's centre."""


@dataclass(frozen=True)
class Appearance:
    """How a structure is shown in 3D."""

    colouring: str = "Domain"
    palette: str = DEFAULT_PALETTE
    labels: bool = True
    labels_give_classes: bool = False
    ligands: bool = True
    network: bool = False
    unassigned: Visibility = Visibility.SHOWN
    other_chains: Visibility = Visibility.SHOWN
    domains: Mapping[int, DomainLook] = field(default_factory=dict)
    """By any one residue of the domain, counted through all the chains."""
    camera: tuple[float, ...] | None = None
    """A quaternion, the centre, and the Å from there to the top edge.

    The quaternion alone turns the molecule and fits it. None fits it as it first opens."""


@dataclass(frozen=True, eq=False)
class Compared:
    """What is laid on a structure: another of the session, or other chains of its own."""

    target: Structure
    keys: tuple[str, ...] = ()
    """A chain of each, if it is not the two files that are compared."""
    on: int | None = None
    """A residue of the domain that is held still, counted through all the chains."""
    whole: bool = False
    """The whole chain is held still instead."""


@dataclass(frozen=True, eq=False)
class SavedStructure:
    structure: Structure
    shown_chain: str
    chains: Mapping[str, ChainEdits]
    """By key."""
    appearance: Appearance = field(default_factory=Appearance)
    compared: Compared | None = None
    is_shown: bool = False


def save_session(path: str | Path, entries: Sequence[SavedStructure]) -> None:
    manifest, members = _describe(entries)
    check_size(sum(map(len, members.values())), f"The session {path}", MAX_SESSION_BYTES)
    with (
        atomic_writer(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        archive.writestr(MANIFEST, manifest)
        for name, content in members.items():
            archive.writestr(name, content)


def load_session(path: str | Path, progress: Progress = no_progress) -> list[SavedStructure]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, str(path), MAX_SESSION_BYTES)

            def read(name: str) -> bytes:
                member = archive.getinfo(name)
                check_size(member.file_size, str(path))
                with archive.open(member) as stream:
                    return stream.read(member.file_size)

            return _restore(read, path, progress)
    except OSError as error:
        reason = (error.strerror or "it is damaged").lower()
        raise FoldlensError(f"{path} cannot be read: {reason}.") from error
    except _DAMAGE as error:
        raise FoldlensError(f"{path} is damaged, or is not a Foldlens session.") from error


def save_recovery(folder: Path, entries: Sequence[SavedStructure]) -> None:
    manifest, members = _describe(entries)
    for name, content in members.items():
        if not (folder / name).exists():
            write_file(folder / name, content)
    write_file(folder / MANIFEST, manifest)


def load_recovery(folder: Path) -> list[SavedStructure]:
    try:
        return _restore(lambda name: read_file(folder / Path(name).name), folder)
    except _DAMAGE as error:
        raise FoldlensError(f"The recovery copy in {folder} is damaged.") from error


def _describe(entries: Sequence[SavedStructure]) -> tuple[str, dict[str, bytes]]:
    members: dict[str, bytes] = {}

    def keep(content: bytes) -> str:
        name = hashlib.sha256(content).hexdigest()[:32]
        members[name] = content
        return name

    def keep_text(source: Source) -> str:
        """A recovery copy is made at every edit, and a large file takes a second to hash."""
        if source not in _names:
            _names[source] = keep(source.text)
        members[_names[source]] = source.text
        return _names[source]

    structures = [
        {
            "path": entry.structure.path,
            "content": keep_text(entry.structure.source),
            "companions": {name: keep(data) for name, data in entry.structure.companions.items()},
            "model": entry.structure.model,
            "b_column": entry.structure.b_column.value,
            "pae_source": entry.structure.pae_source,
            "literal": entry.structure.literal,
            "shown_chain": entry.shown_chain,
            "chains": {
                key: _decision_fields(each.decision)
                for key, each in entry.chains.items()
                if each.decision
            },
            "references": {
                key: _domain_fields(each.reference)
                for key, each in entry.chains.items()
                if each.reference is not None
            },
            "constructs": {
                key: [asdict(construct) for construct in each.constructs]
                for key, each in entry.chains.items()
                if each.constructs
            },
            "appearance": asdict(entry.appearance),
            "compared": _compared_fields(entry.compared, entries),
            "shown": entry.is_shown,
        }
        for entry in entries
    ]
    header = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": __version__}
    return json.dumps(header | {"structures": structures}), members


def _compared_fields(
    compared: Compared | None, entries: Sequence[SavedStructure]
) -> dict[str, Any] | None:
    for place, entry in enumerate(entries):
        if compared and entry.structure is compared.target:
            return vars(compared) | {"target": place}
    return None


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
        {"title": title, "colour": partition.colours[domain], "rows": partition.segments(domain)}
        for domain, title in enumerate(partition.titles)
    ]


def _restore(
    read: Callable[[str], bytes], path: str | Path, progress: Progress = no_progress
) -> list[SavedStructure]:
    manifest = json.loads(read(MANIFEST))
    if manifest["format"] != _FORMAT:
        raise ValueError("another program's archive")
    if manifest["version"] > FORMAT_VERSION:
        raise FoldlensError(f"{path} was saved by a newer Foldlens: update to open it.")
    entries = [_entry(fields, read, progress) for fields in manifest["structures"]]
    return [
        replace(entry, compared=_compared(fields.get("compared"), entry, entries))
        for entry, fields in zip(entries, manifest["structures"], strict=True)
    ]


def _compared(
    fields: dict[str, Any] | None, entry: SavedStructure, entries: Sequence[SavedStructure]
) -> Compared | None:
    if fields is None:
        return None
    target, keys, on = entries[fields["target"]], tuple(fields["keys"]), fields["on"]
    if keys and not (len(keys) == 2 and keys[0] in entry.chains and keys[1] in target.chains):
        raise ValueError("a comparison of chains that are not there")
    return Compared(target.structure, keys, None if on is None else int(on), bool(fields["whole"]))


def _entry(
    fields: dict[str, Any], read: Callable[[str], bytes], progress: Progress
) -> SavedStructure:
    companions = {name: read(member) for name, member in fields["companions"].items()}
    structure = parse_structure(
        read(fields["content"]),
        str(fields["path"]),
        companions.get,
        int(fields["model"]),
        BColumn(fields["b_column"]),
        fields.get("pae_source"),
        progress=progress,
        literal=bool(fields.get("literal", True)),  # version 1 parted no chain and joined no models
    )
    chains = {chain.key: chain for chain in structure.chains}
    decisions = {key: _decision(each, chains[key]) for key, each in fields["chains"].items()}
    references = {key: _partition(each, chains[key]) for key, each in fields["references"].items()}
    constructs = {
        key: tuple(_construct(each, chains[key]) for each in listed)
        for key, listed in fields.get("constructs", {}).items()
    }
    edits = {
        key: ChainEdits(decisions.get(key), references.get(key), constructs.get(key, ()))
        for key in chains
    }
    appearance = _appearance(fields.get("appearance", {}), sum(map(len, structure.chains)))
    key = chains[fields["shown_chain"]].key
    return SavedStructure(structure, key, edits, appearance, is_shown=bool(fields.get("shown")))


def _construct(fields: dict[str, Any], chain: Chain) -> Construct:
    first, last, before, after = (
        int(fields.get(x, 0)) for x in ("first", "last", "before", "after")
    )
    if not 0 <= first <= last < len(chain) or min(before, after) < 0:
        raise ValueError("a construct outside the chain")
    return Construct(str(fields["name"]), first, last, before, after)


def _appearance(fields: dict[str, Any], residues: int) -> Appearance:
    """Version 1 has none of these fields."""
    given = Appearance(**fields)
    domains = {
        range(residues)[int(site)]: DomainLook(
            Visibility(look["visibility"]), _finite(look["label_shift"], 3)
        )
        for site, look in fields.get("domains", {}).items()
    }
    camera = None
    if given.camera is not None:
        camera = _finite(given.camera, 4 if len(given.camera) == 4 else 8)
    is_possible = camera is None or (any(camera[:4]) and all(each > 0 for each in camera[7:]))
    if given.palette not in PALETTES or not is_possible:
        raise ValueError("an unknown palette, or an impossible camera")
    unassigned, other_chains = Visibility(given.unassigned), Visibility(given.other_chains)
    return replace(
        given, domains=domains, camera=camera, unassigned=unassigned, other_chains=other_chains
    )


def _finite(values: Sequence[float], count: int) -> tuple[float, ...]:
    return tuple(np.asarray_chkfinite(values, dtype=np.float64).reshape(count).tolist())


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
    partition = Partition(
        domain_of,
        {index: str(each["title"]) for index, each in enumerate(domains)},
        {index: each.get("colour", "") for index, each in enumerate(domains)},
    )
    return recolour(partition, dict(enumerate(partition.colours)))  # which checks them
