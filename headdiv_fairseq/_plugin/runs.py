"""The generator that runs several searches of each sentence, on the tuned path or the general one."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq import search
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from .._decoding import beam
from .._decoding.batches import Batch, plan_batches, run_side_by_side
from .._decoding.draws import Runs, stable_hash
from .._decoding.ensemble import Ensemble
from .._decoding.settings import BeamRules, Found, Hypothesis, Policy
from .._decoding.step import Decoder, DecoderState
from .._decoding.workspace import Workspace
from .._errors import require
from .._loading.checkpoints.freeze import freeze_decoder, uncovered_part
from .._options.heads import DEFAULT_MAX_TOKENS
from .attention import head_count, install_attention
from .general import EpsilonSearch, RunEnsemble, plain_scores

logger = logging.getLogger("headdiv_fairseq")

MAX_LANES = 8  # more threads than this mostly wait for Python's lock
_SEARCH_NAMES = {
    search.Sampling: "fairseq's sampling",
    search.DiverseBeamSearch: "diverse beam search",
    search.DiverseSiblingsSearch: "the sibling penalty",
    search.LexicallyConstrainedBeamSearch: "--constraints",
    search.LengthConstrainedBeamSearch: "--match-source-len",
}


@dataclass(frozen=True)
class Resources:
    """How to compute, as opposed to what."""

    general: bool = False
    int8: bool = False
    max_tokens: int = DEFAULT_MAX_TOKENS
    max_sentences: int | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        for flag, value in (("--max-tokens", self.max_tokens), ("--batch-size", self.max_sentences)):
            require(value is None or value >= 1, f"{flag} must be 1 or more, not {value}")


@dataclass(frozen=True)
class Request:
    """Sentences to search, with fairseq's optional inputs, which all have one row a sentence."""

    sources: list[list[int]]
    keep: int = 1  # best hypotheses wanted from each run
    rescore: bool = False
    needs_attention: bool = False
    prefix_tokens: Tensor | None = None
    constraints: Tensor | None = None
    bos_token: int | None = None
    ids: Tensor | None = None
    other_inputs: dict[str, Any] = field(default_factory=dict)


class RunGenerator(SequenceGenerator):
    """Takes its settings from the stock generator that fairseq's task has built."""

    def __init__(self, stock: SequenceGenerator, policy: Policy, resources: Resources) -> None:
        models = list(stock.model.models)
        for model in models:
            install_attention(model)
        super().__init__(RunEnsemble(models, policy), stock.tgt_dict, stock.beam_size, search_strategy=stock.search)
        for name, value in vars(stock).items():
            if not name.startswith("_"):
                setattr(self, name, value)
        self.lm_model, self.repeat_ngram_blocker = stock.lm_model, stock.repeat_ngram_blocker
        if policy.epsilon:
            self.search = EpsilonSearch(self.tgt_dict, policy.epsilon, self.model)
        # Under a guard a beam can die out before it fills, which fairseq's loop otherwise asserts against.
        self.search.stop_on_max_len = True
        self.policy, self.resources = policy, resources
        self.rules = BeamRules(
            width=self.beam_size,
            pad=self.pad,
            unk=self.unk,
            eos=self.eos,
            max_len_a=self.max_len_a,
            max_len_b=self.max_len_b,
            max_len=self.max_len,
            min_len=self.min_len,
            len_penalty=self.len_penalty if self.normalize_scores else 0.0,
            unk_penalty=self.unk_penalty,
            temperature=self.temperature,
        )
        self.steps = self.confusing_steps = 0
        self._decoders: list[Decoder] = []
        self._idle_workspaces: deque[list[Workspace]] = deque()  # each with one for each model
        self._announced_general = resources.general

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    @property
    def is_tuned(self) -> bool:
        return self._reason_for_general(Request([])) is None

    def find(self, request: Request) -> list[list[list[Hypothesis]]]:
        """For each sentence and each of its runs, the finished hypotheses, best first."""
        lengths = [len(source) for source in request.sources]
        shortest_limit = min(map(self.rules.length_limit, lengths), default=self.min_len)
        require(self.min_len <= shortest_limit, f"--min-len {self.min_len} is above the length limit, {shortest_limit}")
        tuned = self._choose_path(request, max(lengths, default=0))
        # fairseq takes the length limit from a batch's longest sentence, which would tie outputs to batches.
        one_length = not tuned and bool(self.max_len_a or self.match_source_len)
        # Recurrent models move the padding, and with it the positions that their attention refers to.
        one_length |= request.needs_attention and head_count(self.model.models) is None
        limits = self.resources
        batches = plan_batches(
            lengths, self.policy.runs, self.beam_size, limits.max_tokens, limits.max_sentences, one_length
        )
        lanes = min(limits.threads or torch.get_num_threads(), MAX_LANES) if tuned and self.device.type == "cpu" else 1
        path: Callable[[Request, Batch], Found] = self._tuned if tuned else self._general
        results = run_side_by_side(lambda batch: path(request, batch), batches, lanes)

        found: list[list[list[Hypothesis]]] = [[] for _ in request.sources]
        for batch, result in zip(batches, results, strict=True):
            self.steps += result.steps
            self.confusing_steps += result.confusing_steps
            for index, run in enumerate(result.runs):
                require(
                    run, "a search finished no translation: its constraints cannot be met, or the scores are not finite"
                )
                found[batch.sentences[index // len(batch.runs)]].append(run)
        if request.rescore:
            self._rescore_the_rest(request, found)
        return found

    def _choose_path(self, request: Request, longest: int) -> bool:
        reason = self._reason_for_general(request)
        if reason is not None:
            require(not self.resources.int8, f"int8 needs the tuned path, which does not cover {reason}")
            if not self._announced_general:
                logger.info("using the general path, which is slower: the tuned path does not cover %s", reason)
                self._announced_general = True
            return False
        needed = self.rules.length_limit(longest) + 1
        if not self._decoders or any(d.positions is not None and len(d.positions) < needed for d in self._decoders):
            with torch.no_grad():
                self._decoders = [freeze_decoder(m.decoder, needed, self.resources.int8) for m in self.model.models]
        return True

    def _reason_for_general(self, request: Request) -> str | None:
        kind = type(self.search)
        reasons = {
            "the general path's own flag": self.resources.general,
            _SEARCH_NAMES.get(kind, kind.__name__): kind not in (search.BeamSearch, EpsilonSearch),
            "--lm-path": self.lm_model is not None,
            "--no-repeat-ngram-size": self.repeat_ngram_blocker is not None,
            "--prefix-size": request.prefix_tokens is not None,
            "--print-alignment or --replace-unk": request.needs_attention,
            "suppressed tokens": getattr(self, "token_indices_to_suppress", None) is not None,
        }
        found = [reason for reason, holds in reasons.items() if holds] + list(map(uncovered_part, self.model.models))
        return next(filter(None, found), None)

    def _inputs(self, request: Request, batch: Batch) -> tuple[dict[str, Any], Runs]:
        sources = [request.sources[index] for index in batch.sentences]
        net_input = {
            name: value[batch.sentences] if torch.is_tensor(value) and value.dim() else value
            for name, value in request.other_inputs.items()
        }
        tokens = collate_tokens([torch.tensor(source) for source in sources], self.pad, left_pad=True).to(self.device)
        net_input.update(src_tokens=tokens, src_lengths=(tokens != self.pad).sum(1))
        return net_input, Runs.start(sources, batch.runs, self.policy.seed, self.device)

    @torch.no_grad()
    def _tuned(self, request: Request, batch: Batch) -> Found:
        net_input, runs = self._inputs(request, batch)
        tokens = net_input["src_tokens"]
        expected_nodes = tokens.numel() * len(batch.runs) * self.beam_size
        memories = [model.encoder.forward_torchscript(net_input) for model in self.model.models]
        limits = [self.rules.length_limit(len(request.sources[index])) for index in batch.sentences]
        begin = self.eos if request.bos_token is None else request.bos_token
        with torch.inference_mode(), self._workspaces() as workspaces:
            members = [
                DecoderState(
                    decoder, memory["encoder_out"][0].transpose(0, 1), _padding(memory), expected_nodes, workspace
                )
                for decoder, memory, workspace in zip(self._decoders, memories, workspaces, strict=True)
            ]
            model = Ensemble(members, self.policy, self.rules, limits)
            rescore = request.rescore and self.temperature == 1 and math.isfinite(self.unk_penalty)
            return beam.search(model, runs, len(tokens), begin, request.keep, rescore)

    @contextmanager
    def _workspaces(self) -> Iterator[list[Workspace]]:
        try:
            workspaces = self._idle_workspaces.pop()
        except IndexError:
            workspaces = [Workspace() for _ in self._decoders]
        yield workspaces
        self._idle_workspaces.append(workspaces)

    @torch.no_grad()
    def _general(self, request: Request, batch: Batch) -> Found:
        net_input, runs = self._inputs(request, batch)
        tokens = net_input["src_tokens"]
        self.model.start(net_input, runs, self.rules, self.rules.length_limit(tokens.size(1)))

        def for_each_run(rows: Tensor | None) -> Tensor | None:
            return None if rows is None else rows[[batch.sentences[index] for index in runs.sentence.tolist()]]

        sample = {
            "net_input": {name: net_input[name][runs.sentence] for name in ("src_tokens", "src_lengths")},
            # Diverse beam search uses ids as row numbers; only a user's own constraint needs the real ones.
            "id": for_each_run(request.ids) if type(self.search) is search.PrefixConstrainedBeamSearch else None,
        }
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            self._seed_sampling(stable_hash(self.policy.seed, tokens.tolist(), batch.runs))
            finished = self._generate(
                sample, for_each_run(request.prefix_tokens), for_each_run(request.constraints), request.bos_token
            )
        lengths = sample["net_input"]["src_lengths"].tolist()  # type: ignore[index]
        hypotheses = [
            [_from_fairseq(each, length if request.needs_attention else 0) for each in run[: request.keep]]
            for run, length in zip(finished, lengths, strict=True)
        ]
        return Found(hypotheses, self.model.steps, int(self.model.confusing_steps))

    def _seed_sampling(self, seed: int) -> None:
        """fairseq's sampling and dropout draw from the device's global generator."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.default_generators[self.device.index].manual_seed(seed)

    @torch.no_grad()
    def _rescore_the_rest(self, request: Request, found: list[list[list[Hypothesis]]]) -> None:
        begin = self.eos if request.bos_token is None else request.bos_token
        for source, runs in zip(request.sources, found, strict=True):
            waiting = [hypothesis for run in runs for hypothesis in run if hypothesis.plain_score is None]
            targets = list(dict.fromkeys(tuple(hypothesis.tokens) for hypothesis in waiting))
            if targets:
                source_tokens = torch.tensor(source, device=self.device)
                scores = plain_scores(self.model.models, source_tokens, targets, begin, self.pad)
                by_target = dict(zip(targets, scores, strict=True))
                for hypothesis in waiting:
                    hypothesis.plain_score = by_target[tuple(hypothesis.tokens)]


def _padding(memory: dict[str, list[Tensor]]) -> Tensor:
    """[B, S]"""
    masks = memory["encoder_padding_mask"]
    return masks[0] if masks else torch.zeros_like(memory["encoder_out"][0][:, :, 0].T, dtype=torch.bool)


def _from_fairseq(hypothesis: dict[str, Tensor], source_length: int) -> Hypothesis:
    has_attention = source_length and hypothesis["attention"].numel()
    return Hypothesis(
        hypothesis["tokens"].tolist(),
        float(hypothesis["score"]),
        hypothesis["positional_scores"].tolist(),
        attention=hypothesis["attention"][-source_length:].clone() if has_attention else None,
    )
