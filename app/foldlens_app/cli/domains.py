"""`foldlens domains`: a row for each protein chain."""

import argparse
from collections.abc import Iterable, Iterator

from foldlens.base.tables import format_row
from foldlens.batch.work import ItemResult, Settings
from foldlens.export.reports import DOMAINS_COLUMNS, domains_row
from foldlens_app.cli.common.options import (
    add_input_arguments,
    add_plddt_argument,
    add_table_argument,
)
from foldlens_app.cli.common.running import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add_plddt_argument(parser)
    add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings = Settings(args.chain, args.k, args.method, min_plddt=args.min_plddt)
    return write_table(args, settings, _table)


def _table(results: Iterable[ItemResult]) -> Iterator[str]:
    yield format_row(DOMAINS_COLUMNS)
    for result in results:
        yield "".join(format_row(domains_row(report)) for report in result.chains)
