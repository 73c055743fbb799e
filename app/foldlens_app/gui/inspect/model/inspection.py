"""What every view shares. Views change it through its methods, and redraw from its signals.

A method finishes changing the state before it emits anything, so the order in which views hear of
a change does not matter.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QObject, Signal, SignalInstance

from foldlens.analysis.chain import Domain
from foldlens.analysis.copies import on_copy
from foldlens.base.arrays import Indices
from foldlens.classify.answer import CATH, Answer
from foldlens.classify.models import BUILT_IN
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.session import Appearance, ChainEdits, Compared, Decision, DomainLook
from foldlens.structure.reading import Structure
from foldlens_app.gui.inspect.model.contacts import Contacts
from foldlens_app.gui.inspect.model.documents import ChainWork, Document, Verdicts
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.history import Step
from foldlens_app.gui.inspect.model.overlay import Match, Overlay

_SIZEABLE = 50  # residues
_NOWHERE: Indices = np.empty(0, dtype=np.intp)


class Inspection(QObject):
    documents_changed = Signal()
    structure_changed = Signal()
    """Another structure is shown, or none. Everything about it is announced too."""
    chain_changed = Signal()
    """`work`. `domains_changed` is announced too."""
    domains_changed = Signal()
    """Any chain's decision, reference, constructs or colours. `draft_changed` is announced too."""
    draft_changed = Signal()
    """`partition` and `domain_map`, also in the middle of a drag."""
    edited = Signal()
    """What is unsaved."""
    domain_chosen = Signal()
    selection_changed = Signal()
    hover_changed = Signal()
    focus_changed = Signal()
    appearance_changed = Signal()
    overlay_changed = Signal()
    contacts_changed = Signal()
    alternatives_changed = Signal()
    verdicts_changed = Signal()
    models_changed = Signal()
    changed = Signal()
    """Follows each of the above but `hover_changed`, for views that redraw from scratch."""
    told = Signal(str)
    warned = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.documents: list[Document] = []
        self.document: Document | None = None
        self.work: ChainWork | None = None
        """The chain that the sequence track shows, and that edits go to."""
        self.domain = UNASSIGNED
        """The domain of that chain whose classes are shown."""
        self.selection = _NOWHERE
        """Sites, in any chains."""
        self.hover: tuple[int, ...] = ()
        """No site, one, or the pair under the pointer in a map."""
        self.focuses_domain = False
        self.match: Match | None = None
        self.overlay: Overlay | None = None
        self.match_colouring = ""
        """Stands in for the chosen colouring until the match goes, or the user chooses anew."""
        self.contacts = Contacts()
        self.models: tuple[str, ...] = (BUILT_IN,)
        self.source = (BUILT_IN, CATH)
        """The model and the scheme whose answers are shown."""
        self._draft: Partition | None = None
        self._map: DomainMap | None = None
        self._spotlight: Indices | None = None
        self._anchor = 0
        self._awaited: int | None = None

    # What views read

    @property
    def decision(self) -> Decision | None:
        return self.work.decision if self.work else None

    @property
    def settled(self) -> Partition:
        return self.work.partition if self.work else Partition([])

    @property
    def partition(self) -> Partition:
        """What the views draw: a draft that is being tried out, or else the settled domains."""
        return self.settled if self._draft is None else self._draft

    @property
    def domain_map(self) -> DomainMap:
        if self._map is None:
            self._map = DomainMap(self.document, {self.work: self.partition} if self.work else {})
        return self._map

    @property
    def colours(self) -> tuple[str, ...]:
        """Those of the domains of `partition`. UNASSIGNED works as an index too."""
        return self.domain_map.palettes[self.work] if self.work else self.domain_map.colours

    @property
    def domain_rows(self) -> Indices:
        """Those of the chosen domain, if there is one."""
        return _NOWHERE if self.domain == UNASSIGNED else self.settled.rows(self.domain)

    @property
    def selected_rows(self) -> Indices:
        return self.work.rows_among(self.selection) if self.work else _NOWHERE

    @property
    def hovered_rows(self) -> Indices:
        return self.work.rows_among(np.array(self.hover, np.intp)) if self.work else _NOWHERE

    @property
    def focus(self) -> Indices | None:
        """The sites that the 3D view zooms to, fading the rest."""
        if self.focuses_domain and self.domain != UNASSIGNED:
            return self.sites_of(self.domain_rows)
        return self._spotlight

    @property
    def appearance(self) -> Appearance:
        return self.document.appearance if self.document else Appearance()

    @property
    def modified(self) -> bool:
        return any(document.modified for document in self.documents)

    def sites_of(self, rows: ArrayLike) -> Indices:
        """Rows of `work` as sites."""
        return np.asarray(rows, dtype=np.intp) + (self.work.sites.start if self.work else 0)

    def document_of(self, work: ChainWork) -> Document | None:
        """None once its file has been closed, or read anew."""
        return next(
            (each for each in self.documents if each.works.get(work.chain.key) is work), None
        )

    def answer(self, rows: Indices, work: ChainWork | None = None) -> Answer | None:
        """By the model and scheme on show."""
        (model, scheme), work = self.source, work or self.work
        verdict = work.verdict(model, rows) if work else None
        if work and verdict is None and self.source == (BUILT_IN, CATH):
            return work.early.get(rows.tobytes())
        answers = verdict.answers if isinstance(verdict, Domain) else ()
        return next((each for each in answers if each.scheme == scheme), next(iter(answers), None))

    def is_split_like(self, work: ChainWork, copy: ChainWork) -> bool:
        if work.partition is copy.partition:
            return True
        carried = on_copy(work.partition, work.chain, copy.chain)
        return carried is not None and (
            carried.count == work.partition.count
            and np.array_equal(carried.domain_of, copy.partition.domain_of)
        )

    def domain_looks(self) -> dict[int, DomainLook]:
        """By a domain's number in `domain_map`."""
        looks = self.appearance.domains.items()
        found = {int(self.domain_map.domain_of[site]): look for site, look in looks}
        return {number: look for number, look in found.items() if number != UNASSIGNED}

    # Remarks

    def tell(self, remark: str) -> None:
        """A passing remark, for the status bar."""
        self.told.emit(remark)

    def warn(self, problem: str) -> None:
        """A problem, which stays in view."""
        self.warned.emit(problem)

    # Documents

    def add(self, document: Document) -> None:
        self.documents.append(document)
        self._announce(self.documents_changed)

    def add_all(self, documents: list[Document]) -> None:
        """Show the first, or the one last on show. One that is open already only lends its look."""
        unmatched, opened = list(self.documents), {}
        for each in documents:
            twin = opened[each] = next((old for old in unmatched if old.covers(each)), each)
            if twin is each:
                self.documents.append(each)
                continue
            unmatched.remove(twin)
            if each.appearance != Appearance() or each.compared:
                twin.appearance, twin.compared = each.appearance, each.compared
                if twin is self.document:
                    self.show(None)  # so that the views start afresh, the camera included
        for each, twin in opened.items():
            self._retarget(each.structure, twin.structure)
        first = max(documents, key=lambda each: each.opens_first)
        self._announce(self.documents_changed, *self._turn_to(opened[first], first.shown_key))

    def remove(self, document: Document) -> None:
        self.documents.remove(document)
        self._retarget(document.structure, None)
        shown = (
            self.document if document is not self.document else next(reversed(self.documents), None)
        )
        self._announce(self.documents_changed, *self._turn_to(shown), self.edited)

    def adopt(self, document: Document, other: Document) -> None:
        """Show another reading of a file in its place."""
        self._retarget(document.structure, other.structure)
        document.adopt(other)
        self._announce(self.documents_changed, *self._turn_to(document), self.edited)

    def show(self, document: Document | None, key: str | None = None) -> None:
        self._announce(*self._turn_to(document, key))

    def mark_saved(self, document: Document, chains: Mapping[str, ChainEdits]) -> None:
        document.mark_saved(chains)
        self._announce(self.edited)

    # Steps that can be undone

    def apply(self, name: str, changes: Mapping[ChainWork, ChainEdits]) -> None:
        """One step, which may change several chains of one document, on show or not."""
        if changes and (document := self.document_of(next(iter(changes)))):
            before = {work.chain.key: work.edits for work in changes}
            after = {work.chain.key: edits for work, edits in changes.items()}
            document.history.push(Step(name, before, after))
            self._announce(*self._put(document, after))

    def decide(self, name: str, decision: Decision, work: ChainWork | None = None) -> None:
        if work := work or self.work:
            self.apply(name, {work: replace(work.edits, decision=decision)})

    def edit(self, name: str, change: Callable[[Partition], Partition]) -> None:
        """Correct the shown chain. A name or a colour also goes to copies that are split alike."""
        document, work, before = self.document, self.work, self.settled
        try:
            after = change(before)
        except FoldlensError as error:
            self.warn(str(error))
            after = before
        if document is None or work is None or after == before:
            self.preview(None)
        elif not np.array_equal(after.domain_of, before.domain_of):
            self.decide(name, Decision.by_hand(after))
        else:
            alike = (each for each in document.copies(work) if self.is_split_like(work, each))
            renamed = {
                each: each.decision.renamed(after.rearranged(each.partition.domain_of))
                for each in (work, *alike)
                if each.decision
            }
            self.apply(
                name, {each: replace(each.edits, decision=renamed[each]) for each in renamed}
            )

    def step(self, *, back: bool) -> None:
        """Undo or redo, and go to the chain that it changes."""
        document = self.document
        if document and (document.history.undoable if back else document.history.redoable):
            chains = document.history.undo() if back else document.history.redo()
            key = document.shown_key if document.shown_key in chains else next(iter(chains))
            self._announce(*self._turn_to(document, key), *self._put(document, chains))

    def preview(self, draft: Partition | None) -> None:
        if draft is not self._draft:
            self._draft, self._map = draft, None
            self._announce(self.draft_changed)

    # Results of jobs

    def take_first(self, found: Mapping[ChainWork, Decision | str]) -> None:
        """Each chain's automatic decision, or why it has none. This is no edit."""
        followed, draft = self.domain_rows, self._draft
        for work, each in found.items():
            if isinstance(each, str):
                work.failure = each
            else:
                work.first, work.failure = each, ""
        signals = self._settle(followed)
        self._draft = None if self.work in found else draft
        self._announce(*signals, self.edited)

    def take_alternatives(self, work: ChainWork, method: str, splits: list[Split]) -> None:
        work.alternatives[method] = splits
        self._announce(self.alternatives_changed)

    def take_early(self, work: ChainWork, answers: Mapping[bytes, Answer]) -> None:
        work.early = answers
        self._announce(self.verdicts_changed)

    def take_verdicts(self, found: Mapping[tuple[ChainWork, str], Verdicts]) -> None:
        """By chain and model."""
        for (work, model), verdicts in found.items():
            work.verdicts[model] = verdicts
        self._announce(self.verdicts_changed)

    def use_models(self, models: tuple[str, ...], retrained: str = "") -> None:
        """A model file can be trained anew under the same name."""
        for work in (work for each in self.documents for work in each.works.values()):
            work.verdicts.pop(retrained, None)
        self.models = models
        self.source = self.source if self.source[0] in models else (BUILT_IN, CATH)
        self._announce(self.models_changed, self.verdicts_changed)

    def show_answers_of(self, model: str, scheme: str) -> None:
        self.source = (model, scheme)
        self._announce(self.verdicts_changed)

    def set_contacts(self, contacts: Contacts) -> None:
        self.contacts = contacts
        self._announce(self.contacts_changed)

    # Choosing and pointing

    def choose(self, domain: int, work: ChainWork | None = None) -> None:
        """A domain of the shown chain, or of another in the same structure."""
        self._announce(*self._choose(domain, work))

    def choose_once_split(self, domain: int) -> None:
        """Choose a domain now or, if the parser is still at work, when it has answered."""
        if self.decision is None:
            self._awaited = domain
        elif domain < self.settled.count:
            self.choose(domain)

    def select(self, sites: ArrayLike) -> None:
        self.selection = np.unique(np.asarray(sites, dtype=np.intp))
        self._announce(self.selection_changed)

    def pick(self, site: int, *, extend: bool = False, toggle: bool = False) -> None:
        """A click on a residue in any view, which goes to its chain. Negative is on nothing."""
        if site < 0 or self.document is None:
            if not (extend or toggle):
                self.select([])
            return
        work, row = self.document.locate(site)
        if extend and len(self.selection) and self.document.locate(self._anchor)[0] is work:
            self.select(np.arange(min(self._anchor, site), max(self._anchor, site) + 1))
            return
        self._anchor = site
        self.selection = np.setxor1d(self.selection if toggle or extend else _NOWHERE, [site])
        self._announce(
            *self._choose(int(work.partition.domain_of[row]), work), self.selection_changed
        )

    def leave_interface(self) -> None:
        network = self.contacts.domain_network
        if network and network.link_of(self.selection) is not None:
            self.select([])

    def point_at(self, *sites: int) -> None:
        if sites != self.hover:
            self.hover = sites
            self.hover_changed.emit()

    # The 3D view

    def focus_on_domain(self, focused: bool = True) -> None:
        """The focus then follows the choice of a domain."""
        self.focuses_domain, self._spotlight = focused, None
        self._announce(self.focus_changed)

    def spotlight(self, sites: ArrayLike | None) -> None:
        """Focus on any sites, such as the two sides of an interface."""
        chosen = np.unique(np.asarray(() if sites is None else sites, dtype=np.intp))
        self.focuses_domain, self._spotlight = False, chosen if len(chosen) else None
        self._announce(self.focus_changed)

    def show_match(self, match: Match | None, overlay: Overlay | None, colouring: str = "") -> None:
        self.match, self.overlay, self.match_colouring = match, overlay, colouring
        self._announce(self.overlay_changed)

    def compare(self, compared: Compared | None) -> None:
        """Note what the shown file is compared with. Like its look, that is kept but is no edit."""
        if self.document is not None:
            self.document.compared = compared

    def restyle(self, **fields: Any) -> None:
        """Change the shown file's Appearance. A session keeps it, but it is no edit."""
        if self.document is not None:
            self.document.appearance = replace(self.appearance, **fields)
            if "colouring" in fields:
                self.match_colouring = ""
            if "palette" in fields:
                self._map = None
                self._announce(self.domains_changed, self.draft_changed, self.appearance_changed)
            elif fields.keys() != {"camera"}:  # the view that moved it knows
                self._announce(self.appearance_changed)

    def restyle_domain(self, number: int, **fields: Any) -> None:
        """A look belongs to a site in the domain's middle, so that it outlasts edits."""
        look = replace(self.domain_looks().get(number, DomainLook()), **fields)
        sites, numbers = self.domain_map.sites(number), self.domain_map.domain_of
        others = {at: each for at, each in self.appearance.domains.items() if numbers[at] != number}
        self.restyle(domains=others | {int(sites[len(sites) // 2]): look})

    def _retarget(self, old: Structure, new: Structure | None) -> None:
        for each in self.documents:
            if each.compared and each.compared.target is old:
                each.compared = replace(each.compared, target=new) if new else None

    # Each of these changes the state, and gives the signals that are then due

    def _turn_to(self, document: Document | None, key: str | None = None) -> list[SignalInstance]:
        if document is not None and key is not None:
            document.shown_key = key
        work, signals = document.works[document.shown_key] if document else None, []
        if work is self.work:
            return []
        if document is None or self.work not in document.works.values():
            self.selection, self.hover, self._anchor = _NOWHERE, (), 0
            self.focuses_domain, self._spotlight = False, None
            self.match, self.overlay, self.match_colouring = None, None, ""
            self.contacts = Contacts(self.contacts.heavy_atoms, self.contacts.cutoff)
            signals = [self.structure_changed, self.appearance_changed, self.overlay_changed]
            signals += [self.contacts_changed, self.focus_changed]
        self.document, self.work, self._awaited = document, work, None
        signals += [self.chain_changed, *self._settle(_NOWHERE)]
        return [*signals, self.selection_changed, self.hover_changed]

    def _choose(self, domain: int, work: ChainWork | None) -> list[SignalInstance]:
        signals = self._turn_to(self.document, work.chain.key if work else None)
        if domain in (self.domain, UNASSIGNED):
            return signals
        self.domain = domain
        return [*signals, self.domain_chosen]

    def _put(self, document: Document, chains: Mapping[str, ChainEdits]) -> list[SignalInstance]:
        followed = self.domain_rows
        for key, edits in chains.items():
            document.works[key].edits, document.works[key].outdated = edits, False
        return [*self._settle(followed), self.edited]

    def _settle(self, followed: Indices) -> list[SignalInstance]:
        """Domains are renumbered by an edit: stay with the one that has most of the same rows."""
        self._draft = self._map = None
        heirs = self.settled.domain_of[followed]
        shares = np.bincount(heirs[heirs != UNASSIGNED])
        self.domain = int(shares.argmax()) if len(shares) else _first_sizeable(self.settled)
        if self._awaited is not None and self.decision is not None:
            self.domain = self._awaited if self._awaited < self.settled.count else self.domain
            self._awaited = None
        return [self.domains_changed, self.draft_changed, self.domain_chosen]

    def _announce(self, *signals: SignalInstance) -> None:
        for signal in dict.fromkeys([*signals, self.changed] if signals else ()):
            signal.emit()


def _first_sizeable(partition: Partition) -> int:
    """A stray helix at the start of a chain makes a poor first answer."""
    sizes = np.bincount(partition.domain_of[partition.domain_of != UNASSIGNED])
    return int(np.argmax(sizes >= _SIZEABLE)) if len(sizes) else UNASSIGNED
