"""The formats that number their sentences: our JSONL, fairseq's logs and Moses's n-best lists."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from .._errors import HeaddivError, require
from .._language.characters import clean
from .._language.chatter import without_wrappers
from .completions import answers_of
from .parallel import require_equal_counts
from .structured import is_json

logger = logging.getLogger("headdiv_fairseq")

_OUTPUT_LINE = re.compile(r"([HD])-(\d+)\t(?:-?[\d.]+(?:e[-+]?\d+)?|-?inf|nan)(?:\t(.*))?")
_SOURCE_LINE = re.compile(r"S-(\d+)(?:\t(.*))?")
_FAIRSEQ_LOG_LINE = re.compile(r".* \| (INFO|WARNING) \| fairseq.*")
_JSON_KEY = re.compile(r'"translations"\s*:\s*\[|^\{\s*"(id|translations)"\s*:')
_JSON_RECORD = re.compile(r'\{\s*"')
_MOSES_LINE = re.compile(r"(\d+)\s*\|\|\|(?!\|\|?[^|])(.*?)(?:\|\|\|.*)?")
_SPAN = re.compile(r" \|\d+-\d+\|(?!\S)")  # of the source, after each phrase, with Moses's -report-segmentation
_BARS = re.compile(r"\|{3,}|(?<!\S)\|\d+-\d+\|(?!\S)")  # in a text, these would be read as the list's own
_ESCAPED_BARS = re.compile(r"(?:&#124;){3,}|(?<!\S)&#124;\d+-\d+&#124;(?!\S)")
_ID = re.compile(r"(\d{1,9})(?:\.0)?")
_IDS_SHOWN = 5


@dataclass(frozen=True)
class Entry:
    """One sentence's outputs."""

    index: int
    texts: list[str]
    source: str | None = None
    line: int = 0  # where it starts


def parser_for(lines: Sequence[str]) -> Callable[[Iterable[str], str], Iterator[Entry]] | None:
    """None for plain text."""
    first = next(filter(None, lines), "")
    if _JSON_RECORD.match(first) and '"custom_id"' in first:
        return _parse_batch
    if any(map(_JSON_KEY.search, lines)) or is_json("\n".join(lines)):
        return parse_jsonl
    if any(_OUTPUT_LINE.fullmatch(line) or _FAIRSEQ_LOG_LINE.fullmatch(line) for line in lines):
        return _parse_log
    return (
        _parse_moses if 2 * sum(bool(_MOSES_LINE.fullmatch(line)) for line in lines) > sum(map(bool, lines)) else None
    )


def side_by_side(systems: Sequence[Sequence[str]], name: str) -> Iterator[Entry]:
    require_equal_counts([(f"system {number} of {name}", len(each)) for number, each in enumerate(systems, 1)])
    logger.info(f"reading the {len(systems)} systems of {name} as each sentence's outputs")
    return (Entry(index, list(texts)) for index, texts in enumerate(zip(*systems, strict=True)))


def in_order(entries: Iterable[Entry], name: str, counts: range | None = None, counted_in: str = "") -> Iterator[Entry]:
    """Each as soon as those before it have come. `counts` are the numbers of sentences that `counted_in` allows."""
    early: dict[int, Entry] = {}
    count, has_surplus = 0, False
    for entry in entries:
        is_new = entry.index >= count and entry.index not in early
        require(is_new, f"{name}: line {entry.line} repeats id {entry.index}: is it two lists?")
        early[entry.index] = entry
        while due := early.pop(count, None):
            count += 1
            if counts is None or count <= counts[-1]:
                yield due
            else:
                has_surplus |= any(due.texts)
    total = count + len(early)
    missing = [index for index in range(count, total if early or not counts else counts[0]) if index not in early]
    expected = " sentences" if counts is None else f" of {counts[0]} sentences in {counted_in}"
    require(not missing, f"{name} has {total}{expected}: ids {_some(missing)} are missing")
    require(
        not has_surplus, f"{name} has {total} sentences, but should have {counts and counts[0]}, as in {counted_in}"
    )


def parse_jsonl(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """A record without an id is numbered by its place."""
    for place, (number, line) in enumerate((number, line) for number, line in enumerate(lines, 1) if line):
        try:
            record = json.loads(line)
            written, texts = str(record.get("id", place)), _json_texts(record["translations"])
            source = _json_text(record["source"]) if "source" in record else None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise HeaddivError(
                f'{name}: line {number} is not one whole JSON record such as {{"translations": ["..."]}}, '
                "and other JSON is not read"
            ) from None
        yield Entry(_id(written, name, number), texts, source, number)


def _json_texts(values: Any) -> list[str]:
    if not isinstance(values, list):
        raise TypeError
    return [_json_text(each if isinstance(each, str) else each["text"]) for each in values]


def _parse_batch(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """OpenAI's or vLLM's, in any order. The first number that differs between the ids is the sentence's."""
    results: dict[str, list[str]] = {}
    for number, line in ((number, line) for number, line in enumerate(lines, 1) if line):
        try:
            record = json.loads(line)
            key, response = str(record["custom_id"]), record["response"] or {}
            answers = [each.text for each in answers_of(response.get("body", response)) if each.is_whole]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise HeaddivError(
                f"{name}: line {number} is not a batch's result, with a custom_id and a response"
            ) from None
        results.setdefault(key, []).extend(clean(each[slice(*without_wrappers(each, None))]) for each in answers)
    numbers = {key: [int(each) for each in re.findall(r"\d{1,9}", key)] for key in results}
    columns = list(zip(*numbers.values(), strict=False))
    require(columns, f"{name}: each custom_id needs the number of its sentence, as in request-7")
    sentences = next((each for each in columns if len(set(each)) > 1), columns[-1])
    pools: dict[int, list[str]] = {}
    for sentence, key in sorted(zip(sentences, results, strict=True)):
        pools.setdefault(sentence, []).extend(results[key])
    if failed := [key for key, own in results.items() if not any(own)]:
        logger.warning(f"{name}: {len(failed):,} requests have no whole answer, such as {failed[0]:.80}")
    first = min(1, *pools)
    return (Entry(sentence - first, texts) for sentence, texts in pools.items())


def _json_text(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file or tokeniser takes."""
    return clean(text.encode(errors="replace").decode())


def _parse_log(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """Read whole, since fairseq prints its sentences in the order of their length."""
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
        yield Entry(index, texts, sources.get(index))


def escape_bars(text: str) -> str:
    return _BARS.sub(lambda found: found[0].replace("|", "&#124;"), text)


def _parse_moses(lines: Iterable[str], name: str) -> Iterator[Entry]:
    def parsed(number: int, line: str) -> tuple[int, int, str]:
        fields = _MOSES_LINE.fullmatch(line)
        if fields is None:
            raise HeaddivError(f"{name}: line {number} is not ID ||| TEXT ||| ..., as the rest of this n-best list is")
        text = _ESCAPED_BARS.sub(lambda found: found[0].replace("&#124;", "|"), _SPAN.sub("", fields[2]).strip())
        return _id(fields[1], name, number), number, text

    rows = (parsed(number, line) for number, line in enumerate(lines, 1) if line)
    for index, group in groupby(rows, key=lambda row: row[0]):
        _, numbers, texts = zip(*group, strict=True)
        yield Entry(index, [] if texts == ("",) else list(texts), line=numbers[0])


def _id(written: str, name: str, number: int) -> int:
    found = _ID.fullmatch(written)
    if found is None:
        raise HeaddivError(f"{name}: line {number} has the id {written[:20]}, which is not a sentence's number from 0")
    return int(found[1])


def _some(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:_IDS_SHOWN])) + (" and more" if len(ids) > _IDS_SHOWN else "")
