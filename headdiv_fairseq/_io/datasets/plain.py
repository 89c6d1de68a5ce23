"""One text a line. Lines have no columns, so only an output in another format can say where each came from."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from functools import partial

from ..characters import clean
from ..tables import not_a_formula
from .base import ORIGIN, Dataset, Row, split_line_end


class PlainLines(Dataset):
    def __init__(self, lines: Iterable[str], output_format: str | None) -> None:
        self._lines, self._format = lines, output_format
        if output_format in ("csv", "tsv"):
            self.head = self._row(ORIGIN, "\n", "text")

    def rows(self) -> Iterator[Row]:
        end = "\n"
        for number, line in enumerate(self._lines, 1):
            text, end = split_line_end(line, end)
            write = partial(self._row, number, end)
            yield Row(number, clean(text), write(text), write)

    def _row(self, origin: int | str, end: str, text: str) -> str:
        if self._format is None:
            return text + end
        if self._format == "jsonl":
            return json.dumps({"text": text, ORIGIN: origin}, ensure_ascii=False) + "\n"
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter="," if self._format == "csv" else "\t", lineterminator="\n")
        writer.writerow([not_a_formula(text), origin])
        return stream.getvalue()
