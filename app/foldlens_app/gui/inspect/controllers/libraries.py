"""The user's libraries, each of which has a tab of hits."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from foldlens.analysis.hit_coordinates import HitCoordinates
from foldlens.analysis.targets import kept_library
from foldlens.base.text import one_line
from foldlens.search.hits import SearchHit, find_hits
from foldlens.search.library import SUFFIX, Library, can_encode
from foldlens.structure.chain import Chain
from foldlens.structure.formats import file_stem
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import ask_open_path
from foldlens_app.gui.inspect.controllers.hits import HitFinding
from foldlens_app.gui.inspect.model.hits import Hit, HitSource
from foldlens_app.gui.inspect.model.inspection import Inspection

_MEANING = (
    "Score: likeness in shape and sequence, from 0 to 1. E: how many unrelated domains of this "
    "library would score as high by chance. Below 0.1 is good evidence."
)


class Libraries(QObject):
    changed = Signal()

    def __init__(self, state: Inspection, finding: HitFinding, host: QWidget) -> None:
        super().__init__(state)
        self._state, self._finding, self._host = state, finding, host
        self.paths = [each for each in settings.libraries if Path(each).is_file()]
        self.shown: str | None = None
        self.job = Job(self)
        self.job.failed.connect(state.warn)

    def add(self, path: str) -> None:
        """Open it first, so that a damaged file never gets a tab."""
        full = Path(path).absolute()

        def take(_: object) -> None:
            self._keep([*dict.fromkeys([*self.paths, str(full)])], str(full))
            self._state.tell(
                f"{full.stem} now has a tab of hits in Inspect, beside CATH and SCOPe."
            )

        self.job.start(lambda report: kept_library(full), take)

    def ask(self) -> None:
        kinds = f"Foldlens libraries (*{SUFFIX});;All files (*)"
        if path := ask_open_path(self._host, "Add a library", kinds):
            self.add(str(path))

    def remove_shown(self) -> None:
        self._keep([each for each in self.paths if each != self.shown], None)

    def show(self, path: str | None) -> None:
        self.shown = path
        self._finding.use(None if path is None else HitSource(_MEANING, partial(_find, Path(path))))
        self.changed.emit()

    def _keep(self, paths: list[str], shown: str | None) -> None:
        self.paths, settings.libraries = paths, tuple(paths)
        self.show(shown)


def _find(path: Path, domain: Chain, most: int) -> list[Hit]:
    library = kept_library(path)
    found = find_hits(domain, library, most, superposed=False) if can_encode(len(domain)) else []
    return [_as_hit(library, each) for each in found]


def _as_hit(library: Library, hit: SearchHit) -> Hit:
    target = hit.target
    name = f"{file_stem(Path(target.file).name)} {target.chain_key} {target.domain}"
    return Hit(
        one_line(name),
        one_line(f"E {hit.evalue:.1g}  {target.label}".strip()),
        *(hit.score, hit.coverage, hit.identity),
        locate=lambda search: HitCoordinates(None, library.domain(hit.entry)),
        tip=f"{target.label}\n{target.file}, chain {target.chain}, residues {target.chopping}",
    )
