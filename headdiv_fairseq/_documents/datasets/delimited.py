"""The rows of a CSV or TSV file, each with its number."""

from collections.abc import Iterator
from functools import partial

from ..._errors import require
from ..._formats.sheets.columns import choose_column, matching
from ..._formats.sheets.layout import Layout
from ..._formats.sheets.records import TableRow
from ..._language.characters import clean
from ..tables.rewriting import SeparatedTable
from .base import Cell, Columns, Dataset, Row, cell_text, new_names


class Delimited(Dataset):
    def __init__(self, name: str, table: SeparatedTable, columns: Columns) -> None:
        self._table, self._column = table, table.layout.column
        self._label = None if columns.label is None else _label_column(name, table.layout, columns.label)
        self._blanks = [""] * len(columns.added)
        self.head = table.head(new_names(table.layout.first.cells, columns.added))

    def notes(self) -> list[str]:
        return list(filter(None, [self._table.layout.note]))

    def rows(self) -> Iterator[Row]:
        origin = 0
        for record in self._table.rows():
            if not record.filled:
                yield Row(record.line, "", self._table.written(record, {}, ["", *self._blanks]))
                continue
            origin += 1
            text, label = (_read(record, column) for column in (self._column, self._label))
            written = self._table.written(record, {}, [str(origin), *self._blanks])
            yield Row(record.line, text, written, partial(self._with_text, record, origin), label)

    def _with_text(self, record: TableRow, origin: int, text: str, *added: Cell) -> str:
        return self._table.written(record, {self._column: cell_text(text)}, [str(origin), *map(cell_text, added)])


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
