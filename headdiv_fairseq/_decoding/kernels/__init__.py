"""The arithmetic of a step. plain.py states it in torch, for any device; fused.py is the same in C, for x86."""

from typing import Any

import torch

from . import fused, plain


def kernels_for(device: torch.device) -> Any:
    return fused if device.type == "cpu" and fused.LIBRARY is not None else plain
