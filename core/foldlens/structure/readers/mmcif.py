"""The mmCIF format, with or without author columns."""

import re

import numpy as np
from gemmi import cif

from foldlens.base.arrays import Indices, Texts
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import spell
from foldlens.structure.confidence import PREDICTORS, is_experimental
from foldlens.structure.readers.cif_tables import CifTables, read_document
from foldlens.structure.records import (
    DOMAIN_SEGMENT,
    AtomRecords,
    Molecule,
    Source,
    changes,
    equals,
)

__all__ = ["atom_block", "read_document", "read_mmcif"]

_ATOM_TAGS = (
    *(
        f"{kind}_{what}_id"
        for kind in ("auth", "label")
        for what in ("atom", "comp", "asym", "seq")
    ),
    *("group_PDB", "type_symbol", "label_alt_id", "label_entity_id", "pdbx_PDB_ins_code"),
    *("Cartn_x", "Cartn_y", "Cartn_z", "occupancy", "B_iso_or_equiv", "pdbx_PDB_model_num"),
)
_CELL_TAGS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")


def atom_block(document: cif.Document) -> cif.Block:
    """The first block with atoms."""
    for block in document:
        if len(block.find_values("_atom_site.Cartn_x")):
            return block
    raise FoldlensError("it holds no atoms")


def read_mmcif(text: bytes, progress: Progress = no_progress) -> Source:
    """Read mmCIF text."""
    tables = CifTables(text)
    records = _atom_records(tables.columns("_atom_site.", _ATOM_TAGS, progress))

    def joined(category: str, tag: str) -> str:
        return " ".join(value for (value,) in tables.rows(category, tag))

    if _stops_among_atoms(text, tables) and joined("_pdbx_database_status.", "entry_id"):
        raise FoldlensError("it is truncated: it stops among its atoms, with no closing # line")
    title = " ".join(joined("_struct.", "title").split())
    cell = tuple(cif.as_number(joined("_cell.", tag) or "?") for tag in _CELL_TAGS)
    makers = f"{title} {joined('_software.', 'name')}"
    return Source(
        format="mmcif",
        text=text,
        header=tables.header,
        tables=tables,
        records=records,
        title=title,
        molecules=_molecules(tables),
        cell=cell if np.isfinite(cell).all() else None,
        experimental=is_experimental(joined("_exptl.", "method").upper()),
        predicted=bool(joined("_ma_qa_metric.", "id") or PREDICTORS.search(makers)),
    )


def _stops_among_atoms(text: bytes, tables: CifTables) -> bool:
    """CIF has no mark for its end, but the archives close every table with a `#` line."""
    last_line = text[-1000:].rstrip().rpartition(b"\n")[2]
    return (
        last_line.startswith((b"ATOM", b"HETATM"))
        and re.search(rb"\n#\s*(?:\nloop_\s+_atom_site\.|\Z)", tables.header) is not None
    )


def _molecules(tables: CifTables) -> dict[bytes, Molecule]:
    """By entity, and by chain name for atoms that name no entity."""
    names = dict(tables.rows("_entity.", "id", "pdbx_description"))
    written = tables.rows("_entity_poly.", "entity_id", "pdbx_seq_one_letter_code_can")
    sequences = {entity: re.sub("[^A-Z]+", "", letters) for entity, letters in written}
    if not sequences or not all(each.strip("X") for each in sequences.values()):
        tags = ("entity_id", "num", "mon_id")
        columns = tables.columns("_entity_poly_seq.", tags)
        listed: dict[bytes, dict[bytes, str]] = {}
        for owner, number, name in zip(*(columns.get(tag, ()) for tag in tags), strict=False):
            listed.setdefault(owner, {}).setdefault(number, name.decode(errors="replace"))
        sequences |= {k.decode(errors="replace"): spell(v.values()) for k, v in listed.items()}
    by_entity = {
        entity: Molecule(" ".join(names.get(entity, "").split()), sequences.get(entity, ""))
        for entity in {*names, *sequences}
    }
    return {
        chain.encode(): by_entity[entity]
        for entity, chains in tables.rows("_entity_poly.", "entity_id", "pdbx_strand_id")
        for chain in re.split(r"[,\s]+", chains)
        if entity in by_entity
    } | {entity.encode(): molecule for entity, molecule in by_entity.items()}


def _atom_records(columns: dict[str, Texts]) -> AtomRecords:
    if "Cartn_x" not in columns:
        raise FoldlensError("it holds no atoms")
    count = len(columns["Cartn_x"])
    blank = np.zeros(count, dtype="S1")  # zeros take no memory until they are written to

    def column(*tags: str) -> Texts:
        """The first of these that says anything, with nulls blank."""
        for values in (columns[tag] for tag in tags if len(columns.get(tag, ())) == count):
            null = equals(values, b"?")
            if not null[0] or not null.all():
                null |= equals(values, b".")
                values[null] = b""
                return values
        return blank

    place, subchain = column("label_seq_id"), column("label_asym_id")
    chain = column("auth_asym_id", "label_asym_id")
    if (chain.view(np.uint8) == ord(" ")).any():
        chain = np.strings.strip(chain)
    outside = equals(place, b"")
    # PyMOL gives ligands and solvent a place in the sequence too, and other programs give none.
    tells_polymers = outside.any() and not outside.all()
    piece = np.cumsum(np.append(False, changes(subchain)), dtype=np.int32)
    return AtomRecords(
        name=column("auth_atom_id", "label_atom_id"),
        altloc=column("label_alt_id"),
        residue_name=column("auth_comp_id", "label_comp_id"),
        chain=chain,
        segment=blank,
        number=column("auth_seq_id", "label_seq_id"),
        insertion_code=column("pdbx_PDB_ins_code"),
        axes=tuple(column(f"Cartn_{axis}") for axis in "xyz"),
        occupancy=column("occupancy"),
        b_factor=column("B_iso_or_equiv"),
        element=column("type_symbol"),
        subchain=subchain,
        entity=column("label_entity_id", "auth_asym_id", "label_asym_id"),
        hetero=outside if tells_polymers else equals(column("group_PDB"), b"HETATM"),
        model=_in_order_of_appearance(column("pdbx_PDB_model_num")),
        piece=piece,
        line=np.arange(count, dtype=np.int32),
        shift=np.zeros(count, dtype=np.uint8),
        molecule_starts=_polymer_starts(subchain, chain, place),
    )


def _in_order_of_appearance(values: Texts) -> Indices:
    starts = np.append(0, np.flatnonzero(changes(values)) + 1)
    if len(starts) == 1:
        return np.zeros(len(values), dtype=np.intp)
    seen: dict[bytes, int] = {}
    numbers = [seen.setdefault(value, len(seen)) for value in values[starts].tolist()]
    return np.repeat(numbers, np.diff(starts, append=len(values)))


def _polymer_starts(subchain: Texts, chain: Texts, place: Texts) -> Indices:
    """Where an author's chain goes on under another label, whose sequence starts again."""
    starts = [
        at + 1
        for at in np.flatnonzero(changes(subchain) & ~changes(chain)).tolist()
        if place[at].isdigit()
        and place[at + 1].isdigit()
        and int(place[at + 1]) < int(place[at])
        and not DOMAIN_SEGMENT.fullmatch(subchain[at + 1])  # PyMOL labels by segment id
    ]
    return np.array(starts, dtype=np.intp)
