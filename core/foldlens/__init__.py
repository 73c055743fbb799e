"""Find, correct and classify the domains of a protein structure."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from foldlens.errors import Cancelled, FoldlensError

if TYPE_CHECKING:
    from foldlens.api import Analysis, analyse, compare, read
    from foldlens.api_search import build_library, cluster_domains, find_similar

__all__ = [
    "Analysis",
    "Cancelled",
    "FoldlensError",
    "analyse",
    "build_library",
    "cluster_domains",
    "compare",
    "find_similar",
    "read",
]
__version__ = "2.0.0"

# ONNX Runtime uploads usage data unless this is set when it is first imported. Every way in
# imports this package first, and workers inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `foldlens --help` need not import NumPy.
    for module in ("api", "api_search") if name in __all__ else ():
        if found := getattr(importlib.import_module(f"foldlens.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
