"""The actions that correct domains, and those that change how they are shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import PALETTES
from foldlens.session import DomainLook, Visibility
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.drawing import swatch
from foldlens_app.gui.common.widgets import action, plain_caption
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.editing import Editing
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import words_for
from foldlens_app.gui.inspect.model.inspection import Inspection

_COLOURS_OFFERED = 12


def declare_corrections(
    actions: Actions, state: Inspection, analysing: Analysing, editing: Editing
) -> None:
    def chosen() -> bool:
        return state.domain != UNASSIGNED

    def selected() -> bool:
        return len(state.selected_rows) > 0

    def several() -> bool:
        return state.settled.count > 1

    def compared() -> bool:
        return state.work is not None and state.work.reference is not None

    def predicted() -> bool:
        return chosen() and state.work is not None and state.work.chain.plddt is not None

    def cut_caption() -> str:
        if state.work is None or not selected():
            return "Cut Before the Selected Residue"
        residue = wording.residue_name(state.work.chain, int(state.selected_rows[0]))
        return f"Cut Before {plain_caption(residue)}"

    def list_domains(menu: QMenu, take: Callable[[int], None], without: int) -> None:
        for domain in range(state.settled.count):
            if domain != without:
                words = words_for(state, state.settled.rows(domain))
                call = [words.headline] if words and words.call else []
                caption = plain_caption(" · ".join([state.settled.name(domain), *call]))
                item = action(menu, caption, partial(take, domain))
                item.setIcon(swatch(state.colours[domain]))

    def list_assignments(menu: QMenu) -> None:
        if selected():
            list_domains(menu, editing.assign_selection, UNASSIGNED)
        else:
            menu.addAction("First drag along the sequence to select residues").setEnabled(False)

    def list_colours(menu: QMenu) -> None:
        for colour in PALETTES[state.appearance.palette][:_COLOURS_OFFERED]:
            action(menu, colour, partial(editing.recolour, colour)).setIcon(swatch(colour))

    def list_chains(menu: QMenu) -> None:
        for document in state.documents:
            for work in document.works.values():
                if work is not state.work:
                    caption = plain_caption(f"{document.name}, {work.chain.description}")
                    action(menu, caption, partial(editing.copy_to, work))

    def assign_to_new() -> None:
        editing.assign_selection(state.settled.count)

    def select_domain() -> None:
        state.select(state.sites_of(state.domain_rows))

    actions.add(
        "edit",
        Action(
            "copy",
            "&Copy Sequence",
            editing.copy_sequence,
            "Ctrl+C",
            enabled=lambda: chosen() or len(state.selection),
        ),
        Action("select_domain", "&Select Domain", select_domain, "Ctrl+A", enabled=chosen),
        Action(
            "deselect",
            "Select Nothing",
            lambda: state.select([]),
            "Esc",
            enabled=lambda: len(state.selection),
        ),
    )
    actions.add(
        "domains",
        Action(
            "auto",
            "&Automatic Number of Domains",
            lambda: analysing.split(None),
            "A",
            checked=lambda: bool(
                state.decision and state.decision.is_parsed and state.decision.k is None
            ),
        ),
        Action("more", "One Domain Mor&e", lambda: analysing.split(analysing.k + 1), "]"),
        Action(
            "fewer",
            "One Domain Fe&wer",
            lambda: analysing.split(max(1, analysing.k - 1)),
            "[",
            enabled=several,
        ),
    )
    actions.add(
        "domains",
        Action("halve", "Split in Two by Structure", analysing.halve, "S", enabled=chosen),
        Action(
            "cut",
            "Cut at the Selection",
            editing.cut_at_selection,
            "X",
            enabled=selected,
            caption=cut_caption,
        ),
        Action(
            "merge",
            "&Merge With",
            enabled=several,
            tip="Join the chosen domain with another",
            items=lambda menu: list_domains(menu, editing.merge_with, state.domain),
        ),
        Action(
            "assign",
            "Assi&gn Selection To",
            items=list_assignments,
            tip="Give the selected residues to a domain, or none",
        ),
    )
    actions.add(
        "assign",
        Action("new_domain", "A New Domain", assign_to_new, "D", enabled=selected),
        Action(
            "unassign",
            "No Domain",
            partial(editing.assign_selection, UNASSIGNED),
            "Del",
            enabled=selected,
        ),
    )
    actions.add(
        "domains",
        Action("colour", "C&olour", items=list_colours, enabled=chosen),
        Action("remove", "Remove Domain", editing.remove_domain, enabled=chosen),
        Action("trim", "&Trim by pLDDT…", editing.trim, enabled=predicted),
    )
    actions.add(
        "colour",
        Action("other_colour", "Other…", editing.ask_for_colour),
        Action("palette_colour", "As in the Palette", partial(editing.recolour, "")),
    )
    actions.add(
        "domains",
        Action(
            "to_copies",
            "Apply to All Copies",
            editing.apply_to_copies,
            "Ctrl+D",
            enabled=lambda: state.document and state.work and state.document.copies(state.work),
            tip="Give this chain’s domains, names and colours to its copies",
        ),
        Action(
            "copy_to",
            "Copy Domains To",
            items=list_chains,
            enabled=lambda: chosen() and sum(len(each.works) for each in state.documents) > 1,
        ),
        Action("reference", "Compare with a Reference"),
        last=True,
    )
    actions.add(
        "reference",
        Action("type_reference", "Type a Chopping…", editing.type_reference),
        Action("load_reference", "Load from a File…", editing.load_reference),
    )
    actions.add(
        "reference",
        Action(
            "differences", "Select the Differences", editing.select_differences, enabled=compared
        ),
        Action(
            "use_reference",
            "Use the Reference’s Domains",
            editing.adopt_reference,
            enabled=compared,
        ),
        Action(
            "no_reference", "Stop Comparing", lambda: editing.compare_with(None), enabled=compared
        ),
    )


def declare_appearance(actions: Actions, state: Inspection) -> None:
    def chosen() -> bool:
        return state.domain != UNASSIGNED

    def number() -> int:
        return state.domain_map.offsets[state.work] + state.domain if state.work else 0

    def step(by: int) -> None:
        """Through every chain's domains."""
        if count := state.domain_map.count:
            work, domain = state.domain_map.members[(number() + by) % count]
            state.choose(domain, work)

    def switch(field: str, text: str, keys: str = "", tip: str = "") -> Action:
        def is_on() -> bool:
            return bool(getattr(state.appearance, field))

        return Action(
            field, text, lambda: state.restyle(**{field: not is_on()}), keys, checked=is_on, tip=tip
        )

    def visibility(what: str) -> Visibility:
        if what == "domain":
            return state.domain_looks().get(number(), DomainLook()).visibility
        return Visibility(getattr(state.appearance, what))

    def toggle(what: str, wanted: Visibility) -> None:
        wanted = Visibility.SHOWN if visibility(what) is wanted else wanted
        if what == "domain":
            state.restyle_domain(number(), visibility=wanted)
        else:
            state.restyle(**{what: wanted})

    def fade_and_hide(
        what: str, text: str, keys: tuple[str, str], enabled: Callable[[], object]
    ) -> None:
        def declare(verb: str, wanted: Visibility, key: str) -> Action:
            return Action(
                f"{verb.lower()}_{what}",
                f"{verb} {text}",
                partial(toggle, what, wanted),
                key,
                checked=lambda: visibility(what) is wanted,
                enabled=enabled,
            )

        actions.add(
            "show",
            declare("Fade", Visibility.FADED, keys[0]),
            declare("Hide", Visibility.HIDDEN, keys[1]),
        )

    def show_everything() -> None:
        shown = Visibility.SHOWN
        state.restyle(unassigned=shown, other_chains=shown, ligands=True, domains={})

    def use_palette(name: str) -> Action:
        return Action(
            f"palette {name}",
            name,
            lambda: state.restyle(palette=name),
            checked=lambda: state.appearance.palette == name,
        )

    actions.add(
        "view",
        Action(
            "focus",
            "&Focus on Domain",
            lambda: state.focus_on_domain(state.focus is None),
            "F",
            checked=lambda: state.focus is not None,
            enabled=lambda: chosen() or state.focus is not None,
        ),
        Action("next", "Next Domain", partial(step, 1), "."),
        Action("previous", "Previous Domain", partial(step, -1), ","),
    )
    actions.add(
        "view",
        Action("show", "&Show", tip="Hide or fade parts, and choose the palette"),
        switch("labels", "Domain &Labels", "L", "Name the domains. Drag a label to move it."),
        switch(
            "network",
            "Contact &Network in 3D",
            "N",
            "Draw the contacts. Those between domains are bold.",
        ),
    )
    fade_and_hide("domain", "This Domain", ("", "H"), chosen)
    fade_and_hide(
        "other_chains",
        "Other Chains",
        ("O", "Shift+O"),
        lambda: state.document and len(state.document.works) > 1,
    )
    fade_and_hide("unassigned", "Unassigned Residues", ("", "U"), lambda: True)
    actions.add(
        "show",
        switch("ligands", "Ligands and Nucleic Acids"),
        switch("labels_give_classes", "Classes in the Labels"),
        Action("palettes", "Palette"),
    )
    actions.add("palettes", *map(use_palette, PALETTES))
    actions.add("show", Action("show_all", "Show Everything, and Put Labels Back", show_everything))
