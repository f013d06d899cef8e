"""Linear layers in 8 bits on a CPU that has AVX2 and no VNNI, by FBGEMM."""

import warnings

import torch
from torch import Tensor


def can_pack() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx2")) and torch.backends.quantized.engine in ("x86", "fbgemm")


class PackedLinear:
    def __init__(self, weight: Tensor) -> None:
        # Seven bits, since AVX2 adds each pair of products in 16.
        scale = weight.abs().amax(1).clamp_(min=1e-12) / 63
        levels, zeros = (weight / scale[:, None]).round_().to(torch.int8), torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # torch deprecates quantised tensors, and has nothing as fast
            stored = torch._make_per_channel_quantized_tensor(levels, scale.double(), zeros, 0)
            self._packed = torch.ops.quantized.linear_prepack(stored, None)

    def __call__(self, inputs: Tensor) -> Tensor:
        """FBGEMM takes one scale for all the tokens, so each is first brought to the same size."""
        size = inputs.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        return torch.ops.quantized.linear_dynamic(inputs / size, self._packed, False).mul_(size)
