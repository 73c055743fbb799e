"""The biological assemblies that a header describes, built as mmCIF files of their own.

gemmi reads the operators. The copies are written here, one at a time, because gemmi would hold the
interpreter for the whole of a capsid, and drops all but the first factor of `(1-60)(61-88)`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import gemmi
import numpy as np
from gemmi import cif

from foldlens.base.arrays import Floats, Indices, Mask, Texts
from foldlens.base.files import check_size
from foldlens.base.progress import Progress
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.readers.mmcif import read_mmcif
from foldlens.structure.records import AtomRecords, Source, changes

_GENERATORS = "_pdbx_struct_assembly_gen."
_DESCRIBING = ("_pdbx_struct_assembly.", _GENERATORS, "_pdbx_struct_oper_list.")
_KEPT = ("_entry.", "_struct.", "_exptl.", "_entity.", "_entity_poly.", "_entity_poly_seq.")
_UNCHANGED = (
    *("group_PDB", "type_symbol", "label_atom_id", "label_alt_id", "label_comp_id"),
    *("label_entity_id", "label_seq_id", "pdbx_PDB_ins_code", "auth_seq_id", "occupancy"),
    *("B_iso_or_equiv", "pdbx_formal_charge"),
)
_CHANGED = ("label_asym_id", "auth_asym_id", "Cartn_x", "Cartn_y", "Cartn_z", "id")
_MOST_COPIES = 10_000
_BYTES_AN_ATOM, _CHUNK = 80, 20_000


@dataclass(frozen=True, eq=False)
class _Copies:
    """Some chains, by author's name or else by label, and the 4×4 matrices that place them."""

    chains: list[bytes]
    labels: list[bytes]
    matrices: Floats

    def hold(self, chain: Texts, subchain: Texts) -> Mask:
        return np.isin(chain, self.chains) if self.chains else np.isin(subchain, self.labels)


@dataclass(frozen=True, eq=False)
class Assembly:
    name: str
    description: str
    """Such as "dimeric, by the authors"."""
    chain_count: int
    """Of protein chains."""
    is_as_filed: bool
    """It is the file's own chains in their own places, so there is nothing to build."""
    copies: tuple[_Copies, ...] = field(repr=False)


def list_assemblies(source: Source, chains: Sequence[Chain]) -> tuple[Assembly, ...]:
    """Those that hold any of these chains. A header that makes no sense describes none."""
    try:
        described = _from_mmcif(source) if source.tables else _from_pdb(source)
    except ValueError, RuntimeError, IndexError, FoldlensError:
        return ()
    firsts = [chain.origin.run_starts[0] for chain in chains if chain.origin]
    names, labels = source.records.chain[firsts], source.records.subchain[firsts]
    found = []
    for assembly, copies in described:
        total = sum(int(each.hold(names, labels).sum()) * len(each.matrices) for each in copies)
        unmoved = all(np.allclose(each.matrices, np.eye(4), atol=1e-4) for each in copies)
        by = "by the authors" if assembly.author_determined else "by software"
        known = assembly.author_determined or assembly.software_determined
        description = ", ".join(filter(None, [assembly.oligomeric_details.lower(), by * known]))
        as_filed = unmoved and total == len(chains)
        if total:
            found.append(Assembly(assembly.name, description, total, as_filed, tuple(copies)))
    return tuple(found)


def _copies(generator: gemmi.Assembly.Gen) -> _Copies:
    matrices = np.tile(np.eye(4), (len(generator.operators), 1, 1))
    for matrix, operator in zip(matrices, generator.operators, strict=True):
        matrix[:3, :3] = operator.transform.mat.tolist()
        matrix[:3, 3] = operator.transform.vec.tolist()
    chains, labels = ([a.encode() for a in b] for b in (generator.chains, generator.subchains))
    return _Copies(chains, labels, matrices)


def _from_pdb(source: Source) -> list[tuple[gemmi.Assembly, list[_Copies]]]:
    if len(source.records.molecule_starts):  # its models are already the copies
        return []
    remarks = b"\n".join(re.findall(rb"REMARK 350[ -~]*", source.header)).decode()
    header = gemmi.read_pdb_string(remarks)
    return [(each, list(map(_copies, each.generators))) for each in header.assemblies]


def _from_mmcif(source: Source) -> list[tuple[gemmi.Assembly, list[_Copies]]]:
    block = _only(source, _DESCRIBING).sole_block()
    table = block.find(_GENERATORS, ["assembly_id", "oper_expression", "asym_id_list"])
    rows = [(row.str(0), re.findall(r"[^()]+", row.str(1)), row[2]) for row in table]
    # Each factor is given to gemmi as a generator of its own.
    loop = block.init_mmcif_loop(_GENERATORS, ["assembly_id", "oper_expression", "asym_id_list"])
    for name, factors, labels in rows:
        for factor in factors:
            loop.add_row([cif.quote(name), cif.quote(factor), labels])
    described = []
    for assembly in gemmi.make_structure_from_block(block).assemblies:
        read = list(map(_copies, assembly.generators))
        sizes = [len(factors) for name, factors, _ in rows if name == assembly.name and factors]
        described.append((assembly, [_product([read.pop(0) for _ in range(n)]) for n in sizes]))
    return described


def _product(factors: list[_Copies]) -> _Copies:
    matrices = factors[0].matrices
    for factor in factors[1:]:
        if len(matrices) * len(factor.matrices) > _MOST_COPIES:
            raise ValueError("too many copies")
        matrices = (matrices[:, None] @ factor.matrices).reshape(-1, 4, 4)
    return _Copies(factors[0].chains, factors[0].labels, matrices)


def _only(source: Source, categories: Sequence[str]) -> cif.Document:
    assert source.tables is not None
    whole, document = source.tables.block(*categories), cif.Document()
    block = document.add_new_block(whole.name)
    for category in categories:
        with suppress(RuntimeError):  # a table with another's tags in it is left out
            if values := whole.get_mmcif_category(category, raw=True):
                block.set_mmcif_category(category, values, raw=True)
    return document


def build_assembly(source: Source, model: int, assembly: Assembly, progress: Progress) -> bytes:
    """Later copies of a chain A are A-2, A-3…, as in the wwPDB's own files of assemblies."""
    if source.tables is None:
        source, model = _as_mmcif(source, model), 0
    assert source.tables is not None
    records, in_model = source.records, source.records.model == model
    chosen = [a.hold(records.chain, records.subchain) & in_model for a in assembly.copies]
    total = sum(
        int(a.sum()) * len(b.matrices) for a, b in zip(chosen, assembly.copies, strict=True)
    )
    check_size(_BYTES_AN_ATOM * total, f"Assembly {assembly.name}")
    columns = source.tables.columns("_atom_site.", _UNCHANGED)
    suffixes, serials, parts = _Suffixes(), count(1), []
    entity_of: dict[bytes, bytes] = {}
    strands: dict[bytes, dict[bytes, None]] = {}
    done = 0
    for mask, copies in zip(chosen, assembly.copies, strict=True):
        stretches = [
            (own[0], records.xyz(own), _rows([column[own] for column in columns.values()]))
            for own in _stretches(records, mask)
        ]
        for matrix in copies.matrices:
            for first, xyz, rows in stretches:
                progress(done := done + len(rows), total)
                suffix = suffixes.of(records.chain[first], matrix)
                label, chain = records.subchain[first] + suffix, records.chain[first] + suffix
                entity_of[label] = records.entity[first]
                strands.setdefault(records.entity[first], {})[chain] = None
                names = _rows([np.array([label]), np.array([chain])])[0]
                moved = (xyz @ matrix[:3, :3].T + matrix[:3, 3]).tolist()
                lines = [
                    b"%b %b %.3f %.3f %.3f %d\n" % (row, names, x, y, z, serial)
                    for row, (x, y, z), serial in zip(rows, moved, serials, strict=False)
                ]
                parts.append(b"".join(lines))
    tags = "".join(f"_atom_site.{tag}\n" for tag in (*columns, *_CHANGED))
    header = _header(source, assembly.name, entity_of, strands)
    return b"".join([f"{header}\nloop_\n{tags}".encode(), *parts, b"#\n"])


class _Suffixes:
    """A chain's ligands may be placed by another generator, and still take the chain's name."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[bytes, bytes], int] = {}
        self._counts = Counter[bytes]()

    def of(self, chain: bytes, matrix: Floats) -> bytes:
        if (key := (chain, matrix.tobytes())) not in self._numbers:
            self._counts[chain] += 1
            self._numbers[key] = self._counts[chain]
        return b"-%d" % self._numbers[key] if self._numbers[key] > 1 else b""


def _stretches(records: AtomRecords, chosen: Mask) -> Iterator[Indices]:
    """The chosen records, a few thousand of one chain and label at a time."""
    own = np.flatnonzero(chosen)
    cuts = changes(records.chain[own]) | changes(records.subchain[own])
    cuts[_CHUNK::_CHUNK] = True
    return filter(len, np.split(own, np.flatnonzero(cuts) + 1))


def _rows(columns: list[Texts]) -> list[bytes]:
    def quoted(column: Texts) -> Iterator[bytes]:
        values = column.tolist()
        texts = {each: cif.quote(each.decode(errors="replace")).encode() for each in set(values)}
        return map((texts | {b".": b".", b"?": b"?"}).__getitem__, values)

    return [b" ".join(row) for row in zip(*map(quoted, columns), strict=True)]


def _header(
    source: Source,
    name: str,
    entity_of: dict[bytes, bytes],
    strands: dict[bytes, dict[bytes, None]],
) -> str:
    document = _only(source, _KEPT)
    block = document.sole_block()
    about = block.get_mmcif_category("_struct.")
    block.set_mmcif_category(
        "_struct.", about | {"title": [f"{source.title} (assembly {name})".strip()]}
    )
    for row in block.find("_entity_poly.", ["entity_id", "pdbx_strand_id"]):
        row[1] = cif.quote(b",".join(strands.get(row.str(0).encode(), ())).decode(errors="replace"))
    if block.find_values("_entity.id"):
        ids, entities = (
            [a.decode(errors="replace") for a in b] for b in (entity_of, entity_of.values())
        )
        block.set_mmcif_category("_struct_asym.", {"id": ids, "entity_id": entities})
    return document.as_string()


def _as_mmcif(source: Source, model: int) -> Source:
    """One model of a PDB file. One that describes assemblies is regular enough for gemmi."""
    try:
        structure = gemmi.read_pdb_string(source.text.decode("ascii", errors="ignore"))
        shown = structure[model].clone()
        while len(structure):
            del structure[0]
        structure.add_model(shown)
        structure.setup_entities()
        for number, entity in enumerate(structure.entities, start=1):
            entity.name = str(number)
        structure.assign_label_seq_id(force=True)
        document = structure.make_mmcif_document()
    except (ValueError, RuntimeError) as error:
        raise FoldlensError("The file is too irregular to build an assembly from.") from error
    names = {
        entity.name: molecule.name
        for chain in structure[0]
        if (molecule := source.molecules.get(chain.name.encode()))
        and (polymer := chain.get_polymer())
        and (entity := structure.get_entity_of(polymer))
    }
    block = document.sole_block()
    entities = block.get_mmcif_category("_entity.")
    entities["pdbx_description"] = [names.get(each) or None for each in entities["id"]]
    block.set_mmcif_category("_entity.", entities)
    return read_mmcif(document.as_string().encode())
