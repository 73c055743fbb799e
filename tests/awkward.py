"""Small files of each kind that exports could get wrong, and made-up results for them."""

import gemmi
import numpy as np

from builders import atom, helix, pdb_bytes, peptide, residue, trace_bytes
from foldlens.analysis.chain import classify_split
from foldlens.classify.answer import CATH, Answer, ClassProbability, Level, Neighbour
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.structure.reading import parse_structure

HOSTILE = '=1+1 </script><b>"bold"</b> \'x\';print("ran")\nEND\\'
FAR = (40, 0, 0)


class FixedClassifier:
    def __init__(self, scheme=CATH, code="3.40.50", name="Rossmann fold", model="", familiar=""):
        self.name, self.schemes = model or scheme, (scheme,)
        call = ClassProbability(code, name, 0.97, familiar)
        levels = (Level("Topology", (call,), 0.03),)
        self._answer = Answer(
            scheme, levels, call, call, (Neighbour("1abcA01", code, name, 0.8),), model
        )

    def classify(self, domain):
        return (self._answer,)


def analysed(chain, domain_of=None, titles=None, classifiers=None, colours=None):
    """By default: one unassigned residue, then a domain with another inserted in it."""
    if domain_of is None:
        domain_of = np.array([0, 1, 0])[np.arange(len(chain)) * 3 // len(chain)]
        domain_of[0] = -1
    split = Split(Partition(domain_of, titles, colours), 0.875)
    return classify_split(chain, split, "auto", classifiers or [FixedClassifier()])


def _labelled(labels):
    pairs = zip(labels, helix(len(labels)), strict=True)
    return [line for (n, code), xyz in pairs for line in residue("ALA", n, xyz, code=code)]


def _water(number, x, **fields):
    return atom("O", "HOH", number, (x, 20, 20), record="HETATM", **fields)


def _models(*models):
    numbered = enumerate(models, start=1)
    return pdb_bytes(*([f"MODEL     {n:4d}", *lines, "ENDMDL"] for n, lines in numbered), "END")


def as_mmcif(text, chain=None, title=None):
    """gemmi's conversion, perhaps with a chain name or title that PDB could not hold."""
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    structure.assign_label_seq_id(force=True)
    if chain is not None:
        structure[0][0].name = chain
    if title is not None:
        structure.info["_struct.title"] = title
    return structure.make_mmcif_document().as_string().encode()


_PLAIN = pdb_bytes(peptide(12), "TER", peptide(9, origin=FAR, chain="B"), _water(3, 0), "END")
_CODES = [(1, "X"), (2, "X"), (3, "X"), (2, ""), (3, ""), (4, ""), (4, "A"), (4, "B"), (5, "")]
_CONFORMERS = [
    line
    for number, xyz in enumerate(helix(9), start=1)
    for name, altloc in ([("PRO", "A"), ("SER", "B")] if number == 4 else [("ALA", "")])
    for line in residue(name, number, xyz, altloc=altloc)
]

FILES = {
    "plain": _PLAIN,
    "crlf": _PLAIN.replace(b"\n", b"\r\n"),
    "short lines": pdb_bytes([line[:54] for line in peptide(9)], "END"),
    "negative numbers": pdb_bytes(peptide(12, first=-7), "END"),
    "insertion codes": pdb_bytes(_labelled(_CODES), "END"),
    "two residue types": pdb_bytes(_CONFORMERS, "END"),
    "trace": trace_bytes(helix(12)),
    "blank chain with a segment id": pdb_bytes(peptide(9, chain="", segment="4AKE"), "END"),
    "blank chains by TER": pdb_bytes(
        peptide(9, chain=""), "TER", peptide(9, first=20, origin=FAR, chain=""), "END"
    ),
    "one name twice": pdb_bytes(peptide(9), "TER", peptide(9, origin=FAR), "END"),
    "charmm": pdb_bytes(
        peptide(names=["HSD"] * 9, chain="", segment="PROA"),
        peptide(9, origin=FAR, chain="", segment="PROB"),
        [_water(n, 3 * x, chain="", segment="SOLV") for x, n in enumerate([1, 2, 1, 2])],
        "END",
    ),
    "solvent past 9999": pdb_bytes(
        peptide(9),
        "TER",
        [_water(n, 3 * x) for x, n in enumerate([9999, "271a", "****", "****"])],
    ),
    "a ligand with its own segment id": pdb_bytes(
        peptide(9, chain="", segment="PROA"),
        residue("GLY", 10, helix(10)[9], chain="", segment="LIG"),
    ),
    "free amino acids": pdb_bytes(
        peptide(9), "TER", [*peptide(2, 301, FAR, record="HETATM"), _water(303, 0)], "END"
    ),
    "hybrid-36": pdb_bytes(
        _labelled([(n, "") for n in [9997, 9998, 9999, "A000", "A001", "A002"]])
    ),
    "legacy columns": pdb_bytes(
        f"{'HEADER    OLD':<62}1OLD      1OLD   1",
        [f"{line[:72]}1OLD{n:4d}" for n, line in enumerate(peptide(9), start=2)],
        "END",
    ),
    "ensemble": _models(peptide(9), peptide(9, origin=(1, 0, 0)), peptide(8, first=2)),
    "mmcif": as_mmcif(_PLAIN),
    "long chain name": as_mmcif(_PLAIN, chain="C-2"),
    "hostile text": as_mmcif(_PLAIN, chain='=<b>";x', title=HOSTILE),
}
NOT_FOR_PDB = ("long chain name", "hostile text")


def load(kind):
    structure = parse_structure(FILES[kind], "input")
    return structure, [analysed(chain) for chain in structure.chains]
