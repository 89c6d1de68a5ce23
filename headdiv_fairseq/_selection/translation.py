"""What a user gets."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

KINDS = {
    "unlikely": "the model or a judge does not believe these words",
    "number": "a number was lost, invented or changed",
    "unit": "a unit was lost, invented or changed",
    "missing": "part of the source has no translation",
    "untranslated": "copied from the source",
    "unknown": "a letter could not be restored",
    "term": "a glossary's term is missing, or a banned word is there",
}


@dataclass(frozen=True)
class Doubt:
    """A reason to check an output. `text[start:end]` is its place, if it has one."""

    kind: str
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Translation:
    """One output for one sentence."""

    text: str
    score: float  # log-probability (base e), divided by length ** lenpen; from `select` without a model, its merit
    unplaced: tuple[str, ...] = ()  # protected marks that are in the text, but whose place there is a guess
    confidence: float | None = None  # from 0 to 1, that it is right; None if it was not checked
    doubts: tuple[Doubt, ...] = ()


def shifted(doubt: Doubt, by: int) -> Doubt:
    return (
        doubt
        if doubt.start is None or doubt.end is None
        else replace(doubt, start=doubt.start + by, end=doubt.end + by)
    )


def rewritten(translation: Translation, text: str) -> Translation:
    """With another text, and its doubts on what became of their words."""
    if text == translation.text or not translation.doubts:
        return replace(translation, text=text)
    edits = [each for each in SequenceMatcher(None, translation.text, text, False).get_opcodes() if each[1] < each[2]]

    def moved(doubt: Doubt) -> Doubt:
        if doubt.start is None or doubt.end is None:
            return doubt
        places = [
            (low + max(doubt.start - first, 0), high - max(last - doubt.end, 0)) if kind == "equal" else (low, high)
            for kind, first, last, low, high in edits
            if first < doubt.end and doubt.start < last and low < high
        ]
        return replace(doubt, start=places[0][0], end=places[-1][1]) if places else replace(doubt, start=None, end=None)

    return replace(translation, text=text, doubts=tuple(map(moved, translation.doubts)))
