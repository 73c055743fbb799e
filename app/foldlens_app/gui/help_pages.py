"""The Help menu's two pages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QMessageBox, QWidget

from foldlens import __version__
from foldlens_app.gui.common.actions import MENUS, Actions
from foldlens_app.gui.common.widgets import PlainLabel, row

_CONTROLS = {
    "3D view": {
        "Drag": "Turn",
        "Ctrl + drag": "Move",
        "Drag a label": "Move the label",
        "Scroll": "Zoom",
        "Click": "Select a residue (Shift: a range; Ctrl: one more)",
        "Double-click": "Focus on a domain",
        "Right-click": "Edit",
    },
    "Maps and network": {
        "Drag, scroll": "Move, zoom",
        "Click": "Select",
        "Double-click": "Show it all",
    },
    "Sequence": {
        "Drag a handle": "Move a boundary",
        "Drag above": "Select residues",
        "Scroll": "Zoom (Shift: move along)",
        "← →": "Next residue (Shift: select more)",
        "Ctrl + ← →": "Nudge the nearest boundary",
    },
}
_ABOUT = f"""<h3>Foldlens {__version__}</h3>
<p>Finds, corrects and classifies the domains of a protein structure. MIT licence.</p>
<p>Classes and their names are those of CATH and SCOPe. The 3D view is drawn by 3Dmol.js.
The examples are from the Protein Data Bank.</p>"""


def show_controls(parent: QWidget, actions: Actions) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Mouse and keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    keys = {text.replace("&", ""): actions.shortcuts(name) for name, text in MENUS.items()}
    view = {"View": keys.pop("View"), "Help": keys.pop("Help")}
    forms = [QFormLayout(horizontalSpacing=14, verticalSpacing=4) for _ in range(3)]
    for form, sections in zip(forms, (_CONTROLS, keys, view), strict=True):
        for title, controls in sections.items():
            form.addRow(PlainLabel(title, "heading"))
            for gesture, effect in controls.items():
                form.addRow(PlainLabel(gesture, "muted"), PlainLabel(effect))
    dialog.setLayout(row(*forms, margin=18, spacing=32))
    dialog.show()


def show_about(parent: QWidget) -> None:
    QMessageBox.about(parent, "About Foldlens", _ABOUT)
