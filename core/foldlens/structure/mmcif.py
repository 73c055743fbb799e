"""The mmCIF format, with or without author columns."""

import re

import numpy as np
from gemmi import cif

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import spell
from foldlens.structure.confidence import PREDICTORS, is_experimental
from foldlens.structure.records import AtomRecords, Molecule, Source, Texts

MAX_VALUE_LENGTH = 80
_HASH_BEFORE_ATOMS = re.compile(rb"\n# *\r?\nloop_\s+_atom_site\.")
_CELL_TAGS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")


def read_document(text: bytes) -> cif.Document:
    """Parse mmCIF text."""
    try:
        return cif.read_string(text.decode(errors="replace"))
    except (ValueError, RuntimeError) as error:
        detail = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error).splitlines()[0])
        raise FoldlensError(f"it is truncated or damaged mmCIF ({detail})") from error


def atom_block(document: cif.Document) -> cif.Block:
    """The first block with atoms."""
    for block in document:
        if len(block.find_values("_atom_site.Cartn_x")):
            return block
    raise FoldlensError("it holds no atoms")


def read_mmcif(text: bytes, document: cif.Document) -> Source:
    """Read the document that `text` parses to."""
    block = atom_block(document)
    if _is_cut_short(text, block):
        raise FoldlensError("it is truncated: it stops among its atoms, with no closing # line")
    title = " ".join(_joined(block, "_struct.title").split())
    method = _joined(block, "_exptl.method").upper()
    software = _joined(block, "_software.name")
    cell = tuple(cif.as_number(block.find_value(f"_cell.{tag}") or "?") for tag in _CELL_TAGS)
    has_metric = len(block.find_values("_ma_qa_metric.id")) > 0
    return Source(
        format="mmcif",
        text=text,
        records=_atom_records(block),
        title=title,
        molecules=_molecules(block),
        cell=cell if np.isfinite(cell).all() else None,
        experimental=is_experimental(method),
        predicted=has_metric or PREDICTORS.search(f"{title} {software}") is not None,
        listed_plddt=_listed_plddt(block),
    )


def _is_cut_short(text: bytes, block: cif.Block) -> bool:
    """CIF has no mark for its end, but the archives close every table with a `#` line."""
    last_line = text[-1000:].rstrip().rpartition(b"\n")[2]
    return (
        last_line.startswith((b"ATOM", b"HETATM"))
        and bool(_joined(block, "_pdbx_database_status.entry_id"))
        and _HASH_BEFORE_ATOMS.search(text) is not None
    )


def _joined(block: cif.Block, tag: str) -> str:
    return " ".join(map(cif.as_string, block.find_values(tag)))


def _molecules(block: cif.Block) -> dict[bytes, Molecule]:
    def rows(category: str, *tags: str) -> list[list[str]]:
        return [list(map(cif.as_string, row)) for row in block.find(category, list(tags))]

    names = dict(rows("_entity.", "id", "pdbx_description"))
    sequences = {
        entity: re.sub("[^A-Z]", "", letters)
        for entity, letters in rows("_entity_poly.", "entity_id", "pdbx_seq_one_letter_code_can")
    }
    if not sequences or not all(each.strip("X") for each in sequences.values()):
        listed: dict[str, dict[str, str]] = {}
        for entity, number, name in rows("_entity_poly_seq.", "entity_id", "num", "mon_id"):
            listed.setdefault(entity, {}).setdefault(number, name)
        sequences |= {entity: spell(each.values()) for entity, each in listed.items()}
    by_entity = {
        entity: Molecule(" ".join(names.get(entity, "").split()), sequences.get(entity, ""))
        for entity in {*names, *sequences}
    }
    return {
        chain.encode(): by_entity[entity]
        for entity, chains in rows("_entity_poly.", "entity_id", "pdbx_strand_id")
        for chain in re.split(r"[,\s]+", chains)
        if entity in by_entity
    } | {entity.encode(): molecule for entity, molecule in by_entity.items()}


def _column(block: cif.Block, count: int, *tags: str) -> Texts:
    """The first of these `_atom_site` columns that says anything, unquoted, with nulls blank."""
    for tag in tags:
        values = list(block.find_values(f"_atom_site.{tag}"))
        if len(values) != count or all(value == "?" for value in values):
            continue
        distinct = {value: cif.as_string(value).encode() for value in set(values)}
        if max(map(len, distinct.values())) > MAX_VALUE_LENGTH:
            raise FoldlensError(f"its {tag} is over the limit of {MAX_VALUE_LENGTH} characters")
        return np.array([distinct[value] for value in values], dtype=np.bytes_)
    return np.zeros(count, dtype="S1")


def _numbers(block: cif.Block, count: int, tag: str) -> Texts:
    """A numeric column, which needs no unquoting and has few repeats."""
    values = "\0".join(block.find_values(f"_atom_site.{tag}")).encode().split(b"\0")
    return np.array(values, dtype="S16") if len(values) == count else np.zeros(count, dtype="S1")


def _run_numbers(values: Texts) -> Indices:
    return np.concatenate([[0], np.cumsum(values[1:] != values[:-1])])


def _atom_records(block: cif.Block) -> AtomRecords:
    count = len(block.find_values("_atom_site.Cartn_x"))

    def column(*tags: str) -> Texts:
        return _column(block, count, *tags)

    in_sequence = column("label_seq_id") != b""
    # PyMOL gives ligands and solvent a place in the sequence too, and other programs give none.
    tells_polymers = in_sequence.any() and not in_sequence.all()
    _, first_seen, model = np.unique(
        column("pdbx_PDB_model_num"), return_index=True, return_inverse=True
    )
    return AtomRecords(
        name=column("auth_atom_id", "label_atom_id"),
        altloc=column("label_alt_id"),
        residue_name=column("auth_comp_id", "label_comp_id"),
        chain=np.strings.strip(column("auth_asym_id", "label_asym_id")),
        segment=np.zeros(count, dtype="S1"),
        number=column("auth_seq_id", "label_seq_id"),
        insertion_code=column("pdbx_PDB_ins_code"),
        position=np.column_stack([_numbers(block, count, f"Cartn_{axis}") for axis in "xyz"]),
        occupancy=_numbers(block, count, "occupancy"),
        b_factor=_numbers(block, count, "B_iso_or_equiv"),
        element=column("type_symbol"),
        entity=column("label_entity_id", "auth_asym_id", "label_asym_id"),
        hetero=~in_sequence if tells_polymers else column("group_PDB") == b"HETATM",
        model=np.argsort(np.argsort(first_seen))[model],
        piece=_run_numbers(column("label_asym_id")),
        line=np.arange(count),
    )


def _listed_plddt(block: cif.Block) -> Floats | None:
    """Each atom's residue's pLDDT from ModelCIF's own table. Boltz leaves the B column at 1."""
    if "PLDDT" not in _joined(block, "_ma_qa_metric.type").upper():
        return None
    table = block.find("_ma_qa_metric_local.", ["label_asym_id", "label_seq_id", "metric_value"])
    listed = {(row[0], row[1]): cif.as_number(row[2], 0.0) for row in table}
    chains = block.find_values("_atom_site.label_asym_id")
    residues = list(zip(chains, block.find_values("_atom_site.label_seq_id"), strict=False))
    if not listed or not residues:
        return None
    return np.array([listed.get(residue, 0.0) for residue in residues])
