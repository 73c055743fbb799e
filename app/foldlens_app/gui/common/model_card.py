"""How well a built-in or saved model did, from the confusion matrices on its card."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QSplitter, QWidget

from foldlens.base.output import write_file
from foldlens.base.text import one_line
from foldlens.classify.models import BUILT_IN, PAPER
from foldlens.classify.names import familiar_name
from foldlens.classify.schemes import scheme_named
from foldlens.classify.scores import Confusion, confusion_table
from foldlens.errors import FoldlensError
from foldlens_app.gui.common import widgets
from foldlens_app.gui.common.confusion_panel import ConfusionPanel, class_columns
from foldlens_app.gui.common.table import Table
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    button,
    card,
    column,
    row,
    show_error,
)
from foldlens_resources import ROOT

SHIPPED = {
    BUILT_IN: ("Built-in classifier", "classifier"),
    PAPER: ("NETPCLASS", "netpclass"),
    "auto": ("Auto parser", "parser"),
    "nml-dip": ("NML-DIP parser", "nml_dip"),
}


@dataclass(frozen=True, eq=False)
class Page:
    model: str | Path
    title: str
    description: str
    confusion: Confusion
    names: tuple[str, ...]


def show_model_card(
    parent: QWidget, model: str | Path = BUILT_IN, scheme: str = ""
) -> CardDialog | None:
    """`model` is a key of SHIPPED, or a model's file. A page on `scheme` comes first."""
    try:
        pages = _saved_pages(model) if isinstance(model, Path) else _shipped_pages()
    except FoldlensError as error:
        show_error(parent, str(error))
        return None
    dialog = CardDialog(parent, pages)
    wanted = max(pages, key=lambda page: (page.model == model, scheme in page.title))
    dialog.choice.setCurrentIndex(pages.index(wanted))
    dialog.show()
    return dialog


class CardDialog(QDialog):
    def __init__(self, parent: QWidget, pages: list[Page]) -> None:
        super().__init__(parent)
        self.setWindowTitle("How well the model does")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages = pages
        self.choice = QComboBox(maxVisibleItems=20)
        self.choice.addItems([one_line(page.title) for page in pages])
        self.choice.currentIndexChanged.connect(self._show_page)
        self.description = PlainLabel(role="muted", wrap=True)
        self.panel, self.classes = ConfusionPanel(), Table("Precision and recall")
        halves = QSplitter(childrenCollapsible=False, handleWidth=8)
        halves.addWidget(card(column(self.panel)))
        halves.addWidget(card(column(self.classes, margin=6)))
        halves.setSizes([590, 490])
        close = button("Close", self.close)
        close.setDefault(True)
        picture = button("Save picture…", self.panel.save_picture)
        buttons = row(picture, button("Save table…", self._save_table), STRETCH, close)
        layout = column(row(self.choice, STRETCH), self.description, halves, buttons, margin=12)
        layout.setStretchFactor(halves, 1)
        self.setLayout(layout)
        self.resize(1100, 680)
        self._show_page()

    def _show_page(self) -> None:
        page = self._pages[self.choice.currentIndex()]
        self.description.setText(f"{page.description} MCC {page.confusion.mcc:.2f}.".strip())
        self.panel.show_matrix(page.confusion, page.names)
        self.classes.fill(*class_columns(page.confusion, page.names))

    def _save_table(self) -> None:
        if path := widgets.ask_save_path(self, "Save table", "confusion.tsv", "Table (*.tsv)"):
            try:
                write_file(path, confusion_table(self.panel.view.confusion))
            except FoldlensError as error:
                show_error(self, str(error))


def _shipped_pages() -> list[Page]:
    pages = []
    for model, (name, folder) in SHIPPED.items():
        for path in (ROOT / "models" / folder).glob("card.json"):
            pages += _pages(model, name, json.loads(path.read_bytes()))
    return pages


def _saved_pages(path: Path) -> list[Page]:
    from foldlens.classify.trained import read_model  # it loads numba, which takes a moment

    return _pages(path, path.stem, read_model(path).card)


def _names(title: str, labels: list[str]) -> tuple[str, ...]:
    """A shipped card's titles start with their scheme."""
    scheme = scheme_named(title.split()[0])
    return tuple(familiar_name(scheme.name, label) for label in labels) if scheme else ()


def _pages(model: str | Path, name: str, content: Mapping[str, Any]) -> list[Page]:
    return [
        Page(
            model,
            f"{name}: {title}",
            str(content.get("description", "")),
            Confusion(tuple(entry["labels"]), np.array(entry["counts"])),
            _names(title, entry["labels"]),
        )
        for title, entry in content["confusion"].items()
    ]
