"""Feed given translations to the model, for their attention and their scores.

The last layer's weights depend on the prefix alone, so these are the weights that any search saw.
"""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .ensemble import Ensemble
from .prefixes import Prefixes


def attention_and_scores(model: Ensemble, targets: list[list[int]], scored: bool) -> list[tuple[Tensor, Tensor]]:
    """For each sentence's one target: [layers, H, T, S] with the batch's padding, and [T, V], or else [T, 0]."""
    steps: list[list[tuple[Tensor, Tensor]]] = [[] for _ in targets]
    for prefixes, live, prefix, _ in _walk(model, [[each] for each in targets]):
        by_layer: list[Tensor] = []
        attended = model.attend(prefixes, by_layer)
        log_probs = model.plain(attended, prefix).to("cpu", copy=True) if scored else torch.empty(len(prefix), 0)
        weights = torch.stack(by_layer, 1).cpu()[prefix]  # [n, layers, H, S]
        for index, own, scores in zip(live.tolist(), weights, log_probs, strict=True):
            steps[index].append((own, scores))
    return [(torch.stack([step[0] for step in each], 2), torch.stack([step[1] for step in each])) for each in steps]


def token_scores(model: Ensemble, targets: list[list[list[int]]]) -> list[list[list[float]]]:
    """For each sentence's targets. Each distinct prefix is computed once."""
    model.history, columns = [], []
    for prefixes, live, prefix, token in _walk(model, targets):
        model.attend(prefixes)
        columns.append((live, prefixes.first_node + prefix, token))
    owner, nodes, tokens = map(torch.cat, zip(*columns, strict=True))
    scores = iter(model.plain_scores(nodes, tokens)[owner.argsort(stable=True)].tolist())
    return [[list(islice(scores, len(target))) for target in own] for own in targets]


def states(model: Ensemble, targets: list[list[int]]) -> list[tuple[Tensor, Tensor]]:
    """For each sentence's one target: the state that predicts each token, [T, D], and its attention, [layers, T, S]."""
    steps = []
    for prefixes, live, prefix, _ in _walk(model, [[each] for each in targets]):
        by_layer: list[Tensor] = []
        found = model.states(model.attend(prefixes, by_layer), prefix)
        steps.append((live, found, torch.stack(by_layer, 1).float().mean(2).cpu()[prefix]))
    owner, found, weights = map(torch.cat, zip(*steps, strict=True))
    order, lengths = owner.argsort(stable=True), list(map(len, targets))
    return list(zip(found[order].split(lengths), weights[order].transpose(0, 1).split(lengths, 1), strict=True))


def _walk(model: Ensemble, targets: list[list[list[int]]]) -> Iterator[tuple[Prefixes, Tensor, Tensor, Tensor]]:
    """Each step's prefixes, and for the n targets that go on: their numbers, prefixes and next tokens, all [n]."""
    rows = [torch.tensor(target) for own in targets for target in own]
    tokens = pad_sequence(rows, batch_first=True, padding_value=-1)  # [targets, T]
    prefixes, live = model.start(), torch.arange(len(rows))
    prefix = live.new_tensor([sentence for sentence, own in enumerate(targets) for _ in own])
    for step in range(tokens.size(1)):
        if step:
            goes_on = tokens[live, step] >= 0
            live = live[goes_on]
            prefixes, prefix = prefixes.extend(prefix[goes_on], tokens[live, step - 1])
        yield prefixes, live, prefix, tokens[live, step]
