"""Turn decoding options into generators, and their hypotheses into each sentence's outputs."""

import logging
import math
from argparse import Namespace
from dataclasses import replace
from typing import Any

from .._decoding.settings import Hypothesis, Policy
from .._errors import require
from .._loading.checkpoints.model import Model
from .._options.heads import POOL_PICKS, headdiv_flag
from .._options.methods import Decoding, Method
from .._plugin.compat import has_weak_diverse_beam
from .._plugin.picks import Summary, hypotheses_needed, pick_outputs
from .._plugin.runs import Request, Resources, RunGenerator

logger = logging.getLogger("headdiv_fairseq")


def build_generator(
    model: Model, options: Decoding, policy: Policy, resources: Resources, **search: Any
) -> RunGenerator:
    """`search` holds fairseq's own generation settings, such as `beam` and `sampling`."""
    shared = ("lenpen", "unkpen", "min_len", "max_len_a", "max_len_b", "no_repeat_ngram_size")
    settings = Namespace(**{name: getattr(options, name) for name in shared}, **search)
    return RunGenerator(model.task.build_generator(model.members, settings), policy, resources)


class Search:
    """One set of options on one model, ready for any number of sentences."""

    def __init__(self, model: Model, options: Decoding, resources: Resources) -> None:
        self.model, self.options = model, options
        self.generators = [self._generator(method, resources) for method in options.methods()]
        self.summary = Summary(max(each.policy.k for each in self.generators), model.heads or 0)

    def find(self, sources: list[list[int]], needs_attention: bool = False) -> list[list[list[Hypothesis]]]:
        """For each sentence, the runs of every method."""
        options = self.options
        runs: list[list[list[Hypothesis]]] = [[] for _ in sources]
        for generator in self.generators:
            is_one_beam = generator.policy.runs == 1 and not generator.policy.k
            keep = hypotheses_needed(options.pick, options.m, generator.beam_size)
            request = Request(
                sources, options.pool_size if is_one_beam else keep, options.pick in POOL_PICKS, needs_attention
            )
            for sentence_runs, found in zip(runs, generator.find(request), strict=True):
                # The n best of a single search stand where the runs of head sampling do.
                sentence_runs += [[each] for each in found[0]] if is_one_beam else found
        return runs

    def pick(self, runs: list[list[list[Hypothesis]]], diversity: float) -> list[list[Hypothesis]]:
        options = replace(self.options, diversity=diversity)
        picked = [pick_outputs(each, options, self.model.target.dictionary) for each in runs]
        # Noise starts from copies of the best output, and a tight length limit can leave a beam short.
        outputs = [[each[index % len(each)] for index in range(options.outputs)] for each in picked]
        for each in outputs:
            self.summary.add(each)
        return outputs

    def log_summary(self) -> None:
        sampled = [each for each in self.generators if each.policy.k]
        steps, confusing = sum(each.steps for each in sampled), sum(each.confusing_steps for each in sampled)
        replace(self.summary, steps=steps, confusing_steps=confusing).log(headdiv_flag)

    def _generator(self, method: Method, resources: Resources) -> RunGenerator:
        options, count = self.options, self.options.pool_size
        policy = Policy(seed=options.seed)
        value: Any = method.value
        search: dict[str, Any]
        if method.name == "heads":
            k = max(1, (self.model.heads or 0) // 2) if value is None else int(value)
            replace(options, method="heads", k=k).check_heads(self.model.heads, headdiv_flag)
            require(
                not (options.guard and options.no_repeat_ngram_size),
                "--guard cannot be combined with --no-repeat-ngram-size",
            )
            runs = math.ceil(count / options.beam) if options.pick in POOL_PICKS else options.m
            policy, search = Policy(k, runs, options.seed, options.head, options.guard), {"beam": options.beam}
        elif method.name == "epsilon":
            policy, search = Policy(runs=count, seed=options.seed, epsilon=value), {"beam": 1}
        elif method.name == "diverse-beam":
            if has_weak_diverse_beam():
                logger.warning("this fairseq build has the weak diverse beam search, from before its fix of 2023")
            search = {"beam": count, "diverse_beam_groups": count, "diverse_beam_strength": value}
        elif method.name in ("beam", "noise", "sibling"):
            search = {"beam": max(count, options.beam), "diversity_rate": value if method.name == "sibling" else -1}
        else:
            search = {"beam": count, "sampling": True}
            if method.name == "top-k":
                search["sampling_topk"] = min(int(value), len(self.model.target.dictionary))
            elif method.name != "sampling":
                search[{"temperature": "temperature", "top-p": "sampling_topp"}[method.name]] = value
        return build_generator(self.model, options, policy, resources, **search)
