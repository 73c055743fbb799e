"""A support vector machine as plain arrays, which NumPy alone applies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats, Indices


def fit_machine(
    values: Floats, classes: Indices, gamma: float, **options: Any
) -> dict[str, Floats]:
    """libsvm's RBF duels between pairs of classes, each turned to face its own class.

    Classes are numbered from 0, and none is missing. `options` are those of scikit-learn's SVC.
    """
    from sklearn.svm import SVC

    machine = SVC(gamma=gamma, **options).fit(values, classes)
    count, owners = len(machine.classes_), classes[machine.support_]
    duals = np.zeros((len(owners), count))
    duals[owners[:, None] != np.arange(count)] = np.abs(machine.dual_coef_.T).ravel()
    offsets = np.zeros((count, count))
    # scikit-learn flips the sign when there are only two classes.
    offsets[np.triu_indices(count, 1)] = machine.intercept_ * (1 if count > 2 else -1)
    return {
        "vectors": machine.support_vectors_,
        "owners": owners.astype(np.float64),
        "duals": duals,
        "offsets": offsets - offsets.T,
        "gamma": np.array(gamma),
    }


def duels(machine: Mapping[str, Floats], values: Floats) -> Floats:
    """[rows, class, rival]: the margin by which the class wins."""
    vectors, duals = machine["vectors"], machine["duals"]
    squares = (values**2).sum(axis=1)[:, None] + (vectors**2).sum(axis=1) - 2 * values @ vectors.T
    kernel = np.exp(-machine["gamma"] * np.maximum(0, squares))
    owners = (machine["owners"] == each for each in range(len(machine["offsets"])))
    pulls = np.stack([kernel[:, own] @ duals[own] for own in owners], axis=1)
    return np.asarray(pulls - pulls.transpose(0, 2, 1) + machine["offsets"])
