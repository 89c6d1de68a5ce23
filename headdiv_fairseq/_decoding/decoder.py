"""One set of options on one path: token ids in, each sentence's outputs out."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from .._options.decoding import Decoding
from .requests import Hypothesis, Path, Request, Run
from .rules import Rules
from .selection import Candidate, select_diverse, select_mbr
from .strategies import strategy_for

logger = logging.getLogger("headdiv_fairseq")

_HARDLY_DIFFER = 0.6  # share of duplicates, out of the most that there could be


@dataclass(frozen=True)
class Pool:
    """What the searches found for one sentence. Several picks can share it."""

    source: list[int]
    runs: list[Run]  # the n best of a single search stand where the runs of head sampling do


@dataclass
class Summary:
    """The figures of a run's closing line."""

    sentences: int = 0
    outputs: int = 0
    duplicates: int = 0
    steps: int = 0
    confusing_steps: int = 0


class Decoder:
    def __init__(
        self,
        path: Path,
        options: Decoding,
        rules: Rules,
        text_of: Callable[[list[int]], str],
        heads: int | None,
        headless: str = "this model",
    ) -> None:
        """text_of: a hypothesis's words; headless: who lacks heads, for a refusal."""
        self.path, self.options, self.rules, self.text_of, self.heads = path, options, rules, text_of, heads
        self.strategies = [strategy_for(method, options, heads, headless) for method in options.methods()]
        self.summary = Summary()

    @property
    def k(self) -> int:
        return max(strategy.k for strategy in self.strategies)

    def find(self, sources: list[list[int]], prefixes: list[list[int]] | None = None) -> list[Pool]:
        options = self.options
        found = self.path.find(Request(sources, self.strategies, self.rules, options.seed, options.is_pooled, prefixes))
        self.summary.steps += found.steps
        self.summary.confusing_steps += found.confusing_steps
        pools = [Pool(source, []) for source in sources]
        for pool, by_strategy in zip(pools, found.runs, strict=True):
            for strategy, runs in zip(self.strategies, by_strategy, strict=True):
                if strategy.is_ranked:
                    runs = [
                        [each] for each in sorted((each for run in runs for each in run), key=lambda each: -each.score)
                    ]
                pool.runs.extend(runs)
        return pools

    def pick(self, pools: list[Pool], options: Decoding | None = None) -> list[list[Hypothesis]]:
        """`options` may differ from the search's own in the weight of diversity."""
        options = options or self.options
        picked = [self._pick(pool.runs, options) for pool in pools]
        # A tight length limit can leave a beam short.
        outputs = [[each[index % len(each)] for index in range(options.outputs)] for each in picked]
        for each in outputs:
            self.summary.sentences += 1
            self.summary.outputs += len(each)
            self.summary.duplicates += len(each) - len({tuple(hypothesis.tokens) for hypothesis in each})
        return outputs

    def _pick(self, runs: list[Run], options: Decoding) -> list[Hypothesis]:
        if options.pick == "top":
            return [run[0] for run in runs]
        if options.pick == "nth":
            return [run[min(number, len(run) - 1)] for number, run in enumerate(runs)]
        pool = [replace(each, score=fmean(each.plain_scores or ())) for run in runs for each in run]
        candidates = [Candidate(self.text_of(each.tokens), each.tokens[:-1], each.score) for each in pool]
        if options.pick == "mbr":
            return [pool[select_mbr(candidates)]]
        return [pool[index] for index in select_diverse(candidates, options.m, options.diversity)]

    def closing_line(self, note: str = "") -> Callable[[], None]:
        """Logs the summary when it is called. It holds no weights, so it can outlive the decoder."""
        summary, k, heads, spell = self.summary, self.k, self.heads or 0, self.options.spell

        def log() -> None:
            if not (summary.steps and summary.outputs):
                return
            line = (
                f"head sampling, K = {k} of {heads} heads: the condition held at "
                f"{summary.confusing_steps / summary.steps:.1%} of steps, "
                f"and {summary.duplicates / summary.outputs:.1%} of outputs are duplicates"
            )
            if summary.duplicates > _HARDLY_DIFFER * (summary.outputs - summary.sentences):
                raise_k = f"raise {{k}} (up to {heads}) or " if k < heads else ""
                line += spell(f"; the outputs hardly differ, so {raise_k}use {{pick}} diverse")
            logger.info(line + note)

        return log
