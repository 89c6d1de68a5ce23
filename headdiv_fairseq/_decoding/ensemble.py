"""Next-token scores from one decoder or several, with each distinct row computed once."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from .algorithm import UNCHANGED, choose_heads, copy_heads, guard
from .candidates import Shortlist
from .prefixes import Prefixes
from .settings import BeamRules, Policy
from .step import DecoderState, Pause

# Rows go through the output layer in chunks whose logits stay in the CPU's cache.
_CHUNK_LOGITS = 2_400_000
_MIN_CHUNK_ROWS = 256
_GPU_CHUNK_LOGITS = 1 << 27


class Ensemble:
    """The decoders of one batch. Members vote for themselves and share the draw."""

    def __init__(self, members: list[DecoderState], policy: Policy, rules: BeamRules, limits: list[int]) -> None:
        self.members, self.policy, self.rules = members, policy, rules
        self.heads = min(member.decoder.heads for member in members)
        self._limits = limits
        self.history: list[list[Pause]] | None = None  # set to [] to keep what `plain_scores` needs

    def score(self, prefixes: Prefixes, prefix: Tensor, drawn: Tensor, count: int) -> tuple[Shortlist, Tensor]:
        """prefix, drawn: [N]. Returns each hypothesis's shortlist, and [members, N] chosen heads."""
        pauses = [member.attend(prefixes) for member in self.members]
        if self.history is not None:
            self.history.append(pauses)
        chosen = torch.stack([choose_heads(pause.weights, drawn, self.policy.k, prefix) for pause in pauses])
        keys, row = torch.unique(prefix * (self.heads + 1) + chosen.amax(0) - UNCHANGED, return_inverse=True)
        row_prefix = keys // (self.heads + 1)  # [U]
        row_heads = chosen.new_empty(len(chosen), len(keys)).scatter_(1, row.expand_as(chosen), chosen)
        at_limit = None
        if prefixes.step >= min(self._limits):
            at_limit = (torch.tensor(self._limits, device=row.device) <= prefixes.step)[prefixes.sentence]

        def restricted(rows: Tensor, features: list[Tensor]) -> Tensor:
            log_probs = self._log_probs(features)
            self.rules.restrict_(log_probs, prefixes.step, None if at_limit is None else at_limit[rows])
            return log_probs

        features = self._features(pauses, row_prefix, row_heads)
        parts = []
        for chunk in self._chunks(row_prefix):
            forbidden = None
            if self.policy.guard:
                rows, index = row_prefix[chunk].unique_consecutive(return_inverse=True)
                changed = row_heads[:, chunk].amax(0) != UNCHANGED
                forbidden = (
                    guard(restricted(rows, self._features(pauses, rows)), self.policy.guard)[index] & changed[:, None]
                )
            log_probs = restricted(row_prefix[chunk], [each[chunk] for each in features])
            if forbidden is not None:
                log_probs.masked_fill_(forbidden, -math.inf)
            parts.append(Shortlist.of(log_probs, count, self.rules.eos))
        return Shortlist.join(parts)[row], chosen

    def plain_scores(self, nodes: Tensor, tokens: Tensor) -> Tensor:
        """The unmanipulated log-probability of each token after its prefix. nodes, tokens: [n]."""
        assert self.history is not None
        pauses = [
            Pause(*(torch.cat([getattr(pause, name) for pause in steps]) for name in ("x", "weights", "sentence")))
            for steps in zip(*self.history, strict=True)
        ]
        distinct, row = nodes.unique(return_inverse=True)
        scores = torch.empty(len(nodes), device=nodes.device)
        for chunk in self._chunks(distinct):
            inside = ((row >= chunk.start) & (row < chunk.stop)).nonzero()[:, 0]
            log_probs = self._log_probs(self._features(pauses, distinct[chunk]))
            scores[inside] = log_probs[row[inside] - chunk.start, tokens[inside]]
        return scores

    def _features(self, pauses: list[Pause], rows: Tensor, heads: Tensor | None = None) -> list[Tensor]:
        features = []
        for index, (member, pause) in enumerate(zip(self.members, pauses, strict=True)):
            weights = pause.weights.index_select(0, rows)
            if heads is not None:
                weights = copy_heads(weights, heads[index])
            features.append(member.features(pause.x.index_select(0, rows), weights, pause.sentence[rows]))
        return features

    def _log_probs(self, features: list[Tensor]) -> Tensor:
        each = []
        for member, rows in zip(self.members, features, strict=True):
            logits = member.logits(rows)
            if self.rules.temperature != 1:
                logits /= self.rules.temperature
            each.append(torch.log_softmax(logits, -1, out=logits))
        return each[0] if len(each) == 1 else torch.stack(each).logsumexp(0) - math.log(len(each))

    def _chunks(self, rows: Tensor) -> Iterator[slice]:
        logits = _CHUNK_LOGITS if rows.is_cpu else _GPU_CHUNK_LOGITS
        size = max(_MIN_CHUNK_ROWS, logits // self.members[0].decoder.vocabulary)
        return (slice(start, start + size) for start in range(0, len(rows), size))
