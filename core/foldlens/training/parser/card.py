"""The model card: what the installed networks learned from, and how well they do."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.analysis.guide import Guide
from foldlens.analysis.guided_splitter import GuidedSplitter
from foldlens.base.tables import read_table
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.auto.networks import CHOOSER, DOMAINS, ORDER
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import MEASURES, Estimate, Score, estimate, score, summarise
from foldlens.training.hiding import Hiding
from foldlens.training.parser.corpus import Labelled, read_labelled
from foldlens.training.parser.end_to_end import known_superfamily_figures, predicted_figures

FORMAT_VERSION = 1
STAGES = ("held-out", "domains", "order", "chooser", "card")
NOISE = 0.3  # Å, the standard deviation of each coordinate
CONFIDENCE_BANDS = (0.0, 0.8, 0.85, 0.9, 0.95)
COUNTS = ("0", "1", "2", "3", "4", "5+")
CREDIT = (
    "Coordinates: the wwPDB's depositors (CC0) and AlphaFold DB (CC BY 4.0). Domains: the CATH "
    "team (CC BY 4.0), the TED team (Lau et al., 2024) and the ECOD team (Schaeffer et al., 2023; "
    "in-domain masks as tabulated by Merizo's authors). The split by superfamily follows "
    "Chainsaw's authors."
)


def make_card(corpus: Path, twin: Path, weights: Path) -> dict[str, Any]:
    """Measure the networks in `weights` on predictions, and their `twin` on crystals."""
    classifier = builtin_classifier()
    hiding, table = Hiding(classifier), corpus / "chains.tsv"
    test, scores = _chain_figures(read_labelled(table, "chopping", "test"), twin, hiding)
    held_out = [
        int(row["group"])
        for scheme in SCHEMES
        for row in read_table(corpus / f"{scheme.key}.tsv", ("group", "split")).rows
        if row["split"] == "test"
    ]
    test_entries = np.isin(classifier.library.groups, held_out)
    models = read_labelled(corpus / "alphafold.tsv", "in_domain", "test")
    return describe(
        weights,
        {
            "test": test,
            "known superfamilies": known_superfamily_figures(corpus, twin, hiding, test_entries),
            "predictions": predicted_figures(corpus, "test", weights, hiding),
            "assigned residues": _model_figures(models, weights),
        },
        scores,
    )


def describe(weights: Path, figures: Mapping[str, Any], scores: Sequence[Score]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "name": "Auto",
        "description": "Test chains, split by a twin of the parser that saw none of their "
        "superfamilies.",
        "sha256": {
            name: hashlib.sha256((weights / name).read_bytes()).hexdigest()
            for name in (DOMAINS, ORDER, CHOOSER)
        },
        "data": "The domain network learned from all of chains.tsv (CATH's domains) and the train "
        "rows of predicted.tsv (TED's and ECOD's), and the order network from the train rows of "
        "both. The figures for crystals belong to twins of the two that learned from no chain or "
        "model with a val or test superfamily. The chooser learned from val and train chains and "
        "train models. For every figure the test domains' groups are hidden from the library.",
        "credit": CREDIT,
        "recipe": [f"python -m foldlens.training.parser {stage} CORPUS OUT" for stage in STAGES],
        "figures": figures,
        "confusion": {"Number of domains": {"labels": COUNTS, "counts": _confusion(scores)}},
    }


def _chain_figures(
    chains: Sequence[Labelled], twin: Path, hiding: Hiding
) -> tuple[dict[str, Any], list[Score]]:
    random = np.random.default_rng(0)
    scores, unguided, given_k, best_alternative, confidences, changed = [], [], [], [], [], []
    for chain in chains:
        domains = map(chain.truth.rows, range(chain.truth.count))
        hidden = hiding.of_crystal(chain.row["file"], chain.row["chain"])
        hidden |= hiding.relatives(chain.chain(), domains, hiding.predicted)
        splitter = GuidedSplitter(guide := Guide(chain.chain(), twin, hidden=hidden))
        unguided.append(score(chain.truth, guide.parser.split().partition))
        split = splitter.split()
        scores.append(score(chain.truth, split.partition))
        confidences.append(split.confidence)
        rivals = (score(chain.truth, each.partition) for each in splitter.alternatives())
        best_alternative.append(max(rivals, key=lambda rival: rival.iou))
        if chain.truth.count > 1:
            given_k.append(score(chain.truth, splitter.split(chain.truth.count).partition).iou)
        shaken = chain._replace(ca=random.normal(chain.ca, NOISE)).chain()
        found = GuidedSplitter(Guide(shaken, twin, hidden=hidden)).split().partition
        changed.append(found.count != split.partition.count)

    figures: dict[str, Any] = {
        measure: {name: _rounded(each) for name, each in summarise(scores, measure).items()}
        for measure in MEASURES
    }
    figures["iou, multi, given k"] = _rounded(estimate(given_k))
    for title, others in (("best alternative", best_alternative), ("first pass", unguided)):
        figures[f"iou, {title}"] = {
            name: _rounded(each) for name, each in summarise(others).items()
        }
    figures[f"k changes under {NOISE} A of noise"] = _rounded(estimate(changed))
    figures["confidence"] = _calibration(np.array(confidences), np.array([s.iou for s in scores]))
    return figures, scores


def _calibration(confidence: np.ndarray, iou: np.ndarray) -> dict[str, Any]:
    band = np.digitize(confidence, CONFIDENCE_BANDS) - 1
    return {
        "correlation with iou": round(np.corrcoef(confidence, iou)[0, 1], 3),
        "bands": [
            {
                "from": CONFIDENCE_BANDS[index],
                "chains": int((band == index).sum()),
                "confidence": round(confidence[band == index].mean(), 3),
                "iou": round(iou[band == index].mean(), 3),
            }
            for index in np.unique(band)
        ],
    }


def _model_figures(models: Sequence[Labelled], weights: Path) -> dict[str, Any]:
    """The IoU of the residues that the first pass assigns with all those in ECOD's domains."""
    with_plddt: list[float] = []
    without: list[float] = []
    for model in models:
        for figures, plddt in ((with_plddt, model.plddt), (without, None)):
            found = AutoSplitter(replace(model.chain(), plddt=plddt), weights).split().partition
            figures.append(score(model.truth, Partition(np.minimum(found.domain_of, 0))).iou)
    return {
        "iou with pLDDT": _rounded(estimate(with_plddt)),
        "iou without": _rounded(estimate(without)),
    }


def _confusion(scores: Sequence[Score]) -> Any:
    counts = np.zeros((len(COUNTS), len(COUNTS)), int)
    for each in scores:
        counts[
            min(each.true_count, len(COUNTS) - 1), min(each.predicted_count, len(COUNTS) - 1)
        ] += 1
    return counts.tolist()


def _rounded(figure: Estimate) -> dict[str, float]:
    return {name: round(value, 4) for name, value in figure._asdict().items()}
