"""Train the built-in classifier: network, library, judge, then the measured card."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foldlens.classify.builtin.classifier import JUDGE_FILE
from foldlens.search.encoder import NETWORK_FILE, Encoder
from foldlens.training.classifier.build_library import build_library, encode_domains
from foldlens.training.classifier.card import write_card
from foldlens.training.classifier.corpus import (
    read_domains,
    read_names,
    read_predicted_domains,
    training_domains,
)
from foldlens.training.classifier.export import export_network
from foldlens.training.classifier.fit_judge import collect, export_judge, fit_judge
from foldlens.training.classifier.fit_network import class_prototypes, fit_network
from foldlens.training.classifier.queries import calibration_queries

log = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m foldlens.training.classifier", description=__doc__)
    parser.add_argument(
        "corpus",
        type=Path,
        help="holds the structures, and the tables of their domains and of class names",
    )
    parser.add_argument("folder", type=Path, help="gets the model, and a checkpoint to resume from")
    parser.add_argument("--minutes", type=float, default=60, help="for the network (default: 60)")
    args = parser.parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    folder, checkpoint = args.folder, args.folder / "checkpoint.pt"
    folder.mkdir(parents=True, exist_ok=True)

    domains = read_domains(args.corpus)
    learned = training_domains(domains)
    log.info("Training the network on %d of %d domains", len(learned), len(domains))
    steps = fit_network(learned, checkpoint, args.minutes)
    export_network(checkpoint, folder / NETWORK_FILE)

    log.info("Building the library")
    encoder, prototypes = Encoder(folder), class_prototypes(learned, checkpoint)
    predicted = read_predicted_domains(args.corpus, domains)
    domains += [each for each in predicted if each.split == "train"]
    entries = encode_domains(domains, encoder, None)
    library = build_library(domains, read_names(args.corpus), entries, prototypes)
    library.save(folder)

    log.info("Fitting the judge")
    queries = calibration_queries(domains, np.random.default_rng(0))
    table = collect(library, encoder, queries, np.array([d.split == "test" for d in domains]))
    export_judge(fit_judge(table), table, folder / JUDGE_FILE)

    log.info("Measuring on the test split")
    write_card(folder, args.corpus, domains, steps)


if __name__ == "__main__":
    main()
