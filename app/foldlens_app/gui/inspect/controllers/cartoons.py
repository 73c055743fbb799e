"""Preparing the atoms that the 3D view draws, in the background and only once it needs them."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from foldlens.export import viewer_text
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure
from foldlens.structure.secondary import secondary_structure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.overlay import Overlay

Drawn = Chain | Overlay | Structure
"""A structure stands for its nucleic acids and ligands."""

_MOST_WITH_SIDE_CHAINS = 2_500


class Cartoons(QObject):
    prepared = Signal()

    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self.texts: WeakKeyDictionary[Drawn, viewer_text.Context] = WeakKeyDictionary()
        self._asked: set[Drawn] = set()
        self.job = Job(self)
        self.job.received.connect(self._keep)
        self.job.failed.connect(inspection.warn)
        self.job.cancelled.connect(lambda: self._asked.clear())

    def request(self, wanted: Sequence[Drawn]) -> None:
        missing = [each for each in wanted if each not in self.texts]
        asked, self._asked = self._asked, set(missing)

        def prepare(report: Reporter) -> None:
            for each in missing:
                report.send((each, _text(each)))

        if not asked.issuperset(missing):
            self.job.start(prepare)

    def _keep(self, found: tuple[Drawn, viewer_text.Context]) -> None:
        self.texts[found[0]] = found[1]
        self.prepared.emit()


def _text(drawn: Drawn) -> viewer_text.Context:
    if isinstance(drawn, Structure):
        return viewer_text.context(drawn)
    # An overlay is drawn from its C-alphas alone, which are all that a library holds.
    chain = drawn if isinstance(drawn, Chain) else drawn.chain
    secondary, small = "".join(secondary_structure(chain)), len(chain) <= _MOST_WITH_SIDE_CHAINS
    return viewer_text.Context(viewer_text.chain_text(chain, secondary, small), ())
