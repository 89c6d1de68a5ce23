"""A text's translations with its sentences, and those as the rows of a table."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from .._errors import HeaddivTypeError
from .translation import Doubt, Translation, described

_MOST_SHOWN = 200  # rows, in a notebook


@dataclass(frozen=True)
class Sentence:
    source: str
    translations: list[Translation]


class Translations(list[Translation]):
    """Of one text, best first."""

    def __init__(self, found: Iterable[Translation] = (), location: str = "", sentences: Iterable[Sentence] = ()):
        super().__init__(found)
        self.location, self.sentences = location, list(sentences)

    def located(self) -> Iterator[tuple[str, Sentence]]:
        for number, each in enumerate(self.sentences, 1):
            yield self.location + f", sentence {number}" * (len(self.sentences) > 1), each

    def stored(self) -> list[Any]:
        """As JSON holds it."""
        return [list(map(asdict, self)), self.location, list(map(asdict, self.sentences))]

    @classmethod
    def restored(cls, stored: list[Any]) -> "Translations":
        found, location, sentences = stored
        own = (Sentence(each["source"], list(map(_restored, each["translations"]))) for each in sentences)
        return cls(map(_restored, found), location, own)

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


def _restored(stored: dict[str, Any]) -> Translation:
    doubts = tuple(Doubt(**each) for each in stored["doubts"])
    return Translation(stored["text"], stored["score"], tuple(stored["unplaced"]), stored["confidence"], doubts)


class Results(list[Translations]):
    """Of several texts."""

    def _repr_html_(self) -> str:
        found = rows(self)
        lines = [("th", list(each)) for each in found[:1]] + [("td", [*each.values()]) for each in found[:_MOST_SHOWN]]
        cells = (
            "".join(
                f'<{tag} style="text-align: left">{escape("" if own is None else str(own))}</{tag}>' for own in line
            )
            for tag, line in lines
        )
        more = f"<p>and {len(found) - _MOST_SHOWN:,} more</p>" * (len(found) > _MOST_SHOWN)
        return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{"</tr><tr>".join(cells)}</tr></table>{more}'


def rows(results: Iterable[Any]) -> list[dict[str, Any]]:
    """One row for each sentence of what `translate`, `translate_file` or `select` gave, as `pandas.DataFrame` takes it.

    The keys are `location`, `source`, `translation`, `confidence`, `doubts`, and `alternative 1` onward.
    """
    texts = [results] if isinstance(results, Translations) else list(results) if isinstance(results, Iterable) else [0]
    if not all(isinstance(each, Translations) for each in texts):
        raise HeaddivTypeError("rows takes what translate, translate_file or select gave, or a list of those")
    located = [each for text in texts if isinstance(text, Translations) for each in text.located()]
    width = max((len(each.translations) for _, each in located), default=1) - 1
    return [{"location": place, "source": each.source, **cells(each.translations, width)} for place, each in located]


def cells(translations: list[Translation], alternatives: int) -> dict[str, Any]:
    best, *others = translations or [Translation("", 0)]
    texts = [each.text for each in others] + [""] * alternatives
    return {
        "translation": best.text,
        "confidence": None if best.confidence is None else round(best.confidence, 2),
        "doubts": doubts_of(best),
        **{f"alternative {number}": text for number, text in enumerate(texts[:alternatives], 1)},
    }


def doubts_of(translation: Translation) -> str:
    guessed = f"the place of {' '.join(translation.unplaced)} is a guess" * bool(translation.unplaced)
    return "; ".join(filter(None, [described(translation.doubts), guessed]))
