"""`foldlens cluster`: a row for each domain, with its cluster."""

import argparse
import sys
from contextlib import nullcontext

from tqdm import tqdm

from foldlens.base.output import protect, write_file
from foldlens.base.tables import format_table
from foldlens.batch.indexing import library_of
from foldlens.batch.searching import CLUSTER_COLUMNS, cluster_rows
from foldlens.errors import FoldlensError
from foldlens.search.clustering import DEFAULT_THRESHOLD, check_threshold, cluster
from foldlens_app.cli.common import options
from foldlens_app.cli.common.library_inputs import Runner, add_domain_arguments, domain_inputs
from foldlens_app.cli.common.running import check_table_name, protect_inputs, resumable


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
    try:
        check_threshold(args.threshold)
    except FoldlensError as error:
        args.bad_usage(str(error))
    settings, items, libraries = domain_inputs(args)
    output, journal = args.output, None
    if output is not None:
        if output.is_dir():
            raise FoldlensError(f"{output} is a folder: -o needs the name of a file.")
        protect_inputs(args, items, settings)
        protect(output, args.paths)
        check_table_name(args)
        if output.is_file() or not output.exists():
            journal = output.with_name(f"{output.name}.resume")
    with resumable(journal) if journal else nullcontext():
        runner = Runner(args, journal)
        library = library_of(items, libraries, settings, runner)
        with tqdm(desc="Clustering", unit=" groups", leave=False, disable=None, delay=1) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total or None
                bar.update(done - bar.n)

            clusters = cluster(library, args.threshold, show)
        text = format_table(CLUSTER_COLUMNS, cluster_rows(library, clusters))
        if output is None:
            sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        else:
            write_file(output, text.encode(errors="surrogateescape"))
    return runner.status
