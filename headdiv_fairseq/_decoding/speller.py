"""Hypotheses to candidates: from here on they are text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from .._selection.candidates import Candidate
from .._words.subwords import Codec
from .requests import Hypothesis


@dataclass(eq=False, kw_only=True)
class Decoded(Candidate):
    hypothesis: Hypothesis


class Speller:
    def __init__(self, symbols: Sequence[str], silent: Collection[int], codec: Codec, detokenizes: bool) -> None:
        self._symbols, self._silent, self._codec, self._detokenizes = symbols, silent, codec, detokenizes
        self.piece = cache(self._piece)

    def text(self, tokens: Sequence[int]) -> str:
        return self.finish(self._codec.merge([self._symbols[token] for token in tokens if token not in self._silent]))

    def finish(self, tokenized: str) -> str:
        return self._codec.detokenize(tokenized) if self._detokenizes else tokenized

    def candidate(self, hypothesis: Hypothesis, votes: float = 1.0) -> Decoded:
        tokens, scores = hypothesis.tokens[:-1], hypothesis.plain_scores or ()
        return Decoded(self.text(tokens), votes, list(map(self.piece, tokens)), scores, hypothesis=hypothesis)

    def _piece(self, token: int) -> str:
        spelt = "" if token in self._silent else self._codec.spell(self._symbols[token])
        return spelt.replace(spelt.strip(), self.finish(spelt.strip()))
