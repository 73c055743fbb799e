"""The parts of a long chain that the domain network reads, one at a time."""

from collections.abc import Iterator

import numpy as np

from foldlens.base.arrays import Floats, Indices, square_distances

WINDOW = 120  # blocks
CONTACT_REACH = 7.0  # Å; the fall-off of nearness between the centres of blocks
SURROUNDINGS = 320  # blocks among which a window is sought
LEAK = 0.01  # chance that a walk over the blocks ends at each step
COVERED = 0.85
CORE = 30  # blocks nearest to a window's seed, which count as read whatever their trust
UNREAD = 60  # blocks that a window is centred on


def nearness(squares: Floats) -> Floats:
    """From square distances between blocks: 1 when touching, and nearly 0 when far apart."""
    near: Floats = np.maximum(np.exp(squares / (-2 * CONTACT_REACH**2)), 1e-6).astype(np.float32)
    return near


def windows(centres: Floats, degree: Floats) -> Iterator[tuple[Indices, Floats]]:
    """Sets of blocks, and how far to trust each block's reading, until all are well inside one.

    A window is what random walks from unread blocks visit most. A walk fills a domain before it
    finds the way out, so windows tend to end at weak links.
    """
    covered = np.zeros(len(centres))
    while covered[seed := int((covered < COVERED).argmax())] < COVERED:
        offsets = centres - centres[seed]
        around = np.argsort((offsets**2).sum(1), kind="stable")[:SURROUNDINGS]
        links = nearness(square_distances(offsets[around], offsets[around]))
        steps = np.maximum(degree[around], links.sum(1))
        visits = np.linalg.inv(np.diag(steps * (1 + LEAK)) - links)
        order = np.argsort(-visits[0], kind="stable")
        core, unread = order[:CORE], order[covered[around[order]] < COVERED][:UNREAD]
        pull = steps[unread] @ visits[unread]
        pull[core] = np.inf
        chosen = np.argsort(-pull, kind="stable")[:WINDOW]
        chosen = chosen[np.argsort(around[chosen])]
        inside = visits[np.ix_(chosen, chosen)] @ steps[chosen]
        inside /= inside.max()
        blocks = around[chosen]
        yield blocks, inside**6
        covered[blocks] = np.maximum(covered[blocks], inside)
        covered[around[core]] = covered[seed] = 1
