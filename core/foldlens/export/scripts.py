"""PyMOL and ChimeraX scripts that colour a structure by domain.

A script loads a copy of the coordinates that is written beside it, since the input may be in an
archive, or in a dialect that the viewer misreads. No command holds a word of the user's text
other than letters and digits.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from foldlens import __version__
from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.arrays import Indices
from foldlens.base.text import UniqueNames, ascii_word, file_word
from foldlens.export.atoms import AtomMap
from foldlens.export.chain_names import names_in_use
from foldlens.export.conversion import Converter
from foldlens.export.coordinates import annotated_document
from foldlens.export.palette import CONTEXT_COLOUR, UNASSIGNED_COLOUR, analysis_colours
from foldlens.export.reports import named_answers
from foldlens.structure.annotation import UNSEALED, Annotation
from foldlens.structure.chain import Chain
from foldlens.structure.reading import Structure


@dataclass(frozen=True)
class _Selection:
    name: str
    chain: str
    spans: list[tuple[str, ...]]
    """Each is one label, or a first and a last."""
    colour: str
    comment: str


def coordinates_path(script: Path) -> Path:
    """Where a script's coordinates go."""
    return script.with_name(f"{file_word(script.name)}.cif")


def script_coordinates(structure: Structure) -> bytes:
    """The model on show, with each protein chain under a name that a script can select."""
    shown = np.flatnonzero(structure.source.records.model == structure.model)
    atoms = AtomMap(structure)
    converter = Converter(atoms, list(_chain_names(structure).values()), anisotropic=False)
    return annotated_document(converter.mmcif(shown, atoms.outside_plddt()), Annotation([UNSEALED]))


def pymol_script(structure: Structure, analyses: Sequence[ChainAnalysis], path: Path) -> str:
    name = _model_name(structure)
    beside = f"os.path.join(os.path.dirname(pymol.__script__), {coordinates_path(path).name!a})"
    lines = [
        *_preamble(structure),
        "import os, pymol",
        f"delete {name}",
        f"cmd.load({beside}, '{name}')",
        f"hide everything, {name}",
        f"show cartoon, {name}",
        f"show sticks, {name} and organic",
        f"show spheres, {name} and inorganic",
        f"color 0x{CONTEXT_COLOUR[1:]}, {name}",
    ]
    names = _chain_names(structure)
    for chain in structure.chains:
        if len(chain.atoms.rows) < 2 * len(chain):
            lines.append(f"set cartoon_trace_atoms, 1, {name} and chain {names[chain.key]}")
    for each in _selections(structure, analyses):
        # PyMOL reads a bare minus sign as a range.
        spans = "+".join("-".join(end.replace("-", r"\-") for end in span) for span in each.spans)
        atoms = f"{name} and chain {each.chain} and resi {spans} and not solvent"
        lines += ["", f"# {each.comment}", f"select {each.name}, {atoms}"]
        lines.append(f"color 0x{each.colour[1:]}, {each.name}")
    return "\n".join([*lines, "", "deselect", f"orient {name} and not solvent", ""])


def chimerax_script(structure: Structure, analyses: Sequence[ChainAnalysis], path: Path) -> str:
    name = _model_name(structure)
    lines = [
        *_preamble(structure),
        f'open "./{coordinates_path(path).name}" name {name}',
        f'name frozen foldlens_model ##name="{name}"',
        "hide foldlens_model & (protein | solvent) atoms",
        "cartoon foldlens_model",
        f"color foldlens_model {CONTEXT_COLOUR}",
    ]
    for each in _selections(structure, analyses):
        spans = ",".join("-".join(span) for span in each.spans)
        atoms = f"foldlens_model & /{each.chain}:{spans} & ~solvent"
        lines += ["", f"# {each.comment}", f"name frozen {each.name} {atoms}"]
        lines.append(f"color {each.name} {each.colour}")
    return "\n".join([*lines, "", "view foldlens_model", ""])


def _model_name(structure: Structure) -> str:
    """The prefix keeps it from being one of the viewer's own words."""
    return "fl_" + ascii_word(structure.stem)


def _preamble(structure: Structure) -> list[str]:
    lines = [f"# Domains of {_comment(structure.stem)}, from Foldlens {__version__}"]
    for chain, name in zip(structure.chains, _chain_names(structure).values(), strict=True):
        if name != chain.name:
            lines.append(f"# Here {_comment(chain.description)} is called {name}")
    return lines


def _chain_names(structure: Structure) -> dict[str, str]:
    """By key. A name that is blank, shared or not plain gives way to X1, X2…"""
    taken = names_in_use(structure)
    spare = (name for number in count(1) if (name := f"X{number}") not in taken)
    return {
        chain.key: chain.key if re.fullmatch("[A-Za-z0-9]{1,8}", chain.key) else next(spare)
        for chain in structure.chains
    }


def _selections(structure: Structure, analyses: Sequence[ChainAnalysis]) -> Iterator[_Selection]:
    chain_names, unique = _chain_names(structure), UniqueNames()
    for analysis, colours in zip(analyses, analysis_colours(analyses), strict=True):
        chain, partition = analysis.chain, analysis.split.partition
        chain_name = chain_names[chain.key]
        groups = [(-1, "unassigned", UNASSIGNED_COLOUR, "In no domain")]
        for index, domain in enumerate(analysis.domains):
            calls = [
                f"{each.call.familiar or each.call.name} - {scheme} {each.call.code}"
                for scheme, each in named_answers(domain)
                if each.call
            ]
            comment = ", ".join([f"{domain.name}: {domain.chopping}", *calls])
            groups.append((index, ascii_word(domain.name), colours[index], _comment(comment)))
        for index, name, colour, comment in groups:
            if len(rows := partition.rows(index)):
                name = unique.claim(f"chain{chain_name}_{name}").replace("-", "_")
                yield _Selection(name, chain_name, _spans(chain, rows), colour, comment)


def _spans(chain: Chain, rows: Indices) -> list[tuple[str, ...]]:
    """Viewers take a range by number, not in file order, so insertion codes are spelled out."""
    coded = set(chain.numbers[chain.insertion_codes != ""].tolist())
    runs: list[list[int]] = []
    for row in rows.tolist():
        number = int(chain.numbers[row])
        follows = bool(runs) and chain.numbers[runs[-1][-1]] == number - 1
        if follows and not coded & {number - 1, number}:
            runs[-1][1:] = [row]
        else:
            runs.append([row])
    return [tuple(re.sub(r"[^A-Za-z0-9-]", "", chain.label(row)) for row in run) for run in runs]


def _comment(text: str) -> str:
    """PyMOL runs what follows a semicolon even in a comment, and a backslash joins lines."""
    return re.sub(r"[^A-Za-z0-9.,:/_+#-]+", " ", text).strip()
