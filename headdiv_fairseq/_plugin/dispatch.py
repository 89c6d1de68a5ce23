"""Send each request of a fairseq command to the tuned path if that covers it, and otherwise to the general one."""

from dataclasses import replace
from functools import cached_property

import torch
from fairseq import search
from fairseq.sequence_generator import SequenceGenerator

from .._decoding.engine import choose_path
from .._decoding.network import Network
from .._decoding.requests import Found, Recording, Request, SearchPath
from .._decoding.rules import Rules
from .._loading.fairseq_models.freeze import freeze_model, uncovered_part
from .._options.running import CPU_MAX_TOKENS, Resources
from .general import Extras, GeneralPath

_SEARCH_NAMES = {
    search.Sampling: "fairseq's sampling",
    search.DiverseBeamSearch: "diverse beam search",
    search.DiverseSiblingsSearch: "the sibling penalty",
    search.LexicallyConstrainedBeamSearch: "--constraints",
    search.LengthConstrainedBeamSearch: "--match-source-len",
}
_PRECISIONS = {torch.float16: "fp16", torch.bfloat16: "bf16"}


class Dispatch:
    def __init__(self, stock: SequenceGenerator, resources: Resources, needs_attention: bool) -> None:
        self.stock, self.resources, self.models = stock, resources, list(stock.model.models)
        self.max_tokens = resources.max_tokens or CPU_MAX_TOKENS
        self.extras = Extras(stock, needs_attention)  # the caller adds those of each batch
        kind = type(stock.search)
        reasons = {
            _SEARCH_NAMES.get(kind, kind.__name__): kind is not search.BeamSearch,
            "--lm-path": stock.lm_model is not None,
            "--print-alignment or --replace-unk": needs_attention,
            "suppressed tokens": getattr(stock, "token_indices_to_suppress", None) is not None,
        }
        found = [reason for reason, holds in reasons.items() if holds] + list(map(uncovered_part, self.models))
        self.uncovered = next(filter(None, found), None)

    def find(self, request: Request) -> Found:
        warmed = [replace(each, temperature=each.temperature * self.stock.temperature) for each in request.strategies]
        request = replace(request, strategies=warmed)
        path = self._path
        return path.find(request, self.extras) if isinstance(path, GeneralPath) else path.find(request)

    def score(self, sources: list[list[int]], targets: list[list[list[int]]], rules: Rules) -> list[list[list[float]]]:
        return self._path.score(sources, targets, rules)

    def record(
        self, sources: list[list[int]], targets: list[list[int]], rules: Rules, whole: bool = True
    ) -> list[Recording]:
        return self._path.record(sources, targets, rules, whole)

    @cached_property
    def _path(self) -> SearchPath:
        """Not before the first batch: a caller may still move the models to another device."""
        return choose_path(
            self.uncovered,
            self.resources,
            self._networks,
            lambda: GeneralPath(self.models, self.stock.tgt_dict, self.resources),
        )

    def _networks(self) -> list[Network]:
        weight = next(self.models[0].parameters())
        precision = "int8" if self.resources.precision == "int8" else _PRECISIONS.get(weight.dtype, "fp32")
        return [freeze_model(model, weight.device, precision) for model in self.models]
