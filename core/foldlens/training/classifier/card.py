"""The model card."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from foldlens.base.output import write_file
from foldlens.classify.builtin.classifier import TRUSTED, BuiltinClassifier
from foldlens.classify.schemes import SCHEMES, Scheme
from foldlens.training.classifier.corpus import Domain, lineage, training_domains
from foldlens.training.classifier.evaluation import Evaluation

FORMAT_VERSION = 1
CREDIT = (
    "Coordinates: the wwPDB's depositors (CC0). Labels and class names: the CATH team (CATH-B of "
    "February 2020, names of v4.4; CC BY 4.0) and the SCOPe team (2.07, with updates to July "
    "2021). Predicted domains: AlphaFold DB (CC BY 4.0) and the TED team (Lau et al., 2024). "
    "Substitution scores: BLOSUM62 (Henikoff and Henikoff), from Biopython."
)
FIGURES_BELONG_TO = (
    "The shipped network and judge, with the library cut down to the train and val splits, less "
    "the predicted domains that are 30% identical to the query. The "
    "shipped library also holds the test domains, so asking it about one measures nothing. The "
    "queries are the first test domain of each sequence group. A level's accuracy counts those "
    "whose true class is in the library. Its calibration error (ten bins, likeliest known class) "
    "counts all of them. A SCOPe .0 family is never named, and so counts as wrong."
)


def _contents(domains: Sequence[Domain], scheme: Scheme) -> dict[str, object]:
    members = [domain for domain in domains if scheme.name in domain.labels]
    codes = {code for domain in members for code in lineage(domain.labels[scheme.name])}
    depths = Counter(code.count(".") for code in codes)
    return {
        "domains": dict(Counter(domain.split for domain in members)),
        "classes": {name: depths[level] for level, name in enumerate(scheme.levels)},
    }


def write_card(folder: Path, corpus: Path, domains: Sequence[Domain], steps: int) -> None:
    """Measure the classifier in `folder`, and describe it there."""
    evaluation = Evaluation(BuiltinClassifier(folder), corpus, domains)
    card = {
        "format_version": FORMAT_VERSION,
        "name": "Built-in CATH and SCOPe classifier",
        "description": "Test domains under 35% identical to the library that answered them.",
        "data": {
            "description": "Experimental chains thinned to 95% sequence identity. Domains at 35% "
            "identity or more form a group, and a group lies within one split.",
            **{scheme.name: _contents(domains, scheme) for scheme in SCHEMES},
        },
        "credit": CREDIT,
        "recipe": {
            "command": "python -m foldlens.training.classifier CORPUS FOLDER",
            "network": f"{steps:,} steps on {len(training_domains(domains)):,} domains of the "
            "train split, both schemes at once. No domain shares 20 residues with a held-out one.",
            "judge": "Fitted on the val split: as labelled, as the parser cuts it and without "
            "sequence; on train domains that the library holds; on TED's train domains, with their "
            "group or superfamily hidden; and on decoys made from all three.",
            "library": "Every experimental domain of every split and TED's train domains, as "
            "learned descriptors, sequence and three "
            "contacts for every four residues. A domain that one scheme lacks may borrow that "
            "scheme's superfamily from train domains that have both labels.",
            "call": f"The deepest class with a probability of at least {TRUSTED}.",
        },
        "figures_belong_to": FIGURES_BELONG_TO,
        "figures": evaluation.figures(),
        "confusion": evaluation.confusion(),
    }
    write_file(folder / "card.json", json.dumps(card, indent=1) + "\n")
