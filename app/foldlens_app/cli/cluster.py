"""`foldlens cluster`: a row for each domain, with its cluster."""

import argparse
from contextlib import nullcontext

from tqdm import tqdm

from foldlens.base.output import protect
from foldlens.base.tables import format_table
from foldlens.batch.indexing import library_of
from foldlens.batch.journal import journal_beside
from foldlens.batch.searching import CLUSTER_COLUMNS, cluster_rows
from foldlens.search.clustering import DEFAULT_THRESHOLD, check_threshold, cluster
from foldlens_app.cli.common import options
from foldlens_app.cli.common.library_inputs import Runner, add_domain_arguments, domain_inputs
from foldlens_app.cli.common.output import write_output
from foldlens_app.cli.common.running import (
    check_table_output,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_domain_arguments(parser)
    parser.epilog = f"{parser.epilog} Or it may be a library."
    parser.add_argument(
        "--threshold",
        type=float,
        default=DEFAULT_THRESHOLD,
        metavar="P",
        help="from 0 to 1: higher gives smaller, tighter clusters (default: %(default)s)",
    )
    options.add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    with options.usage_errors(args):
        check_threshold(args.threshold)
    settings, items, libraries = domain_inputs(args)
    if (output := args.output) is not None:
        check_table_output(args, items, settings)
        protect(output, args.paths)
    is_resumable = output and (output.is_file() or not output.exists())
    with journal_beside(output) if is_resumable else nullcontext() as journal:
        runner = Runner(args, journal)
        library = library_of(items, libraries, settings, runner)
        with tqdm(desc="Clustering", unit=" groups", leave=False, disable=None, delay=1) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total or None
                bar.update(done - bar.n)

            clusters = cluster(library, args.threshold, show)
        write_output(output, format_table(CLUSTER_COLUMNS, cluster_rows(library, clusters)))
    return runner.status
