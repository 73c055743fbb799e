"""`foldlens evaluate`: cross-validate classifiers on labelled structures."""

import argparse
from pathlib import Path

from foldlens.base.output import make_folder
from foldlens.classify import reports
from foldlens_app.cli.common import learning
from foldlens_app.cli.common.output import write_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    learning.add_run_arguments(parser, several=True)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the table here")
    parser.add_argument(
        "--details",
        type=Path,
        metavar="FOLDER",
        help="write confusion matrices, precision, recall and out-of-fold probabilities here",
    )


def run(args: argparse.Namespace) -> int:
    if args.details:
        make_folder(args.details)
    runs = dict(enumerate(learning.cross_validate(args), start=1))
    write_output(args.output, reports.comparison(runs))
    if args.details:
        inputs = filter(None, (args.table, args.feature_table))
        reports.write_tables(reports.run_tables(runs), args.details, inputs, args.overwrite)
    return learning.exit_status(runs[1].plan.dataset.left_out)
