"""A user's own judge, such as COMET."""

from collections.abc import Callable, Sequence
from typing import Any

from ..._errors import require
from ..._selection.candidates import Candidate
from ..._selection.metrics import as_numbers
from ..._selection.pool import Opinion, Source

_ODDS = 8.0  # for a score that is lower by 1, the whole of COMET's range


class FunctionJudge:
    reads_whole_pools = True

    def __init__(self, function: Callable[[str, list[str]], Any]) -> None:
        self._function = function

    def __call__(self, asked: Sequence[tuple[Source, list[Candidate]]]) -> list[list[Opinion]]:
        return [self._opinions(source.text, [each.text for each in own]) for source, own in asked]

    def _opinions(self, source: str, texts: list[str]) -> list[Opinion]:
        scores = as_numbers(self._function(source, texts), "judge")
        require(scores.shape == (len(texts),), f"judge must return {len(texts)} scores, one for each candidate")
        return [Opinion(_ODDS * float(each), is_relative=True) for each in scores]
