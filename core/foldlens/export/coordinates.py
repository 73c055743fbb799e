"""Annotated PDB and mmCIF: a whole file, or one domain of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from uuid import uuid4

import numpy as np
from gemmi import cif

from foldlens import __version__
from foldlens.analysis.chain import ChainAnalysis, stored_split
from foldlens.base.arrays import Floats, Indices
from foldlens.domains.chopping import format_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError
from foldlens.export.atoms import NOT_PROTEIN, AtomMap, plddt_of
from foldlens.export.chain_names import distinct_names, pdb_names
from foldlens.export.conversion import Converter
from foldlens.export.options import BValues, ExportOptions, Format, PdbCannotHold
from foldlens.export.record import chain_statements, domain_statements
from foldlens.structure import annotation
from foldlens.structure.annotation import Annotation, Statement
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import NOT_PLDDT, BColumn
from foldlens.structure.readers.mmcif import atom_block, read_document
from foldlens.structure.reading import Structure, parse_structure
from foldlens.structure.records import Source
from foldlens.structure.residues import chain_keys

SHORTEST_STRETCH = 5
"""Fewer confident residues in a row than this only add noise to a search model."""

_MOST_SEGMENTS = 999
_LAST_LINES = 20
_TITLE_SECTION = re.compile(
    rb"HEADER|OBSLTE|TITLE|SPLIT|CAVEAT|COMPND|SOURCE|KEYWDS|EXPDTA|NUMMDL|MDLTYP|AUTHOR|REVDAT"
    rb"|SPRSDE|JRNL|REMARK(?! 999)"
)
_ATOM_EXTRAS = (b"ANISOU", b"SIGATM", b"SIGUIJ")
_DOMAIN_ID = re.compile(rb"D\d+ *")
_LINE_NUMBER = re.compile(rb"[ \dA-Z][ \d]{2}\d")  # columns 77-80 before 1996
_LEADING_COMMENTS = re.compile(rb"(?:\s*#[^\r\n]*+[\r\n]+)*+")
_B_COLUMNS = {
    BValues.DOMAIN: (BColumn.NOTHING, "It holds the domain number, or 0 for none"),
    BValues.FROM_PLDDT: (BColumn.B_FACTOR, "It holds B-factors estimated from confidence"),
}


class CoordinateWriter:
    """Writes one structure, with its chains' domains, as PDB or as mmCIF."""

    def __init__(
        self,
        structure: Structure,
        analyses: Sequence[ChainAnalysis],
        form: Format,
        options: ExportOptions,
    ) -> None:
        self._structure, self._analyses, self._options = structure, analyses, options
        self._as_pdb = form is Format.PDB
        self._converts = self._as_pdb != (structure.source.format == "pdb")
        self._atoms = AtomMap(structure)
        given = {each.chain.key for each in analyses}
        self._inherited = [
            ChainAnalysis(chain, *stored, domains=())
            for chain in structure.chains
            if chain.key not in given and (stored := stored_split(chain))
        ]
        self._domains = self._atoms.domains([*analyses, *self._inherited])
        self._b_values = self._atoms.b_values(options.b_values, self._domains)
        self._moves_plddt = self._b_values is None and (self._converts or options.per_domain)
        if self._moves_plddt:
            self._b_values = self._atoms.outside_plddt()

    def whole(self, sealed: bool = True) -> bytes:
        """All that the file holds, and the record of its domains."""
        record = self._whole_record(sealed)
        if self._converts:
            text = self._converted(record)
            self._check_conversion(text)
            return text
        if self._as_pdb:
            return _annotated_pdb(self._own_lines, record)
        return _annotated_mmcif(self._structure.source, record, self._b_values)

    def domain(self, analysis: ChainAnalysis, domain: int) -> bytes:
        """One domain of one model, in the original frame and numbering."""
        chain, records = analysis.chain, self._structure.source.records
        rows = kept_rows(self._structure, analysis, domain, self._options)
        kept = self._atoms.domain_records(chain.key, rows)
        alone = np.full(len(chain), UNASSIGNED)
        alone[rows] = 0
        trimmed = replace(
            analysis.domains[domain], chopping=format_chopping(Partition(alone), chain)
        )
        statements = [
            Statement("residues", annotation.extent(chain, rows)),
            Statement("method", analysis.method),
            *domain_statements(
                trimmed, domain, trimmed.name, analysis.split.partition.colours[domain]
            ),
        ]
        key = records.chain[kept[0]].decode(errors="replace") if self._as_pdb else chain.name
        record = Annotation([annotation.UNSEALED, *self._header], {key: statements})
        if self._converts or not self._as_pdb:
            return self._converted(record, kept)
        lines = self._own_lines
        places = records.line[kept].tolist()
        atoms = (line for at in places for line in lines[at : _end_of_atom(lines, at)])
        chosen = [*self._cell, *atoms, b"TER", b"END"]
        return _annotated_pdb([line.rstrip(b"\r\n") + b"\n" for line in chosen], record)

    @cached_property
    def _converter(self) -> Converter:
        return Converter(self._atoms, self._names)

    @cached_property
    def _names(self) -> list[str]:
        """The chains' names, which may change only where the atom lines are of our making."""
        ours = self._structure.source.rewritten if self._as_pdb else self._converts
        if not ours or self._options.per_domain:
            return [chain.name for chain in self._structure.chains]
        return (pdb_names if self._as_pdb else distinct_names)(self._structure)

    @cached_property
    def _cell(self) -> list[bytes]:
        header = self._own_lines[: self._structure.source.records.line[0]]
        return [line for line in header if line.startswith(b"CRYST1")][:1]

    @cached_property
    def _own_lines(self) -> list[bytes]:
        structure = self._structure
        ids = set(np.strings.strip(structure.source.records.segment).tolist()) - {b""}
        # The ids of an earlier export would name the wrong domains now.
        ours = annotation.REMARK in structure.source.text and any(map(_DOMAIN_ID.fullmatch, ids))
        with_segments = (self._options.segment_ids or ours) and not structure.needs_segments
        lines = self._stamped(with_segments)
        if ids and with_segments:
            # Ids that name no chain can still be what keeps a ligand out of one.
            copy = self._read_back(b"".join(lines))
            if _outline(copy.chains) != _outline(structure.chains):
                return self._stamped(with_segments=False)
        return lines

    @cached_property
    def _segment_ids(self) -> list[str]:
        """For each record."""
        count = int(self._domains.max()) + 1 if self._options.segment_ids else 0
        ids = {domain: f"D{domain + 1}" for domain in range(min(count, _MOST_SEGMENTS))}
        return [ids.get(domain, "") for domain in self._domains.tolist()]

    def _converted(self, record: Annotation, kept: Indices | None = None) -> bytes:
        if not self._as_pdb:
            return annotated_document(self._converter.mmcif(kept, self._b_values), record)
        segments = self._segment_ids if self._options.segment_ids else None
        text = self._converter.pdb(kept, self._b_values, segments)
        return _annotated_pdb(text.splitlines(keepends=True), record)

    def _check_conversion(self, text: bytes) -> None:
        """Read it back, to be sure that nothing was lost on the way."""
        structure = self._structure
        try:
            copy = self._read_back(text)
        except FoldlensError as error:
            raise FoldlensError(
                f"Foldlens failed to convert {structure.path}, through no fault of that file: "
                f"export it as {'mmCIF' if self._as_pdb else 'PDB'}."
            ) from error
        same = len(copy.source.records.name) == len(self._domains)
        keys = zip(structure.chains, chain_keys(self._names), strict=True)
        if same and _outline(copy.chains) == _outline([replace(a, key=key) for a, key in keys]):
            return
        if self._as_pdb:
            raise PdbCannotHold(
                f"The PDB format cannot keep the chains of {structure.path} as they are: export "
                "it as mmCIF (.cif)."
            )
        raise FoldlensError(
            f"The chains of {structure.path} would not be the same in mmCIF: export it as PDB."
        )

    def _read_back(self, text: bytes) -> Structure:
        own = self._structure
        return parse_structure(text, own.path, model=own.model, literal=own.literal)

    def _stamped(self, with_segments: bool) -> list[bytes]:
        """A PDB file's lines, with the domains and any new B written in."""
        source = self._structure.source
        lines = source.text.splitlines(keepends=True)
        for index, chain in enumerate(self._structure.chains):
            if (name := self._names[index]) != chain.name:
                for at in source.records.line[self._atoms.chain_of == index].tolist():
                    lines[at] = _overwritten(lines[at], 21, name.encode())
        if self._b_values is None and not with_segments:
            return lines
        segments = self._segments(source) if with_segments else [None] * len(self._domains)
        places = zip(
            source.records.line.tolist(), source.records.shift.tolist(), segments, strict=True
        )
        for record, (at, shift, segment) in enumerate(places):
            if self._b_values is not None:
                lines[at] = _overwritten(lines[at], 60 + shift, b"%6.2f" % self._b_values[record])
            if segment is not None:
                # Refinement programs want an atom's extra lines to agree with it.
                for own in range(at, _end_of_atom(lines, at)):
                    lines[own] = _with_segment(lines[own], segment, shift)
        return lines

    def _segments(self, source: Source) -> list[bytes | None]:
        """Each record's new segment id, or None to leave its own."""
        records = source.records
        # Any other id on a protein, or on what may pass for one, would part chains on reopening.
        cleared = self._atoms.chain_of != NOT_PROTEIN
        cleared |= np.isin(
            records.residue_name, np.unique(records.residue_name[records.name == b"CA"])
        )
        stale = [each for each in np.unique(records.segment) if _DOMAIN_ID.fullmatch(each)]
        cleared |= np.isin(records.segment, stale)
        return [
            own.ljust(4).encode() if own or clear else None
            for own, clear in zip(self._segment_ids, cleared.tolist(), strict=True)
        ]

    @cached_property
    def _header(self) -> list[Statement]:
        structure, wanted = self._structure, self._options.b_values
        held, about = _B_COLUMNS.get(wanted, (structure.b_column, ""))
        if self._moves_plddt and self._b_values is not None:
            held = BColumn.PLDDT
        notes = [annotation.IS_PLDDT] if held is BColumn.PLDDT else [NOT_PLDDT, about]
        still_says = structure.source.experimental and not self._options.per_domain
        if not about and held is not BColumn.PLDDT:
            notes = [] if still_says or structure.chains[0].plddt is not None else notes
        return [
            Statement("version", __version__),
            Statement("b_column", held.value),
            *[annotation.LITERAL] * structure.literal,
            *(Statement("note", note) for note in notes if note),
        ]

    def _whole_record(self, sealed: bool) -> Annotation:
        entries = {
            each.chain.key: chain_statements(each)
            for each in self._analyses
            if each.domains or not each.chain.problem
        }
        if self._inherited:
            earlier = annotation.read_annotation(self._structure.source).chains
            entries |= {each.chain.key: earlier[each.chain.key] for each in self._inherited}
        keys = zip(self._structure.chains, chain_keys(self._names), strict=True)
        header = [*[annotation.UNSEALED] * sealed, *self._header]
        if self._b_values is None and self._atoms.outside_plddt() is not None:
            header.append(annotation.plddt_statement(self._structure.chains))
        return Annotation(header, {key: entries[a.key] for a, key in keys if a.key in entries})


def kept_rows(
    structure: Structure, analysis: ChainAnalysis, domain: int, options: ExportOptions
) -> Indices:
    """The rows that go in a domain's own file."""
    rows = analysis.split.partition.rows(domain)
    if options.min_plddt == 0:
        return rows
    rows = rows[plddt_of(analysis.chain, structure)[rows] >= options.min_plddt]
    follows = (np.diff(rows) == 1) & analysis.chain.bonded[rows[:-1]]
    stretch = np.cumsum(np.append(False, ~follows))[: len(rows)]
    return rows.compress(np.bincount(stretch)[stretch] >= SHORTEST_STRETCH)


def _outline(chains: Sequence[Chain]) -> list[tuple[str, tuple[str, ...], str]]:
    return [(chain.key, chain.labels, chain.sequence) for chain in chains]


def _end_of_atom(lines: list[bytes], at: int) -> int:
    """The place after an atom's line and those that belong to it."""
    end = at + 1
    while end < len(lines) and lines[end].startswith(_ATOM_EXTRAS):
        end += 1
    return end


def _overwritten(line: bytes, start: int, text: bytes) -> bytes:
    body = line.rstrip(b"\r\n")
    return body[:start].ljust(start) + text + body[start + len(text) :] + line[len(body) :]


def _with_segment(line: bytes, segment: bytes, shift: int) -> bytes:
    if not shift and _LINE_NUMBER.fullmatch(line[76:80]):  # it would pass for an element
        return _overwritten(line, 72, segment.ljust(8))
    start = 72 + shift
    same = line[start : start + 4].strip() == segment.strip()
    return line if same else _overwritten(line, start, segment)


def _annotated_pdb(lines: list[bytes], record: Annotation) -> bytes:
    ending = lines[0][len(lines[0].rstrip(b"\r\n")) :]
    lines = [line for line in lines if not line.startswith(annotation.REMARK)]
    place = next(at for at, line in enumerate(lines) if not _TITLE_SECTION.match(line))
    lines[place:place] = [line + ending for line in annotation.remark_lines(record)]
    _recount_remarks(lines)
    return annotation.seal(b"".join(lines))


def _recount_remarks(lines: list[bytes]) -> None:
    """MASTER opens with the number of REMARK lines, which the record has changed."""
    for at in range(max(0, len(lines) - _LAST_LINES), len(lines)):
        if lines[at].startswith(b"MASTER"):
            remarks = sum(line.startswith(b"REMARK") for line in lines)
            lines[at] = _overwritten(lines[at], 10, b"%5d" % min(remarks, 99_999))


def _annotated_mmcif(source: Source, record: Annotation, b_values: Floats | None) -> bytes:
    """An mmCIF file with this record, and perhaps a new B column."""
    text = source.text
    # AlphaFold 3 states its terms of use in comments, which a parser drops.
    comments = found[0] if (found := _LEADING_COMMENTS.match(text)) else b""
    atoms = source.tables and source.tables.span("_atom_site.")
    if atoms and b_values is None and b"\r" not in text:
        # The atoms are copied as text: parsed, they take fifteen times their size in memory.
        stand_in = b"\n_atom_site.Cartn_x " + uuid4().hex.encode()
        with suppress(FoldlensError):  # a fault is reported below, by its line in the whole text
            rest = read_document(text[: atoms.start] + stand_in + text[atoms.stop :])
            before, after = re.split(stand_in.replace(b" ", rb"\s+"), _written(rest, record))
            return annotation.seal(b"".join([comments, before, memoryview(text)[atoms], after]))
    document = read_document(text)
    block = atom_block(document)
    if b_values is not None:
        if not block.find_values("_atom_site.B_iso_or_equiv"):
            block.find_mmcif_category("_atom_site.").loop.add_columns(
                ["_atom_site.B_iso_or_equiv"], "0"
            )
        column = block.find_values("_atom_site.B_iso_or_equiv")
        for row, value in enumerate(b_values.tolist()):
            column[row] = f"{value:.2f}"
    return annotation.seal(comments + _written(document, record))


def annotated_document(document: cif.Document, record: Annotation) -> bytes:
    return annotation.seal(_written(document, record))


def _written(document: cif.Document, record: Annotation) -> bytes:
    annotation.set_category(atom_block(document), record)
    style = cif.WriteOptions()
    style.misuse_hash, style.align_pairs, style.align_loops = True, 33, 30
    return document.as_string(style).encode()
