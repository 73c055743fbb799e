"""Find, correct and classify the domains of a protein structure."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from foldlens.errors import Cancelled, FoldlensError

if TYPE_CHECKING:
    from foldlens.api import Analysis, analyse, compare, read

__all__ = ["Analysis", "Cancelled", "FoldlensError", "analyse", "compare", "read"]
__version__ = "1.0.0"

# ONNX Runtime uploads usage data unless this is set when it is first imported. Every way in
# imports this package first, and workers inherit the setting.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `foldlens --help` need not import NumPy.
    if name in __all__:
        return getattr(importlib.import_module("foldlens.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
