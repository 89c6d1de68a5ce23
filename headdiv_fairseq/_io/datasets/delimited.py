"""CSV and TSV. Cells are written as they were read, quotes and all."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from ..._errors import require
from ..characters import clean
from ..tables import not_a_formula
from .base import Dataset, Row, origin_name
from .layout import Layout
from .records import NO_DELIMITER, Record, is_quoted, quoted, read_records


class Delimited(Dataset):
    def __init__(self, name: str, lines: Iterable[str], layout: Layout, usual: str) -> None:
        self._name, self._column, self._width = name, layout.column, len(layout.first.cells)
        self._delimiter = usual if layout.delimiter == NO_DELIMITER else layout.delimiter
        self._records = read_records(name, lines, layout.delimiter)
        self._quotes_all, self._note = all(map(is_quoted, layout.first.saved)), layout.note
        if layout.titles is None:
            return
        *titles, header = islice(self._records, layout.titles + 1)
        origin = quoted(origin_name(header.cells)) if self._quotes_all else origin_name(header.cells)
        self.head = "".join(layout.delimiter.join(each.saved) + each.end for each in titles)
        self.head += self._written(self._padded(header), origin, header.end)

    def notes(self) -> list[str]:
        return [self._note] if self._note else []

    def rows(self) -> Iterator[Row]:
        origin = 0
        for record in self._records:
            if not record.filled:
                is_full = len(record.saved) > 1
                yield Row(record.line, "", self._delimiter.join([*record.saved, *[""] * is_full]) + record.end)
                continue
            origin += 1
            saved = self._padded(record)
            number = quoted(str(origin)) if self._quotes_all and all(map(is_quoted, saved)) else str(origin)
            text = record.cells[self._column] if self._column < len(record.cells) else ""
            change = partial(self._with_text, saved, number, record.end)
            yield Row(record.line, clean(text), self._written(saved, number, record.end), change)

    def _padded(self, record: Record) -> list[str]:
        require(
            not "".join(record.cells[self._width :]).strip(),
            f"{self._name}: line {record.line} has {len(record.cells)} cells, and the table has {self._width} columns; "
            f"a cell that holds {self._delimiter!r} needs quotes around it",
        )
        saved = [quoted(cell) if self._delimiter in cell and not is_quoted(cell) else cell for cell in record.saved]
        return [*saved, *[""] * self._width][: self._width]

    def _with_text(self, saved: list[str], origin: str, end: str, text: str) -> str:
        old, text = saved[self._column], not_a_formula(text)
        if self._delimiter == "\t":  # many TSV files know no quoting, and their readers would keep ours
            needs_quotes = "\t" in text or (text.startswith('"') and '"' not in old)
        else:
            needs_quotes = self._delimiter in text or '"' in text
        cell = quoted(text) if needs_quotes or is_quoted(old) else text
        return self._written([*saved[: self._column], cell, *saved[self._column + 1 :]], origin, end)

    def _written(self, saved: list[str], origin: str, end: str) -> str:
        return self._delimiter.join([*saved, origin]) + end
