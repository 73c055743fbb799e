"""The one way out: the window, the command line and the API all export through here."""

import gzip
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.output import protect, write_file
from foldlens.base.tables import format_table
from foldlens.base.text import UniqueNames, one_line
from foldlens.errors import FoldlensError
from foldlens.export import reports, scripts
from foldlens.export.coordinates import CoordinateWriter, kept_rows
from foldlens.export.options import ExportOptions, Format
from foldlens.structure.reading import Structure

_DEFAULTS = ExportOptions()


class _Piece(NamedTuple):
    """One domain, and what tells it from the others in a file's name."""

    analysis: ChainAnalysis
    domain: int
    tag: str


def export(
    structure: Structure,
    analyses: Sequence[ChainAnalysis],
    path: str | Path,
    options: ExportOptions = _DEFAULTS,
) -> list[Path]:
    """Write a structure's results in the format that the path's extension names.

    Gives the files written. Each is written whole or not at all, and none is written until all
    have been made. In annotated coordinates, a chain with no analysis keeps any stored domains.
    """
    paths = targets(structure, analyses, path, options)
    _check_analyses(structure, analyses)
    _protect_inputs(structure, paths, options)
    contents = _contents(structure, analyses, Path(path), options)
    for target, content in zip(paths, contents, strict=True):
        data = content.encode(errors="replace") if isinstance(content, str) else content
        write_file(target, gzip.compress(data, 6, mtime=0) if _is_gzip(target) else data)
    return paths


def targets(
    structure: Structure,
    analyses: Sequence[ChainAnalysis],
    path: str | Path,
    options: ExportOptions = _DEFAULTS,
) -> list[Path]:
    """The files that `export` would write."""
    path, form = Path(path), Format.of(path)
    options.check(form)
    if options.per_domain:
        bare = path.with_suffix("") if _is_gzip(path) else path
        ending = path.name[len(bare.stem) :]
        pieces = _pieces(structure, analyses, options)
        return [path.with_name(f"{bare.stem}_{piece.tag}{ending}") for piece in pieces]
    if form in (Format.PYMOL, Format.CHIMERAX):
        return [scripts.coordinates_path(path), path]
    return [path]


def _contents(
    structure: Structure, analyses: Sequence[ChainAnalysis], path: Path, options: ExportOptions
) -> Sequence[str | bytes]:
    match form := Format.of(path):
        case Format.PDB | Format.MMCIF:
            writer = CoordinateWriter(structure, analyses, form, options)
            if not options.per_domain:
                return [writer.whole()]
            pieces = _pieces(structure, analyses, options)
            return [writer.domain(piece.analysis, piece.domain) for piece in pieces]
        case Format.FASTA:
            records = [_fasta(structure, each) for each in _pieces(structure, analyses, options)]
            return records if options.per_domain else ["".join(records)]
        case Format.TSV:
            return [_table([reports.report_chain(structure.path, each) for each in analyses])]
        case Format.JSON:
            chains = (reports.report_chain(structure.path, each, ranked=True) for each in analyses)
            return ["".join(reports.json_pieces(chains))]
        case Format.PYMOL | Format.CHIMERAX:
            script = scripts.pymol_script if form is Format.PYMOL else scripts.chimerax_script
            return [scripts.script_coordinates(structure), script(structure, analyses, path)]
        case Format.GRAPHML:
            from foldlens.export.graphml import graphml  # networkx and SciPy are slow to import

            return [graphml(analyses, options)]
        case Format.HTML:
            from foldlens.export.html_report import html_report

            return [html_report(structure, analyses)]


def _pieces(
    structure: Structure, analyses: Sequence[ChainAnalysis], options: ExportOptions
) -> list[_Piece]:
    names, pieces = UniqueNames(), []
    for analysis in analyses:
        chain = names.claim(re.sub("[^A-Za-z0-9]", "-", analysis.chain.key)[:40] or "unnamed")
        pieces += [
            _Piece(analysis, domain, f"{chain}_D{domain + 1}")
            for domain in range(len(analysis.domains))
            if len(kept_rows(structure, analysis, domain, options))
        ]
    return pieces


def _fasta(structure: Structure, piece: _Piece) -> str:
    analysis, domain = piece.analysis, piece.analysis.domains[piece.domain]
    partition = analysis.split.partition
    name = re.sub(r"[^\w.-]", "_", f"{structure.stem}_{piece.tag}")
    calls = [f"{each.scheme}={each.call.code}" for each in domain.answers if each.call]
    about = filter(None, [domain.chopping, *calls, partition.titles[piece.domain]])
    sequence = analysis.chain.take(partition.rows(piece.domain)).sequence
    return "\n".join([f">{name} {one_line(' '.join(about))}", *textwrap.wrap(sequence, 60), ""])


def _table(chains: list[reports.ChainReport]) -> str:
    domains = [domain for chain in chains for domain in chain["domains"]]
    models = max((len(reports.answers_in_order(each)) - 2 for each in domains), default=0)
    rows = [row for chain in chains for row in reports.classify_rows(chain, models)]
    return format_table(reports.classify_columns(models), rows)


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _check_analyses(structure: Structure, analyses: Sequence[ChainAnalysis]) -> None:
    labels = {chain.key: chain.labels for chain in structure.chains}
    for each in analyses:
        if labels.pop(each.chain.key, None) != each.chain.labels:
            raise FoldlensError(
                f"The results for {each.chain.description} are repeated, or are not those of "
                f"{structure.path}."
            )


def _protect_inputs(structure: Structure, paths: list[Path], options: ExportOptions) -> None:
    inputs = [Path(structure.path).with_name(name) for name in structure.companions]
    if not options.replace_input:
        inputs.append(Path(structure.path))
    for path in paths:
        protect(path, inputs)
