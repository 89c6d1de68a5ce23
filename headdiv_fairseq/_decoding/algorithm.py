"""Algorithm 1 of Sun et al. 2020. Both search paths and the analysis call these functions."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

UNCHANGED = -1  # in place of a head's number: this hypothesis keeps its attention


def choose_heads(weights: Tensor, drawn: Tensor, k: int, prefix: Tensor | None = None) -> Tensor:
    """The sample policy: which head each hypothesis copies at this step, if any.

    weights: [P, H, S], the last layer's encoder-decoder attention; padding has weight 0.
    drawn:   [N], the head drawn for each hypothesis's run.
    prefix:  [N], each hypothesis's row of `weights`; by default, its own.
    Returns  [N], a head or UNCHANGED.
    """
    # Each head votes for the source position that it weights most.
    vote = weights.argmax(-1)  # [P, H]
    # The step is confusing if no position has more than K votes.
    most_votes = (vote[:, :, None] == vote[:, None, :]).sum(-1).amax(-1)  # [P]
    confusing = most_votes <= k
    # A confusing step takes the drawn head. Any other step is left alone.
    return torch.where(confusing if prefix is None else confusing[prefix], drawn, UNCHANGED)


def copy_heads(weights: Tensor, chosen: Tensor) -> Tensor:
    """Give every head the chosen head's weights. weights: [N, H, S]; chosen: [N]."""
    rows, heads, _ = weights.shape
    own = torch.arange(heads, device=weights.device)
    source_head = torch.where(chosen[:, None] == UNCHANGED, own, chosen[:, None])  # [N, H]
    first = torch.arange(rows, device=weights.device)[:, None] * heads
    return weights.flatten(0, 1).index_select(0, (first + source_head).flatten()).view(weights.shape)


def confine(weights: Tensor, positions: range) -> Tensor:
    """Not in the paper: attention that only these source positions share. weights: [N, H, S]."""
    inside = weights[:, :, positions.start : positions.stop].clamp_min(1e-30)
    return F.pad(inside / inside.sum(-1, keepdim=True), (positions.start, weights.size(2) - positions.stop))


def guard(plain: Tensor, share: float) -> Tensor:
    """Not in the paper: the tokens that a copied head may not emit, as the plain model gives them
    less than `share` of its top probability. plain: [P, V], log-probabilities. Returns [P, V].
    """
    return plain < plain.amax(-1, keepdim=True) + math.log(share)
