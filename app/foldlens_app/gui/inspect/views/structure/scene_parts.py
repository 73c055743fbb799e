"""What a 3D viewer is told. viewer/viewer.js reads the same fields."""

from typing import TypedDict

import numpy as np
from scipy.spatial.transform import Rotation

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.base.progress import Progress
from foldlens.export import viewer_text
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure
from foldlens.structure.secondary import secondary_structure
from foldlens_app.gui.inspect.geometry import widest_view
from foldlens_app.gui.inspect.model.documents import ChainWork

OWN_CHAIN = -1
LIGANDS = -2
"""With the numbers of the other chains, what a pick can land on."""

_MOST_WITH_SIDE_CHAINS = 2_500
_MOST_CONTEXT_AS_CARTOON = 3_000
_MOST_CONTEXT = 60_000


class Molecule(TypedDict):
    text: str
    """For a cartoon. Without it, the chain is drawn as a line."""
    ca: Floats
    bonded: Mask


class Subject(Molecule):
    quaternion: list[float]
    """The first view."""


class Surroundings(TypedDict):
    chains: list[Molecule]
    ligands: str


class Tag(TypedDict):
    text: str
    colour: str
    ink: str
    position: list[float]


class Paint(TypedDict):
    palette: list[str]
    index: Indices
    faded: Indices
    """Rows that are drawn thin, to leave the rest in view."""
    sticks: Indices
    """Rows whose side chains are drawn."""


class Edges(TypedDict):
    inside: Indices
    between: Indices


class Look(TypedDict):
    background: str
    clear: bool
    """Leave the background transparent."""
    text: str
    context: str
    selection: str


class Hover(TypedDict):
    rows: list[int]
    text: str


class Frame(TypedDict):
    rows: Indices
    turn: bool
    """Go back to the first view."""


class Scene(TypedDict, total=False):
    """Only the parts that have changed."""

    subject: Subject | None
    surroundings: Surroundings | None
    paint: Paint
    tags: list[Tag]
    edges: Edges | None
    look: Look
    hover: Hover
    frame: Frame


def subject(work: ChainWork) -> Subject:
    chain = work.chain
    side_chains = len(chain) <= _MOST_WITH_SIDE_CHAINS
    return Subject(
        text=viewer_text.chain_text(chain, "".join(work.secondary), side_chains),
        ca=chain.ca,
        bonded=chain.bonded,
        quaternion=Rotation.from_matrix(widest_view(chain)).as_quat().tolist(),
    )


def surroundings(
    structure: Structure, shown: Chain, progress: Progress
) -> tuple[Surroundings, list[Chain], tuple[str, ...]]:
    """The rest of the file, nearest chain first, with those chains and the ligands' labels."""
    centre = shown.ca.mean(axis=0)
    others = [chain for chain in structure.chains if chain is not shown]
    others.sort(key=lambda chain: float(np.linalg.norm(chain.ca.mean(axis=0) - centre)))
    totals = np.cumsum([len(chain) for chain in others])
    others = others[: np.count_nonzero(totals <= _MOST_CONTEXT)]
    molecules = []
    for done, (chain, total) in enumerate(zip(others, totals, strict=False)):
        progress(done, len(others))
        text = ""
        if total <= _MOST_CONTEXT_AS_CARTOON:
            text = viewer_text.chain_text(chain, "".join(secondary_structure(chain)))
        molecules.append(Molecule(text=text, ca=chain.ca, bonded=chain.bonded))
    context = viewer_text.context(structure)
    return Surroundings(chains=molecules, ligands=context.text), others, context.labels
