"""The rows of a CSV or TSV file, with each cell both as it reads and as it was saved."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..._errors import require
from ..lines import MAX_LINE_CHARACTERS

NO_DELIMITER = "\x1f"  # for a table of one column, whose text may hold any other


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: list[str]
    saved: list[str]  # the cells with their quotes
    end: str

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def read_records(name: str, lines: Iterable[str], delimiter: str) -> Iterator[TableRow]:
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
                delimiter in ("\t", NO_DELIMITER),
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
            yield TableRow(number, body.split(delimiter), body.split(delimiter), end)
        else:
            yield TableRow(number, cells or [], list(_as_saved(body, cells or [])), end)
        number += len(taken)


def split_line_end(line: str, usual: str) -> tuple[str, str]:
    """A last line that has no end gets the usual one."""
    body = line.rstrip("\r\n")
    return body, line[len(body) :] or usual


def _as_saved(body: str, cells: list[str]) -> Iterator[str]:
    """The csv module does not say which cells had quotes."""
    start = 0
    for cell in cells:
        end = start
        while body.startswith(" ", end):
            end += 1
        end += len(quoted(cell) if body.startswith('"', end) else cell)
        yield body[start:end]
        start = end + 1


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def cell_as_saved(text: str, delimiter: str, old: str = "") -> str:
    if delimiter == "\t":  # many TSV files know no quoting, and their readers would keep ours
        needs_quotes = "\t" in text or (text.startswith('"') and '"' not in old)
    else:
        needs_quotes = delimiter in text or '"' in text
    return quoted(text) if needs_quotes or is_quoted(old) or "\n" in text or "\r" in text else text


def is_quoted(saved: str) -> bool:
    saved = saved.lstrip(" ")
    return len(saved) > 1 and saved == quoted(saved[1:-1].replace('""', '"'))
