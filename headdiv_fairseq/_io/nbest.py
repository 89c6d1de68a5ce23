"""Several outputs a sentence: our JSONL, fairseq's logs, Moses's n-best lists, or M plain lines a sentence."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from .._errors import HeaddivError, require
from .lines import clean, display_name, read_versions
from .parallel import filled_length, require_equal_counts

logger = logging.getLogger("headdiv_fairseq")

_OUTPUT_LINE = re.compile(r"([HD])-(\d+)\t(?:-?[\d.]+(?:e[-+]?\d+)?|-?inf|nan)(?:\t(.*))?")
_SOURCE_LINE = re.compile(r"S-(\d+)(?:\t(.*))?")
_FAIRSEQ_LOG_LINE = re.compile(r".* \| (INFO|WARNING) \| fairseq.*")
_JSON_KEY = re.compile(r'"translations"\s*:\s*\[|^\{\s*"(id|translations)"\s*:')
_MOSES_LINE = re.compile(r"(\d+)\s*\|\|\|(.*?)(?:\|\|\|.*)?")
_SPAN = re.compile(r" \|\d+-\d+\|(?!\S)")  # of the source, after each phrase, with Moses's -report-segmentation
_BARS, _ESCAPED_BARS = "|||", "&#124;" * 3
_ID = re.compile(r"(\d{1,9})(?:\.0)?")
_IDS_SHOWN = 5
_USUAL_M, _MOST_M = 5, 1000

_Records = tuple[dict[int, list[str]], dict[int, str]]  # outputs and sources, by id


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
        f"{index} ||| {text.replace(_BARS, _ESCAPED_BARS)} ||| F0= {score:.4f} ||| {score:.4f}\n"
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
    if len(versions) > 1:
        require_equal_counts([(f"system {number} of {name}", len(each)) for number, each in enumerate(versions, 1)])
        logger.info(f"reading the {len(versions)} systems of {name} as each sentence's outputs")
        records: _Records = {index: list(texts) for index, texts in enumerate(zip(*versions, strict=True))}, {}
    elif any(map(_JSON_KEY.search, lines)):
        records = _parse_jsonl(lines, name)
    elif any(_OUTPUT_LINE.fullmatch(line) or _FAIRSEQ_LOG_LINE.fullmatch(line) for line in lines):
        records = _parse_log(lines, name)
    elif 2 * sum(bool(_MOSES_LINE.fullmatch(line)) for line in lines) > sum(map(bool, lines)):
        records = _parse_moses(lines, name)
    else:
        count, m = _plain_shape(lines, name, counts, m, counted_in)
        groups = (lines[start : start + m] for start in range(0, count * m, m))
        return NBest(_filled([each[: filled_length(each)] for each in groups], m, name))
    outputs, sources = _in_order(*records, name, counts, counted_in)
    sizes = {len(each) for each in outputs if each}
    require(sizes, f"{name} has no translations")
    fits = m is None or m == max(sizes) or (m > max(sizes) and len(sizes) > 1)
    require(fits, f"{name} has {max(sizes)} outputs for each sentence, not the {m} of -m")
    return NBest(_filled(outputs, m or max(sizes), name), sources)


def _filled(outputs: list[list[str]], m: int, name: str) -> list[list[str]]:
    require(m <= _MOST_M, f"{name} has {m:,} outputs for a sentence, and the limit is {_MOST_M:,}")
    if short := sum(any(each) and len(each) < m for each in outputs):
        logger.info(
            f"{short} of the {len(outputs)} sentences in {name} have fewer than {m} outputs; "
            "theirs are repeated in order to fill the places"
        )
    return [fill_places(each, m) for each in outputs]


def _plain_shape(lines: list[str], name: str, counts: range | None, m: int | None, counted_in: str) -> tuple[int, int]:
    """(sentences, M). A blank line at the end may be a sentence's padding, or a stray."""
    filled = max(1, filled_length(lines))
    if counts is None:
        if m is None:
            m = _USUAL_M
            logger.warning(f"reading {name} as {m} lines for each sentence; pass -m if that is wrong")
        count = -(-filled // m)
        require(count * m <= len(lines), f"{name} has {filled} lines, which is not {m} lines for each sentence")
        return count, m
    for count in filter(None, counts):
        fitting = range(-(-filled // count), len(lines) // count + 1)
        if m is not None and m in fitting:
            return count, m
        if m is None and fitting:
            nearly_one_more = len(lines) + 1 >= count * (fitting[0] + 1)
            if nearly_one_more and len(lines) not in (count * fitting[0], counts[-1] * fitting[0]):
                logger.warning(
                    f"{name} ends in blank lines; reading it as {fitting[0]} lines for each sentence: "
                    "pass -m if that is wrong"
                )
            return count, fitting[0]
    raise HeaddivError(
        f"{name} has {filled} lines, which is not {m or 'M'} lines for each of {counts[0]} sentences in {counted_in}"
    )


def _parse_jsonl(lines: list[str], name: str) -> _Records:
    outputs: dict[int, list[str]] = {}
    sources = {}
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            record = json.loads(line)
            written, texts = str(record["id"]), [_json_text(each["text"]) for each in record["translations"]]
            source = _json_text(record["source"]) if "source" in record else None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise HeaddivError(
                f"{name}: line {number} is not one whole JSON record with an id and translations"
            ) from None
        index = _id(written, name, number)
        require(index not in outputs, f"{name}: line {number} repeats id {index}")
        outputs[index] = texts
        if source is not None:
            sources[index] = source
    return outputs, sources


def _json_text(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or tokeniser takes."""
    return clean(text.encode(errors="replace").decode())


def _parse_log(lines: list[str], name: str) -> _Records:
    kinds: dict[str, dict[int, list[str]]] = {"H": {}, "D": {}}
    sources: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        if output := _OUTPUT_LINE.fullmatch(line):
            kinds[output[1]].setdefault(_id(output[2], name, number), []).append(output[3] or "")
        elif source := _SOURCE_LINE.fullmatch(line):
            index = _id(source[1], name, number)
            require(index not in sources, f"{name}: line {number} repeats id {index}: is it two logs?")
            sources[index] = source[2] or ""
    outputs = kinds["D"] or kinds["H"]  # D lines are detokenised
    require(outputs, f"{name} is a fairseq log without any H or D lines")
    cut_off = sorted(sources.keys() - outputs.keys())
    require(not cut_off, f"{name} has a source but no output for ids {_some(cut_off)}: is it cut short?")
    m = max(map(len, outputs.values()))
    for index, texts in outputs.items():
        require(len(texts) == m, f"{name}: id {index} has {len(texts)} outputs where others have {m}")
    return outputs, sources


def _parse_moses(lines: list[str], name: str) -> _Records:
    outputs: dict[int, list[str]] = {}
    previous = None
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        fields = _MOSES_LINE.fullmatch(line)
        if fields is None:
            raise HeaddivError(f"{name}: line {number} is not ID ||| TEXT ||| ..., as the rest of this n-best list is")
        index = _id(fields[1], name, number)
        require(
            index == previous or index not in outputs, f"{name}: line {number} repeats id {index}: is it two lists?"
        )
        outputs.setdefault(index, []).append(_SPAN.sub("", fields[2]).strip().replace(_ESCAPED_BARS, _BARS))
        previous = index
    return {index: [] if texts == [""] else texts for index, texts in outputs.items()}, {}


def _id(written: str, name: str, number: int) -> int:
    found = _ID.fullmatch(written)
    if found is None:
        raise HeaddivError(f"{name}: line {number} has the id {written[:20]}, which is not a sentence's number from 0")
    return int(found[1])


def _in_order(
    outputs: dict[int, list[str]], sources: dict[int, str], name: str, counts: range | None, counted_in: str
) -> tuple[list[list[str]], list[str] | None]:
    count = len(outputs)
    missing = [index for index in range(count) if index not in outputs]
    if not missing and counts is not None:
        missing = list(range(count, counts[0]))
    expected = " sentences" if counts is None else f" of {counts[0]} sentences in {counted_in}"
    require(not missing, f"{name} has {count}{expected}: ids {_some(missing)} are missing")
    if counts is not None and count > counts[-1]:
        surplus = any(any(outputs[index]) for index in range(counts[-1], count))
        require(not surplus, f"{name} has {count} sentences, but should have {counts[0]}, as in {counted_in}")
        count = counts[-1]
    in_order = [outputs[index] for index in range(count)]
    return in_order, [sources[index] for index in range(count)] if len(sources) == len(outputs) else None


def _some(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:_IDS_SHOWN])) + (" and more" if len(ids) > _IDS_SHOWN else "")
