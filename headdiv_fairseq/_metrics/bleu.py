"""rfb, pwb and DEQ, from sacreBLEU's statistics for each sentence, so that any resample is a sum."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics import BLEU

from .._errors import HeaddivError, first_line, require

RESAMPLES = 1000
_STATISTICS = 10  # output length, reference length, then matches and totals for four orders

Counts = NDArray[np.int64]
Scores = NDArray[np.float64]


class SentenceBleu(BLEU):
    """Exposes the statistics that sacreBLEU keeps to itself."""

    def __init__(self, tokenize: str = "13a", lowercase: bool = False, references: int = 1) -> None:
        require(tokenize in BLEU.TOKENIZERS, f"--tokenize must be one of {', '.join(BLEU.TOKENIZERS)}, not {tokenize}")
        try:
            super().__init__(lowercase=lowercase, tokenize=tokenize)
        except (ImportError, RuntimeError) as error:
            raise HeaddivError(f"--tokenize {tokenize}: {first_line(error)}") from error
        self.num_refs = references

    def words(self, text: str) -> list[str]:
        return self._preprocess_segment(text).split()

    def statistics(self, outputs: Sequence[str], references: Sequence[str]) -> Counts:
        """[outputs, 10]"""
        known = self._extract_reference_info([self._preprocess_segment(each) for each in references])
        measure = functools.cache(lambda text: self._compute_segment_statistics(self._preprocess_segment(text), known))
        return np.array([measure(text) for text in outputs], dtype=np.int64).reshape(-1, _STATISTICS)

    def pair_statistics(self, outputs: Sequence[str]) -> Counts:
        """[10], summed over all ordered pairs, with one output as the single reference of the other."""
        counts = Counter(outputs)
        texts, occurrences = list(counts), np.array(list(counts.values()))
        pairs = np.outer(occurrences, occurrences) - np.diag(occurrences)
        return np.einsum("ro,ros->s", pairs, np.stack([self.statistics(texts, [each]) for each in texts]))

    def corpus(self, statistics: Any) -> float:
        return float(self._compute_score_from_stats([int(each) for each in statistics]).score)

    def sentence(self, statistics: Any) -> float:
        length, reference_length, *counts = (int(each) for each in statistics)
        return float(self.compute_bleu(counts[:4], counts[4:], length, reference_length, "exp", None, True).score)


@dataclass(frozen=True)
class Statistics:
    bleu: SentenceBleu
    against_references: Counts | None  # [sentences, M, 10]
    between_outputs: Counts | None  # [sentences, 1, 10]

    @classmethod
    def of(
        cls, bleu: SentenceBleu, outputs: list[list[str]], references: Sequence[Sequence[str]], top_only: bool = False
    ) -> "Statistics":
        """references: one list for each reference file. `top_only` gives a beam baseline's rfb."""
        against = between = None
        if references:
            rows = zip(outputs, zip(*references, strict=True), strict=True)
            against = np.stack([bleu.statistics(each[:1] if top_only else each, known) for each, known in rows])
        if len(outputs[0]) > 1:
            between = np.stack([bleu.pair_statistics(each) for each in outputs])[:, None]
        return cls(bleu, against, between)

    @property
    def rfb(self) -> float | None:
        return None if self.against_references is None else self.mean_bleu(self.against_references.sum(0))

    @property
    def pwb(self) -> float | None:
        return None if self.between_outputs is None else self.mean_bleu(self.between_outputs.sum(0))

    def mean_bleu(self, totals: Counts) -> float:
        return float(np.mean([self.bleu.corpus(each) for each in totals]))

    def resampled(self, seed: int) -> dict[str, Scores]:
        """rfb and pwb on bootstrap resamples, which are the same for any system on the same sentences."""
        scores = {}
        for name, counts in (("rfb", self.against_references), ("pwb", self.between_outputs)):
            if counts is not None:
                rng = np.random.default_rng(seed)
                draws = (rng.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
                scores[name] = np.array([self.mean_bleu(counts[draw].sum(0)) for draw in draws])
        return scores


def deq(rfb: float | None, pwb: float | None, base_rfb: float | None, base_pwb: float | None) -> float | None:
    """Diversity gained for each point of quality lost. Undefined when the two rfb are equal."""
    if rfb is None or pwb is None or base_rfb is None or base_pwb is None or abs(base_rfb - rfb) < 1e-9:
        return None
    return (base_pwb - pwb) / (base_rfb - rfb)


def paired_p_value(observed: float, system: Scores, baseline: Scores) -> float:
    """Two-sided paired bootstrap: how often a difference centred on zero is as large as the observed one."""
    differences = system - baseline
    as_large = np.abs(differences - differences.mean()) >= abs(observed) - 1e-9
    return float((as_large.sum() + 1) / (len(differences) + 1))
