"""Saving the 3D view as a large PNG, and the plots as SVG or PNG."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from foldlens.base.output import write_file
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.pictures import ask_to_save_plot, png_bytes
from foldlens_app.gui.common.scene import Look, look_of
from foldlens_app.gui.common.widgets import ask_save_path
from foldlens_app.gui.inspect.model.inspection import Inspection

Draw = Callable[[int, Look, bool, bool, Callable[[QImage], None]], None]
"""Takes a width, a look, whether to fit the molecule, whether to add the key, and a callback."""

_BACKGROUNDS = {
    "White": look_of(theme.LIGHT),
    "Transparent": look_of(theme.LIGHT, clear=True),
    "Dark": look_of(theme.DARK),
}
_WIDTHS = (400, 2400, 4800)  # least, usual and most
_DOTS_PER_METRE = 11_811  # 300 dpi


class Pictures(QObject):
    def __init__(self, inspection: Inspection, actions: Actions, draw: Draw, host: QWidget) -> None:
        super().__init__(host)
        self._state, self._actions, self._draw, self._host = inspection, actions, draw, host
        self.job = Job(self)
        self.job.failed.connect(inspection.warn)
        view = Action("save_view", "3D View…", self._ask_about_view, "Ctrl+Shift+E")
        actions.add("pictures", view)
        actions.menus["pictures"].aboutToShow.connect(actions.refresh)

    def offer(self, plots: dict[str, QWidget]) -> None:
        """List widgets under File ▸ Save Picture. Each can be saved while it is in view."""

        def declare(name: str, plot: QWidget) -> Action:
            return Action(
                f"save {name}",
                f"{name}…",
                lambda: ask_to_save_plot(plot, self._suggest(name)),
                enabled=lambda: plot.isVisible() and plot.height() > 0,
            )

        self._actions.add("pictures", *(declare(*each) for each in plots.items()))

    def save_view(
        self, path: Path, width: int, background: str, *, fit: bool = True, key: bool = False
    ) -> None:
        def write(image: QImage) -> None:
            if image.isNull():
                self._state.warn("The 3D view could not be drawn. Try a smaller picture.")
                return
            image.setDotsPerMeterX(_DOTS_PER_METRE)
            image.setDotsPerMeterY(_DOTS_PER_METRE)
            self.job.start(
                lambda report: write_file(path, png_bytes(image)),
                lambda _: self._state.tell(f"Saved {path}"),
            )

        self._state.tell("Drawing the picture…")
        self._draw(width, _BACKGROUNDS[background], fit, key, write)

    def _suggest(self, what: str) -> str:
        stem = self._state.document.structure.stem if self._state.document else "foldlens"
        return f"{stem}_{what.lower().replace(' ', '_')}"

    def _ask_about_view(self) -> None:
        dialog = QDialog(self._host)
        dialog.setWindowTitle("Save the 3D view")
        width = QSpinBox(minimum=_WIDTHS[0], maximum=_WIDTHS[2], singleStep=200, suffix=" pixels")
        width.setValue(_WIDTHS[1])
        background = QComboBox()
        background.addItems(list(_BACKGROUNDS))
        fit, key = QCheckBox("Fit the whole molecule"), QCheckBox("Add the key to the colours")
        fit.setToolTip("Otherwise the picture is zoomed as the view is")
        fit.setChecked(True)
        appearance = self._state.appearance
        key.setChecked(appearance.colouring != "Domain" or not appearance.labels)
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Save | choices.Cancel)
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        form = QFormLayout(dialog)
        for title, field in (("Width", width), ("Background", background), ("", fit), ("", key)):
            form.addRow(title, field)
        form.addRow(buttons)
        name = f"{self._suggest('3D')}.png"
        if dialog.exec() and (
            path := ask_save_path(self._host, "Save the 3D view", name, "PNG image (*.png)")
        ):
            paper = background.currentText()
            self.save_view(path, width.value(), paper, fit=fit.isChecked(), key=key.isChecked())
        dialog.deleteLater()
