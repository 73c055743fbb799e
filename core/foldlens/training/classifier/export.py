"""Write a trained torch module as an ONNX file."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic

from foldlens.search.geometry import letter_codes, network_inputs
from foldlens.training.classifier.network import Network


def export_module(
    module: torch.nn.Module,
    inputs: Mapping[str, NDArray[Any]],
    free_axes: Mapping[str, Sequence[int]],
    outputs: Sequence[str],
    path: Path,
) -> None:
    """Trace `module` on `inputs`, leaving the length of `free_axes` open."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(torch.from_numpy(value) for value in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in axes} for name, axes in free_axes.items()
            },
            dynamo=False,  # the newer exporter records source paths in the file
        )


def export_network(checkpoint: Path, path: Path) -> None:
    """Export for one domain at a time, with the large matrices in one byte a weight."""
    network = Network()
    network.load_state_dict(torch.load(checkpoint, weights_only=True)["network"])
    trace = np.random.default_rng(0).normal(0, 10, (52, 3)).astype(np.float32)
    inputs = network_inputs([trace], [letter_codes("A" * len(trace))])
    free_axes = {name: [1] for name in inputs} | {"edges": [2], "pairs": [2, 3]}
    export_module(network, inputs, free_axes, ["embedding", "windows"], path)
    model = onnx.load(path)
    shapes = {weights.name: weights.dims for weights in model.graph.initializer}
    large = [
        node.name
        for node in model.graph.node
        if node.op_type == "MatMul" and min(shapes.get(node.input[1], [0])) >= 64
    ]
    # Seven-bit weights: with eight, processors without VNNI overflow and answer differently.
    quantize_dynamic(model, path, per_channel=True, reduce_range=True, nodes_to_quantize=large)
