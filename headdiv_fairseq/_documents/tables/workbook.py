"""Excel's XLSX."""

import re
from copy import copy
from typing import Any

from ..._errors import HeaddivError, require
from ..._formats.archives import archive
from ..._formats.sheets.files import cells_of, saved, set_text, sheet_rows, workbook
from ..._formats.sheets.layout import sheet_layout
from ..._formats.sheets.records import TableRow
from ..base import Slot
from .formulas import with_stored_values
from .sheet import Table

_DRAWN = re.compile(rb"<(?:\w+:)?(?:sp|graphicFrame|grpSp|cxnSp)[ >]")  # unlike a picture, which is kept
_EXTENDED = re.compile(rb"<(?:\w+:)?(?:sparklineGroup|slicer|control|oleObject)[ >]|<x14:(?:dataV|conditionalF)")
_MOST_COLUMNS = 16_384


class Xlsx(Table):
    def read(self) -> None:
        request = self.request
        files = archive(request.name, request.data, "XLSX")
        self._book = workbook(request.name, request.data, rich_text=True)
        for part in files.namelist():
            lost = _DRAWN if "drawings/drawing" in part else _EXTENDED if "worksheets/" in part else None
            require(
                "threadedComments" not in part and not (lost and lost.search(files.read(part))),
                f"{request.name} has charts, shapes or other parts that would be lost: copy the table into a new file",
            )
        self._pages, refusals = dict[str, Any](), []
        self._is_movable = not self._book.defined_names and all(map(_is_plain, self._book.worksheets))
        for page in self._book.worksheets:
            rows, title = sheet_rows(request.name, page), self._title_of(page)
            options = self.options_for(title)
            try:
                layout = sheet_layout(request.name, rows, options.column, options.header)
            except HeaddivError as error:
                refusals += [error] if any(row.filled for row in rows) else []
                continue
            for row in rows[0 if layout.titles is None else layout.titles + 1 :]:
                if page.cell(row.line, layout.column + 1).data_type not in ("s", "inlineStr"):
                    row.cells[layout.column] = ""  # a number, a date or a formula
            self._pages[title] = page
            self.add_sheet(rows, layout, title, None if self._is_movable else _last_column(page, rows))
        if not self.sheets:
            raise next(iter(refusals), HeaddivError(f"{request.name} is empty"))

    def uncarried(self) -> bytes:
        return self.request.data

    def value_at(self, slot: Slot, name: str) -> Any:
        sheet, at = slot.place
        page = next(self._pages[title] for title, each in self.sheets.items() if each is sheet)
        return page.cell(sheet.rows[at].line, sheet.place_of(name) + 1).value

    def written(self) -> bytes:
        for title, sheet in self.sheets.items():
            (names, values), layout, page = self.values(sheet, title), sheet.layout, self._pages[title]
            known = {name: place + 1 for name in names if (place := sheet.place_of(name)) is not None}
            new, after = [name for name in names if name not in known], max([sheet.after, *known.values()])
            _insert_columns(page, after, len(new), layout.column + 1, self._is_movable)
            places = known | {name: after + number for number, name in enumerate(new, 1)}
            header = {} if layout.titles is None else {layout.titles: dict(zip(new, new, strict=True))}
            for at, own in (values | header).items():
                for name, value in own.items():
                    cell = page.cell(sheet.rows[at].line, places[name])
                    if name in new:
                        cell._style = copy(page.cell(cell.row, layout.column + 1)._style)
                    set_text(cell, value)
        return with_stored_values(self.request.name, self.request.data, self._book, saved(self._book))

    def row_number(self, at: int, row: TableRow) -> int:
        return row.line

    def _title_of(self, page: Any) -> str:
        """None is needed for the only sheet, whatever sheets a person has added to its output."""
        source = self.request.output_of
        titles = (source if isinstance(source, Xlsx) else self)._book.sheetnames
        return "" if titles == [page.title] else str(page.title)


def _last_column(page: Any, rows: list[TableRow]) -> int:
    """That holds something, or is merged with one that does."""
    return max([len(rows[0].cells), *(each.max_col for each in page.merged_cells.ranges)])


def _is_plain(page: Any) -> bool:
    """Whether nothing names a cell by its place. The library would not move such references with the cells."""
    ranges = (page.merged_cells.ranges, page.tables, page.conditional_formatting, page.data_validations.dataValidation)
    others = (page.auto_filter.ref, page.defined_names, page.print_area, page._images, page._pivots)
    cells = cells_of(page).values()
    return not any((*ranges, *others)) and not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def _insert_columns(page: Any, after: int, count: int, like: int, moves: bool) -> None:
    """They are as wide as the column `like`."""
    from openpyxl.utils import get_column_letter

    spans = [(each.min or 0, each.max or 0, each) for each in page.column_dimensions.values()]
    cells, last = cells_of(page), max([after, *(column for _, column in cells_of(page))])
    require(after + count <= _MOST_COLUMNS, f"the sheet {page.title} has no room for more columns")
    moved = {place: cells.pop(place) for place in list(cells) if moves and place[1] > after}
    for (row, column), cell in moved.items():
        require(
            column + count <= _MOST_COLUMNS or cell.value is None,
            f"the sheet {page.title} has no room for more columns",
        )
        if column + count <= _MOST_COLUMNS:
            cell.column, cells[row, column + count] = column + count, cell
    page.column_dimensions.clear()
    olds = [*range(1, after + 1), *[like] * count, *range(after + 1, last + 1)][:_MOST_COLUMNS]
    for number, old in enumerate(olds, 1):
        for own in (each for low, high, each in spans if low <= old <= high):
            new = page.column_dimensions[get_column_letter(number)]
            new.width, new.hidden, new._style = own.width, own.hidden, copy(own._style)
