"""Labels whose dots separate the levels of a hierarchy, such as 3.40.50 or c.2.1."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from foldlens.base.text import natural_key

MIN_CLASS_SIZE = 30
"""In the paper's sets."""


def depth(label: str) -> int:
    return label.count(".") + 1 if label else 0


def ancestor(label: str, level: int) -> str:
    """The first `level` parts of a label."""
    return ".".join(label.split(".")[:level])


def is_below(label: str, code: str) -> bool:
    return not code or label.startswith(f"{code}.")


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """Sorted so that 3.9 comes before 3.40."""
    return sorted(set(labels), key=lambda label: (natural_key(label), label))


def hierarchy_sets(labels: Iterable[str], least: int = MIN_CLASS_SIZE) -> dict[str, list[str]]:
    """Each class that has two or more sub-classes of `least` members, with those sub-classes.

    The root of the hierarchy is the empty code.
    """
    counts = Counter(
        ancestor(label, level + 1) for label in labels for level in range(depth(label))
    )
    children = defaultdict(list)
    for code in in_natural_order(counts):
        if counts[code] >= least:
            children[ancestor(code, depth(code) - 1)].append(code)
    return {code: children[code] for code in sorted(children, key=depth) if children[code][1:]}
