"""Telling structure files from others, by name and by their first bytes."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from foldlens.base.files import PACKED_ENDINGS, UNPACKING_ERRORS, open_unpacked, unpacking

type Peek = Callable[[int], bytes]
"""Gives up to that many of a file's first bytes."""

FOLDCOMP_MAGIC = b"FCMP"

_PACKED = f"(?:{'|'.join(map(re.escape, PACKED_ENDINGS))})?$"
_READ = "pdb|ent|cif|mmcif|bcif|gro|pqr|fcz"
_EXTENSIONS = re.compile(rf"(?:\.(?:{_READ}))?{_PACKED}", re.IGNORECASE)
_STRUCTURE_NAME = re.compile(
    rf"\.(?:pdb\d+|{_READ}|mmtf)(?:\.(?:txt|z|lzma|lz4|7z))?{_PACKED}", re.IGNORECASE
)
# These may quote atoms, as a log or a page with a viewer does.
_OTHER_NAME = re.compile(
    rf"\.(?:json|np[yz]|pkl|[ct]sv|md|rst|log|html?|py|ipynb|sh|pml|cxc|a3m|fasta|png|svg|pdf"
    rf"|tar|tgz|zip|foldlens|fllib){_PACKED}",
    re.IGNORECASE,
)
_GRO_START = (
    rb"\A[^\r\n]*+[\r\n]{1,2} *\d+ *[\r\n]{1,2}[ \d-]{4}\d[ -~]{10}[ \d*]{5}(?: *-?\d+\.\d+){3}"
)
_ATOMS = re.compile(
    rb"^(?:ATOM|HETATM)[ \t\d][^\n]{10,34}\d\.\d+\s*-?\d+\.\d+\s*-?\d+\.\d"
    rb"|\AHEADER    |^_atom_site\.|\Adata_\S+\s+[#_]|" + _GRO_START,
    re.MULTILINE,
)
_PEEK_BYTES = 1 << 16


class UnreadFormat(NamedTuple):
    name: str
    start: bytes
    """A pattern for the first bytes."""
    advice: str


_ENTRY = "use the entry's mmCIF or BinaryCIF file, or give its PDB id"
_SAVE = "save it as PDB or mmCIF"
_UNREAD = (
    UnreadFormat("MMTF", rb"[\x80-\x8f\xde\xdf].{0,4000}mmtf(?:Version|Producer)", _ENTRY),
    UnreadFormat("PDBML", rb"\s*<.{0,4000}PDBx:datablock", _ENTRY),
    UnreadFormat("mmJSON", rb'\s*\{\s*"data_\w+"\s*:\s*\{', _ENTRY),
    # Most MOL2 files are ligands, which a folder may hold beside its receptors.
    UnreadFormat(
        "MOL2", rb"(?:\s|#[^\n]*+)*+@<TRIPOS>MOLECULE.*\sCA\s+\S+\s+\S+\s+\S+\s+C\.3", _SAVE
    ),
    UnreadFormat("a Maestro file", rb"\s*\{\s*s_m_m2io_version", _SAVE),
    UnreadFormat("a CHARMM card file", rb"(?:\*[^\n]*+\n)++ *\d+[ EXT]*\r?\n +1 +1 +[A-Z]", _SAVE),
    UnreadFormat(
        "UTF-16 text",
        rb"\xff\xfe(?:A\0T\0O\0M|H\0E\0A\0D\0E|.*\n\0A\0T\0O\0M|d\0a\0t\0a\0_)",
        "save it as UTF-8",
    ),
    UnreadFormat("packed with Unix compress", rb"\x1f\x9d\x90", "unpack it with gunzip"),
)


def file_stem(name: str) -> str:
    """A structure file's name without its extensions."""
    return _EXTENSIONS.sub("", name, count=1)


def is_structure_file(path: str | Path) -> bool:
    """Whether a file is a structure by its name or its content. SCOPe's have no extension."""

    def peek(size: int) -> bytes:
        with open_unpacked(path) as stream:
            return stream.read(size)

    return looks_like_structure(str(path), peek)


def looks_like_structure(name: str, peek: Peek) -> bool:
    """The same for a member of an archive. A format that we can only name counts too."""
    if _STRUCTURE_NAME.search(name):
        return True
    if _OTHER_NAME.search(name):
        return False
    try:
        # bzip2 gives nothing until it has a whole block.
        with unpacking(io.BytesIO(peek(16 * _PEEK_BYTES))) as stream:
            start = stream.read(_PEEK_BYTES)
    except UNPACKING_ERRORS:
        return False
    # A header can be longer than what was looked at.
    return holds_structure(start) or (len(start) == _PEEK_BYTES and start.count(b"\nREMARK ") > 500)


def holds_structure(start: bytes) -> bool:
    """Whether unpacked content begins as a structure does, whatever its file is called."""
    return (
        start.startswith(FOLDCOMP_MAGIC)
        or is_binary_cif(start)
        or unread_format(start) is not None
        or _ATOMS.search(start, 0, _PEEK_BYTES) is not None
    )


def is_binary_cif(data: bytes) -> bool:
    """Whether the data opens as a small MessagePack map, which no text does."""
    return b"\x81" <= data[:1] <= b"\x8f" and b"dataBlocks" in data[:_PEEK_BYTES]


def is_gro(data: bytes) -> bool:
    return re.match(_GRO_START, data[:_PEEK_BYTES]) is not None


def unread_format(data: bytes) -> UnreadFormat | None:
    """The data's format, if it is one that Foldlens knows of and does not read."""
    return next((each for each in _UNREAD if re.match(each.start, data[:5000], re.DOTALL)), None)
