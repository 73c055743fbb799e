"""What a 3D viewer is told. viewer/viewer.js reads the same fields.

A *site* counts through the residues of all the subject's chains. A *pick* is a site, NOTHING, or
FIRST_LIGAND less the number of a ligand.
"""

from typing import TypedDict

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens_app.gui.common import theme

NOTHING, FIRST_LIGAND = -1, -2
FULL, THIN, HIDDEN = range(3)


class Subject(TypedDict):
    ca: Floats
    bonded: Mask
    """For each site but the last, whether the next follows it."""
    chains: list[tuple[str, int, int]]
    """A name that stands for these coordinates alone, the first site, and the one past the last."""
    quaternion: list[float]
    """The first view."""


class Paint(TypedDict):
    palette: list[str]
    index: Indices
    shape: Indices
    """FULL, THIN or HIDDEN for each site."""
    sticks: Indices
    """Sites whose side chains are drawn."""
    cartoons: list[str]
    """The chains to draw so. The others are beads, which a large assembly can afford."""


class Tag(TypedDict):
    text: str
    colour: str
    ink: str
    anchor: list[float]
    site: int
    """What a click on it picks."""
    shift: list[float]
    """In Å: where the user has dragged it."""


class Rod(TypedDict):
    start: list[float]
    end: list[float]
    colour: str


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
    sites: list[int]
    text: str


class Frame(TypedDict):
    sites: Indices
    whole: bool
    """Nucleic acids and ligands must fit too."""
    turn: bool
    """Turn to the camera or, without one, to the first view."""
    camera: list[float] | None
    """A quaternion, the centre, and the Å from there to the top edge.

    With only the quaternion, the sites are fitted as it turns them."""


class Scene(TypedDict, total=False):
    """Only the parts that have changed."""

    subject: Subject | None
    texts: dict[str, str]
    """More chains' atoms, by name, for their cartoons."""
    ligands: str
    paint: Paint
    tags: list[Tag]
    rods: list[Rod]
    edges: Edges | None
    look: Look
    hover: Hover
    frame: Frame


def look_of(colours: theme.Colours, *, clear: bool = False) -> Look:
    return Look(
        background=colours.surface,
        clear=clear,
        text=colours.text,
        context="#6f757d" if colours is theme.DARK else "#C8CDD2",
        selection=colours.selection,
    )
