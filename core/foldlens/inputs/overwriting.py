"""The one rule for replacing a file, which every command, the API and the window follow.

An input is never replaced. A structure, or a file that belongs to one, is replaced only on request
unless Foldlens wrote it and nobody has changed it since.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from foldlens.base.files import read_file
from foldlens.base.output import protect
from foldlens.errors import FoldlensError
from foldlens.inputs.archives import is_archive
from foldlens.structure.annotation import is_sealed, recorded_domains
from foldlens.structure.formats import holds_structure, is_structure_file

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
_FASTA_ENDINGS = (".fasta", ".fa", ".faa")
_STRUCTURE_ENDINGS = (".pdb", ".cif", ".pdb.gz", ".cif.gz")


class WouldOverwrite(FoldlensError):
    """Replacing this file needs the user's word."""


def check_output(
    path: str | Path,
    inputs: Iterable[str | Path] = (),
    overwrite: bool = False,
    coordinates: bool = False,
) -> None:
    """Refuse an output that would destroy something. Call it before the work starts.

    `overwrite` is the user's explicit word. `coordinates` says that a structure is to be written,
    which alone may take the place of one that Foldlens exported.
    """
    protect(path, inputs)
    if not overwrite and (what := _precious(Path(path), coordinates)):
        raise WouldOverwrite(
            f"{path} {what}, so it is not replaced: choose another name, or use --overwrite."
        )


def is_own_export(path: Path, domain: int | None = None) -> bool:
    """Whether Foldlens wrote these coordinates or sequences, perhaps as one domain's own file."""
    content = _content(path)
    if _OWN_FASTA.match(content):
        named = _FASTA_DOMAIN.findall(content)
        return domain is None or named == [b"%d" % domain] * (1 + content.count(b"\n>"))
    return is_sealed(content) and (domain is None or recorded_domains(content) == [domain])


def _precious(path: Path, coordinates: bool) -> str:
    """Why a file is worth keeping, as a predicate, or nothing."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as stream:
            start = stream.read(_PEEK_BYTES)
    except (OSError, ValueError):  # writing it will say what is wrong
        return ""
    if start.startswith((b"foldlens library ", b"foldlens batch ")):
        return "is a library or a saved batch"
    real = Path(os.path.realpath(path))
    name = _COMPRESSED.sub("", real.name.lower())
    if holds_structure(start) or (len(start) >= _ATOM_LINE_BYTES and is_structure_file(str(real))):
        if not coordinates:
            return "is a structure"
        return "" if is_own_export(path) else "is a structure that Foldlens did not write"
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
        return beside and not is_own_export(path)
    return name.endswith(_COMPANION_ENDINGS)


def _content(path: Path) -> bytes:
    try:
        return read_file(path)
    except FoldlensError:
        return b""
