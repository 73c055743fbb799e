"""What the chosen domain is, by each scheme and each of the user's models."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QScrollArea, QTabBar, QWidget

from foldlens.base.text import counted
from foldlens.classify.answer import CATH, SCOPE
from foldlens.classify.models import BUILT_IN, PAPER, load_classifier
from foldlens.domains.partition import UNASSIGNED
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    action,
    ask_open_path,
    button,
    column,
    menu_button,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import call_in_words
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.domains.answer_chart import AnswerChart

_MEANING = "A 90% is right about nine times in ten."
_FULL_MEANING = (
    "Of domains given 90%, about nine in ten are in that class. The call, in bold, stops at the "
    "deepest level that can be trusted."
)
_MEANING_OF_OTHERS = (
    "This model knows only the classes that it was trained on. It can be sure, and wrong, about "
    "anything else."
)


class ClassPanel(QFrame):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state = inspection
        self.loading = Job(self)
        self.loading.failed.connect(inspection.warn)
        self.tabs = QTabBar(expanding=False, elideMode=Qt.TextElideMode.ElideRight)
        self.tabs.currentChanged.connect(self._change_source)
        self.subject = PlainLabel(role="muted", squeeze=True)
        self.headline = PlainLabel(role="call", wrap=True, squeeze=True)
        self.sentence = PlainLabel(wrap=True, squeeze=True)
        self.meaning = PlainLabel(role="note", wrap=True, squeeze=True)
        for label in (self.headline, self.sentence):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.chart = AnswerChart()
        page = QWidget()
        texts = column(self.subject, self.headline, self.sentence, spacing=2)
        page.setLayout(column(texts, self.chart, STRETCH, margin=4, spacing=5))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(page)
        page.setAutoFillBackground(False)
        scroll.viewport().setAutoFillBackground(False)
        models = menu_button("Models", self._build_model_menu(), "Add a model of your own", "flat")
        self.accuracy = button(
            "Accuracy…",
            self._show_card,
            "This model’s confusion matrix on held-out domains",
            "flat",
        )
        top = row(self.tabs, STRETCH, models, spacing=0)
        bottom = row(self.meaning, self.accuracy)
        bottom.setContentsMargins(4, 0, 0, 0)
        bottom.setStretch(0, 1)
        self.setLayout(column(top, scroll, bottom, margin=5, spacing=2))
        inspection.domain_chosen.connect(self._refresh)
        inspection.verdicts_changed.connect(self._refresh)
        self._use(
            [BUILT_IN, *(each for each in settings.models if each == PAPER or Path(each).is_file())]
        )

    def add_model(self, model: str) -> None:
        """Load it first, so that a damaged file never gets a tab."""

        def take(_: object) -> None:
            self._use([*(each for each in self._state.models if each != model), model], model)
            self.tabs.setCurrentIndex(self.tabs.count() - 1)

        self.loading.start(lambda report: load_classifier(model), take)

    def _build_model_menu(self) -> QMenu:
        menu = QMenu(self)
        action(menu, "Add a Model File…", self._ask_for_model)
        action(menu, "Add the NETPCLASS Model", lambda: self.add_model(PAPER))
        self._remove = action(menu, "Remove This Model", self._remove_model)
        return menu

    def _ask_for_model(self) -> None:
        if path := ask_open_path(self, "Add a model", "Foldlens models (*.flmodel);;All files (*)"):
            self.add_model(str(path))

    def _remove_model(self) -> None:
        self._use([each for each in self._state.models if each != self._state.source[0]])

    def _use(self, models: list[str], retrained: str = "") -> None:
        settings.models = tuple(models[1:])
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        others = [(each, "NETPCLASS" if each == PAPER else Path(each).stem) for each in models[1:]]
        for model, scheme in [(BUILT_IN, CATH), (BUILT_IN, SCOPE), *others]:
            index = self.tabs.addTab(plain_caption(scheme))
            self.tabs.setTabData(index, (model, scheme))
            self.tabs.setTabToolTip(index, plain_tooltip(model))
        self.tabs.blockSignals(False)
        self._state.use_models(tuple(models), retrained)
        self._change_source()

    def _change_source(self) -> None:
        model, scheme = self.tabs.tabData(self.tabs.currentIndex())
        self._remove.setEnabled(model != BUILT_IN)
        self.meaning.setText(_MEANING if model == BUILT_IN else _MEANING_OF_OTHERS)
        self.meaning.setToolTip(plain_tooltip(_FULL_MEANING if model == BUILT_IN else ""))
        self._state.show_answers_of(model, scheme)

    def _show_card(self) -> None:
        from foldlens_app.gui.common.model_card import show_model_card

        model, scheme = self._state.source
        show_model_card(self, model if model in (BUILT_IN, PAPER) else Path(model), scheme)

    def _refresh(self) -> None:
        state, rows = self._state, self._state.domain_rows
        verdict, answer = (
            state.work and state.work.verdict(state.source[0], rows),
            state.answer(rows),
        )
        subject, headline, sentence = "", "", "Each domain’s classes will appear here."
        if state.work and state.domain != UNASSIGNED:
            size = counted(len(rows), "residue")
            subject = f"{state.settled.name(state.domain)} · {size}"
            if len(state.domain_map.partitions) > 1:
                subject = f"{wording.chain_title(state.work.chain)} · {subject}"
            headline, sentence = "Classifying…", ""
        if answer is not None:
            headline, sentence = call_in_words(answer)
        elif isinstance(verdict, str):
            headline, sentence = "Not classified", verdict
        self.subject.setText(subject)
        self.headline.setText(headline)
        self.sentence.setText(sentence)
        self.chart.show_answer(answer, state.colours[state.domain])
