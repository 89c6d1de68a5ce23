"""One JSON object a line. A new row is its original's characters with one value changed, so 1.10 stays 1.10."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..._errors import HeaddivError, first_line, require
from ..characters import clean
from .base import Dataset, Row, choose_column, matching, origin_name, split_line_end

_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses whole numbers of many digits
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class _Member:
    key: str
    value: object
    start: int  # of the value
    end: int


class JsonLines(Dataset):
    def __init__(self, name: str, sample: Sequence[str], lines: Iterable[str], column: str | None) -> None:
        self._name, self._lines = name, lines
        members = [member for number, line in enumerate(sample, 1) for member in self._members(line, number)]
        keys = list(dict.fromkeys(member.key for member in members))
        self._key, self._origin = keys[choose_column(name, keys, column)], origin_name(keys)
        self._others = set(keys) - {keys[index] for index in matching(keys, self._key)}
        has_text = any(member.key == self._key and isinstance(member.value, str) for member in members)
        require(has_text, f"the values of {self._key} in {name} are not text")

    def rows(self) -> Iterator[Row]:
        end, origin = "\n", 0
        for number, line in enumerate(self._lines, 1):
            body, end = split_line_end(line, end)
            origin += bool(body.strip())
            members = self._members(body, number)
            if not members:
                yield Row(number, "", body + end)
                continue
            keys = [member.key for member in members]
            require(self._origin not in keys, f"{self._name}: line {number} already has the key {self._origin}")
            space, last = " " * (body[members[0].start - 1] == " "), members[-1].end
            written = f'{body[:last]},{space}"{self._origin}":{space}{origin}{body[last:]}{end}'
            own = [members[index] for index in matching(keys, self._key) if keys[index] not in self._others]
            if not own or not isinstance(text := own[-1].value, str):
                yield Row(number, "", written)
                continue
            require(not _HALF_A_CHARACTER.search(text), f"{self._name}: line {number} holds half of a \\u pair")
            yield Row(number, clean(text), written, partial(_with_value, written, own[-1]))

    def _members(self, line: str, number: int) -> list[_Member]:
        if not line.strip():
            return []
        advice = f"{self._name}: line {number} is not a JSON object, and JSONL needs a whole one on each line"
        try:
            whole = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise HeaddivError(f"{advice} ({getattr(error, 'msg', first_line(error))})") from None
        require(isinstance(whole, dict), advice)
        members, end = [], 0
        while line[(start := _next_value(line, end))] != "}":
            key, end = _DECODER.raw_decode(line, start)
            value, end = _DECODER.raw_decode(line, start := _next_value(line, end, ":"))
            members.append(_Member(key, value, start, end))
        return members


def _next_value(line: str, place: int, separator: str = "{,") -> int:
    while line[place].isspace() or line[place] in separator:
        place += 1
    return place


def _with_value(line: str, member: _Member, text: str) -> str:
    is_escaped = line.isascii() and "\\u" in line
    return line[: member.start] + json.dumps(text, ensure_ascii=is_escaped) + line[member.end :]
