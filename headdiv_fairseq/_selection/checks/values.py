"""Numbers, dates and units."""

import re
from typing import Any

from ..._language.differences import Difference, differences
from ..pool import Pool
from ..translation import Doubt, quoted
from .base import MOST, none, source_marks, without_marks


def numbers_and_units(pool: Pool[Any]) -> list[list[Doubt]]:
    """What most of a pool does is taken for a form that we cannot read."""
    if not pool.source.text:
        return none(pool)
    source = without_marks(pool, pool.source.text)
    found = [
        list(differences(source, without_marks(pool, each.text), pool.source.languages)) for each in pool.candidates
    ]
    in_marks = " ".join(mark.text for mark in pool.measured(source_marks))  # one that is changed has its own doubt
    found = [
        [
            each
            for each in own
            if each.was or not (in_marks and each.span and candidate.text[slice(*each.span)] in in_marks)
        ]
        for own, candidate in zip(found, pool.candidates, strict=True)
    ]
    keys = [[_key(each, candidate.text) for each in own] for own, candidate in zip(found, pool.candidates, strict=True)]
    usual = {
        key for key in set().union(*keys) if pool.has_witnesses and pool.share_with(key in own for own in keys) > MOST
    }
    return [
        [
            doubt_of(each, candidate.text)
            for each, key in zip(own, own_keys, strict=True)
            if each.is_certain or key not in usual
        ]
        for own, own_keys, candidate in zip(found, keys, pool.candidates, strict=True)
    ]


def _key(difference: Difference, text: str) -> tuple[str, str]:
    """The same for two candidates that differ from the source alike."""
    return difference.was, re.sub(r"\D", "", text[slice(*difference.span)]) if difference.span else ""


def doubt_of(difference: Difference, text: str) -> Doubt:
    if difference.span is None:
        return Doubt(difference.kind, message=f"{quoted(difference.was)} was lost")
    now = quoted(text[slice(*difference.span)])
    message = f"{quoted(difference.was)} became {now}" if difference.was else f"{now} is not in the source"
    return Doubt(difference.kind, *difference.span, message)
