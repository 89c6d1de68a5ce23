"""Another translation model as a judge. One for the other direction scores the source, given each candidate."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from ..._errors import HeaddivError
from ..._language.codes import plain_language
from ..._loading.model import Model, Weights
from ..._options.running import ModelSettings
from ..._selection.candidates import Candidate
from ..._selection.confidence import odds_of
from ..._selection.pool import Opinion, Source
from ..engine.rescoring import Rescoring
from ..segment import Segment

_SHARE = 0.5  # of its own log-odds, so that it counts as much as the model that it judges


class TranslatingJudge:
    reads_whole_pools = False

    def __init__(self, weights: Weights, languages: tuple[str | None, str | None]) -> None:
        source, target = map(plain_language, languages)
        model = _in_direction(weights, source, target)
        self._is_reversed = model is None
        model = model or _in_direction(weights, target, source)
        if model is None:
            cause = (
                f"does not translate between {source} and {target}"
                if source and target
                else "needs --source-lang and --target-lang"
            )
            raise HeaddivError(f"--judge {weights.folder.path} {cause}")
        self._rescoring = Rescoring(model)

    def __call__(self, asked: Sequence[tuple[Source, list[Candidate]]]) -> list[list[Opinion]]:
        if not all(source.text for source, _ in asked):
            raise HeaddivError("a --judge that translates needs the sources: see --source")
        pairs = [(source.text, [each.text for each in own]) for source, own in asked]
        if self._is_reversed:
            pairs = [(text, [source]) for source, texts in pairs for text in texts]
        segments = [Segment(source, candidates=list(map(Candidate, texts))) for source, texts in pairs]
        self._rescoring.prepare(segments)
        scored = [each.candidates for each in segments]
        odds = (
            odds_of(own[place], 0) if own else math.nan
            for own, (_, texts) in zip(scored, pairs, strict=True)
            for place in range(len(texts))
        )
        rows = [list(islice(odds, len(own))) for _, own in asked]
        # It has no opinion of a sentence that is too long for it.
        return [[Opinion(0 if math.isnan(sum(row)) else _SHARE * each, True) for each in row] for row in rows]


def _in_direction(weights: Weights, source: str | None, target: str | None) -> Model | None:
    with suppress(HeaddivError):
        return weights.in_direction(ModelSettings(source_lang=source, target_lang=target))
    return None
