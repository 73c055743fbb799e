"""The one way out: the window, the command line and the API all export through here."""

import gzip
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.output import remove_file, same_file, write_file
from foldlens.base.tables import format_table
from foldlens.classify.schemes import SCHEMES
from foldlens.errors import FoldlensError
from foldlens.export import reports, scripts, sequences
from foldlens.export.coordinates import CoordinateWriter, kept_rows
from foldlens.export.diagram.figure import Results, domain_diagram
from foldlens.export.file_names import chain_tags, check_targets, is_gzip, name_parts, outdated
from foldlens.export.options import ExportOptions, Format
from foldlens.inputs.overwriting import seal_fasta
from foldlens.structure.gaps import find_gaps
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
    Per-domain files that an earlier export left under the same name are removed.
    """
    _check_analyses(structure, analyses)
    paths = targets(structure, analyses, path, options)
    check_targets(structure, paths, options)
    contents = _contents(structure, analyses, Path(path), options)
    for target, content in zip(paths, contents, strict=True):
        write_content(target, content)
    if options.per_domain:
        for earlier in outdated(structure, analyses, Path(path), paths, options):
            remove_file(earlier)
    return paths


def export_diagram(results: Results, path: str | Path, options: ExportOptions = _DEFAULTS) -> Path:
    """Draw several structures to one scale, in one SVG file."""
    path = Path(path)
    if Format.of(path) is not Format.SVG:
        raise FoldlensError(f"A diagram is SVG, so {path} is no name for it: end it in .svg.")
    options.check(Format.SVG)
    for structure, analyses in results:
        _check_analyses(structure, analyses)
        check_targets(structure, [path], options)
    write_content(path, domain_diagram(results, options.plddt, options.colour_by_name))
    return path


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
        stem, ending = name_parts(path)
        pieces = _pieces(structure, analyses, options)
        return [path.with_name(f"{stem}_{piece.tag}{ending}") for piece in pieces]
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
                # The user's own file, annotated in place, must not pass for a mere export later.
                return [writer.whole(sealed=not same_file(path, structure.path))]
            pieces = _pieces(structure, analyses, options)
            return [writer.domain(piece.analysis, piece.domain) for piece in pieces]
        case Format.FASTA:
            records = list(_fasta_texts(structure, _pieces(structure, analyses, options), options))
            if options.per_domain:  # a later export may replace or remove these unasked
                return [seal_fasta(each.encode(errors="replace")) for each in records]
            return ["".join(records)]
        case Format.TSV:
            return [_table([reports.report_chain(structure.path, each) for each in analyses])]
        case Format.JSON:
            chains = reports.report_structure(structure.path, structure, analyses, ranked=True)
            return ["".join(reports.json_pieces(chains))]
        case Format.PYMOL | Format.CHIMERAX:
            script = scripts.pymol_script if form is Format.PYMOL else scripts.chimerax_script
            return [scripts.script_coordinates(structure), script(structure, analyses, path)]
        case Format.GRAPHML:
            from foldlens.export.graphml import graphml  # SciPy is slow to import

            return [graphml(structure, analyses, options)]
        case Format.SVG:
            return [domain_diagram([(structure, analyses)], options.plddt, options.colour_by_name)]
        case Format.HTML:
            from foldlens.export.html_report import html_report

            return [html_report(structure, analyses)]


def _pieces(
    structure: Structure, analyses: Sequence[ChainAnalysis], options: ExportOptions
) -> list[_Piece]:
    tags, pieces = chain_tags(structure), []
    for analysis in analyses:
        key = analysis.chain.key
        pieces += [
            _Piece(analysis, domain, f"{tags[key]}_D{domain + 1}")
            for domain in range(len(analysis.domains))
            if (options.only is None or (key, domain) in options.only)
            and len(kept_rows(structure, analysis, domain, options))
        ]
    return pieces


def _fasta_texts(
    structure: Structure, pieces: list[_Piece], options: ExportOptions
) -> Iterator[str]:
    for analysis, own in groupby(pieces, key=lambda piece: piece.analysis):
        chain, partition = analysis.chain, analysis.split.partition
        gaps = find_gaps(chain)
        for _, index, tag in own:
            parts = sequences.stretches(chain, partition, partition.rows(index), gaps)
            answers = reports.named_answers(analysis.domains[index])
            calls = [f"{scheme}={each.call.code}" for scheme, each in answers if each.call]
            yield sequences.fasta(
                f"{structure.stem}_{tag}",
                [sequences.joined(parts)] if options.join_segments else parts,
                " ".join([*calls, partition.titles[index]]).strip(),
            )


def _table(chains: list[reports.ChainReport]) -> str:
    domains = [domain for chain in chains for domain in chain["domains"]]
    models = max(
        (len(reports.answers_in_order(each)) - len(SCHEMES) for each in domains), default=0
    )
    rows = [row for chain in chains for row in reports.classify_rows(chain, models)]
    return format_table(reports.classify_columns(models), rows)


def write_content(path: str | Path, content: str | bytes) -> None:
    """Compressed, if the name asks for that."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    write_file(path, gzip.compress(data, 6, mtime=0) if is_gzip(Path(path)) else data)


def _check_analyses(structure: Structure, analyses: Sequence[ChainAnalysis]) -> None:
    labels = {chain.key: chain.labels for chain in structure.chains}
    for each in analyses:
        if labels.pop(each.chain.key, None) != each.chain.labels:
            raise FoldlensError(
                f"The results for {each.chain.description} are repeated, or are not those of "
                f"{structure.path}."
            )
