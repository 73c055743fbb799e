"""Whether a file's models are states of one molecule, or are other molecules."""

from dataclasses import replace

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.errors import FoldlensError
from foldlens.structure.records import AtomRecords, Source, equals

_SAME_MOLECULE = 0.8  # the share of the smaller model's residues that the other has too
_RIGID = 0.05  # Å. Symmetry mates differ only by rounding, and simulated frames by far more.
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
        piece=records.piece + records.model,
        molecule_starts=np.union1d(records.molecule_starts, starts),
    )
    return replace(source, records=joined)


def _are_states(records: AtomRecords, first: Indices, others: list[Indices]) -> bool:
    columns = (records.chain, records.number, records.insertion_code, records.residue_name)

    def by_residue(alphas: Indices) -> dict[tuple[bytes, ...], int]:
        residues = zip(*(column[alphas].tolist() for column in columns), strict=True)
        return dict(zip(residues, alphas.tolist(), strict=True))

    residues, rigid, turned = by_residue(first), True, False
    for alphas in others:
        pairs = np.array([first, alphas]) if len(first) == len(alphas) else None
        if pairs is None or any((column[first] != column[alphas]).any() for column in columns):
            own = by_residue(alphas)
            pairs = np.array([(residues[each], own[each]) for each in own if each in residues]).T
            if not pairs.size or pairs.shape[1] < _SAME_MOLECULE * min(len(own), len(residues)):
                return False
        if rigid:
            one, other = records.xyz(pairs[0]), records.xyz(pairs[1])
            rigid, turned = _is_copy(one, other), turned or (other - one).std(axis=0).max() > _RIGID
    if not rigid:
        return True
    # Docked poses are rigid copies too, but unlike an assembly's they pass through each other.
    alphas = np.concatenate([first, *others])
    clashing, touching = (_near_another_model(records, alphas, reach) for reach in (_CLASH, _TOUCH))
    return clashing > _MOST_CLASHING or not (turned or touching)


def _is_copy(first: Floats, second: Floats) -> bool:
    def radii(ca: Floats) -> Floats:
        return np.array([np.linalg.norm(ca - ca[row], axis=1) for row in (0, len(ca) // 2, -1)])

    return bool(np.abs(radii(first) - radii(second)).mean() < _RIGID)


def _near_another_model(records: AtomRecords, alphas: Indices, reach: float) -> float:
    """The share of these C-alphas that have one of another model among their nearest."""
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    ca = records.xyz(alphas)
    nearest = KDTree(ca).query(ca, k=_NEAREST, distance_upper_bound=reach)[1]
    model = np.append(records.model[alphas], -1)
    return float(((model[nearest] >= 0) & (model[nearest] != model[:-1, None])).any(axis=1).mean())
