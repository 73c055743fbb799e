"""A hit as the window needs it, whichever library it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from foldlens.analysis.hit_coordinates import HitCoordinates, hit_coordinates
from foldlens.base.arrays import Indices
from foldlens.base.progress import Progress
from foldlens.classify.answer import Neighbour
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.schemes import scheme_named
from foldlens.structure.chain import Chain

_MEANING = (
    "Score: how well the shapes align, from 0 to 1. Above 0.5 a hit is nearly always of the same "
    "superfamily, above 0.3 usually of the same fold, and below 0.2 seldom related."
)
_VERDICTS = (
    (0.5, "nearly always the same superfamily"),
    (0.3, "usually the same fold"),
    (0.2, "sometimes the same fold"),
    (-1.0, "seldom related"),
)
_ALPHAFOLD_PAGE = "https://alphafold.ebi.ac.uk/entry/"


@dataclass(frozen=True)
class Search:
    """What to look for a hit's coordinates with."""

    sequence: str
    folder: str
    download: bool
    progress: Progress


@dataclass(frozen=True, eq=False)
class Hit:
    """Its functions run in a job."""

    name: str
    description: str
    score: float
    coverage: float
    identity: float
    locate: Callable[[Search], HitCoordinates] | None = None
    """It may raise NotAtHand. Without it, the hit is only listed."""
    align: Callable[[Chain], tuple[Indices, str]] | None = None
    """Pairs with a domain, and the hit's sequence. Without it, a click superposes at once."""
    code: str = ""
    """Of its class."""
    verdict: str = ""
    """What its score suggests, in a few words."""
    address: str = ""
    tip: str = ""


@dataclass(frozen=True, eq=False)
class HitSource:
    meaning: str
    """Of the score, in a sentence or two."""
    find: Callable[[Chain, int], list[Hit]]
    """At most so many hits of a domain, best first. It runs in a job."""


def builtin_source(scheme: str) -> HitSource:
    def find(domain: Chain, most: int) -> list[Hit]:
        return [as_hit(each, scheme) for each in builtin_classifier().hits(domain, scheme, most)]

    return HitSource(_MEANING, find)


def as_hit(neighbour: Neighbour, scheme: str) -> Hit:
    name, label = neighbour.identifier, neighbour.familiar or neighbour.name
    figures = neighbour.score, neighbour.coverage, neighbour.identity
    if not neighbour.source or (known := scheme_named(neighbour.borrowed_from or scheme)) is None:
        return Hit(name, label or neighbour.code, *figures)
    address = known.page + quote(name, safe="")
    if neighbour.source.startswith("AF-"):
        address = _ALPHAFOLD_PAGE + quote(neighbour.source.split("-")[1], safe="")
    place = f"{neighbour.source}, chain {neighbour.chain}, residues {neighbour.chopping}"
    return Hit(
        name,
        label or neighbour.code,
        *figures,
        locate=partial(_locate, neighbour),
        align=lambda domain: builtin_classifier().alignment(domain, name),
        code=neighbour.code,
        verdict=next(words for least, words in _VERDICTS if neighbour.score >= least),
        address=address,
        tip=f"{label}\n{neighbour.code}  {neighbour.name}\n{place}",
    )


def _locate(neighbour: Neighbour, search: Search) -> HitCoordinates:
    return hit_coordinates(
        neighbour,
        search.folder,
        sequence=search.sequence,
        download=search.download,
        progress=search.progress,
    )
