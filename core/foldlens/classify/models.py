"""The classifiers, by name or by file."""

from functools import lru_cache
from pathlib import Path

from foldlens.base.files import stamp_if_there
from foldlens.classify.answer import Classifier

BUILT_IN = "built-in"
PAPER = "netpclass"


def load_classifier(model: str | Path = BUILT_IN) -> Classifier:
    """The built-in classifier, the shipped NETPCLASS model, or a model file that a user trained.

    Each is loaded once in a process, and again if its file is replaced. Any thread may ask.
    """
    if model == BUILT_IN:
        from foldlens.classify.builtin.classifier import builtin_classifier

        return builtin_classifier()
    if model == PAPER:
        from foldlens.classify.paper import paper_classifier

        return paper_classifier()
    path = Path(model)
    return _trained(path, stamp_if_there(path))


@lru_cache(maxsize=16)
def _trained(path: Path, version: object) -> Classifier:
    from foldlens.classify.trained import load_model

    return load_model(path)
