"""New candidates from old ones: where two share some words, one may go on as the other does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .drafts import ORDERS, Draft, Gram

_CONTEXT = 2  # words that two drafts must share
_SLACK = 1.5  # words by which that place may differ between them; more would lose or repeat what lies between


@dataclass(frozen=True)
class _Edge:
    start: int
    end: int
    tokens: list[int]
    words: Gram  # none at the end mark


class Lattice:
    """A state is a place where drafts meet, and an edge is a word. States are numbered in order; 0 is the start."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        states = _states(drafts)
        self.size = max(max(each) for each in states) + 2
        found: dict[tuple[object, ...], tuple[_Edge, float, list[Gram]]] = {}
        for draft, own in zip(drafts, states, strict=True):
            tokens, starts = draft.hypothesis.tokens, [0, *draft.ends]
            steps = zip(
                own, [*own[1:], self.size - 1], starts, [*draft.ends, len(tokens)], [*draft.grams, []], strict=True
            )
            for start, end, first, last, grams in steps:
                key, score = (start, end, *grams[:1]), sum(draft.token_scores[first:last])
                if start < end and (key not in found or score > found[key][1]):
                    found[key] = _Edge(start, end, tokens[first:last], grams[-1] if grams else ()), score, grams
        ordered = sorted(found.values(), key=lambda each: each[0].start)
        self._edges = [edge for edge, _, _ in ordered]
        self._numbers: dict[Gram, int] = {(): 0}
        self._grams = np.array(
            [
                [self._numbers.setdefault(gram, len(self._numbers)) for gram in (*grams, *[()] * (ORDERS - len(grams)))]
                for _, _, grams in ordered
            ]
        )  # [edges, ORDERS]
        self.scores = np.array([score for _, score, _ in ordered])  # each in the context of its own draft
        self.tokens = np.array([len(edge.tokens) for edge in self._edges])
        self.is_word = self._grams[:, 0] > 0

    def shares(self, values: Mapping[Gram, float]) -> np.ndarray:
        """[edges], the mean value of the n-grams that each one completes."""
        table = np.zeros(len(self._numbers))
        for gram, value in values.items():
            if gram in self._numbers:
                table[self._numbers[gram]] = value
        return np.asarray(table[self._grams].mean(1))

    def best(self, gains: np.ndarray) -> tuple[list[int], Gram]:
        """The tokens and words of the path with the highest total gain; none if no path is whole."""
        totals = [0.0] + [-math.inf] * (self.size - 1)
        last: list[_Edge | None] = [None] * self.size
        for edge, gain in zip(self._edges, gains.tolist(), strict=True):
            if totals[edge.start] + gain > totals[edge.end]:
                totals[edge.end], last[edge.end] = totals[edge.start] + gain, edge
        tokens: list[int] = []
        words: Gram = ()
        step = last[-1]
        while step is not None:
            tokens, words, step = step.tokens + tokens, step.words + words, last[step.start]
        return tokens, words


def _states(drafts: Sequence[Draft]) -> list[list[int]]:
    """For each draft, its state before its first word and after each word."""
    length = sum(len(each.words) for each in drafts) / len(drafts)
    places: list[list[float]] = [[-1.0]]  # of each state's members, in words of a draft of mean length
    by_context: dict[Gram, list[int]] = {}
    states = []
    for draft in drafts:
        own = [0]
        for end in range(1, len(draft.words) + 1):
            place, known = (
                end * length / len(draft.words),
                by_context.setdefault(draft.words[max(0, end - _CONTEXT) : end], []),
            )
            state = next((each for each in known if abs(places[each][0] - place) <= _SLACK and each not in own), None)
            if state is None:
                known.append(state := len(places))
                places.append([])
            places[state].append(place)
            own.append(state)
        states.append(own)
    order = sorted(range(len(places)), key=lambda state: sum(places[state]) / len(places[state]))
    number = {state: rank for rank, state in enumerate(order)}
    return [[number[state] for state in own] for own in states]
