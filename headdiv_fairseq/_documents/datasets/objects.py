"""JSON objects, one a line or in an array. A new row changes only one value's characters, so 1.10 stays 1.10."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..._errors import HeaddivError, first_line, require
from ..._formats.sheets.columns import choose_column, matching
from ..._formats.sheets.records import split_line_end
from ..._language.characters import clean
from .base import Cell, Columns, Dataset, Row, new_names

_DECODER = json.JSONDecoder(parse_int=float)  # Python refuses whole numbers of many digits
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class _Member:
    key: str
    value: object
    key_start: int
    start: int  # of the value
    end: int


class _Objects(Dataset):
    def __init__(self, name: str, sample: Iterable[str], columns: Columns) -> None:
        """Every object that this class is given is valid JSON."""
        members = [member for each in sample for member in _members(each)]
        keys = list(dict.fromkeys(member.key for member in members))
        self._name, self._key = name, keys[choose_column(name, keys, columns.text)]
        self._origin, *self._added = new_names(keys, columns.added)
        self._label = None if columns.label is None else keys[choose_column(name, keys, columns.label)]
        require(self._label != self._key, "--label-column names the key of the text")
        self._others = set(keys) - {keys[index] for index in matching(keys, self._key)}
        has_text = any(member.key == self._key and isinstance(member.value, str) for member in members)
        require(has_text, f"the values of {self._key} in {name} are not text")

    def _row(self, line: int, origin: int, saved: str) -> Row:
        """saved: one object, with whatever parts it from its neighbours."""
        if not (members := _members(saved)):
            return Row(line, "", saved)
        keys, last = [member.key for member in members], members[-1]
        for key in (self._origin, *self._added):
            require(key not in keys, f"{self._name}: line {line} already has the key {key}")
        space, before = " " * (saved[members[0].start - 1] == " "), saved[: last.key_start]
        indent = before[len(before.rstrip()) :]
        is_escaped = saved.isascii() and "\\u" in saved

        def spelt(value: Cell) -> str:
            return json.dumps(value if isinstance(value, str) else round(value, 4), ensure_ascii=is_escaped)

        def extended(*added: Cell) -> str:
            pairs = zip((self._origin, *self._added), (origin, *added), strict=False)
            more = (f',{indent if indent.strip(" ") else space}"{key}":{space}{spelt(value)}' for key, value in pairs)
            return saved[: last.end] + "".join(more) + saved[last.end :]

        def with_text(text: str, *added: Cell) -> str:
            whole = extended(*added)
            return whole[: own[-1].start] + spelt(text) + whole[own[-1].end :]

        own = [members[index] for index in matching(keys, self._key) if keys[index] not in self._others]
        if not own or not isinstance(text := own[-1].value, str):
            return Row(line, "", extended())
        require(not _HALF_A_CHARACTER.search(text), f"{self._name}: line {line} holds half of a \\u pair")
        return Row(line, clean(text), extended(), with_text, self._label_of(members))

    def _label_of(self, members: list[_Member]) -> str:
        """A label may be a number or a list too."""
        own = [] if self._label is None else matching([member.key for member in members], self._label)
        value = members[own[-1]].value if own else None
        return "" if value is None else clean(value) if isinstance(value, str) else json.dumps(value, sort_keys=True)


class JsonLines(_Objects):
    def __init__(self, name: str, sample: Sequence[str], lines: Iterable[str], columns: Columns) -> None:
        super().__init__(name, (_checked(name, line, number) for number, line in enumerate(sample, 1)), columns)
        self._lines = lines

    def rows(self) -> Iterator[Row]:
        end, origin = "\n", 0
        for number, line in enumerate(self._lines, 1):
            body, end = split_line_end(line, end)
            origin += bool(body.strip())
            yield self._row(number, origin, _checked(self._name, body, number) + end)


class JsonArray(_Objects):
    def __init__(self, name: str, text: str, columns: Columns) -> None:
        try:
            count = len(_DECODER.decode(text))
        except (ValueError, RecursionError) as error:
            place = f"line {getattr(error, 'lineno', 1)}"
            raise HeaddivError(f"{name}: {place} is not valid JSON ({_reason(error)})") from None
        end = text.index("[") + 1
        self.head, line = text[:end], text.count("\n", 0, end) + 1
        self._items: list[tuple[int, str, str]] = []  # the line, what stands before the object, and the object
        for _ in range(count):
            start = _next_value(text, end, ",")
            gap, (value, end) = text[end:start], _DECODER.raw_decode(text, start)
            line += gap.count("\n")
            require(isinstance(value, dict), f"{name}: line {line} has an item that is not a JSON object")
            self._items.append((line, gap, text[start:end]))
            line += text.count("\n", start, end)
        self.tail = text[end:]
        if self._items:
            super().__init__(name, (saved for _, _, saved in self._items), columns)

    def rows(self) -> Iterator[Row]:
        for origin, (line, gap, saved) in enumerate(self._items, 1):
            row = self._row(line, origin, (gap if origin > 1 else "," + gap) + saved)
            yield row if origin > 1 else replace(row, written=row.written.removeprefix(","))


def _checked(name: str, line: str, number: int) -> str:
    advice = f"{name}: line {number} is not a JSON object; the file must have a whole one on each line, or be an array"
    try:
        is_object = not line.strip() or isinstance(_DECODER.decode(line), dict)
    except (ValueError, RecursionError) as error:
        raise HeaddivError(f"{advice} ({_reason(error)})") from None
    require(is_object, advice)
    return line


def _reason(error: Exception) -> str:
    return getattr(error, "msg", first_line(error))


def _members(saved: str) -> list[_Member]:
    members, end, is_blank = [], 0, not saved.strip()
    while not is_blank and saved[(key_start := _next_value(saved, end))] != "}":
        key, end = _DECODER.raw_decode(saved, key_start)
        value, end = _DECODER.raw_decode(saved, start := _next_value(saved, end, ":"))
        members.append(_Member(key, value, key_start, start, end))
    return members


def _next_value(line: str, place: int, separator: str = "{,") -> int:
    while line[place].isspace() or line[place] in separator:
        place += 1
    return place
