"""One line on its way in, and on its way out. No torch."""

import logging
from dataclasses import dataclass

from .._errors import require
from .._formats.lines import Line
from .._language.pieces import LOST_LETTER
from .._selection.translation import Translation

logger = logging.getLogger("headdiv_fairseq")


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

    def warn_of_faults(self) -> None:
        line = self.source.line
        if LOST_LETTER not in line.text and any(LOST_LETTER in each.text for each in self.translations):
            logger.warning(
                f"line {line.number}: the model cannot write a letter, and {LOST_LETTER} stands in its place"
            )
        if broken := sum(any(doubt.kind == "term" for doubt in each.doubts) for each in self.translations):
            share = f"{broken} of its {len(self.translations)} outputs"
            logger.warning(f"line {line.number}: {share} lack a glossary's term, or have a banned word")
