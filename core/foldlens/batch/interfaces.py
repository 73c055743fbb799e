"""The job that gives an input's table of interfaces."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.interfaces import analysed_interfaces
from foldlens.inputs.items import Item
from foldlens.structure.reading import Structure


@dataclass(frozen=True)
class InterfaceRows:
    cutoff: float

    def __call__(
        self, item: Item, structure: Structure, analyses: Sequence[ChainAnalysis]
    ) -> list[list[object]]:
        found = analysed_interfaces(structure, analyses, self.cutoff)
        return [each.row(item.file) for each in found]
