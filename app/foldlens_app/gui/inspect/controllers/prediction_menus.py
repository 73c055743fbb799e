"""The menus that choose a prediction's PAE, and offer the rest of a protein fetched in part."""

from functools import lru_cache, partial

from PySide6.QtWidgets import QMenu, QWidget

from foldlens.structure.fetch import Fragment, other_fragments
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.widgets import ask_open_path, plain_caption
from foldlens_app.gui.inspect.controllers.opening import Opening
from foldlens_app.gui.inspect.model.inspection import Inspection

_PAE_FILES = "PAE (*.json *.npz *.npy *.cif *.zip *.gz *.bz2 *.xz *.zst);;All files (*)"


def declare_prediction(
    actions: Actions, state: Inspection, opening: Opening, host: QWidget
) -> None:
    @lru_cache(maxsize=16)
    def beside(path: str) -> list[Fragment]:
        return other_fragments(path)

    def others() -> list[Fragment]:
        return beside(state.document.structure.path) if state.document else []

    def list_fragments(menu: QMenu) -> None:
        for each in others():
            text = f"Residues {each.span} ({each.identifier})"
            menu.addAction(text, partial(opening.open, each.identifier))

    def source() -> str:
        return state.document.structure.pae_source if state.document else ""

    def own_caption() -> str:
        return f"From {plain_caption(source())}" if source() else "The Model’s Own"

    def choose_file() -> None:
        if path := ask_open_path(host, "Choose the PAE file", _PAE_FILES):
            opening.reread(pae=path)

    def restore() -> None:
        if not source():
            opening.reread(pae=True)

    actions.add(
        "file",
        Action("pae", "PAE", tip="The predicted aligned error, for the split and the interfaces"),
        Action(
            "fragments",
            "Other Fragments",
            items=list_fragments,
            enabled=others,
            tip="AlphaFold DB has this protein in parts. Fetch another",
        ),
    )
    actions.add(
        "pae",
        Action("own_pae", "PAE", restore, checked=lambda: bool(source()), caption=own_caption),
        Action("no_pae", "None", partial(opening.reread, pae=False), checked=lambda: not source()),
        Action("choose_pae", "From Another File…", choose_file),
    )
