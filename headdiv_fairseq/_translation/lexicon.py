"""A user's glossary and bans, and the stage that asks a sentence's translations to obey them."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._errors import HeaddivTypeError, checked_text, require
from .._formats.lines import stream_text
from .._formats.term_files import Row, read_glossary
from .._language.bans import Bans
from .._language.characters import clean
from .._language.codes import plain_language
from .._language.glossary import Glossary, TermMatch, lacking
from .._options.wording import Wording
from .._runs.workdir import hash_lines
from .._selection.translation import Doubt, quoted
from .segment import Segment, Stage

Languages = tuple[str | None, str | None]

_LONGEST = 200  # characters of a term or a ban


@dataclass(frozen=True)
class Lexicon(Stage):
    """Two are equal if they ask the same."""

    glossary: Glossary | None = field(default=None, compare=False)
    bans: Bans | None = field(default=None, compare=False)
    glossary_sha256: str | None = None
    bans_sha256: str | None = None

    def __bool__(self) -> bool:
        return bool(self.glossary or self.bans)

    @classmethod
    def load(cls, options: Wording, languages: Languages, encoding: str | None = None) -> "Lexicon":
        given: Any = options.glossary
        codes: Any = tuple(map(plain_language, languages))
        glossary = None, None
        if isinstance(given, Mapping):
            glossary = _of_items(
                tuple((key, tuple(each) if isinstance(each, list | set) else each) for key, each in given.items()),
                codes[0],
            )
        elif given is not None:
            status = os.stat(given) if os.path.isfile(given) else None  # a pipe is read each time
            glossary = _of_file(
                given, codes, encoding, (status.st_ino, status.st_mtime_ns, status.st_size) if status else object()
            )
        phrases = [clean(checked_text(each, "ban")) for each in options.ban]
        require(all(phrases), "--ban needs a word")
        if options.ban_file is not None:
            phrases += (listed := list(filter(None, stream_text(options.ban_file, encoding))))
            require(listed, f"--ban-file {options.ban_file} has no words")
        require(max(map(len, phrases), default=0) <= _LONGEST, f"a --ban may have {_LONGEST} characters at most")
        bans = Bans(phrases) if phrases else None
        return cls(glossary[0], bans, glossary[1], hash_lines(bans.phrases) if bans else None)

    def with_terms(self, rows: Sequence[Row], language: str | None) -> "Lexicon":
        """These come before its own."""
        if not rows:
            return self
        glossary, sha256 = _of_rows(_cleaned(rows), plain_language(language), self.glossary)
        return replace(self, glossary=glossary, glossary_sha256=hash_lines([self.glossary_sha256 or "", sha256]))

    def fingerprint(self) -> dict[str, str | None]:
        return {"glossary_sha256": self.glossary_sha256, "bans_sha256": self.bans_sha256}

    def terms_in(self, source: str) -> list[TermMatch]:
        return self.glossary.terms_in(source) if self.glossary else []

    def prepare(self, segments: list[Segment]) -> None:
        for each in segments if self else ():
            each.terms = self.terms_in(each.text)
            each.demands = (*each.demands, functools.partial(self.doubts, each.terms))
            each.given = functools.partial(_places, each.terms)

    def doubts(self, terms: list[TermMatch], text: str) -> Iterator[Doubt]:
        if lost := lacking(terms, text):
            yield Doubt("term", message=f"{quoted(lost[0].text)} should be {quoted(lost[0].targets[0])}")
        for start, end in self.bans.places(text) if self.bans else ():
            yield Doubt("term", start, end, f"{quoted(text[start:end])} is banned")


def _places(terms: list[TermMatch], text: str) -> list[tuple[int, int]]:
    return [place for each in terms for place in each.places(text)]


@functools.lru_cache(2)
def _of_file(path: str, languages: Languages, encoding: str | None, version: object) -> tuple[Any, Any]:
    """Kept, since a program may name it again for each sentence."""
    return _of_rows(read_glossary(path, languages, encoding), languages[0])


def _of_items(items: tuple[tuple[Any, Any], ...], language: str | None) -> tuple[Any, Any]:
    try:
        return _of_hashable_items(items, language)
    except TypeError as error:
        raise (
            error if isinstance(error, HeaddivTypeError) else HeaddivTypeError("a glossary's targets must be strings")
        ) from None


@functools.lru_cache(2)
def _of_hashable_items(items: tuple[tuple[Any, Any], ...], language: str | None) -> tuple[Any, Any]:
    rows = _cleaned(
        (checked_text(source, "a glossary's term"), checked_text(each or "", "a glossary's target"))
        for source, targets in items
        for each in (targets or [""] if isinstance(targets, tuple) else [targets])
    )
    return _of_rows(rows, language) if rows else (None, None)


def _cleaned(rows: Iterable[Row]) -> list[Row]:
    rows = [(clean(source), clean(target)) for source, target in rows]
    require(all(source for source, _ in rows), "the glossary has an empty term")
    return rows


def _of_rows(rows: Iterable[Row], language: str | None, under: Glossary | None = None) -> tuple[Any, Any]:
    rows = list(dict.fromkeys(rows))
    for term in (each for row in rows for each in row if len(each) > _LONGEST):
        require(False, f"--glossary: a term may have {_LONGEST} characters at most, unlike {term:.40}...")
    return Glossary(rows, language, under), hash_lines(each for row in rows for each in row)
