"""What lies between the matrix products, in torch. Everything here is float32."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..prefixes import Prefixes

_GATHERED_NUMBERS = 1 << 19  # keys gathered at a time, so that they stay in the CPU's cache


def normalize(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float) -> Tensor:
    """Layer norm of [n, D], or RMS norm where there is no bias."""
    if bias is None:
        return F.rms_norm(x, weight.shape, weight, epsilon)
    return F.layer_norm(x, weight.shape, weight, bias, epsilon)


def attend_to_prefix(qkv: Tensor, cache: Tensor, prefixes: Prefixes, heads: int, bias: Tensor | None) -> Tensor:
    """Store this step's keys and values, and attend along each prefix's path.

    qkv: [P, 3 * I]; cache: [nodes, 2 * I]; bias: [H, T]. Returns [P, I].
    """
    width = cache.size(1) // 2
    cache[prefixes.first_node : prefixes.end_node] = qkv[:, width:]
    count, length = prefixes.path.shape
    rows = max(1, _GATHERED_NUMBERS // (length * width)) if qkv.is_cpu else count
    scores = torch.cat(
        [
            cache[:, :width].index_select(0, path.flatten()).view(*path.shape, width).mul_(query[:, None])
            .unflatten(2, (heads, -1)).sum(-1)
            for path, query in zip(prefixes.path.split(rows), qkv[:, :width].split(rows), strict=True)
        ]
    ).transpose(1, 2)  # fmt: skip
    slots = (prefixes.path * 2 * heads)[:, None] + torch.arange(heads, 2 * heads, device=qkv.device)[:, None]
    weights = (scores if bias is None else scores + bias).softmax(-1)
    return _weighted_values(cache.view(-1, width // heads), slots, weights)


def source_weights(query: Tensor, source: Tensor, lengths: Tensor, prefixes: Prefixes) -> Tensor:
    """query: [P, I]; source: [B, 2, H, S, d], keys and values; lengths: [B]. Returns [P, H, S], 0 on padding."""
    grid, (heads, positions, size) = prefixes.grid, source.shape[2:]
    keys = source[grid.sentences, 0].mT
    queries = query.new_zeros(len(keys), heads, grid.columns, size)
    queries[grid.row, :, grid.column] = query.unflatten(1, (heads, size))
    padding = torch.arange(positions, device=query.device) >= lengths[prefixes.sentence, None]
    return (queries @ keys)[grid.row, :, grid.column].masked_fill_(padding[:, None], -math.inf).softmax(-1)


def mix_source(weights: Tensor, source: Tensor, lengths: Tensor, sentence: Tensor) -> Tensor:
    """Each head's weighted sum of its sentence's values. weights: [U, H, S]; sentence: [U]. Returns [U, I]."""
    _, heads, positions = weights.shape
    first = (2 * sentence + 1) * heads * positions
    slots = first[:, None] + torch.arange(heads * positions, device=source.device)
    return _weighted_values(source.flatten(0, -2), slots, weights)


def log_softmax_(logits: Tensor) -> Tensor:
    return torch.log_softmax(logits, -1, out=logits)


def top_k(values: Tensor, k: int, row: Tensor, least: float = -math.inf) -> tuple[Tensor, Tensor]:
    """The k best of these [n] rows of [U, V], best first, with their columns. `least` saves nothing here."""
    best, columns = _top_k_of_all(values, k)
    return best[row], columns[row]


def _top_k_of_all(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """They lie in the k groups with the largest maxima, and maxima are far cheaper than a sort.

    Group g holds columns g, g + groups, g + 2 * groups, and so on.
    """
    rows, size = values.shape
    groups = 32 * round(math.sqrt(size * k) / 32)
    if not values.is_cpu or groups < 4 * k:
        return values.topk(k)
    depth, rest = divmod(size, groups)
    maxima = values[:, : depth * groups].unflatten(1, (depth, groups)).amax(1)  # [U, groups]
    maxima[:, :rest] = torch.maximum(maxima[:, :rest], values[:, depth * groups :])
    best_groups = maxima.topk(k, sorted=False).indices
    columns = (best_groups[:, :, None] + groups * torch.arange(depth + 1)).view(rows, -1)
    members = values.gather(1, columns.clamp_max(size - 1)).masked_fill_(columns >= size, -math.inf)
    best, place = members.topk(k)
    return best, columns.gather(1, place).clamp_max_(size - 1)


def _weighted_values(table: Tensor, slots: Tensor, weights: Tensor) -> Tensor:
    """Reads the values in place. table: [*, d]; slots: its rows; weights: [n, H, T]. Returns [n, H * d]."""
    count, _, length = weights.shape
    shares = weights.reshape(-1, length)
    return F.embedding_bag(slots.view(-1, length), table, mode="sum", per_sample_weights=shares).view(count, -1)
