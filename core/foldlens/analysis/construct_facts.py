"""What one needs to know of a construct before ordering it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Bio.SeqUtils import molecular_weight
from Bio.SeqUtils.IsoelectricPoint import IsoelectricPoint
from Bio.SeqUtils.ProtParam import ProteinAnalysis
from scipy.spatial import KDTree

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.construct_design import Designer
from foldlens.analysis.constructs import Construct, added
from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

_PROBE = 1.4  # Å, a water molecule
_RADII = {"N": 1.55, "O": 1.52, "S": 1.8}
_CARBON = 1.7
_POINTS = 100
_REACH = 2 * (_PROBE + max(_RADII.values()))
_LEAST_AREA = 15.0  # Å² that a residue must gain to be part of a face
_AT_THE_CUT = 3  # residues beyond an end, which cover it in any chain
_DISORDERED_PLDDT, _UNSURE_PAE = 50, 20.0
_TRACE_CONTACT = 8.0  # Å between C-alphas
_HYDROPHOBIC = "ACFILMVWY"


@dataclass(frozen=True)
class Face:
    """What the rest of its chain covered."""

    rows: tuple[int, ...]
    residues: tuple[str, ...]
    """Such as `L52`."""
    area: float | None
    """Å² of solvent-accessible surface. Unknown without side chains."""

    @property
    def hydrophobic(self) -> tuple[str, ...]:
        return tuple(each for each in self.residues if each[0] in _HYDROPHOBIC)


@dataclass(frozen=True)
class ConstructFacts:
    file: str
    chain: str
    """Its key."""
    name: str
    span: str
    sequence: str
    mass: float | None
    """Da, with average isotopes. Like the next three, unknown if a residue is."""
    pi: float | None
    extinction: int | None
    """M⁻¹ cm⁻¹ at 280 nm, with cysteines reduced."""
    extinction_cystines: int | None
    """The same with all cysteines paired."""
    face: Face
    warnings: tuple[str, ...]

    @property
    def length(self) -> int:
        return len(self.sequence)


def design_constructs(
    analysis: ChainAnalysis, file: str, wanted: Sequence[str] = (), series: bool = False
) -> list[ConstructFacts]:
    """A construct for each of `wanted`, or else for each domain.

    `D2`, a domain's own name or `D1+D2` gets suggested ends, and a range such as `25-180` is exact.
    """
    designer, partition = Designer(analysis.chain), analysis.split.partition
    domains = range(partition.count)
    numbers = {f"D{x + 1}": x for x in domains} | {partition.name(x): x for x in domains}
    made: tuple[Construct, ...] = ()
    for text in wanted or [f"D{x + 1}" for x in domains]:
        names = [text] if text in numbers else [each.strip() for each in text.split("+")]
        if all(name in numbers for name in names):
            construct = designer.from_domains(partition, {numbers[name] for name in names})
        elif text.lstrip()[:1].isalpha():
            known = ", ".join(map(partition.name, domains)) or "none"
            raise FoldlensError(f"{text} is not among the domains of {file}, which are {known}.")
        else:
            construct = designer.from_text(text, text)
        made = added(made, [construct])
        made = added(made, designer.series(made[-1]) if series else ())
    return [construct_facts(designer, each, file) for each in made]


def construct_facts(designer: Designer, construct: Construct, file: str) -> ConstructFacts:
    sequence = designer.sequence(construct)
    mass = pi = reduced = paired = None
    if not set(sequence) & set("XBZJ"):
        mass = float(molecular_weight(sequence, "protein"))
        pi = float(IsoelectricPoint(sequence).pi(7, 0, 14))  # by default it stays within 4 to 12
        reduced, paired = ProteinAnalysis(sequence).molar_extinction_coefficient()
    return ConstructFacts(
        *(file, designer.chain.key, construct.name, designer.span(construct), sequence),
        *(mass, pi, reduced, paired),
        face=exposed_face(designer.chain, construct),
        warnings=tuple(designer.warnings(construct)),
    )


def exposed_face(chain: Chain, construct: Construct) -> Face:
    """The surface that a construct buries against the rest of its chain, where that is certain."""
    rows = np.arange(len(chain))
    own = (rows >= construct.first) & (rows <= construct.last)
    rest = (rows < construct.first - _AT_THE_CUT) | (rows > construct.last + _AT_THE_CUT)
    if chain.plddt is not None:
        rest &= chain.plddt >= _DISORDERED_PLDDT
    if chain.pae is not None:
        rest &= np.quantile(chain.pae[own], 0.1, axis=0) < _UNSURE_PAE
    if chain.has_side_chains:
        areas = _buried_areas(chain, own, rest)
        found, area = np.flatnonzero(areas >= _LEAST_AREA), float(areas.sum())
    else:
        found, area = rows[own][_within(chain.ca[own], chain.ca[rest], _TRACE_CONTACT)], None
    residues = tuple(chain.sequence[row] + chain.label(row) for row in found.tolist())
    return Face(tuple(found.tolist()), residues, area)


def _buried_areas(chain: Chain, own: Mask, rest: Mask) -> Floats:
    """By row: Shrake and Rupley's points, of which only those near the rest need a test."""
    atoms = chain.atoms
    elements = atoms.names.astype("U1")
    radii = _PROBE + np.select([elements == each for each in _RADII], [*_RADII.values()], _CARBON)
    ours, theirs = (np.flatnonzero(each[atoms.rows]) for each in (own, rest))
    # Most of a long chain lies outside the construct's box, and would only slow every search.
    low, high = atoms.xyz[ours].min(0) - _REACH, atoms.xyz[ours].max(0) + _REACH
    theirs = theirs[((atoms.xyz >= low) & (atoms.xyz <= high)).all(1)[theirs]]
    near = ours[_within(atoms.xyz[ours], atoms.xyz[theirs], _REACH)]
    points = (atoms.xyz[near, None] + radii[near, None, None] * _sphere()).reshape(-1, 3)

    def covered(points: Floats, by: Indices) -> Mask:
        kinds = ((atoms.xyz[by[radii[by] == each]], each - 1e-6) for each in np.unique(radii))
        return np.asarray(np.logical_or.reduce([_within(points, *kind) for kind in kinds]))

    lost = np.flatnonzero(covered(points, theirs))
    owners = near[lost[~covered(points[lost], ours)] // _POINTS]
    shares = 4 * np.pi * radii[owners] ** 2 / _POINTS
    return np.bincount(atoms.rows[owners], shares, len(chain)).astype(np.float64)


def _within(points: Floats, others: Floats, reach: float) -> Mask:
    return np.asarray(np.isfinite(KDTree(others).query(points, distance_upper_bound=reach)[0]))


def _sphere() -> Floats:
    """Points spread evenly over the unit sphere, along a golden spiral."""
    height = 1 - (2 * np.arange(_POINTS) + 1) / _POINTS
    angle, radius = np.pi * (3 - np.sqrt(5)) * np.arange(_POINTS), np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
