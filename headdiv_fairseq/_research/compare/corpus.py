"""A test or development set, which scores outputs."""

from dataclasses import dataclass
from typing import Any

from ..._formats.nbest import NBest
from ..._metrics.bleu import SentenceBleu, Statistics
from ..._metrics.curves import Quality, estimate
from ..._metrics.measures import measure
from ..._metrics.tradeoff import Run
from ..._runs.workdir import hash_lines


@dataclass(frozen=True)
class Corpus:
    name: str  # test or dev
    sources: list[str]
    references: list[list[str]]
    bleu: SentenceBleu

    @property
    def sha256(self) -> str:
        return hash_lines(line for lines in (self.sources, *self.references) for line in lines)

    @property
    def quality(self) -> Quality:
        """What curves are compared on."""
        return "rfb_per_reference" if sum(map(any, self.references)) > 1 else "rfb"

    def score(self, outputs: list[list[str]], top_only: bool = False, known: dict[str, Any] | None = None) -> Run:
        """`known` are the scores, if only their resamples are wanted."""
        statistics = Statistics.of(self.bleu, outputs, self.references, top_only)
        scores = known or measure(NBest(outputs, self.sources), self.references, statistics)
        return Run(scores, estimate([statistics]))
