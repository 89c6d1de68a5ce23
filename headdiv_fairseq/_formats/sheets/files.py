"""Tables that are read whole: CSV, TSV and Excel's XLSX."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ..._errors import HeaddivError, first_line, require
from ..._runs.output import format_suffix
from ..archives import archive
from ..encodings import code_pages, decoded, encoding_of
from ..tables import is_a_formula
from .layout import SAMPLE_LINES, likeliest_delimiter
from .records import TableRow, read_records

MOST_CELLS = 5_000_000  # of a sheet, empty ones too


def without_hint(lines: Iterable[str]) -> tuple[str, Iterator[str]]:
    """The first line if Excel names the separator in it, as in `sep=;`, and the lines with an empty one for that."""
    rest = iter(lines)
    first = next(rest, "")
    hint = first if re.fullmatch(r"sep=.\r?\n", first) else ""
    return hint, chain(["\n" if hint else first], rest)


def read_table(name: str, data: bytes, encoding: str | None, languages: Sequence[str | None]) -> list[TableRow]:
    """Of a workbook, the first sheet that has any cells."""
    kind = format_suffix(name)
    require(
        kind not in ("xls", "ods", "numbers"), f"{name} is {kind.upper()}, which is not read: save it as XLSX or CSV"
    )
    if kind != "xlsx" and not data.startswith(b"PK\3\4"):
        text = decoded(name, data, encoding_of(name, data, encoding, code_pages(languages)))
        hint, rest = without_hint(io.StringIO(text.removeprefix("\ufeff"), newline=""))
        lines, usual = list(rest), "\t" if kind in ("tsv", "tab") else ","
        return list(read_records(name, lines, hint[4:5] or likeliest_delimiter(name, lines[:SAMPLE_LINES], usual)))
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
