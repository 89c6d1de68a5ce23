"""CSV and TSV. Cells are written as they were read, quotes and all."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from ..._errors import require
from ..._language.characters import clean
from .base import Cell, Columns, Dataset, Row, cell_text, choose_column, matching, new_names
from .layout import Layout
from .records import NO_DELIMITER, TableRow, cell_as_saved, is_quoted, quoted, read_records


class Delimited(Dataset):
    def __init__(self, name: str, lines: Iterable[str], layout: Layout, usual: str, columns: Columns) -> None:
        self._name, self._column, self._width = name, layout.column, len(layout.first.cells)
        self._delimiter = usual if layout.delimiter == NO_DELIMITER else layout.delimiter
        self._records = read_records(name, lines, layout.delimiter)
        self._quotes_all, self._note = all(map(is_quoted, layout.first.saved)), layout.note
        self._label = None if columns.label is None else _label_column(name, layout, columns.label)
        self._blanks = [""] * len(columns.added)
        if layout.titles is None:
            return
        *titles, header = islice(self._records, layout.titles + 1)
        added = [quoted(each) if self._quotes_all else each for each in new_names(header.cells, columns.added)]
        self.head = "".join(layout.delimiter.join(each.saved) + each.end for each in titles)
        self.head += self._written(self._padded(header), added, header.end)

    def notes(self) -> list[str]:
        return [self._note] if self._note else []

    def rows(self) -> Iterator[Row]:
        origin = 0
        for record in self._records:
            if not record.filled:
                is_full = len(record.saved) > 1
                yield Row(
                    record.line, "", self._delimiter.join([*record.saved, *["", *self._blanks] * is_full]) + record.end
                )
                continue
            origin += 1
            saved = self._padded(record)
            number = quoted(str(origin)) if self._quotes_all and all(map(is_quoted, saved)) else str(origin)
            text, label = (_read(record, column) for column in (self._column, self._label))
            change = partial(self._with_text, saved, number, record.end)
            yield Row(record.line, text, self._written(saved, [number, *self._blanks], record.end), change, label)

    def _padded(self, record: TableRow) -> list[str]:
        require(
            not "".join(record.cells[self._width :]).strip(),
            f"{self._name}: line {record.line} has {len(record.cells)} cells, and the table has {self._width} columns; "
            f"a cell that holds {self._delimiter!r} needs quotes around it",
        )
        saved = [quoted(cell) if self._delimiter in cell and not is_quoted(cell) else cell for cell in record.saved]
        return [*saved, *[""] * self._width][: self._width]

    def _with_text(self, saved: list[str], origin: str, end: str, text: str, *added: Cell) -> str:
        cells = [*saved[: self._column], self._cell(text, saved[self._column]), *saved[self._column + 1 :]]
        return self._written(cells, [origin, *map(self._cell, added)], end)

    def _cell(self, value: Cell, old: str = "") -> str:
        return cell_as_saved(cell_text(value), self._delimiter, old)

    def _written(self, saved: list[str], added: list[str], end: str) -> str:
        return self._delimiter.join([*saved, *added]) + end


def _read(record: TableRow, column: int | None) -> str:
    return clean(record.cells[column]) if column is not None and column < len(record.cells) else ""


def _label_column(name: str, layout: Layout, label: str) -> int:
    names, has_header = layout.first.cells, layout.titles is not None
    if has_header and (matching(names, label) or not label.isdecimal()):
        column = choose_column(name, names, label)
    else:
        numbers = [str(number) for number in range(1, len(names) + 1)]
        advice = "" if has_header else "; for a name, pass --header"
        require(label in numbers, f"--label-column must be a number from 1 to {len(names)} for {name}{advice}")
        column = numbers.index(label)
    require(column != layout.column, "--label-column names the column of the text")
    return column
