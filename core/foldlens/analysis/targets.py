"""What can be searched: the built-in library, or a file of the user's."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from foldlens.analysis.hit_coordinates import hit_coordinates
from foldlens.base.files import stamp_if_there
from foldlens.classify.answer import Neighbour
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.builtin.library import LabelledLibrary
from foldlens.classify.names import familiar_name
from foldlens.classify.schemes import SCHEMES
from foldlens.errors import FoldlensError
from foldlens.search.entries import Entries
from foldlens.search.hits import Targets
from foldlens.search.library import DomainRecord, Library, open_library
from foldlens.structure.chain import Chain


def open_targets(library: str | Path | None, structures: str | Path | None = None) -> Targets:
    """None is the built-in library, whose coordinates may lie in the folder `structures`."""
    if library is not None:
        return kept_library(Path(library))
    if structures is not None and not Path(structures).expanduser().is_dir():
        raise FoldlensError(f"{structures} is not a folder.")
    return _BuiltIn(builtin_classifier().library, structures)


def kept_library(path: Path) -> Library:
    """Each is opened once in a process, and again if its file is replaced."""
    return _opened(path, stamp_if_there(path))


@lru_cache(maxsize=8)
def _opened(path: Path, version: object) -> Library:
    return open_library(path)


@dataclass(frozen=True, eq=False)
class _BuiltIn:
    library: LabelledLibrary
    folder: str | Path | None

    @property
    def entries(self) -> Entries:
        return self.library.entries

    def record(self, entry: int) -> DomainRecord:
        """Under its identifier and class in the first scheme that lists it."""
        identifiers = [each.decode() for each in self.library.identifiers[:, entry].tolist()]
        scheme = next(place for place, each in enumerate(identifiers) if each)
        lineage = self.library.lineages[scheme, entry].tolist()
        code, _ = self.library.code_and_name(lineage[-1] or lineage[-2])
        label = f"{code} {familiar_name(SCHEMES[scheme].name, code)}"
        source, chain, chopping = self.library.place(entry)
        return DomainRecord(identifiers[scheme], chain, "", chopping, chain, label, source)

    def domain(self, entry: int) -> Chain | None:
        record = self.record(entry)
        hit = Neighbour(
            record.file,
            "",
            "",
            0.0,
            source=record.source,
            chain=record.chain,
            chopping=record.chopping,
        )
        try:
            return hit_coordinates(hit, self.folder, sequence=self.entries.sequence(entry)).domain
        except FoldlensError:
            return None
