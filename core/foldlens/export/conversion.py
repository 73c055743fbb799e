"""Coordinates in the other format, or a part of them, written by gemmi.

gemmi reads the header, but the atoms come from our own records: its readers would merge chains
and solvent whose numbers repeat, and take CHARMM's C-alphas for calcium.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import gemmi
import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.text import ascii_word
from foldlens.errors import FoldlensError
from foldlens.export.atoms import MAX_B, NOT_PROTEIN, AtomMap
from foldlens.export.options import PdbCannotHold
from foldlens.structure.chain import as_text
from foldlens.structure.mmcif import atom_block, read_document
from foldlens.structure.records import AtomRecords, Source

_PDB_ATOMS = 99_999
_ATOM_LINES = (b"ATOM", b"HETATM", b"ANISOU", b"MODEL", b"ENDMDL", b"TER", b"END", b"CONECT")
_U_TAGS = ["id", "U[1][1]", "U[2][2]", "U[3][3]", "U[1][2]", "U[1][3]", "U[2][3]"]
_ION_ELEMENTS = {"SOD": "Na", "POT": "K", "CLA": "Cl", "CAL": "Ca", "CES": "Cs", "LIT": "Li"}


class Converter:
    """Writes some or all of a file's records."""

    def __init__(self, atoms: AtomMap, chain_names: Sequence[str] | None = None) -> None:
        self._atoms, self._structure = atoms, atoms.structure
        self._source = atoms.structure.source
        self._names = chain_names or [chain.name for chain in atoms.structure.chains]
        self._details = _Details(self._source)

    def pdb(self, kept: Indices | None = None, b_values: Floats | None = None) -> bytes:
        """The whole file with its header, or else only the records kept."""
        self._check_fits_pdb(self._chosen(kept))
        options = gemmi.PdbWriteOptions(seqres_records=kept is None)
        return self._build(kept, b_values).make_pdb_string(options).encode()

    def mmcif(self, kept: Indices | None = None, b_values: Floats | None = None) -> bytes:
        """The whole file with its header, or else only the records kept."""
        return self._build(kept, b_values).make_mmcif_document().as_string().encode()

    def _chosen(self, kept: Indices | None) -> Indices:
        return np.arange(len(self._source.records.name)) if kept is None else kept

    def _build(self, kept: Indices | None, b_values: Floats | None) -> gemmi.Structure:
        built = self._details.header() if kept is None else gemmi.Structure()
        built.name = ascii_word(self._structure.stem) or "structure"
        if self._source.cell:
            built.cell = gemmi.UnitCell(*self._source.cell)
            built.spacegroup_hm = self._details.space_group
        try:
            self._add_models(built, self._chosen(kept), b_values)
        except FoldlensError as error:
            raise self._damaged(error) from error
        built.setup_entities()
        for number, entity in enumerate(built.entities, start=1):
            entity.name = str(number)
        built.assign_label_seq_id(force=True)
        return built

    def _add_models(self, built: gemmi.Structure, kept: Indices, b_values: Floats | None) -> None:
        records = self._source.records
        xyz = records.xyz(kept).tolist()
        b_factors = (records.b_factors(kept) if b_values is None else b_values[kept]).tolist()
        names, altlocs, elements, occupancies, residue_names, codes, chains, segments = (
            as_text(np.strings.strip(column[kept])).tolist()
            for column in (
                *(records.name, records.altloc, records.element, records.occupancy),
                *(records.residue_name, records.insertion_code, records.chain, records.segment),
            )
        )
        numbers, protein = _residue_numbers(records, kept), self._atoms.chain_of[kept].tolist()
        models, pieces = records.model[kept].tolist(), records.piece[kept].tolist()

        def part_of(at: int) -> tuple[int, str, int]:
            if protein[at] == NOT_PROTEIN:
                return NOT_PROTEIN, chains[at], pieces[at]
            return protein[at], self._names[protein[at]], 0

        def residue_of(at: int) -> tuple[int, str, str, str]:
            return numbers[at], codes[at], residue_names[at], segments[at]

        def make_residue(places: list[int]) -> gemmi.Residue:
            first, residue = places[0], gemmi.Residue()
            residue.name = residue_names[first]
            residue.seqid = gemmi.SeqId(numbers[first], _character(codes[first], " "))
            residue.het_flag = "H" if self._is_het(kept[first], residue.name) else "A"
            for at in places:
                atom = gemmi.Atom()
                atom.name, atom.altloc = names[at], _character(altlocs[at], "\0")
                atom.element = _element(elements[at], names[at], len(places), protein[at] >= 0)
                atom.pos, atom.b_iso = gemmi.Position(*xyz[at]), b_factors[at]
                atom.occ = gemmi.cif.as_number(occupancies[at] or "?", 1.0)
                self._details.complete(atom, int(kept[at]))
                residue.add_atom(atom)
            return residue

        for _, in_model in groupby(range(len(kept)), key=models.__getitem__):
            model = gemmi.Model(len(built) + 1)
            for (index, name, _), in_part in groupby(in_model, key=part_of):
                part = gemmi.Chain(name)
                for _, in_residue in groupby(in_part, key=residue_of):
                    residue = make_residue(list(in_residue))
                    if index != NOT_PROTEIN:
                        residue.entity_type = gemmi.EntityType.Polymer
                        residue.subchain = self._subchain(index)
                    elif residue.find_atom("CA", "*"):  # gemmi would chain free amino acids up
                        residue.entity_type = gemmi.EntityType.NonPolymer
                    part.add_residue(residue)
                model.add_chain(part, unique_name=False)
            built.add_model(model)

    def _is_het(self, record: int, name: str) -> bool:
        """mmCIF counts a modified residue as polymer, and PDB still writes it as HETATM."""
        if self._source.format == "pdb" or self._source.records.hetero[record]:
            return bool(self._source.records.hetero[record])
        return not gemmi.find_tabulated_residue(name).is_standard()

    def _subchain(self, index: int) -> str:
        """A label that keeps chains apart even when their authors' names do not."""
        name = self._names[index]
        return name if name.isalnum() and self._names.count(name) == 1 else f"P{index + 1}x"

    def _check_fits_pdb(self, kept: Indices) -> None:
        records = self._source.records
        for what, column, width in (
            ("chain name", records.chain, 1),
            ("residue name", records.residue_name, 3),
            ("atom name", records.name, 4),
        ):
            for value in np.unique(column[kept]).tolist():
                if len(value) > width:
                    raise self._misfit(f"the {what} {value.decode(errors='replace')}")
        if np.bincount(records.model[kept]).max() + len(self._names) > _PDB_ATOMS:
            raise self._misfit(f"more than {_PDB_ATOMS:,} atoms")
        try:
            numbers, xyz = _residue_numbers(records, kept), records.xyz(kept)
        except FoldlensError as error:
            raise self._damaged(error) from error
        if min(numbers) < -999 or max(numbers) > 9_999:
            raise self._misfit("residue numbers outside -999 to 9999")
        if xyz.min() < -999.999 or xyz.max() > 9_999.999:
            raise self._misfit("coordinates so far from the origin")
        if records.b_factors(kept).max() > MAX_B:
            raise self._misfit(f"B-factors over {MAX_B}")

    def _damaged(self, cause: FoldlensError) -> FoldlensError:
        return FoldlensError(f"{self._structure.path} cannot be converted: {cause}.")

    def _misfit(self, what: str) -> PdbCannotHold:
        return PdbCannotHold(
            f"The PDB format cannot hold {what}, as in {self._structure.path}: export it as "
            "mmCIF (.cif)."
        )


class _Details:
    """What the records leave out: the header, charges and anisotropic displacement."""

    def __init__(self, source: Source) -> None:
        self._charges: dict[int, int] = {}
        self._anisotropy: dict[int, list[float]] = {}
        try:
            self._header = self._read_pdb(source) if source.format == "pdb" else self._read(source)
        except (ValueError, RuntimeError):  # the atoms matter more than a header that is not valid
            self._header = gemmi.Structure()
        del self._header[:]
        self.space_group = self._header.spacegroup_hm

    def header(self) -> gemmi.Structure:
        return self._header.clone()

    def complete(self, atom: gemmi.Atom, record: int) -> None:
        if record in self._charges:
            atom.charge = self._charges[record]
        if record in self._anisotropy:
            atom.aniso = gemmi.SMat33f(*self._anisotropy[record])

    def _read_pdb(self, source: Source) -> gemmi.Structure:
        lines = [*source.text.splitlines(), b""]
        for record, at in enumerate(source.records.line.tolist()):
            charge, following = lines[at][78:80], lines[at + 1]
            if charge[:1].isdigit() and charge[1:] in (b"+", b"-"):
                self._charges[record] = int(charge[::-1])
            if following.startswith(b"ANISOU"):
                columns = range(28, 70, 7)
                self._anisotropy[record] = [int(following[at : at + 7]) / 1e4 for at in columns]
        header = b"\n".join(line for line in lines if not line.startswith(_ATOM_LINES))
        is_legacy = lines[0].startswith(b"HEADER") and lines[0][76:80].strip().isdigit()
        text = header.decode("ascii", errors="ignore")
        return gemmi.read_pdb_string(text, max_line_length=72 if is_legacy else 0)

    def _read(self, source: Source) -> gemmi.Structure:
        block = atom_block(read_document(source.text))
        for record, text in enumerate(block.find_values("_atom_site.pdbx_formal_charge")):
            if charge := gemmi.cif.as_int(text, 0):
                self._charges[record] = max(-9, min(9, charge))
        if table := block.find("_atom_site_anisotrop.", _U_TAGS):
            tensors = {row[0]: [gemmi.cif.as_number(x, 0) for x in list(row)[1:]] for row in table}
            ids = enumerate(block.find_values("_atom_site.id"))
            self._anisotropy = {record: tensors[name] for record, name in ids if name in tensors}
        header = gemmi.make_structure_from_block(block)
        # Entities and assemblies name chains by label, and labels are about to be given afresh.
        authors = {span.subchain_id(): x.name for m in header for x in m for span in x.subchains()}
        for operation in (each for assembly in header.assemblies for each in assembly.generators):
            names = (authors[label] for label in operation.subchains if label in authors)
            operation.chains, operation.subchains = list(dict.fromkeys(names)), []
        for entity in header.entities:
            labels = entity.subchains if entity.entity_type == gemmi.EntityType.Polymer else []
            entity.subchains = [authors[label] for label in labels if label in authors]
        return header


def _residue_numbers(records: AtomRecords, kept: Indices) -> list[int]:
    """Solvent and ligands may have no number, or `****` or hex past 9999. They are counted on."""
    texts, known = records.number[kept].tolist(), {}
    for text, record in dict(zip(texts, kept.tolist(), strict=True)).items():
        with suppress(FoldlensError):
            known[text] = int(records.numbers(np.array([record]))[0])
    kinds = zip(texts, records.residue_name[kept].tolist(), strict=True)
    numbers, latest = [], max(known.values(), default=0)
    current, first_atom = (b"", b""), b""
    for (text, residue), atom in zip(kinds, records.name[kept].tolist(), strict=True):
        if text not in known and ((text, residue) != current or atom == first_atom):
            latest, current, first_atom = latest + 1, (text, residue), atom
        numbers.append(known.get(text, latest))
    if max(map(abs, numbers)) >= 2**31:
        raise FoldlensError("some residue numbers are too large")
    return numbers


def _character(text: str, blank: str) -> str:
    if not re.fullmatch("[A-Za-z0-9]?", text):
        raise FoldlensError(f"{text} cannot be an insertion code or an alternate location")
    return text or blank


def _element(written: str, name: str, residue_size: int, in_protein: bool) -> gemmi.Element:
    """The element as written or, failing that, as the atom's name implies."""
    if (element := gemmi.Element(written if written.isalpha() else "X")).atomic_number:
        return element
    letters = "".join(filter(str.isalpha, name))
    is_ion = residue_size == 1 and not in_protein
    if is_ion and (element := gemmi.Element(_ION_ELEMENTS.get(name, letters[:2]))).atomic_number:
        return element
    return gemmi.Element("Se" if name == "SE" else letters[:1])
