"""The parser and the user's model for a batch."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QWidget

from foldlens.base.text import one_line
from foldlens.batch.work import Settings
from foldlens.classify.models import BUILT_IN
from foldlens.domains.methods import DEFAULT_METHOD, METHODS
from foldlens_app.gui.common.widgets import PlainLabel, ask_open_path, row


class _SteadyBox(QComboBox):
    """A change starts the whole batch again, so a stray turn of the wheel must not make one."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Choices(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.method, self.model = _SteadyBox(), _SteadyBox()
        self.method.setToolTip("The domain parser. By default, annotated files keep their domains.")
        self.method.addItem("Foldlens", None)
        for name in METHODS:
            if name != DEFAULT_METHOD:
                self.method.addItem(name.upper(), name)
        self.model.setToolTip("A model that you trained, to call classes beside CATH and SCOPe")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.model.setMaximumWidth(200)
        self.model.addItems(["None", "Open…"])
        self._own: str | None = None
        self.method.activated.connect(self.changed)
        self.model.activated.connect(self._choose_model)
        labels = PlainLabel("  Method", "muted"), PlainLabel("  Your model", "muted")
        self.setLayout(row(labels[0], self.method, labels[1], self.model))

    def settings(self) -> Settings:
        models = (BUILT_IN, self._own) if self._own else (BUILT_IN,)
        return Settings(method=self.method.currentData(), models=models)

    def show_settings(self, settings: Settings) -> None:
        self.method.setCurrentIndex(max(0, self.method.findData(settings.method)))
        self._use(None)
        for model in settings.models[1:]:
            self.add_model(Path(model), use=True)

    def add_model(self, path: Path, use: bool) -> None:
        full = str(path.absolute())
        if self.model.findData(full) < 0:
            self.model.insertItem(1, one_line(path.stem), full)
        self._use(full if use else self._own)

    def _use(self, own: str | None) -> None:
        self._own = own
        self.model.setCurrentIndex(self.model.findData(own) if own else 0)

    def _choose_model(self, place: int) -> None:
        if place < self.model.count() - 1:
            self._use(self.model.itemData(place))
        elif path := ask_open_path(self, "Open a model", "Models (*.flmodel);;All files (*)"):
            self.add_model(path, use=True)
        else:
            self._use(self._own)
        self.changed.emit()
