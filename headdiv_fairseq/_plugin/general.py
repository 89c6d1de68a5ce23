"""The general path's parts: fairseq's own loop, with each (sentence, run) as one of its sentences."""

import math
from typing import Any

import torch
from fairseq.models import BaseFairseqModel
from fairseq.search import Search
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor, nn

from .._decoding.algorithm import UNCHANGED, guard
from .._decoding.candidates import Shortlist, epsilon_count, sample_epsilon
from .._decoding.draws import Runs
from .._decoding.settings import BeamRules, Policy
from .attention import STATE_KEY, StepDraw, head_count

_RESCORED_TOKENS = 2000  # in one pass, which holds a score for each word of the vocabulary


class RunEnsemble(EnsembleModel):
    """Encodes each sentence once, follows each hypothesis's run and hands its draw to the attention."""

    def __init__(self, models: list[nn.Module], policy: Policy) -> None:
        super().__init__(models)
        self.policy = policy
        self.heads = head_count(models) or 1

    def start(self, net_input: dict[str, Any], runs: Runs, rules: BeamRules, limit: int) -> None:
        self.net_input, self.runs, self.rules, self.limit = net_input, runs, rules, limit
        self.steps = 0
        self.confusing_steps = torch.zeros_like(runs.run[0])

    def forward_encoder(self, net_input: dict[str, Any]) -> Any:
        return super().reorder_encoder_out(super().forward_encoder(self.net_input), self.runs.sentence)

    def reorder_encoder_out(self, encoder_outs: Any, new_order: Tensor) -> Any:
        # fairseq calls this whenever its rows change, the first expansion to beams included.
        self.runs = self.runs[new_order]
        return super().reorder_encoder_out(encoder_outs, new_order)

    def forward_decoder(
        self, tokens: Tensor, encoder_outs: Any, incremental_states: list[dict[str, Any]], temperature: float = 1.0
    ) -> tuple[Tensor, Tensor | None]:
        if not self.policy.k:
            return super().forward_decoder(tokens, encoder_outs, incremental_states, temperature)
        step = tokens.size(1) - 1
        if self.policy.guard:
            # fairseq replaces cached tensors and never writes into them, so shallow copies are enough.
            copies = [{name: dict(cache) for name, cache in state.items()} for state in incremental_states]
            plain, _ = super().forward_decoder(tokens, encoder_outs, copies, temperature)
        drawn = self.policy.draw(self.runs, step, self.heads)
        for state in incremental_states:
            state[STATE_KEY] = StepDraw(self.policy.k, drawn, self.policy.focus(step))
        log_probs, attention = super().forward_decoder(tokens, encoder_outs, incremental_states, temperature)
        changed = torch.stack([state.pop(STATE_KEY).chosen for state in incremental_states]) != UNCHANGED
        self.steps += changed.numel()
        self.confusing_steps += changed.sum()
        if self.policy.guard and step < self.limit:
            self.rules.restrict_(plain, step, None)
            log_probs.masked_fill_(guard(plain, self.policy.guard) & changed.any(0)[:, None], -math.inf)
        return log_probs, attention


class EpsilonSearch(Search):
    """Epsilon sampling with a beam of one, which fairseq lacks. It draws as the tuned path does."""

    def __init__(self, tgt_dict: Any, epsilon: float, model: RunEnsemble) -> None:
        super().__init__(tgt_dict)
        self.epsilon, self.model = epsilon, model

    def step(self, step: int, lprobs: Tensor, scores: Tensor, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
        shortlist = Shortlist.of(lprobs[:, 0], epsilon_count(self.epsilon), self.eos)
        token, score = sample_epsilon(shortlist, self.epsilon, self.model.runs.uniform(step), self.eos)
        return score + (scores[:, :, step - 1] if step else 0), token, torch.zeros_like(token)


def plain_scores(
    models: list[BaseFairseqModel], source: Tensor, targets: list[tuple[int, ...]], begin: int, pad: int
) -> list[float]:
    """Each target's log-probability a token under the unmanipulated models. source: [S], unpadded."""
    memories = [model.encoder(source[None], src_lengths=torch.tensor([len(source)])) for model in models]
    rows = max(1, _RESCORED_TOKENS // max(map(len, targets)))
    means = []
    for start in range(0, len(targets), rows):
        some = [source.new_tensor(each) for each in targets[start : start + rows]]
        target = nn.utils.rnn.pad_sequence(some, batch_first=True, padding_value=pad)  # [n, T]
        previous = target.roll(1, 1).masked_fill(target == pad, pad)
        previous[:, 0] = begin
        each_model = []
        for model, memory in zip(models, memories, strict=True):
            repeated = model.encoder.reorder_encoder_out(memory, target.new_zeros(len(target)))
            log_probs = model.get_normalized_probs(model.decoder(previous, encoder_out=repeated), True, None)
            each_model.append(log_probs.gather(2, target[:, :, None])[:, :, 0])
        scores = (torch.stack(each_model).logsumexp(0) - math.log(len(models))).masked_fill(target == pad, 0)
        means += (scores.sum(1) / (target != pad).sum(1)).tolist()
    return means
