"""What one classifier makes of one domain of a partition."""

from typing import NamedTuple

from foldlens.classify.answer import Answer
from foldlens.domains.partition import Partition


class Finding(NamedTuple):
    answers: tuple[Answer, ...]
    """One for each of the classifier's schemes."""
    fix: Partition | None = None
    """The chain recut so that this domain matches."""
