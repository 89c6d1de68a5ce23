"""A model's token scores for texts that it did not write."""

from dataclasses import replace

from ..._decoding.rules import Rules
from ..._decoding.threads import fork_safe
from ..._loading.model import Model
from ..._options.decoding import SearchOptions
from ..._selection.candidates import Candidate
from ..records import Source
from .encoding import SourceEncoder
from .paths import path_for


class Rescorer:
    def __init__(self, model: Model) -> None:
        self.model, self._encoder, self._speller = model, SourceEncoder(model, long_lines="skip"), model.speller()

    @fork_safe
    def scored(self, sources: list[Source], pools: list[list[Candidate]]) -> tuple[list[Source], list[list[Candidate]]]:
        """A sentence that is too long for the model gets an error, and loses its pool."""
        model, encoded = self.model, self._encoder.encode([each.line for each in sources])
        targets = [
            {
                text: model.target.ids(model.target.codec.encode(text))
                for text in dict.fromkeys(each.text for each in pool)
            }
            for pool in pools
        ]
        sources = [
            source.failed(
                f"its source or a candidate is beyond the model's limit of {model.max_source_pieces} subword tokens"
            )
            if own and (each.status or max(map(len, own.values())) > model.special_tokens.max_len)
            else source
            for source, each, own in zip(sources, encoded, targets, strict=True)
        ]
        usable = [index for index, own in enumerate(targets) if own and not sources[index].error]
        scores = path_for(model).score(
            [model.source.ids(encoded[index].pieces) for index in usable],
            [list(targets[index].values()) for index in usable],
            Rules(model.special_tokens, SearchOptions()),
        )
        scored: list[list[Candidate]] = [[] for _ in pools]
        for index, rows in zip(usable, scores, strict=True):
            own, by_text = targets[index], dict(zip(targets[index], rows, strict=True))
            scored[index] = [
                replace(each, pieces=list(map(self._speller.piece, own[each.text][:-1])), scores=by_text[each.text])
                for each in pools[index]
            ]
        return sources, scored
