"""How many domains, by which method, where their boundaries lie, and the tools to change them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QLayout, QLineEdit, QMenu, QSpinBox

from foldlens.analysis.chain import MANUAL
from foldlens.base.text import counted, percent
from foldlens.domains.chopping import format_chopping
from foldlens.domains.methods import METHODS
from foldlens.domains.transfer import in_terms_of
from foldlens.errors import FoldlensError
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    action,
    button,
    column,
    menu_button,
    plain_caption,
    row,
)
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.actions import EditMenus
from foldlens_app.gui.inspect.controllers.analysing import Analyst
from foldlens_app.gui.inspect.controllers.editing import Editor
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.domains.table import DomainTable

_MOST_DOMAINS = 999
_LONGEST_CHOPPING = 1_000_000
_LONGEST_CAPTION = 60


class DomainPanel(QFrame):
    def __init__(self, inspection: Inspection, analyst: Analyst, editor: Editor, menus: EditMenus):
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._analyst, self._editor, self._menus = inspection, analyst, editor, menus
        self.origin = PlainLabel(role="muted", squeeze=True)
        self.origin.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.table = DomainTable(inspection, editor)
        self.table.menu_requested.connect(menus.pop_up)
        self.chopping = QLineEdit(placeholderText="Type boundaries, such as 1-80_200-250,81-199")
        self.chopping.setMaxLength(_LONGEST_CHOPPING)
        self.chopping.setAccessibleName("Boundaries")
        self.chopping.setToolTip(
            "Type boundaries and press Enter. Commas part domains; underscores join the segments "
            "of one."
        )
        self.chopping.editingFinished.connect(self._type_chopping)
        self.problem = PlainLabel(role="warning", wrap=True, squeeze=True)
        self.comparison = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.comparison.setToolTip("IoU is the overlap of matched domains: 1 is full agreement")
        self.alternatives = QMenu(self)
        self.alternatives.aboutToShow.connect(self._list_alternatives)
        self.alternatives.aboutToHide.connect(partial(inspection.preview, None))
        self.merge = menu_button("Merge", menus.merge, "Join the chosen domain with another")
        tools = row(
            menu_button("Split", menus.split, "Make two domains of the chosen one"),
            self.merge,
            menu_button("Assign", menus.assign, "Give the selected residues to a domain, or none"),
            menu_button("More", menus.others, "Rename, trim, compare or copy"),
            spacing=4,
        )
        title = row(PlainLabel("Domains", "heading"), self.origin)
        title.setStretch(1, 1)
        self.setLayout(
            column(
                *(title, self._build_count_controls(), self.table, self.chopping),
                *(self.problem, self.comparison, tools),
                margin=9,
            )
        )
        inspection.chain_changed.connect(self.alternatives.clear)  # a file may open behind it
        inspection.chain_changed.connect(self.alternatives.hide)
        inspection.domains_changed.connect(self._refresh)
        inspection.draft_changed.connect(self._follow_draft)
        analyst.splitting.busy_changed.connect(self._describe_origin)
        analyst.alternatives_changed.connect(self._follow_alternatives)

    def _build_count_controls(self) -> QLayout:
        self.auto = button("Auto", self._menus.auto.trigger, "Find the number of domains (A)")
        self.auto.setCheckable(True)
        self.fewer = button("−", self._menus.fewer.trigger, "One domain fewer ( [ )")
        self.more = button("+", self._menus.more.trigger, "One domain more ( ] )")
        self.count = QSpinBox(maximum=_MOST_DOMAINS)
        self.count.setKeyboardTracking(False)
        self.count.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.count.setToolTip("The number of domains, k")
        self.count.setAccessibleName("Number of domains")
        self.count.valueChanged.connect(lambda k: self._analyst.split(max(1, k)))
        self.count.editingFinished.connect(self.count.clearFocus)
        for small, digits in ((self.fewer, "0"), (self.more, "0"), (self.count, "000")):
            small.setFixedWidth(self.fontMetrics().horizontalAdvance(digits) + 22)
        self.method = QComboBox()
        self.method.setToolTip("The method that finds the domains")
        for method in METHODS:
            self.method.addItem(wording.METHOD_NAMES[method], method)
        self.method.activated.connect(self._change_method)
        others = menu_button(
            "Alternatives", self.alternatives, "Other plausible splits of this chain"
        )
        parts = (self.auto, self.fewer, self.count, self.more, STRETCH, self.method, others)
        return row(*parts, spacing=3)

    def _change_method(self) -> None:
        decision = self._state.decision
        self._analyst.split(decision.k if decision else None, self.method.currentData())

    def _type_chopping(self) -> None:
        if not self.chopping.isModified():
            return
        try:
            self._editor.type_chopping(self.chopping.text())
        except FoldlensError as error:
            _say(self.problem, str(error))
        else:
            self._follow_draft()
            self.chopping.clearFocus()  # or it would keep Ctrl+Z for itself

    def _list_alternatives(self) -> None:
        self._analyst.find_alternatives()
        self.alternatives.clear()
        work, splits = self._state.work, self._analyst.alternatives
        if work is None or splits is None:
            self.alternatives.addAction("Looking…").setEnabled(False)
            return
        for split in splits:
            chopping = format_chopping(split.partition, work.chain).replace(",", ", ")
            if len(chopping) > _LONGEST_CAPTION:
                chopping = f"{chopping[:_LONGEST_CAPTION]}…"
            caption = f"{counted(split.partition.count, 'domain')}: {plain_caption(chopping)}"
            if split.confidence is not None:
                caption += f"\t{percent(split.confidence)}"
            item = action(
                self.alternatives, caption, partial(self._analyst.choose_alternative, split)
            )
            item.hovered.connect(partial(self._state.preview, split.partition))
            item.setCheckable(True)
            item.setChecked(
                np.array_equal(split.partition.domain_of, self._state.settled.domain_of)
            )

    def _follow_alternatives(self) -> None:
        if self.alternatives.isVisible() and self._analyst.alternatives is not None:
            self.alternatives.popup(self.alternatives.pos())  # refills it, and keeps it on screen

    def _refresh(self) -> None:
        decision, count = self._state.decision, self._state.partition.count
        self.auto.setChecked(decision is not None and decision.is_parsed and decision.k is None)
        self.count.blockSignals(True)
        self.count.setSpecialValueText("?" if decision is None else "")
        self.count.setValue(count)
        self.count.blockSignals(False)
        self.fewer.setEnabled(count > 1)
        self.merge.setEnabled(count > 1)
        self.method.setCurrentIndex(METHODS.index(self._analyst.method))
        self._describe_origin()

    def _describe_origin(self) -> None:
        decision, text, tip = self._state.decision, "", ""
        if self._analyst.splitting.busy:
            text = "finding…"
        elif decision is not None and decision.method == MANUAL:
            text = "edited by hand"
        elif decision is not None and decision.split.confidence is not None:
            text = f"{percent(decision.split.confidence)} confidence"
            tip = "How far the method trusts this split. If it is low, try the alternatives."
        self.origin.setText(text)
        self.origin.setToolTip(tip)

    def _follow_draft(self) -> None:
        work, partition = self._state.work, self._state.partition
        if work is None:
            return
        self.chopping.setText(format_chopping(partition, work.chain).replace(",", ", "))
        self.chopping.setCursorPosition(0)
        if self._state.decision is None:
            _say(self.problem, work.failure)
        elif not partition.count:
            _say(self.problem, "No part of this chain is in a domain. Press + to force one.")
        else:
            _say(self.problem, wording.cut_hint(work, partition))
        text = ""
        if work.reference is not None:
            from foldlens.domains.scoring import score  # SciPy's optimisers are slow to import

            differing = int((in_terms_of(work.reference, partition) != partition.domain_of).sum())
            text = (
                f"Reference: {counted(work.reference.count, 'domain')}, "
                f"IoU {score(work.reference, partition).iou:.2f}, "
                f"{counted(differing, 'residue')} off"
            )
        _say(self.comparison, text)


def _say(label: PlainLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))
