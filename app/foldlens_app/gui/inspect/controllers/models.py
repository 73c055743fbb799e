"""Adding and removing models beside the built-in one, and taking its advice on a cut."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from foldlens.classify.models import BUILT_IN, PAPER, load_classifier
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import ask_open_path
from foldlens_app.gui.inspect.model.inspection import Inspection


def model_title(model: str) -> str:
    return "NETPCLASS" if model == PAPER else Path(model).stem


class Models(QObject):
    def __init__(self, inspection: Inspection, host: QWidget) -> None:
        super().__init__(inspection)
        self._state, self._host = inspection, host
        self.job = Job(self)
        self.job.failed.connect(inspection.warn)
        self._use([each for each in settings.models if each == PAPER or Path(each).is_file()])

    @property
    def fix(self) -> tuple[str, Partition] | None:
        """A recut under which the chosen domain matches, with what to call it."""
        state, rows = self._state, self._state.domain_rows
        verdicts = state.work and state.work.verdicts.get(state.source[0])
        # One that was found before the last edit would undo that edit.
        if not verdicts or verdicts.decision.split.partition != state.settled:
            return None
        domain = verdicts.by_rows.get(rows.tobytes())
        # The recut follows the first scheme's conventions, and would be a riddle beside another's.
        if domain is None or domain.fix is None or state.source[1] != SCHEMES[0].name:
            return None
        heirs = np.setdiff1d(domain.fix.domain_of[rows], [UNASSIGNED])
        if len(heirs) > 1:
            return f"Split {domain.name} in {len(heirs)}", domain.fix
        before = state.settled.domain_of[np.isin(domain.fix.domain_of, heirs)]
        others = map(state.settled.name, np.setdiff1d(before, [UNASSIGNED, state.domain]).tolist())
        partners = ", ".join(others)
        return (
            f"Join {domain.name} with {partners}" if partners else f"Recut {domain.name}",
            domain.fix,
        )

    def apply_fix(self) -> None:
        if fix := self.fix:
            self._state.edit(fix[0], lambda _: fix[1])

    def add(self, model: str) -> None:
        """Load it first, so that a damaged file never gets a tab."""

        def take(_: object) -> None:
            self._use([*(each for each in self._state.models[1:] if each != model), model], model)
            self._state.show_answers_of(model, model_title(model))

        self.job.start(lambda report: load_classifier(model), take)

    def ask(self) -> None:
        kinds = "Foldlens models (*.flmodel);;All files (*)"
        if path := ask_open_path(self._host, "Add a model", kinds):
            self.add(str(path))

    def remove_shown(self) -> None:
        self._use([each for each in self._state.models[1:] if each != self._state.source[0]])

    def show_card(self) -> None:
        from foldlens_app.gui.common.model_card import show_model_card

        model, scheme = self._state.source
        show_model_card(self._host, model if model in (BUILT_IN, PAPER) else Path(model), scheme)

    def _use(self, models: list[str], retrained: str = "") -> None:
        settings.models = tuple(models)
        self._state.use_models((BUILT_IN, *models), retrained)
