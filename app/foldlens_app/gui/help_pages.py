"""The Help menu's two pages."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QMessageBox, QWidget

from foldlens import __version__
from foldlens_app.gui.common.widgets import PlainLabel, row

_CONTROLS = {
    "3D view": {
        "Drag": "Turn",
        "Ctrl + drag": "Move",
        "Scroll": "Zoom",
        "Click": "Select a residue (Shift: a range; Ctrl: one more)",
        "Double-click": "Focus on a domain, or go to another chain",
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
    "Domains": {
        "[  ]  A": "Fewer, more, automatic",
        ",  .": "Previous, next",
        "S,  X": "Split in two, cut at the selection",
        "D,  Delete": "Selection to a new domain, to none",
    },
}
_ABOUT = f"""<h3>Foldlens {__version__}</h3>
<p>Finds, corrects and classifies the domains of a protein structure. MIT licence.</p>
<p>Classes and their names are those of CATH and SCOPe. The 3D view is drawn by 3Dmol.js.
The examples are from the Protein Data Bank.</p>"""


def show_controls(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Mouse and keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    forms = [QFormLayout(horizontalSpacing=14, verticalSpacing=6) for _ in range(2)]
    for index, (view, controls) in enumerate(_CONTROLS.items()):
        form = forms[index // 2]
        form.addRow(PlainLabel(view, "heading"))
        for gesture, effect in controls.items():
            form.addRow(PlainLabel(gesture, "muted"), PlainLabel(effect))
        form.addRow(PlainLabel())
    dialog.setLayout(row(*forms, margin=18, spacing=32))
    dialog.show()


def show_about(parent: QWidget) -> None:
    QMessageBox.about(parent, "About Foldlens", _ABOUT)
