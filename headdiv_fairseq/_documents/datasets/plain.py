"""One text a line. Lines have no columns, so only an output in another format can say where each came from."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..._formats.sheets.records import split_line_end
from ..._formats.tables import is_a_formula
from ..._language.characters import clean
from .base import ORIGIN, Cell, Dataset, Row, cell_text


class PlainLines(Dataset):
    def __init__(self, lines: Iterable[str], output_format: str | None, added: Sequence[str]) -> None:
        self._lines, self._format, self._added = lines, output_format, added
        self._altered, self._first_altered = 0, 0
        if output_format in ("csv", "tsv"):
            self.head = self._row(ORIGIN, "\n", "text", *added)

    def rows(self) -> Iterator[Row]:
        end = "\n"
        for number, line in enumerate(self._lines, 1):
            text, end = split_line_end(line, end)
            write = partial(self._row, number, end)
            if self._format in ("csv", "tsv") and is_a_formula(text):
                self._altered, self._first_altered = self._altered + 1, self._first_altered or number
            yield Row(number, clean(text), write(text), write)

    def notes(self) -> list[str]:
        note = (
            f"put a ' before {self._altered:,} of the original lines (first line {self._first_altered}), "
            "which a spreadsheet would run as formulas; a .jsonl output leaves them as they are"
        )
        return [note] if self._altered else []

    def _row(self, origin: int | str, end: str, text: str, *added: Cell) -> str:
        if self._format is None:
            return text + end
        if self._format == "jsonl":
            values = (each if isinstance(each, str) else round(each, 4) for each in added)
            more = dict(zip(self._added, values, strict=False))
            return json.dumps({"text": text, ORIGIN: origin} | more, ensure_ascii=False) + "\n"
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter="," if self._format == "csv" else "\t", lineterminator="\n")
        writer.writerow(
            ["'" * is_a_formula(text) + text, origin, *(map(cell_text, added) if added else [""] * len(self._added))]
        )
        return stream.getvalue()
