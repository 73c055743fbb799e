"""Train the parser's networks and write their card: `python -m foldlens.training.parser`."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from foldlens.base.output import make_folder, write_file
from foldlens.domains.auto.networks import CHOOSER, DOMAINS, FOLDER, ORDER
from foldlens.errors import FoldlensError
from foldlens.training.parser.card import make_card
from foldlens.training.parser.corpus import Labelled, group_of, rarity, read_labelled
from foldlens.training.parser.export import export_domains, export_order
from foldlens.training.parser.fit_chooser import fit_chooser
from foldlens.training.parser.fit_domains import adapt_domains, fit_domains
from foldlens.training.parser.fit_order import fit_order
from foldlens.training.parser.lessons import chooser_lessons
from foldlens.training.parser.predicted import read_predicted

DOMAIN_STEPS, ADAPTING_STEPS, ORDER_STEPS = 14000, 1500, 3000
TWIN = "held-out"  # a folder of networks that never saw the superfamilies they are measured on


def _networks(is_twin: bool, args: argparse.Namespace) -> None:
    make_folder(folder := args.out / TWIN if is_twin else args.out)
    splits = ("train",) if is_twin else ("train", "val", "test")
    chains = read_labelled(args.corpus / "chains.tsv", "chopping", *splits)
    weights, models = rarity(chains, args.corpus / "cath.tsv"), _models(args.corpus, is_twin)
    network = fit_domains(chains, weights, args.steps or DOMAIN_STEPS, folder / "crystals.pt")
    steps = args.steps or ADAPTING_STEPS
    network = adapt_domains(network, chains, weights, models, steps, folder / "adapted.pt")
    export_domains(network, folder / DOMAINS)
    if is_twin:
        _order(True, args)


def _order(is_twin: bool, args: argparse.Namespace) -> None:
    chains = read_labelled(args.corpus / "chains.tsv", "chopping", "train")
    distinct = list({group_of(chain.row): chain for chain in chains}.values())
    network = fit_order(_models(args.corpus, is_twin), distinct, args.steps or ORDER_STEPS)
    export_order(network, (args.out / TWIN if is_twin else args.out) / ORDER)


def _models(corpus: Path, is_twin: bool) -> list[Labelled]:
    models = read_predicted(corpus, "train")
    return [each for each in models if not (is_twin and each.row["scored_superfamily"] == "1")]


def _chooser(args: argparse.Namespace) -> None:
    fit_chooser(chooser_lessons(args.corpus, args.out / TWIN, args.out), args.out / CHOOSER)
    write_file(args.out / TWIN / CHOOSER, (args.out / CHOOSER).read_bytes())


def _card(args: argparse.Namespace) -> None:
    card = make_card(args.corpus, args.out / TWIN, FOLDER)
    write_file(args.out / "card.json", json.dumps(card, indent=1) + "\n")


def main() -> None:
    stages: dict[str, Callable[[argparse.Namespace], None]] = {
        TWIN: partial(_networks, True),
        "domains": partial(_networks, False),
        "order": partial(_order, False),
        "chooser": _chooser,
        "card": _card,
    }
    parser = argparse.ArgumentParser("python -m foldlens.training.parser", description=__doc__)
    parser.add_argument("stage", choices=stages, help="card measures the installed networks")
    parser.add_argument("corpus", type=Path, help="the folder with the tables")
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--steps", type=int, help="default: as for the shipped model")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        make_folder(args.out)
        stages[args.stage](args)
    except FoldlensError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
