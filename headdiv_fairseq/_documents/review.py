"""The review table: one row for each sentence, for a person to check in a spreadsheet."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from .._errors import FlagError, require
from .._formats.datasets.base import matching
from .._formats.datasets.sheets import read_table, saved, set_text
from .._formats.tables import is_a_formula
from .._language.characters import clean
from .._pausing import pause_point
from .._runs.output import ANY_BYTES, format_suffix, whole_file
from .._selection.results import Translations, cells
from .._selection.translation import Translation

KINDS = ("csv", "tsv", "xlsx")
_READ = ("location", "source", "translation")
_WIDTHS = {"location": 20, "confidence": 12, "doubts": 35}  # in characters
_TEXT_WIDTH, _LONGEST_CELL, _MOST_ROWS = 50, 32_767, 1_048_575  # the last two are Excel's
_DOUBTED = "FFC00000"


def review_kind(path: str | Path) -> str:
    if (kind := format_suffix(path)) not in KINDS:
        raise FlagError(f"--review needs a name that ends in .xlsx, .csv or .tsv, unlike {path}")
    return kind


def write_review(path: str | Path, results: Iterable[Translations], outputs: int) -> None:
    with whole_file(path) as stream:
        stream.write(review_table(results, review_kind(path), outputs).decode(errors=ANY_BYTES))


def review_table(results: Iterable[Translations], kind: str, outputs: int) -> bytes:
    located = [each for result in results for each in result.located()]
    width = max([outputs, *(len(each.translations) for _, each in located)]) - 1
    header = ["location", "source", *cells([], width)]
    rows = [[place, each.source, *cells(each.translations, width).values()] for place, each in located]
    if kind == "xlsx":
        return _workbook(header, rows, [each.translations for _, each in located])
    stream = io.StringIO("\ufeff")  # Excel knows UTF-8 only by this mark
    stream.seek(1)
    guarded = ([_guarded(each) if isinstance(each, str) else each for each in row] for row in (header, *rows))
    csv.writer(stream, delimiter="," if kind == "csv" else "\t").writerows(guarded)
    return stream.getvalue().encode()


def _guarded(text: str) -> str:
    """A text that begins as a guarded one does gets a guard too, so that reading takes off the right one."""
    return "'" * is_a_formula(text.lstrip("'")) + text


def _workbook(header: list[str], rows: list[list[Any]], translations: list[list[Translation]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    fits = len(rows) <= _MOST_ROWS and all(len(str(each)) <= _LONGEST_CELL for row in rows for each in row)
    require(fits, "the review has more rows, or a longer cell, than XLSX holds: name a .csv file, and add --resume")
    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    page = book.active
    page.title, page.freeze_panes = "Review", "A2"
    for column, name in enumerate(header, 1):
        (cell := page.cell(1, column, name)).font = Font(bold=True)
        page.column_dimensions[cell.column_letter].width = _WIDTHS.get(name, _TEXT_WIDTH)
    for number, (row, own) in enumerate(zip(rows, translations, strict=True), 2):
        pause_point()
        for column, value in enumerate(row, 1):
            set_text(cell := page.cell(number, column), value)
            cell.alignment = wrapped
        for column, each in zip([3, *range(6, len(row) + 1)], own, strict=False):
            if any(doubt.end for doubt in each.doubts) and page.cell(number, column).value == each.text:
                page.cell(number, column).value = _marked(each)
    page.auto_filter.ref = page.dimensions
    return saved(book)


def _marked(translation: Translation) -> Any:
    """A space goes with the word before it, since Excel drops a run that has nothing else."""
    from openpyxl.cell.rich_text import CellRichText, TextBlock
    from openpyxl.cell.text import InlineFont

    doubted = {at for each in translation.doubts for at in range(each.start or 0, each.end or 0)}
    words = re.finditer(r"\s*(?:\w+|\S)\s*", translation.text)
    runs = groupby(
        words, lambda word: not doubted.isdisjoint(range(word.start(), word.start() + len(word[0].rstrip())))
    )
    texts = ((is_doubted, "".join(word[0] for word in own)) for is_doubted, own in runs)
    return CellRichText([TextBlock(InlineFont(b=True, color=_DOUBTED), text) if own else text for own, text in texts])


@dataclass(frozen=True)
class Reviewed:
    location: str
    source: str
    translation: str
    found: tuple[Translation, ...] = ()  # the same with its doubts, and then its alternatives, where those are known


def read_review(name: str, data: bytes, encoding: str | None) -> dict[str, list[Reviewed]]:
    return by_text(name, _rows(name, data, encoding))


def by_text(name: str, rows: Iterable[Reviewed]) -> dict[str, list[Reviewed]]:
    """The rows by their text's location, in the order of its sentences."""
    texts: defaultdict[str, dict[int, Reviewed]] = defaultdict(dict)
    for row in rows:
        text, number = re.findall(r"(?s)\A(.*?)(?:, sentence (\d{1,9}))?\Z", row.location)[0]
        require(int(number or 0) not in texts[text], f"{name} has two rows for {row.location}")
        texts[text][int(number or 0)] = row
    return {text: [own[number] for number in sorted(own)] for text, own in texts.items()}


def _rows(name: str, data: bytes, encoding: str | None) -> Iterator[Reviewed]:
    table = iter(read_table(name, data, encoding))
    places: list[list[int]] = next(filter(all, ([matching(row.cells, each) for each in _READ] for row in table)), [])
    require(places, f"{name} is no review table: it needs the columns location, source and translation")
    for column, own in zip(_READ, places, strict=True):
        require(len(own) == 1, f"{name} has {len(own)} columns named {column}: rename all but one")
    for row in table:
        values = [clean("".join(row.cells[own[0] :][:1])) for own in places]
        require(values[0] or not any(values), f"{name}: line {row.line} has no location")
        if values[0]:
            location, source, translation = (
                each[1:] if each[:1] == "'" and is_a_formula(each.lstrip("'")) else each for each in values
            )
            yield Reviewed(location, source, translation)
