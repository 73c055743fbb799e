"""`foldlens index`: write a library of domains, or extend one."""

import argparse
from pathlib import Path

from foldlens.base.output import protect
from foldlens.base.text import counted
from foldlens.batch.indexing import index_items
from foldlens.batch.journal import journal_beside
from foldlens_app.cli.common import options
from foldlens_app.cli.common.library_inputs import Runner, add_domain_arguments, domain_inputs
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_domain_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="LIBRARY",
        help="the library to write, such as mine.fllib; one that exists is extended",
    )
    options.add_overwrite_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings, items, libraries = domain_inputs(args)
    protect(args.output, args.list)
    with journal_beside(args.output) as journal:
        runner = Runner(args, journal)
        report = index_items(args.output, items, libraries, settings, runner, args.overwrite)
    changes = [f"{report.added:,} added"]
    changes += [f"{report.removed:,} removed"] * bool(report.removed)
    changes += [f"{counted(report.unchanged_inputs, 'input')} unchanged"] * bool(
        report.unchanged_inputs
    )
    say(f"{args.output} holds {counted(report.domains, 'domain')}: {', '.join(changes)}.")
    return runner.status
