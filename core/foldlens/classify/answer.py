"""What every classifier says about a domain."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from foldlens.structure.chain import Chain

CATH = "CATH"
SCOPE = "SCOPe"


@dataclass(frozen=True)
class ClassProbability:
    code: str
    """Such as `3.40.50`, or a user's own label."""
    name: str
    """Empty where the class has none."""
    probability: float
    familiar: str = ""
    """What biologists call it, which leads wherever a class is shown. Empty for a user's label."""


@dataclass(frozen=True)
class Level:
    """One level of a hierarchy, such as CATH's topology."""

    name: str
    classes: tuple[ClassProbability, ...]
    """The likeliest few, in falling order."""
    unknown: float = 0.0
    """The probability of none of the known classes."""


@dataclass(frozen=True)
class Neighbour:
    """A known domain that resembles the query."""

    identifier: str
    code: str
    name: str
    score: float
    familiar: str = ""
    coverage: float = 0.0
    """The share of the query's residues that are aligned."""
    identity: float = 0.0
    """The share of the aligned residues that are the same amino acid."""
    source: str = ""
    """The PDB entry or AlphaFold DB model that it is part of."""
    chain: str = ""
    chopping: str = ""
    borrowed_from: str = ""
    """The other scheme whose identifier this is, where `code` is inferred from its class there."""


class Status(StrEnum):
    """Why an answer calls no fold, or how a better cut would get a superfamily."""

    CALLED = ""
    NO_MATCH = "no match"
    TOO_SHORT = "too short"
    TOO_LONG = "too long"
    POORLY_PREDICTED = "poorly predicted"
    TWO_DOMAINS = "looks like two domains"
    HALF_A_DOMAIN = "looks like half a domain"


@dataclass(frozen=True)
class Answer:
    scheme: str
    """CATH, SCOPE, or the name of a user's model."""
    levels: tuple[Level, ...]
    """From the broadest to the deepest."""
    call: ClassProbability | None
    """The deepest class that can be trusted."""
    best: ClassProbability | None
    """The likeliest class at the deepest level, trusted or not."""
    neighbours: tuple[Neighbour, ...] = ()
    model: str = ""
    """Which classifier gave it: two may answer for one scheme."""
    status: Status = Status.CALLED
    together_with: tuple[str, ...] = ()
    """The other domains, by name, that this scheme takes as one with it and answers for."""
    problem: str = ""
    """A sentence on why the model could not take this domain."""


class Classifier(Protocol):
    @property
    def name(self) -> str:
        """BUILT_IN, PAPER, or the name of a user's model."""

    @property
    def schemes(self) -> tuple[str, ...]:
        """Those of its answers."""

    def classify(self, domain: Chain) -> tuple[Answer, ...]:
        """One answer for each scheme that this classifier knows."""


def takes_whole_chains(classifier: Classifier) -> bool:
    """It learned from whole chains, so it must be given a domain's chain, not the domain."""
    return bool(getattr(classifier, "whole_chains", False))
