"""Results as plain data, and the tables and JSON that are made from it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, TypedDict

import numpy as np

from foldlens import __version__
from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.base.text import UniqueNames
from foldlens.classify.answer import Answer, ClassProbability
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.chopping import format_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.export.options import ExportOptions
from foldlens.structure.reading import Structure

JSON_FORMAT_VERSION = 1
DOMAINS_COLUMNS = (
    "file",
    "chain",
    "residues",
    "domains",
    "chopping",
    "confidence",
    "chain_key",
    "b_column",
    "pae",
)
_SCHEME_COLUMNS = ("", "_name", "_probability", "_best")
_LAST_COLUMNS = ("residues", "chain_key", "name", "plddt", "status")
_MODEL_COLUMNS = ("", "_probability", "_best")


class ClassReport(TypedDict):
    familiar: str
    code: str
    name: str
    probability: float


class AnswerReport(TypedDict, total=False):
    scheme: str
    model: str
    call: ClassReport | None
    lineage: dict[str, str]
    """The names of the call and of the classes above it, by code."""
    best: ClassReport | None
    status: str
    together_with: list[str]
    levels: list[dict[str, Any]]
    neighbours: list[dict[str, Any]]


class DomainReport(TypedDict):
    domain: str
    name: str
    """The familiar name of its class."""
    chopping: str
    residues: int
    plddt: float | None
    status: str
    colour: str
    """Its own, or empty for the palette's."""
    classes: list[AnswerReport]


class ChainReport(TypedDict):
    file: str
    chain: str
    chain_key: str
    residues: int
    method: str
    chopping: str
    confidence: float | None
    b_column: str
    """What the file's B column was taken for."""
    pae: str
    """Where the PAE came from, if there is any."""
    domains: list[DomainReport]


def report_structure(
    file: str,
    structure: Structure,
    analyses: Sequence[ChainAnalysis],
    ranked: bool = False,
    min_plddt: float = 0,
) -> list[ChainReport]:
    """Each chain's report, with what was read. `min_plddt` trims a prediction's choppings."""
    reports = [report_chain(file, each, ranked) for each in analyses]
    for report, analysis in zip(reports, analyses, strict=True):
        report["b_column"], report["pae"] = str(structure.b_column), structure.pae_source
        if min_plddt and analysis.chain.plddt is not None:
            report["domains"] = list(_trimmed(report, structure, analysis, min_plddt))
            report["chopping"] = ",".join(each["chopping"] for each in report["domains"])
    return reports


def _trimmed(
    report: ChainReport, structure: Structure, analysis: ChainAnalysis, min_plddt: float
) -> Iterator[DomainReport]:
    """What trimmed per-domain files would hold. Classes stay those of the whole domains."""
    from foldlens.export.coordinates import kept_rows  # the writers are slow to import

    chain, options = analysis.chain, ExportOptions(min_plddt=min_plddt)
    assert chain.plddt is not None
    for place, domain in enumerate(report["domains"]):
        if len(rows := kept_rows(structure, analysis, place, options)):
            domain_of = np.full(len(chain), UNASSIGNED)
            domain_of[rows] = 0
            yield {
                **domain,
                "chopping": format_chopping(Partition(domain_of), chain),
                "residues": len(rows),
                "plddt": round(float(chain.plddt[rows].mean()), 2),
            }


def report_chain(file: str, analysis: ChainAnalysis, ranked: bool = False) -> ChainReport:
    """`ranked` adds the likeliest classes at every level, and the neighbours."""
    confidence = analysis.split.confidence
    return {
        "file": file,
        "chain": analysis.chain.name,
        "chain_key": analysis.chain.key,
        "residues": len(analysis.chain),
        "method": analysis.method,
        "chopping": analysis.chopping,
        "confidence": None if confidence is None else float(confidence),
        "b_column": "",
        "pae": "",
        "domains": [
            {
                "domain": domain.name,
                "name": domain.familiar,
                "chopping": domain.chopping,
                "residues": domain.residues,
                "plddt": None if domain.plddt is None else round(domain.plddt, 2),
                "status": str(domain.status),
                "colour": colour,
                "classes": [_report_answer(answer, ranked) for answer in domain.answers],
            }
            for domain, colour in zip(
                analysis.domains, analysis.split.partition.colours, strict=True
            )
        ],
    }


def domains_row(report: ChainReport) -> list[object]:
    """A chain's one row under DOMAINS_COLUMNS."""
    cells = {
        **report,
        "domains": len(report["domains"]),
        "confidence": _share(report["confidence"]),
    }
    return [cells[column] for column in DOMAINS_COLUMNS]


def classify_columns(models: int) -> list[str]:
    """The columns for CATH, SCOPe and that many further models."""
    schemes = [scheme.key + ending for scheme in SCHEMES for ending in _SCHEME_COLUMNS]
    names = ["model" + (str(index + 1) if index else "") for index in range(models)]
    further = [name + ending for name in names for ending in _MODEL_COLUMNS]
    return ["file", "chain", "domain", "chopping", *schemes, *further, *_LAST_COLUMNS]


def classify_rows(report: ChainReport, models: int) -> list[list[object]]:
    """A row for each domain, under `classify_columns(models)`."""
    rows = []
    for domain in report["domains"]:
        row: list[object] = [report["file"], report["chain"], domain["domain"], domain["chopping"]]
        for place, answer in enumerate(answers_in_order(domain, models)):
            call, best = answer.get("call"), answer.get("best")
            code, name = (call["code"], call["name"]) if call else ("", "")
            row += [code, name] if place < len(SCHEMES) else [code]
            row += [_share(call["probability"] if call else None), best["code"] if best else ""]
        plddt = "" if domain["plddt"] is None else f"{domain['plddt']:.1f}"
        row += [domain["residues"], report["chain_key"], domain["name"], plddt, domain["status"]]
        rows.append(row)
    return rows


def answers_in_order(domain: DomainReport, models: int = 0) -> list[AnswerReport]:
    """CATH's answer, SCOPe's, then at least `models` others, with {} for any that is missing."""
    others = list(domain["classes"])
    ordered: list[AnswerReport] = []
    for scheme in SCHEMES:
        first = next((at for at, x in enumerate(others) if x["scheme"] == scheme.name), None)
        ordered.append({} if first is None else others.pop(first))
    return [*ordered, *others, *(AnswerReport() for _ in range(models - len(others)))]


def named_answers(domain: Domain) -> list[tuple[str, Answer]]:
    """Each answer under a name of its own: its scheme, led by its model if the scheme is taken."""
    names, seen, named = UniqueNames(), set(), []
    for answer in domain.answers:
        model = f"{answer.model or 'model'}:" if answer.scheme in seen else ""
        named.append((names.claim(model + answer.scheme), answer))
        seen.add(answer.scheme)
    return named


def json_pieces(reports: Iterable[ChainReport]) -> Iterator[str]:
    """One JSON document, a line for each chain, so that it can be written as results arrive."""
    yield f'{{"format": {JSON_FORMAT_VERSION}, "foldlens": "{__version__}", "chains": ['
    for index, report in enumerate(reports):
        yield ("," if index else "") + "\n" + json.dumps(report)
    yield "\n]}\n"


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _report_answer(answer: Answer, ranked: bool) -> AnswerReport:
    path = f"{answer.call.code}." if answer.call else ""
    classes = (each for level in answer.levels for each in level.classes)
    report: AnswerReport = {
        "scheme": answer.scheme,
        "model": answer.model,
        "call": _report_class(answer.call) if answer.call else None,
        "lineage": {each.code: each.name for each in classes if path.startswith(f"{each.code}.")},
        "best": _report_class(answer.best) if answer.best else None,
        "status": str(answer.status),
        "together_with": list(answer.together_with),
    }
    if ranked:
        report["levels"] = [
            {
                "name": level.name,
                "classes": [_report_class(each) for each in level.classes],
                "unknown": float(level.unknown),
            }
            for level in answer.levels
        ]
        report["neighbours"] = [
            {**asdict(each), "score": float(each.score)} for each in answer.neighbours
        ]
    return report


def _report_class(ranked: ClassProbability) -> ClassReport:
    return {
        "familiar": ranked.familiar,
        "code": ranked.code,
        "name": ranked.name,
        "probability": float(ranked.probability),
    }
