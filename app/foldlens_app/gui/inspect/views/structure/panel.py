"""The 3D view with its controls. It tells whichever viewer can run here what to draw."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens.session import DomainLook, Visibility
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.jobs import Soon
from foldlens_app.gui.common.scene import Frame, Look, Paint, Scene, look_of
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, row
from foldlens_app.gui.inspect.controllers.cartoons import Cartoons
from foldlens_app.gui.inspect.model import colouring
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.legend import Legend
from foldlens_app.gui.inspect.views.structure import scene_parts
from foldlens_app.gui.inspect.views.structure.picks import Picks
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer

_LAG_MS = 10  # so that the other views are painted first, and input is heard in between
_GREY_AFTER_MS = 300
_PICTURE_WIDTH = 700  # in the screen's pixels, which sets the size of the key's text


class StructurePanel(QFrame):
    """After any change it works the whole scene out again, and sends the parts that differ."""

    webgl_missing = Signal()

    def __init__(self, state: Inspection, actions: Actions, cartoons: Cartoons) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._cartoons = state, cartoons
        self._sent: dict[str, Any] = {}
        self._sent_texts: set[str] = set()
        self._soon = Soon(self, _LAG_MS, self._update)
        # The parser gets a moment, so that a cartoon need not be built in grey first.
        self._patience = QTimer(self, singleShot=True, interval=_GREY_AFTER_MS)
        self.picks, self.legend = Picks(state, cartoons), Legend()
        self.viewer: WebViewer | TubeViewer = WebViewer()
        actions.add("view", Action("reset", "&Reset 3D View", self._reset, "R"))
        self._build_controls(actions)
        self._adopt_viewer()
        self.picks.hover_changed.connect(self._hover)
        state.structure_changed.connect(self._patience.start)
        for signal in (state.changed, cartoons.prepared, theme.changed, self._patience.timeout):
            signal.connect(self._soon.ask)
        self._update()

    @property
    def is_up_to_date(self) -> bool:
        return not self._soon.isActive() and self.viewer.is_up_to_date

    def picture(
        self, width: int, look: Look, fit: bool, key: bool, then: Callable[[QImage], None]
    ) -> None:
        """A null image means that it could not be drawn."""
        if (document := self._state.document) is None:
            return
        self._update()
        shape, colours = scene_parts.shapes(self._state, document), colouring.colouring(self._state)
        legend = Legend()
        legend.explain(scene_parts.key(self._state, colours, shape, look))

        def add_key(drawn: QImage) -> None:
            self._soon.ask()
            if drawn.isNull() or not key:
                then(drawn)
                return
            scale = drawn.width() / _PICTURE_WIDTH
            height = drawn.height() + round(scale * (legend.heightForWidth(_PICTURE_WIDTH) + 4))
            image = QImage(drawn.width(), height, QImage.Format.Format_ARGB32)
            image.fill("transparent" if look["clear"] else look["background"])
            with QPainter(image) as painter:
                painter.drawImage(0, 0, drawn)
                painter.translate(0, drawn.height())
                painter.scale(scale, scale)
                legend.draw(painter, _PICTURE_WIDTH, look["text"])
            then(image)

        paint = scene_parts.paint(self._state, document, colours, shape, look, marks=False)
        self._send({"paint": paint | {"cartoons": self._sent["paint"]["cartoons"]}})
        sites = scene_parts.framed(self._state, document, shape, tails=True) if fit else None
        self.viewer.picture(width, look, sites, add_key)

    def _build_controls(self, actions: Actions) -> None:
        self.colour_by = QComboBox(maxVisibleItems=len(colouring.ColourBy))
        self.colour_by.setToolTip("What the colours show")
        self.colour_by.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.colour_by.textActivated.connect(lambda text: self._state.restyle(colouring=text))
        self._remark = PlainLabel("Simple view", "muted")
        self._remark.setToolTip("The cartoon needs WebGL, which is not working on this screen.")
        self._remark.hide()
        show, network, labels, focus, reset = (
            actions.button(name, name.capitalize(), "flat")
            for name in ("show", "network", "labels", "focus", "reset")
        )
        top = row(
            PlainLabel(" Colour ", "muted"),
            self.colour_by,
            STRETCH,
            actions.button("compare_structure", "Compare", "flat"),
            show,
            network,
            labels,
            spacing=2,
        )
        bottom = row(self.legend, self._remark, focus, reset, spacing=2)
        self._layout = column(top, self.viewer, bottom, margin=5, spacing=3)
        self.setLayout(self._layout)

    def _adopt_viewer(self) -> None:
        self.viewer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.viewer.setMinimumSize(200, 120)
        self.viewer.setAccessibleName("3D structure")
        self.viewer.unavailable.connect(self._fall_back)
        self.viewer.camera_moved.connect(self._keep_camera)
        self.viewer.tag_moved.connect(self._keep_shift)
        self.picks.listen_to(self.viewer)

    def _fall_back(self) -> None:
        if isinstance(self.viewer, TubeViewer):
            return
        failed, self.viewer, self._sent = self.viewer, TubeViewer(), {}
        self._layout.replaceWidget(failed, self.viewer)
        failed.deleteLater()
        self._adopt_viewer()
        self._update()
        self._remark.show()
        if not failed.has_started:
            self.webgl_missing.emit()

    def _keep_camera(self, camera: list[float]) -> None:
        if self._state.document and self._sent["structure"] is self._state.document.structure:
            self._state.restyle(camera=tuple(camera))

    def _keep_shift(self, tag: int, shift: list[float]) -> None:
        state, tags = self._state, self._sent["tags"]
        if not (
            state.document and self._sent["structure"] is state.document.structure and tags[tag:]
        ):
            return
        if (number := state.domain_map.domain_of[site := tags[tag]["site"]]) != UNASSIGNED:
            state.restyle_domain(int(number), label_shift=tuple(shift))
        else:
            look = DomainLook(label_shift=tuple(shift))
            state.restyle(domains={**state.appearance.domains, site: look})

    def _reset(self) -> None:
        self._state.restyle(camera=None)
        self._state.spotlight(None)
        self._state.leave_interface()
        self._sent.pop("framing", None)

    def _hover(self) -> None:
        if not self._soon.isActive():
            self._send({"hover": self.picks.hover()})

    def _update(self) -> None:
        self._soon.stop()
        state, document, look = self._state, self._state.document, look_of(theme.colours())
        parts: dict[str, Any] = {"look": look, "hover": self.picks.hover()}
        if document is None:
            self._sent.update(structure=None, framing=None)
            self._sent_texts.clear()
            self._send(
                parts | {"subject": None, "ligands": "", "tags": [], "rods": [], "edges": None}
            )
            return
        is_new = self._sent.get("structure") is not document.structure
        if is_new or self._sent.get("overlay") is not state.overlay:
            self._sent.pop("subject", None)
            self._sent.update(structure=document.structure, overlay=state.overlay)
            parts["subject"] = scene_parts.subject(document, state.overlay)
            self._sent_texts &= {name for name, _, _ in parts["subject"]["chains"]}
        shape, colours = scene_parts.shapes(state, document), colouring.colouring(state)
        tags = [*scene_parts.tags(state, document, shape).values()]
        tags += scene_parts.chain_tags(state, document, shape)
        parts |= {
            "paint": scene_parts.paint(state, document, colours, shape, look),
            "tags": tags,
        }
        parts |= {"edges": scene_parts.edges(state, shape), "rods": scene_parts.rods(state.overlay)}
        if self.viewer.draws_cartoons:
            parts |= self._atoms(document, shape, parts["paint"])
        if frame := self._frame(document, shape, is_new=is_new):
            self._sent.pop("frame", None)
            parts["frame"] = frame
        self._send(parts)
        self.legend.explain(scene_parts.key(state, colours, shape, look))
        choices = colouring.offered(state)
        if choices != [self.colour_by.itemText(at) for at in range(self.colour_by.count())]:
            self.colour_by.clear()
            self.colour_by.addItems(choices)
        self.colour_by.setCurrentText(colouring.chosen(state))

    def _atoms(self, document: Document, shape: Indices, paint: Paint) -> Scene:
        """The texts that the viewer lacks, as far as they are ready."""
        wanted, ready = scene_parts.cartoons(self._state, document, shape), self._cartoons.texts
        self._cartoons.request([*wanted, document.structure])
        paint["cartoons"] = [scene_parts.name_of(each) for each in wanted]
        unsplit = [
            work.chain for work in document.works.values() if not (work.decision or work.failure)
        ]
        texts = {
            name: ready[each].text
            for name, each in zip(paint["cartoons"], wanted, strict=True)
            if name not in self._sent_texts and each in ready
            if not (each in unsplit and self._patience.isActive())
        }
        self._sent_texts |= texts.keys()
        context = ready.get(document.structure) if self._state.appearance.ligands else None
        parts = Scene(ligands=context.text if context else "")
        return parts | Scene(texts=texts) if texts else parts

    def _frame(self, document: Document, shape: Indices, *, is_new: bool) -> Frame | None:
        """The camera follows a new focus, and what is on show until the user has moved it."""
        state, focus, before = self._state, self._state.focus, self._sent.get("framing")
        sites = scene_parts.framed(state, document, shape)
        aim: object = None if focus is None else focus.tobytes()
        if focus is not None and state.focuses_domain:  # which an edit does not disturb
            aim = (state.work, state.domain)
        undecided = sum(work.decision is None for work in document.works.values())
        alone = state.appearance.other_chains is Visibility.HIDDEN
        hidden = (alone and state.work, state.appearance.unassigned, state.overlay)
        self._sent["framing"] = framing = (aim, undecided, hidden)
        is_new, camera = is_new or before is None, list(state.appearance.camera or ())
        is_placed = len(camera) > 4  # a turn alone still leaves the fitting to the viewer
        if not is_new and before and before[0] == aim and (is_placed or before == framing):
            return None
        whole = focus is None and not alone
        return Frame(
            sites=sites, whole=whole, turn=True, camera=camera[: 8 if is_new else 4] or None
        )

    def _send(self, parts: dict[str, Any]) -> None:
        changes = {
            name: part
            for name, part in parts.items()
            if name not in self._sent or not _same(part, self._sent[name])
        }
        self._sent |= {name: part for name, part in changes.items() if name != "texts"}
        if changes:
            self.viewer.update_scene(cast(Scene, changes))


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            _same(first[key], second[key]) for key in first
        )
    return np.array_equal(first, second) if isinstance(first, np.ndarray) else bool(first == second)
