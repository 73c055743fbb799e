"""ONNX networks, each loaded once a process."""

from functools import cache
from pathlib import Path

import onnxruntime


@cache
def network(path: Path) -> onnxruntime.InferenceSession:
    """A session that threads may share."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Every chain has another size, so a memory plan would never be used twice.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # it would keep the longest chain's memory for good
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
