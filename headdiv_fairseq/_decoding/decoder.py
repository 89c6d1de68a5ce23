"""One set of options on one path: token ids in, each sentence's outputs out."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from .._options.decoding import Decoding
from .requests import ANY_LENGTH, Hypothesis, Pool, Request, Run, SearchPath
from .rules import Rules
from .selection import Candidate, select_diverse, select_mbr
from .strategies import strategy_for
from .variety import recipe
from .variety.drafts import Drafter, Spelling

logger = logging.getLogger("headdiv_fairseq")

_HARDLY_DIFFER = 0.6  # share of duplicates, out of the most that there could be
_MANY_DUPLICATES = 0.1  # share of the outputs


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
        path: SearchPath,
        options: Decoding,
        rules: Rules,
        spelling: Spelling,
        heads: int | None,
        headless: str = "this model",
    ) -> None:
        """headless: who lacks heads, for a refusal."""
        self.path, self.options, self.rules, self.heads = path, options, rules, heads
        self.text_of, self._drafter = spelling.text_of, Drafter(spelling)
        if options.variety is None:
            self._searches = {ANY_LENGTH: [strategy_for(each, options, heads, headless) for each in options.methods()]}
        else:
            self._searches = recipe.searches(options, heads)
        self.summary = Summary()

    @property
    def k(self) -> int:
        return max(strategy.k for strategies in self._searches.values() for strategy in strategies)

    def find(self, sources: list[list[int]], prefixes: list[list[int]] | None = None) -> list[Pool]:
        options, pools = self.options, [Pool(source, []) for source in sources]
        for lengths, strategies in self._searches.items():
            request = Request(sources, strategies, self.rules, options.seed, options.is_pooled, prefixes, lengths)
            found = self.path.find(request)
            self.summary.steps += found.steps
            self.summary.confusing_steps += found.confusing_steps
            for pool, by_strategy in zip(pools, found.runs, strict=True):
                for strategy, runs in zip(strategies, by_strategy, strict=True):
                    if strategy.is_ranked:
                        ranked = sorted((each for run in runs for each in run), key=lambda each: -each.score)
                        runs = [[each] for each in ranked]
                    pool.runs.extend(runs)
        return pools

    def pick(self, pools: list[Pool], options: Decoding | None = None) -> list[list[Hypothesis]]:
        """`options` may differ from the search's own in the weight of diversity or the variety."""
        options = options or self.options
        if options.variety is None:
            picked = [self._pick(pool.runs, options) for pool in pools]
        else:
            picked = [recipe.pick(pool, options, self._drafter) for pool in pools]
        if options.at_most:
            outputs = list(map(self._distinct, picked))
        else:  # a tight length limit can leave a beam short
            outputs = [[each[index % len(each)] for index in range(options.outputs)] for each in picked]
        for each in outputs:
            self.summary.sentences += 1
            self.summary.outputs += len(each)
            self.summary.duplicates += len(each) - len({tuple(hypothesis.tokens) for hypothesis in each})
        return outputs

    def _distinct(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        first: dict[str, Hypothesis] = {}
        for each in hypotheses:
            first.setdefault(self._drafter(each).gist, each)
        return list(first.values())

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
        is_variety = self.options.variety is not None

        def log() -> None:
            if is_variety and summary.duplicates:
                logger.info(f"{summary.duplicates} of {summary.outputs} outputs are repeats, for want of others")
            if is_variety or not (summary.steps and summary.outputs):
                return
            line = (
                f"head sampling, K = {k} of {heads} heads: the condition held at "
                f"{summary.confusing_steps / summary.steps:.1%} of steps, "
                f"and {summary.duplicates / summary.outputs:.1%} of outputs are duplicates"
            )
            if summary.duplicates > _HARDLY_DIFFER * (summary.outputs - summary.sentences):
                raise_k = f"raise {{k}} (up to {heads}) or " if k < heads else ""
                line += spell(f"; the outputs hardly differ, so {raise_k}use {{variety}} 0.3")
            elif summary.duplicates > _MANY_DUPLICATES * summary.outputs:
                line += spell("; {variety} 0.3 gives distinct ones")
            logger.info(line + note)

        return log
