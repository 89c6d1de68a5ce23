"""A user's glossary, bans and memory, and the stage that asks a sentence's translations to obey the first two."""

import functools
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._errors import HeaddivTypeError, checked_text, require
from .._formats.archives import version_of
from .._formats.lines import stream_text
from .._formats.terms import TermFile, read_glossary
from .._language.bans import Bans
from .._language.characters import clean
from .._language.codes import plain_language
from .._language.glossary import Glossary, Languages, Row, TermMatch, lacking
from .._language.term_forms import forms_of_term
from .._memory.index import Memory
from .._memory.pairs import Pair
from .._options.wording import Terminology, Wording
from .._runs.workdir import hash_lines
from .._selection.translation import Doubt, quoted
from .segment import Segment, Stage

logger = logging.getLogger("headdiv_fairseq")

_LONGEST = 200  # characters of a term or a ban


@dataclass(frozen=True)
class Terms:
    """A glossary with the words that it forbids. Two are equal if they ask the same."""

    glossary: Glossary = field(compare=False)
    forbidden: tuple[str, ...] = field(compare=False)
    origin: str = field(compare=False)
    sha256: str


@dataclass(frozen=True)
class Lexicon(Stage):
    terms: Terms | None = None
    banned: tuple[str, ...] = ()
    memory: Memory | None = None
    used: set[str] = field(default_factory=set, compare=False)  # the entries that first translations have had

    def __bool__(self) -> bool:
        return bool(self.terms or self.banned)

    @classmethod
    def load(cls, options: Terminology, languages: Languages, encoding: str | None = None) -> "Lexicon":
        given: Any = options.glossary
        terms = None
        if isinstance(given, Mapping):
            items = ((key, tuple(each) if isinstance(each, list | set) else each) for key, each in given.items())
            terms = _of_items(tuple(items), languages)
        elif given is not None:
            terms = _of_file(given, languages, encoding, options.glossary_columns, version_of(given))
            logger.info(f"the glossary has {terms.origin}")
        phrases = [clean(checked_text(each, "ban")) for each in options.ban]
        require(all(phrases), "--ban needs a word")
        if options.ban_file is not None:
            phrases += (listed := list(filter(None, stream_text(options.ban_file, encoding))))
            require(listed, f"--ban-file {options.ban_file} has no words")
        require(max(map(len, phrases), default=0) <= _LONGEST, f"a --ban may have {_LONGEST} characters at most")
        memory = None
        if isinstance(options, Wording) and options.memory:
            from .._memory.files import load_memory

            memory = load_memory(options.memory, languages, encoding)
        return cls(terms, tuple(sorted(set(phrases))), memory)

    @functools.cached_property
    def bans(self) -> Bans | None:
        phrases = (*self.banned, *(self.terms.forbidden if self.terms else ()))
        return Bans(phrases) if phrases else None

    def with_terms(self, rows: Sequence[Row], languages: Languages) -> "Lexicon":
        """These come before its own."""
        return (
            replace(self, terms=_of_rows(TermFile("", _cleaned(rows)), languages, self.terms), used=set())
            if rows
            else self
        )

    def with_pairs(self, pairs: Sequence[Pair], languages: Languages) -> "Lexicon":
        """These come before its own."""
        return replace(self, memory=Memory(pairs, languages, self.memory)) if pairs else self

    def fingerprint(self) -> dict[str, str | None]:
        bans = hash_lines(self.banned) if self.banned else None
        return {"glossary_sha256": self.terms.sha256 if self.terms else None, "bans_sha256": bans}

    def terms_in(self, source: str) -> list[TermMatch]:
        return self.terms.glossary.terms_in(source) if self.terms else []

    def prepare(self, segments: list[Segment]) -> None:
        for each in segments if self else ():
            self.ask_for(each, self.terms_in(each.text))

    def ask_for(self, segment: Segment, terms: list[TermMatch]) -> None:
        """In place of any that it was asked for before."""
        others = (each for each in segment.demands if getattr(each, "func", None) != self.doubts)
        segment.terms, segment.given = terms, functools.partial(_places, terms)
        segment.demands = (*others, functools.partial(self.doubts, terms))

    def undo(self, segments: list[Segment]) -> None:
        for each in (each for each in segments if each.translations):
            self.used.update(term.entry for term in each.terms if term.places(each.translations[0].text))

    def doubts(self, terms: list[TermMatch], text: str) -> Iterator[Doubt]:
        if lost := lacking(terms, text):
            yield Doubt("term", message=f"{quoted(lost[0].text)} should be {quoted(lost[0].targets[0])}")
        for start, end in self.bans.places(text) if self.bans else ():
            yield Doubt("term", start, end, f"{quoted(text[start:end])} is banned")

    def log_closing_line(self) -> None:
        if self.terms:
            logger.info(f"used {len(self.used):,} of the glossary's {_counted(len(self.terms.glossary), 'term')}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _places(terms: list[TermMatch], text: str) -> list[tuple[int, int]]:
    return [place for each in terms for place in each.places(text)]


@functools.lru_cache(2)
def _of_file(path: str, languages: Languages, encoding: str | None, columns: str | None, version: object) -> Terms:
    """Kept, since a program may name it again for each sentence."""
    return _of_rows(read_glossary(path, languages, encoding, columns), languages)


def _of_items(items: tuple[tuple[Any, Any], ...], languages: Languages) -> Terms | None:
    try:
        return _of_hashable_items(items, languages)
    except TypeError as error:
        raise (
            error if isinstance(error, HeaddivTypeError) else HeaddivTypeError("a glossary's targets must be strings")
        ) from None


@functools.lru_cache(2)
def _of_hashable_items(items: tuple[tuple[Any, Any], ...], languages: Languages) -> Terms | None:
    rows = _cleaned(
        (checked_text(source, "a glossary's term"), checked_text(each or "", "a glossary's target"))
        for source, targets in items
        for each in (targets or [""] if isinstance(targets, tuple) else [targets])
    )
    return _of_rows(TermFile("", rows), languages) if rows else None


def _cleaned(rows: Iterable[Row]) -> list[Row]:
    rows = [(clean(source), clean(target)) for source, target in rows]
    require(all(source for source, _ in rows), "the glossary has an empty term")
    return rows


def _of_rows(found: TermFile, languages: Languages, under: Terms | None = None) -> Terms:
    rows, (source, target) = list(dict.fromkeys(found.rows)), map(plain_language, languages)
    cells = [each for row in rows for each in row]
    for term in (each for each in (*cells, *found.forbidden) if len(each) > _LONGEST):
        require(False, f"--glossary: a term may have {_LONGEST} characters at most, unlike {term:.40}...")
    # What is wrong for one term may be right for another.
    allowed = {(wanted or term).casefold() for term, wanted in rows}
    forbidden = [each for each in dict.fromkeys(found.forbidden) if each.casefold() not in allowed]
    forms = [form for each in forbidden for form in forms_of_term(each, target)] + [*(under.forbidden if under else ())]
    glossary = Glossary(rows, (source, target), found.exact, under.glossary if under else None)
    bans = f" and {len(forbidden):,} forbidden" * bool(forbidden)
    return Terms(
        glossary,
        tuple(each for each in forms if each.casefold() not in allowed),
        f"{_counted(len(glossary), 'term')}{bans}, from {found.origin}",
        hash_lines([*([under.sha256] if under else ()), *cells, *forbidden, *sorted(found.exact)]),
    )
