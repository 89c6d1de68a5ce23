"""From a sentence's finished hypotheses to its outputs, and the count of how much they differ."""

import logging
from dataclasses import dataclass, replace

from fairseq.data import Dictionary

from .._decoding.selection import Candidate, select_diverse, select_mbr
from .._decoding.settings import Hypothesis
from .._options.heads import POOL_PICKS, FlagName, HeadOptions
from .._words.subwords import merge_pieces

logger = logging.getLogger("headdiv_fairseq")

_HARDLY_DIFFER = 0.6  # share of duplicates, out of the most that there could be


def hypotheses_needed(pick: str, runs: int, beam: int) -> int:
    """How many of each run's best hypotheses a pick reads."""
    return beam if pick in POOL_PICKS else runs if pick == "nth" else 1


def pick_outputs(runs: list[list[Hypothesis]], options: HeadOptions, dictionary: Dictionary) -> list[Hypothesis]:
    if options.pick == "top":
        return [run[0] for run in runs]
    if options.pick == "nth":
        return [run[min(number, len(run) - 1)] for number, run in enumerate(runs)]
    pool = [replace(each, score=each.plain_score) for run in runs for each in run if each.plain_score is not None]
    symbols = dictionary.symbols
    candidates = [
        Candidate(merge_pieces([symbols[token] for token in each.tokens[:-1]]), each.tokens[:-1], each.score)
        for each in pool
    ]
    if options.pick == "mbr":
        return [pool[select_mbr(candidates)]]
    return [pool[index] for index in select_diverse(candidates, options.m, options.diversity)]


@dataclass
class Summary:
    """The figures of a run's closing line."""

    k: int
    heads: int
    sentences: int = 0
    outputs: int = 0
    duplicates: int = 0
    steps: int = 0
    confusing_steps: int = 0

    def add(self, outputs: list[Hypothesis]) -> None:
        self.sentences += 1
        self.outputs += len(outputs)
        self.duplicates += len(outputs) - len({tuple(each.tokens) for each in outputs})

    def log(self, flag: FlagName, note: str = "") -> None:
        if not self.steps:
            return
        line = (
            f"head sampling, K = {self.k} of {self.heads} heads: the condition held at "
            f"{self.confusing_steps / self.steps:.1%} of steps, "
            f"and {self.duplicates / self.outputs:.1%} of outputs are duplicates"
        )
        if self.duplicates > _HARDLY_DIFFER * (self.outputs - self.sentences):
            raise_k = f"raise {flag('k')} (up to {self.heads}) or " if self.k < self.heads else ""
            line += f"; the outputs hardly differ, so {raise_k}use {flag('pick')} diverse"
        logger.info(line + note)
