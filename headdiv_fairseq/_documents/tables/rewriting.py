"""CSV and TSV are rewritten here, for `translate` and `paraphrase`. Cells stay as they were saved, quotes and all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from ..._errors import require
from ..._formats.sheets.files import without_hint
from ..._formats.sheets.layout import SAMPLE_LINES, find_layout
from ..._formats.sheets.records import NO_DELIMITER, TableRow, cell_as_saved, is_quoted, quoted, read_records
from ..._options.files import FileOptions


class SeparatedTable:
    def __init__(self, name: str, lines: Iterable[str], options: FileOptions, usual: str) -> None:
        """Reads only the first of the lines. usual: the separator, if the file shows none."""
        self._name, (self._hint, rest) = name, without_hint(lines)
        sample, delimiter = list(islice(rest, SAMPLE_LINES)), options.delimiter or self._hint[4:5] or None
        self.layout = layout = find_layout(name, sample, options.column, delimiter, options.header, usual)
        self.width = len(layout.first.cells)
        self._delimiter = usual if layout.delimiter == NO_DELIMITER else layout.delimiter
        self._records = read_records(name, chain(sample, rest), layout.delimiter)
        self.above = list(islice(self._records, bool(self._hint) if layout.titles is None else layout.titles + 1))
        self._quotes_all = all(map(is_quoted, layout.first.saved))

    def rows(self) -> Iterator[TableRow]:
        """Those below the header."""
        for row in self._records:
            require(
                not "".join(row.cells[self.width :]).strip(),
                f"{self._name}: line {row.line} has {len(row.cells)} cells, and the table has {self.width} columns; "
                f"a cell that holds {self._delimiter!r} needs quotes around it",
            )
            yield row

    def head(self, added: Sequence[str], after: int | None = None) -> str:
        """The titles and the header, with these names of new columns."""
        lines = [self.layout.delimiter.join(row.saved) + row.end for row in self.above]
        if self.layout.titles is not None:
            lines[-1] = self.written(self.above[-1], {}, added, after)
        return "".join([self._hint, *lines[1:]] if self._hint else lines)

    def written(self, row: TableRow, changed: Mapping[int, str], added: Sequence[str], after: int | None = None) -> str:
        """The row with some cells changed, and new ones after this many of its own, or at its end."""
        if not row.filled and len(row.saved) <= 1:
            return "".join(row.saved) + row.end
        cells = [quoted(cell) if self._delimiter in cell and not is_quoted(cell) else cell for cell in row.saved]
        cells = [*cells, *[""] * self.width][: self.width]
        quotes = self._quotes_all and all(map(is_quoted, cells))
        for column, text in changed.items():
            cells[column] = cell_as_saved(text, self._delimiter, cells[column])
        place = self.width if after is None else after
        cells[place:place] = [
            quoted(text) if quotes and text else cell_as_saved(text, self._delimiter) for text in added
        ]
        return self._delimiter.join(cells) + row.end
