"""From an item's analyses to the rows of a BatchTable."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.analysis.novelty import has_fold, packing
from foldlens.base.tables import format_row
from foldlens.base.text import one_line
from foldlens.batch.indexing import provenance, recipe_of
from foldlens.batch.table import CALLS, BatchTable, Cells, ClassNames, NewRows
from foldlens.batch.work import ItemResult, Settings
from foldlens.classify.answer import Answer
from foldlens.classify.schemes import SCHEMES
from foldlens.export import reports
from foldlens.inputs.items import Item
from foldlens.search.library import DomainRecord, Library, can_encode
from foldlens.structure.chain import Chain, StoredDomains
from foldlens.structure.reading import Structure

UNNAMED = "?"
"""In an architecture, a domain with no fold."""


@dataclass(frozen=True)
class RowsJob:
    recipe: str

    def __call__(self, item: Item, structure: Structure, analyses: Sequence[ChainAnalysis]) -> Any:
        names: ClassNames = {}
        rows, shapes = [], list[tuple[DomainRecord, Chain]]()
        origin = provenance(item, self.recipe)
        for analysis in analyses:
            chain, shared = analysis.chain, _chain_cells(structure, analysis)
            if not analysis.domains:
                rows.append(shared)
            for place, domain in enumerate(analysis.domains):
                cells = shared | _domain_cells(domain, names) | {"place": place}
                if can_encode(domain.residues):
                    piece = chain.take(analysis.split.partition.rows(place))
                    cells |= {"entry": len(shapes), "packing": packing(piece.ca)}
                    where = item.file, chain.name, domain.name, domain.chopping, chain.key
                    shapes.append((DomainRecord(*where, domain.familiar, **origin), piece))
                rows.append(cells)
        return {"rows": rows, "names": names, "shapes": dict(Library.of(shapes).arrays)}


def giving_rows(settings: Settings) -> Settings:
    return replace(settings, job=RowsJob(recipe_of(settings)))


def headers(settings: Settings) -> dict[str, list[str]]:
    """Of the two columns that hold a row as the commands write it."""
    return {
        "domain_line": list(reports.classify_columns(len(settings.models) - 1)),
        "chain_line": list(reports.DOMAINS_COLUMNS),
    }


def new_rows(number: int, item: Item, result: ItemResult, settings: Settings) -> NewRows:
    """Of the item at a place in its batch, from a run that was `giving_rows`."""
    name = Path(item.file).name or item.file
    shared = {"item": number, "file": one_line(str(PurePosixPath(item.name).parent / name))}
    problems = [
        shared | {"problem": one_line(each.removeprefix(f"{item.file}: ").replace(item.file, name))}
        for each in result.problems
    ]
    if result.data is None:
        return NewRows(problems)
    lines = []
    for report in result.chains:
        chain = shared | {"chain_line": format_row(reports.domains_row(report))}
        domains = reports.classify_rows(report, len(settings.models) - 1)
        lines += [chain | {"domain_line": format_row(each)} for each in domains] or [chain]
    rows = [cells | more for cells, more in zip(result.data["rows"], lines, strict=True)]
    return NewRows(rows + problems, result.data["names"], [Library(result.data["shapes"])])


def record_of(analysis: ChainAnalysis) -> StoredDomains:
    partition, confidence = analysis.split.partition, analysis.split.confidence
    confidence = None if confidence is None else float(confidence)
    return StoredDomains(
        analysis.chopping, partition.titles, analysis.method, confidence, partition.colours
    )


def stored_as_text(stored: StoredDomains) -> str:
    values = stored.chopping, stored.titles, stored.method, stored.confidence, stored.colours
    return json.dumps(values)


def stored_from_text(text: str) -> StoredDomains:
    chopping, titles, method, confidence, colours = json.loads(text)
    return StoredDomains(chopping, tuple(titles), method, confidence, tuple(colours))


def domains_in(table: BatchTable, item: int) -> tuple[tuple[str, StoredDomains], ...]:
    """Those of an item's chains, as `Item.domains` takes them."""
    rows = np.flatnonzero((table["item"] == item) & (table["stored"] > 0))
    texts = dict(zip(table.texts("chain", rows), table.texts("stored", rows), strict=True))
    return tuple((key, stored_from_text(text)) for key, text in texts.items())


def beads(architecture: str) -> list[tuple[str, int]]:
    """Each run of domains of one name, with its length."""
    names = architecture.split("\t") if architecture else []
    return [(name, len(list(run))) for name, run in groupby(names)]


def _chain_cells(structure: Structure, analysis: ChainAnalysis) -> Cells:
    chain, stored = analysis.chain, record_of(analysis)
    names = (each.familiar if has_fold(each) else UNNAMED for each in analysis.domains)
    return {
        "protein": one_line(chain.molecule or structure.title),
        "chain": chain.key,
        "architecture": "\t".join(map(one_line, names)),
        "stored": stored_as_text(stored),
        "chain_residues": len(chain),
        "chain_plddt": None if chain.plddt is None else round(float(np.mean(chain.plddt)), 1),
        "domains": len(analysis.domains),
        "confidence": _rounded(stored.confidence),
    }


def _domain_cells(domain: Domain, names: ClassNames) -> Cells:
    shipped = [domain.answer(scheme.name) for scheme in SCHEMES]
    own = [each for each in domain.answers if all(each is not other for other in shipped)]
    lead = domain.lead
    cells = {
        "domain": one_line(domain.name),
        "chopping": domain.chopping,
        "first": int(re.findall(r"-?\d+", domain.chopping)[0]),
        "residues": domain.residues,
        "plddt": None if domain.plddt is None else round(domain.plddt, 1),
        "name": one_line(domain.familiar),
        "probability": _rounded(lead.call.probability) if lead and lead.call else None,
        "status": str(domain.status),
    }
    for column, answer in zip(CALLS, [*shipped, *own], strict=False):
        call = answer and answer.call
        cells[column] = one_line(call.code) if call else ""
        cells[f"{column}_probability"] = _rounded(call.probability) if call else None
    lineage = {
        code: both for each in filter(None, shipped) for code, both in _lineage(each).items()
    }
    names.update(lineage)
    cells["lineage"] = "\t".join(dict.fromkeys(familiar for familiar, _ in lineage.values()))
    neighbours = [each for answer in filter(None, shipped) for each in answer.neighbours]
    if best := max(neighbours, key=lambda each: each.score, default=None):
        cells["hit"] = one_line(f"{best.identifier}  {best.familiar or best.name}").strip()
        cells["score"] = _rounded(best.score)
    return cells


def _lineage(answer: Answer) -> ClassNames:
    """The call and the classes above it."""
    path = f"{answer.call.code}." if answer.call else ""
    classes = (each for level in answer.levels for each in level.classes)
    return {
        each.code: [one_line(each.familiar or each.name), one_line(each.name)]
        for each in classes
        if path.startswith(f"{each.code}.")
    }


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(float(share), 3)
