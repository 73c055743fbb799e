"""Structures of any size, strung together from the bundled examples' chains."""

from itertools import cycle

import gemmi
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from foldlens_resources import ROOT

PIECES = [("7CFN.cif.gz", "N"), ("7CFN.cif.gz", "B"), ("2XHE.pdb.gz", "A"), ("4ZHL.cif.gz", "U")]


def example(name):
    structure = gemmi.read_structure(str(ROOT / "examples" / name))
    structure.setup_entities()
    structure.remove_ligands_and_waters()
    structure.remove_alternative_conformations()
    return structure


def write_chain(path, residues):
    """One all-atom chain. Each piece is turned to lie as clear of the earlier ones as it can."""
    random = np.random.default_rng(0)
    chain, trace = gemmi.Chain("A"), np.zeros((1, 3))
    for file, name in cycle(PIECES):
        structure = example(file)
        piece = [each for each in structure[0][name] if each.get_ca()][: residues - len(chain)]
        if not piece:
            break
        ca = np.array([each.get_ca().pos.tolist() for each in piece])
        start = np.add(trace[-1], [3.8, 0, 0])
        turns = Rotation.random(100, rng=random)
        placed = [turn.apply(ca - ca[0]) + start for turn in turns]
        tree = KDTree(trace)
        best = int(np.argmin([tree.count_neighbors(KDTree(each), 8) for each in placed]))
        for residue in piece:
            residue.seqid = gemmi.SeqId(len(chain) + 1, " ")
            for atom in residue:
                moved = turns[best].apply(np.array(atom.pos.tolist()) - ca[0]) + start
                atom.pos, atom.aniso = gemmi.Position(*moved), gemmi.SMat33f(0, 0, 0, 0, 0, 0)
            chain.add_residue(residue)
        trace = np.vstack([trace, placed[best]])
    return _write(path, [chain])


def write_assembly(path, copies):
    """Copies of a five-chain complex on a grid."""
    structure = example("7CFN.cif.gz")
    chains = []
    for copy in range(copies):
        shift = gemmi.Position(110 * (copy % 4), 110 * (copy // 4), 0)
        for chain in (each.clone() for each in structure[0]):
            chain.name += str(copy + 1)
            for residue in chain:
                residue.subchain = ""
                for atom in residue:
                    atom.pos += shift
            chains.append(chain)
    return _write(path, chains)


def write_copies(path, count, residues):
    """Copies of one all-atom chain on a grid, each turned another way."""
    chain, random = example("2XHE.pdb.gz")[0]["A"], np.random.default_rng(0)
    del chain[residues:]
    points = np.array([atom.pos.tolist() for residue in chain for atom in residue])
    chains = [chain.clone() for _ in range(count)]
    for place, copy in enumerate(chains):
        copy.name = f"A{place + 1}"
        turned = Rotation.random(rng=random).apply(points - points.mean(0))
        moved = iter(turned + 120 * np.array(np.unravel_index(place, (10, 10, 10))))
        for residue in copy:
            residue.subchain = ""
            for atom in residue:
                atom.pos, atom.aniso = gemmi.Position(*next(moved)), gemmi.SMat33f(0, 0, 0, 0, 0, 0)
    return _write(path, chains)


def _write(path, chains):
    structure, model = gemmi.Structure(), gemmi.Model(1)
    for chain in chains:
        model.add_chain(chain)
    structure.add_model(model)
    if path.suffix == ".cif":
        structure.setup_entities()
        structure.assign_label_seq_id(force=True)
        structure.make_mmcif_document().write_file(str(path))
    else:
        structure.write_pdb(str(path))
    return path
