"""Structures as text that 3Dmol.js is sure to draw.

The file's own text will not do: 3Dmol.js drops insertion codes, and knows neither hybrid-36 nor
the names that simulations use. This text is PDB made from the residue table, with no word of the
user's in it. Load it with `viewer.addModel(text, "pdb", PARSER_OPTIONS)`.
"""

import re
from collections import Counter
from dataclasses import dataclass
from string import ascii_uppercase

import gemmi
import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.structure.amino_acids import three_letters
from foldlens.structure.chain import Chain, as_text
from foldlens.structure.reading import Structure
from foldlens.structure.records import MAX_COORDINATE
from foldlens.structure.residues import residue_runs

PARSER_OPTIONS = {"noComputeSecondaryStructure": True}
MAX_LIGAND_ATOMS = 10_000

_ROWS_PER_LETTER = 9_999
_BACKBONE = ("N", "CA", "C", "O")
_STANDARD_LETTERS = "ACDEFGHIKLMNPQRSTVWY"
_SOLVENT = b"HOH DOD H2O WAT SOL TIP TIP3 TIP4 TIP5 T3P T4P SPC SPCE DUM".split()
_NUCLEOTIDE_CARTOON = {"P", "OP2", "O2P", "O5'", "C5'", "O3'", "N1", "N3"}


@dataclass(frozen=True)
class Context:
    """What is not protein: nucleic acids (`hetflag` false; draw as cartoon) and ligands."""

    text: str
    labels: tuple[str, ...]
    """Such as `ATP A 401`, by an atom's `serial`. This is the user's text."""


def chain_text(chain: Chain, secondary: str = "", side_chains: bool = False) -> str:
    """One chain, for a model of its own, in which every atom's `serial` is its row.

    `secondary` has a letter for each row: H for helix, E for strand. A residue that lacks backbone
    atoms is given some, so that the ordinary cartoon draws a C-alpha trace too.
    """
    atoms = chain.atoms
    backbone = _guessed_backbone(chain)
    found = np.full_like(backbone, np.nan)
    for place, name in enumerate(_BACKBONE):
        named = atoms.names == name
        found[atoms.rows[named], place] = atoms.xyz[named]
    complete = np.isfinite(found).all(axis=(1, 2))
    backbone[complete] = found[complete]
    xyz = backbone.reshape(-1, 3)
    rows, names = np.repeat(np.arange(len(chain)), 4), np.tile(_BACKBONE, len(chain))
    if side_chains:
        others = ~np.isin(atoms.names, _BACKBONE)
        rows = np.concatenate([rows, atoms.rows[others]])
        order = np.argsort(rows, kind="stable")
        rows, xyz = rows[order], np.concatenate([xyz, atoms.xyz[others]])[order]
        names = np.concatenate([names, atoms.names[others]])[order]
    # 3Dmol.js bonds standard residues only.
    residues = [
        f"{three_letters(letter if letter in _STANDARD_LETTERS else 'A')} {_place(row)}"
        for row, letter in enumerate(chain.sequence)
    ]
    plain = {name: _plain(name)[:3] or "X" for name in set(names.tolist())}
    lines = [
        f"ATOM  {row:5d}  {plain[name]:<3} {residues[row]}    {position}{plain[name][0]:>24}\n"
        for row, name, position in zip(rows.tolist(), names.tolist(), _positions(xyz), strict=True)
    ]
    return "".join(_secondary_records(secondary) + lines)


def context(structure: Structure) -> Context:
    """Everything but protein chains, water and hydrogens. A crowd of lipids or ions is left out."""
    records = structure.source.records
    starts, stops = residue_runs(records, structure.model)
    protein = [chain.origin.run_starts for chain in structure.chains if chain.origin]
    kept = ~np.isin(starts, np.concatenate(protein))
    kept &= ~np.isin(records.residue_name[starts], _SOLVENT)
    residues = [
        _Residue(structure, start, stop)
        for start, stop in zip(starts[kept].tolist(), stops[kept].tolist(), strict=True)
    ]
    sizes = Counter[str]()
    for residue in residues:
        sizes[residue.name] += 0 if residue.is_nucleotide else len(residue.atoms)
    while sizes.total() > MAX_LIGAND_ATOMS:
        del sizes[sizes.most_common(1)[0][0]]
    residues = [each for each in residues if each.is_nucleotide or each.name in sizes]
    shown = np.array([record for each in residues for record in each.atoms.values()], dtype=np.intp)
    positions = iter(_positions(_readable_xyz(structure, shown)))
    lines = []
    for serial, residue in enumerate(residues):
        kind, name = ("ATOM", residue.base) if residue.is_nucleotide else ("HETATM", "LIG")
        letters = 2 if len(residue.atoms) == 1 else 1  # of an atom's name that give its element
        for atom, record in residue.atoms.items():
            element = _plain(records.element[record].decode(errors="replace"))[:2]
            lines.append(
                f"{kind:<6}{serial % 100_000:5d} {atom[:4]:<4} {name:>3} {_place(serial)}    "
                f"{next(positions)}{element or atom[:letters]:>24}\n"
            )
    text = "".join(line for line in lines if "nan" not in line[30:54])
    return Context(text, tuple(each.label for each in residues))


class _Residue:
    """A ligand or nucleotide, with the first conformer of each atom that is drawn."""

    def __init__(self, structure: Structure, start: int, stop: int) -> None:
        records = structure.source.records
        self.atoms: dict[str, int] = {}
        for record, written in enumerate(as_text(records.name[start:stop]).tolist(), start):
            name, element = _plain(written), records.element[record].strip()
            if name and not (element in (b"H", b"D") if element else name[0] in "H123"):
                self.atoms.setdefault(name, record)
        columns = (records.residue_name, records.chain, records.number, records.insertion_code)
        self.name, chain, number, code = (
            column[start].decode(errors="replace").strip() for column in columns
        )
        self.label = " ".join(filter(None, (self.name, chain, number + code)))
        in_polymer = not records.hetero[start]
        in_polymer |= gemmi.find_tabulated_residue(self.name).is_nucleic_acid()
        self.is_nucleotide = in_polymer and {"C5'", "O3'", "N1"} <= self.atoms.keys()
        self.base = "A" if "N9" in self.atoms else "C"
        if self.is_nucleotide:
            self.atoms = {a: b for a, b in self.atoms.items() if a in _NUCLEOTIDE_CARTOON}


def _readable_xyz(structure: Structure, shown: Indices) -> Floats:
    """Coordinates, with NaN for any that are damaged: a bad ligand must not hide the protein."""
    texts = as_text(structure.source.records.position(shown).ravel()).tolist()
    xyz = np.array([gemmi.cif.as_number(text.strip()) for text in texts]).reshape(-1, 3)
    return np.where(np.abs(xyz) < MAX_COORDINATE, xyz, np.nan)


def _plain(name: str) -> str:
    return re.sub(r"[^A-Z0-9']", "", name.upper().replace("*", "'"))


def _place(row: int) -> str:
    """A chain letter and residue number that are this row's alone."""
    letter, number = divmod(row, _ROWS_PER_LETTER)
    return f"{ascii_uppercase[letter % 26]}{number + 1:4d}"


def _positions(xyz: Floats) -> list[str]:
    """Three columns of eight characters, with fewer decimals far from the origin."""
    digits = len(f"{np.nanmax(np.abs(xyz), initial=0):.0f}")
    template = f"%8.{min(3, max(0, 6 - digits))}f" * 3
    return [template % tuple(position) for position in xyz.tolist()]


def _secondary_records(secondary: str) -> list[str]:
    lines = []
    for offset in range(0, len(secondary), _ROWS_PER_LETTER):
        for run in re.finditer("HH+|EE+", secondary[offset : offset + _ROWS_PER_LETTER]):
            first, last = _place(offset + run.start()), _place(offset + run.end() - 1)[1:]
            if run[0][0] == "H":
                lines.append(f"{'HELIX':<19}{first[0]} {first[1:]}{last:>12}\n")
            else:
                lines.append(f"{'SHEET':<21}{first}{last:>11}\n")
    return lines


def _guessed_backbone(chain: Chain) -> Floats:
    """N, CA, C and O for each row. A carbonyl points out of the plane of nearby C-alphas."""
    ca = chain.ca
    steps = np.where(chain.bonded[:, None], np.diff(ca, axis=0), np.nan)
    missing = np.full((1, 3), np.nan)
    before, after = np.concatenate([missing, steps]), np.concatenate([steps, missing])
    bends = _unit(np.nan_to_num(np.cross(before, after)))
    following = np.concatenate([bends[1:], np.zeros((1, 3))])
    agree = np.where(np.einsum("ij,ij->i", bends, following) < 0, -1, 1)
    before = np.nan_to_num(np.where(np.isnan(before), after, before), nan=2.2)
    after = np.where(np.isnan(after), before, after)
    # The last term decides only where the trace is straight or too short to bend.
    out = _unit(bends + agree[:, None] * following + 1e-3 * np.cross(after, [0.2, 0.3, 0.9]))
    nitrogen = ca - 0.36 * before - 0.35 * np.concatenate([out[:1], out[:-1]])
    carbon, oxygen = ca + 0.38 * after + 0.5 * out, ca + 0.43 * after + 1.7 * out
    return np.stack([nitrogen, ca, carbon, oxygen], axis=1)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))
