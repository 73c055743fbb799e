"""How many domains, by which method, where their boundaries lie, and the tools to change them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QSpinBox, QWidget

from foldlens.analysis.chain import MANUAL
from foldlens.base.text import counted, percent
from foldlens.domains.chopping import format_chopping
from foldlens.domains.methods import METHODS
from foldlens.domains.partition import UNASSIGNED
from foldlens.domains.transfer import in_terms_of
from foldlens.errors import FoldlensError
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, menu_button, row
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.editing import Editing
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.domains.alternatives import AlternativesMenu
from foldlens_app.gui.inspect.views.domains.table import DomainTable

_UNBROKEN_BAR = "|\u2060"
_MOST_DOMAINS = 999
_LONGEST_CHOPPING = 1_000_000


class DomainPanel(QWidget):
    def __init__(self, state: Inspection, actions: Actions, analysing: Analysing, editing: Editing):
        super().__init__()
        self._state, self._analysing, self._editing = state, analysing, editing
        self.origin = PlainLabel(role="muted")
        self.origin.setContentsMargins(0, 0, 0, 7)  # up to the baseline of the tabs beside it
        self.table = DomainTable(state, editing)
        self.table.colour_requested.connect(actions.menus["colour"].popup)
        actions.add(
            "domains",
            Action(
                "rename",
                "Re&name Domain",
                self.table.start_renaming,
                "F2",
                enabled=self._can_rename,
            ),
        )
        self.chopping = QLineEdit(placeholderText="Type boundaries, such as 1-80_200-250,81-199")
        self.chopping.setMaxLength(_LONGEST_CHOPPING)
        self.chopping.setAccessibleName("Boundaries")
        self.chopping.setToolTip(
            "Type boundaries and press Enter. Commas part domains; underscores join the segments "
            "of one."
        )
        self.chopping.editingFinished.connect(self._type_chopping)
        self._chain = PlainLabel(role="heading")
        self.problem = PlainLabel(role="warning", wrap=True, squeeze=True)
        self.comparison = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.comparison.setToolTip("IoU is the overlap of matched domains: 1 is full agreement")
        self.to_copies = actions.button("to_copies", "", "link")
        self.alternatives = AlternativesMenu(state, analysing, self)
        others = actions.menu(
            "rename", "colour", "remove", "trim", None, "to_copies", "copy_to", "reference"
        )
        tools = row(
            menu_button(
                "Split", actions.menu("halve", "cut"), "Make two domains of the chosen one"
            ),
            actions.button("merge", "Merge"),
            actions.button("assign", "Assign"),
            menu_button("More", others, "Rename, colour, trim, compare or copy"),
            spacing=4,
        )
        layout = column(
            *(self.table, self._build_count_controls(actions), row(self._chain, self.chopping)),
            *(self.problem, self.comparison, self.to_copies, tools),
            margin=2,
            spacing=4,
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        analysing.orders_changed.connect(self._refresh)  # it follows every change of domains
        state.domains_changed.connect(self._offer_copies)
        state.draft_changed.connect(self._follow_draft)
        self._shown: object = None

    def _build_count_controls(self, actions: Actions) -> QLayout:
        self.auto = actions.button("auto", "Auto")
        self.fewer, self.more = actions.button("fewer", "−"), actions.button("more", "+")
        self.count = QSpinBox(maximum=_MOST_DOMAINS)
        self.count.setKeyboardTracking(False)
        self.count.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.count.setToolTip("The number of domains in this chain, k")
        self.count.setAccessibleName("Number of domains")
        self.count.valueChanged.connect(lambda k: self._analysing.split(max(1, k)))
        self.count.editingFinished.connect(self.count.clearFocus)
        for small, digits in ((self.fewer, "0"), (self.more, "0"), (self.count, "00")):
            small.setFixedWidth(self.fontMetrics().horizontalAdvance(digits) + 22)
        self.method = QComboBox()
        self.method.setToolTip("The method that finds the domains")
        for method in METHODS:
            self.method.addItem(wording.METHOD_NAMES[method], method)
        self.method.activated.connect(self._change_method)
        others = menu_button(
            "Alternatives", self.alternatives, "Other plausible splits of this chain"
        )
        return row(
            self.auto, self.fewer, self.count, self.more, STRETCH, self.method, others, spacing=3
        )

    def _can_rename(self) -> bool:
        return self._state.domain != UNASSIGNED

    def _change_method(self) -> None:
        decision = self._state.decision
        self._analysing.split(decision.k if decision else None, self.method.currentData())

    def _type_chopping(self) -> None:
        if not self.chopping.isModified():
            return
        try:
            self._editing.type_chopping(self.chopping.text())
        except FoldlensError as error:
            _say(self.problem, str(error))
        else:
            self._shown = None
            self._follow_draft()
            self.chopping.clearFocus()  # or it would keep Ctrl+Z for itself

    def _refresh(self) -> None:
        decision, text, tip = self._state.decision, "", ""
        if self._analysing.is_splitting:
            text = "finding…"
        elif decision is not None and decision.method == MANUAL:
            text = "edited by hand"
        elif decision is not None and decision.split.confidence is not None:
            text = f"{percent(decision.split.confidence)} confidence"
            tip = (
                "How far the method trusts this chain’s split. If it is low, try the alternatives."
            )
        self.origin.setText(f"{text} ")
        self.origin.setToolTip(tip)
        self.count.blockSignals(True)
        self.count.setSpecialValueText("?" if decision is None else "")
        if self.count.value() != self._analysing.k:  # a number that is half typed stays
            self.count.setValue(self._analysing.k)
        self.count.blockSignals(False)
        if not self._analysing.is_splitting:
            self.method.setCurrentIndex(METHODS.index(self._analysing.method))

    def _offer_copies(self) -> None:
        work = self._state.work
        behind = len(self._editing.copies_out_of_step()) if work and work.edits.decision else 0
        self.to_copies.setText(
            f"Apply to its {behind} copies" if behind > 1 else "Apply to its copy"
        )
        self.to_copies.setVisible(behind > 0)

    def _follow_draft(self) -> None:
        work, partition = self._state.work, self._state.partition
        shown = work and (work, partition, work.decision, work.reference, work.failure)
        if work is None or shown == self._shown:  # another chain's news must not undo typing
            return
        self._shown = shown
        _say(self._chain, work.chain.key if len(self._state.domain_map.partitions) > 1 else "")
        self.chopping.setText(format_chopping(partition, work.chain).replace(",", ", "))
        self.chopping.setCursorPosition(0)
        if work.decision is None:
            _say(self.problem, work.failure)
        elif not partition.count:
            _say(self.problem, "No part of this chain is in a domain. Press + to force one.")
        else:
            _say(self.problem, wording.cut_hint(work, partition).replace("|", _UNBROKEN_BAR))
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
