"""Models that read a text and write none: masked language models and classifiers. They run as transformers has them."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..._decoding.kernels import kernels_for
from ..._decoding.kernels.linear import prepare
from ..._options.running import Resources
from ..devices import resolve_device, resolve_precision
from .fetch import fetch
from .location import locate

_BATCH_TOKENS = 1500
_MOST_TOKENS = 512


class _Product(nn.Module):
    """In place of an nn.Linear, on our kernels."""

    def __init__(self, layer: nn.Linear, precision: str) -> None:
        super().__init__()
        self.product = prepare(layer.weight, layer.bias, precision)

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x.reshape(-1, x.size(-1))).view(*x.shape[:-1], -1)


def configuration(name: str, flag: str) -> dict[str, Any]:
    return locate(name, None, flag).config


class Reader:
    def __init__(self, name: str, auto_class: str, resources: Resources, flag: str) -> None:
        fetched, self.device = fetch(locate(name, None, flag), auto_class), resolve_device(resources)
        self.model, self.tokenizer = fetched.model.to(self.device), fetched.tokenizer
        self._lock = threading.Lock()  # Translators on several threads may share one
        self.most_tokens = min(self.tokenizer.model_max_length, _MOST_TOKENS)
        precision = resolve_precision(resources.precision, self.device, True)
        for owner in list(self.model.modules()):
            for key, layer in owner.named_children():
                if type(layer) is nn.Linear:
                    setattr(owner, key, _Product(layer, precision))

    def batches(self, rows: Sequence[dict[str, Any]]) -> Iterator[tuple[list[int], Any]]:
        """Each with the indices of its rows, which are of like length. rows: as the tokenizer gives them."""
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]["input_ids"]))
        while order:
            count = max(1, _BATCH_TOKENS // len(rows[order[0]]["input_ids"]))
            some, order = order[:count], order[count:]
            padded = self.tokenizer.pad([rows[index] for index in some], padding_side="right", return_tensors="pt")
            yield some, padded.to(self.device)

    def masked_log_probs(self, batch: Any, masks: list[tuple[int, int]]) -> Tensor:
        """[masks, V]. masks: each one's row and position. The output layer costs more than all the others."""
        row, position = torch.tensor(masks, device=self.device).T
        with (
            self._lock,
            self.model.get_output_embeddings().register_forward_pre_hook(lambda _, args: args[0][row, position]),
        ):
            log_probs: Tensor = kernels_for(self.device).log_softmax_(self.model(**batch).logits)
        return log_probs.cpu()
