"""A fitted classifier as plain arrays, which NumPy alone turns into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.svm import duels

type Arrays = Mapping[str, Floats]

_ROWS_AT_ONCE = 500


class Learner(StrEnum):
    LOGISTIC = "logistic"
    SVM = "svm"
    DEEP = "deep"

    @property
    def caption(self) -> str:
        return {"logistic": "Logistic regression", "svm": "SVM", "deep": "Deep network"}[self]


@dataclass(frozen=True, eq=False)
class Predictor:
    """`arrays` holds `centre`, `scale`, `components` if there is PCA, and the learner's own."""

    learner: Learner
    arrays: Arrays

    def probabilities(self, values: Floats) -> Floats:
        """A row for each row of feature values, and a column for each class."""
        scores = _SCORES[self.learner]
        blocks = np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))
        return np.concatenate(
            [softmax(scores(self.arrays, project(self.arrays, block))) for block in blocks]
        )


def project(arrays: Arrays, values: Floats) -> Floats:
    """Scale the values, and turn them into principal components if there are any."""
    scaled = (values - arrays["centre"]) / arrays["scale"]
    return scaled @ arrays["components"].T if "components" in arrays else scaled


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def linear_scores(weights: Floats, values: Floats) -> Floats:
    """The last entry of each class's weights is its intercept."""
    return values @ weights[:, :-1].T + weights[:, -1]


def svm_margins(arrays: Arrays, values: Floats) -> Floats:
    """For each class, its margin in its worst duel with another class."""
    rivals = ~np.eye(len(arrays["offsets"]), dtype=bool)
    return np.asarray(duels(arrays, values).min(axis=2, where=rivals, initial=np.inf))


def _logistic_scores(arrays: Arrays, values: Floats) -> Floats:
    """Each class's own log probability against the rest."""
    return -np.logaddexp(0, -linear_scores(arrays["weights"], values))


def _svm_scores(arrays: Arrays, values: Floats) -> Floats:
    return svm_margins(arrays, values) * arrays["sharpness"]


def _deep_scores(arrays: Arrays, values: Floats) -> Floats:
    values = linear_scores(arrays["layer0"], values)
    for layer in range(1, sum(name.startswith("layer") for name in arrays)):
        values = linear_scores(arrays[f"layer{layer}"], np.maximum(0, values))
    return values


_SCORES = {Learner.LOGISTIC: _logistic_scores, Learner.SVM: _svm_scores, Learner.DEEP: _deep_scores}
