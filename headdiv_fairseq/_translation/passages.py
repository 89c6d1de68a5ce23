"""A passage is what is split and joined as a whole: a line, the lines of a wrapped sentence, or a caller's text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from .._formats.lines import Line
from .._formats.paragraphs import gap_at_wrap, running_on
from .._language.characters import clean
from .._options.running import TextOptions
from .._selection.translation import Translation

_LINE_BREAK = re.compile("[\n-\r\x1c-\x1e\x85\u2028\u2029]")


@dataclass
class Passage:
    lines: list[Line]
    spaces: list[str]  # the white space before, between and after them, as it was
    is_html: bool = False

    def __post_init__(self) -> None:
        self.text = self.lines[0].text  # a line that runs on is joined to the next, and any other ends in \n
        self.wraps: list[int] = []  # where a line that runs on ended
        for line, following in pairwise(self.lines):
            self.wraps += [len(self.text)] * line.runs_on
            self.text += (gap_at_wrap(line.text, following.text) if line.runs_on else "\n") + following.text

    @classmethod
    def of(cls, number: int, text: str, options: TextOptions, is_html: bool = False, location: str = "") -> "Passage":
        """From a text that may have line breaks. In HTML none of them ends a sentence."""
        lines, spaces, end = [], [], 0
        for start, stop in pairwise([0, *(each.end() for each in _LINE_BREAK.finditer(text)), len(text)]):
            raw = text[start:stop]
            if own := clean(raw):
                spaces.append(text[end : stop - len(raw.lstrip())])
                lines += [Line(number, "")] * (len(f"{spaces[-1]}.".splitlines()) > 2)  # a blank line ends a paragraph
                lines.append(Line(number, own, runs_on=is_html, location=location))
                end = start + len(raw.rstrip())
        marked = lines if is_html else running_on(lines, options.splits(), options.protects())
        kept = [line for line in marked if line and line.text]
        return (
            cls(kept, [*spaces, text[end:]], is_html)
            if kept
            else cls([Line(number, "", location=location)], ["", text])
        )

    def laid_out(self, translation: Translation) -> Translation:
        """With the passage's own white space around it, and for each line break."""
        lines = translation.text.split("\n")
        added = list(accumulate((len(space) - 1 for space in self.spaces), initial=1))[1:]  # up to each line

        def moved(place: int | None) -> int | None:
            return None if place is None else place + added[translation.text.count("\n", 0, place)]

        text = "".join(space + line for space, line in zip(self.spaces, [*lines, ""], strict=True))
        doubts = (replace(each, start=moved(each.start), end=moved(each.end)) for each in translation.doubts)
        return replace(translation, text=text, doubts=tuple(doubts))


def passages_of(lines: Iterable[Line]) -> Iterator[Passage]:
    waiting: list[Line] = []
    for line in lines:
        waiting.append(line)
        if not line.runs_on:
            yield Passage(waiting, ["", *"\n" * (len(waiting) - 1), ""])
            waiting = []
