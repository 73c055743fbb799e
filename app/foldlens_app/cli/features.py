"""`foldlens features`: a feature vector for each chain, or for each graph."""

import argparse
from pathlib import Path

from foldlens.base.tables import format_table
from foldlens.errors import FoldlensError
from foldlens.features.extraction import extract
from foldlens.features.samples import Excerpt, Sample, survey
from foldlens.inputs.listing import find_items
from foldlens.network.graphs import is_graph_file
from foldlens.structure.fetch import fetch
from foldlens_app.cli.common import learning, options
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a structure, a graph (.graphml, .edges or .edgelist), or a folder or archive of them",
    )
    parser.add_argument("--feature", required=True, metavar="NAME", help=learning.FEATURE_HELP)
    parser.add_argument("--chain", default="", metavar="C", help="only this chain")
    options.add_ensemble_argument(parser)
    learning.add_network_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the table here")
    parser.set_defaults(feature_table=None)


def run(args: argparse.Namespace) -> int:
    (feature,) = learning.chosen_features(args, [args.feature])
    problems, paths, given = [], [], {}
    for item in find_items(args.paths, also=is_graph_file):
        try:
            if item.problem:
                raise FoldlensError(item.problem)
            paths.append(str(fetch(item.identifier)) if item.identifier else item.file)
            given[paths[-1]] = item.file
        except FoldlensError as error:
            problems.append(str(error))
    learning.check_output(args, paths)
    with learning.progress_bar("Reading") as progress:
        excerpts = [Excerpt(path, args.chain, model=args.ensemble_model - 1) for path in paths]
        surveyed = survey(excerpts, args.jobs, progress)
    found = [each for chains in surveyed for each in chains]
    samples = [each for each in found if isinstance(each, Sample)]
    with learning.progress_bar(feature.name) as progress:
        (matrix,) = extract(samples, [feature], args.jobs, progress)
    problems += [str(each) for each in found if isinstance(each, FoldlensError)]
    for row, reason in sorted(matrix.refusals.items()):
        chain = samples[row].chain
        problems.append(f"{samples[row].path}{f', chain {chain}' * bool(chain)}: {reason}")
    for problem in problems:
        say(problem)
    rows = (
        (given[sample.path], sample.chain_name, *(f"{value:.12g}" for value in values.tolist()))
        for row, (sample, values) in enumerate(zip(samples, matrix.values, strict=True))
        if row not in matrix.refusals
    )
    write_output(args.output, format_table(["file", "chain", *feature.columns], rows))
    return int(bool(problems))
