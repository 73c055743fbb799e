"""The precision that networks are trained in."""

import torch


def fastest_precision() -> torch.autocast:
    """bfloat16 where the processor has it. Elsewhere it is several times slower than float32."""
    has = torch.cpu.get_capabilities()
    return torch.autocast("cpu", enabled=bool(has.get("avx512_bf16") or has.get("amx_bf16")))
