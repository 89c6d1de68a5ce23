"""CSV and TSV. Cells are written as they were read, quotes and all."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ..._errors import HeaddivError, require
from ..characters import clean
from ..lines import MAX_LINE_CHARACTERS
from ..tables import not_a_formula
from .base import Dataset, Row, choose_column, matching, origin_name, split_line_end

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # for a table of one column, whose text may hold any of the others
_HEADER_WITHIN = 20  # records


@dataclass(frozen=True)
class _Record:
    line: int
    cells: list[str]
    saved: list[str]  # the cells with their quotes
    end: str

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    before: list[_Record]  # titles and the like
    header: _Record
    fit: tuple[bool | float, ...]  # the greater, the likelier


class Delimited(Dataset):
    def __init__(self, name: str, sample: Sequence[str], lines: Iterable[str], column: str | None, usual: str) -> None:
        """A column that is a number, and no column's name, counts from 1 in a file without a header."""
        layout = max(_layouts(name, sample, column, usual), key=lambda each: each.fit, default=None)
        if layout is None:
            next(_records(name, sample, usual))  # to name the fault
            raise HeaddivError(f"{name} has no header in its first {_HEADER_WITHIN} rows")
        names, self._name = layout.header.cells, name
        self._delimiter = usual if layout.delimiter == _NO_DELIMITER else layout.delimiter
        self._width, self._records = len(names), _records(name, lines, layout.delimiter)
        self._quotes_all = all(map(_is_quoted, layout.header.saved))
        if column is not None and column.isdecimal() and not matching(names, column):
            require(
                len(column) < 9 and 1 <= int(column) <= len(names), f"{name} has {len(names)} columns, not {column}"
            )
            self._column = int(column) - 1
            return
        self._column = choose_column(name, names, column)
        *before, header = islice(self._records, len(layout.before) + 1)
        origin = _quoted(origin_name(names)) if self._quotes_all else origin_name(names)
        self.head = "".join(layout.delimiter.join(each.saved) + each.end for each in before)
        self.head += self._written(self._padded(header), origin, header.end)

    def rows(self) -> Iterator[Row]:
        origin = 0
        for record in self._records:
            if record.is_blank:
                is_full = len(record.saved) > 1
                yield Row(record.line, "", self._delimiter.join([*record.saved, *[""] * is_full]) + record.end)
                continue
            origin += 1
            saved = self._padded(record)
            number = _quoted(str(origin)) if self._quotes_all and all(map(_is_quoted, saved)) else str(origin)
            text = record.cells[self._column] if self._column < len(record.cells) else ""
            change = partial(self._with_text, saved, number, record.end)
            yield Row(record.line, clean(text), self._written(saved, number, record.end), change)

    def _padded(self, record: _Record) -> list[str]:
        require(
            not "".join(record.cells[self._width :]).strip(),
            f"{self._name}: line {record.line} has {len(record.cells)} cells, and the table has {self._width} columns; "
            f"a cell that holds {self._delimiter!r} needs quotes around it",
        )
        saved = [_quoted(cell) if self._delimiter in cell and not _is_quoted(cell) else cell for cell in record.saved]
        return [*saved, *[""] * self._width][: self._width]

    def _with_text(self, saved: list[str], origin: str, end: str, text: str) -> str:
        old, text = saved[self._column], not_a_formula(text)
        if self._delimiter == "\t":  # many TSV files know no quoting, and their readers would keep ours
            needs_quotes = "\t" in text or (text.startswith('"') and '"' not in old)
        else:
            needs_quotes = self._delimiter in text or '"' in text
        cell = _quoted(text) if needs_quotes or _is_quoted(old) else text
        return self._written([*saved[: self._column], cell, *saved[self._column + 1 :]], origin, end)

    def _written(self, saved: list[str], origin: str, end: str) -> str:
        return self._delimiter.join([*saved, origin]) + end


def _layouts(name: str, sample: Sequence[str], column: str | None, usual: str) -> Iterator[_Layout]:
    """Every row near the top, under every delimiter, may be the header."""
    for delimiter in (*_DELIMITERS, _NO_DELIMITER):
        records: list[_Record] = []
        with suppress(HeaddivError):  # another delimiter's quotes, or the sample's end inside a cell
            records.extend(_records(name, sample, delimiter))
        filled = [record for record in records if not record.is_blank]
        widths = Counter(len(record.cells) for record in reversed(filled))
        for index, record in enumerate(records[:_HEADER_WITHIN]):
            width, named = len(record.cells), sum(bool(cell.strip()) for cell in record.cells)
            if named and (width > 1) != (delimiter == _NO_DELIMITER):
                has_column = bool(column and matching(record.cells, column))
                share = widths[width] / len(filled)
                is_table = width > 1 and (has_column or share >= 0.5 or width == widths.most_common(1)[0][0])
                # A title fills one cell of its row, and a header nearly all.
                fit = has_column, is_table, named > width / 2, width == 1 or is_table, -index, share, delimiter == usual
                yield _Layout(delimiter, records[:index], record, fit)


def _records(name: str, lines: Iterable[str], delimiter: str) -> Iterator[_Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    rest, number, end = iter(lines), 1, "\n"
    again: deque[str] = deque()

    def feed(taken: list[str]) -> Iterator[str]:
        while line := again.popleft() if again else next(rest, ""):
            taken.append(line)
            yield line

    while True:
        taken: list[str] = []
        try:
            cells = next(csv.reader(feed(taken), delimiter=delimiter, strict=True, skipinitialspace=True), None)
            is_bare = delimiter == "\t" and len(taken) > 1 and any("\t" in cell for cell in cells or ())
        except csv.Error:
            require(
                delimiter in ("\t", _NO_DELIMITER),
                f"{name}: line {number} has a quote that does not close at its cell's end; write an inner one twice",
            )
            is_bare = True
        if is_bare:  # a quote is just a character, as in most TSV files that programs write
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        if not taken:
            return
        body, end = split_line_end("".join(taken), end)
        if is_bare:
            yield _Record(number, body.split(delimiter), body.split(delimiter), end)
        else:
            yield _Record(number, cells or [], list(_as_saved(body, cells or [])), end)
        number += len(taken)


def _as_saved(body: str, cells: list[str]) -> Iterator[str]:
    """The csv module does not say which cells had quotes."""
    start = 0
    for cell in cells:
        end = start
        while body.startswith(" ", end):
            end += 1
        end += len(_quoted(cell) if body.startswith('"', end) else cell)
        yield body[start:end]
        start = end + 1


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _is_quoted(saved: str) -> bool:
    saved = saved.lstrip(" ")
    return len(saved) > 1 and saved == _quoted(saved[1:-1].replace('""', '"'))
