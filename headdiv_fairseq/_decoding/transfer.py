"""The search keeps its books on the host, and the model's numbers on the device. These cross between them."""

import torch
from torch import Tensor


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Without waiting for the device, which only a copy from pinned memory can do."""
    if device.type == "cpu" or not tensor.is_cpu:
        return tensor
    return tensor.contiguous().pin_memory().to(device, non_blocking=True)


def fetch(tensors: list[Tensor]) -> list[Tensor]:
    """With one wait for all. They hold floats or token ids, which float64 keeps exactly."""
    if all(each.is_cpu for each in tensors):
        return tensors
    parts = torch.cat([each.flatten().double() for each in tensors]).cpu().split([each.numel() for each in tensors])
    return [part.to(each.dtype).view(each.shape) for part, each in zip(parts, tensors, strict=True)]
