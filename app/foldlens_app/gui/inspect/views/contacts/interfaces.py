"""The table of domains that touch, and what lies behind its chosen row."""

from functools import lru_cache
from html import escape

from PySide6.QtGui import QGuiApplication, QIcon, QPainter, QShowEvent
from PySide6.QtWidgets import QFrame, QTextEdit, QWidget

from foldlens.analysis.chain import Domain
from foldlens.analysis.interfaces import UNSURE_PAE, Interface, Packing, Side
from foldlens.base.text import counted, one_line
from foldlens.classify.models import BUILT_IN
from foldlens.domains.partition import UNASSIGNED
from foldlens.network.contacts import SIDE_CHAINS_REACH, TOUCHING
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import swatch
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.common.widgets import PlainLabel, button, column, row
from foldlens_app.gui.inspect.controllers.interfaces import InterfaceFinding
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.interfaces import DomainNetwork, Node

_DEFINITION = (
    f"A contact is a pair of residues with heavy atoms within {TOUCHING:g} Å, or with Cα atoms "
    f"within {TOUCHING + SIDE_CHAINS_REACH:g} Å if a chain has no side chains."
)
_PAE = (
    "PAE is how far off the prediction expects one side to lie from the other, in Å. "
    f"Over {UNSURE_PAE:g} Å is marked unsure."
)
_PARAGRAPH = "<p style='margin:0 0 4px'>"
_VERDICTS = {
    Packing.CONFIDENT: "The prediction is sure of this packing.",
    Packing.UNSURE: "The prediction is unsure of this packing: they may touch only by chance.",
    Packing.PREDICTED: "This packing is predicted. Without a PAE file, nothing says how surely.",
    Packing.OVERLAPPING: "Their atoms overlap, so they cannot really lie like this.",
}


class InterfacePanel(QWidget):
    def __init__(self, inspection: Inspection, finding: InterfaceFinding) -> None:
        super().__init__()
        self._state, self._finding = inspection, finding
        self._shown: DomainNetwork | None = None
        self._following, self._text = False, ""
        self.table = Table("Interfaces")
        self.table.chosen.connect(self._choose)
        self.table.clicked.connect(lambda: self._choose(self.table.item))
        self.details = QTextEdit(readOnly=True)
        self.details.setAccessibleName("About the interface")
        self.details.setFrameShape(QFrame.Shape.NoFrame)
        self.details.setTabChangesFocus(True)
        self.details.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.summary = PlainLabel(role="muted", squeeze=True)
        self.copy = button(
            "Copy Table", self._copy, "With every residue, for a spreadsheet", "flat"
        )
        bottom = row(self.summary, self.copy)
        bottom.setStretch(0, 1)
        self.setLayout(layout := column(self.table, self.details, bottom, spacing=3))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        inspection.changed.connect(self._redraw)
        theme.changed.connect(self._redraw)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def _choose(self, link: int | None) -> None:
        if link is not None and not self._following:
            self._finding.show(link)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._finding.table())
        self._state.tell("Copied the table of interfaces.")

    def _redraw(self) -> None:
        if not self.isVisible():
            self._shown = None  # or a closed file would stay in memory
            if self.table.model().rowCount():
                self.table.fill()
            return
        self._finding.find()
        network = self._state.contacts.domain_network
        if network is not self._shown:
            self._shown = network
            self.table.fill(*(_columns(network) if network and network.interfaces else ()))
        found = network.interfaces if network else []
        across = sum(each.a.chain is not each.b.chain for each in found)
        counts = counted(len(found), "interface") + (
            f", {across:,} across chains" if across else ""
        )
        self.summary.setText(counts if found else "")
        self.copy.setVisible(bool(found))
        self.table.setVisible(bool(found))
        link = network.link_of(self._state.selection) if network else None
        self._following = True
        if link is None:
            self.table.selectionModel().clear()
        elif link != self.table.item or not self.table.selectionModel().hasSelection():
            self.table.choose(link)
        self._following = False
        if network and link is not None:
            text = _details(network, link)
        else:
            lead = "Choose a pair to see it in 3D." if found else why_empty(self._state)
            text = _paragraph(lead) + _paragraph(_explanation(found), theme.colours().muted)
        if text != self._text:
            self._text = text
            self.details.setHtml(text)


def why_empty(state: Inspection) -> str:
    network, failure = state.contacts.domain_network, state.contacts.domain_failure
    if network is None:
        return failure or "Looking for domains that touch…"
    chains, domains = len(network.domains.partitions), network.domains.count
    if chains == 1 and domains < 2:
        return (
            f"This file has one chain, with {'one' if domains else 'no'} domain, so no interface."
        )
    if chains == 1:
        return "No two domains touch, other than where the chain joins them."
    return "No two domains or chains touch."


def packing_in_words(interface: Interface) -> str:
    """Empty for an experimental structure."""
    pae = "" if interface.pae is None else f"PAE {interface.pae:.1f} Å."
    verdict = _VERDICTS.get(interface.packing, "")
    if interface.packing is Packing.CONFIDENT and (interface.pae or 0) > UNSURE_PAE / 2:
        verdict = "The prediction is fairly sure of this packing."
    return f"{pae} {verdict}".strip()


def node_in_words(node: Node) -> str:
    """Such as `B:D2 · Heavy chain · Immunoglobulin`."""
    verdict = node.work.verdict(BUILT_IN, node.sites - node.work.sites.start)
    call = verdict.familiar if isinstance(verdict, Domain) else ""
    call = "in no domain" if node.domain == UNASSIGNED else call
    return one_line(" · ".join(filter(None, [node.name, node.molecule, call])))


def _columns(network: DomainNetwork) -> list[Column]:
    found, links = network.interfaces, network.links.tolist()
    colours = [node.colour for node in network.nodes]
    columns = [
        Column(
            "Domains",
            [network.name(link) for link in range(len(found))],
            tip="Pairs of domains that touch",
            stretch=not network.names_molecules,
            icon=lambda link: _two_swatches(*(colours[each] for each in links[link])),
        ),
        Column("Contacts", [each.contacts for each in found], tip=_DEFINITION),
    ]
    if network.names_molecules:
        names = [network.molecules(link) for link in range(len(found))]
        columns.insert(1, Column("Molecules", names, tip="As the file names them", stretch=True))
    if any(each.packing for each in found):
        marks = [(each.pae or 0, _mark(each)) for each in found]
        title = "Packing" if found[0].pae is None else "PAE"
        tip = _VERDICTS[Packing.PREDICTED] if found[0].packing is Packing.PREDICTED else _PAE
        columns.append(Column(title, marks, lambda mark: mark[1], tip))
    elif not network.names_molecules:
        counts = [(len(each.a.rows), len(each.b.rows)) for each in found]
        tip = "How many residues touch, on each side"
        columns.append(Column("Residues", counts, lambda pair: "{} + {}".format(*pair), tip))
    return columns


def _mark(interface: Interface) -> str:
    word = "" if interface.packing is Packing.CONFIDENT else interface.packing.value
    return word if interface.pae is None else f"{word}  {interface.pae:.1f} Å".strip()


def _explanation(found: list[Interface]) -> str:
    if found and found[0].pae is not None:
        return f"{_DEFINITION} {_PAE}"
    if any(each.packing is Packing.PREDICTED for each in found):
        return f"{_DEFINITION} This is a prediction with no PAE, so nothing says how sure it is."
    return _DEFINITION


def _details(network: DomainNetwork, link: int) -> str:
    interface, colours = network.interfaces[link], theme.colours()
    sure = interface.packing is Packing.CONFIDENT
    parts = [_paragraph(packing_in_words(interface), "" if sure else colours.warning)]
    for side, end in zip((interface.a, interface.b), network.links[link], strict=True):
        name, dot, rest = escape(node_in_words(network.nodes[end])).partition(" · ")
        parts.append(
            f"{_PARAGRAPH}<b>{name}</b><span style='color:{colours.muted}'>{dot}{rest}</span>"
            f"<br>{escape(_residues(side))}</p>"
        )
    strength = f"Strength: {interface.strength:.1f} contacts across per 100 inside the two."
    return "".join(parts) + _paragraph(strength, colours.muted)


def _paragraph(text: str, colour: str = "") -> str:
    ink = colour or theme.colours().text
    return f"{_PARAGRAPH}<span style='color:{ink}'>{escape(text)}</span></p>" if text else ""


def _residues(side: Side) -> str:
    names = (side.chain.sequence[row] + side.chain.label(row) for row in side.rows.tolist())
    return f"{counted(len(side.rows), 'residue')}: {' '.join(names)}"


@lru_cache(maxsize=256)
def _two_swatches(first: str, second: str) -> QIcon:
    pixmap = swatch(first).pixmap(48, 48).copy()
    with QPainter(pixmap) as painter:
        painter.setClipRect(24, 0, 24, 48)
        swatch(second).paint(painter, 0, 0, 48, 48)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it
    return icon
