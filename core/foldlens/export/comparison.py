"""A comparison's table, its alignment, and the superposed coordinates."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from gemmi import cif

from foldlens import __version__
from foldlens.analysis.comparison import ChainPair, Comparison
from foldlens.analysis.pairing import ChainDomain, DomainPair
from foldlens.base.arrays import Floats, Indices
from foldlens.base.tables import format_table
from foldlens.base.text import ascii_word, file_word
from foldlens.errors import FoldlensError
from foldlens.export.atoms import AtomMap, members
from foldlens.export.chain_names import distinct_names, pdb_names
from foldlens.export.conversion import Converter
from foldlens.export.coordinates import annotated_document
from foldlens.export.options import Format
from foldlens.export.writing import write_content
from foldlens.inputs.overwriting import check_output
from foldlens.search.sequence_alignment import GAP, with_gaps
from foldlens.structure import annotation
from foldlens.structure.annotation import Annotation, Statement
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import BColumn
from foldlens.structure.reading import Structure, parse_structure

COMPARISON_COLUMNS = (
    *("chain", "domain", "target_chain", "target_domain"),
    *("tm_score", "target_tm_score", "rmsd", "aligned", "identity", "rotation"),
    *("shift", "chopping", "target_chopping", "reference", "axis_point", "axis_direction", "slide"),
)
RESIDUE_COLUMNS = (
    *("chain", "residue", "amino_acid"),
    *("target_chain", "target_residue", "target_amino_acid", "deviation"),
)
COORDINATE_FORMATS = (Format.MMCIF, Format.PDB)
ALIGNMENT_FORMATS = (Format.FASTA, Format.TSV)
_WIDTH = 60  # columns of an alignment


def comparison_table(comparison: Comparison, unpaired: bool = False) -> str:
    """A row for each pair of domains; on request, then one for each domain that has no partner."""
    rows = [_pair_cells(comparison, pair) for pair in comparison.pairs]
    if unpaired:
        rows += [_domain_cells(each, "") for each in comparison.unpaired]
        rows += [_domain_cells(each, "target_") for each in comparison.target_unpaired]
    return format_table(COMPARISON_COLUMNS, (map(row.get, COMPARISON_COLUMNS) for row in rows))


def _domain_cells(domain: ChainDomain, prefix: str) -> dict[str, object]:
    cells = {"chain": domain.chain.name, "domain": domain.name, "chopping": domain.chopping}
    return {prefix + column: value for column, value in cells.items()}


def _pair_cells(comparison: Comparison, pair: DomainPair) -> dict[str, object]:
    fit, movement, reference = pair.fit, comparison.movement(pair), comparison.reference
    name = "whole" if reference is comparison.whole else reference.query.name
    cells = _domain_cells(pair.query, "") | _domain_cells(pair.target, "target_")
    cells |= {
        "tm_score": f"{fit.tm_score:.4f}",
        "target_tm_score": f"{fit.target_tm_score:.4f}",
        "rmsd": f"{fit.rmsd:.2f}",
        "aligned": len(fit.pairs),
        "identity": f"{fit.identity:.3f}",
        "rotation": f"{movement.rotation:.1f}",
        "shift": f"{movement.shift:.2f}",
        "reference": f"{reference.query.chain.key}:{name}".removeprefix(":"),
    }
    if movement.has_axis:
        cells["axis_point"] = "({:.2f}, {:.2f}, {:.2f})".format(*movement.hinge.point)
        cells["axis_direction"] = "({:.4f}, {:.4f}, {:.4f})".format(*movement.hinge.direction)
        cells["slide"] = f"{movement.hinge.slide:z.2f}"
    return cells


def format_of(path: str | Path, forms: Sequence[Format]) -> Format:
    """Which of `forms` a name asks for."""
    name = Path(path).name.lower().removesuffix(".gz")
    for form in forms:
        if name.endswith(form.extensions):
            return form
    endings = " or ".join(each.extensions[0] for each in forms)
    raise FoldlensError(f"The name {path} does not tell the format: end it in {endings}.")


def _checked(
    path: str | Path, forms: Sequence[Format], inputs: Sequence[Structure], overwrite: bool
) -> Format:
    """The format, if the file may be written."""
    form, paths = format_of(path, forms), [(Path(x.path), x.companions) for x in inputs]
    files = [x for model, names in paths for x in (model, *(model.parent / n for n in names))]
    check_output(path, files, overwrite, form.has_coordinates)
    return form


def export_table(comparison: Comparison, path: str | Path, overwrite: bool = False) -> None:
    """The table, with the unpaired domains."""
    _checked(path, [Format.TSV], (comparison.query, comparison.target), overwrite)
    write_content(path, comparison_table(comparison, unpaired=True))


def export_alignment(comparison: Comparison, path: str | Path, overwrite: bool = False) -> None:
    """Aligned FASTA, two records at a time; or a table of the paired residues."""
    query, target = comparison.query, comparison.target
    if _checked(path, ALIGNMENT_FORMATS, (query, target), overwrite) is Format.TSV:
        rows = (row for each in comparison.chains for row in _residue_rows(comparison, each))
        text = format_table(RESIDUE_COLUMNS, rows)
    else:
        names = query.stem, target.stem + "_2" * (query.stem == target.stem)
        text = "".join(x for each in comparison.chains for x in _fasta(comparison, each, names))
    write_content(path, text)


def export_pair(
    titles: Sequence[str],
    sequences: Sequence[str],
    pairs: Indices,
    query: Structure,
    path: str | Path,
    overwrite: bool = False,
) -> None:
    """A domain's alignment with a hit, as aligned FASTA."""
    _checked(path, [Format.FASTA], [query], overwrite)
    write_content(path, "".join(aligned_fasta(titles, sequences, pairs)))


def _residue_rows(comparison: Comparison, chains: ChainPair) -> Iterator[list[object]]:
    def cells(chain: Chain, row: int) -> list[object]:
        return [chain.name, chain.label(row), chain.sequence[row]]

    for (a, b), distance in zip(chains.rows.tolist(), comparison.deviations(chains), strict=True):
        yield [*cells(chains.query, a), *cells(chains.target, b), f"{distance:.2f}"]


def _fasta(comparison: Comparison, chains: ChainPair, names: tuple[str, str]) -> Iterator[str]:
    """The chains end to end, or domain by domain where those come in another order."""
    both = chains.query, chains.target
    if (np.diff(chains.rows[:, 1]) > 0).all():
        titles = [f"{name}_{chain.key}" for name, chain in zip(names, both, strict=True)]
        yield from aligned_fasta(titles, [chain.sequence for chain in both], chains.rows)
        return
    for pair in comparison.pairs:
        if (pair.query.chain, pair.target.chain) == both:
            domains = list(zip(names, (pair.query, pair.target), strict=True))
            titles = [f"{name}_{x.chain.key}_D{x.number + 1}" for name, x in domains]
            yield from aligned_fasta(titles, [x.sequence for _, x in domains], pair.fit.pairs)


def aligned_fasta(titles: Sequence[str], sequences: Sequence[str], pairs: Indices) -> Iterator[str]:
    """Two records of equal length."""
    columns = with_gaps(pairs, (len(sequences[0]), len(sequences[1])))
    for title, sequence, rows in zip(titles, sequences, columns.T.tolist(), strict=True):
        lines = textwrap.wrap(_gapped(sequence, rows), _WIDTH, break_on_hyphens=False)
        yield "\n".join([f">{ascii_word(title.removesuffix('_'))}", *lines, ""])


def alignment_text(titles: Sequence[str], query: Chain, target: Chain | str, pairs: Indices) -> str:
    """For reading: blocks of 60 columns, each line with the label of its first residue.

    A target that is only a sequence is counted from 1.
    """
    sequences = query.sequence, target if isinstance(target, str) else target.sequence
    counted = [str(row + 1) for row in range(len(sequences[1]))]
    labels = query.labels, counted if isinstance(target, str) else target.labels
    columns, width, lines = with_gaps(pairs, (len(query), len(counted))), max(map(len, titles)), []
    for start in range(0, len(columns), _WIDTH):
        block = columns[start : start + _WIDTH].T.tolist()
        ours, theirs = map(_gapped, sequences, block, strict=True)
        firsts = [
            next((each[row] for row in rows if row != GAP), "")
            for each, rows in zip(labels, block, strict=True)
        ]
        marks = "".join(
            " " if "-" in (a, b) else "|" if a == b != "X" else "·"
            for a, b in zip(ours, theirs, strict=True)
        )
        parts = (titles[0], firsts[0], ours), ("", "", marks), (titles[1], firsts[1], theirs)
        lines += [*(f"{title:{width}} {first:>6} {text}" for title, first, text in parts), ""]
    return "\n".join(lines)


def _gapped(sequence: str, rows: Sequence[int]) -> str:
    return "".join("-" if row == GAP else sequence[row] for row in rows)


def export_superposed(
    target: Structure,
    motion: Floats,
    query: Structure,
    path: str | Path,
    overwrite: bool = False,
    part: Chain | None = None,
) -> None:
    """The target's model with its ligands, or only a part of a chain, in the query's frame."""
    form = _checked(path, COORDINATE_FORMATS, (query, target), overwrite)
    in_model = np.flatnonzero(target.source.records.model == target.model)
    kept = in_model if part is None else members(part)[0]
    notes = [f"Superposed on {Path(query.path).name}"]
    notes += [annotation.IS_PLDDT] * (target.b_column is BColumn.PLDDT)
    header = [annotation.UNSEALED, Statement("version", __version__)]
    record = Annotation([*header, *(Statement("note", note) for note in notes)])
    names = distinct_names(target, one_model=True) if form is Format.MMCIF else pdb_names(target)
    converter = Converter(AtomMap(target), None if part else names, motion)
    if form is Format.MMCIF:
        write_content(path, annotated_document(converter.mmcif(kept), record))
    else:
        lines = [*annotation.remark_lines(record), converter.pdb(kept)]
        write_content(path, annotation.seal(b"\n".join(lines)))


def trace_structure(chain: Chain, name: str) -> Structure:
    """C-alphas that came from no file, such as a library's, as a structure that can be written."""
    block, count = cif.Block("trace"), len(chain)
    columns = {
        "label_atom_id": ["CA"] * count,
        "type_symbol": ["C"] * count,
        "label_comp_id": chain.residue_names.tolist(),
        "auth_asym_id": [chain.name or "A"] * count,
        "auth_seq_id": chain.numbers.tolist(),
        "pdbx_PDB_ins_code": [code or None for code in chain.insertion_codes.tolist()],
    }
    columns |= {
        f"Cartn_{axis}": each.tolist() for axis, each in zip("xyz", chain.ca.T, strict=True)
    }
    block.set_mmcif_category("_atom_site.", {"group_PDB": ["ATOM"] * count, **columns})
    return parse_structure(block.as_string().encode(), file_word(name), literal=True)
