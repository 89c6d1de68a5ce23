"""The generator that fairseq's commands and hub interface get: M outputs, in fairseq's format."""

import functools
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import utils
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from .._decoding.settings import Hypothesis, Policy
from .._errors import require
from .._options.heads import POOL_PICKS, HeadOptions
from .compat import at_end_of_run
from .picks import Summary, hypotheses_needed, pick_outputs
from .runs import Request, Resources, RunGenerator


def fairseq_flag(option: str) -> str:
    return f"--head-sample-{option}"


@dataclass(frozen=True)
class CommandFlags:
    """Stock flags that act outside the generator, but that it must serve or refuse."""

    print_alignment: str | None
    replace_unk: bool
    removes_subwords: bool
    prefix_size: int
    constraints: bool


class _Link(tuple[int, int]):
    """A (source, target) pair for --print-alignment that --replace-unk can use as a source index."""

    def __index__(self) -> int:
        return self[0]


class HeadSamplingGenerator(RunGenerator):
    def __init__(self, stock: SequenceGenerator, options: HeadOptions, resources: Resources, flags: CommandFlags):
        policy = Policy(options.k or 0, options.m, options.seed, options.head, options.guard)
        super().__init__(stock, policy, resources)
        self.options, self.flags = options, flags
        self.summary = Summary(policy.k, self.model.heads)
        needs_full_context = any(getattr(model, "full_context_alignment", False) for model in self.model.models)
        self._align = getattr(stock.model, "forward_align", None) if needs_full_context else None
        note = "; fairseq's closing BLEU is of the first run alone"
        at_end_of_run(self, functools.partial(self.summary.log, fairseq_flag, note))

    def forward(self, sample: dict[str, Any], prefix_tokens: Tensor | None = None, bos_token: int | None = None) -> Any:
        return self.generate(None, sample, prefix_tokens=prefix_tokens, bos_token=bos_token)

    @torch.no_grad()
    def generate(
        self,
        models: Any,
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
        bos_token: int | None = None,
    ) -> list[list[dict[str, Any]]]:
        self._refuse_what_the_command_drops(sample, prefix_tokens, constraints)
        inputs = dict(sample["net_input"])
        tokens = inputs.pop("src_tokens", None)
        require(tokens is not None and tokens.dim() == 2, "--head-sample-k needs text as input")
        inputs.pop("src_lengths", None)
        request = Request(
            sources=[[token for token in row if token != self.pad] for row in tokens.tolist()],
            keep=hypotheses_needed(self.options.pick, self.options.m, self.beam_size),
            rescore=self.options.pick in POOL_PICKS,
            needs_attention=bool(self.flags.print_alignment or self.flags.replace_unk),
            prefix_tokens=prefix_tokens,
            constraints=constraints,
            bos_token=bos_token,
            ids=sample.get("id"),
            other_inputs=inputs,
        )
        results = []
        for source, runs in zip(request.sources, self.find(request), strict=True):
            outputs = pick_outputs(runs, self.options, self.tgt_dict)
            self.summary.add(outputs)
            results.append([self._to_fairseq(source, hypothesis) for hypothesis in outputs])
        self.summary.steps, self.summary.confusing_steps = self.steps, self.confusing_steps
        return results

    def _refuse_what_the_command_drops(
        self, sample: dict[str, Any], prefix_tokens: Tensor | None, constraints: Tensor | None
    ) -> None:
        is_interactive = "id" not in sample
        for flag, dropped, command in (
            ("--prefix-size", self.flags.prefix_size and prefix_tokens is None, "generate"),
            ("--constraints", self.flags.constraints and constraints is None, "interactive"),
            ("--print-alignment soft", self.flags.print_alignment == "soft" and is_interactive, "generate"),
        ):
            require(not dropped, f"{flag} cannot be used with --head-sample-k here: only fairseq-{command} supports it")
        is_constrained = prefix_tokens is not None or constraints is not None
        require(
            not (self.policy.guard and is_constrained),
            "--head-sample-guard cannot be combined with --prefix-size or --constraints",
        )

    def _to_fairseq(self, source: list[int], hypothesis: Hypothesis) -> dict[str, Any]:
        """On the CPU, where the commands print from."""
        tokens = torch.tensor(hypothesis.tokens)
        attention = torch.empty(0) if hypothesis.attention is None else hypothesis.attention.cpu()
        return {
            "tokens": tokens,
            "score": torch.tensor(hypothesis.score),
            "positional_scores": torch.tensor(hypothesis.token_scores),
            "attention": attention,
            "alignment": self._alignment(torch.tensor(source), tokens, attention.T) if len(attention) else attention,
        }

    def _alignment(self, source: Tensor, target: Tensor, attention: Tensor) -> list[Any]:
        """source: [S]; target: [T]; attention: [T, S]."""
        if self._align is not None:
            inputs = (source[None], torch.tensor([len(source)]), target.roll(1)[None])
            attention = self._align(*(each.to(self.device) for each in inputs))[0].cpu()
        if self.flags.print_alignment == "soft":
            return utils.extract_soft_alignment(attention, source, target, self.pad, self.eos)
        links = utils.extract_hard_alignment(attention, source, target, self.pad, self.eos)
        # fairseq replaces unknown words after it merges subwords, when these indices no longer hold.
        return links if self.flags.removes_subwords else [_Link(link) for link in links]
