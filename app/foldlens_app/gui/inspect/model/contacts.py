"""The contact network of the structure on show, and what has been worked out from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from foldlens.base.arrays import Floats
from foldlens_app.gui.inspect.model.interfaces import DomainNetwork

if TYPE_CHECKING:  # SciPy is slow to import
    from foldlens.network.contacts import Network


@dataclass(frozen=True, eq=False)
class Contacts:
    """The first two fields define a contact. The rest go by site, and arrive one by one."""

    heavy_atoms: bool = False
    cutoff: float = 7.0
    network: Network | None = None
    failure: str = ""
    """Why there is no network."""
    points: Floats | None = None
    """The flat drawing."""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    """By the name of their colouring."""
    domain_network: DomainNetwork | None = None
    """The interfaces, which have a definition of their own."""
    domain_failure: str = ""
