"""Matrix products with frozen weights, prepared once for the device and precision."""

from collections.abc import Callable
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from .._errors import require

Transform = Callable[[Tensor], Tensor]

_BLOCK_COLUMNS = 768  # a CPU's BLAS runs a fifth faster on blocks of the vocabulary than on all of it
_INT8_ROW_STEP = 32  # oneDNN compiles and keeps a kernel for each row count


class Projection(Protocol):
    def __call__(self, rows: Tensor, out: Tensor | None = None) -> Tensor:
        """[rows, in] to [rows, out]. The result may use the memory of `out`."""


def prepare(weight: Tensor, bias: Tensor | None, int8: bool) -> Projection:
    """weight: [out, in]; bias: [out]."""
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if int8:
        return _int8(weight, bias)
    if weight.is_cpu and weight.dtype == torch.float32:
        return _in_blocks(weight, bias)
    return lambda rows, out=None: F.linear(rows, weight, bias)


def _in_blocks(weight: Tensor, bias: Tensor | None) -> Projection:
    blocks = [block.T.contiguous() for block in weight.split(_BLOCK_COLUMNS)]

    def project(rows: Tensor, out: Tensor | None = None) -> Tensor:
        out = rows.new_empty(len(rows), len(weight)) if out is None else out
        for block, columns in zip(blocks, out.split(_BLOCK_COLUMNS, 1), strict=True):
            torch.mm(rows, block, out=columns)
        return out if bias is None else out.add_(bias)

    return project


def _int8(weight: Tensor, bias: Tensor | None) -> Projection:
    """One scale for each output and each input row, so that a row does not depend on its batch."""
    on_x86 = weight.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    require(
        on_x86 and weight.dtype == torch.float32 and hasattr(torch.ops.onednn, "qlinear_pointwise"),
        "int8 needs a float32 model on an x86 CPU and a torch built with oneDNN",
    )
    # Weights keep 7 bits: without VNNI, a pair of 8-bit products overflows its 16-bit sum.
    scale = weight.abs().amax(1).clamp_min(1e-12) / 63  # [out]
    packed = torch.ops.onednn.qlinear_prepack((weight / scale[:, None]).round().to(torch.int8), [256, weight.size(1)])
    zero_points = torch.zeros(len(scale), dtype=torch.long)

    def project(rows: Tensor, out: Tensor | None = None) -> Tensor:
        count = len(rows)
        row_scale = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)  # [rows, 1]
        shifted = torch.empty(count + -count % _INT8_ROW_STEP, rows.size(1), dtype=torch.uint8)
        shifted[:count] = (rows / row_scale).add_(128.5).to(torch.int32)  # float to byte directly is slow
        product = torch.ops.onednn.qlinear_pointwise(
            shifted, 1.0, 128, packed, scale, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )[:count]
        return product.mul_(row_scale) if bias is None else torch.addcmul(bias, product, row_scale, out=product)

    return project
