"""What one line or text gets."""

import logging
from dataclasses import dataclass, field

from .._errors import require
from .._formats.lines import Line
from .._language.pieces import LOST_LETTER
from .._selection.results import Sentence, Translations
from .._selection.translation import Translation, described

logger = logging.getLogger("headdiv_fairseq")

UNANSWERED = "unanswered"  # every answer of an LLM was empty or cut off


@dataclass(frozen=True)
class Record:
    line: Line
    translations: list[Translation]
    status: str | None = None  # as a segment's
    error: str | None = None
    sentences: list[Sentence] = field(default_factory=list)  # wrapped ones belong to the first of their lines

    def result(self) -> Translations:
        return Translations(self.checked(), self.line.place, self.sentences)

    def checked(self) -> list[Translation]:
        require(self.error is None, str(self.error))
        return self.translations

    @property
    def unplaced(self) -> list[str]:
        return list(dict.fromkeys(mark for each in self.translations for mark in each.unplaced))

    def warn_of_faults(self, names_doubts: bool = False) -> None:
        """names_doubts: also if every output has one."""
        place, found = self.line.place, self.translations
        if self.status == UNANSWERED:
            logger.warning(f"{place}: the model gave no whole answer, so it has no translation")
        elif self.status:
            logger.warning(f"{place} is too long, and was {self.status}")
        if LOST_LETTER not in self.line.text and any(LOST_LETTER in each.text for each in found):
            logger.warning(f"{place}: the model cannot write a letter, and {LOST_LETTER} stands in its place")
        if broken := sum(any(doubt.kind == "term" for doubt in each.doubts) for each in found):
            logger.warning(
                f"{place}: {broken} of its {len(found)} outputs lack a glossary's term, or have a banned word"
            )
        if marks := self.unplaced:
            logger.warning(f"{place}: the model gave no sure place for {' '.join(marks):.200}, so check its outputs")
        if names_doubts and found and all(each.doubts for each in found) and not (broken or marks):
            logger.warning(f"{place}: even its best translation has a doubt: {described(found[0].doubts)}")
