"""Read a model's attention by feeding it a given translation. Nothing is recorded during a search."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ..._decoding.algorithm import UNCHANGED, choose_heads
from ..._decoding.alternatives import word_attention
from ..._decoding.batches import BUDGET_BEAM, plan_batches
from ..._decoding.draws import Runs
from ..._decoding.requests import Hypothesis, Recording
from ..._decoding.rules import Rules
from ..._errors import require
from ..._language.characters import clean
from ..._language.links import Links
from ..._loading.model import Model, Side
from ..._options.decoding import SearchOptions
from .encoding import CHARACTERS_PER_PIECE
from .paths import path_for

_BATCH_TOKENS = 500  # each has a score for every word of the vocabulary


def require_one_checkpoint(model: Model) -> None:
    is_one = len(model.folder.checkpoints) <= 1
    require(is_one, "an ensemble has no one set of heads to look at: name one checkpoint with --model")


def record(
    model: Model, sources: Sequence[list[int]], targets: Sequence[list[int]], whole: bool = False
) -> Iterator[tuple[int, Recording]]:
    """Each pair's index and recording, in no particular order. Both sides have their end marks.

    whole: with the scores and the encoder's states, beside the decoder's attention.
    """
    limit, path, rules = model.special_tokens.max_len, path_for(model), Rules(model.special_tokens, SearchOptions())
    require(max(map(len, targets), default=0) <= limit, f"a target is longer than the model's limit of {limit} tokens")
    for batch in plan_batches(
        dict(enumerate(map(len, sources))), 1, BUDGET_BEAM, _BATCH_TOKENS, None, one_length=False
    ):
        pairs = ([side[index] for index in batch.sentences] for side in (sources, targets))
        yield from zip(batch.sentences, path.record(next(pairs), next(pairs), rules, whole), strict=True)


def copied_heads(hypothesis: Hypothesis, source: list[int], recording: Recording, seed: int) -> Tensor:
    """[T], the head that was copied at each step, or UNCHANGED."""
    weights = recording.weights[-1].transpose(0, 1)  # [T, H, S]
    steps = torch.arange(len(weights))
    if hypothesis.origin is None or not hypothesis.origin[0].k:
        return torch.full_like(steps, UNCHANGED)
    strategy, run = hypothesis.origin
    runs = Runs.start([source], range(run, run + 1), seed, steps.device)
    return choose_heads(weights, strategy.draw(runs, steps, weights.size(1)), strategy.k)


def by_piece(side: Side, weights: Tensor) -> Tensor:
    """[..., S] to [..., pieces + 1]: the last column holds the end mark, and any prompt and tags."""
    pieces = weights.size(-1) - len(side.ids([]))
    folded = weights.new_zeros(*weights.shape[:-1], pieces + 1)
    return folded.index_add_(-1, torch.tensor(side.columns(pieces)), weights)


def pointed_pieces(side: Side, weights: Tensor) -> Tensor:
    """[..., S] to [...]: the column of `by_piece` that holds the position with most weight."""
    return torch.tensor(side.columns(weights.size(-1) - len(side.ids([]))))[weights.argmax(-1)]


def links_of(
    model: Model, source: str, source_pieces: list[str], output: str, spelt: Sequence[str], recording: Recording
) -> Links:
    """spelt: what each token of the output spells."""
    weights = word_attention(by_piece(model.source, recording.weights.float()).mean(1))[:, :-1]  # [T, pieces]
    pieces = [model.source.codec.merge([piece]) for piece in source_pieces[: weights.size(1)]]
    read = source[: 2 * sum(map(len, pieces)) + 100]  # a line may have been truncated
    return Links(read, pieces, output, spelt, weights.double().numpy())


def align(model: Model, pairs: Sequence[tuple[str, str]]) -> list[Links]:
    """The links between each source and its translation. Text past the model's limits has none of its own."""
    limit, codec = model.max_source_pieces, model.target.codec
    sources = [model.source.codec.encode(clean(source[: CHARACTERS_PER_PIECE * limit]))[:limit] for source, _ in pairs]
    targets = [codec.encode(clean(output))[: model.special_tokens.max_len - 1] for _, output in pairs]
    found = {}
    for at, recording in record(model, list(map(model.source.ids, sources)), list(map(model.target.ids, targets))):
        spelt = [codec.merge([piece]) for piece in targets[at]]
        found[at] = links_of(model, pairs[at][0], sources[at], pairs[at][1], spelt, recording)
    return [found[at] for at in range(len(pairs))]
