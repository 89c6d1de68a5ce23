"""People's wordings that an update takes out of the output. Each becomes an alternative, and is kept in a table."""

import csv
import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rapidfuzz import fuzz, process

from ..._documents.texts import Text
from ..._formats.tables import guarded
from ..._runs.output import reporting
from ..._selection.results import MACHINE
from ..._selection.translation import KINDS, Doubt, Translation

logger = logging.getLogger("headdiv_fairseq")

TABLE_NAME = "headdiv-replaced.csv"

_LEAST_SIMILARITY = 60  # of 100; below it, two sentences share little more than their language
_MOST_NAMED = 20


@dataclass
class Replaced:
    location: str
    wording: str
    text: Text | None = None  # the one that has taken its place, where that is known
    source: str = ""  # what it translated, where that is known
    near: list[Text] = field(default_factory=list)  # the texts that stand where its own did
    saved: str = ""  # the wording with its own markup, where that differs from the source's
    is_outdated: bool = True  # unless it gives way to a review row, or only its markup does
    is_in_file: bool = False  # the output keeps it apart, as a PO file does


def offer_as_alternatives(replaced: Sequence[Replaced], fresh: Sequence[Text]) -> list[Text]:
    """fresh: the texts that the machine has just translated. Returns those that are now marked for review."""
    fresh = [text for text in fresh if text.state == MACHINE and text.result]
    is_fresh, marked = set(fresh), []
    sources, translations = [text.source for text in fresh], [text.result[0].text for text in fresh]
    for each in (each for each in replaced if each.is_outdated):
        if near := [text for text in each.near if text in is_fresh]:
            each.text = max(near, key=lambda text: fuzz.ratio(each.wording, text.result[0].text))
        elif each.text is None:
            known, choices = (each.source, sources) if each.source else (each.wording, translations)
            scorer = fuzz.partial_ratio if each.source and len(known.split()) > 3 else fuzz.ratio
            best = process.extractOne(known, choices, scorer=scorer, score_cutoff=_LEAST_SIMILARITY)
            each.text = fresh[best[2]] if best else None
        if each.text in is_fresh and each.text:
            _add_alternative(each.text, each.wording)
            marked.append(each.text)
    return marked


def keep_in_table(folder: Path, output: str, replaced: Sequence[Replaced]) -> Path:
    """Adds to the table, whose rows stay until somebody deletes them."""
    path = folder / TABLE_NAME
    with reporting(path):
        folder.mkdir(parents=True, exist_ok=True)
        known = path.read_bytes() if path.exists() else b""
        lines = [] if known else ["\ufefffile,location,source now,earlier wording\r\n"]
        for each in replaced:
            cells = (output, _location(each), each.text.source if each.text else "", each.saved or each.wording)
            csv.writer(stream := io.StringIO()).writerow(map(guarded, cells))
            lines += [stream.getvalue()] if stream.getvalue().encode() not in known else []
        with open(path, "ab") as table:
            table.write((b"" if known[-1:] in (b"", b"\n") else b"\r\n") + "".join(lines).encode())
    return path


def log_replaced(name: str, replaced: Sequence[Replaced]) -> None:
    for each in replaced[:_MOST_NAMED]:
        if not each.is_outdated:
            cause = "a person's wording or markup in the output gave way"
        elif each.text:
            cause = "its source has changed since a person worded it, so it needs review"
        else:
            cause = "the source no longer has a text that a person worded"
        logger.warning(f'{name}: {_location(each)}: {cause}; it was "{each.saved or each.wording:.300}"')
    if len(replaced) > _MOST_NAMED:
        logger.warning(f"{name}: {len(replaced) - _MOST_NAMED:,} more of people's wordings were replaced")


def _location(replaced: Replaced) -> str:
    return replaced.text.location if replaced.text else replaced.location


def _add_alternative(text: Text, wording: str) -> None:
    """As the text's first, and as that of its most similar sentence."""
    result, doubt = text.result, Doubt("changed", message=KINDS["changed"])

    def with_it(translations: list[Translation]) -> list[Translation]:
        best, *others = translations
        best = replace(best, doubts=tuple(dict.fromkeys((doubt, *best.doubts))))
        return [best, Translation(wording, 0.0), *(each for each in others if each.text != wording)]

    result[:] = with_it(result)
    at = max(
        range(len(result.sentences)), key=lambda at: fuzz.ratio(wording, result.sentences[at].translations[0].text)
    )
    result.sentences[at] = replace(result.sentences[at], translations=with_it(result.sentences[at].translations))
