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

MOST_CELLS = 5_000_000  # in the rows of a sheet that hold something
_MOST_MERGED = 200_000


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
    from openpyxl.utils import range_boundaries

    files = archive(name, data, "XLSX")
    try:
        sheets = (files.read(part) for part in files.namelist() if "worksheets/" in part)
        # The library makes each cell of these.
        ranges = (
            found
            for sheet in sheets
            for found in re.findall(rb'(?:mergeCell|hyperlink)\b[^<>]*?\bref="(\w+:\w+)"', sheet)
        )
        edges = (range_boundaries(found.decode()) for found in ranges)
        if sum((right - left + 1) * (bottom - top + 1) for left, top, right, bottom in edges) > _MOST_MERGED:
            raise ValueError(f"it has more than {_MOST_MERGED:,} merged or linked cells")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return openpyxl.load_workbook(io.BytesIO(data), **options)
    except Exception as error:  # whatever zipfile, zlib or lxml raise for a damaged part
        raise HeaddivError(f"{name} is not valid XLSX ({first_line(error):.200})") from None


def cells_of(sheet: Any) -> dict[tuple[int, int], Any]:
    """Those that it has, by row and column. The library's public ways make every cell between them."""
    return sheet._cells  # type: ignore[no-any-return]


def sheet_rows(name: str, sheet: Any) -> list[TableRow]:
    """Those that hold something."""
    values = {place: str(cell.value) for place, cell in cells_of(sheet).items() if cell.value is not None}
    numbers, width = sorted({row for row, _ in values}), max((column for _, column in values), default=0)
    require(len(numbers) * width <= MOST_CELLS, f"{name} has a sheet of more than {MOST_CELLS:,} cells")
    rows = ((row, [values.get((row, column), "") for column in range(1, width + 1)]) for row in numbers)
    return [TableRow(row, cells, cells, "") for row, cells in rows]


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
