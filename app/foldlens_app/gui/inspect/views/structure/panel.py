"""The 3D view with its controls. It tells whichever viewer can run here what to draw."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QFrame, QPushButton, QSizePolicy

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import CONTEXT_COLOUR, domain_colour
from foldlens.structure.chain import Chain
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import ink_on
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, row
from foldlens_app.gui.inspect.controllers.contacts import Networks, crosses_domains
from foldlens_app.gui.inspect.model.colouring import CONFIDENT_PLDDT, Scheme, blend
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.painter import Painter
from foldlens_app.gui.inspect.views.legend import Legend
from foldlens_app.gui.inspect.views.structure import scene_parts as scene
from foldlens_app.gui.inspect.views.structure.picks import Picks
from foldlens_app.gui.inspect.views.structure.scene_parts import Scene
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer

_GREY_AFTER_MS = 300
_MOST_STICKS = 25
_MOST_TAGS = 24
_MOST_EDGES = 150_000


class StructureView(QFrame):
    webgl_missing = Signal()

    def __init__(self, inspection: Inspection, networks: Networks, painter: Painter) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._networks, self._painter = inspection, networks, painter
        self.preparing = Job(self)
        self.preparing.received.connect(self._take_subject)
        self.preparing.failed.connect(inspection.warned)
        self._scene = Scene()
        self._work = inspection.work
        self._waiting: scene.Subject | None = None
        self._impatience = QTimer(self, singleShot=True, interval=_GREY_AFTER_MS)
        self._impatience.timeout.connect(self._show_subject)
        self._surroundings: scene.Surroundings | None = None
        self._focus = UNASSIGNED
        self.viewer: WebViewer | TubeViewer = WebViewer()
        self.viewer.unavailable.connect(self._fall_back)
        self.picks, self.legend = Picks(inspection, self.viewer), Legend()
        self._build_controls()
        self._size_viewer()
        inspection.chain_changed.connect(self._load)
        inspection.selection_changed.connect(self._paint)
        inspection.domains_changed.connect(self._connect)
        inspection.domain_chosen.connect(self._follow_choice)
        inspection.focus_requested.connect(self.focus_on)
        painter.changed.connect(self._paint)
        networks.changed.connect(self._connect)
        theme.changed.connect(self._follow_theme)
        self._follow_theme()

    @property
    def has_subject(self) -> bool:
        """The shown chain has been sent to the viewer."""
        return self._scene.get("subject") is not None

    def focus_on(self, domain: int) -> None:
        """Zoom to a domain and fade the rest. UNASSIGNED shows the whole chain again."""
        self._focus = domain
        self.focus_button.setChecked(domain != UNASSIGNED)
        self._state.choose(domain)
        self._paint()
        self._frame(turn=False)

    def reset_view(self) -> None:
        self.focus_on(UNASSIGNED)
        self._frame(turn=True)

    def picture(
        self, width: int, colours: theme.Colours, clear: bool, then: Callable[[QImage], None]
    ) -> None:
        """The view with its key below. A null image means that it could not be drawn."""

        def add_key(drawn: QImage) -> None:
            if drawn.isNull():
                then(drawn)
                return
            scale = drawn.width() / self.viewer.width()
            key = QRectF(4, drawn.height() / scale, self.viewer.width(), self.legend.height())
            image = QImage(drawn.width(), round(key.bottom() * scale), QImage.Format.Format_ARGB32)
            image.fill("transparent" if clear else colours.surface)
            with QPainter(image) as painter:
                painter.drawImage(0, 0, drawn)
                painter.scale(scale, scale)
                self.legend.draw(painter, key, colours.text)
            then(image)

        self.viewer.picture(width, look_of(colours, clear=clear), add_key)

    def _build_controls(self) -> None:
        self.scheme_box = QComboBox()
        self.scheme_box.setToolTip("What the colours show")
        self.scheme_box.addItems(list(Scheme))
        self.scheme_box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.scheme_box.setMinimumContentsLength(13)
        self.scheme_box.setMaxVisibleItems(len(Scheme))
        self.scheme_box.view().setMinimumWidth(self.scheme_box.view().sizeHintForColumn(0) + 20)
        self.scheme_box.textActivated.connect(lambda text: self._painter.use(Scheme(text)))
        self.network_button = _toggle(
            "Network", self._connect, "Draw the contacts. Those between domains are bold. (N)"
        )
        self.context_button = _toggle(
            "Context", self._surround, "Show other chains, nucleic acids and ligands, faded (O)"
        )
        self.labels_button = _toggle("Labels", self._paint, "Name the domains in the picture (L)")
        self.network_button.clicked.connect(self._paint)
        self.context_button.setChecked(True)
        self.labels_button.setChecked(True)
        self.focus_button = _toggle("Focus", self._toggle_focus, "Zoom to the chosen domain (F)")
        reset = button("Reset", self.reset_view, "Go back to the first view (R)", "flat")
        self._remark = PlainLabel(role="muted")
        self._remark.hide()
        top = row(
            PlainLabel(" Colour ", "muted"),
            self.scheme_box,
            STRETCH,
            self.network_button,
            self.context_button,
            self.labels_button,
            spacing=2,
        )
        bottom = row(self.legend, self._remark, self.focus_button, reset, spacing=2)
        self._layout = column(top, self.viewer, bottom, margin=5, spacing=3)
        self.setLayout(self._layout)

    def _size_viewer(self) -> None:
        self.viewer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.viewer.setMinimumSize(200, 120)
        self.viewer.setAccessibleName("3D structure")

    def _fall_back(self) -> None:
        if isinstance(self.viewer, TubeViewer):
            return
        failed, self.viewer = self.viewer, TubeViewer()
        self._layout.replaceWidget(failed, self.viewer)
        failed.deleteLater()
        self._size_viewer()
        self.picks.listen_to(self.viewer)
        self.viewer.update_scene(self._scene)
        self._frame(turn=True)
        self._remark.setText("Simple view")
        self._remark.setToolTip("The cartoon needs WebGL, which is not working on this screen.")
        self._remark.show()
        if not failed.has_started:
            self.webgl_missing.emit()

    def _send(self, changes: Scene) -> None:
        self._scene.update(changes)
        self.viewer.update_scene(changes)

    def _load(self) -> None:
        document, work = self._state.document, self._state.work
        self._work = work
        self._focus, self._surroundings, self._waiting = UNASSIGNED, None, None
        self.picks.others, self.picks.ligands = [], ()
        self.focus_button.setChecked(False)
        self._send(Scene(subject=None, surroundings=None, edges=None, tags=[]))
        if document is None or work is None:
            self.preparing.cancel()
            return
        structure = document.structure

        def prepare(report: Reporter) -> tuple[scene.Surroundings, list[Chain], tuple[str, ...]]:
            report.send(scene.subject(work))
            return scene.surroundings(structure, work.chain, report)

        self.preparing.start(prepare, self._take_surroundings)

    def _take_subject(self, subject: scene.Subject) -> None:
        """Give the parser a moment, so that the cartoon need not be built in grey first."""
        self._waiting = subject
        self._impatience.start()
        self._paint()

    def _show_subject(self) -> None:
        subject, self._waiting = self._waiting, None
        if subject is None:
            return
        frame = scene.Frame(rows=self._framed_rows(), turn=True)
        self._send(self._colours() | Scene(subject=subject, frame=frame))
        self._connect()
        self._surround()

    def _take_surroundings(
        self, found: tuple[scene.Surroundings, list[Chain], tuple[str, ...]]
    ) -> None:
        self._surroundings, self.picks.others, self.picks.ligands = found
        self._surround()

    def _surround(self) -> None:
        wanted = self.has_subject and self.context_button.isChecked() and self._focus == UNASSIGNED
        surroundings = self._surroundings if wanted else None
        if surroundings is not self._scene.get("surroundings"):
            self._send(Scene(surroundings=surroundings))

    def _paint(self) -> None:
        if self._work is not self._state.work:  # others hear of a new chain before this view does
            return
        choices = self.scheme_box.model()
        assert isinstance(choices, QStandardItemModel)
        for index, scheme in enumerate(Scheme):
            choices.item(index).setEnabled(self._painter.offers(scheme))
        self.scheme_box.setCurrentText(self._painter.scheme)
        self.focus_button.setEnabled(self._state.domain != UNASSIGNED)
        if self._waiting and self._state.decision:
            self._show_subject()
        elif self.has_subject:
            self._send(self._colours())
            self._surround()

    def _colours(self) -> Scene:
        state, colouring, colours = self._state, self._painter.colouring(), theme.colours()
        assert state.work is not None
        bold = ((colours.text, "contact between domains"),) * self.network_button.isChecked()
        self.legend.explain(replace(colouring, key=colouring.key + bold))
        partition, selection = state.partition, state.selection
        palette, index = list(colouring.palette), colouring.index.copy()
        faded = np.zeros(len(index), dtype=bool)
        if self._focus != UNASSIGNED:
            faded = partition.domain_of != self._focus
            index[faded] += len(palette)
            palette += [blend(colour, colours.surface, 0.3) for colour in palette]
        elif (plddt := state.work.chain.plddt) is not None and partition.count:
            faded = (partition.domain_of == UNASSIGNED) & (plddt < CONFIDENT_PLDDT)
        index[selection] = len(palette)
        sticks = selection if len(selection) <= _MOST_STICKS else selection[:0]
        labelled = self.labels_button.isChecked() and partition.count <= _MOST_TAGS
        tags = [
            scene.Tag(
                text=partition.name(domain),
                colour=domain_colour(domain),
                ink=ink_on(domain_colour(domain)),
                position=state.work.chain.ca[partition.rows(domain)].mean(axis=0).tolist(),
            )
            for domain in range(partition.count if labelled else 0)
            if self._focus in (UNASSIGNED, domain)
        ]
        paint = scene.Paint(
            palette=[*palette, colours.selection],
            index=index,
            faded=np.flatnonzero(faded),
            sticks=sticks,
        )
        return Scene(paint=paint, tags=tags)

    def _connect(self) -> None:
        network = self._networks.network
        if network and self.network_button.isChecked() and self.has_subject:
            edges = network.edges[:: 1 + len(network.edges) // _MOST_EDGES]
            between = crosses_domains(edges, self._state.partition)
            self._send(Scene(edges={"inside": edges[~between], "between": edges[between]}))
        elif self._scene.get("edges"):
            self._send(Scene(edges=None))

    def _frame(self, *, turn: bool) -> None:
        if self.has_subject:
            self._send(Scene(frame={"rows": self._framed_rows(), "turn": turn}))

    def _framed_rows(self) -> Indices:
        """A prediction's disordered tails would shrink its domains to specks."""
        work, partition = self._state.work, self._state.partition
        if self._focus != UNASSIGNED and self._focus < partition.count:
            return partition.rows(self._focus)
        if work and work.chain.plddt is not None and partition.count:
            return np.flatnonzero(partition.domain_of != UNASSIGNED)
        return np.arange(len(partition))

    def _toggle_focus(self) -> None:
        self.focus_on(self._state.domain if self.focus_button.isChecked() else UNASSIGNED)

    def _follow_choice(self) -> None:
        if self._focus not in (UNASSIGNED, self._state.domain):
            self.focus_on(self._state.domain)

    def _follow_theme(self) -> None:
        self._send(Scene(look=look_of(theme.colours())))
        self._paint()


def _toggle(text: str, changed: Callable[[], None], tip: str) -> QPushButton:
    made = button(text, changed, tip, "flat")
    made.setCheckable(True)
    return made


def look_of(colours: theme.Colours, *, clear: bool = False) -> scene.Look:
    context = blend(CONTEXT_COLOUR, colours.surface, 0.5 if colours is theme.DARK else 1)
    return scene.Look(
        background=colours.surface,
        clear=clear,
        text=colours.text,
        context=context,
        selection=colours.selection,
    )
