"""Read a model's attention by feeding it a given translation.

The last layer's weights depend on the prefix alone, so these are the weights that any search saw.
Nothing is recorded during a search, and no hook outlives a call.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.modules import MultiheadAttention
from torch import Tensor, nn

from .._decoding.batches import plan_batches
from .._errors import require
from .._loading.checkpoints.model import Model

_BATCH_TOKENS = 500


@dataclass(frozen=True)
class Recording:
    """Row t belongs to the step that predicts target token t; the last one predicts the end mark."""

    weights: Tensor  # [layers, H, T, S]; one layer and one head for a model without multi-head attention
    source_weights: Tensor | None  # [encoder layers, S, S], the encoder's own attention, averaged over heads
    log_probs: Tensor  # [T, V]


def require_one_checkpoint(model: Model) -> None:
    require(len(model.members) == 1, "an ensemble has no one set of heads to look at: name one checkpoint with --model")


def record(model: Model, sources: Sequence[list[int]], targets: Sequence[list[int]]) -> Iterator[tuple[int, Recording]]:
    """Each pair's index and recording, in no particular order. Both sides have their end marks."""
    require_one_checkpoint(model)
    member: Any = model.members[0]
    dictionary = model.target.dictionary
    limit = member.max_decoder_positions()
    require(max(map(len, targets), default=0) <= limit, f"a target is longer than the model's limit of {limit} tokens")
    # Batches of one source length have no source padding, which each kind of model places differently.
    for batch in plan_batches([len(each) for each in sources], 1, 5, _BATCH_TOKENS, None, one_length=True):
        source = torch.tensor([sources[index] for index in batch.sentences], device=model.device)
        fed = [source.new_tensor([dictionary.eos(), *targets[index][:-1]]) for index in batch.sentences]
        previous = nn.utils.rnn.pad_sequence(fed, batch_first=True, padding_value=dictionary.pad())
        weights, source_weights, log_probs = _forward(member, source, previous)
        for row, index in enumerate(batch.sentences):
            length = len(targets[index])
            own = None if source_weights is None else source_weights[row]
            yield index, Recording(weights[row, :, :, :length], own, log_probs[row, :length])


@torch.no_grad()
def _forward(member: Any, source: Tensor, previous: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
    with ExitStack() as hooks:
        by_head = _listen(hooks, member.decoder, "encoder_attn", need_weights=True, need_head_weights=True)
        in_encoder = _listen(hooks, member.encoder, "self_attn", need_weights=True)
        memory = member.encoder(source, src_lengths=torch.full_like(source[:, 0], source.size(1)))
        output = member.decoder(previous, encoder_out=memory)
    if by_head:
        weights = torch.stack(by_head).permute(2, 0, 1, 3, 4)  # [B, layers, H, T, S]
    else:
        require(torch.is_tensor(output[1]), f"a {type(member).__name__} gives no attention over the source")
        weights = output[1][:, None, None]
    source_weights = torch.stack(in_encoder, 1).float().cpu() if in_encoder else None
    return weights.float().cpu(), source_weights, member.get_normalized_probs(output, True, None).float().cpu()


def _listen(hooks: ExitStack, coder: nn.Module, name: str, **wanted: bool) -> list[Tensor]:
    heard: list[Tensor] = []
    for layer in getattr(coder, "layers", ()):
        attention = getattr(layer, name, None)
        if isinstance(attention, MultiheadAttention):
            ask = attention.register_forward_pre_hook(lambda _, args, kwargs: (args, kwargs | wanted), with_kwargs=True)
            hooks.enter_context(ask)
            hooks.enter_context(attention.register_forward_hook(lambda _, args, output: heard.append(output[1])))
    return heard
