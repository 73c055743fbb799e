"""`foldlens classify`: a row for each domain, or everything as JSON."""

import argparse
from collections.abc import Iterable, Iterator

from foldlens.base.tables import format_row
from foldlens.base.text import counted
from foldlens.batch.work import Settings
from foldlens.export.reports import ChainReport, classify_columns, classify_rows, json_pieces
from foldlens_app.cli.common import options
from foldlens_app.cli.common.running import chosen_method, write_table
from foldlens_app.cli.common.streams import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input_arguments(parser)
    parser.add_argument("--whole", action="store_true", help="take each chain as one domain")
    options.add_model_argument(parser)
    options.add_plddt_argument(parser)
    parser.add_argument(
        "--json",
        action="store_true",
        help="write JSON, with the ranked classes at every level and the nearest known domains",
    )
    options.add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    method, models = chosen_method(args), options.chosen_models(args)
    as_json = args.json or (args.output is not None and args.output.suffix.lower() == ".json")
    settings = Settings(
        args.chain, args.k, method, models, ranked=as_json, min_plddt=args.min_plddt
    )

    def table(reports: Iterable[ChainReport]) -> Iterator[str]:
        yield format_row(classify_columns(len(models) - 1))
        without = 0
        for report in reports:
            without += not report["domains"]
            yield "".join(map(format_row, classify_rows(report, len(models) - 1)))
        if without:
            say(f"There is no row for {counted(without, 'chain')} with no domain.")

    text = json_pieces if as_json else table
    return write_table(
        args, settings, lambda results: text(chain for each in results for chain in each.chains)
    )
