"""Several outputs a sentence: our JSONL, fairseq's logs, Moses's n-best lists, or M plain lines a sentence."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from .._errors import HeaddivError, require
from .entries import escape_bars, in_order, parser_for, side_by_side
from .lines import display_name, read_versions
from .parallel import filled_length

logger = logging.getLogger("headdiv_fairseq")

_USUAL_M, _MOST_M = 5, 1000


@dataclass(frozen=True)
class NBest:
    outputs: list[list[str]]  # M for every sentence
    sources: list[str] | None = None

    @property
    def m(self) -> int:
        return len(self.outputs[0])

    def padded(self, sentences: int) -> "NBest":
        """With blank sentences at the end, up to this count."""
        extra = sentences - len(self.outputs)
        return NBest(self.outputs + [[""] * self.m] * extra, self.sources and self.sources + [""] * extra)


def fill_places(texts: Sequence[str], m: int) -> list[str]:
    """M outputs from fewer, by repeating them in order: that costs diversity, where empty ones would earn it."""
    return list(islice(cycle(texts or [""]), m))


def format_nbest(index: int, translations: Iterable[tuple[str, float]]) -> str:
    """One record as Moses and Marian write it, from (text, score). One without any still gets a line, for its id."""
    return "".join(
        f"{index} ||| {escape_bars(text)} ||| F0= {score:.4f} ||| {score:.4f}\n"
        for text, score in list(translations) or [("", 0.0)]
    )


def read_nbest(
    path: str | Path,
    sentences: int | None = None,
    m: int | None = None,
    encoding: str | None = None,
    fewest: int | None = None,
    counted_in: str = "the other files",
) -> NBest:
    """`sentences` is the count that the file must have. Plain lines need it, or `m`.

    Where `counted_in` ends in blank lines, the file may have as few as `fewest`.
    """
    name, versions = display_name(path), read_versions(path, "output", encoding)
    lines = versions[0]
    require(lines, f"{name} is empty")
    counts = None if sentences is None else range(fewest or sentences, sentences + 1)
    parse = parser_for(lines)
    if len(versions) == 1 and parse is None:
        count, m = plain_shape(lines, name, counts, m, counted_in)
        groups = (lines[start : start + m] for start in range(0, count * m, m))
        return NBest(filled([each[: filled_length(each)] for each in groups], m, name))
    entries = list(
        in_order(
            parse(lines, name) if parse and len(versions) == 1 else side_by_side(versions, name),
            name,
            counts,
            counted_in,
        )
    )
    outputs, sources = [each.texts for each in entries], [each.source for each in entries if each.source is not None]
    sizes = {len(each) for each in outputs if each}
    require(sizes, f"{name} has no translations")
    fits = m is None or m == max(sizes) or (m > max(sizes) and len(sizes) > 1)
    require(fits, f"{name} has {max(sizes)} outputs for each sentence, not the {m} of -m")
    return NBest(filled(outputs, m or max(sizes), name), sources if len(sources) == len(entries) else None)


def filled(outputs: list[list[str]], m: int, name: str) -> list[list[str]]:
    require(m <= _MOST_M, f"{name} has {m:,} outputs for a sentence, and the limit is {_MOST_M:,}")
    if short := sum(any(each) and len(each) < m for each in outputs):
        logger.info(
            f"{short} of the {len(outputs)} sentences in {name} have fewer than {m} outputs; "
            "theirs are repeated in order to fill the places"
        )
    return [fill_places(each, m) for each in outputs]


def plain_shape(
    lines: Sequence[object], name: str, counts: range | None, m: int | None, counted_in: str, flag: str = "-m"
) -> tuple[int, int]:
    """(sentences, M). A blank line at the end may be a sentence's padding, or a stray."""
    used = max(1, filled_length(lines))
    if counts is None:
        if m is None:
            m = _USUAL_M
            logger.warning(f"reading {name} as {m} lines for each sentence; pass -m if that is wrong")
        count = -(-used // m)
        require(count * m <= len(lines), f"{name} has {used} lines, which is not {m} lines for each sentence")
        return count, m
    for count in filter(None, counts):
        fitting = range(-(-used // count), len(lines) // count + 1)
        if m is not None and m in fitting:
            return count, m
        if m is None and fitting:
            nearly_one_more = len(lines) + 1 >= count * (fitting[0] + 1)
            if nearly_one_more and len(lines) not in (count * fitting[0], counts[-1] * fitting[0]):
                logger.warning(
                    f"{name} ends in blank lines; reading it as {fitting[0]} lines for each sentence: "
                    f"pass {flag} if that is wrong"
                )
            return count, fitting[0]
    raise HeaddivError(
        f"{name} has {used} lines, which is not {m or 'M'} lines for each of {counts[0]} sentences in {counted_in}"
    )
