"""The chance of "none of these", from the distance to the nearest structure that was learned."""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices

EMBEDDING_REACH = 0.6**0.5
"""A cosine of 0.7, which spans a superfamily. Near copies alone would set a far shorter reach."""
_WITHIN_REACH = 0.95
_STEEPNESS = 24
_ROWS_MEASURED, _ROWS_AT_ONCE = 2000, 250
_GRAIN = 1024  # rounded values pack to a fifth of the size


@dataclass(frozen=True, eq=False)
class Novelty:
    examples: Floats
    """A row for each structure that was learned from."""
    reach: float
    """The distance at which a structure is as likely a stranger as not."""

    @classmethod
    def fit(cls, values: Floats, groups: Indices, least_reach: float = 1e-6) -> Novelty:
        """The reach is the distance within which 95% of rows find a row of another group."""
        examples = np.round(values * _GRAIN) / _GRAIN
        rows = np.random.default_rng(0).permutation(len(examples))[:_ROWS_MEASURED]
        nearest = [
            _distances(examples[some], examples).min(
                axis=1, where=groups[some, None] != groups, initial=np.inf
            )
            for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))
        ]
        reach = np.quantile(np.concatenate(nearest), _WITHIN_REACH)
        return cls(examples, max(least_reach, float(reach)))

    def chance(self, values: Floats) -> float:
        ratio = min(10.0, float(_distances(values[None], self.examples).min()) / self.reach)
        return float(1 - 1 / (1 + ratio**_STEEPNESS))


def _distances(first: Floats, second: Floats) -> Floats:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.sqrt(np.maximum(0, squares)))
