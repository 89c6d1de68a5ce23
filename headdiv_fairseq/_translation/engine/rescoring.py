"""The stage that gives a model's token scores to candidates that it did not write."""

from ..._decoding.rules import Rules
from ..._decoding.threads import fork_safe
from ..._loading.model import Model
from ..._options.decoding import SearchOptions
from ..._options.running import TextOptions
from ..segment import Segment, Stage
from .encoding import Encoding
from .paths import path_for


class Rescoring(Stage):
    def __init__(self, model: Model) -> None:
        self.model, self._encoding, self._speller = (
            model,
            Encoding(model, TextOptions(long_lines="skip")),
            model.speller(),
        )

    @fork_safe
    def prepare(self, segments: list[Segment]) -> None:
        """A sentence that is too long for the model gets an error, and loses its candidates."""
        model, side, usable = self.model, self.model.target, []
        self._encoding.prepare(segments := [each for each in segments if each.candidates])
        for each in segments:
            targets = {
                text: side.ids(side.codec.encode(text)) for text in dict.fromkeys(own.text for own in each.candidates)
            }
            if each.status or max(map(len, targets.values())) > model.special_tokens.max_len:
                each.fail(
                    f"its source or a candidate is beyond the model's limit of {model.max_source_pieces} subword tokens"
                )
                each.candidates = []
            else:
                usable.append((each, targets))
        scores = path_for(model).score(
            [model.source.ids(each.pieces) for each, _ in usable],
            [list(targets.values()) for _, targets in usable],
            Rules(model.special_tokens, SearchOptions()),
        )
        for (each, targets), rows in zip(usable, scores, strict=True):
            by_text = dict(zip(targets, rows, strict=True))
            for own in each.candidates:
                own.pieces, own.scores = list(map(self._speller.piece, targets[own.text][:-1])), by_text[own.text]
                own.score = own.likelihood
