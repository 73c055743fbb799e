"""What the chosen domain is, by each scheme and each of the user's models."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QTabBar, QWidget

from foldlens.base.text import counted
from foldlens.classify.models import BUILT_IN, PAPER
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.partition import UNASSIGNED
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    action,
    button,
    column,
    menu_button,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.controllers.libraries import Libraries
from foldlens_app.gui.inspect.controllers.models import Models, model_title
from foldlens_app.gui.inspect.model.answer_wording import Words, words_for
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.domains.answer_chart import AnswerChart
from foldlens_app.gui.inspect.views.matches.hit_list import HitList

_MEANING = "A 90% is right about nine times in ten."
_FULL_MEANING = (
    "Of domains given 90%, about nine in ten are in that class. The call, in bold, stops at the "
    "deepest level that can be trusted."
)
_NEAREST_OWN = "Most similar here: click one to superpose it"
_MEANING_OF_OTHERS = "This model knows only the classes that it was trained on."


class ClassPanel(QFrame):
    def __init__(
        self, inspection: Inspection, models: Models, libraries: Libraries, hits: HitList
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._models = inspection, models
        self._libraries, self._hits = libraries, hits
        self._known_title = hits.title.text()
        self.tabs = QTabBar(expanding=False, elideMode=Qt.TextElideMode.ElideRight)
        self.tabs.currentChanged.connect(self._change_source)
        self.subject = PlainLabel(role="muted", squeeze=True)
        self.headline = PlainLabel(role="call", wrap=True, squeeze=True)
        self.official = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.fix = button("", models.apply_fix, "Undo takes it back")
        self.fix.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # it vanishes once it is clicked
        self.sentence = PlainLabel(wrap=True, squeeze=True)
        self.meaning = PlainLabel(role="note", wrap=True, squeeze=True)
        for label in (self.headline, self.official, self.sentence):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.chart = AnswerChart()
        page = QWidget()
        texts = column(self.subject, self.headline, self.official, self.sentence, spacing=2)
        parts = (texts, row(self.fix, STRETCH), self.chart, hits, STRETCH)
        page.setLayout(column(*parts, margin=4, spacing=5))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(page)
        page.setAutoFillBackground(False)
        scroll.viewport().setAutoFillBackground(False)
        more = menu_button(
            "Models", self._build_model_menu(), "Add a model or a library of your own", "flat"
        )
        self.accuracy = button(
            "Accuracy…",
            models.show_card,
            "This model’s confusion matrix on held-out domains",
            "flat",
        )
        top = row(self.tabs, STRETCH, more, spacing=0)
        bottom = row(self.meaning, self.accuracy)
        bottom.setContentsMargins(4, 0, 0, 0)
        bottom.setStretch(0, 1)
        self.setLayout(column(top, scroll, bottom, margin=5, spacing=2))
        inspection.domain_chosen.connect(self._refresh)
        inspection.verdicts_changed.connect(self._refresh)
        inspection.models_changed.connect(self._make_tabs)
        libraries.changed.connect(self._make_tabs)
        self._make_tabs()

    def _build_model_menu(self) -> QMenu:
        menu = QMenu(self)
        action(menu, "Add a Model File…", self._models.ask)
        action(menu, "Add the NETPCLASS Model", lambda: self._models.add(PAPER))
        action(menu, "Add a Library…", self._libraries.ask)
        self._remove = action(menu, "Remove This Tab", self._remove_shown)
        return menu

    def _remove_shown(self) -> None:
        (self._libraries if self._libraries.shown else self._models).remove_shown()

    def _make_tabs(self) -> None:
        self._sources = [(BUILT_IN, scheme.name) for scheme in SCHEMES]
        self._sources += [(each, model_title(each)) for each in self._state.models[1:]]
        self._sources += [(each, Path(each).stem) for each in self._libraries.paths]
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for model, scheme in self._sources:
                index = self.tabs.addTab(plain_caption(scheme))
                self.tabs.setTabToolTip(index, plain_tooltip(model))
        self._refresh()

    def _change_source(self, tab: int) -> None:
        path, title = self._sources[tab]
        if path in self._libraries.paths:
            self._libraries.show(path)
        else:
            self._state.show_answers_of(path, title)
            if self._libraries.shown:
                self._libraries.show(None)

    def _refresh(self) -> None:
        state, rows = self._state, self._state.domain_rows
        library = self._libraries.shown
        source = (library, Path(library).stem) if library else state.source
        if source in self._sources:
            with QSignalBlocker(self.tabs):
                self.tabs.setCurrentIndex(self._sources.index(source))
        for widget in (self.headline, self.sentence, self.chart, self.meaning, self.accuracy):
            widget.setVisible(not library)
        self._hits.title.setText(_NEAREST_OWN if library else self._known_title)
        built_in = source[0] == BUILT_IN
        self._remove.setEnabled(not built_in)
        self.meaning.setText(_MEANING if built_in else _MEANING_OF_OTHERS)
        self.meaning.setToolTip(plain_tooltip(_FULL_MEANING if built_in else ""))
        subject, words = "", Words("", "Each domain’s classes will appear here.")
        if state.work and state.domain != UNASSIGNED:
            name = state.settled.name(state.domain)
            parts = [name, counted(len(rows), "residue")]
            if len(state.domain_map.partitions) > 1:
                parts = [f"{state.work.chain.key}:{name}", parts[1], state.work.chain.molecule]
            subject = " · ".join(filter(None, parts))
            words = Words("Classifying…", "")
        words, fix = words_for(state, rows) or words, self._models.fix
        if library:
            words, fix = Words("", ""), None
        self.subject.setText(subject)
        self.headline.setText(words.headline)
        self.official.setText(words.official)
        self.official.setVisible(bool(words.official))
        self.sentence.setText(words.sentence)
        self.fix.setText(plain_caption(fix[0]) if fix else "")
        self.fix.setVisible(fix is not None)
        self.chart.show_answer(state.answer(rows), state.colours[state.domain])
