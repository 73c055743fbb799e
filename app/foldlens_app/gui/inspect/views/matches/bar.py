"""What is aligned under the sequence, how well, and what can be done with it."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontDatabase
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from foldlens.export.comparison import alignment_text
from foldlens.search.superposition import SAME_FOLD, Superposition
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.widgets import PlainLabel, button, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.hits import HitFinding
from foldlens_app.gui.inspect.controllers.match_export import MatchExport
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Matches
from foldlens_app.gui.inspect.views.matches.hit_list import shares

TM_MEANING = (
    "TM-score runs from 0 to 1, by the length of your domain. Above 0.5, two domains usually share "
    "a fold; unrelated ones get about 0.3. RMSD is over the aligned C-alphas."
)


class MatchBar(QWidget):
    def __init__(
        self,
        state: Inspection,
        matches: Matches,
        actions: Actions,
        finding: HitFinding,
        export: MatchExport,
    ) -> None:
        super().__init__()
        self._state, self._matches, self._actions = state, matches, actions
        self._declare(finding, export)
        self.name = PlainLabel(role="heading")
        self.figures = PlainLabel(squeeze=True)
        self.figures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.problem = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.superpose = actions.button("superpose", "Superpose", "primary")
        self.folder = actions.button("structure_folder", "Use a Folder…", "link")
        self.close_button = button("✕", matches.clear, "Take it away", "flat")
        more = actions.button("match", "More", "flat")
        top = row(self.name, self.figures, self.superpose, more, self.close_button)
        top.setStretch(1, 1)
        below = row(self.problem, self.folder)
        below.setStretch(0, 1)
        layout = column(top, below, spacing=0)
        layout.setContentsMargins(4, 4, 0, 0)
        self.setLayout(layout)
        matches.changed.connect(self._refresh)
        self._refresh()

    def _declare(self, finding: HitFinding, export: MatchExport) -> None:
        state, matches, add = self._state, self._matches, self._actions.add
        add(
            "domains",
            Action(
                "superpose",
                "Superpose the Hit",
                finding.superpose,
                "P",
                enabled=lambda: matches.evidence,
                tip="Lay the hit on the domain in 3D, or hide it again",
            ),
            Action("match", "Hit or Comparison", enabled=lambda: state.match),
            Action(
                "structure_folder",
                "Folder for Hits’ Coordinates…",
                finding.choose_folder,
                tip="Take hits’ coordinates from a folder of structures, such as a PDB mirror",
            ),
        )
        add(
            "match",
            Action(
                "read_alignment",
                "Show the Alignment as Text…",
                self._show_text,
                enabled=lambda: matches.evidence or matches.comparison,
            ),
            Action(
                "hit_page",
                "Open the Hit’s Web Page",
                self._open_page,
                enabled=lambda: matches.evidence and matches.evidence.hit.address,
            ),
        )
        add(
            "match",
            Action(
                "export_superposed",
                "Export Superposed Coordinates…",
                export.coordinates,
                enabled=lambda: matches.comparison or (matches.evidence and matches.evidence.fit),
            ),
            Action("export_alignment", "Export the Alignment…", export.alignment),
            Action(
                "export_comparison",
                "Export the Table…",
                export.table,
                enabled=lambda: matches.comparison,
            ),
        )
        add("match", Action("close_match", "Close", matches.clear))

    def _refresh(self) -> None:
        evidence, comparison = self._matches.evidence, self._matches.comparison
        name = figures = problem = ""
        fit = None
        if evidence is not None:
            hit, fit = evidence.hit, evidence.fit if evidence.superposed else None
            name, problem = hit.name, evidence.problem
            score = ": ".join(filter(None, [f"score {hit.score:.2f}", hit.verdict]))
            figures = _measures(fit) if fit else f"{shares(hit.coverage, hit.identity)} · {score}"
            verb = "Download and Superpose" if problem else "Superpose"
            self.superpose.setText("Hide the Hit" if fit else verb)
        elif comparison is not None:
            fit, on = comparison.reference.fit, comparison.reference.query
            part = on.chain.description if comparison.reference is comparison.whole else on.name
            name, figures = self._matches.target_name, f"on {part}: {_measures(fit)}"
        self.name.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 220))
        self.figures.setText(figures)
        self.figures.setToolTip(plain_tooltip(f"{figures}\n\n{TM_MEANING}" if fit else figures))
        self.problem.setText(problem)
        for widget in (self.problem, self.folder):
            widget.setVisible(bool(problem))
        self.superpose.setVisible(evidence is not None)
        self.setVisible(bool(name))
        self._actions.refresh()

    def _open_page(self) -> None:
        if self._matches.evidence is not None:
            QDesktopServices.openUrl(QUrl(self._matches.evidence.hit.address))

    def _show_text(self) -> None:
        state, evidence, comparison = self._state, self._matches.evidence, self._matches.comparison
        assert state.document is not None and state.match is not None
        names, texts = (state.document.structure.stem, state.match.name), []
        if evidence is not None and evidence.alignment is not None:
            pairs, sequence = evidence.alignment
            target = evidence.found.domain if evidence.superposed and evidence.found else sequence
            texts.append(alignment_text(names, evidence.domain, target, pairs))
        for pair in (comparison.pairs or [comparison.whole]) if comparison else ():
            ours, theirs = pair.query, pair.target
            titles = [f"{a} {x.name}" for a, x in zip(names, (ours, theirs), strict=True)]
            chains = ours.chain.take(ours.rows), theirs.chain.take(theirs.rows)
            texts.append(
                f"{_measures(pair.fit)}\n\n{alignment_text(titles, *chains, pair.fit.pairs)}"
            )
        dialog = QDialog(self)
        dialog.setWindowTitle("Alignment")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        text.setPlainText("\n".join(texts))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(dialog.reject)
        key = PlainLabel("| the same amino acid    · aligned", "muted")
        dialog.setLayout(column(text, row(key, buttons), margin=8))
        dialog.resize(text.fontMetrics().horizontalAdvance("M" * 100), 440)
        dialog.show()


def _measures(fit: Superposition) -> str:
    """A small domain often reaches 0.5 within a larger one by chance, so both lengths count."""
    verdict = " (likely one fold)" * (min(fit.tm_score, fit.target_tm_score) >= SAME_FOLD)
    return (
        f"TM-score {fit.tm_score:.2f}{verdict} · RMSD {fit.rmsd:.1f} Å over {len(fit.pairs)} "
        f"residues · {shares(fit.coverage, fit.identity)}"
    )
