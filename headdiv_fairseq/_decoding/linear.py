"""Matrix products with frozen weights, prepared once for the device and precision."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .._text.errors import require

Projection = Callable[[Tensor], Tensor]  # [rows, in] -> [rows, out]

_TYPICAL_ROWS = 256


def prepare(weight: Tensor, bias: Tensor | None, int8: bool) -> Projection:
    """weight: [out, in]; bias: [out]."""
    weight, bias = weight.detach(), None if bias is None else bias.detach()
    if int8:
        return _int8(weight, bias)
    if _has_onednn(weight) and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        # BLAS repacks the weights on every call; oneDNN takes them packed.
        packed = torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS)
        return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, bias, "none", [], "")
    return lambda rows: F.linear(rows, weight, bias)


def _has_onednn(weight: Tensor) -> bool:
    on_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return weight.is_cpu and weight.dtype == torch.float32 and on_x86 and torch.backends.mkldnn.is_available()


def _int8(weight: Tensor, bias: Tensor | None) -> Projection:
    """One scale for each output and each input row, so that a row does not depend on its batch."""
    require(
        _has_onednn(weight) and hasattr(torch.ops.onednn, "qlinear_pointwise"),
        "int8 needs a float32 model on an x86 CPU and a torch built with oneDNN",
    )
    # Weights keep 7 bits: without VNNI, a pair of 8-bit products overflows its 16-bit sum.
    scale = weight.abs().amax(1).clamp_min(1e-12) / 63  # [out]
    quantised = (weight / scale[:, None]).round().to(torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(quantised, [_TYPICAL_ROWS, weight.size(1)])
    zero_points = torch.zeros(len(scale), dtype=torch.long)

    def project(rows: Tensor) -> Tensor:
        row_scale = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)  # [rows, 1]
        shifted = (rows / row_scale).add_(128.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            shifted, 1.0, 128, packed, scale, zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(row_scale) if bias is None else torch.addcmul(bias, product, row_scale, out=product)

    return project
