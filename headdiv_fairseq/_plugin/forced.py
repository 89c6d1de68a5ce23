"""Feed given translations to fairseq's own models, for their scores or their attention. No hook outlives a call."""

import math
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import torch
from fairseq.modules import MultiheadAttention
from torch import Tensor, nn

from .._decoding.requests import Recording
from .._errors import require

_SCORED_TOKENS = 2000  # in one pass, which holds a score for each word of the vocabulary


@torch.no_grad()
def token_scores(
    models: list[Any], source: list[int], targets: list[list[int]], start: tuple[int, ...]
) -> list[list[float]]:
    memories = [_encode(model, [source]) for model in models]
    rows, scores = max(1, _SCORED_TOKENS // max(map(len, targets), default=1)), []
    for first in range(0, len(targets), rows):
        some = targets[first : first + rows]
        previous, wanted = _padded(models[0], [[*start, *each[:-1]] for each in some]), _padded(models[0], some)
        each_model = []
        for model, memory in zip(models, memories, strict=True):
            repeated = model.encoder.reorder_encoder_out(memory, wanted.new_zeros(len(some)))
            log_probs = model.get_normalized_probs(model.decoder(previous, encoder_out=repeated), True, None)
            each_model.append(log_probs[:, len(start) - 1 :].gather(2, wanted[:, :, None])[:, :, 0])
        mean = (torch.stack(each_model).logsumexp(0) - math.log(len(models))).tolist()
        scores += [row[: len(target)] for row, target in zip(mean, some, strict=True)]
    return scores


@torch.no_grad()
def record(model: Any, sources: list[list[int]], targets: list[list[int]], start: tuple[int, ...]) -> list[Recording]:
    recordings = []
    # Sources of one length have no padding, which each kind of model places differently.
    for _, group in groupby(zip(sources, targets, strict=True), key=lambda pair: len(pair[0])):
        some_sources, some_targets = zip(*group, strict=True)
        with ExitStack() as hooks:
            by_head = _collect_weights(hooks, model.decoder, "encoder_attn", need_weights=True, need_head_weights=True)
            in_encoder = _collect_weights(hooks, model.encoder, "self_attn", need_weights=True)
            memory = _encode(model, list(some_sources))
            output = model.decoder(_padded(model, [[*start, *each[:-1]] for each in some_targets]), encoder_out=memory)
        require(by_head or torch.is_tensor(output[1]), f"a {type(model).__name__} gives no attention over the source")
        weights = (
            torch.stack(by_head).permute(2, 0, 1, 3, 4) if by_head else output[1][:, None, None]
        )  # [B, layers, H, T, S]
        log_probs = model.get_normalized_probs(output, True, None).float().cpu()
        encoded = memory["encoder_out"] if by_head else None  # [S, B, D], in a list except from LightConv
        encoded = encoded[0] if isinstance(encoded, list) else encoded
        for row, target in enumerate(some_targets):
            steps = slice(len(start) - 1, len(start) - 1 + len(target))
            own = torch.stack([layer[row] for layer in in_encoder]).float().cpu() if in_encoder else None
            vectors = None if encoded is None else encoded[:, row].float().cpu()
            recordings.append(Recording(weights[row, :, :, steps].float().cpu(), own, log_probs[row, steps], vectors))
    return recordings


def _encode(model: Any, sources: list[list[int]]) -> Any:
    tokens = _padded(model, sources)
    return model.encoder(tokens, src_lengths=torch.full_like(tokens[:, 0], tokens.size(1)))


def _padded(model: Any, rows: list[list[int]]) -> Tensor:
    pad, device = model.decoder.dictionary.pad(), next(model.parameters()).device
    return nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=pad).to(
        device
    )


def _collect_weights(hooks: ExitStack, coder: nn.Module, name: str, **wanted: bool) -> list[Tensor]:
    by_layer: list[Tensor] = []
    for layer in getattr(coder, "layers", ()):
        attention = getattr(layer, name, None)
        if isinstance(attention, MultiheadAttention):
            ask = attention.register_forward_pre_hook(lambda _, args, kwargs: (args, kwargs | wanted), with_kwargs=True)
            hooks.enter_context(ask)
            hooks.enter_context(attention.register_forward_hook(lambda _, args, output: by_layer.append(output[1])))
    return by_layer
