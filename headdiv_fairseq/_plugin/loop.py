"""The parts that put a strategy into fairseq's own loop, with each (sentence, run) as one of its sentences."""

import math
from typing import Any

import torch
from fairseq.search import Search
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor, nn

from .._decoding.algorithm import UNCHANGED, guard
from .._decoding.draws import Runs
from .._decoding.rules import Rules
from .._decoding.strategies.base import Strategy, Turn
from .._loading.fairseq_models.freeze import head_count
from .attention import STATE_KEY, StepDraw


class RunEnsemble(EnsembleModel):
    """Encodes each sentence once, follows each hypothesis's run and hands its draw to the attention."""

    def __init__(self, models: list[nn.Module], strategy: Strategy, rules: Rules, inputs: dict[str, Any], runs: Runs):
        super().__init__(models)
        self.strategy, self.rules, self.inputs, self.runs = strategy, rules, inputs, runs
        self.heads = head_count(models) or 1
        self.steps, self.confusing_steps = 0, torch.zeros_like(runs.run[0])

    def forward_encoder(self, net_input: dict[str, Any]) -> Any:
        return super().reorder_encoder_out(super().forward_encoder(self.inputs), self.runs.sentence)

    def reorder_encoder_out(self, encoder_outs: Any, new_order: Tensor) -> Any:
        # fairseq calls this whenever its rows change, the first expansion to beams included.
        self.runs = self.runs[new_order]
        return super().reorder_encoder_out(encoder_outs, new_order)

    def forward_decoder(
        self, tokens: Tensor, encoder_outs: Any, incremental_states: list[dict[str, Any]], temperature: float = 1.0
    ) -> tuple[Tensor, Tensor | None]:
        strategy, step, earlier = self.strategy, tokens.size(1) - 1, self.rules.special_tokens.start[:-1]
        tokens = torch.cat([tokens.new_tensor(earlier).expand(len(tokens), -1), tokens], 1)
        for length in range(0 if step else len(earlier)):  # fairseq knows of one start token only
            super().forward_decoder(tokens[:, : length + 1], encoder_outs, incremental_states, temperature)
        if not strategy.k:
            return self._step(tokens, encoder_outs, incremental_states, temperature)
        if strategy.guard:
            # fairseq replaces cached tensors and never writes into them, so shallow copies are enough.
            copies = [{name: dict(cache) for name, cache in state.items()} for state in incremental_states]
            plain, _ = super().forward_decoder(tokens, encoder_outs, copies, temperature)
        drawn = strategy.draw(self.runs, step, self.heads)
        for state in incremental_states:
            state[STATE_KEY] = StepDraw(strategy.k, drawn, strategy.focus(step))
        log_probs, attention = self._step(tokens, encoder_outs, incremental_states, temperature)
        changed = torch.stack([state.pop(STATE_KEY).chosen for state in incremental_states]) != UNCHANGED
        self.steps += changed.numel()
        self.confusing_steps += changed.sum()
        if strategy.guard and step < self.rules.length_limit(self.inputs["src_tokens"].size(1)):
            plain = self.rules.apply(tokens, plain)
            log_probs.masked_fill_(guard(plain, strategy.guard) & changed.any(0)[:, None], -math.inf)
        return log_probs, attention

    def _step(self, tokens: Tensor, *state: Any) -> tuple[Tensor, Tensor | None]:
        """fairseq's loop has the other rules itself."""
        log_probs, attention = super().forward_decoder(tokens, *state)
        step, limit = (
            tokens.size(1) - len(self.rules.special_tokens.start),
            self.rules.length_limit(self.inputs["src_tokens"].size(1)),
        )
        at_limit = log_probs.new_ones(len(log_probs), dtype=torch.bool) if step >= limit else None
        return self.rules.apply_added(tokens, log_probs, at_limit), attention


class StrategySearch(Search):
    """A strategy's own choice of tokens, so that a seed gives the same outputs on both paths and on every build."""

    def __init__(self, tgt_dict: Any, model: RunEnsemble) -> None:
        super().__init__(tgt_dict)
        self.parts, self.notes = (model,), dict[str, Any]()  # in a tuple, the model is no submodule

    def step(self, step: int, lprobs: Tensor, scores: Tensor, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
        """lprobs: [G, W, V]; scores: [G, W, T]. Returns the candidates' scores, tokens and parents, [G, 2 * W]."""
        (model,), (count, width, _size) = self.parts, lprobs.shape
        rows = torch.arange(count * width, device=lprobs.device)
        totals = (
            scores[:, :, -1].contiguous() if step else torch.where(rows % width == 0, 0.0, -math.inf).view(count, width)
        )
        turn = Turn(model.runs, step, self.eos, self.notes, not model.rules.added)
        shortlist = model.strategy.narrow(lprobs.flatten(0, 1), rows, turn)
        choice = model.strategy.choose(shortlist, totals, Turn(model.runs[rows[::width]], step, self.eos, self.notes))
        score, order = torch.cat([choice.score, choice.ended_score], 1).sort(dim=1, descending=True, stable=True)
        token = torch.cat([choice.token, torch.full_like(choice.token, self.eos)], 1).gather(1, order)
        return score, token, torch.cat([choice.parent, choice.ended_parent], 1).gather(1, order)
