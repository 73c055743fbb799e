"""What every domain parser gives, and what it must offer."""

from dataclasses import dataclass
from typing import Protocol

from foldlens.base.arrays import Floats
from foldlens.domains.partition import Partition


@dataclass(frozen=True, eq=False)
class Split:
    """A partition and how far to trust it. One that a user made has no confidence."""

    partition: Partition
    confidence: float | None = None
    """From 0 to 1."""
    residue_confidence: Floats | None = None


class Splitter(Protocol):
    """A parser at work on one chain. It keeps what is costly, so that another k is quick."""

    def split(self, k: int | None = None) -> Split:
        """The best split, with exactly k domains if k is given. FoldlensError says why not."""

    def alternatives(self) -> list[Split]:
        """A few different splits, the best first."""
