"""The shipped networks, each loaded once a process."""

from functools import cache
from pathlib import Path

import onnxruntime

from foldlens_resources import ROOT

FOLDER = ROOT / "models" / "parser"
ORDER = "order.onnx"
DOMAINS = "domains.onnx"
HELD_OUT = "held-out.onnx"  # the domain network, without the chains that it is measured on
BLOCK = 6  # consecutive residues that the domain network treats as one node


@cache
def network(name: str | Path) -> onnxruntime.InferenceSession:
    """A session that threads may share, for a file of the parser's or an absolute path."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Every chain has another size, so a memory plan would never be used twice.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # it would keep the longest chain's memory for good
    return onnxruntime.InferenceSession(FOLDER / name, options, ["CPUExecutionProvider"])
