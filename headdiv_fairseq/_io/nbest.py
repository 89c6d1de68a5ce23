"""Read several outputs a sentence: our JSONL, fairseq's logs, or M plain lines a sentence."""

import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path

from .._errors import HeaddivError, require
from .._options.heads import HeadOptions
from .lines import clean, display_name, read_lines

logger = logging.getLogger("headdiv_fairseq")

_OUTPUT_LINE = re.compile(r"([HD])-(\d+)\t(?:-?[\d.]+(?:e[-+]?\d+)?|-?inf|nan)(?:\t(.*))?")
_SOURCE_LINE = re.compile(r"S-(\d+)(?:\t(.*))?")
_FAIRSEQ_LOG_LINE = re.compile(r".* \| (INFO|WARNING) \| fairseq.*")
_JSON_KEY = re.compile(r'"translations"\s*:\s*\[')
_IDS_SHOWN = 5


@dataclass(frozen=True)
class NBest:
    outputs: list[list[str]]  # M for every sentence
    sources: list[str] | None = None

    @property
    def m(self) -> int:
        return len(self.outputs[0])


def read_nbest(
    path: str | Path, sentences: int | None = None, m: int | None = None, encoding: str | None = None
) -> NBest:
    """`sentences` is the count that the file must have. Plain lines need it, or `m`."""
    name, lines = display_name(path), read_lines(path, encoding)
    require(lines, f"{name} is empty")
    if any(map(_JSON_KEY.search, lines)):
        nbest = _by_id(*_parse_jsonl(lines, name), name, sentences)
    elif any(_OUTPUT_LINE.fullmatch(line) or _FAIRSEQ_LOG_LINE.fullmatch(line) for line in lines):
        nbest = _by_id(*_parse_log(lines, name), name, sentences)
    else:
        return _group(lines, name, sentences, m)
    require(m in (None, nbest.m), f"{name} has {nbest.m} outputs for each sentence, not the {m} of -m")
    return nbest


def _group(lines: list[str], name: str, sentences: int | None, m: int | None) -> NBest:
    if m is None and sentences is None:
        m = HeadOptions.m
        logger.warning(f"reading {name} as {m} lines for each sentence; pass -m if that is wrong")
    m = m or max(1, len(lines) // (sentences or 1))
    expected = f"{m} lines for each sentence" if sentences is None else f"M lines for each of {sentences} sentences"
    require(
        len(lines) % m == 0 and sentences in (None, len(lines) // m),
        f"{name} has {len(lines)} lines, which is not {expected}",
    )
    return NBest([lines[start : start + m] for start in range(0, len(lines), m)])


def _parse_jsonl(lines: list[str], name: str) -> tuple[dict[int, list[str]], dict[int, str]]:
    outputs: dict[int, list[str]] = {}
    sources = {}
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            record = json.loads(line)
            index, texts = int(record["id"]), [clean(each["text"]) for each in record["translations"]]
            if "source" in record:
                sources[index] = clean(record["source"])
        except (ValueError, KeyError, TypeError):
            raise HeaddivError(
                f"{name}: line {number} is not one whole JSON record with an id and translations"
            ) from None
        require(index not in outputs, f"{name}: line {number} repeats id {index}")
        outputs[index] = texts
    return outputs, sources


def _parse_log(lines: list[str], name: str) -> tuple[dict[int, list[str]], dict[int, str]]:
    kinds: dict[str, dict[int, list[str]]] = {"H": {}, "D": {}}
    sources: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        if output := _OUTPUT_LINE.fullmatch(line):
            kinds[output[1]].setdefault(int(output[2]), []).append(output[3] or "")
        elif source := _SOURCE_LINE.fullmatch(line):
            require(int(source[1]) not in sources, f"{name}: line {number} repeats id {source[1]}: is it two logs?")
            sources[int(source[1])] = source[2] or ""
    outputs = kinds["D"] or kinds["H"]  # D lines are detokenised
    require(outputs, f"{name} is a fairseq log without any H or D lines")
    cut_off = sorted(sources.keys() - outputs.keys())
    require(not cut_off, f"{name} has a source but no output for ids {_some(cut_off)}: is it cut short?")
    return outputs, sources


def _by_id(outputs: dict[int, list[str]], sources: dict[int, str], name: str, sentences: int | None) -> NBest:
    count = len(outputs)
    missing = [index for index in range(count) if index not in outputs]
    if not missing and sentences is not None:
        missing = list(range(count, sentences))
    expected = "" if sentences is None else f" of {sentences}"
    require(not missing, f"{name} has {count}{expected} sentences: ids {_some(missing)} are missing")
    require(sentences in (None, count), f"{name} has {count} sentences, but the other files have {sentences}")
    m = max(map(len, outputs.values()))
    require(m, f"{name} has no translations")
    for index, texts in outputs.items():
        require(len(texts) in (0, m), f"{name}: id {index} has {len(texts)} outputs where others have {m}")
    in_order = [outputs[index] or [""] * m for index in range(count)]
    return NBest(in_order, [sources[index] for index in range(count)] if len(sources) == count else None)


def _some(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:_IDS_SHOWN])) + (" and more" if len(ids) > _IDS_SHOWN else "")
