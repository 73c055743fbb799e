"""What a conversion needs beyond our records: the header, charges and anisotropic displacement."""

import re
from contextlib import suppress

import gemmi
import numpy as np
from gemmi import cif

from foldlens.structure.chain import as_text
from foldlens.structure.readers.mmcif import atom_block, read_document
from foldlens.structure.records import Source

_U_TAGS = ["id", "U[1][1]", "U[2][2]", "U[3][3]", "U[1][2]", "U[1][3]", "U[2][3]"]
_DIGITS = [b"%d" % each for each in range(1, 10)]
_CHARGE = re.compile(rb"\d[+-]")
_SIGN_AT_END = re.compile(rb"[+-] *[\r\n]")
_SPACE_GROUP = re.compile(rb"^CRYST1.{49}(.{1,11})", re.MULTILINE)


def empty_structure(source: Source) -> gemmi.Structure:
    """The header, with no models. Its entities' `subchains` are the authors' names for chains."""
    try:
        header = _mmcif_header(source) if source.tables else _pdb_header(source)
    except ValueError, RuntimeError:  # the atoms matter more than a header that is not valid
        return gemmi.Structure()
    del header[:]
    return header


def space_group(source: Source) -> str:
    if source.tables:
        return next(
            (row[0] for row in source.tables.rows("_symmetry.", "space_group_name_H-M")), ""
        )
    found = _SPACE_GROUP.search(source.header)
    return found[1].decode("ascii", errors="ignore").strip() if found else ""


def charges(source: Source) -> dict[int, int]:
    """By record."""
    if source.tables:
        columns = source.tables.columns("_atom_site.", ["pdbx_formal_charge"])
        texts = columns.get("pdbx_formal_charge", np.empty(0, "S1"))
        charged = np.flatnonzero(np.isin(np.strings.lstrip(texts, b"+-"), _DIGITS))
        return dict(zip(charged.tolist(), map(int, texts[charged].tolist()), strict=True))
    if not _SIGN_AT_END.search(source.text, len(source.header)):
        return {}
    lines = source.text.splitlines()
    found = enumerate(lines[at][78:80] for at in source.records.line.tolist())
    return {record: int(text[::-1]) for record, text in found if _CHARGE.match(text)}


def anisotropy(source: Source) -> dict[int, list[float]]:
    """By record, in PDB's order."""
    tensors = {}
    if source.tables and source.tables.has("_atom_site_anisotrop."):
        rows = source.tables.rows("_atom_site_anisotrop.", *_U_TAGS)
        by_id = {name: [cif.as_number(each, 0) for each in values] for name, *values in rows}
        ids = as_text(source.tables.columns("_atom_site.", ["id"]).get("id", np.empty(0, "S1")))
        tensors = {record: by_id[x] for record, x in enumerate(ids.tolist()) if x in by_id}
    elif not source.tables and b"\nANISOU" in source.text:
        lines = [*source.text.splitlines(), b""]
        for record, at in enumerate(source.records.line.tolist()):
            if (line := lines[at + 1]).startswith(b"ANISOU"):
                with suppress(ValueError):
                    tensors[record] = [int(line[x : x + 7]) / 1e4 for x in range(28, 70, 7)]
    return tensors


def _pdb_header(source: Source) -> gemmi.Structure:
    text = source.header.decode("ascii", errors="ignore")
    is_legacy = text.startswith("HEADER") and text[76:80].strip().isdigit()
    header = gemmi.read_pdb_string(text, max_line_length=72 if is_legacy else 0)
    for entity in header.entities:
        entity.subchains = [entity.name]
    return header


def _mmcif_header(source: Source) -> gemmi.Structure:
    header = gemmi.make_structure_from_block(atom_block(read_document(source.text)))
    # Entities and assemblies name chains by label, and labels are about to be given afresh.
    authors = {span.subchain_id(): x.name for m in header for x in m for span in x.subchains()}
    for operation in (each for assembly in header.assemblies for each in assembly.generators):
        names = (authors[label] for label in operation.subchains if label in authors)
        operation.chains, operation.subchains = list(dict.fromkeys(names)), []
    for entity in header.entities:
        labels = entity.subchains if entity.entity_type == gemmi.EntityType.Polymer else []
        entity.subchains = [authors[label] for label in labels if label in authors]
    return header
