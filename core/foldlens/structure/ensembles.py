"""Whether a file's models are states of one molecule, or are other molecules."""

from dataclasses import replace

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.structure.records import AtomRecords, Source, equals

_SAME_MOLECULE = 0.8  # the share of the smaller model's residues that the other has too
_RIGID = 0.05  # Å. Symmetry mates differ only by rounding, and simulated frames by far more.
_ALIKE = 1.0  # Å, for copies that were refined one by one
_UNLIKE = 3.0  # Å, for different designs
_APART = 10.0  # Å between the centres of such copies; an ensemble's nearly coincide
_CLASH, _MOST_CLASHING = 3.0, 0.1  # Å between two copies' C-alphas, and the share that may
_TOUCH, _NEAREST = 8.0, 12


def join_molecules(source: Source) -> Source:
    """With all models as one if they are an assembly's copies or are different proteins."""
    records = source.records
    if source.literal or not records.model.any():
        return source
    alphas = np.flatnonzero(equals(records.name, b"CA"))
    alphas = alphas[np.argsort(records.model[alphas], kind="stable")]
    first, *others = np.split(
        alphas, np.searchsorted(records.model[alphas], range(1, 1 + records.model.max()))
    )
    others = [each for each in others if len(each)]
    try:
        if not others or _are_states(records, first, others):
            return source
    except FoldlensError:  # a damaged model is reported if it is chosen
        return source
    starts = np.flatnonzero(np.diff(records.model)) + 1
    joined = replace(
        records,
        model=np.zeros_like(records.model),
        listed_model=records.model,
        piece=records.piece + records.model.astype(np.int32),
        molecule_starts=np.union1d(records.molecule_starts, starts),
    )
    return replace(source, records=joined)


def _are_states(records: AtomRecords, first: Indices, others: list[Indices]) -> bool:
    columns = (records.chain, records.number, records.insertion_code, records.residue_name)

    def by_residue(alphas: Indices) -> dict[tuple[bytes, ...], int]:
        residues = zip(*(column[alphas].tolist() for column in columns), strict=True)
        return dict(zip(residues, alphas.tolist(), strict=True))

    residues, may_be_copies, are_mates = by_residue(first), True, False
    for alphas in others:
        pairs = np.array([first, alphas]) if len(first) == len(alphas) else None
        if pairs is None or any((column[first] != column[alphas]).any() for column in columns):
            own = by_residue(alphas)
            pairs = np.array([(residues[each], own[each]) for each in own if each in residues]).T
            if not pairs.size or pairs.shape[1] < _SAME_MOLECULE * min(len(own), len(residues)):
                return False
            # Designed backbones are all glycine, so only length and shape tell them apart.
            is_dummy = len(set(records.residue_name[pairs[0]].tolist())) == 1
            if is_dummy and _deformation(*map(records.xyz, pairs)) > _UNLIKE:
                return False
        if may_be_copies:
            one, other = records.xyz(pairs[0]), records.xyz(pairs[1])
            change, apart = _deformation(one, other), np.linalg.norm((other - one).mean(axis=0))
            may_be_copies = bool(change < (_ALIKE if apart > _APART else _RIGID))
            are_mates |= bool(change < _RIGID < (other - one).std(axis=0).max())
    if not may_be_copies:
        return True
    # Docked poses are copies too, but unlike an assembly's they pass through each other.
    alphas = np.concatenate([first, *others])
    if _near_another_model(records, alphas, _CLASH) > _MOST_CLASHING:
        return True
    return not (are_mates or _near_another_model(records, alphas, _TOUCH))


def _deformation(first: Floats, second: Floats) -> float:
    """The mean change in some distances within a trace, which needs no superposition."""

    def radii(ca: Floats) -> Floats:
        return np.array([np.linalg.norm(ca - ca[row], axis=1) for row in (0, len(ca) // 2, -1)])

    return float(np.abs(radii(first) - radii(second)).mean())


def _near_another_model(records: AtomRecords, alphas: Indices, reach: float) -> float:
    """The share of these C-alphas that have one of another model among their nearest."""
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    ca = records.xyz(alphas)
    nearest = KDTree(ca).query(ca, k=_NEAREST, distance_upper_bound=reach)[1]
    model = np.append(records.model[alphas], -1)
    return float(((model[nearest] >= 0) & (model[nearest] != model[:-1, None])).any(axis=1).mean())
