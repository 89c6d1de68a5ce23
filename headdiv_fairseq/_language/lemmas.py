"""A word's lemma and a lemma's forms, from simplemma's word lists. A word that they lack goes as one that ends alike.

A list is slow to load and leads one way only, so it is copied once into a database, with each word spelt backwards.
"""

import functools
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from importlib.metadata import version
from itertools import islice
from os.path import commonprefix
from pathlib import Path

from .._cache import cached_file
from .._pausing import pause_point
from .codes import plain_language

_LISTS = {"no": "nb", "fil": "tl", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_KEPT = 50_000  # words
_NEIGHBOURS, _LEAST_SHARED = 8, 2  # on each side of an unknown word, and the letters that must end both
_FORMS_OF_A_VERB = 9
_ROWS_AT_ONCE = 20_000


class Lemmas:
    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        self._reading = threading.Lock()
        self.lemma, self.forms = functools.lru_cache(_KEPT)(self._lemma), functools.lru_cache(_KEPT)(self._forms)

    def knows(self, word: str) -> bool:
        """In just this letter case."""
        return bool(self._listed("form", word))

    def is_word(self, word: str) -> bool:
        return any(map(self.knows, (word.lower(), word.capitalize())))

    def is_inflected(self, word: str) -> bool:
        return self.lemma(word).casefold() != word.casefold()

    def may_be_verb(self, word: str) -> bool:
        return word.islower() and len(self.forms(word)) >= _FORMS_OF_A_VERB

    def _lemma(self, word: str) -> str:
        for spelt in dict.fromkeys([word, word.lower(), *[word.capitalize()] * word.isupper()]):
            if found := self._listed("form", spelt):
                return found[0]
        return next(iter(self._by_analogy("form", word)), word)

    def _forms(self, word: str) -> tuple[str, ...]:
        """The word itself, and then the others of its lemma."""
        for spelt in dict.fromkeys([word, word.lower(), word.capitalize()]):
            lemmas = {spelt, *self._listed("form", spelt)}
            if found := [form for lemma in lemmas for form in self._listed("lemma", lemma)]:
                break
        if not set(found) - {spelt}:  # a list has many rare words without their forms
            found = self._by_analogy("lemma", word) if len(word) > _LEAST_SHARED + 1 and not word.isupper() else []
        forms = {each.casefold(): each for each in reversed([word, *(_in_case_of(word, each) for each in found)])}
        return tuple(sorted(forms.values(), key=lambda each: (each != word, each)))

    def _listed(self, column: str, word: str) -> list[str]:
        """The lemma of a form, or the forms of a lemma."""
        other = "lemma" if column == "form" else "form"
        return self._words(f"SELECT {other} FROM words WHERE {column} = ?", word)

    def _by_analogy(self, column: str, word: str) -> list[str]:
        """As `_listed`, with the changes of ending that most of its nearest neighbours have."""
        query = f"SELECT DISTINCT {column} FROM words WHERE {column} {{}} ? ORDER BY {column} {{}} LIMIT {_NEIGHBOURS}"
        near = self._words(query.format("<", "DESC"), word) + self._words(query.format(">", "ASC"), word)
        changes, voters = Counter[str](), 0
        for other in sorted(near, key=lambda each: -shared_ending(each, word))[:_NEIGHBOURS] if word.isalpha() else ():
            shared, related = shared_ending(other, word), self._listed(column, other)
            if shared >= _LEAST_SHARED and (column == "form" or len(related) > 1):
                stem, voters = other[:-shared], voters + 1
                changes.update(word[:-shared] + each[len(stem) :] for each in related if each.startswith(stem))
        return [each for each, count in changes.most_common() if 3 * count >= voters]

    def _words(self, query: str, word: str) -> list[str]:
        with self._reading:
            return [each[::-1] for (each,) in self._database.execute(query, (word[::-1],))]


def shared_ending(one: str, other: str) -> int:
    return len(commonprefix([one[::-1], other[::-1]]))


def _in_case_of(word: str, form: str) -> str:
    return (form[:1].upper() if word[:1].isupper() else form[:1].lower()) + form[1:]


@functools.cache
def lemmas_for(language: str | None) -> Lemmas | None:
    """language: a plain code."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = _LISTS.get(language or "", language)
    if code not in SUPPORTED_LANGUAGES:
        return None
    return Lemmas(cached_file(f"lemmas-{version('simplemma')}-{code}.sqlite", functools.partial(_write, str(code))))


def is_an_acronym(text: str, language: str | None) -> bool:
    """Such as HTML, and unlike SAVE. Given one alone, a model makes up a sentence."""
    if not (2 <= len(text) <= 5 and text.isascii() and text.isalpha() and text.isupper()):
        return False
    lemmas = lemmas_for(plain_language(language))
    return set(text).isdisjoint("AEIOUY") or bool(
        lemmas and not (lemmas.knows(text.lower()) or lemmas.knows(text.title()))
    )


def _write(code: str, path: Path) -> None:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    listed = DefaultDictionaryFactory().get_dictionary(code)
    rows = ((form[::-1], listed[form][::-1]) for form in listed)
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA cache_size = -200000")
            database.execute("CREATE TABLE words (form TEXT PRIMARY KEY, lemma TEXT) WITHOUT ROWID")
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                database.executemany("INSERT INTO words VALUES (?, ?)", some)
                pause_point()
            database.execute("CREATE INDEX by_lemma ON words (lemma)")
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from None
