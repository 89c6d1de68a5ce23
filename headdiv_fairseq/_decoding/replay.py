"""Feed given translations to the model, for their attention and their scores.

The last layer's weights depend on the prefix alone, so these are the weights that any search saw.
"""

import torch
from torch import Tensor

from .ensemble import Ensemble


def attention_and_scores(model: Ensemble, targets: list[list[int]]) -> list[tuple[Tensor, Tensor]]:
    """For each sentence's one target: [layers, H, T, S] with the batch's padding, and [T, V]."""
    steps: list[list[tuple[Tensor, Tensor]]] = [[] for _ in targets]
    prefixes, live = model.start(), list(range(len(targets)))
    prefix = torch.arange(len(live), device=model.device)  # [n], each live target's
    for step in range(max(map(len, targets))):
        if step:
            kept = [place for place, index in enumerate(live) if step < len(targets[index])]
            live = [live[place] for place in kept]
            tokens = torch.tensor([targets[index][step - 1] for index in live], device=model.device)
            prefixes, prefix = prefixes.extend(prefix[kept], tokens)
        by_layer: list[Tensor] = []
        log_probs = model.plain(model.attend(prefixes, by_layer), prefix).to("cpu", copy=True)
        weights = torch.stack(by_layer, 1)[prefix].cpu()  # [n, layers, H, S]
        for index, own, scores in zip(live, weights, log_probs, strict=True):
            steps[index].append((own, scores))
    return [(torch.stack([step[0] for step in each], 2), torch.stack([step[1] for step in each])) for each in steps]
