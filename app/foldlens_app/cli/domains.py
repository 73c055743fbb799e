"""`foldlens domains`: a row for each protein chain."""

import argparse
from collections.abc import Iterable, Iterator

from foldlens.base.tables import format_row
from foldlens.batch.work import Settings
from foldlens.export.reports import DOMAINS_COLUMNS, ChainReport, domains_row
from foldlens_app.cli.options import add_input_arguments, add_table_argument
from foldlens_app.cli.running import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    return write_table(args, Settings(args.chain, args.k, args.method), _table)


def _table(reports: Iterable[ChainReport]) -> Iterator[str]:
    yield format_row(DOMAINS_COLUMNS)
    for report in reports:
        yield format_row(domains_row(report))
