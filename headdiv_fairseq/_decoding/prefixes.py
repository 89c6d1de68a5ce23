"""The tree of distinct target prefixes that the runs of a batch share."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from .transfer import send


@dataclass(frozen=True)
class Prefixes:
    """The distinct prefixes of one step, ordered by sentence.

    Each prefix is a node with a number that it keeps, which is its row in the key and value caches.
    With one sentence, `a` is node 0; `a b` and `a c` are nodes 1 and 2, with paths [0, 1] and [0, 2].
    """

    sentence: Tensor  # [P]
    tokens: Tensor  # [P, T], starting with the model's start tokens
    path: Tensor  # [P, T], the node at each position
    first_node: int  # these prefixes are nodes first_node .. first_node + P - 1
    sent_grid: "Grid | None" = None  # on a device, where laying it out would wait

    @classmethod
    def start(cls, sentences: int, begin: int) -> "Prefixes":
        index = torch.arange(sentences)
        return cls(index, torch.full_like(index, begin)[:, None], index[:, None], 0)

    @property
    def length(self) -> int:
        return self.tokens.size(1)

    @property
    def end_node(self) -> int:
        return self.first_node + len(self.sentence)

    def extend(self, parent: Tensor, token: Tensor) -> tuple["Prefixes", Tensor]:
        """The next step's prefixes, and each hypothesis's index among them. parent, token: [N]."""
        keys, index = torch.unique((parent << 32) + token, return_inverse=True)
        parent, token = keys >> 32, keys & 0xFFFFFFFF
        nodes = torch.arange(self.end_node, self.end_node + len(keys))
        tokens = torch.cat([self.tokens[parent], token[:, None]], 1)
        path = torch.cat([self.path[parent], nodes[:, None]], 1)
        return Prefixes(self.sentence[parent], tokens, path, self.end_node), index

    def on(self, device: torch.device) -> "Prefixes":
        """A copy for a decoder to read. The tree itself grows on the host."""
        if device.type == "cpu":
            return self
        own = self.sentence, self.tokens, self.path, self.grid.sentences, self.grid.row, self.grid.column
        sentence, tokens, path, sentences, row, column = (send(each, device) for each in own)
        return Prefixes(sentence, tokens, path, self.first_node, Grid(sentences, row, column, self.grid.columns))

    @cached_property
    def grid(self) -> "Grid":
        if self.sent_grid:
            return self.sent_grid
        sentences, row, counts = torch.unique_consecutive(self.sentence, return_inverse=True, return_counts=True)
        column = torch.arange(len(row)) - (counts.cumsum(0) - counts)[row]
        return Grid(sentences, row, column, int(counts.max()))


@dataclass(frozen=True)
class Grid:
    """Prefixes laid out one live sentence a row, so that a sentence's keys serve all of them."""

    sentences: Tensor  # [rows]
    row: Tensor  # [P]
    column: Tensor  # [P]
    columns: int
