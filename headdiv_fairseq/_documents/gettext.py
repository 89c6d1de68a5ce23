"""gettext's catalogues. New entries are fuzzy, with their doubts and alternatives as translator comments."""

import gettext
import re
from typing import Any

from .._errors import HeaddivError, require
from .._markup.marks import find_marks
from .base import Document, remarks
from .texts import Text

_COUNTS = range(200)  # enough to tell every language's forms apart


class Catalogue(Document):
    def read(self) -> None:
        import polib

        request = self.request
        # The library would open a text that is the name of a file.
        content = request.text.removeprefix("\ufeff") + "\n"
        try:
            self._file = polib.pofile(content, encoding="utf-8")
        except (OSError, ValueError) as error:
            line = re.search(r"line (\d+)", str(error))
            request.refuse("PO", "a syntax error", int(line[1]) if line else None)
        entries = [each for each in self._file if not each.obsolete]
        self._open = [each for each in entries if not (each.msgstr or any(each.msgstr_plural.values()))]
        language = self._file.metadata.get("Language")
        self._keeps_header = request.is_target(language) or not request.languages[1]
        require(
            self._keeps_header or not language or len(self._open) == len(entries),
            f"{request.name} has translations into {language}, not {request.languages[1]}: give its template instead",
        )
        self._texts = [
            [
                self.add(f"line {each.linenum}{name}", [own])
                for name, own in (("", each.msgid), (", plural", each.msgid_plural))
            ]
            for each in self._open
        ]

    def written(self) -> bytes:
        header = self._file.metadata
        if not self._keeps_header:
            header["Language"] = self.request.target.replace("-", "_")
        header["Content-Type"] = "text/plain; charset=UTF-8"
        for entry, (singular, plural) in zip(self._open, self._texts, strict=True):
            if entry.msgid_plural:
                forms = self._forms(has_number=len(find_marks(entry.msgid)) >= len(find_marks(entry.msgid_plural)))
                entry.msgstr_plural = {at: (singular if own else plural).whole for at, own in enumerate(forms)}
            else:
                entry.msgstr = singular.whole
            entry.flags = list(dict.fromkeys(["fuzzy", *entry.flags]))
            comments = dict.fromkeys([entry.tcomment, *_comments(singular), *_comments(plural)])
            entry.tcomment = "\n".join(filter(None, comments))
        text = str(self._file)
        return (text.replace("\n", "\r\n") if "\r\n" in self.request.text else text).encode()

    def _forms(self, has_number: bool) -> list[bool]:
        """Whether each takes the singular. Russian's first serves 21 too, so "One file" will not do for it."""
        header: Any = self._file.metadata
        if not (self._keeps_header and re.match(r"\s*nplurals\s*=\s*\d", header.get("Plural-Forms", ""))):
            header["Plural-Forms"], self._keeps_header = self._usual_forms(), True
        try:
            count, rule = re.findall(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)", header["Plural-Forms"])[0]
            form_of = list(map(gettext.c2py(rule), _COUNTS))
        except (IndexError, ValueError, ArithmeticError):
            self.request.refuse("PO", "its Plural-Forms cannot be read")
        is_own = int(count) > 1 and (has_number or form_of[2:].count(form_of[1]) == 0)
        return [is_own and form == form_of[1] for form in range(int(count))]

    def _usual_forms(self) -> str:
        from babel import UnknownLocaleError
        from babel.messages.plurals import get_plural

        try:
            return get_plural(self.request.target.replace("-", "_")).plural_forms
        except (UnknownLocaleError, ValueError):
            raise HeaddivError(f"{self.request.name} needs the Plural-Forms of {self.request.target}") from None


def _comments(text: Text) -> list[str]:
    doubts, alternatives = remarks(text)
    lines = [*[f"Doubt: {doubts}"] * bool(doubts), *(f"Alternative: {each}" for each in alternatives)]
    return [" ".join(each.replace("\n", r"\n").split()) for each in lines]
