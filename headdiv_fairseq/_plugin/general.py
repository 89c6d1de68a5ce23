"""The general path: fairseq's own decoder and loop. It runs any fairseq model, and is the tuned path's oracle."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq import search
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor, nn

from .._decoding.batches import Batch, plan_alone
from .._decoding.draws import Runs, stable_hash
from .._decoding.engine import default_max_tokens, file_runs
from .._decoding.requests import Found, Hypothesis, Recording, Request, Run
from .._decoding.rules import Rules
from .._decoding.strategies.base import Strategy
from .._decoding.threads import host_threads, run_side_by_side
from .._loading.fairseq_models.build import random_state_lock
from .._loading.fairseq_models.freeze import head_count
from .._options.running import Resources
from . import forced
from .attention import install_attention
from .loop import RunEnsemble, StrategySearch

_BYTES_A_NODE = 200_000  # a guess for any model, since fairseq copies its caches at every step
_RARER_SETTINGS = ("match_source_len", "should_set_src_lengths", "lm_model", "lm_weight", "token_indices_to_suppress")


@dataclass(frozen=True)
class Extras:
    """What fairseq's commands may add to a request. Each tensor has one row a sentence."""

    stock: SequenceGenerator | None = None  # whose search, language model and suppressed tokens to use
    needs_attention: bool = False
    constraints: Tensor | None = None
    ids: Tensor | None = None
    other_inputs: dict[str, Any] = field(default_factory=dict)


class GeneralPath:
    def __init__(self, models: list[nn.Module], dictionary: Dictionary, resources: Resources) -> None:
        for model in models:
            install_attention(model)
        self.models, self.dictionary, self.resources = models, dictionary, resources
        self.device = next(models[0].parameters()).device
        self.max_tokens = resources.max_tokens or default_max_tokens(self.device, _BYTES_A_NODE)

    def find(self, request: Request, extras: Extras | None = None) -> Found:
        extras, lengths = extras or Extras(), request.lengths()
        if lengths:
            request.rules.check_room(min(lengths.values()))
        # fairseq takes the length limit from a batch's longest sentence, which would tie outputs to batches.
        one_length = bool(request.rules.options.max_len_a or (extras.stock and extras.stock.match_source_len))
        # Recurrent models move the padding, and with it the positions that their attention refers to.
        one_length |= extras.needs_attention and head_count(self.models) is None
        found = Found([[[] for _ in request.strategies] for _ in request.sources])

        def search_all(threads: int) -> None:
            for index, strategy in enumerate(request.strategies):
                for batch in plan_alone(lengths, strategy, self.max_tokens, self.resources.batch_size, one_length):
                    file_runs(found, request, index, batch, self._search(request, strategy, batch, extras, found))
            if request.rescore:
                self._rescore(request, found)

        threads = self.resources.threads or host_threads()
        run_side_by_side(search_all, [threads], threads, self.resources.one_thread_a_batch)
        return found

    def score(self, sources: list[list[int]], targets: list[list[list[int]]], rules: Rules) -> list[list[list[float]]]:
        return [
            forced.token_scores(self.models, *pair, rules.special_tokens.start)
            for pair in zip(sources, targets, strict=True)
        ]

    def record(
        self, sources: list[list[int]], targets: list[list[int]], rules: Rules, whole: bool = True
    ) -> list[Recording]:
        return forced.record(self.models[0], sources, targets, rules.special_tokens.start)

    @torch.no_grad()
    def _search(self, request: Request, strategy: Strategy, batch: Batch, extras: Extras, found: Found) -> list[Run]:
        sources, pad = [request.sources[index] for index in batch.sentences], self.dictionary.pad()
        inputs = {
            name: value[batch.sentences] if torch.is_tensor(value) and value.dim() else value
            for name, value in extras.other_inputs.items()
        }
        tokens = collate_tokens([torch.tensor(source) for source in sources], pad, left_pad=True).to(self.device)
        inputs.update(src_tokens=tokens, src_lengths=(tokens != pad).sum(1))
        runs = Runs.start(sources, batch.runs, request.seed, self.device)
        rows = [batch.sentences[index] for index in runs.sentence.tolist()]
        model = RunEnsemble(self.models, strategy, request.rules, inputs, runs)
        generator = self._generator(model, extras.stock)
        # Diverse beam search uses ids as row numbers; only a user's own constraint needs the real ones.
        needs_ids = extras.ids is not None and type(generator.search) is search.PrefixConstrainedBeamSearch
        sample = {
            "net_input": {name: inputs[name][runs.sentence] for name in ("src_tokens", "src_lengths")},
            "id": extras.ids[rows] if extras.ids is not None and needs_ids else None,
        }
        prefixes = None
        if request.prefixes is not None:
            own = [torch.tensor(request.prefixes[row], dtype=torch.long) for row in rows]
            prefixes = nn.utils.rnn.pad_sequence(own, batch_first=True, padding_value=pad).to(self.device)
        constraints = None if extras.constraints is None else extras.constraints[rows]
        with self._seeded(extras.stock and stable_hash(request.seed, tokens.tolist(), batch.runs)):
            finished = generator._generate(sample, prefixes, constraints, request.rules.special_tokens.start[-1])
        found.steps += model.steps
        found.confusing_steps += int(model.confusing_steps)
        return [
            [_from_fairseq(each, len(request.sources[row]) * extras.needs_attention) for each in run[: strategy.keep]]
            for run, row in zip(finished, rows, strict=True)
        ]

    def _generator(self, model: RunEnsemble, stock: SequenceGenerator | None) -> SequenceGenerator:
        strategy, options, special = model.strategy, model.rules.options, model.rules.special_tokens
        is_plain_beam = type(strategy).narrow is Strategy.narrow and type(strategy).choose is Strategy.choose
        generator = SequenceGenerator(
            model,
            self.dictionary,
            beam_size=strategy.width,
            max_len_a=options.max_len_a,
            max_len_b=options.max_len_b,
            max_len=special.max_len,
            min_len=options.min_len,
            len_penalty=options.lenpen,
            unk_penalty=options.unkpen,
            temperature=strategy.temperature,
            no_repeat_ngram_size=options.no_repeat_ngram_size,
            search_strategy=(stock and stock.search) if is_plain_beam else StrategySearch(self.dictionary, model),
            eos=special.eos,
        )
        if not is_plain_beam:
            generator.beam_size = strategy.width  # which fairseq caps at the size of the vocabulary
        for name in _RARER_SETTINGS if stock else ():
            setattr(generator, name, getattr(stock, name, None))
        # Under a guard a beam can die out before it fills, which fairseq's loop otherwise asserts against.
        generator.search.stop_on_max_len = True
        return generator

    @contextmanager
    def _seeded(self, seed: int | None) -> Iterator[None]:
        """fairseq's own sampling and dropout draw from the device's global generator. Our strategies do not."""
        if seed is None:
            yield
            return
        with random_state_lock, torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if self.device.type == "cuda":
                torch.cuda.default_generators[self.device.index].manual_seed(seed)
            yield

    def _rescore(self, request: Request, found: Found) -> None:
        for index in request.lengths():
            hypotheses = [each for runs in found.runs[index] for run in runs for each in run]
            targets = list(dict.fromkeys(tuple(each.tokens) for each in hypotheses))
            source, start = request.sources[index], request.rules.special_tokens.start
            scores = forced.token_scores(self.models, source, list(map(list, targets)), start)
            by_target = dict(zip(targets, scores, strict=True))
            for each in hypotheses:
                each.plain_scores = by_target[tuple(each.tokens)]


def _from_fairseq(hypothesis: dict[str, Tensor], source_length: int) -> Hypothesis:
    has_attention = source_length and hypothesis["attention"].numel()
    return Hypothesis(
        hypothesis["tokens"].tolist(),
        float(hypothesis["score"]),
        hypothesis["positional_scores"].tolist(),
        attention=hypothesis["attention"][-source_length:].clone() if has_attention else None,
    )
