"""Models that read a text and write none: masked language models and classifiers. They run as transformers has them."""

from collections.abc import Iterator, Sequence
from typing import Any

from torch import Tensor, nn

from ..._decoding.kernels.linear import BalancedInt8, prepare
from ..._options.running import Resources
from ..devices import resolve_device, resolve_precision
from .fetch import fetch

_BATCH_TOKENS = 1500
_MOST_TOKENS = 512


class _Product(nn.Module):
    """In place of an nn.Linear, on our kernels."""

    def __init__(self, layer: nn.Linear, precision: str, is_last: bool) -> None:
        super().__init__()
        weight, bias = layer.weight, layer.bias
        self.product = (
            BalancedInt8(weight, bias, False) if is_last and precision == "int8" else prepare(weight, bias, precision)
        )
        self.only: tuple[Tensor, Tensor] | None = None  # the rows and positions that are wanted

    def forward(self, x: Tensor) -> Tensor:
        x = x if self.only is None else x[self.only]
        return self.product(x.reshape(-1, x.size(-1))).view(*x.shape[:-1], -1)


class Reader:
    def __init__(self, name: str, auto_class: str, resources: Resources, flag: str) -> None:
        fetched, self.device = fetch(name, auto_class, flag=flag), resolve_device(resources)
        self.model, self.tokenizer = fetched.model.to(self.device), fetched.tokenizer
        self.most_tokens = min(self.tokenizer.model_max_length, _MOST_TOKENS)
        precision, last = resolve_precision(resources.precision, self.device, True), self.model.get_output_embeddings()
        for owner in list(self.model.modules()):
            for key, layer in owner.named_children():
                if type(layer) is nn.Linear:
                    setattr(owner, key, _Product(layer, precision, layer is last))

    def batches(self, rows: Sequence[dict[str, Any]]) -> Iterator[tuple[list[int], Any]]:
        """Each with the indices of its rows, which are of like length. rows: as the tokenizer gives them."""
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index]["input_ids"]))
        while order:
            count = max(1, _BATCH_TOKENS // len(rows[order[0]]["input_ids"]))
            some, order = order[:count], order[count:]
            padded = self.tokenizer.pad([rows[index] for index in some], padding_side="right", return_tensors="pt")
            yield some, padded.to(self.device)
