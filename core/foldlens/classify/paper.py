"""The shipped NETPCLASS model: ordered graphlets at 6 Å and logistic regression.

As in the paper, one regression finds the CATH class, and one for each class its architecture.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from foldlens.base.arrays import Floats
from foldlens.classify.answer import CATH, Answer, Level
from foldlens.classify.models import PAPER
from foldlens.classify.names import familiar_name
from foldlens.classify.trained import SUFFIX, Model, load_model, ranked_level
from foldlens.structure.chain import Chain
from foldlens_resources import ROOT

FOLDER = ROOT / "models" / "netpclass"
TOP = "class"
OTHER = "other"
"""Stands for the architectures with too few examples to learn."""
CALL_PROBABILITY = 0.7


@dataclass(frozen=True, eq=False)
class PaperClassifier:
    models: Mapping[str, Model]
    """Under TOP, and under the code of each class that has architectures to choose from."""
    names: Mapping[str, str]
    name = PAPER
    schemes = (CATH,)

    def classify(self, domain: Chain) -> tuple[Answer, ...]:
        return (self.answer(self.models[TOP].feature.compute(domain)),)

    def answer(self, counts: Floats) -> Answer:
        def chances(key: str) -> dict[str, float]:
            if key not in self.models:
                return {}
            model = self.models[key]
            found = model.predictor.probabilities(counts[None])[0].tolist()
            return dict(zip(model.labels, found, strict=True))

        classes = chances(TOP)
        architectures = {
            code: classes[parent] * chance
            for parent in classes
            for code, chance in chances(parent).items()
            if code != OTHER
        }
        unknown = max(0.0, 1 - sum(architectures.values()))
        levels = (
            self._level("Class", classes),
            self._level("Architecture", architectures, unknown),
        )
        tops = [level.classes[0] for level in levels]
        trusted = [top for top in tops if top.probability >= CALL_PROBABILITY]
        return Answer(CATH, levels, trusted[-1] if trusted else None, tops[-1], model=PAPER)

    def _level(self, title: str, chances: Mapping[str, float], unknown: float = 0.0) -> Level:
        level = ranked_level(title, chances, unknown)
        named = (
            replace(
                each, name=self.names.get(each.code, ""), familiar=familiar_name(CATH, each.code)
            )
            for each in level.classes
        )
        return replace(level, classes=tuple(named))


@cache
def paper_classifier() -> PaperClassifier:
    models = {path.stem: load_model(path) for path in FOLDER.glob(f"*{SUFFIX}")}
    return PaperClassifier(models, json.loads((FOLDER / "card.json").read_bytes())["names"])
