"""Tables that are read whole: CSV, TSV and Excel's XLSX."""

import io
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._errors import HeaddivError, first_line, require
from ..._runs.output import format_suffix
from ..archives import archive
from ..lines import whole_text
from ..tables import is_a_formula
from .layout import SAMPLE_LINES, likeliest_delimiter
from .records import TableRow, read_records

MOST_CELLS = 5_000_000  # of a sheet, empty ones too


@dataclass(frozen=True)
class Separated:
    """A CSV or TSV file."""

    name: str
    text: str

    @cached_property
    def hint(self) -> str:
        """The byte-order mark, and the first line in which Excel may name the separator."""
        return re.findall(r"\A\ufeff?(?:sep=.\r?\n)?", self.text)[0]

    @cached_property
    def lines(self) -> list[str]:
        """With an empty one for the hint's."""
        return io.StringIO("\n" * ("sep" in self.hint) + self.text[len(self.hint) :], newline="").readlines()

    @property
    def named_delimiter(self) -> str | None:
        return self.hint.partition("=")[2][:1] or None

    def rows(self, delimiter: str | None = None) -> list[TableRow]:
        usual = "\t" if format_suffix(self.name) in ("tsv", "tab") else ","
        delimiter = (
            delimiter or self.named_delimiter or likeliest_delimiter(self.name, self.lines[:SAMPLE_LINES], usual)
        )
        return list(read_records(self.name, self.lines, delimiter))


def read_table(name: str, data: bytes, encoding: str | None) -> list[TableRow]:
    """Of a workbook, the first sheet that has any cells."""
    kind = format_suffix(name)
    require(
        kind not in ("xls", "ods", "numbers"), f"{name} is {kind.upper()}, which is not read: save it as XLSX or CSV"
    )
    if kind != "xlsx" and not data.startswith(b"PK\3\4"):
        return Separated(name, whole_text(name, data, encoding)).rows()
    sheets = (sheet_rows(name, each) for each in workbook(name, data, data_only=True).worksheets)
    return next((rows for rows in sheets if any(row.filled for row in rows)), [])


def workbook(name: str, data: bytes, **options: bool) -> Any:
    import openpyxl

    archive(name, data, "XLSX")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(io.BytesIO(data), **options)
    except Exception as error:  # whatever zipfile, zlib or lxml raise for a damaged part
        raise HeaddivError(f"{name} is not valid XLSX ({first_line(error):.200})") from None


def sheet_rows(name: str, sheet: Any) -> list[TableRow]:
    require(sheet.max_row * sheet.max_column <= MOST_CELLS, f"{name} has a sheet of more than {MOST_CELLS:,} cells")
    rows = ([("" if value is None else str(value)) for value in own] for own in sheet.iter_rows(values_only=True))
    return [TableRow(number, cells, cells, "") for number, cells in enumerate(rows, 1)]


def set_text(cell: Any, value: Any) -> None:
    """Never a formula."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    cell.value = ILLEGAL_CHARACTERS_RE.sub("", value) or None if isinstance(value, str) else value
    if isinstance(cell.value, str):
        cell.data_type = "s"
        cell.quotePrefix = is_a_formula(value)  # so that it stays text when someone edits it


def saved(book: Any) -> bytes:
    book.save(stream := io.BytesIO())
    return stream.getvalue()
