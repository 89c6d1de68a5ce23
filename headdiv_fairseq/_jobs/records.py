"""One line on its way in, and on its way out. No torch."""

from dataclasses import dataclass

from .._errors import require
from .._io.lines import Line
from .._selection.translation import Translation


@dataclass(frozen=True)
class Source:
    line: Line
    pieces: list[str]  # empty if there is nothing to translate
    status: str | None = None  # "truncated" or "skipped"
    error: str | None = None  # why it cannot be translated; the others go on without it

    def failed(self, cause: str) -> "Source":
        return Source(self.line, [], error=f"line {self.line.number}: {cause}")

    def checked(self) -> "Source":
        require(self.error is None, str(self.error))
        return self


@dataclass(frozen=True)
class Record:
    source: Source
    translations: list[Translation]

    def checked(self) -> list[Translation]:
        self.source.checked()
        return self.translations
