"""Constructs: unbroken stretches of a protein to express, which may overlap."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Construct:
    name: str
    first: int
    last: int
    """A row, which is part of it."""
