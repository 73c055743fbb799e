"""What to compare, and on which of the data."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from foldlens.base.text import one_line
from foldlens.classify.dataset import Dataset
from foldlens.classify.evaluation import FEWEST_FOLDS, FOLDS
from foldlens.classify.hierarchy import depth, hierarchy_sets, in_natural_order
from foldlens.classify.learners import Method
from foldlens.classify.predictor import Learner
from foldlens.classify.preparation import Choices
from foldlens.features.networks import PAPER_RULE, TRACE_RULE, WIDE_RULE, NetworkRule
from foldlens.features.registry import parse_feature
from foldlens.features.samples import Content
from foldlens.network.contacts import MAX_CUTOFF
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, plain_tooltip, row
from foldlens_app.gui.train.feature_list import USUAL, USUAL_FOR_GRAPHS, FeatureList

_LEARNER_TIPS = {
    Learner.LOGISTIC: "The paper’s choice, and by far the quickest",
    Learner.SVM: "A support vector machine, which can draw curved boundaries",
    Learner.DEEP: "Seven hidden layers. The paper gives it the feature DistanceMatrix.",
}


class ChoicesPanel(QWidget):
    changed = Signal()
    table_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.features = FeatureList()
        self.features.itemChanged.connect(self.changed)
        self.joined = self._switch("Join them into one", "One long feature, not one run each")
        self.learners = {
            each: self._switch(each.caption.removesuffix(" regression"), tip)
            for each, tip in _LEARNER_TIPS.items()
        }
        self.learners[Learner.LOGISTIC].setChecked(True)
        self.pca = self._switch("PCA", "Keep the components that hold 90% of the variance")
        self.smote = self._switch("SMOTE", "Make up examples of the rare classes, for training")
        self.grouped = self._switch(
            "Keep relatives in one fold",
            "The table’s groups, or else sequences that are 80% identical. Without this, as in "
            "the paper, a model is tested on near-copies of what it learned, and looks too good.",
        )
        self.paper_filter = self._switch(
            "Paper’s filter",
            "Only connected networks of 100 or more residues, with a diameter of 6 or more",
        )
        self.drop_small = self._switch(
            "Leave out small classes", "Those with too few members for the folds or for SMOTE"
        )
        self.hold_out = self._switch("Hold out the test rows", "Those whose split is “test”")
        self.contact, self.level, self.within = QComboBox(), QComboBox(), QComboBox()
        self.contact.addItem("Any heavy atom", WIDE_RULE)
        self.contact.addItem("C-alpha", TRACE_RULE)
        self.contact.setToolTip("Residues are in contact if these atoms lie within the cutoff")
        self.contact.currentIndexChanged.connect(self._use_usual_cutoff)
        self.cutoff = QDoubleSpinBox(minimum=2, maximum=MAX_CUTOFF, decimals=1, singleStep=0.5)
        self.cutoff.setSuffix(" Å")
        self.cutoff.setAccessibleName("Cutoff")
        self.level.setToolTip("How much of a label such as 3.40.50 makes a class")
        self.within.setToolTip("Tell apart only the classes below this one")
        self.within.currentIndexChanged.connect(self._go_below)
        self.folds, self.least = QSpinBox(minimum=1, maximum=100), QSpinBox(minimum=1, maximum=9999)
        self.folds.setSpecialValueText("Auto")
        self.folds.setToolTip(
            "Each fold in turn is tested by a model that learned from the others.\n"
            f"Auto is {FOLDS}, or as many as the classes and groups can fill."
        )
        self.least.setToolTip("Classes with fewer structures are left out")
        for spin in (self.cutoff, self.folds, self.least):
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self.changed)
        for box in (self.contact, self.level, self.within):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.currentIndexChanged.connect(self.changed)
        for field in (self.cutoff, self.folds, self.least, self.contact, self.level, self.within):
            field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            field.installEventFilter(self)
        self._lay_out()

    @property
    def choices(self) -> Choices:
        options = self.pca.isChecked(), self.smote.isChecked()
        rule = NetworkRule(self.contact.currentData().contact, self.cutoff.value())
        rule, table = (
            rule if self._network_form.isRowVisible(0) else PAPER_RULE,
            self.features.table,
        )
        features = [parse_feature(name, rule, table) for name in self.features.ticked]
        if self.joined.isChecked() and features:
            names = dict.fromkeys(part.name for feature in features for part in feature.parts)
            features = [parse_feature("+".join(names), table=table)]
        return Choices(
            features=features,
            methods=tuple(
                Method(each, *options) for each, box in self.learners.items() if box.isChecked()
            ),
            level=self.level.currentData(),
            within=self.within.currentData() or "",
            least=self.least.value(),
            drop_small=self.drop_small.isChecked(),
            folds=self.folds.value() if self.folds.value() > 1 else None,
            plain=not self.grouped.isChecked(),
            paper_filter=rule if self.paper_filter.isChecked() else None,
            hold_out_test=self.hold_out.isChecked(),
        )

    def suit(self, dataset: Dataset) -> None:
        """Set the defaults that fit this data."""
        self.blockSignals(True)
        self.features.offer(None)
        graphs = Content.GRAPH in dataset.contents
        self.features.tick(*(USUAL_FOR_GRAPHS if graphs else USUAL))
        self.contact.setCurrentIndex(int(Content.TRACE in dataset.contents))
        self._use_usual_cutoff()
        labels = {entry.label for entry in dataset.entries}
        levels = max(map(depth, labels), default=1)
        self.level.clear()
        chosen = levels
        for level in range(1, levels + 1):
            sizes = dataset.at_level(level).class_counts.values()
            self.level.addItem(f"{level} ({len(sizes):,} classes)", level)
            # The deepest level whose classes can all be cross-validated is the default.
            if len(sizes) > 1 and min(sizes) >= FEWEST_FOLDS:
                chosen = level
        self.level.setCurrentIndex(chosen - 1)
        self.folds.setValue(1)
        self.within.clear()
        self.within.addItem("Everything", "")
        for code in in_natural_order(filter(None, hierarchy_sets(labels, 1))):
            self.within.addItem(one_line(code), code)
        self.least.setValue(1)
        for switch in (self.drop_small, self.paper_filter):
            switch.setChecked(False)
        for switch in (self.grouped, self.hold_out):
            switch.setChecked(True)
        self.hold_out.setVisible(any(entry.is_test for entry in dataset.entries))
        self._network_form.setRowVisible(0, dataset.contents != {Content.GRAPH})
        self._form.setRowVisible(self.level, levels > 1)
        self._form.setRowVisible(self.within, self.within.count() > 1)
        self.blockSignals(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change whatever passes under the pointer."""
        passing = isinstance(watched, QWidget) and not watched.hasFocus()
        if passing and event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def _lay_out(self) -> None:
        self._network_form, self._form = QFormLayout(), QFormLayout()
        self._network_form.addRow("Contacts", row(self.contact, self.cutoff))
        self._form.setVerticalSpacing(4)
        self._form.addRow("Level", self.level)
        self._form.addRow("Within", self.within)
        self._form.addRow("Folds", row(self.folds, PlainLabel(" Smallest class"), self.least))
        tip = "A table of your own: the column file, then numbers"
        self.own_values = button("Own values…", self.table_requested.emit, tip, "flat")
        layout = column(
            row(PlainLabel("Features", "heading"), STRETCH, self.own_values),
            self.features,
            self.joined,
            self._network_form,
            PlainLabel("Learners", "heading"),
            row(*self.learners.values(), STRETCH, spacing=10),
            row(self.pca, self.smote, STRETCH, spacing=10),
            PlainLabel("Validation", "heading"),
            self._form,
            self.grouped,
            self.hold_out,
            row(self.drop_small, self.paper_filter, STRETCH, spacing=10),
            spacing=6,
        )
        for before_heading in (7, 4):
            layout.insertSpacing(before_heading, 6)
        layout.setStretchFactor(self.features, 1)
        self.setLayout(layout)

    def _switch(self, text: str, tip: str) -> QCheckBox:
        switch = QCheckBox(text)
        switch.setToolTip(plain_tooltip(tip))
        switch.toggled.connect(self.changed)
        return switch

    def _use_usual_cutoff(self) -> None:
        self.cutoff.setValue(self.contact.currentData().cutoff)

    def _go_below(self) -> None:
        """At or above its own level, all that lies within a class is one class."""
        below = depth(self.within.currentData() or "")
        self.level.setCurrentIndex(max(self.level.currentIndex(), below))
