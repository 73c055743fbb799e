"""Saving the 3D view as a large PNG, and the plots as SVG or PNG."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QMenu,
    QSpinBox,
    QWidget,
)

from foldlens.base.output import write_file
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.pictures import ask_to_save_plot, png_bytes
from foldlens_app.gui.common.widgets import action, ask_save_path
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.structure.panel import StructureView

_BACKGROUNDS = {
    "White": (theme.LIGHT, False),
    "Transparent": (theme.LIGHT, True),
    "Dark": (theme.DARK, False),
}
_WIDTHS = (400, 2400, 4800)  # least, usual and most
_DOTS_PER_METRE = 11_811  # 300 dpi


class PictureMenu(QMenu):
    def __init__(
        self, inspection: Inspection, view: StructureView, plots: dict[str, QWidget], host: QWidget
    ) -> None:
        super().__init__("Save &Picture", host)
        self._state, self._view, self._host, self._plots = inspection, view, host, plots
        self.job = Job(self)
        self.job.failed.connect(inspection.warned)
        action(self, "3D View…", self._ask_about_view, "Ctrl+Shift+E")
        self._items = {name: action(self, f"{name}…", partial(self._save, name)) for name in plots}
        self.aboutToShow.connect(self._offer_visible)

    def save_view(self, path: Path, width: int, background: str) -> None:
        def write(image: QImage) -> None:
            if image.isNull():
                self._state.warned.emit("The 3D view could not be drawn. Try a smaller picture.")
                return
            image.setDotsPerMeterX(_DOTS_PER_METRE)
            image.setDotsPerMeterY(_DOTS_PER_METRE)
            self.job.start(
                lambda report: write_file(path, png_bytes(image)),
                lambda _: self._state.told.emit(f"Saved {path}"),
            )

        self._state.told.emit("Drawing the picture…")
        self._view.picture(width, *_BACKGROUNDS[background], write)

    def _offer_visible(self) -> None:
        for name, item in self._items.items():
            item.setEnabled(self._plots[name].isVisible() and self._plots[name].height() > 0)

    def _suggest(self, what: str) -> str:
        stem = self._state.document.structure.stem if self._state.document else "foldlens"
        return f"{stem}_{what.lower().replace(' ', '_')}"

    def _save(self, name: str) -> None:
        ask_to_save_plot(self._plots[name], self._suggest(name))

    def _ask_about_view(self) -> None:
        if self._state.work is None:
            return
        dialog = QDialog(self._host)
        dialog.setWindowTitle("Save the 3D view")
        width = QSpinBox(minimum=_WIDTHS[0], maximum=_WIDTHS[2], singleStep=200, suffix=" pixels")
        width.setValue(_WIDTHS[1])
        background = QComboBox()
        background.addItems(list(_BACKGROUNDS))
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Save | choices.Cancel)
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        form = QFormLayout(dialog)
        form.addRow("Width", width)
        form.addRow("Background", background)
        form.addRow(buttons)
        name = f"{self._suggest('3D')}.png"
        if dialog.exec() and (
            path := ask_save_path(self._host, "Save the 3D view", name, "PNG image (*.png)")
        ):
            self.save_view(path, width.value(), background.currentText())
        dialog.deleteLater()
