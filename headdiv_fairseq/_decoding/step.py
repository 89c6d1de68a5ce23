"""A Transformer decoder's one-token step, cut in two at the attention that Algorithm 1 changes.

`attend` depends on the prefix alone and runs once for each distinct prefix. `features` and `logits`
also depend on the copied head and run once for each distinct (prefix, head).
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .linear import Projection, Transform
from .prefixes import Prefixes
from .workspace import Workspace

_GATHERED_NUMBERS = 1 << 19  # keys gathered at a time, so that they stay in the CPU's cache


@dataclass(frozen=True)
class Layer:
    self_norm: Transform
    self_qkv: Projection  # fused, with the queries already scaled
    self_out: Projection
    source_norm: Transform
    source_query: Projection  # already scaled
    source_kv: Projection  # fused
    source_out: Projection
    feed_norm: Transform
    feed_in: Projection
    activation: Transform
    feed_out: Projection


@dataclass(frozen=True)
class Decoder:
    """Frozen weights. Holds no state, so that threads can share it."""

    embed: Transform  # tokens [P] -> [P, D]
    positions: Tensor | None  # [T, D]
    embed_norm: Transform
    layers: list[Layer]
    final: Transform
    project: Projection  # [U, D] -> logits [U, V]
    heads: int
    vocabulary: int
    norm_first: bool

    def before(self, norm: Transform, x: Tensor) -> Tensor:
        return norm(x) if self.norm_first else x

    def after(self, norm: Transform, update: Tensor, x: Tensor) -> Tensor:
        return update.add_(x) if self.norm_first else norm(update.add_(x))


@dataclass(frozen=True)
class Pause:
    """The state at the last encoder-decoder attention, before its weights meet its values."""

    x: Tensor  # [P, D]
    weights: Tensor  # [P, H, S], float32
    sentence: Tensor  # [P]


class DecoderState:
    """One decoder's caches for one batch."""

    def __init__(
        self, decoder: Decoder, memory: Tensor, padding: Tensor, expected_nodes: int, workspace: Workspace
    ) -> None:
        """memory: [B, S, D], the encoder's output; padding: [B, S]."""
        self.decoder, self._workspace = decoder, workspace
        sentences, length, _ = memory.shape
        self._head = torch.arange(decoder.heads, device=memory.device, dtype=torch.int32)[:, None]  # [H, 1]
        self._mask = torch.zeros_like(padding, dtype=torch.float32).masked_fill_(padding, -math.inf)[:, None]
        position = torch.arange(sentences * length, device=memory.device).view(sentences, length)
        self._source_rows = self._rows(position)  # [B, H, S]
        self._source_keys: list[Tensor] = []  # each [B, H, d, S]
        self._source_values: list[Tensor] = []  # each [B * S, D]
        for layer in decoder.layers:
            keys, values = layer.source_kv(memory.reshape(sentences * length, -1)).chunk(2, -1)
            keys = keys.view(sentences, length, decoder.heads, -1)
            self._source_keys.append(keys.permute(0, 2, 3, 1).contiguous())
            self._source_values.append(values.contiguous())
        # [layers, keys and values, nodes, D]. A node is written once and never moved by a reorder.
        self._cache = workspace.take(
            "cache", memory, len(decoder.layers), 2, expected_nodes, self._source_values[0].size(1)
        )

    def attend(self, prefixes: Prefixes) -> Pause:
        decoder = self.decoder
        self._reserve(prefixes)
        x = decoder.embed(prefixes.tokens[:, -1])
        if decoder.positions is not None:
            x = x + decoder.positions[prefixes.step]
        x = decoder.embed_norm(x)
        path_rows = self._rows(prefixes.path)
        for depth in range(len(decoder.layers)):
            x = self._attend_to_target(depth, x, prefixes, path_rows)
            weights = self._source_weights(depth, x, prefixes)
            if depth < len(decoder.layers) - 1:
                x = self._finish_layer(depth, x, weights, prefixes.sentence)
        return Pause(x, weights, prefixes.sentence)

    def features(self, x: Tensor, weights: Tensor, sentence: Tensor) -> Tensor:
        """The rest of the last layer. x: [U, D]; weights: [U, H, S]; sentence: [U]. Returns [U, D]."""
        return self.decoder.final(self._finish_layer(-1, x, weights, sentence))

    def logits(self, features: Tensor) -> Tensor:
        """[U, D] to [U, V], in float32. The next call overwrites them."""
        out = self._workspace.take("logits", features, len(features), self.decoder.vocabulary)
        return self.decoder.project(features, out).float()

    def _attend_to_target(self, depth: int, x: Tensor, prefixes: Prefixes, path_rows: Tensor) -> Tensor:
        decoder, layer = self.decoder, self.decoder.layers[depth]
        keys, values = self._cache[depth]
        query, key, value = layer.self_qkv(decoder.before(layer.self_norm, x)).chunk(3, -1)
        keys[prefixes.first_node : prefixes.end_node] = key
        values[prefixes.first_node : prefixes.end_node] = value
        count, length = prefixes.path.shape
        scores = x.new_empty(count, length, decoder.heads, dtype=torch.float32)
        rows = max(1, _GATHERED_NUMBERS // (length * x.size(1))) if x.is_cpu else count
        for path, queries, out in zip(prefixes.path.split(rows), query.split(rows), scores.split(rows), strict=True):
            gathered = self._workspace.take("keys", x, path.numel(), x.size(1))
            products = (
                torch.index_select(keys, 0, path.view(-1), out=gathered).view(*path.shape, -1).mul_(queries[:, None])
            )
            torch.sum(products.view(*out.shape, -1), -1, dtype=torch.float32, out=out)
        mixed = _mix(values, path_rows, scores.transpose(1, 2).softmax(-1))
        return decoder.after(layer.self_norm, layer.self_out(mixed), x)

    def _source_weights(self, depth: int, x: Tensor, prefixes: Prefixes) -> Tensor:
        decoder, layer, grid = self.decoder, self.decoder.layers[depth], prefixes.grid
        query = layer.source_query(decoder.before(layer.source_norm, x)).view(len(x), decoder.heads, -1)
        keys = self._source_keys[depth]
        if len(grid.sentences) < len(keys):
            keys = keys.index_select(0, grid.sentences)
        queries = query.new_zeros(len(keys), decoder.heads, grid.columns, query.size(-1))
        queries[grid.row, :, grid.column] = query
        scores = (queries @ keys)[grid.row, :, grid.column]  # [P, H, S]
        return scores.float().add_(self._mask[prefixes.sentence]).softmax(-1)

    def _finish_layer(self, depth: int, x: Tensor, weights: Tensor, sentence: Tensor) -> Tensor:
        decoder, layer = self.decoder, self.decoder.layers[depth]
        mixed = _mix(self._source_values[depth], self._source_rows.index_select(0, sentence), weights)
        x = decoder.after(layer.source_norm, layer.source_out(mixed), x)
        hidden = layer.activation(layer.feed_in(decoder.before(layer.feed_norm, x)))
        return decoder.after(layer.feed_norm, layer.feed_out(hidden), x)

    def _rows(self, positions: Tensor) -> Tensor:
        """[n, T] rows of a [*, D] table -> [n, H, T] rows of the same table seen as [* x H, d]."""
        return (positions.int() * self.decoder.heads)[:, None] + self._head

    def _reserve(self, prefixes: Prefixes) -> None:
        old = self._cache
        if prefixes.end_node > old.size(2):
            self._cache = old.new_empty(len(old), 2, prefixes.end_node * 3 // 2, old.size(3))
            self._cache[:, :, : prefixes.first_node] = old[:, :, : prefixes.first_node]


def _mix(values: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """Each head's weighted sum of values, read in place. values: [*, D]; rows, weights: [n, H, T]."""
    count, heads, length = weights.shape
    table = values.view(-1, values.size(1) // heads)
    shares = weights.to(values.dtype).reshape(-1, length)
    return F.embedding_bag(rows.view(-1, length), table, mode="sum", per_sample_weights=shares).view(count, -1)
