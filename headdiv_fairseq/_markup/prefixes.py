"""The start of a translation that a user has typed, with some of the source's marks in it."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from .masking import LeftOut, Masked

_BEGUN_FROM = 4  # characters, of a mark that starts as a word does


def completed(masked: Masked, prefix: str) -> str:
    """The prefix with the rest of any mark that it ends in the middle of."""
    texts = [*(each.text for each in masked.hidden), *(mark.text for mark in masked.marks)]
    if not prefix.endswith(tuple(texts)):
        for text in (text for text in texts if prefix.count(text) < masked.source.count(text)):
            for length in range(min(len(text), len(prefix)), 0, -1):
                if prefix.endswith(text[:length]) and (length >= _BEGUN_FROM or not text[0].isalnum()):
                    return prefix + text[length:]
    return prefix


def mask_prefix(masked: Masked, prefix: str) -> tuple[str, Masked]:
    """The prefix as the model sees it, and the sentence with only those marks that are still to come."""
    shown: dict[str, list[tuple[int, str]]] = {}  # by a mark's text: where each is in the source, and its stand-in
    for each in masked.hidden:
        shown.setdefault(each.text, []).append((each.marks[0].start, each.stand_in))
    for mark in (mark for mark in masked.marks if not mark.is_spoken):
        shown.setdefault(mark.text, []).append((mark.start, mark.reading or " " * (mark.kind == "point")))
    typed: set[int] = set()

    def hide(found: re.Match[str]) -> str:
        start, stand_in = next((each for each in shown[found[0]] if each[0] not in typed), (-1, found[0]))
        typed.add(start)
        return stand_in

    def remaining(nodes: list[LeftOut]) -> Iterator[LeftOut]:
        for node in nodes:
            inner = list(remaining(node.inner))
            if node.mark.start not in typed:
                yield replace(node, inner=inner)
                continue
            yield from inner
            if node.closing and node.closing.start not in typed:
                yield LeftOut(node.closing, node.end, node.end)

    text = re.sub("|".join(map(re.escape, sorted(shown, key=len, reverse=True))) or "(?!)", hide, prefix)
    rest = copy(masked)
    rest.hidden = [each for each in masked.hidden if each.marks[0].start not in typed]
    rest.left_out = list(remaining(masked.left_out))
    rest.shortcut = None if masked.shortcut and masked.shortcut.start in typed else masked.shortcut
    return text, rest
