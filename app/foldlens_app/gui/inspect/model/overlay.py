"""A second chain, laid over the structure on show."""

from dataclasses import dataclass

from foldlens.base.arrays import Floats, Indices
from foldlens.structure.chain import Chain


@dataclass(frozen=True, eq=False)
class Overlay:
    name: str
    chain: Chain
    """In its own frame: it is drawn at `ca @ rotation.T + translation`."""
    rotation: Floats
    translation: Floats
    partners: Indices
    """For each of its rows, the site that it is aligned with, or -1."""
    axes: tuple[tuple[Floats, Floats, str], ...] = ()
    """Hinges: the two ends, and a colour."""

    @property
    def ca(self) -> Floats:
        return self.chain.ca @ self.rotation.T + self.translation
