"""Constructs as FASTA to order from, or as a table."""

from collections.abc import Sequence
from pathlib import Path

from foldlens.analysis.construct_facts import ConstructFacts
from foldlens.base.tables import format_table
from foldlens.base.text import UniqueNames
from foldlens.errors import FoldlensError
from foldlens.export.options import Format
from foldlens.export.sequences import fasta_name, fasta_record
from foldlens.export.writing import write_content
from foldlens.inputs.overwriting import check_output
from foldlens.structure.formats import file_stem

COLUMNS = """
    file chain name range length mass pi extinction extinction_cystines exposed_area
    exposed_residues exposed_hydrophobic warnings sequence
""".split()  # noqa: SIM905


def export_constructs(
    constructs: Sequence[ConstructFacts], path: str | Path, overwrite: bool = False
) -> Path:
    """Write FASTA or a table, as the extension says."""
    form = Format.of(path)
    if form not in (Format.FASTA, Format.TSV):
        raise FoldlensError(f"Constructs are written as .fasta or .tsv, so not as {path}.")
    check_output(path, {each.file for each in constructs}, overwrite)
    write = constructs_fasta if form is Format.FASTA else constructs_table
    write_content(path, write(constructs))
    return Path(path)


def constructs_fasta(constructs: Sequence[ConstructFacts]) -> str:
    names, records = UniqueNames(), []
    for each in constructs:
        name = "_".join(filter(None, [file_stem(Path(each.file).name), each.chain, each.name]))
        about = f"{each.span} length={each.length} mass={_figure(each.mass, 1) or '?'}"
        about += f" pI={_figure(each.pi, 2) or '?'}"
        records.append(fasta_record(names.claim(fasta_name(name)), about, each.sequence))
    return "".join(records)


def constructs_table(constructs: Sequence[ConstructFacts]) -> str:
    rows = (
        [
            *(each.file, each.chain, each.name, each.span, each.length),
            *(_figure(each.mass, 1), _figure(each.pi, 2)),
            *(_figure(x, 0) for x in (each.extinction, each.extinction_cystines, each.face.area)),
            *(" ".join(each.face.residues), " ".join(each.face.hydrophobic)),
            *("; ".join(each.warnings), each.sequence),
        ]
        for each in constructs
    )
    return format_table(COLUMNS, rows)


def _figure(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"
