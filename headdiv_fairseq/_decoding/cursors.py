"""One sentence's next-token scores, a step at a time, for a search that looks at every step."""

from typing import Protocol

import torch
from torch import Tensor

from .algorithm import confine
from .ensemble import Ensemble
from .prefixes import Prefixes
from .requests import SearchPath
from .rules import Rules
from .step import LastAttention


class Cursor(Protocol):
    """It starts with one hypothesis, which holds the forced tokens."""

    forced_score: float  # their summed log-probability

    def attention(self) -> Tensor:
        """[N, layers, H, S]"""

    def log_probs(self, row: int = 0, focuses: list[tuple[int, range]] | None = None) -> Tensor:
        """[N, V]. More rows may follow: hypothesis `row` with each of these heads copied, on these positions alone."""

    def advance(self, parents: list[int], tokens: list[int]) -> None: ...


class TunedCursor:
    def __init__(self, model: Ensemble, forced: list[int]) -> None:
        self._model = model
        fed = torch.tensor([[*model.rules.special_tokens.start, *forced]])
        nodes = torch.arange(fed.size(1))[None]
        chain = [Prefixes(nodes[:, 0], fed[:, :end], nodes[:, :end], end - 1) for end in range(1, fed.size(1) + 1)]
        self._by_layer: list[Tensor] = []
        self._attended = model.attend(chain[-1], self._by_layer, chain[:-1])
        self._prefixes, self._rows = chain[-1], nodes[0, -1:]  # _rows: [N], each hypothesis's row of what was attended
        self._prefix = nodes[0, :1]  # [N], and its place among the prefixes
        self.forced_score = 0.0
        if forced:
            log_probs = self._model.plain(self._attended, nodes[0, -len(forced) - 1 : -1])
            self.forced_score = float(log_probs.gather(1, fed[0, -len(forced) :, None].to(model.device)).sum())

    def attention(self) -> Tensor:
        return torch.stack(self._by_layer, 1)[self._rows]

    def log_probs(self, row: int = 0, focuses: list[tuple[int, range]] | None = None) -> Tensor:
        if not focuses:
            return self._model.plain(self._attended, self._rows)
        rows = torch.cat([self._rows, self._rows[row].expand(len(focuses))])
        attended = [LastAttention(each.x[rows], each.weights[rows], each.sentence[rows]) for each in self._attended]
        for last in attended:
            for weights, (head, positions) in zip(last.weights[len(self._rows) :], focuses, strict=True):
                weights[:] = confine(weights[None, None, head % len(weights)], positions)[0]
        return self._model.plain(attended, torch.arange(len(rows)))

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        chosen = torch.tensor([parents, tokens])
        self._prefixes, self._prefix = self._prefixes.extend(self._prefix[chosen[0]], chosen[1])
        self._by_layer, self._rows = [], self._prefix
        self._attended = self._model.attend(self._prefixes, self._by_layer)


class ReplayingCursor:
    """For the general path, which keeps nothing between steps and copies no head here."""

    def __init__(self, path: SearchPath, source: list[int], rules: Rules, forced: list[int]) -> None:
        self._path, self._source, self._rules, self._targets = path, source, rules, [forced]
        self._replay()
        self.forced_score = sum(float(self._recordings[0].log_probs[place]) for place in enumerate(forced))

    def attention(self) -> Tensor:
        return torch.stack([each.weights[:, :, -1] for each in self._recordings])

    def log_probs(self, row: int = 0, focuses: list[tuple[int, range]] | None = None) -> Tensor:
        return torch.stack([each.log_probs[-1] for each in self._recordings])

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self._targets = [[*self._targets[parent], token] for parent, token in zip(parents, tokens, strict=True)]
        self._replay()

    def _replay(self) -> None:
        targets = [[*each, self._rules.special_tokens.eos] for each in self._targets]
        self._recordings = self._path.record([self._source] * len(targets), targets, self._rules)
