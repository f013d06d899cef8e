"""Which numbers a network computes in, and its linear layers in each."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from forestep.quality import Precision

Linear = Callable[[Tensor], Tensor]
_RESCORED = 48


@dataclass(frozen=True)
class Arithmetic:
    device: torch.device
    dtype: torch.dtype = torch.float32
    is_integer: bool = False  # the large products are taken in 8 bits

    @classmethod
    def choose(cls, device: torch.device, precision: Precision) -> "Arithmetic":
        """A CPU that lacks the instructions for a format would emulate it, far more slowly than it does float32."""
        if device.type == "cuda":
            return cls(device, torch.float32 if precision == "full" else torch.float16)
        if device.type != "cpu" or precision == "full":
            return cls(device)
        has = torch.cpu.get_capabilities()
        dtype = torch.bfloat16 if has.get("avx512_bf16") else torch.float32
        return cls(device, dtype, precision == "integer" and bool(has.get("avx512_vnni") or has.get("avx2")))

    def __str__(self) -> str:
        return ("int8 and " if self.is_integer else "") + str(self.dtype).removeprefix("torch.")

    @property
    def batch(self) -> int:
        """Pictures at a time. A CPU is fastest on what fits in its caches."""
        return 1 if self.device.type == "cpu" else 16

    def cast(self, values: Tensor) -> Tensor:
        return values.to(self.device, self.dtype)

    def linear(self, weight: Tensor, bias: Tensor | None) -> Linear:
        if self.is_integer:
            has_vnni = torch.cpu.get_capabilities().get("avx512_vnni")
            return (_IntegerLinear if has_vnni else _Avx2Linear)(weight, bias)
        # Copies, because one tensor that is still mapped would keep its whole layer's pages in memory.
        weight, bias = self.cast(weight).clone(), None if bias is None else self.cast(bias).clone()
        return lambda inputs: functional.linear(inputs, weight, bias)

    def head(self, weight: Tensor) -> Linear:
        """A language model's last layer. In 8 bits it misspells words, so the likeliest are worked out again."""
        rough = self.linear(weight, None)

        def logits(states: Tensor) -> Tensor:
            found = rough(states).float()
            likeliest = found.topk(min(_RESCORED, len(weight)), sorted=False).indices
            return found.scatter_(-1, likeliest, (weight[likeliest] @ states.float()[..., None])[..., 0])

        return logits if self.is_integer else rough


class _IntegerLinear:
    """Each row of the weights and each token has its own scale, so that a few huge values spoil no others."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        levels, scale = _quantised(weight)
        self._levels, self._scale = levels.T, scale[:, 0]
        self._bias = torch.zeros(len(weight)) if bias is None else bias.clone()

    def __call__(self, inputs: Tensor) -> Tensor:
        levels, scale = _quantised(inputs.flatten(0, -2))
        products = torch._int_mm(levels, self._levels).to(inputs.dtype).mul_(scale)
        outputs = torch.addcmul(self._bias.to(inputs.dtype), products, self._scale.to(inputs.dtype), out=products)
        return outputs.unflatten(0, inputs.shape[:-1])


class _Avx2Linear:
    """The same through oneDNN. AVX2 adds pairs of products in 16 bits, so the weights get 7 and cannot overflow."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        levels, scale = _quantised(weight, 63)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None), scale[:, 0], torch.zeros(len(weight)).long()
        self._bias = torch.zeros(len(weight)) if bias is None else bias.clone()

    def __call__(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2).float()
        scale = _scale(rows, 126)
        levels = torch.addcmul(torch.tensor(128.5), rows, scale.reciprocal()).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        outputs = torch.addcmul(self._bias, products, scale, out=products)
        return outputs.to(inputs.dtype).unflatten(0, inputs.shape[:-1])


def _scale(rows: Tensor, top: int) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12) / top


# 126 and not 127: in bfloat16 the largest quotient may round up.
def _quantised(rows: Tensor, top: int = 126) -> tuple[Tensor, Tensor]:
    scale = _scale(rows, top)
    return (rows * scale.reciprocal()).round_().to(torch.int8), scale
