"""A Transformer decoder's one-token step, cut in two at the attention that Algorithm 1 changes.

`attend` depends on the prefix alone and runs once for each distinct prefix. `features` and `logits`
also depend on the copied head and run once for each distinct (prefix, head).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .._pausing import pause_point
from .candidates import TopTokens
from .kernels import kernels_for
from .network import Network
from .prefixes import Prefixes
from .shortlist import VocabularyShortlist
from .workspace import Workspace


def padded(sources: list[list[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """[B, S] and their lengths, [B]."""
    longest = max(map(len, sources))
    tokens = torch.tensor([each + each[-1:] * (longest - len(each)) for each in sources], device=device)
    return tokens, torch.tensor(list(map(len, sources)), device=device)


@dataclass(frozen=True)
class Memory:
    """The encoder's work on a batch: the source's keys and values for each decoder layer."""

    layers: list[Tensor]  # each [B, 2, H, S, d]: a head reads its keys, or its values, in one sweep
    lengths: Tensor  # [B]

    @classmethod
    def of(cls, network: Network, tokens: Tensor, lengths: Tensor, each_as_alone: bool) -> "Memory":
        """tokens: [B, S], padded on the right."""
        encoded = network.encoder(tokens, lengths, None, each_as_alone).flatten(0, 1)
        projections = (layer.source_kv for layer in network.decoder.layers if layer.source_kv)
        by_position = (project(encoded).view(*tokens.shape, 2, network.decoder.heads, -1) for project in projections)
        return cls([each.permute(0, 2, 3, 1, 4).contiguous() for each in by_position], lengths)


@dataclass(frozen=True)
class LastAttention:
    """The state at the last encoder-decoder attention, before its weights meet its values."""

    x: Tensor  # [P, D]
    weights: Tensor  # [P, H, S]
    sentence: Tensor  # [P]


class DecoderState:
    """One decoder's caches for one batch."""

    def __init__(self, network: Network, memory: Memory, expected_nodes: int, workspace: Workspace) -> None:
        self.network, self._memory, self._workspace = network, memory, workspace
        self._kernels = kernels_for(network.device)
        # For each layer [nodes, 2 * I]. A node is written once and never moved by a reorder.
        self._caches = [self._cache(depth, expected_nodes) for depth in range(len(memory.layers))]

    def attend(
        self, prefixes: Prefixes, by_layer: list[Tensor] | None = None, earlier: Sequence[Prefixes] = ()
    ) -> LastAttention:
        """`by_layer` gets each layer's attention over the source, [P, H, S].

        `earlier` are the steps that lead to one prefix. Their rows come first, in one reading of the weights.
        """
        decoder, kernels, memory = self.network.decoder, self._kernels, self._memory
        device = self.network.device
        steps = [each.on(device) for each in (*earlier, prefixes)]
        self._reserve(prefixes)
        biases = [decoder.bias(torch.arange(1 - each.length, 1, device=device)) for each in steps]  # [H, T]
        if earlier:
            nodes = prefixes.path[0]
            prefixes = Prefixes(torch.zeros_like(nodes), prefixes.tokens.T, nodes[:, None], 0).on(device)
            positions = prefixes.path[:, 0]
        else:
            prefixes = steps[-1]
            positions = torch.full_like(prefixes.sentence, prefixes.length - 1)
        x = decoder.embed(prefixes.tokens[:, -1], positions)
        for depth, layer in enumerate(decoder.layers):
            assert layer.source is not None
            pause_point()
            qkv, cache = layer.own.enter(x), self._caches[depth]
            parts = [
                kernels.attend_to_prefix(rows, cache, each, decoder.heads, bias)
                for rows, each, bias in zip(qkv.split(1) if earlier else [qkv], steps, biases, strict=True)
            ]
            mixed = torch.cat(parts) if earlier else parts[0]
            x = layer.own.leave(mixed, x)
            query = layer.source.enter(x)
            weights = kernels.source_weights(query, memory.layers[depth], memory.lengths, prefixes)
            if by_layer is not None:
                by_layer.append(weights)
            if depth < len(decoder.layers) - 1:
                x = self._finish_layer(depth, x, weights, prefixes.sentence)
        return LastAttention(x, weights, prefixes.sentence)

    def features(self, x: Tensor, weights: Tensor, sentence: Tensor) -> Tensor:
        """The rest of the last layer. x: [U, D]; weights: [U, H, S]; sentence: [U]. Returns [U, D]."""
        return self.network.decoder.final(self._finish_layer(-1, x, weights, sentence))

    def log_probs(self, features: Tensor, temperature: float) -> Tensor:
        """[U, D] to [U, V]. The next call may overwrite them."""
        pause_point()
        output = self.network.output
        logits = output(features, out=self._workspace.take("logits", features, len(features), output.outputs))
        result: Tensor = self._kernels.log_softmax_(logits if temperature == 1 else logits.div_(temperature))
        return result

    def shortlisted(self, features: Tensor, shortlist: VocabularyShortlist, kept: Tensor, count: int) -> TopTokens:
        return shortlist.best(features, kept, count, self._workspace)

    def _finish_layer(self, depth: int, x: Tensor, weights: Tensor, sentence: Tensor) -> Tensor:
        layer, memory = self.network.decoder.layers[depth], self._memory
        assert layer.source is not None
        mixed = self._kernels.mix_source(weights, memory.layers[depth], memory.lengths, sentence)
        return layer.feed_forward(layer.source.leave(mixed, x))

    def _reserve(self, prefixes: Prefixes) -> None:
        for depth, old in enumerate(self._caches):
            if prefixes.end_node > len(old):
                self._caches[depth] = self._cache(depth, prefixes.end_node * 3 // 2)
                if self._caches[depth].data_ptr() != old.data_ptr():
                    self._caches[depth][: prefixes.first_node] = old[: prefixes.first_node]

    def _cache(self, depth: int, nodes: int) -> Tensor:
        """A buffer for each layer, so that every batch fills the same pages and the rest are never touched."""
        like = self._memory.layers[depth]
        return self._workspace.take(
            f"cache {depth}", like, nodes, like[0, :, :, 0].numel(), dtype=self.network.cache_dtype
        )
