"""`foldlens export`: one structure to a file, or many to a folder."""

import argparse
from pathlib import Path

from foldlens.analysis.chain import ChainAnalysis
from foldlens.batch.folder_export import FolderExport
from foldlens.batch.work import Settings, analyse_item, notes_on
from foldlens.export.options import BValues, ExportOptions, Format
from foldlens.export.writing import export, export_diagram
from foldlens.inputs.items import Item, read_item
from foldlens.inputs.overwriting import check_output
from foldlens.structure.reading import Structure
from foldlens_app.cli.common import options
from foldlens_app.cli.common.running import (
    analyse_each,
    export_folder,
    gather_items,
    protect_inputs,
)
from foldlens_app.cli.common.streams import say

_MOST_DRAWN = 200
_EXTENSIONS = [each.extensions[0][1:] for each in Format]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input_arguments(parser, b_column="--input-b-column")
    options.add_model_argument(parser)
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=f"a file, whose extension gives the format: {', '.join(_EXTENSIONS)}",
    )
    add(
        "--format",
        choices=[*_EXTENSIONS, "pdb.gz", "cif.gz"],
        metavar="EXTENSION",
        help="take OUT as a folder, and write such a file there for each input",
    )
    add("--per-domain", action="store_true", help="one PDB, mmCIF or FASTA file for each domain")
    add(
        "--b-column",
        choices=[each.value for each in BValues],
        default=BValues.KEEP,
        help="write the domain's number there, or B estimated from pLDDT (default: keep)",
    )
    add("--min-plddt", type=float, default=0, metavar="X", help="trim per-domain files, e.g. at 70")
    add("--cutoff", type=float, default=7, metavar="Å", help="of GraphML's contacts (default: 7)")
    add("--heavy-atoms", action="store_true", help="GraphML's contacts are not just C-alphas'")
    add("--domain-nodes", action="store_true", help="GraphML with one node a domain")
    add("--replace-input", action="store_true", help="allow OUT to be the input itself")
    add("--segment-ids", action="store_true", help="write D1, D2… in PDB's segment-id column")
    add("--join-segments", action="store_true", help="one FASTA record for a discontinuous domain")
    add("--plddt", action="store_true", help="add a strip of pLDDT to the diagram")
    add(
        "--colour-by-name",
        action=argparse.BooleanOptionalAction,
        help="in the diagram, one colour for each kind of domain (default: for several inputs)",
    )
    options.add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    chosen = ExportOptions(
        per_domain=args.per_domain,
        b_values=BValues(args.b_column),
        min_plddt=args.min_plddt,
        heavy_atom_contacts=args.heavy_atoms,
        cutoff=args.cutoff,
        domain_nodes=args.domain_nodes,
        replace_input=args.replace_input,
        overwrite=args.overwrite,
        segment_ids=args.segment_ids,
        join_segments=args.join_segments,
        plddt=args.plddt,
        colour_by_name=args.colour_by_name,
    )
    with options.usage_errors(args):
        chosen.check(Format.of(f".{args.format}" if args.format else args.output))
    settings = Settings(args.chain, args.k, args.method, options.chosen_models(args))
    if args.format is None:
        return _export_one(args, settings, chosen)
    if args.replace_input:
        args.bad_usage("--replace-input is for one file, not for a folder")
    return export_folder(
        args, settings, FolderExport(args.output.absolute(), f".{args.format}", chosen)
    )


def _export_one(args: argparse.Namespace, settings: Settings, chosen: ExportOptions) -> int:
    item, *more = gather_items(args)
    if more and Format.of(args.output) is Format.SVG:
        return _draw_together(args, [item, *more], settings, chosen)
    if more:
        args.bad_usage(
            "several structures need a folder: add --format, as in -o FOLDER --format pdb"
        )
    protect_inputs(args, [] if args.replace_input else [item], settings)
    structure = read_item(item)
    analyses, problems = analyse_item(item, structure, settings)
    for message in (*notes_on(item), *problems):
        say(message)
    if analyses:
        written = export(structure, analyses, args.output, chosen)
        if written != [args.output]:
            say(f"Wrote {', '.join(map(str, written)) or 'nothing, as no domain is left'}.")
    return 1 if problems else 0


def _draw_together(
    args: argparse.Namespace, items: list[Item], settings: Settings, chosen: ExportOptions
) -> int:
    if len(items) > _MOST_DRAWN:
        args.bad_usage(f"a diagram holds {_MOST_DRAWN} structures: try -o FOLDER --format svg")
    protect_inputs(args, items, settings)
    check_output(args.output, overwrite=args.overwrite)
    results: list[tuple[Structure, list[ChainAnalysis]]] = []
    status = analyse_each(items, settings, lambda _, a, b: results.append((a, b)))
    if results:
        export_diagram(results, args.output, chosen)
    return status
