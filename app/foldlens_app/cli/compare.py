"""`foldlens compare`: a row for each pair of matching domains of two structures."""

import argparse
from dataclasses import replace
from pathlib import Path

from foldlens.analysis.chain import WHOLE
from foldlens.analysis.comparison import Comparison, compare_structures
from foldlens.analysis.structure import analyse_structure
from foldlens.domains.methods import METHODS
from foldlens.export import comparison as exports
from foldlens.inputs.items import Item, protect_items, read_item
from foldlens.inputs.listing import find_items
from foldlens.inputs.overwriting import check_output
from foldlens_app.cli.common import options
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.streams import say

_TARGET = "target-"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("query", metavar="A", help="a structure, or a PDB or UniProt identifier; it stays in place")
    add("target", metavar="B", help="the structure to lay on it")
    add("--chain", metavar="C", help="only this chain of A (default: every chain)")
    add("--target-chain", metavar="C", help="only this chain of B (default: every chain)")
    split = parser.add_mutually_exclusive_group().add_argument
    split("-k", type=options.at_least_one, metavar="N", help="this many domains in each chain")
    split("--whole", action="store_true", help="take each chain as one domain")
    add("--method", choices=METHODS, help="the domain parser (default: auto)")
    add(
        "--on",
        metavar="DOMAIN",
        help="superpose on this domain of A, such as D2 or B:D2, or on the whole chain with "
        f"{WHOLE}; rotations are relative to it (default: the largest matched domain)",
    )
    options.add_reading_arguments(parser, "reading A")
    options.add_reading_arguments(parser, "reading B", _TARGET)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--unpaired", action="store_true", help="add a row for each domain that has no partner")
    add("--superposed", type=Path, metavar="FILE", help="write B laid on A, as .cif or .pdb")
    add(
        "--alignment",
        type=Path,
        metavar="FILE",
        help="write the alignment as .fasta, or each pair of residues and its deviation as .tsv",
    )
    options.add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.whole and args.method:
        args.bad_usage("--whole does not split, so it takes no --method")
    outputs = [each for each in (args.output, args.superposed, args.alignment) if each]
    if len({each.resolve() for each in outputs}) < len(outputs):
        args.bad_usage("each output needs a name of its own")
    forms = {args.superposed: exports.COORDINATE_FORMATS, args.alignment: exports.ALIGNMENT_FORMATS}
    with options.usage_errors(args):
        for path in forms.keys() - {None}:
            exports.format_of(path, forms[path])
    items = [_one_item(args.query, args), _one_item(args.target, args, _TARGET)]
    for path in outputs:
        protect_items(path, items)
        check_output(path, (), args.overwrite, coordinates=path == args.superposed)

    query, target = map(read_item, items)
    method = WHOLE if args.whole else args.method
    ours, theirs = (
        analyse_structure(each, chains=each.select(chain), k=args.k, method=method)
        for each, chain in ((query, args.chain), (target, args.target_chain))
    )
    problems = [*ours.problems, *theirs.problems]
    for message in (*query.refusals, *target.refusals, *problems):
        say(message)
    comparison = compare_structures(query, ours.chains, target, theirs.chains)
    if args.on:
        comparison = comparison.on(args.on)
    _write(comparison, args)
    return 1 if problems else 0


def _one_item(text: str, args: argparse.Namespace, prefix: str = "") -> Item:
    item, *more = find_items([text])
    if more:
        args.bad_usage(f"{text} holds several structures: name one of them")
    return replace(item, reading=options.chosen_reading(args, prefix))


def _write(comparison: Comparison, args: argparse.Namespace) -> None:
    query, target = comparison.query, comparison.target
    write_output(args.output, exports.comparison_table(comparison, args.unpaired))
    for note in comparison.notes:
        say(note)
    for structure, domains in ((query, comparison.unpaired), (target, comparison.target_unpaired)):
        if names := [f"{x.name} of {x.chain.description} ({x.chopping})" for x in domains]:
            say(f"Unpaired in {structure.path}: {', '.join(names)}.")
    if not comparison.pairs:
        score = comparison.whole.fit.tm_score
        say(f"No domains match. The closest chains, taken whole, have a TM-score of {score:.2f}.")
    if args.alignment:
        exports.export_alignment(comparison, args.alignment, args.overwrite)
    if args.superposed:
        exports.export_superposed(target, comparison.motion, query, args.superposed, args.overwrite)
