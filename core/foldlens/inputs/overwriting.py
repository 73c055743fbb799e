"""The one rule for replacing a file, which every command, the API and the window follow.

An input is never replaced. A structure, or a file that belongs to one, is replaced only on request
unless Foldlens wrote it and nobody has changed it since.
"""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from foldlens.base.files import read_file
from foldlens.base.output import protect
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import is_archive
from foldlens.structure.annotation import is_first_format, is_sealed, recorded_domains
from foldlens.structure.formats import holds_structure, is_structure_file
from foldlens.structure.reading import Structure, parse_structure

_PEEK_BYTES = 1 << 16
_ATOM_LINE_BYTES = 54
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
# Predictors' arrays and alignments, and the data that a model was built into.
_COMPANION_ENDINGS = (".npz", ".npy", ".pkl", ".a3m", ".sto", ".mtz", ".map", ".mrc", ".ccp4")
_PREDICTORS_KEY = re.compile(
    rb'"(\w*(pae|plddt|predicted_aligned_error)\w*|i?ptm|iptm\+ptm|order|modelSeeds)"\s*:', re.I
)
_OWN_JSON = re.compile(rb'\{[^{\[]*"foldlens":')
_OWN_FASTA = re.compile(rb">\S+_D\d+(_\d+)? -?\d|>.* mass=\S+ pI=")
_FASTA_DOMAIN = re.compile(rb"^>\S+_D(\d+)(?:_\d+)? ", re.MULTILINE)
_FASTA_CHECKSUM = re.compile(rb"\A(>[^\r\n]*) crc=[0-9a-f]{8}\b")
_FASTA_ENDINGS = (".fasta", ".fa", ".faa")
_STRUCTURE_ENDINGS = (".pdb", ".cif", ".pdb.gz", ".cif.gz")


class WouldOverwrite(FoldlensError):
    """Replacing this file needs the user's word."""


def check_output(
    path: str | Path,
    inputs: Iterable[str | Path] = (),
    overwrite: bool = False,
    coordinates: bool = False,
    source: Structure | None = None,
) -> None:
    """Refuse an output that would destroy something. Call it before the work starts.

    `overwrite` is the user's explicit word. `coordinates` says that a structure is to be written,
    which alone may take the place of one that Foldlens exported, and `source` is what it is of.
    """
    protect(path, inputs)
    if not overwrite and (what := _precious(Path(path), coordinates, source)):
        raise WouldOverwrite(
            f"{path} {what}, so it is not replaced: choose another name, or use --overwrite."
        )


def is_own_export(path: Path) -> bool:
    """Whether these coordinates are an export, as far as the file itself can tell."""
    content = _content(path)
    return is_sealed(content) or is_first_format(content)


def is_spare_piece(path: Path, domain: int, source: Structure) -> bool:
    """Whether this is our file of that domain alone, and holds no work of the user's."""
    content = _content(path)
    if not _OWN_FASTA.match(content):
        return recorded_domains(content) == [domain] and _is_spare(content, source)
    if _FASTA_DOMAIN.findall(content) != [b"%d" % domain] * (1 + content.count(b"\n>")):
        return False
    if _FASTA_CHECKSUM.match(content):
        return not _is_changed_fasta(content)
    return _repeats_residues(content, source)


def seal_fasta(text: bytes) -> bytes:
    """With a checksum on its first line, which shows later that nobody has changed it."""
    header, _, rest = text.partition(b"\n")
    return b"%b crc=%08x\n%b" % (header, zlib.crc32(text), rest)


def repeats_atoms(content: bytes, source: Structure) -> bool:
    """Whether every atom of a coordinate file is also in `source`, in the same place."""

    def atoms(structure: Structure) -> set[tuple[object, ...]]:
        records = structure.source.records
        xyz = records.xyz(np.arange(len(records.name))).round(3)
        labels = (records.name, records.residue_name, np.strings.strip(records.number))
        return set(zip(*(column.tolist() for column in (*labels, *xyz.T)), strict=True))

    try:
        return atoms(parse_structure(content, "", literal=True)) <= atoms(source)
    except FoldlensError:
        return False


def _is_spare(content: bytes, source: Structure | None) -> bool:
    """With no checksum, a file of version 1 may have been refined since, or be the only copy."""
    return is_sealed(content) or (
        source is not None and is_first_format(content) and repeats_atoms(content, source)
    )


def _repeats_residues(fasta: bytes, source: Structure) -> bool:
    """Version 1.0 wrote no checksum, but the segments in the header, and their residues joined."""
    header, *lines = fasta.decode(errors="replace").splitlines()
    segments = re.findall(r"(-?\d+[A-Z]?)-(-?\d+[A-Z]?)", header.split()[1])
    for chain in source.chains:
        with suppress(ValueError):
            rows = [(chain.labels.index(a), chain.labels.index(b) + 1) for a, b in segments]
            if "".join(lines) == "".join(chain.sequence[start:stop] for start, stop in rows):
                return True
    return False


def _is_changed_fasta(content: bytes) -> bool:
    bare, is_marked = _FASTA_CHECKSUM.subn(rb"\1", content)
    return bool(is_marked) and seal_fasta(bare) != content


def _precious(path: Path, coordinates: bool, source: Structure | None) -> str:
    """Why a file is worth keeping, as a predicate, or nothing."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as stream:
            start = stream.read(_PEEK_BYTES)
    except OSError, ValueError:  # writing it will say what is wrong
        return ""
    if start.startswith((b"foldlens library ", b"foldlens batch ")):
        return "is a library or a saved batch"
    real = Path(os.path.realpath(path))
    name = _COMPRESSED.sub("", real.name.lower())
    if holds_structure(start) or (len(start) >= _ATOM_LINE_BYTES and is_structure_file(str(real))):
        if not coordinates:
            return "is a structure"
        if _is_spare(_content(path), source):
            return ""
        return "is a structure that Foldlens did not write, or that may have changed since"
    if name.endswith(_FASTA_ENDINGS) and _is_changed_fasta(_content(path)):
        return "has changed since Foldlens wrote it"
    if start and is_archive(str(real)):
        return "is an archive"
    return "belongs to a structure" if start and _is_companion(real, name) else ""


def _is_companion(path: Path, name: str) -> bool:
    if name.endswith(".json"):
        content = _content(path)
        return not _OWN_JSON.match(content) and (
            not content or bool(_PREDICTORS_KEY.search(content))
        )
    if name.endswith(_FASTA_ENDINGS):  # what a prediction was made from
        stem = Path(_COMPRESSED.sub("", path.name)).stem
        beside = any(path.with_name(stem + ending).is_file() for ending in _STRUCTURE_ENDINGS)
        return beside and not _OWN_FASTA.match(_content(path))
    return name.endswith(_COMPANION_ENDINGS)


def _content(path: Path) -> bytes:
    try:
        return read_file(path)
    except FoldlensError:
        return b""
