"""The arithmetic of a step. plain.py states it in torch, for any device; fused.py is the same in C, for x86."""

import functools
import logging
from typing import Any

import torch

from . import fused, plain


def kernels_for(device: torch.device) -> Any:
    return fused if device.type == "cpu" and fused.LIBRARY is not None else plain


@functools.cache
def say_if_slow(device: torch.device) -> None:
    """Once. A failed build does not fail the installation, so nothing else would tell."""
    if device.type == "cpu" and fused.LIBRARY is None:
        could = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        cause = "were not built: install a C compiler with OpenMP, and reinstall" if could else "need x86 with AVX2"
        logging.getLogger("headdiv_fairseq").info(f"using torch's kernels, which are slower, since ours {cause}")
