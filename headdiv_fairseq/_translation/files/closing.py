"""The lines that close a run over documents."""

import logging
from collections import Counter
from collections.abc import Sequence

from ..._documents.review import STALE, Review
from ..._selection.results import FAILED, KEPT, MACHINE, PERSON
from ..._selection.translation import quoted
from .outputs import Output

logger = logging.getLogger("headdiv_fairseq")

_MOST_NAMED = 3


def log_states(states: Counter[str], translated: int | None) -> None:
    now = "" if translated is None else f" ({translated:,} in this run)"
    logger.info(
        f"{counted(states.total(), 'text')}: {states[MACHINE]:,} by the machine{now}, {states[PERSON]:,} by a person, "
        f"{states[KEPT]:,} kept on purpose, {states[FAILED]:,} failed"
    )


def log_kept(output: Output) -> None:
    """Only when the file is written, so that a run which changes nothing says little."""
    texts, fixed = output.document.texts, output.update.fixed
    if output.data is not None and (kept := [quoted(text.source) for text in texts if text.state == KEPT]):
        more = " and more" if len(kept) > _MOST_NAMED else ""
        logger.info(
            f"{output.document.request.name}: not translated, on purpose: {', '.join(kept[:_MOST_NAMED])}{more}"
        )
    if fixed:
        first = next(text.location for text in texts if text in fixed)
        logger.info(
            f"{output.name}: a person has joined, split or removed {counted(len(fixed), 'text')}, from the source's "
            f"{first} on; that stays as it is"
        )


def log_doubts(outputs: Sequence[Output], advises: bool) -> None:
    results = (text.result for output in outputs for text in output.to_translate)
    best = [sentence.translations[0] for result in results for sentence in result.sentences if sentence.translations]
    if doubted := sum(bool(each.doubts) for each in best):
        advice = "; --review FILE lists them, with alternatives" if advises else ""
        logger.info(f"{doubted:,} of {len(best):,} sentences have doubts{advice}")


def log_applied(review: Review, outputs: Sequence[Output]) -> None:
    taken = sum(output.reviewing.taken for output in outputs)
    lacking = sum(len(output.reviewing.lacking()) for output in outputs)
    stale = [row for output in outputs for row in output.reviewing.stale if row.state != STALE]
    elsewhere = len(review.rows) - sum(output.reviewing.count for output in outputs)
    parts = [f"took a person's wording for {counted(taken, 'text')}"]
    if lacking:
        parts.append(f"it lacks a row or a translation for {counted(lacking, 'text')}")
    if stale:
        places = ", ".join(row.location for row in stale[:_MOST_NAMED]) + (" and more" if stale[_MOST_NAMED:] else "")
        parts.append(f"left out {counted(len(stale), 'stale row')}, whose source has changed ({places})")
    if elsewhere:
        parts.append(f"left out {counted(elsewhere, 'row')} of other files")
    logger.info(f"{review.name}: {'; '.join(parts)}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
