"""Constructs: unbroken stretches of a protein to express, which may overlap."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from foldlens.base.text import UniqueNames, one_line


@dataclass(frozen=True)
class Construct:
    name: str
    first: int
    last: int
    """A row, which is part of it."""
    before: int = 0
    after: int = 0
    """How many residues with no coordinates it takes in beyond that row."""


def added(constructs: Iterable[Construct], new: Iterable[Construct]) -> tuple[Construct, ...]:
    """Both in turn. A new one whose name is taken gets a number after it."""
    names = UniqueNames()
    return tuple(
        replace(each, name=names.claim(one_line(each.name).strip() or "Construct"))
        for each in (*constructs, *new)
    )
