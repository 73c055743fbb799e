"""Some domains of a batch in 3D, laid on one of them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget
from scipy.spatial.transform import Rotation

from foldlens.base.arrays import Floats
from foldlens.batch.table import BatchTable
from foldlens.export.palette import domain_colour
from foldlens.search.rigid import widest_view
from foldlens.search.superposition import superpose
from foldlens.structure.chain import BONDED_CA_DISTANCE
from foldlens.structure.formats import file_stem
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import swatch
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.scene import FULL, THIN, Frame, Paint, Scene, Subject, look_of
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.common.widgets import PlainLabel, column

MOST_LAID = 5
_NOTHING = "Choose a domain in the table."


@dataclass(frozen=True, eq=False)
class Laid:
    caption: str
    ca: Floats
    tm_score: float | None = None
    rmsd: float | None = None
    identity: float | None = None


def _lay(table: BatchTable, rows: list[int], report: Reporter) -> list[Laid]:
    """The first stays where it is."""
    fixed, laid = table.domain(int(table.entries[rows[0]])), list[Laid]()
    for row in rows:
        report.check()
        caption = (
            f"{file_stem(table.cell(row, 'file').rpartition('/')[2])} {table.cell(row, 'domain')}"
        )
        if laid:
            moving = table.domain(int(table.entries[row]))
            fit = superpose(fixed.ca, moving.ca, fixed.sequence, moving.sequence)
            laid.append(Laid(caption, fit.apply(moving.ca), fit.tm_score, fit.rmsd, fit.identity))
        else:
            laid.append(Laid(caption, fixed.ca))
    return laid


class Overlay(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.job, self.viewer, self.key = Job(self), TubeViewer(), Table("Superposed domains")
        self.laid: list[Laid] = []
        self._entries: list[int] = []
        self.hint = PlainLabel(_NOTHING, "muted", wrap=True)
        self.job.failed.connect(self.hint.setText)
        self.key.setFixedHeight((MOST_LAID + 2) * (self.fontMetrics().height() + 8) + 4)
        layout = column(self.viewer, self.key, self.hint, margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        theme.changed.connect(self._follow_theme)
        self._follow_theme()

    def show_rows(self, table: BatchTable, rows: list[int]) -> None:
        rows = [row for row in rows if table.entries[row] >= 0]
        if (entries := table.entries[rows].tolist()) == self._entries:
            return
        self._entries = entries
        if rows:
            self.hint.setText("Superposing…")
            self.job.start(partial(_lay, table, rows), self._draw)
        else:
            self.job.cancel()
            self._draw([])

    def _draw(self, laid: list[Laid]) -> None:
        is_another = not (self.laid and laid and np.array_equal(self.laid[0].ca, laid[0].ca))
        self.laid = laid
        self.hint.setText("Drag to turn, and scroll to zoom." if laid else _NOTHING)
        self.key.fill(
            Column(
                "Domain",
                [each.caption for each in laid],
                stretch=True,
                icon=lambda place: swatch(domain_colour(place)),
            ),
            Column(
                "TM-score",
                [each.tm_score for each in laid],
                "{:.2f}".format,
                "On the first. Above 0.5, two domains usually share a fold",
            ),
            Column("RMSD", [each.rmsd for each in laid], "{:.1f} Å".format),
            Column("Identity", [each.identity for each in laid], "{:.0%}".format),
        )
        self.viewer.update_scene(_scene(laid, is_another) if laid else Scene(subject=None))

    def _follow_theme(self) -> None:
        self.viewer.update_scene(Scene(look=look_of(theme.colours()), rods=[], tags=[]))


def _scene(laid: list[Laid], reframe: bool) -> Scene:
    ca = np.concatenate([each.ca for each in laid])
    owners = np.repeat(np.arange(len(laid)), [len(each.ca) for each in laid])
    bonded = (np.linalg.norm(np.diff(ca, axis=0), axis=1) < BONDED_CA_DISTANCE) & (
        np.diff(owners) == 0
    )
    none = np.empty(0, np.intp)
    scene = Scene(
        subject=Subject(
            ca=ca,
            bonded=bonded,
            chains=[],
            quaternion=Rotation.from_matrix(widest_view(laid[0].ca)).as_quat().tolist(),
        ),
        paint=Paint(
            palette=[domain_colour(place) for place in range(len(laid))],
            index=owners,
            shape=np.where(owners == 0, FULL, THIN),
            sticks=none,
            cartoons=[],
        ),
    )
    if reframe:
        scene["frame"] = Frame(
            sites=np.flatnonzero(owners == 0), whole=False, turn=True, camera=None
        )
    return scene
