"""Memory that one search after another reuses."""

import math

import torch
from torch import Tensor


class Workspace:
    """Named buffers for one thread. The system takes back a large freed tensor, and charges to map it again."""

    def __init__(self) -> None:
        self._buffers: dict[str, Tensor] = {}

    def take(self, name: str, like: Tensor, *shape: int, dtype: torch.dtype | None = None) -> Tensor:
        """Uninitialised, and valid until the name is taken again."""
        size, buffer, dtype = math.prod(shape), self._buffers.get(name), dtype or like.dtype
        if buffer is None or len(buffer) < size or (buffer.dtype, buffer.device) != (dtype, like.device):
            buffer = self._buffers[name] = torch.empty(size * 5 // 4, dtype=dtype, device=like.device)
        return buffer[:size].view(shape)
