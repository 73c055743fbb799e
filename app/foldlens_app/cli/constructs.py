"""`foldlens constructs`: stretches of a protein to express, with their ends suggested."""

import argparse
from pathlib import Path

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.construct_facts import ConstructFacts, design_constructs
from foldlens.batch.work import Settings
from foldlens.errors import FoldlensError
from foldlens.export.constructs import constructs_table, export_constructs
from foldlens.inputs.items import Item
from foldlens.structure.reading import Structure
from foldlens_app.cli.common import options
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.running import analyse_each, gather_items, protect_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input_arguments(parser)
    add = parser.add_argument
    add(
        "--of",
        action="append",
        default=[],
        metavar="WHAT",
        help="a domain (D2), several (D1+D2) or an exact range (25-180); default: each domain",
    )
    add("--series", action="store_true", help="add a few longer and shorter ones around each")
    add("-o", "--output", type=Path, metavar="FILE", help="write a .tsv or .fasta file")
    options.add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    items, settings = gather_items(args), Settings(args.chain, args.k, args.method)
    if args.output:
        protect_inputs(args, items, settings)
    constructs: list[ConstructFacts] = []

    def design(item: Item, _: Structure, analyses: list[ChainAnalysis]) -> None:
        if args.of and len(analyses) > 1:
            raise FoldlensError(f"{item.file} has several chains: choose one with --chain.")
        for analysis in analyses:
            constructs.extend(design_constructs(analysis, item.file, args.of, args.series))

    status = analyse_each(items, settings, design)
    if not args.output:
        write_output(None, constructs_table(constructs))
    elif constructs or not status:
        export_constructs(constructs, args.output, args.overwrite)
    return status
