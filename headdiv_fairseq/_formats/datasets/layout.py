"""A table's separator, header and text column. What neither the flags nor the file settle is refused."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..._errors import HeaddivError, require
from .base import choose_column, matching
from .records import NO_DELIMITER, TableRow, read_records

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # records
_SNIFFED = 20_000  # characters: the sniffer's time grows with their square

_Readings = dict[str, list[TableRow]]  # the file's start under each delimiter


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first: TableRow  # the header, or else the first full row
    titles: int | None  # how many rows stand above the header, if there is one
    column: int
    note: str = ""  # what was assumed


def find_layout(
    name: str, sample: Sequence[str], column: str | None, delimiter: str | None, header: bool | None, usual: str
) -> Layout:
    number = int(column) if column and column.isdecimal() and len(column) < 9 else None
    require(header is not False or column is None or number is not None, "--no-header needs a --column number")
    readings = {each: _read(name, sample, each) for each in delimiter or (*_DELIMITERS, NO_DELIMITER)}
    if column is not None and number is None and (named := _by_name(name, readings, column)):
        return named
    if delimiter is None:
        delimiter = _sniffed(name, readings, usual) if number is not None else _of_first_full_row(readings)
    records = readings[delimiter]
    filled = [record for record in records if record.filled]
    if not filled:
        list(read_records(name, sample, delimiter))  # to name the fault
        raise HeaddivError(f"{name} has nothing in its first {len(sample)} lines")
    first = _first_full(filled) or filled[0]
    width, titles = len(first.cells), records.index(first)
    is_name = column is not None and bool(matching(first.cells, column))
    if number is None or (is_name and (header or (header is None and not 1 <= number <= width))):
        require(header is not False or width == 1, f"{name} has {width} columns: give the text's number with --column")
        return Layout(delimiter, first, None if header is False else titles, choose_column(name, first.cells, column))
    require(1 <= number <= width, f"{name} has {width} columns, not {column}, with {_spelt(delimiter)} as --delimiter")
    require(
        header is not None or not is_name,
        f"{name}: line {first.line} has a cell {column}; pass --header if that names the column, or else --no-header",
    )
    note = f"took line {first.line} for data: pass --header if it names the columns" if header is None else ""
    return Layout(delimiter, first, titles if header else None, number - 1, note)


def _read(name: str, sample: Sequence[str], delimiter: str) -> list[TableRow]:
    records: list[TableRow] = []
    with suppress(HeaddivError):  # another delimiter's quotes, or the sample's end inside a cell
        records.extend(read_records(name, sample, delimiter))
    return records


def _by_name(name: str, readings: _Readings, column: str) -> Layout | None:
    """The header is the first row with a cell of that name. A row with nothing else may be a title, and yields."""
    found = {
        (delimiter, index): (record.filled == 1, index, len(record.cells) == 1 and delimiter != NO_DELIMITER)
        for delimiter, records in readings.items()
        for index, record in enumerate(records[:_HEADER_WITHIN])
        if matching(record.cells, column)
    }
    if not found:
        return None
    (delimiter, index), *rivals = (place for place, rank in found.items() if rank == min(found.values()))
    header = readings[delimiter][index]
    require(not rivals or len(header.cells) == 1, _unclear(name))
    has_titles = any(record.filled for record in readings[delimiter][:index])
    note = f"took line {header.line} for the header, and copied the lines above it" if has_titles else ""
    return Layout(delimiter, header, index, choose_column(name, header.cells, column), note)


def _sniffed(name: str, readings: _Readings, usual: str) -> str:
    """Commas in the text mislead the sniffer, so its answer stands only if no other separator fits every row."""
    widths = {each: {len(record.cells) for record in readings[each] if record.filled} for each in _DELIMITERS}
    if all(own <= {1} for own in widths.values()) and widths[usual]:
        return usual
    if usual == "\t" and widths[usual] - {1}:
        return usual
    rows = [NO_DELIMITER.join(record.saved) for record in readings[NO_DELIMITER]]
    text = "\n".join(row for row in rows if row.strip(_DELIMITERS + " "))
    try:
        delimiter = csv.Sniffer().sniff(text[:_SNIFFED], _DELIMITERS).delimiter
    except csv.Error:
        raise HeaddivError(_unclear(name)) from None
    require(all(each == delimiter for each, own in widths.items() if len(own) == 1 and own != {1}), _unclear(name))
    return delimiter


def _of_first_full_row(readings: _Readings) -> str:
    """With no cell to go by, only a table of one column can be read. Any other just has its columns listed."""
    starts = {each: first for each in _DELIMITERS if (first := _first_full(readings[each]))}
    return min(starts, key=lambda each: (starts[each].line, -len(starts[each].cells)), default=NO_DELIMITER)


def _first_full(records: Sequence[TableRow]) -> TableRow | None:
    """The first row that is no title. None if the table has one column, whose text is split only here and there."""
    filled = [record for record in records if record.filled]
    is_table = filled and (len(filled[0].cells) > 1 or 2 * sum(len(each.cells) > 1 for each in filled) >= len(filled))
    # A header may leave its first column without a name.
    return next((each for each in filled if is_table and any(cell.strip() for cell in each.cells[1:])), None)


def _unclear(name: str) -> str:
    return f"the separator of {name} is unclear: name it with --delimiter, as in --delimiter ';' or --delimiter tab"


def _spelt(delimiter: str) -> str:
    return "tab" if delimiter == "\t" else repr(delimiter)
