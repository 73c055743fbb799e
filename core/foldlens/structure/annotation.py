"""The record of domains that an annotated file carries.

A record is a list of entries. `chain` opens a chain's entries, and `domain` a domain's. PDB holds
them as REMARK lines and mmCIF as the rows of one category. docs/export.md lists the items.
"""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from gemmi import cif

from foldlens.base.arrays import Indices
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain, StoredDomains
from foldlens.structure.confidence import BColumn
from foldlens.structure.readers.cif_tables import CifTables
from foldlens.structure.records import Source

FORMAT_VERSION = 2
"""Version 2 only added items, so both are read alike."""

REMARK = b"REMARK 950 FOLDLENS "
CATEGORY = "_foldlens_annotation."
IS_PLDDT = "THE B COLUMN HOLDS PLDDT"

_CHECKSUM = re.compile(rb"(?:FOLDLENS CHECKSUM|\n\d+ +\. +\. +checksum) +([0-9a-f]{8})\b")
_FIRST_FORMAT = re.compile(rb"(?:FOLDLENS FORMAT|\n1 +\. +\. +format) +1\b")
_DOMAIN_NUMBER = re.compile(rb"(?:FOLDLENS  DOMAIN|D\d+ +domain) +D(\d+)\b")
_COLOUR = re.compile("(#[0-9A-Fa-f]{6})?")
_CONTINUED = "+"
_ITEM_WIDTH = 11
_OPENING_BYTES = 2_000
_INDENTS = {"chain": 0, "residues": 1, "method": 1, "confidence": 1, "domain": 1}
_DOMAIN_INDENT = 2
# A line's worth, ending before a space or after a segment if it can. It never ends in a space,
# since editors trim those.
_LINEFUL = re.compile(r".{0,47}[^ ](?= |$)|.{0,47}_|.{1,48}")
_UNSAFE = re.compile(r'[^ -~]|[%<>"]|^[ _]| (?= |$)')


class Statement(NamedTuple):
    item: str
    value: str


UNSEALED = Statement("checksum", "00000000")
"""Keeps the place that `seal` fills."""
LITERAL = Statement("reading", "literal")
"""The choppings follow the file's own order of residues, as all of version 1's do."""


@dataclass(frozen=True)
class Annotation:
    header: list[Statement] = field(default_factory=list)
    chains: dict[str, list[Statement]] = field(default_factory=dict)
    """By key."""

    @property
    def says_plddt(self) -> bool:
        return Statement("note", IS_PLDDT) in self.header

    def entries(self) -> list[Statement]:
        entries = [Statement("format", str(FORMAT_VERSION)), *self.header]
        for key, own in self.chains.items():
            entries += [Statement("chain", key), *own]
        return entries


def seal(text: bytes) -> bytes:
    """A finished file, with the checksum that shows later that nobody has changed it."""
    if (found := _CHECKSUM.search(text, *_opening(text))) is None:
        return text
    before, after = text[: found.start(1)], text[found.end(1) :]
    return b"%b%08x%b" % (before, zlib.crc32(after, zlib.crc32(before)), after)


def is_sealed(text: bytes) -> bool:
    """Whether a file is as Foldlens wrote it."""
    return _CHECKSUM.search(text, *_opening(text)) is not None and seal(text) == text


def is_first_format(text: bytes) -> bool:
    """Whether a file has a record of version 1, which had no checksum."""
    return _FIRST_FORMAT.search(text, *_opening(text)) is not None


def sealed_b_column(source: Source) -> BColumn | None:
    """What the B column held when Foldlens wrote it, if the file is unchanged since."""
    if not (source.tables.has(CATEGORY) if source.tables else REMARK in source.header):
        return None
    with suppress(FoldlensError, KeyError, ValueError):
        if is_sealed(source.text):
            return BColumn(dict(read_annotation(source).header)["b_column"])
    return None


def _opening(text: bytes) -> tuple[int, int]:
    """Where the record's first statements lie. A pattern is slow to search a whole file."""
    start = text.find(REMARK)
    start = text.rfind(CATEGORY.encode()) if start < 0 else start
    return (start, start + _OPENING_BYTES) if start >= 0 else (0, 0)


def recorded_domains(text: bytes) -> list[int]:
    """The numbers of the domains in a file's record, found without parsing it."""
    return [int(number) for number in _DOMAIN_NUMBER.findall(text)]


def extent(chain: Chain, rows: Indices | None = None) -> str:
    """Enough of a chain to notice that it was trimmed or renumbered after it was annotated."""
    count, first, last = (len(chain), 0, -1) if rows is None else (len(rows), rows[0], rows[-1])
    return f"{count} from {chain.label(first)} to {chain.label(last)}"


def remark_lines(annotation: Annotation) -> list[bytes]:
    """The record for a PDB file, in lines of at most 79 columns."""
    lines, depth = [], 0
    for item, value in annotation.entries():
        depth = _INDENTS.get(item, _DOMAIN_INDENT if depth else 0)
        for index, text in enumerate(_LINEFUL.findall(_escaped(value)) or [""]):
            label = " " * depth + (_CONTINUED if index else item.upper())
            lines.append(REMARK + f"{label:<{_ITEM_WIDTH}} {text}".rstrip().encode())
    return lines


def set_category(block: cif.Block, annotation: Annotation) -> None:
    """Put the record in an mmCIF block, in place of any that it has."""
    loop = block.init_mmcif_loop(CATEGORY, ["id", "chain", "domain", "item", "value"])
    chain = domain = "."
    for number, (item, value) in enumerate(annotation.entries(), start=1):
        text = cif.quote(_escaped(value))
        if item == "chain":
            chain, domain = text, "."
        elif item == "domain":
            domain = text
        loop.add_row([str(number), chain, domain, item, text])


def read_annotation(source: Source) -> Annotation:
    """A file's record, which is empty if it has none. FoldlensError gives a clause."""
    entries = _row_entries(source.tables) if source.tables else _remark_entries(source.text)
    annotation = Annotation()
    if not entries:
        return annotation
    if entries[0].item != "format" or not entries[0].value.isdecimal():
        raise FoldlensError("are damaged")
    if int(entries[0].value) > FORMAT_VERSION:
        raise FoldlensError("need a newer version of Foldlens")
    current = annotation.header
    for entry in entries[1:]:
        if entry.item == "chain":
            current = annotation.chains[entry.value] = []
        else:
            current.append(entry)
    return annotation


def restore(
    source: Source, chains: Sequence[Chain], path: str
) -> tuple[list[Chain], bool, list[str]]:
    """The chains with their stored domains, whether B is pLDDT, and why any record was not used."""
    restored, refusals = list(chains), []
    try:
        annotation = read_annotation(source)
    except FoldlensError as error:
        return restored, False, [f"The domains recorded in {path} {error}, so they are not used."]
    restored = _with_plddt(restored, annotation)
    for index, chain in enumerate(restored):
        if chain.key not in annotation.chains:
            continue
        try:
            restored[index] = replace(chain, stored=_stored(annotation.chains[chain.key], chain))
        except FoldlensError as error:
            refusals.append(
                f"The domains recorded in {path} for {chain.description} {error}, so they are "
                "not used."
            )
    return restored, annotation.says_plddt, refusals


def plddt_statement(chains: Sequence[Chain]) -> Statement:
    """Keeps a pLDDT that came from beside the file, when the atom lines are not to change."""
    values = (each for chain in chains if chain.plddt is not None for each in chain.plddt.tolist())
    return Statement("plddt", " ".join(f"{value:.4g}" for value in values))


def _with_plddt(chains: list[Chain], annotation: Annotation) -> list[Chain]:
    ends = np.cumsum([len(chain) for chain in chains])
    try:
        values = np.array(dict(annotation.header)["plddt"].split(), dtype=np.float64)
    except KeyError, ValueError:
        return chains
    if len(values) != ends[-1] or not ((values >= 0) & (values <= 100)).all():
        return chains
    return [replace(a, plddt=b) for a, b in zip(chains, np.split(values, ends[:-1]), strict=True)]


def _stored(entries: list[Statement], chain: Chain) -> StoredDomains:
    about_chain: dict[str, str] = {}
    domains: list[dict[str, str]] = []
    for item, value in entries:
        if item == "domain":
            domains.append({})
        (domains[-1] if domains else about_chain)[item] = value
    try:
        if about_chain["residues"] != extent(chain):
            raise FoldlensError("were found before its residues changed")
        confidence = float(about_chain["confidence"]) if "confidence" in about_chain else None
        if not 0 <= (confidence or 0) <= 1:
            raise ValueError("not a probability")
        colours = tuple(domain.get("colour", "") for domain in domains)
        if not all(map(_COLOUR.fullmatch, colours)):
            raise ValueError("not a colour")
        return StoredDomains(
            chopping=",".join(domain["chopping"] for domain in domains),
            titles=tuple(domain.get("title", "") for domain in domains),
            method=about_chain["method"],
            confidence=confidence,
            colours=colours if any(colours) else (),
        )
    except (KeyError, ValueError) as error:
        raise FoldlensError("are damaged") from error


def _escaped(value: str) -> str:
    """Printable ASCII, with anything that a line, a page or a CIF parser might act on as %XX."""
    return _UNSAFE.sub(
        lambda found: quote(found[0], safe="", errors="replace").replace("_", "%5F"), value
    )


def _remark_entries(text: bytes) -> list[Statement]:
    if text.rfind(REMARK) < 0:  # backwards, the search skips by the R and not by a space
        return []
    pieces: list[list[str]] = []
    for found in re.findall(REMARK + rb"([^\r\n]*)", text):
        line = found.decode(errors="replace")
        item, value = line[:_ITEM_WIDTH].strip().lower(), line[_ITEM_WIDTH + 1 :].rstrip()
        if item == _CONTINUED and pieces:
            pieces[-1].append(value)
        else:
            pieces.append([item, value])
    return [Statement(item, unquote("".join(values))) for item, *values in pieces]


def _row_entries(tables: CifTables) -> list[Statement]:
    return [Statement(a, unquote(b)) for a, b in tables.rows(CATEGORY, "item", "value")]
