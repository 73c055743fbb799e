"""The model card: what the installed networks learned from, and how well they do."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.domains.auto.networks import DOMAINS, FOLDER, HELD_OUT, ORDER
from foldlens.domains.auto.splitter import AutoSplitter
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import MEASURES, Estimate, Score, estimate, score, summarise
from foldlens.training.parser.corpus import Labelled, read_labelled

FORMAT_VERSION = 1
NOISE = 0.3  # Å, the standard deviation of each coordinate
CONFIDENCE_BANDS = (0.0, 0.8, 0.85, 0.9, 0.95)
COUNTS = ("0", "1", "2", "3", "4", "5+")
CREDIT = (
    "Coordinates: the wwPDB's depositors (CC0) and AlphaFold DB (CC BY 4.0). Domains: the CATH "
    "team (CC BY 4.0), and ECOD as tabulated by Merizo's authors. The split by superfamily "
    "follows Chainsaw's authors."
)


def make_card(corpus: Path, steps: Mapping[str, int]) -> dict[str, Any]:
    val, _ = _chain_figures(read_labelled(corpus / "chains.tsv", "chopping", "val"))
    test, scores = _chain_figures(read_labelled(corpus / "chains.tsv", "chopping", "test"))
    models = read_labelled(corpus / "alphafold.tsv", "in_domain", "test")
    return {
        "format_version": FORMAT_VERSION,
        "name": "Auto",
        "description": "Test chains, split by a twin of the parser that saw none of their "
        "superfamilies.",
        "sha256": {
            name: hashlib.sha256((FOLDER / name).read_bytes()).hexdigest()
            for name in (DOMAINS, HELD_OUT, ORDER)
        },
        "data": f"The domain network in use ({DOMAINS}) learned from all of chains.tsv (CATH "
        f"domains). The val and test figures belong to its twin ({HELD_OUT}), made by the same "
        "recipe from the train rows alone, and so hold for superfamilies it has never seen. The "
        "order network learned from the train rows of chains.tsv and of alphafold.tsv (residues "
        "in ECOD domains).",
        "credit": CREDIT,
        "recipe": [
            f"python -m foldlens.training.parser {stage} CORPUS OUT --steps {count}"
            for stage, count in steps.items()
        ],
        "figures": {"val": val, "test": test, "AlphaFold test": _model_figures(models)},
        "confusion": {"Number of domains": {"labels": COUNTS, "counts": _confusion(scores)}},
    }


def _chain_figures(chains: Sequence[Labelled]) -> tuple[dict[str, Any], list[Score]]:
    random = np.random.default_rng(0)
    scores, given_k, best_alternative, confidences, changed = [], [], [], [], []
    for chain in chains:
        splitter = AutoSplitter(chain.chain(), HELD_OUT)
        split = splitter.split()
        scores.append(score(chain.truth, split.partition))
        confidences.append(split.confidence)
        rivals = (score(chain.truth, each.partition) for each in splitter.alternatives())
        best_alternative.append(max(rivals, key=lambda rival: rival.iou))
        if chain.truth.count > 1:
            given_k.append(score(chain.truth, splitter.split(chain.truth.count).partition).iou)
        shaken = chain._replace(ca=random.normal(chain.ca, NOISE)).chain()
        found = AutoSplitter(shaken, HELD_OUT).split().partition
        changed.append(found.count != split.partition.count)

    figures: dict[str, Any] = {
        measure: {name: _rounded(each) for name, each in summarise(scores, measure).items()}
        for measure in MEASURES
    }
    figures["iou, multi, given k"] = _rounded(estimate(given_k))
    figures["iou, best alternative"] = {
        name: _rounded(each) for name, each in summarise(best_alternative).items()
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


def _model_figures(models: Sequence[Labelled]) -> dict[str, Any]:
    """The IoU of all assigned residues with all those truly in domains."""
    with_plddt: list[float] = []
    without: list[float] = []
    for model in models:
        for figures, plddt in ((with_plddt, model.plddt), (without, None)):
            found = AutoSplitter(replace(model.chain(), plddt=plddt)).split().partition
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
