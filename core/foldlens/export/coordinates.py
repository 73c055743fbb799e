"""Annotated PDB and mmCIF: a whole file, or one domain of it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from gemmi import cif

from foldlens import __version__
from foldlens.analysis.chain import ChainAnalysis, Domain, stored_split
from foldlens.base.arrays import Floats, Indices
from foldlens.domains.chopping import format_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError
from foldlens.export.atoms import NOT_PROTEIN, AtomMap, members, plddt_of
from foldlens.export.conversion import Converter
from foldlens.export.options import BValues, ExportOptions, Format, PdbCannotHold
from foldlens.structure import annotation
from foldlens.structure.annotation import Annotation, Entry
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import NOT_PLDDT, BColumn
from foldlens.structure.mmcif import atom_block, read_document
from foldlens.structure.reading import Structure, parse_structure
from foldlens.structure.records import Source

_TITLE_SECTION = re.compile(
    rb"HEADER|OBSLTE|TITLE|SPLIT|CAVEAT|COMPND|SOURCE|KEYWDS|EXPDTA|NUMMDL|MDLTYP|AUTHOR|REVDAT"
    rb"|SPRSDE|JRNL|REMARK(?! 999)"
)
_ATOM_EXTRAS = (b"ANISOU", b"SIGATM", b"SIGUIJ")
_DOMAIN_SEGMENT = re.compile(rb"D\d+ *")
_LINE_NUMBER = re.compile(rb"[ \dA-Z][ \d]{2}\d")  # columns 77-80 before 1996
_LEADING_COMMENTS = re.compile(rb"(?:\s*#[^\r\n]*+[\r\n]+)*+")
_B_NOTES = {
    BValues.DOMAIN: "It holds the domain number, or 0 for none",
    BValues.FROM_PLDDT: "It holds B-factors estimated from confidence",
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

    def whole(self) -> bytes:
        """All that the file holds, and the record of its domains."""
        if self._as_pdb:
            lines = self._stamped(self._converted()) if self._converts else self._own_lines
            return _annotated_pdb(lines, self._whole_record())
        source = self._converted() if self._converts else self._structure.source
        return _annotated_mmcif(source.text, self._whole_record(), self._b_values)

    def domain(self, analysis: ChainAnalysis, domain: int) -> bytes:
        """One domain of one model, in the original frame and numbering."""
        chain, source = analysis.chain, self._structure.source
        rows = kept_rows(self._structure, analysis, domain, self._options)
        part = chain.take(rows)
        kept = members(part)[0]
        key = chain.name
        if self._as_pdb:
            key = source.records.chain[kept[0]].decode(errors="replace")
        alone = Partition(np.where(np.isin(np.arange(len(chain)), rows), 0, UNASSIGNED))
        trimmed = replace(analysis.domains[domain], chopping=format_chopping(alone, chain))
        entries = [Entry("residues", annotation.extent(part)), Entry("method", analysis.method)]
        entries += _domain_entries(trimmed, domain, title=trimmed.name)
        record = Annotation(self._header(), {key: entries})
        if not self._as_pdb:
            return _annotated_mmcif(self._converter.mmcif(kept, self._b_values), record, None)
        if self._converts:
            text = self._converter.pdb(kept, self._b_values)
            return _annotated_pdb(text.splitlines(keepends=True), record)
        lines = self._own_lines
        cell = [line for line in lines[: source.records.line[0]] if line.startswith(b"CRYST1")]
        places = source.records.line[kept].tolist()
        atoms = (line for at in places for line in lines[at : _end_of_atom(lines, at)])
        chosen = [*cell[:1], *atoms, b"TER", b"END"]
        return _annotated_pdb([line.rstrip(b"\r\n") + b"\n" for line in chosen], record)

    @cached_property
    def _converter(self) -> Converter:
        return Converter(self._atoms)

    @cached_property
    def _own_lines(self) -> list[bytes]:
        structure = self._structure
        lines = self._stamped(structure.source, not structure.needs_segments)
        if (np.strings.strip(structure.source.records.segment) != b"").any():
            # Ids that name no chain can still be what keeps a ligand out of one.
            copy = parse_structure(b"".join(lines), structure.path, model=structure.model)
            if _outline(copy.chains) != _outline(structure.chains):
                return self._stamped(structure.source, with_segments=False)
        return lines

    def _converted(self) -> Source:
        """The file in the other format, read back to be sure that nothing was lost on the way."""
        structure = self._structure
        text = self._converter.pdb() if self._as_pdb else self._converter.mmcif()
        copy = parse_structure(text, structure.path, model=structure.model)
        same = len(copy.source.records.name) == len(self._domains)
        if same and _outline(copy.chains) == _outline(structure.chains):
            return copy.source
        if self._as_pdb:
            raise PdbCannotHold(
                f"The PDB format cannot keep the chains of {structure.path} as they are: export "
                "it as mmCIF (.cif)."
            )
        raise FoldlensError(
            f"The chains of {structure.path} would not be the same in mmCIF: export it as PDB."
        )

    def _stamped(self, source: Source, with_segments: bool = True) -> list[bytes]:
        """A PDB file's lines, with the domains and any new B written in."""
        lines = source.text.splitlines(keepends=True)
        segments = self._segments(source) if with_segments else [None] * len(self._domains)
        places = zip(source.records.line.tolist(), segments, strict=True)
        for record, (at, segment) in enumerate(places):
            if self._b_values is not None:
                lines[at] = _overwritten(lines[at], 60, b"%6.2f" % self._b_values[record])
            if segment is not None:
                # Refinement programs want an atom's extra lines to agree with it.
                for own in range(at, _end_of_atom(lines, at)):
                    lines[own] = _with_segment(lines[own], segment)
        return lines

    def _segments(self, source: Source) -> list[bytes | None]:
        """Each record's new segment id, or None to leave its own."""
        records = source.records
        # Any other id on a protein, or on what may pass for one, would part chains on reopening.
        cleared = self._atoms.chain_of != NOT_PROTEIN
        cleared |= np.isin(
            records.residue_name, np.unique(records.residue_name[records.name == b"CA"])
        )
        stale = [each for each in np.unique(records.segment) if _DOMAIN_SEGMENT.fullmatch(each)]
        cleared |= np.isin(records.segment, stale)
        ids = [b"D%-3d" % number for number in range(1, min(self._domains.max() + 2, 1000))]
        return [
            ids[domain] if 0 <= domain < len(ids) else b"    " if clear else None
            for domain, clear in zip(self._domains.tolist(), cleared.tolist(), strict=True)
        ]

    def _header(self) -> list[Entry]:
        structure, notes = self._structure, []
        if self._b_values is not None:
            notes = [NOT_PLDDT, _B_NOTES[self._options.b_values]]
        elif structure.b_column is BColumn.PLDDT:  # its name, or its PAE file, may have told us
            notes = [annotation.IS_PLDDT]
        elif NOT_PLDDT.encode() in structure.source.text or (
            structure.b_column is BColumn.B_FACTOR and not structure.source.experimental
        ):
            notes = [NOT_PLDDT]
        return [Entry("version", __version__), *(Entry("note", note) for note in notes)]

    def _whole_record(self) -> Annotation:
        entries = {
            each.chain.key: _chain_entries(each)
            for each in self._analyses
            if each.domains or not each.chain.problem
        }
        if self._inherited:
            earlier = annotation.read_annotation(self._structure.source).chains
            entries |= {each.chain.key: earlier[each.chain.key] for each in self._inherited}
        keys = [chain.key for chain in self._structure.chains if chain.key in entries]
        return Annotation(self._header(), {key: entries[key] for key in keys})


def kept_rows(
    structure: Structure, analysis: ChainAnalysis, domain: int, options: ExportOptions
) -> Indices:
    """The rows that go in a domain's own file."""
    rows = analysis.split.partition.rows(domain)
    if options.min_plddt > 0:
        return rows[plddt_of(analysis.chain, structure)[rows] >= options.min_plddt]
    return rows


def _outline(chains: Sequence[Chain]) -> list[tuple[str, tuple[str, ...], str]]:
    return [(chain.key, chain.labels, chain.sequence) for chain in chains]


def _chain_entries(analysis: ChainAnalysis) -> list[Entry]:
    entries = [Entry("residues", annotation.extent(analysis.chain))]
    entries.append(Entry("method", analysis.method))
    if analysis.split.confidence is not None:
        entries.append(Entry("confidence", f"{analysis.split.confidence:.3f}"))
    for index, domain in enumerate(analysis.domains):
        entries += _domain_entries(domain, index, analysis.split.partition.titles[index])
    return entries


def _domain_entries(domain: Domain, index: int, title: str) -> list[Entry]:
    entries = [Entry("domain", f"D{index + 1}")]
    if title:
        entries.append(Entry("title", title))
    entries.append(Entry("chopping", domain.chopping))
    for answer in domain.answers:
        call = answer.call
        verdict = f"{call.code} probability {call.probability:.3f} {call.name}" if call else "none"
        entries.append(Entry("class", f"{answer.scheme} {verdict}".strip()))
    return entries


def _end_of_atom(lines: list[bytes], at: int) -> int:
    """The place after an atom's line and those that belong to it."""
    end = at + 1
    while end < len(lines) and lines[end].startswith(_ATOM_EXTRAS):
        end += 1
    return end


def _overwritten(line: bytes, start: int, text: bytes) -> bytes:
    body = line.rstrip(b"\r\n")
    return body[:start].ljust(start) + text + body[start + len(text) :] + line[len(body) :]


def _with_segment(line: bytes, segment: bytes) -> bytes:
    if _LINE_NUMBER.fullmatch(line[76:80]):  # alone, it would pass for an element and a charge
        return _overwritten(line, 72, segment.ljust(8))
    return line if line[72:76].strip() == segment.strip() else _overwritten(line, 72, segment)


def _annotated_pdb(lines: list[bytes], record: Annotation) -> bytes:
    ending = lines[0][len(lines[0].rstrip(b"\r\n")) :]
    lines = [line for line in lines if not line.startswith(annotation.REMARK)]
    place = next(at for at, line in enumerate(lines) if not _TITLE_SECTION.match(line))
    lines[place:place] = [line + ending for line in annotation.remark_lines(record)]
    return b"".join(lines)


def _annotated_mmcif(text: bytes, record: Annotation, b_values: Floats | None) -> bytes:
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
    annotation.set_category(block, record)
    style = cif.WriteOptions()
    style.misuse_hash, style.align_pairs, style.align_loops = True, 33, 30
    # AlphaFold 3 states its terms of use in comments, which a parser drops.
    comments = _LEADING_COMMENTS.match(text)
    return (comments[0] if comments else b"") + document.as_string(style).encode()
