"""`foldlens interfaces`: a row for each pair of domains that touch."""

import argparse
from collections.abc import Iterable, Iterator

from foldlens.analysis.interfaces import COLUMNS
from foldlens.base.tables import format_row
from foldlens.base.text import counted
from foldlens.batch.interfaces import InterfaceRows
from foldlens.batch.work import ItemResult, Settings
from foldlens.network.contacts import TOUCHING, check_cutoff
from foldlens_app.cli.common.options import add_input_arguments, add_table_argument, usage_errors
from foldlens_app.cli.common.running import write_table
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--cutoff",
        type=float,
        default=TOUCHING,
        metavar="Å",
        help=f"between the heavy atoms of two residues that touch (default: {TOUCHING})",
    )
    add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    with usage_errors(args):
        check_cutoff(args.cutoff)
    settings = Settings(args.chain, args.k, args.method, job=InterfaceRows(args.cutoff))
    return write_table(args, settings, _table)


def _table(results: Iterable[ItemResult]) -> Iterator[str]:
    yield format_row(COLUMNS)
    without = 0
    for result in results:
        without += result.data == []
        yield "".join(map(format_row, result.data or ()))
    if without:
        say(f"No row for {counted(without, 'input')} with one domain, or none that touch.")
