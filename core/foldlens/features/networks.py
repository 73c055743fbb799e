"""What a feature is computed from: a chain, with the networks made of it so far, or a graph."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, cast

from foldlens.base.arrays import Floats
from foldlens.errors import FoldlensError
from foldlens.network.contacts import MAX_CUTOFF, Contact, Network, contact_network
from foldlens.network.distances import nearest_atom_distances
from foldlens.network.graphs import from_networkx
from foldlens.structure.chain import Chain


@dataclass(frozen=True)
class NetworkRule:
    """Which residues are joined."""

    contact: Contact = Contact.HEAVY_ATOM
    cutoff: float = 4.0

    def __post_init__(self) -> None:
        if not 0 < self.cutoff <= MAX_CUTOFF:
            raise FoldlensError(f"A cutoff must be above 0 and at most {MAX_CUTOFF:g} Å.")

    def __str__(self) -> str:
        return f"{'C-alpha ' if self.contact is Contact.C_ALPHA else ''}{self.cutoff:.15g} Å"


PAPER_RULE = NetworkRule()
WIDE_RULE = NetworkRule(cutoff=6)
TRACE_RULE = NetworkRule(Contact.C_ALPHA, 7.5)


class Networks:
    """Lets several features share a network, while each is charged the time of building it."""

    def __init__(self, thing: Any) -> None:
        """`thing` is a Chain, a Network or a networkx graph."""
        self.thing: Chain | Network = (
            thing if isinstance(thing, Chain | Network) else from_networkx(thing)
        )
        self.seconds_saved = 0.0
        self._made: dict[Hashable, tuple[object, float]] = {}

    @property
    def chain(self) -> Chain:
        assert isinstance(self.thing, Chain)
        return self.thing

    def network(self, rule: NetworkRule) -> Network:
        """A graph is its own network, whatever the rule."""
        if isinstance(self.thing, Network):
            return self.thing
        return self._once(rule, lambda: contact_network(self.chain, rule.contact, rule.cutoff))

    def distances(self) -> Floats:
        return self._once("distances", lambda: nearest_atom_distances(self.chain))

    def _once[Made](self, key: Hashable, make: Callable[[], Made]) -> Made:
        if key in self._made:
            self.seconds_saved += self._made[key][1]
        else:
            start = time.thread_time()
            self._made[key] = make(), time.thread_time() - start
        return cast(Made, self._made[key][0])
