"""One text of a document. Its markup is shown as numbered tags: <1>a pair</1>, <2/> for a word, <3></3> for a point."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, Literal

from .._selection.results import Translations

TAG = re.compile(r"<(?:/\d{1,5}|\d{1,5} ?/?)>")
_MOST_CODES = 90_000


@dataclass(frozen=True, eq=False)
class Code:
    """A piece of markup. A word takes part in the sentence's grammar, and a point only has a place in it."""

    role: Literal["open", "close", "word", "point"]
    value: Any  # whatever its format needs to write it
    key: object = None  # the same for the two of a pair


Part = str | Code


class Text:
    def __init__(self, location: str, parts: Iterable[Part], flows: bool = False) -> None:
        """flows: a line break in it ends no sentence."""
        self.location, self.flows = location, flows
        self.result = Translations()
        self.translation: str | None = None  # once it has one that differs from its source
        runs = groupby((each for each in parts if each), lambda each: isinstance(each, str))
        merged = [each for is_text, own in runs for each in (["".join(map(str, own))] if is_text else own)]
        partners = _partners(merged)
        self._before, body, self._after = _trimmed(merged, partners)
        self._codes: dict[str, Part] = {}
        self._pairs: dict[str, str] = {}  # each closing tag's opening one
        self._loose: set[str] = set()  # the halves of pairs that end elsewhere, which must keep their order
        self._count, self._numbers = 0, dict[Code, int]()
        has_codes = not all(isinstance(each, str) for each in body)
        self.source = "".join(self._spelt(each, partners) if has_codes else str(each) for each in body)
        self.has_words = self._count < _MOST_CODES and any(
            any(map(str.isalpha, each)) for each in body if isinstance(each, str)
        )

    @property
    def whole(self) -> str:
        """The translation of a text that has no codes, with the white space that it had around it."""
        return "".join(map(str, self.parts()))

    def parts(self, translation: str | None = None, cuts: Collection[int] = ()) -> list[Part]:
        return [part for _, part in self.placed_parts(translation, cuts)]

    def placed_parts(self, translation: str | None = None, cuts: Collection[int] = ()) -> Iterator[tuple[int, Part]]:
        """A translation with each code once, and with pairs that nest. Each part comes with its place in it."""
        text = translation or self.translation or self.source
        found = list(TAG.finditer(text)) if self._codes else []
        tags = dict(zip((each.start() for each in found), self._mended([each[0] for each in found]), strict=False))
        inside = {at for each in found for at in range(each.start() + 1, each.end())}
        edges = sorted({0, len(text), *(edge for each in found for edge in each.span()), *cuts} - inside)
        yield from ((-1, each) for each in self._before)
        for start, end in pairwise(edges):
            part = self._codes.get(tags[start], "") if start in tags else text[start:end]
            yield from [(start, part)] * bool(part)
        placed = set(tags.values())
        lost = (code for tag, code in self._codes.items() if code and tag not in placed)
        yield from ((len(text), each) for each in (*lost, *self._after))

    def _spelt(self, part: Part, partners: dict[Code, Code]) -> str:
        if isinstance(part, str):  # what only looks like one of our tags is kept apart from them
            return TAG.sub(lambda each: self._named(f"<{self._number()}/>", each[0]), part)
        if part.role == "close" and part in partners:
            number = self._numbers[partners[part]]
        else:
            number = self._numbers[part] = self._number()
            opening = self._named(f"<{number}{'/' * (part.role == 'word')}>", part)
            if part.role == "word" or part in partners:
                return opening
            self._loose |= {opening} if part.role != "point" else set()
            self._pairs[f"</{number}>"] = opening
            return opening + self._named(f"</{number}>", "")
        self._pairs[f"</{number}>"] = f"<{number}>"
        return self._named(f"</{number}>", part)

    def _number(self) -> int:
        self._count += 1
        return self._count

    def _named(self, tag: str, part: Part) -> str:
        self._codes[tag] = part
        return tag

    def _mended(self, tags: list[str]) -> list[str]:
        """Tags that would break the file keep their places, and take the source's order."""
        openers, waiting, nests = set(self._pairs.values()), [""], True
        for tag in tags:
            if tag in openers:
                waiting.append(tag)
            elif tag in self._pairs:
                nests = nests and waiting.pop() == self._pairs[tag]
        loose = [[tag for tag in own if tag in self._loose] for own in (tags, self._codes)]
        is_sound = nests and loose[0] == loose[1] and Counter(tags) == Counter(list(self._codes))
        return tags if is_sound else [*self._codes, *[""] * len(tags)]


def _partners(parts: list[Part]) -> dict[Code, Code]:
    """Of two pairs that cross, the one that opens first stays a pair."""
    waiting: list[Code] = []
    counts, partners = Counter[object](), dict[Code, Code]()
    for code in (each for each in parts if isinstance(each, Code)):
        if code.role == "open":
            waiting.append(code)
            counts[code.key] += 1
        while code.role == "close" and counts[code.key] and code not in partners:
            counts[(opening := waiting.pop()).key] -= 1
            if opening.key == code.key:
                partners |= {opening: code, code: opening}
    return partners


def _trimmed(parts: list[Part], partners: dict[Code, Code]) -> tuple[list[Part], list[Part], list[Part]]:
    """What stands around the whole text needs no tag."""

    def is_silent(part: Part) -> bool:
        return part.isspace() if isinstance(part, str) else part.role != "word" and part not in partners

    start, end = 0, len(parts)
    while start < end:
        first, last = parts[start], parts[end - 1]
        is_around = isinstance(first, Code) and partners.get(first) is last
        if not (is_around or is_silent(first) or is_silent(last)):
            break
        start, end = start + (is_around or is_silent(first)), end - (is_around or not is_silent(first))
    before, body, after = parts[:start], parts[start:end], parts[end:]
    if body and isinstance(first := body[0], str):
        before, body[0] = [*before, first[: len(first) - len(first.lstrip())]], first.lstrip()
    if body and isinstance(last := body[-1], str):
        after, body[-1] = [last[len(last.rstrip()) :], *after], last.rstrip()
    return list(filter(None, before)), body, list(filter(None, after))
