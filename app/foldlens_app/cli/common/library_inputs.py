"""What `index`, `search` and `cluster` share: domains from files, tables and libraries."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from foldlens.batch.domain_inputs import gather_inputs
from foldlens.batch.work import ItemResult, Settings
from foldlens.inputs.items import Item
from foldlens_app.cli.common import options
from foldlens_app.cli.common.running import Batch, chosen_method, read_as_chosen, require_inputs


def add_domain_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input_arguments(parser)
    parser.add_argument("--whole", action="store_true", help="take each chain as one domain")
    parser.epilog = (
        "A PATH may also be a table with the column file, and any of chain, chopping and label."
    )


def domain_inputs(args: argparse.Namespace) -> tuple[Settings, list[Item], list[Path]]:
    """How to split, what to split, and the libraries among the paths."""
    settings = Settings(args.chain, args.k, chosen_method(args))
    require_inputs(args)
    items, libraries = gather_inputs(args.paths, args.list)
    return settings, read_as_chosen(args, items), libraries


class Runner:
    """Runs the engine for the library's code, and keeps the exit status."""

    def __init__(self, args: argparse.Namespace, journal: Path | None) -> None:
        self._args, self._journal = args, journal
        self.status = 0

    def __call__(self, items: list[Item], settings: Settings) -> Iterator[tuple[Item, ItemResult]]:
        batch = Batch(self._args, settings, items)
        yield from batch.results(self._journal if len(items) > 1 else None)
        self.status = batch.status
