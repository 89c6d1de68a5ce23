"""Lean to the token that came next in an earlier translation, wherever the decoder is in the same state as there.

This is nearest-neighbour translation with a small store for each sentence (Dai et al. 2023). A key is a state that
goes into the output layer, and its value is the next token. K counts a sentence's keys.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .candidates import TopTokens
from .transfer import send

NO_TOKEN = -1  # as a value, it leaves the step to the model

_NEIGHBOURS = 2
_REACH = 0.3  # as a share of the distance between the nearest states of unrelated sentences
_SHARPNESS = 2.0  # of the neighbours' weights, for a distance of one reach
_MOST_SHARE = 0.75  # of the probability, so that the model's own wording stays within the search's reach


@dataclass(frozen=True)
class Space:
    """One model's states, as directions. Its reach is the distance within which two count as the same."""

    mean: Tensor  # [D]
    scale: Tensor  # [D]
    reach: float

    @classmethod
    def of(cls, states: Tensor) -> "Space":
        """states: [T, B, D], of sentences that have nothing to do with each other."""
        flat, sentence = states.flatten(0, 1).float(), torch.arange(states.size(1)).repeat(len(states))
        space = cls(flat.mean(0), flat.std(0).clamp_min(1e-6).reciprocal(), 1.0)
        keys = space.keys(flat)
        distances = (1 - keys @ keys.T).cpu().masked_fill(sentence[:, None] == sentence, math.inf)
        return cls(space.mean, space.scale, _REACH * max(float(distances.amin(1).median()), 1e-3))

    def keys(self, states: Tensor) -> Tensor:
        """[n, D], each of length 1."""
        return F.normalize((states.float() - self.mean) * self.scale)


@dataclass(frozen=True)
class Store:
    """What guides one sentence."""

    space: Space
    keys: Tensor  # [K, D]
    values: Tensor  # [K]


@dataclass(frozen=True)
class Leaning:
    """Of one step's rows."""

    tokens: Tensor  # [U, n]
    shares: Tensor  # [U, n], of the probability. The model keeps the rest.

    def applied(self, log_probs: Tensor) -> Tensor:
        """log_probs: [U, V], which it overwrites."""
        log_probs += self._kept
        return log_probs.scatter_(1, self.tokens, log_probs.gather(1, self.tokens).logaddexp(self._totals.log()))

    def applied_to_best(self, best: TopTokens) -> TopTokens:
        """A token that is not among them had too little probability to count."""
        scores, totals = best.scores + self._kept, self._totals
        is_listed = best.tokens[:, :, None] == self.tokens[:, None]  # [U, C, n]
        scores = scores.logaddexp((is_listed * self.shares[:, None]).sum(2).log())
        is_repeated = (self.tokens[:, :, None] == self.tokens[:, None]).tril(-1).any(2)
        added = totals.log().masked_fill(is_listed.any(1) | is_repeated, -math.inf)
        scores, places = torch.cat([scores, added], 1).topk(best.scores.size(1))
        return TopTokens(
            scores, torch.cat([best.tokens, self.tokens], 1).gather(1, places), best.end + self._kept[:, 0]
        )

    @property
    def _kept(self) -> Tensor:
        """[U, 1], the logarithm of the model's share."""
        return torch.log1p(-self.shares.sum(1, keepdim=True))

    @property
    def _totals(self) -> Tensor:
        """[U, n], each token's share, with that of any neighbour that has the same token."""
        return ((self.tokens[:, :, None] == self.tokens[:, None]) * self.shares[:, None]).sum(2)


class Guide:
    """The stores of one batch."""

    def __init__(self, stores: Sequence[Store | None]) -> None:
        present = [store for store in stores if store]
        self._space = present[0].space
        has_store = torch.tensor([store is not None for store in stores])
        self._slot = torch.where(has_store, has_store.cumsum(0) - 1, -1)  # [B]
        keys = pad_sequence([each.keys for each in present], batch_first=True)
        values = pad_sequence([each.values for each in present], batch_first=True, padding_value=NO_TOKEN)
        self._keys = F.pad(keys, (0, 0, 0, _NEIGHBOURS)).transpose(1, 2)  # [slots, D, K]
        self._values = F.pad(values, (0, _NEIGHBOURS), value=NO_TOKEN).to(keys.device)  # [slots, K]

    def leaning(self, states: Tensor, sentence: Tensor) -> Leaning | None:
        """states: [U, D]; sentence: [U], on the host. None if no row has a store."""
        slot, order = self._slot[sentence].sort(stable=True)
        slot, order = slot[slot >= 0], order[slot >= 0]
        if not len(slot):
            return None
        live, row, counts = slot.unique_consecutive(return_inverse=True, return_counts=True)
        column, width = torch.arange(len(row)) - (counts.cumsum(0) - counts)[row], int(counts.max())
        live, row, column, slot, order = (send(each, states.device) for each in (live, row, column, slot, order))
        queries = self._keys.new_zeros(len(live), width, states.size(1))
        queries[row, column] = self._space.keys(states[order])
        keys = self._keys if len(live) == len(self._keys) else self._keys[live]
        cosines, nearest = queries.bmm(keys)[row, column].topk(_NEIGHBOURS)
        distances, values = (1 - cosines) / self._space.reach, self._values[slot[:, None], nearest]
        share = (1 - distances[:, :1]).clamp(0, _MOST_SHARE) * (values[:, :1] != NO_TOKEN)
        shares = share * (-_SHARPNESS * distances).softmax(1) * (values != NO_TOKEN)
        tokens = values.new_zeros(len(states), _NEIGHBOURS).index_copy_(0, order, values.clamp_min(0))
        return Leaning(tokens, shares.new_zeros(tokens.shape).index_copy_(0, order, shares))
