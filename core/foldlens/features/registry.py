"""Features by name, such as `GIT+OrderedGraphlet-3-4(6 Å)`."""

import difflib
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.features.definitions import CONNECTIVITY, DEFINITIONS, Definition, Needs
from foldlens.features.networks import PAPER_RULE, TRACE_RULE, NetworkRule, Networks
from foldlens.features.precomputed import TABLE, FeatureTable
from foldlens.features.samples import Content, Sample, content_of
from foldlens.network.contacts import Contact, Network

BEST_SINGLE = "OrderedGraphlet-3-4(6 Å)"
BEST_COMBINED = f"GIT+{BEST_SINGLE}"
CONCATENATE = "Concatenate"
EMBEDDING = "Embedding"
DISTANCE_MATRIX = "DistanceMatrix"
NAMES = (*(each.name for each in DEFINITIONS), CONCATENATE)

_DEFINITIONS = {each.name.lower(): each for each in (*DEFINITIONS, CONNECTIVITY)}
_TERM = re.compile(r"([^()]*)(?:\((c-?alpha|ca)?(\d+(?:\.\d+)?)?[aå]?\))?")


@dataclass(frozen=True)
class Part:
    """A single feature, on one network if it uses any."""

    base_name: str
    rule: NetworkRule = PAPER_RULE

    @property
    def definition(self) -> Definition:
        return _DEFINITIONS[self.base_name.lower()]

    @property
    def name(self) -> str:
        return self.base_name if self.rule == PAPER_RULE else f"{self.base_name}({self.rule})"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.definition.columns

    def objection(self, content: Content, size: int) -> str | None:
        """Why this cannot be computed for such an input, as a sentence."""
        needs, sizes = self.definition.needs, self.definition.sizes
        if content is Content.GRAPH and needs is not Needs.NETWORK:
            return f"{self.name} needs a protein structure, and this is a graph."
        heavy = needs is Needs.NETWORK and self.rule.contact is Contact.HEAVY_ATOM
        if content is Content.TRACE and (heavy or needs is Needs.SIDE_CHAINS):
            advice = f": {self.base_name}(C-alpha) works without them" if heavy else ""
            return f"{self.name} needs side chains, which this structure lacks{advice}."
        if size not in sizes:
            return f"{self.name} takes {sizes[0]} to {sizes[-1]:,} residues, not {size:,}."
        return None

    def compute(self, source: Networks, progress: Progress = no_progress) -> Floats:
        return self.definition.compute(source, self.rule, progress)


@dataclass(frozen=True)
class Feature:
    """One or more parts, side by side."""

    name: str
    """`parse_feature` reads it back as the same feature."""
    parts: tuple[Part | FeatureTable, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        if len(self.parts) == 1:
            return self.parts[0].columns
        return tuple(f"{part.name}:{column}" for part in self.parts for column in part.columns)

    @property
    def computed_parts(self) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if isinstance(part, Part))

    @property
    def revisions(self) -> list[str]:
        return [part.definition.revision() for part in self.computed_parts]

    @property
    def is_learned(self) -> bool:
        """Part of it comes from a network that has seen the classes of many known structures."""
        return Part(EMBEDDING) in self.parts

    def objection(self, sample: Sample) -> str | None:
        """Why a sample cannot have this feature, as a sentence."""
        objections = (
            part.objection(sample.content, sample.size)
            if isinstance(part, Part)
            else part.objection(sample)
            for part in self.parts
        )
        return next(filter(None, objections), None)

    def compute(self, thing: Any, progress: Progress = no_progress) -> Floats:
        """The values for a Chain, a Network or a networkx graph."""
        source = Networks(thing)
        thing = source.thing
        if not isinstance(thing, Network) and thing.problem:
            raise FoldlensError(f"No feature describes {thing.description}: {thing.problem}.")
        if self.computed_parts != self.parts:
            raise FoldlensError(f"{self.name} comes from a table, and cannot be computed.")
        for part in self.computed_parts:
            if objection := part.objection(*content_of(thing)):
                raise FoldlensError(objection)
        return np.concatenate([part.compute(source, progress) for part in self.computed_parts])


def parse_feature(
    text: str, rule: NetworkRule = PAPER_RULE, table: FeatureTable | None = None
) -> Feature:
    """Read names joined by `+`. `rule` is for the network features that name none of their own."""
    names: list[str] = []
    parts: list[Part | FeatureTable] = []
    for term in text.split("+"):
        plain = unicodedata.normalize("NFKC", "".join(term.split())).lower().replace("–", "-")
        if plain == CONCATENATE.lower():
            names.append(CONCATENATE)
            parts += parse_feature(f"DAAComposition+{BEST_COMBINED}").parts
            continue
        if plain != TABLE.lower():
            parts.append(_part(plain, term.strip(), rule))
        elif table is None:
            raise FoldlensError(f"The feature {TABLE} needs a table of precomputed values.")
        else:
            parts.append(table)
        names.append(parts[-1].name)
    if len(set(parts)) < len(parts):
        raise FoldlensError(f"{text} holds the same feature twice.")
    return Feature("+".join(names), tuple(parts))


def _part(plain: str, typed: str, rule: NetworkRule) -> Part:
    term = _TERM.fullmatch(plain)
    if term is None or term[1] not in _DEFINITIONS:
        lowered = {name.lower(): name for name in NAMES}
        near = difflib.get_close_matches(plain, lowered, 1)
        hint = f"did you mean {lowered[near[0]]}?" if near else f"choose from {', '.join(NAMES)}."
        raise FoldlensError(f'There is no feature "{typed}": {hint}')
    definition, c_alpha, cutoff = _DEFINITIONS[term[1]], term[2], term[3]
    if definition.needs is not Needs.NETWORK:
        if c_alpha or cutoff:
            raise FoldlensError(
                f"{definition.name} uses no contact network, so it takes no cutoff."
            )
        return Part(definition.name)
    if c_alpha:
        rule = NetworkRule(Contact.C_ALPHA, float(cutoff or TRACE_RULE.cutoff))
    elif cutoff:
        rule = NetworkRule(Contact.HEAVY_ATOM, float(cutoff))
    return Part(definition.name, rule)
