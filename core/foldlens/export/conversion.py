"""Coordinates in the other format, or a part of them, written by gemmi.

gemmi reads the header, but the atoms come from our own records: its readers would merge chains
and solvent whose numbers repeat, and take CHARMM's C-alphas for calcium.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

import gemmi
import numpy as np
from gemmi import cif

from foldlens.base.arrays import Floats, Indices
from foldlens.base.text import ascii_word
from foldlens.errors import FoldlensError
from foldlens.export import header
from foldlens.export.atoms import MAX_B, NOT_PROTEIN, AtomMap
from foldlens.export.chain_names import names_in_use, spare_names
from foldlens.export.entities import describe_molecules, spare_labels
from foldlens.export.options import PdbCannotHold
from foldlens.search.rigid import moved
from foldlens.structure.chain import as_text
from foldlens.structure.records import AtomRecords

_PDB_ATOMS = 99_999
_LABEL = re.compile(r"[A-Za-z0-9]+$")
_ION_ELEMENTS = {"SOD": "Na", "POT": "K", "CLA": "Cl", "CAL": "Ca", "CES": "Cs", "LIT": "Li"}


type _Residues = dict[tuple[int, int, str, str], list[int]]
"""The places of each residue's atoms, under its row (or else its order), number, code and name."""
type _Parts = dict[tuple[int, str, int], _Residues]
"""A model's residues, under their protein (or NOT_PROTEIN), chain name and first place."""


class Converter:
    """Writes some or all of a file's records. Those that a `motion` moves leave their crystal."""

    def __init__(
        self,
        atoms: AtomMap,
        chain_names: Sequence[str] | None = None,
        motion: Floats | None = None,
        anisotropic: bool = True,
    ) -> None:
        self._motion = motion
        self._atoms, self._structure = atoms, atoms.structure
        self._source, chains = atoms.structure.source, atoms.structure.chains
        self._names = chain_names or [chain.name for chain in chains]
        self._space_group, self._charges = (
            header.space_group(self._source),
            header.charges(self._source),
        )
        self._anisotropy = header.anisotropy(self._source) if anisotropic else {}
        # A protein's label is its name, unless that does not tell it from the others.
        plain = {name for name, n in Counter(self._names).items() if n == 1 and _LABEL.match(name)}
        spare = spare_labels(plain)
        self._labels = [name if name in plain else next(spare) for name in self._names]
        self._proteins = dict(zip(self._labels, chains, strict=True))

    def pdb(
        self,
        kept: Indices | None = None,
        b_values: Floats | None = None,
        segments: Sequence[str] | None = None,
    ) -> bytes:
        """The whole file with its header, or else only the records kept."""
        self._check_fits_pdb(self._chosen(kept))
        built, _ = self._build(kept, b_values, segments, for_mmcif=False)
        return built.make_pdb_string(gemmi.PdbWriteOptions(seqres_records=kept is None)).encode()

    def mmcif(self, kept: Indices | None = None, b_values: Floats | None = None) -> cif.Document:
        """The whole file with its header, or else only the records kept."""
        built, names = self._build(kept, b_values, None, for_mmcif=True)
        document = built.make_mmcif_document(gemmi.MmcifOutputGroups(True, auth_all=kept is None))
        block = document.sole_block()
        if block.find_value("_pdbx_database_status.entry_id"):  # the dictionary demands a status
            status = block.get_mmcif_category("_pdbx_database_status.")
            block.set_mmcif_category("_pdbx_database_status.", {**status, "status_code": [None]})
        if len(built) > 1:  # gemmi lists only the first model's molecules
            owners = {label: each.name for each in built.entities for label in each.subchains}
            labels = {"id": list(owners), "entity_id": list(owners.values())}
            block.set_mmcif_category("_struct_asym.", labels)
        if any(names.values()):
            entities = block.get_mmcif_category("_entity.")
            entities["pdbx_description"] = [names[each] or None for each in entities["id"]]
            block.set_mmcif_category("_entity.", entities)
        return document

    def _chosen(self, kept: Indices | None) -> Indices:
        return np.arange(len(self._source.records.name)) if kept is None else kept

    def _build(
        self,
        kept: Indices | None,
        b_values: Floats | None,
        segments: Sequence[str] | None,
        for_mmcif: bool,
    ) -> tuple[gemmi.Structure, dict[str, str]]:
        built = header.empty_structure(self._source) if kept is None else gemmi.Structure()
        built.name = ascii_word(self._structure.stem) or "structure"
        if self._source.cell and self._motion is None:
            built.cell = gemmi.UnitCell(*self._source.cell)
            built.spacegroup_hm = self._space_group
            built.setup_cell_images()  # for bonds to symmetry mates
        try:
            self._add_models(built, kept, b_values, segments, for_mmcif)
        except FoldlensError as error:
            raise self._damaged(error) from error
        if self._motion is not None:
            turn, shift = gemmi.Mat33(self._motion[:3].T.tolist()), gemmi.Vec3(*self._motion[3])
            for model in built:
                model.transform_pos_and_adp(gemmi.Transform(turn, shift))
        proteins = self._proteins
        if kept is not None:  # a part has no header, and a long list would cost each part anew
            labels = {chain[0].subchain for model in built for chain in model}
            proteins = {label: proteins[label] for label in labels if label}
        return built, describe_molecules(built, proteins, for_mmcif)

    def _grouped(self, kept: Indices, as_listed: bool) -> dict[int, _Parts]:
        """By model, then by chain. A protein is in one piece, wherever the file had its atoms."""
        records, atoms = self._source.records, self._atoms
        # Molecules that were models stay so: they share chain names and numbers.
        listed = records.listed_model if as_listed else None
        columns = [
            *(
                (records.model if listed is None else listed)[kept],
                atoms.chain_of[kept],
                atoms.row_of[kept],
                records.piece[kept],
            ),
            _residue_numbers(records, kept),
            *(records.chain[kept], records.insertion_code[kept], records.residue_name[kept]),
            records.segment[kept],
        ]
        changes = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
        starts = np.flatnonzero(np.append(True, changes))
        runs = zip(
            pairwise([*starts.tolist(), len(kept)]),
            *(column[starts].tolist() for column in columns[:5]),
            *(as_text(np.strings.strip(column[starts])).tolist() for column in columns[5:8]),
            strict=True,
        )
        models: dict[int, _Parts] = {}
        part, before = (NOT_PROTEIN, "", 0), None
        for (start, stop), model, protein, row, piece, number, chain, code, name in runs:
            if protein != NOT_PROTEIN:
                part = protein, self._names[protein], 0
            elif (model, protein, chain, piece) != before:
                part = protein, chain, start
            before = model, protein, chain, piece
            residue = start if protein == NOT_PROTEIN else row, number, code, name
            residues = models.setdefault(model, {}).setdefault(part, {})
            residues.setdefault(residue, []).extend(range(start, stop))
        return models

    def _add_models(
        self,
        built: gemmi.Structure,
        kept: Indices | None,
        b_values: Floats | None,
        segments: Sequence[str] | None,
        for_mmcif: bool,
    ) -> None:
        whole, kept = kept is None, self._chosen(kept)
        records, ids = self._source.records, kept.tolist()
        charges, anisotropy = self._charges, self._anisotropy
        xyz = records.xyz(kept).tolist()
        b_factors = (records.b_factors(kept) if b_values is None else b_values[kept]).tolist()
        columns = (records.name, records.altloc, records.element, records.occupancy)
        kinds = list(zip(*(column[kept].tolist() for column in columns), strict=True))
        blanks: dict[bool, dict[tuple[bytes, ...], gemmi.Atom]] = {False: {}, True: {}}

        def add_atoms(residue: gemmi.Residue, places: list[int], is_ion: bool) -> None:
            known, add = blanks[is_ion], residue.add_atom
            for at in places:
                atom = known.get(kinds[at]) or known.setdefault(kinds[at], _atom(kinds[at], is_ion))
                atom.pos, atom.b_iso = gemmi.Position(*xyz[at]), b_factors[at]
                copy = add(atom)
                if charges:
                    copy.charge = charges.get(ids[at], 0)
                if anisotropy and ids[at] in anisotropy:
                    copy.aniso = gemmi.SMat33f(*anisotropy[ids[at]])

        for parts in self._grouped(kept, as_listed=whole or not for_mmcif).values():
            model = built.add_model(gemmi.Model(len(built) + 1))
            apart = self._without_repeats(parts, ids) if for_mmcif else parts
            for (protein, chain_name, _), residues in apart.items():
                chain = model.add_chain(gemmi.Chain(chain_name), unique_name=False)
                for (_, number, code, name), places in sorted(residues.items(), key=_row):
                    residue, first = gemmi.Residue(), ids[places[0]]
                    residue.name, residue.seqid = name, gemmi.SeqId(number, _character(code, " "))
                    residue.het_flag = "H" if self._is_het(first, name) else "A"
                    residue.segment = segments[first] if segments else ""
                    add_atoms(residue, places, len(places) == 1 and protein == NOT_PROTEIN)
                    if protein != NOT_PROTEIN:
                        residue.entity_type = gemmi.EntityType.Polymer
                        residue.subchain = self._labels[protein]
                    elif residue.find_atom("CA", "*"):  # gemmi would chain free amino acids up
                        residue.entity_type = gemmi.EntityType.NonPolymer
                    chain.add_residue(residue)

    def _without_repeats(self, parts: _Parts, ids: list[int]) -> _Parts:
        """Where the labels of ligands or solvent repeat, they go on under another chain name."""
        if all(protein != NOT_PROTEIN for protein, _, _ in parts):
            return parts
        records, taken = self._source.records, names_in_use(self._structure).union(self._names)
        seen: dict[tuple[str, int, str, str], tuple[str, bytes]] = {}
        apart: dict[tuple[int, str, int], _Parts] = {part: {} for part in parts}
        for part in sorted(parts, key=lambda each: each[0] == NOT_PROTEIN):  # proteins keep theirs
            protein, chain, start = part
            for residue, places in parts[part].items():
                (_, number, code, name), first = residue, ids[places[0]]
                label = number, code, name if self._is_het(first, name) else ""
                earlier = seen.get((chain, *label))
                # Another conformer, or hydrogens written apart, are still the same residue.
                repeats = earlier and (earlier[0] != name or earlier[1] == records.name[first])
                if repeats and protein == NOT_PROTEIN and not records.altloc[first]:
                    taken.add(chain := next(spare_names(part[1], taken)))
                seen.setdefault((chain, *label), (name, records.name[first]))
                apart[part].setdefault((protein, chain, start), {})[residue] = places
        return {key: residues for each in apart.values() for key, residues in each.items()}

    def _is_het(self, record: int, name: str) -> bool:
        """mmCIF counts a modified residue as polymer, and PDB still writes it as HETATM."""
        if self._source.format == "pdb" or self._source.records.hetero[record]:
            return bool(self._source.records.hetero[record])
        return not gemmi.find_tabulated_residue(name).is_standard()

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
        ters = len(np.unique(records.piece[kept])) // len(np.unique(records.model[kept]))
        if np.bincount(records.model[kept]).max() + ters > _PDB_ATOMS:
            raise self._misfit(f"more than {_PDB_ATOMS:,} atoms")
        try:
            numbers, xyz = _residue_numbers(records, kept), records.xyz(kept)
        except FoldlensError as error:
            raise self._damaged(error) from error
        if numbers.min() < -999 or numbers.max() > 9_999:
            raise self._misfit("residue numbers outside -999 to 9999")
        xyz = xyz if self._motion is None else moved(xyz, self._motion)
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


def _residue_numbers(records: AtomRecords, kept: Indices) -> Indices:
    """Solvent and ligands may have no number, or `****` or hex past 9999. They are counted on."""
    texts, firsts, inverse = np.unique(records.number[kept], return_index=True, return_inverse=True)
    try:
        numbers = records.numbers(kept[firsts])[inverse]
    except FoldlensError:
        known = {}
        for text, record in zip(texts.tolist(), kept[firsts], strict=True):
            with suppress(FoldlensError):
                known[text] = int(records.numbers(np.array([record]))[0])
        numbers = np.array(list(_counted_on(records, kept, known)))
    if np.abs(numbers).max() >= 2**31:
        raise FoldlensError("some residue numbers are too large")
    return numbers


def _counted_on(records: AtomRecords, kept: Indices, known: dict[bytes, int]) -> Iterator[int]:
    columns = (records.number, records.residue_name, records.name)
    latest, current, first_atom = max(known.values(), default=0), (b"", b""), b""
    for text, residue, atom in zip(*(column[kept].tolist() for column in columns), strict=True):
        if text not in known and ((text, residue) != current or atom == first_atom):
            latest, current, first_atom = latest + 1, (text, residue), atom
        yield known.get(text, latest)


def _row(residue: tuple[tuple[int, int, str, str], list[int]]) -> int:
    return residue[0][0]


def _atom(texts: tuple[bytes, ...], is_ion: bool) -> gemmi.Atom:
    name, altloc, element, occupancy = (each.decode(errors="replace").strip() for each in texts)
    atom = gemmi.Atom()
    atom.name, atom.altloc = name, _character(altloc, "\0")
    atom.element, atom.occ = _element(element, name, is_ion), cif.as_number(occupancy or "?", 1.0)
    return atom


def _character(text: str, blank: str) -> str:
    if text and not re.fullmatch("[A-Za-z0-9]", text):
        raise FoldlensError(f"{text} cannot be an insertion code or an alternate location")
    return text or blank


def _element(written: str, name: str, is_ion: bool) -> gemmi.Element:
    """The element as written or, failing that, as the atom's name implies."""
    if (element := gemmi.Element(written if written.isalpha() else "X")).atomic_number:
        return element
    letters = "".join(filter(str.isalpha, name))
    if is_ion and (element := gemmi.Element(_ION_ELEMENTS.get(name, letters[:2]))).atomic_number:
        return element
    return gemmi.Element("Se" if name == "SE" else letters[:1])
