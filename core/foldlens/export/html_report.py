"""A report in one file, with a 3D view that needs no network."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

import py3Dmol

from foldlens import __version__
from foldlens.analysis.chain import ChainAnalysis, Domain
from foldlens.base.text import counted, percent
from foldlens.classify.answer import Answer, ClassProbability, Level
from foldlens.export.diagram.figure import domain_diagram
from foldlens.export.palette import CONTEXT_COLOUR, analysis_colours
from foldlens.export.reports import named_answers
from foldlens.export.sequences import Stretch, stretches
from foldlens.export.viewer_text import PARSER_OPTIONS, chain_text, context
from foldlens.structure.gaps import find_gaps
from foldlens.structure.reading import Structure
from foldlens.structure.secondary import secondary_structure
from foldlens_resources import ROOT

_CLASSES_SHOWN = 3
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data:; style-src 'unsafe-inline'"
)
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2329; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin: 2rem 0 0 }
h3, h4 { margin: .5rem 0 .2rem } p { margin: .3rem 0 }
.quiet, th { color: #5c6670; font-weight: normal }
.view { border: 1px solid #d9dee3; border-radius: 8px; overflow: hidden; margin-top: 1rem }
.diagram svg { width: 100%; height: auto; margin-top: 1rem }
.domain { border-left: 6px solid; padding: .1rem 0 .5rem 1rem; margin: 1rem 0; break-inside: avoid }
.answers { display: grid; grid-template-columns: repeat(auto-fit, minmax(22rem, 1fr)); gap: 0 2rem }
table { border-collapse: collapse; width: 100%; font-size: 13px }
th, td { text-align: left; vertical-align: top; padding: 1px .6rem 1px 0 }
th { white-space: nowrap; width: 6rem } tbody { border-top: 1px solid #e8ebee }
.share { text-align: right; white-space: nowrap; width: 4.5rem; padding-right: .3rem;
         background: linear-gradient(90deg, #cfe2f0 var(--share), transparent 0) }
code { font-size: 13px } summary { cursor: pointer; color: #5c6670 }
"""


def html_report(structure: Structure, analyses: Sequence[ChainAnalysis]) -> str:
    name = escape(Path(structure.path).name)
    colours = analysis_colours(analyses)
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Domains of {name}</title><style>{_STYLE}</style></head>
<body><h1>Domains of {name}</h1><p class="quiet">{escape(structure.title)}</p>
<div class="view">{_view(structure, analyses, colours)}</div>
<p class="quiet">Drag to turn, scroll to zoom. Grey residues are in no domain.</p>
<div class="diagram">{domain_diagram([(structure, analyses)], plddt=True)}</div>
{"".join(map(_chain, analyses, colours, strict=True))}
<p class="quiet">Made by Foldlens {__version__}. Each call is the deepest class that can be trusted.
The view is drawn by 3Dmol.js.</p>
<details><summary>The licence of 3Dmol.js</summary><pre>{escape(_viewer_licence())}</pre></details>
</body></html>
"""


def _viewer_licence() -> str:
    return "\n".join(
        path.read_text("utf-8") for path in sorted((ROOT / "viewer").glob("*LICENSE*"))
    )


def _view(
    structure: Structure, analyses: Sequence[ChainAnalysis], colours: list[tuple[str, ...]]
) -> str:
    """py3Dmol escapes nothing, so it is given none of the user's text."""
    library = base64.b64encode((ROOT / "viewer" / "3Dmol-min.js").read_bytes()).decode()
    view = py3Dmol.view(width="100%", height=520, js=f"data:text/javascript;base64,{library}")
    by_row = {
        analysis.chain.key: [own[domain] for domain in analysis.split.partition.domain_of.tolist()]
        for analysis, own in zip(analyses, colours, strict=True)
    }
    scripts = []
    for model, chain in enumerate(structure.chains):
        scripts.append(view.startjs)  # set aside, or py3Dmol would copy it all at every call
        view.startjs = view.updatejs = ""
        view.addModel(chain_text(chain, "".join(secondary_structure(chain))), "pdb", PARSER_OPTIONS)
        style: dict[str, object] = {"color": CONTEXT_COLOUR}
        if chain.key in by_row:
            style = {"colorscheme": {"prop": "serial", "map": dict(enumerate(by_row[chain.key]))}}
        view.setStyle({"model": model}, {"cartoon": {**style, "arrows": True}})
    if text := context(structure).text:
        view.addModel(text, "pdb", PARSER_OPTIONS)
        view.setStyle({"model": -1, "hetflag": False}, {"cartoon": {"color": CONTEXT_COLOUR}})
        view.setStyle({"model": -1, "hetflag": True}, {"stick": {}, "sphere": {"scale": 0.25}})
    view.zoomTo()
    view.startjs = "".join([*scripts, view.startjs])
    return str(view.write_html())


def _chain(analysis: ChainAnalysis, colours: tuple[str, ...]) -> str:
    chain, partition = analysis.chain, analysis.split.partition
    facts = [counted(len(chain), "residue"), counted(partition.count, "domain")]
    facts.append(f"method {analysis.method}")
    if analysis.split.confidence is not None:
        facts.append(f"confidence {percent(analysis.split.confidence)}")
    if chain.problem:
        facts = [f"No domains can be found: {chain.problem}"]
    gaps = find_gaps(chain)
    domains = "".join(
        _domain(domain, colours[index], stretches(chain, partition, partition.rows(index), gaps))
        for index, domain in enumerate(analysis.domains)
    )
    heading = chain.description[0].upper() + chain.description[1:]
    heading += f": {chain.molecule}" if chain.molecule else ""
    return f'<h2>{escape(heading)}</h2><p class="quiet">{escape(" · ".join(facts))}</p>{domains}\n'


def _domain(domain: Domain, colour: str, parts: list[Stretch]) -> str:
    facts = [domain.chopping, counted(domain.residues, "residue"), domain.status]
    if domain.plddt is not None:
        facts.insert(2, f"pLDDT {domain.plddt:.0f}")
    heading = ": ".join(filter(None, [domain.name, domain.familiar]))
    letters = "".join(f"<p>{escape(x.span)} <code>{escape(x.sequence)}</code></p>" for x in parts)
    return (
        f'<section class="domain" style="border-color:{escape(colour)}"><h3>{escape(heading)} '
        f'<span class="quiet">{escape(" · ".join(filter(None, facts)))}</span></h3>'
        f'<div class="answers">{"".join(_answer(*each) for each in named_answers(domain))}</div>'
        f"<details><summary>Sequence</summary>{letters}</details></section>\n"
    )


def _answer(scheme: str, answer: Answer) -> str:
    call, official = answer.call, ""
    verdict = f"{_named(call)} ({percent(call.probability)})" if call else "no confident class"
    if answer.together_with:
        scheme += f", with {', '.join(answer.together_with)}"
    if call and call.familiar and call.name not in ("", call.familiar):
        official = f"{answer.scheme} calls it {call.name}. "
    nearest = ", ".join(f"{each.identifier} ({each.code})" for each in answer.neighbours[:3])
    notes = answer.problem or official + (f"Nearest known: {nearest}" if nearest else "")
    return (
        f"<div><h4>{escape(scheme)}: {escape(verdict)}</h4>"
        f"<table>{''.join(map(_level, answer.levels))}</table>"
        f'<p class="quiet">{escape(notes)}</p></div>'
    )


def _named(ranked: ClassProbability) -> str:
    return ", ".join(filter(None, [ranked.familiar or ranked.name, ranked.code]))


def _level(level: Level) -> str:
    shares = [(_named(each), each.probability) for each in level.classes]
    shares = sorted([*shares, ("None of the known classes", level.unknown)], key=lambda x: -x[1])
    rows = "".join(
        f"<tr><th>{'' if rank else escape(level.name)}</th><td>{escape(label)}</td>"
        f'<td class="share" style="--share:{share:.0%}">{escape(percent(share))}</td></tr>'
        for rank, (label, share) in enumerate(shares[:_CLASSES_SHOWN])
        if share >= 0.01 or not rank
    )
    return f"<tbody>{rows}</tbody>"
