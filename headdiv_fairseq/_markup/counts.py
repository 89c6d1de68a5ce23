"""The count in a plural message, and ICU messages with the branches that their target language needs."""

import re
from dataclasses import replace

from .._language.plurals import CATEGORIES, example, forms_of, source_for
from .._language.tracing import Edit
from .marks import Mark, find_marks
from .syntax.icu import Plural, plurals

Languages = tuple[str | None, str | None]


def count_in(plural: str, singular: str) -> str:
    """The placeholder that holds the count, or nothing if that cannot be told."""
    marks = [mark for mark in find_marks(plural) if mark.is_spoken and mark.text[0] in "%{$:" and mark.text != "%%"]
    named = [mark for mark in marks if re.search(r"(?i)\b(?:count|n|num|number)\b", mark.text)]
    only_here = [mark for mark in marks if mark.text not in singular]
    numbers = [mark for mark in marks if mark.kind == "number"]
    return next((own[0].text for own in (named, only_here, numbers, marks[:1] if len(marks) == 1 else []) if own), "")


def as_count(text: str, placeholder: str, count: int) -> list[Mark]:
    """The placeholder as a mark that a model sees as this count."""
    start = text.find(placeholder) if placeholder else -1
    marks = [mark for mark in find_marks(text) if mark.start == start]
    return [replace(mark, kind="number", reading=str(count), is_count=True) for mark in marks]


def with_counts(text: str, marks: list[Mark], target: str | None) -> list[Mark]:
    """Each count of an ICU message reads as a number that selects its branch."""
    if not any(mark.is_count for mark in marks):
        return marks
    forms, readings = forms_of(target), dict[int, str]()
    for message in plurals(text):
        other = message.body("other", text)
        for selector, (start, end) in message.bodies.items():
            is_singular = text[start:end] != other
            if selector[0] == "=" and selector[1:].isdecimal():
                count = int(selector[1:])
            elif selector in forms and (selector != "other" or len(forms) > 2):
                count = example(forms[selector], text[start:end], is_singular)
            else:
                count = 1 if selector == "one" else -1
            readings |= dict.fromkeys(message.counts.get(selector, ()), str(count)) if count >= 0 else {}
    return [replace(mark, reading=readings[mark.start]) if mark.start in readings else mark for mark in marks]


def missing_branches(text: str, languages: Languages) -> list[Edit]:
    """What gives each ICU plural the branches of the target language. No edit changes the number of lines."""
    forms = forms_of(languages[1]) if "plural" in text else {}
    messages = [message for message in plurals(text) if "other" in message.bodies] if forms else []
    edits = [edit for message in messages for edit in _edits(message, text, forms, languages[0])]
    apart, done = [], 0
    for edit in sorted(edits):  # a message inside a branch that is removed needs none
        if edit[0] >= done and "\n" not in text[edit[0] : edit[1]]:
            apart.append(edit)
            done = edit[1]
    return apart


def _edits(message: Plural, text: str, forms: dict[str, list[int]], source: str | None) -> list[Edit]:
    plural, edits, added = " ".join(message.body("other", text).split("\n")), [], ""
    count = text[slice(*message.first_count)] if message.first_count else ""
    for category in (category for category in CATEGORIES if category != "other"):
        if category not in message.bodies:
            counts = [each for each in forms.get(category, ()) if f"={each}" not in message.bodies]
            is_for_millions = category == "many" and counts == forms["other"]  # for which `other` will do
            added += f"{category} {{{plural}}} " if counts and not is_for_millions else ""
            continue
        start, (first, last) = message.selectors[category], message.bodies[category]
        if category not in forms:
            edits.append((start, last + 1 + text.startswith(" ", last + 1), ""))
        elif category == "one" and not message.counts.get("one"):
            counts = [each for each in forms["one"] if each == 1 or f"={each}" not in message.bodies]
            wording, _ = source_for(counts, text[first:last], plural, count, source)
            edits += [(first, last, wording)] if wording != text[first:last] else []
    return edits + ([(message.selectors["other"], message.selectors["other"], added)] if added else [])
