"""What the formats share."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from .._errors import HeaddivError, require
from .._formats.lines import whole_text
from .._language.codes import plain_language
from .._options.files import FileOptions
from .._options.running import TextOptions
from .._pausing import pause_point
from .._selection.results import doubts_of
from .texts import Part, Text


@dataclass(frozen=True)
class Request:
    """A file, and what a format may need to know besides."""

    name: str
    data: bytes
    options: FileOptions = FileOptions()
    languages: tuple[str | None, str | None] = (None, None)
    text_options: TextOptions = TextOptions()

    @property
    def encoding(self) -> str | None:
        return self.options.encoding

    @cached_property
    def text(self) -> str:
        """With its byte-order mark, if it has one."""
        return whole_text(self.name, self.data, self.encoding)

    @property
    def target(self) -> str:
        """As BCP 47 has it."""
        import langcodes

        require(self.languages[1], f"{self.name} records the language of its translations: name it with --target-lang")
        code = str(self.languages[1])
        is_a_models_own = not langcodes.tag_is_valid(code) or code.endswith("_XX")
        return str(plain_language(code)) if is_a_models_own else langcodes.standardize_tag(code)

    def is_target(self, code: str | None) -> bool:
        return bool(code) and plain_language(code) == plain_language(self.languages[1])

    def is_source(self, code: str | None) -> bool:
        return bool(code) and plain_language(code) == plain_language(self.languages[0])

    def refuse(self, kind: str, cause: object, line: int | None = None) -> NoReturn:
        place = f"{self.name}: line {line}" if line else self.name
        raise HeaddivError(f"{place} is not valid {kind} ({' '.join(str(cause).split()):.200})")


class Document:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.texts: list[Text] = []
        self.notes: list[str] = []  # what was assumed
        self._locations = Counter[str]()
        self.read()

    def read(self) -> None:
        """Calls `add` for each text that has no translation yet."""
        raise NotImplementedError

    def written(self) -> bytes:
        raise NotImplementedError

    def add(self, location: str, parts: Iterable[Part], flows: bool = False) -> Text:
        """One without words is not listed."""
        pause_point()
        text = Text(" ".join(location.split()), parts, flows)
        if text.has_words:
            self._locations[text.location] += 1
            count = self._locations[text.location]
            text.location += f" ({count})" * (count > 1)
            self.texts.append(text)
        return text


class Spliced(Document):
    """A file of text, of which only some stretches are written anew."""

    def __init__(self, request: Request) -> None:
        self.content = request.text.removeprefix("\ufeff")
        self._line_ends = [each.end() for each in re.finditer(r"\r\n?|\n", self.content)]
        self._edits: list[tuple[int, int, Text | None, Callable[[], str]]] = []
        super().__init__(request)

    def line_of(self, place: int) -> int:
        return bisect_right(self._line_ends, place) + 1

    def edit(self, start: int, end: int, text: Text | None, write: Callable[[], str]) -> None:
        """It is made if its text has a translation, or if it has no text. One may lie inside another."""
        self._edits.append((start, end, text, write))

    def written(self) -> bytes:
        return ("\ufeff" * self.request.text.startswith("\ufeff") + self.whole()).encode()

    def whole(self) -> str:
        made = (each for each in self._edits if each[2] is None or each[2].translation)
        self._made = sorted(made, key=lambda each: (each[0], -each[1]))
        return self.spelt(0, len(self.content))

    def spelt(self, start: int, end: int) -> str:
        """This stretch, with the edits inside it."""
        parts = []
        first, last = (bisect_left(self._made, edge, key=lambda each: each[0]) for edge in (start, end))
        for low, high, _, write in self._made[first:last]:
            if start <= low and high <= end:
                parts += [self.content[start:low], write()]
                start = high
        return "".join([*parts, self.content[start:end]])


def remarks(text: Text) -> tuple[str, list[str]]:
    """Its doubts in words, and its alternatives."""
    return doubts_of(text.result[0]) if text.result else "", [each.text.strip() for each in text.result[1:]]
