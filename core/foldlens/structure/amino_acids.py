"""What a residue name stands for."""

from collections.abc import Iterable
from functools import lru_cache

import gemmi

# Protonation and bonding states in CHARMM, Amber and GROMACS. These win over the unrelated
# ligands that have the same codes in the wwPDB's dictionary.
_SIMULATION_NAMES = {
    name: letter
    for letter, names in {
        "H": "HSD HSE HSP HID HIE HIP HISA HISB HISD HISE HISH HISP HIS1 HIS2",
        "C": "CYX CYM CYN CYS1 CYS2 CYSH",
        "D": "ASH ASPH ASPP",
        "E": "GLH GLUH GLUP",
        "K": "LYN LSN LYP LYSH LYSN",
        "R": "ARN ARGN",
    }.items()
    for name in names.split()
}
# Each can hold an atom named CA: calcium ions, and the caps of simulated chains.
NEVER_AMINO_ACIDS = frozenset(
    {"CA", "CAL", "CA2", "CA2+", "CA+2", "ACE", "NME", "NMA", "NAC", "DUM"}
)
# A fluorescent protein's chromophore is one residue, with no C-alpha, made from three.
_CHROMOPHORES = {
    "CRO": "TYG",
    "CR2": "GYG",
    "GYS": "SYG",
    "CSY": "SYG",
    "CRF": "TWG",
    "SWG": "SWG",
    "NRQ": "MYG",
    "CH6": "MYG",
    "CRQ": "QYG",
    "GYC": "CYG",
    "CR8": "HYG",
}
_NUCLEOTIDES = frozenset({"A", "C", "G", "U", "N", "DA", "DC", "DG", "DT", "DN"})


@lru_cache(maxsize=4096)
def one_letter(name: str) -> str:
    """The letter of an amino acid or of its parent, X if it has none, and "" for anything else."""
    name = name.upper()
    if name in NEVER_AMINO_ACIDS:
        return ""
    if name in _SIMULATION_NAMES:
        return _SIMULATION_NAMES[name]
    if len(name) == 4 and name[0] in "NC":  # Amber's chain ends, such as NALA
        return one_letter(name[1:])
    known = gemmi.find_tabulated_residue(name)
    return known.one_letter_code.upper().replace(" ", "X") if known.is_amino_acid() else ""


def spell(names: Iterable[str]) -> str:
    """The sequence that a gene would give for a header's list of residues."""
    return "".join(map(_spelled, names))


@lru_cache(maxsize=4096)
def _spelled(name: str) -> str:
    return _CHROMOPHORES.get(name) or one_letter(name) or "X"


def is_standard(name: str) -> bool:
    """Whether predictors give this amino acid or nucleotide one token, not one for each atom."""
    return name in _NUCLEOTIDES or (
        one_letter(name) != "" and gemmi.find_tabulated_residue(name).is_standard()
    )


def three_letters(letter: str) -> str:
    """The residue name for a letter."""
    return gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
