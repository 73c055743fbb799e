"""Everything about hits and second structures, put together for the panels."""

from PySide6.QtWidgets import QTabWidget, QWidget

from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.inspect.controllers.comparing import Comparing
from foldlens_app.gui.inspect.controllers.hits import HitFinding
from foldlens_app.gui.inspect.controllers.match_export import MatchExport
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Matches
from foldlens_app.gui.inspect.views.matches.bar import MatchBar
from foldlens_app.gui.inspect.views.matches.comparison_panel import ComparisonPanel
from foldlens_app.gui.inspect.views.matches.hit_list import HitList
from foldlens_app.gui.inspect.views.sequence.track import SequencePanel, SequenceTrack


class Matching:
    def __init__(self, state: Inspection, actions: Actions, host: QWidget) -> None:
        self._state = state
        self._framed: tuple[float, float] | None = None
        self.matches = matches = Matches(state)
        self.finding = HitFinding(state, matches, host)
        self.comparing = Comparing(state, matches, host)
        self.export = MatchExport(state, matches, host)
        actions.add(
            "domains",
            Action(
                "compare_structure",
                "Compare with &Structure",
                items=self.comparing.list_targets,
                tip="Lay another structure or chain on this one, domain by domain",
            ),
        )
        self.hits = HitList(matches, self.finding)
        self.bar = MatchBar(state, matches, actions, self.finding, self.export)
        self.table = ComparisonPanel(state, matches, self.comparing)
        self.jobs = {
            self.export.job: "Exporting",
            self.comparing.job: "Comparing",
            self.finding.downloading: "Downloading the hit",
            self.finding.aligning: "Aligning",
            self.finding.listing: "Finding hits",
        }

    def place_in(self, lists: QTabWidget, sequence: SequencePanel) -> None:
        sequence.add_below(self.bar)
        self.table.setParent(lists)
        self.table.hide()
        self.matches.changed.connect(lambda: self._show_tab(lists))
        self.matches.changed.connect(lambda: self._frame_hit(sequence.track))

    def shutdown(self) -> None:
        self.export.job.shutdown()
        self.finding.warming.shutdown(wait=False)

    def _frame_hit(self, track: SequenceTrack) -> None:
        """Give a hit's domain the whole track, unless the user has zoomed it themselves."""
        scale, rows = track.scale, self._state.domain_rows
        if scale is None:
            return
        if self.matches.evidence is None:
            if self._framed == (scale.start, scale.span):
                track.zoom(1 / scale.total)
            self._framed = None
        elif self._framed is None and scale.span == scale.total:
            first, last = scale.slots[rows[[0, -1]]].tolist()
            track.zoom(scale.total / (last - first + 5))
            track.scroll_to(first - 2)
            self._framed = scale.start, scale.span

    def _show_tab(self, lists: QTabWidget) -> None:
        """It is there only while there is a comparison."""
        index = lists.indexOf(self.table)
        if self.matches.comparison is None:
            if index >= 0:
                lists.setCurrentIndex(0)
                lists.removeTab(index)
        elif index < 0:
            lists.setCurrentIndex(lists.addTab(self.table, "Compare"))
