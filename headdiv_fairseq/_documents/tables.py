"""CSV, TSV and XLSX. One column is translated, into new columns beside it."""

import re
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from .._errors import HeaddivError, require
from .._formats.archives import archive
from .._formats.datasets.base import matching
from .._formats.datasets.layout import SAMPLE_LINES, Layout, find_layout, sheet_layout
from .._formats.datasets.records import NO_DELIMITER, TableRow, cell_as_saved
from .._formats.datasets.sheets import Separated, saved, set_text, sheet_rows, workbook
from .._formats.tables import is_a_formula
from .._language.codes import plain_language
from .._selection.results import cells
from .base import Document
from .texts import Text

_DRAWN = re.compile(rb"<(?:\w+:)?(?:sp|graphicFrame|grpSp|cxnSp)[ >]")  # unlike a picture, which is kept
_EXTENDED = re.compile(rb"<(?:\w+:)?(?:sparklineGroup|slicer|control|oleObject)[ >]|<x14:(?:dataV|conditionalF)")


@dataclass
class _Sheet:
    rows: list[TableRow]
    layout: Layout
    name: str  # of the translations' column
    texts: dict[int, Text] = field(default_factory=dict)  # by the row's index

    def columns(self) -> tuple[list[str], dict[int, dict[str, Any]]]:
        """The names of the columns that get values, and those values for each row."""
        width = max((len(each.result) for each in self.texts.values()), default=1) - 1
        values = {at: cells(list(each.result), width) for at, each in self.texts.items() if each.result}
        named = {
            at: {self.name + f" {key}" * (key != "translation"): value for key, value in own.items()}
            for at, own in values.items()
        }
        return list(next(iter(named.values()), [self.name])), named

    def place_of(self, name: str) -> int | None:
        return next(iter(matching(self.layout.first.cells if self.layout.titles is not None else [], name)), None)


class _Table(Document):
    def sheet(self, rows: list[TableRow], layout: Layout, title: str = "") -> _Sheet:
        """Where the columns are named for languages, the translations go into the target language's."""
        request, names = self.request, layout.first.cells
        own, code = names[layout.column].strip(), plain_language(request.languages[1]) or "translation"
        if request.is_source(own):
            sheet = _Sheet(rows, layout, next((each for each in names if request.is_target(each.strip())), code))
        else:
            sheet = _Sheet(rows, layout, f"{own}_{code}")
        done = sheet.place_of(sheet.name)
        for at, row in list(enumerate(rows))[0 if layout.titles is None else layout.titles + 1 :]:
            text, old = ("".join(row.cells[place:][:1]) if place is not None else "" for place in (layout.column, done))
            if not old.strip():
                sheet.texts[at] = self.add(f"{title}, " * bool(title) + f"row {at + 1}", [text])
        return sheet


class Csv(_Table):
    usual = ","

    def read(self) -> None:
        request, options = self.request, self.request.options
        self._file = file = Separated(request.name, request.text)
        delimiter = options.delimiter or file.named_delimiter
        sample = file.lines[:SAMPLE_LINES]
        layout = find_layout(request.name, sample, options.column, delimiter, options.header, self.usual)
        self._sheet = self.sheet(file.rows(layout.delimiter), layout)
        self.notes += filter(None, [layout.note])
        for row in self._sheet.rows[layout.titles or 0 :]:
            require(
                not "".join(row.cells[len(layout.first.cells) :]).strip(),
                f"{request.name}: line {row.line} has more cells than the table has columns; "
                f"a cell that holds {layout.delimiter!r} needs quotes around it",
            )

    def written(self) -> bytes:
        sheet, layout = self._sheet, self._sheet.layout
        delimiter = self.usual if layout.delimiter == NO_DELIMITER else layout.delimiter
        names, values = sheet.columns()
        places = {name: sheet.place_of(name) for name in names}
        new = [name for name, place in places.items() if place is None]
        after = max(place or 0 for place in (layout.column, *places.values())) + 1

        def spelt(value: Any) -> str:
            text = "'" * is_a_formula(value) + value if isinstance(value, str) else str("" if value is None else value)
            return cell_as_saved(text, delimiter)

        lines = []
        for at, row in enumerate(sheet.rows):
            own, found = (
                list(row.saved),
                dict(zip(new, new, strict=True)) if at == layout.titles else values.get(at, {}),
            )
            if layout.delimiter == NO_DELIMITER:
                own = [cell_as_saved(cell, delimiter, old) for cell, old in zip(row.cells, own, strict=True)]
            if at >= (layout.titles or 0) and (row.filled or len(own) > 1):
                own += [""] * (len(layout.first.cells) - len(own))
                for name, place in places.items():
                    if place is not None and name in found:
                        own[place] = spelt(found[name])
                own[after:after] = [spelt(found.get(name)) for name in new]
            lines.append(delimiter.join(own) + row.end)
        # Spreadsheets know UTF-8 only by its mark.
        mark = "\ufeff" * bool(self.request.encoding and not self._file.hint.startswith("\ufeff"))
        return "".join([mark, self._file.hint, *lines["sep" in self._file.hint :]]).encode()


class Tsv(Csv):
    usual = "\t"


class Xlsx(_Table):
    def read(self) -> None:
        request, options = self.request, self.request.options
        files = archive(request.name, request.data, "XLSX")
        self._book = workbook(request.name, request.data, rich_text=True)
        for part in files.namelist():
            lost = _DRAWN if "drawings/drawing" in part else _EXTENDED if "worksheets/" in part else None
            require(
                "threadedComments" not in part and not (lost and lost.search(files.read(part))),
                f"{request.name} has charts, shapes or other parts that would be lost: copy the table into a new file",
            )
        self._sheets, refusals = list[tuple[Any, _Sheet]](), []
        for page in self._book.worksheets:
            rows = sheet_rows(request.name, page)
            try:
                layout = sheet_layout(request.name, rows, options.column, options.header)
            except HeaddivError as error:
                refusals += [error] * any(row.filled for row in rows)
                continue
            for row in rows[layout.first.line - (layout.titles is None) :]:
                if page.cell(row.line, layout.column + 1).data_type not in ("s", "inlineStr"):
                    row.cells[layout.column] = ""  # a number, a date or a formula
            self._sheets.append((page, self.sheet(rows, layout, page.title * (len(self._book.worksheets) > 1))))
            self.notes += filter(None, [layout.note])
        if not self._sheets:
            raise next(iter(refusals), HeaddivError(f"{request.name} is empty"))

    def written(self) -> bytes:
        is_movable = not self._book.defined_names and all(map(_is_plain, self._book.worksheets))
        for page, sheet in self._sheets:
            (names, values), layout = sheet.columns(), sheet.layout
            known = {name: place + 1 for name in names if (place := sheet.place_of(name)) is not None}
            new = [name for name in names if name not in known]
            after = max([layout.column + 1, *known.values()]) if is_movable else page.max_column
            _insert_columns(page, after, len(new), layout.column + 1)
            places = known | {name: after + number for number, name in enumerate(new, 1)}
            header = {} if layout.titles is None else {layout.titles: dict(zip(new, new, strict=True))}
            for at, own in (values | header).items():
                for name, value in own.items():
                    cell = page.cell(at + 1, places[name])
                    if name in new:
                        cell._style = copy(page.cell(at + 1, layout.column + 1)._style)
                    set_text(cell, value)
        return saved(self._book)


def _is_plain(page: Any) -> bool:
    """Whether nothing names a cell by its place. The library would not move such references with the cells."""
    ranges = (page.merged_cells.ranges, page.tables, page.conditional_formatting, page.data_validations.dataValidation)
    others = (page.auto_filter.ref, page.defined_names, page.print_area, page._images, page._pivots)
    cells = (cell for row in page.iter_rows() for cell in row)
    return not any((*ranges, *others)) and not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def _insert_columns(page: Any, after: int, count: int, like: int) -> None:
    """They are as wide as the column `like`."""
    from openpyxl.utils import get_column_letter

    spans = [(each.min or 0, each.max or 0, each) for each in page.column_dimensions.values()]
    last = page.max_column
    page.insert_cols(after + 1, count)
    page.column_dimensions.clear()
    for number, old in enumerate([*range(1, after + 1), *[like] * count, *range(after + 1, last + 1)], 1):
        for own in (each for low, high, each in spans if low <= old <= high):
            new = page.column_dimensions[get_column_letter(number)]
            new.width, new.hidden, new._style = own.width, own.hidden, copy(own._style)
