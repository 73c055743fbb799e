"""The features and learners as scikit-learn estimators, for a Pipeline."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldlens.base.arrays import Floats
from foldlens.classify.learners import Method, fit
from foldlens.classify.predictor import Learner
from foldlens.features.registry import BEST_COMBINED, parse_feature


class FeatureTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """From Chains or networkx graphs to a matrix of a named feature."""

    def __init__(self, name: str = BEST_COMBINED) -> None:
        self.name = name

    def fit(self, things: Iterable[Any], y: object = None) -> FeatureTransformer:
        self.feature_ = parse_feature(self.name)
        return self

    def transform(self, things: Iterable[Any]) -> Floats:
        check_is_fitted(self)
        return np.array([self.feature_.compute(thing) for thing in things])

    def get_feature_names_out(self, input_features: object = None) -> Any:
        return np.array(self.feature_.columns, dtype=object)


class NetpclassClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Scaling, optional PCA and SMOTE, and the learner `logistic`, `svm` or `deep`."""

    def __init__(
        self, learner: str = "logistic", pca: bool = False, smote: bool = False, seed: int = 0
    ) -> None:
        self.learner, self.pca, self.smote, self.seed = learner, pca, smote, seed

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> NetpclassClassifier:
        """The inner folds keep `groups` together."""
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs more than one class.")
        together = np.arange(len(classes)) if groups is None else np.asarray(groups)
        method = Method(Learner(self.learner), self.pca, self.smote, self.seed)
        self.predictor_ = fit(values, classes, together, method)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.predictor_.probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
