"""Frozen weights multiplied in 8 bits, which on a processor with VNNI is twice as fast as bf16.

A few features of a language model are a hundred times larger than the rest, and would leave those
no precision. So both sides are first turned by a Hadamard matrix, which spreads every feature
over its neighbours and leaves the product as it was.
"""

import torch

BLOCK = 64
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
FLOAT = torch.bfloat16 if _HAS_AVX512 else torch.float32
# AVX2 adds each pair of products in 16 bits, which weights of full size would overflow.
_WEIGHT_LEVELS = 127 if _HAS_AVX512 else 90
_ZERO = 128  # oneDNN's fast kernel takes unsigned inputs.


def _hadamard() -> torch.Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return (matrix / BLOCK**0.5).to(FLOAT)


_HADAMARD = _hadamard()


@torch.compile(dynamic=True)
def _rounded(rows: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    rows = rows.float()
    scale = rows.abs().amax(1, keepdim=True).clamp_min(1e-20) / levels
    return ((rows / scale).round() + _ZERO).to(torch.uint8), scale


def _quantised(rows: torch.Tensor, levels: int = 127) -> tuple[torch.Tensor, torch.Tensor]:
    return _rounded((rows.reshape(-1, BLOCK) @ _HADAMARD).view(rows.shape), levels)


class _Matrix:
    def __init__(self, weight: torch.Tensor) -> None:
        values, scale = _quantised(weight.to(FLOAT), _WEIGHT_LEVELS)
        self._packed = torch.ops.onednn.qlinear_prepack((values ^ _ZERO).view(torch.int8), None)
        self._scale, self._zeros = scale.flatten(), torch.zeros(len(scale), dtype=torch.long)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        values, scale = _quantised(rows)
        product = torch.ops.onednn.qlinear_pointwise(
            *(values, 1.0, _ZERO, self._packed, self._scale, self._zeros, None),
            *(1.0, 0, FLOAT, "none", [], ""),
        )
        return product.mul_(scale.to(FLOAT))


class Frozen:
    """`rows @ weight.T`, for a weight that is not trained."""

    def __init__(self, weight: torch.Tensor, *, passes_gradients: bool) -> None:
        self.forward = _Matrix(weight)
        self.backward = _Matrix(weight.T.contiguous()) if passes_gradients else None

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return _Product.apply(rows, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context, rows, frozen):
        context.frozen = frozen
        return frozen.forward(rows)

    @staticmethod
    def backward(context, gradient):
        return context.frozen.backward(gradient), None
