"""Actions, each declared once. Menus, buttons, shortcuts and the help page are built from them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from foldlens_app.gui.common.widgets import action, button, fill_menu, menu_button

MENUS = {"file": "&File", "edit": "&Edit", "domains": "&Domains", "view": "&View", "help": "&Help"}


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[[], object] | None = None
    """Without it the action is a submenu, to which others can be added by its name."""
    keys: str = ""
    """Shortcuts, with spaces between them."""
    _: KW_ONLY
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    caption: Callable[[], str] | None = None
    """For a text that follows the state."""
    items: Callable[[QMenu], object] | None = None
    """Fills a submenu each time that it opens."""
    tip: str = ""


class Actions(QObject):
    def __init__(self, host: QWidget, available: Callable[[], bool]) -> None:
        """`available` tells whether there is a structure in view to act on."""
        super().__init__(host)
        self._host, self._available = host, available
        self.menus = {name: QMenu(text, host) for name, text in MENUS.items()}
        self._groups: dict[str, list[tuple[bool, tuple[Action, ...]]]] = defaultdict(list)
        self._made: dict[str, tuple[Action, QAction, bool]] = {}
        self._shown: dict[str, tuple[bool, bool, str]] = {}

    def __getitem__(self, name: str) -> QAction:
        return self._made[name][1]

    def add(self, menu: str, *group: Action, always: bool = False, last: bool = False) -> None:
        """Add a group between separators. With `always`, it needs no structure."""
        for each in group:
            if each.run is None:
                submenu = self.menus[each.name] = QMenu(each.text, self._host)
                submenu.setToolTipsVisible(each.items is not None)
                submenu.aboutToShow.connect(partial(self._fill, each.name))
                made = submenu.menuAction()
            else:
                made = action(self._host, each.text, partial(self._run, each), *each.keys.split())
                made.setCheckable(each.checked is not None)
            self._made[each.name] = each, made, always
        self._groups[menu].append((last, group))
        self._fill(menu)
        self.refresh()

    def refresh(self) -> None:
        available = self._available()
        for name, (each, made, always) in self._made.items():
            live = always or available
            enabled, checked = (
                live and bool(each.enabled()),
                bool(live and each.checked and each.checked()),
            )
            text = each.caption() if live and each.caption else each.text
            if self._shown.get(name) != (enabled, checked, text):  # calls into Qt are the dear part
                self._shown[name] = enabled, checked, text
                made.setEnabled(enabled)
                made.setChecked(checked)
                made.setText(text)

    def close_submenus(self) -> None:
        """For when what they list is out of date."""
        for name, (each, _, _) in self._made.items():
            if each.items is not None:
                self.menus[name].hide()

    def menu(self, *names: str | None) -> QMenu:
        """Some actions as a menu of their own. None is a separator."""
        return fill_menu(QMenu(self._host), *(self[name] if name else None for name in names))

    def button(self, name: str, text: str, role: str = "") -> QPushButton:
        each, made, _ = self._made[name]
        if each.run is None:
            pressed = menu_button(text, self.menus[name], role=role)
        else:
            pressed = button(text, made.trigger, role=role)
            pressed.setCheckable(made.isCheckable())
            pressed.clicked.connect(lambda: pressed.setChecked(made.isChecked()))

        def follow() -> None:
            keys = f" ({_spelt(made)})" if each.keys else ""
            pressed.setToolTip((each.tip or made.iconText()) + keys)
            pressed.setEnabled(made.isEnabled())
            pressed.setChecked(made.isChecked())

        made.changed.connect(follow)
        follow()
        return pressed

    def shortcuts(self, menu: str) -> dict[str, str]:
        """What each key of a menu, or of its submenus, does."""
        found = {}
        for each in (each for _, group in self._groups[menu] for each in group):
            if each.keys:
                found[_spelt(self[each.name])] = each.text.replace("&", "").rstrip("…")
            for key, effect in self.shortcuts(each.name).items() if each.run is None else ():
                found[key] = f"{each.text.replace('&', '')} ▸ {effect}"
        return found

    def _run(self, each: Action) -> None:
        assert each.run is not None
        each.run()
        del self._shown[each.name]  # Qt has ticked it, whatever came of it
        self.refresh()

    def _fill(self, name: str) -> None:
        menu = self.menus.get(name)
        if menu is not None:
            for item in menu.actions():  # clear() would also invalidate the declared actions
                menu.removeAction(item)
                if item.parent() is menu:
                    item.deleteLater()
            if name in self._made and (items := self._made[name][0].items):
                items(menu)
            for _, group in sorted(self._groups[name], key=lambda pair: pair[0]):
                fill_menu(menu, None, *(self[each.name] for each in group))


def _spelt(made: QAction) -> str:
    return made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
