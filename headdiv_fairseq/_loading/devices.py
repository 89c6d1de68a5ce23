"""Turn `auto` into a device and a precision."""

import torch

from .._decoding.kernels.linear import usable
from .._errors import require
from .._options.running import Resources


def resolve_device(resources: Resources) -> torch.device:
    name = resources.device
    if name == "auto":
        name = "cuda" if resources.precision != "int8" and torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    require(kind == "cpu" or int(number or 0) < torch.cuda.device_count(), f"--device {name}: no such GPU is available")
    return torch.device(name if kind == "cuda" else "cpu")


def resolve_precision(precision: str, device: torch.device, is_tuned: bool) -> str:
    if precision != "auto":
        return precision
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "int8" if is_tuned and usable("int8", device) else "fp32"
