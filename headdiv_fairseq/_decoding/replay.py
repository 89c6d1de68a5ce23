"""Feed given translations to the model, for their scores or their attention.

The last layer's weights depend on the prefix alone, so these are the weights that any search saw.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .ensemble import Ensemble
from .prefixes import Prefixes


def token_scores(model: Ensemble, sentence: list[int], targets: list[list[int]]) -> list[list[float]]:
    """Each target's tokens' log-probabilities. sentence: each target's own. Shared prefixes are fed once."""
    model.history = []
    tokens = _padded(targets, model.device)
    nodes = torch.zeros_like(tokens)
    for step, prefixes, live, prefix in _walk(model, sentence, tokens):
        model.attend(prefixes)
        nodes[live, step] = prefixes.first_node + prefix
    scores = model.plain_scores(nodes[tokens >= 0], tokens[tokens >= 0])
    return [part.tolist() for part in scores.cpu().split(list(map(len, targets)))]


def attention_and_scores(model: Ensemble, targets: list[list[int]]) -> list[tuple[Tensor, Tensor]]:
    """For each sentence's one target: [layers, H, T, S] with the batch's padding, and [T, V]."""
    steps: list[list[tuple[Tensor, Tensor]]] = [[] for _ in targets]
    for _, prefixes, live, prefix in _walk(model, list(range(len(targets))), _padded(targets, model.device)):
        heard: list[Tensor] = []
        log_probs = model.plain(model.attend(prefixes, heard), prefix).to("cpu", copy=True)
        weights = torch.stack(heard, 1)[prefix].cpu()  # [n, layers, H, S]
        for index, *step in zip(live.tolist(), weights, log_probs, strict=True):
            steps[index].append((step[0], step[1]))
    return [(torch.stack([step[0] for step in each], 2), torch.stack([step[1] for step in each])) for each in steps]


def _padded(targets: list[list[int]], device: torch.device) -> Tensor:
    return pad_sequence([torch.tensor(each) for each in targets], batch_first=True, padding_value=-1).to(device)


def _walk(model: Ensemble, sentence: list[int], tokens: Tensor) -> Iterator[tuple[int, Prefixes, Tensor, Tensor]]:
    """At each step: its prefixes, the targets that have a token there, and each one's prefix."""
    prefixes = model.start()
    live, prefix = torch.arange(len(tokens), device=model.device), torch.tensor(sentence, device=model.device)
    for step in range(tokens.size(1)):
        if step:
            goes_on = tokens[live, step] >= 0
            live = live[goes_on]
            prefixes, prefix = prefixes.extend(prefix[goes_on], tokens[live, step - 1])
        yield step, prefixes, live, prefix
