"""Results as the statements of an annotated file's record."""

from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.export.reports import named_answers
from foldlens.structure.annotation import Statement, extent


def chain_statements(analysis: ChainAnalysis) -> list[Statement]:
    partition = analysis.split.partition
    found = [Statement("residues", extent(analysis.chain)), Statement("method", analysis.method)]
    if analysis.split.confidence is not None:
        found.append(Statement("confidence", f"{analysis.split.confidence:.3f}"))
    for index, domain in enumerate(analysis.domains):
        found += domain_statements(domain, index, partition.titles[index], partition.colours[index])
    return found


def domain_statements(domain: Domain, index: int, title: str, colour: str) -> list[Statement]:
    found = [("domain", f"D{index + 1}"), ("title", title), ("colour", colour)]
    found.append(("chopping", domain.chopping))
    for scheme, answer in named_answers(domain):
        call = answer.call
        verdict = f"{call.code} probability {call.probability:.3f} {call.name}" if call else "none"
        found.append(("class", f"{scheme} {verdict}".strip()))
        found.append(("familiar", call.familiar if call else ""))
    return [Statement(item, value) for item, value in found if value]
