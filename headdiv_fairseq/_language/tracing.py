"""Edit a text, and know afterwards where each stretch of it went."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from .words import Span

Edit = tuple[int, int, str]  # a stretch, and what takes its place


@dataclass(frozen=True)
class Traced:
    text: str
    rounds: tuple[tuple[list[Span], list[Span]], ...] = ()  # each round's edited stretches, before it and after it

    def edited(self, edits: Iterable[Edit]) -> "Traced":
        """The edits come in order, and do not overlap."""
        parts, before, after, done, length = [], [], [], 0, 0
        for start, end, new in edits:
            parts += [kept := self.text[done:start], new]
            length += len(kept) + len(new)
            before.append((start, end))
            after.append((length - len(new), length))
            done = end
        return Traced("".join([*parts, self.text[done:]]), (*self.rounds, (before, after))) if before else self

    def sub(self, pattern: Any, replacement: Callable[[Any], str]) -> "Traced":
        matches = ((match, replacement(match)) for match in pattern.finditer(self.text))
        return self.edited((match.start(), match.end(), new) for match, new in matches if new != match[0])

    def stripped(self, left: bool = True) -> "Traced":
        end = len(self.text.rstrip())
        start = min(len(self.text) - len(self.text.lstrip()), end) if left else 0
        return self.edited([(0, start, ""), (end, len(self.text), "")])

    def forward(self, span: Span) -> Span:
        """What became of this stretch of the first text. What was put in at its edges is no part of it."""
        for before, after in self.rounds:
            span = _moved(span, before, after)
        return span

    def backward(self, span: Span) -> Span:
        """The stretch of the first text that this one came from."""
        for before, after in reversed(self.rounds):
            span = _moved(span, after, before)
        return span


def _moved(span: Span, old: list[Span], new: list[Span]) -> Span:
    start, end = span
    if (at := bisect_right(old, start, key=itemgetter(0)) - 1) >= 0:
        start = new[at][0] if start < old[at][1] else new[at][1] + start - old[at][1]
    if (at := bisect_left(old, end, key=itemgetter(0)) - 1) >= 0:
        end = new[at][1] + max(end - old[at][1], 0)
    return start, max(start, end)
