"""A table's separator, header and text column. What neither the flags nor the file settle is refused."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..._errors import HeaddivError, require
from .columns import choose_column, matching
from .records import NO_DELIMITER, TableRow, read_records

_DELIMITERS = "\t;|,"  # by how seldom a text holds one
SAMPLE_LINES = 200
_HEADER_WITHIN = 20  # records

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
    readings = _readings(name, sample, delimiter)
    if not any(record.filled for records in readings.values() for record in records):
        list(read_records(name, sample, delimiter or usual))  # to name the fault
    return _layout(name, readings, column, header, usual)


def sheet_layout(name: str, rows: list[TableRow], column: str | None, header: bool | None = None) -> Layout:
    return _layout(name, {NO_DELIMITER: rows}, column, header, NO_DELIMITER)


def likeliest_delimiter(name: str, sample: Sequence[str], usual: str) -> str:
    return _likeliest(_readings(name, sample, None), usual)[0]


def _layout(name: str, readings: _Readings, column: str | None, header: bool | None, usual: str) -> Layout:
    number = int(column) if column and column.isdecimal() and len(column) < 9 else None
    require(header is not False or column is None or number is not None, "--no-header needs a --column number")
    if column is not None and number is None and (named := _by_name(name, readings, column)):
        return named
    delimiter, *rivals = _likeliest(readings, usual) if len(readings) > 1 else readings
    is_ragged = len({len(row.cells) for row in readings[delimiter] if row.filled} - {1}) > 1
    require(number is None or not (rivals or (is_ragged and delimiter != "\t" and len(readings) > 1)), _unclear(name))
    if number is None and len(readings) > 1 and not _first_full(readings[delimiter]):
        delimiter = NO_DELIMITER
    records = readings[delimiter]
    filled = [record for record in records if record.filled]
    require(filled, f"{name} has nothing in its first rows")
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


def _readings(name: str, sample: Sequence[str], delimiter: str | None) -> _Readings:
    readings: _Readings = {each: [] for each in delimiter or (*_DELIMITERS, NO_DELIMITER)}
    for each, records in readings.items():
        with suppress(HeaddivError):  # another delimiter's quotes, or the sample's end inside a cell
            records.extend(read_records(name, sample, each))
    return readings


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


def _likeliest(readings: _Readings, usual: str) -> list[str]:
    """The separators that part the most rows, and best into rows of one width. A row may lack its last cells."""
    widths = {
        each: [len(row.cells) for row in readings[each] if "".join(row.cells).strip(_DELIMITERS + " ")]
        for each in _DELIMITERS
    }
    parted = {each: [width for width in own if width > 1] for each, own in widths.items()}
    most = max(map(len, parted.values()))
    if 2 * len(parted["\t"]) > most or (usual == "\t" and (parted["\t"] or 2 * most <= len(widths["\t"]))):
        return ["\t", *(each for each in _DELIMITERS[1:] if usual != "\t" and len(parted[each]) >= len(parted["\t"]))]
    ranks = {each: (len(own), len(set(own)) == 1) for each, own in parted.items()}
    return [each for each, rank in ranks.items() if rank == max(ranks.values())] if most else [usual]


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
