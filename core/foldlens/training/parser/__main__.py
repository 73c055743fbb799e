"""Train the parser's networks and write their card: `python -m foldlens.training.parser`."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from foldlens.base.output import write_file
from foldlens.domains.auto.networks import DOMAINS, HELD_OUT, ORDER
from foldlens.errors import FoldlensError
from foldlens.training.parser.card import make_card
from foldlens.training.parser.corpus import group_of, rarity, read_labelled
from foldlens.training.parser.export import export_domains, export_order
from foldlens.training.parser.fit_domains import fit_domains
from foldlens.training.parser.fit_order import fit_order

DOMAIN_STEPS = 14000
ORDER_STEPS = 1500


def _domains(name: str, splits: tuple[str, ...], args: argparse.Namespace) -> None:
    chains = read_labelled(args.corpus / "chains.tsv", "chopping", *splits)
    weights = rarity(chains, args.corpus / "cath.tsv")
    path = args.out / name
    network = fit_domains(chains, weights, args.steps or DOMAIN_STEPS, path.with_suffix(".pt"))
    export_domains(network, path)


def _order(args: argparse.Namespace) -> None:
    models = read_labelled(args.corpus / "alphafold.tsv", "in_domain", "train")
    chains = read_labelled(args.corpus / "chains.tsv", "chopping", "train")
    distinct = list({group_of(chain.row): chain for chain in chains}.values())
    export_order(fit_order(models, distinct, args.steps or ORDER_STEPS), args.out / ORDER)


def _card(args: argparse.Namespace) -> None:
    steps = {"held-out": DOMAIN_STEPS, "domains": DOMAIN_STEPS, "order": ORDER_STEPS}
    write_file(args.out / "card.json", json.dumps(make_card(args.corpus, steps), indent=1) + "\n")


def main() -> None:
    stages: dict[str, Callable[[argparse.Namespace], None]] = {
        "held-out": partial(_domains, HELD_OUT, ("train",)),
        "domains": partial(_domains, DOMAINS, ("train", "val", "test")),
        "order": _order,
        "card": _card,
    }
    parser = argparse.ArgumentParser("python -m foldlens.training.parser", description=__doc__)
    parser.add_argument("stage", choices=stages, help="card measures the installed networks")
    parser.add_argument("corpus", type=Path, help="the folder with the tables")
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--steps", type=int, help="default: as for the shipped model")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        stages[args.stage](args)
    except FoldlensError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
