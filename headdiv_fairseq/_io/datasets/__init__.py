"""Files of rows that are written again with more rows: plain lines, CSV, TSV and JSONL, each in its own dialect."""

from itertools import chain, islice
from pathlib import Path

from ..._errors import require
from ..lines import display_name, stream_exact_lines
from .base import Dataset, Row
from .delimited import Delimited
from .jsonl import JsonLines
from .plain import PlainLines

__all__ = ["Dataset", "Row", "open_dataset"]

_FORMATS = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_SAMPLE_LINES = 200


def open_dataset(
    path: str | Path, column: str | None, output: str | Path | None, encoding: str | None = None
) -> Dataset:
    """Reads only the file's start. Its name gives its format; otherwise it is plain lines, unless a column is named."""
    name, kind, wanted = display_name(path), _format_of(path), _format_of(output or "")
    lines = stream_exact_lines(path, encoding)
    sample = list(islice(lines, _SAMPLE_LINES))
    has_mark = "".join(sample[:1]).startswith("\ufeff")
    sample[:1] = [line.removeprefix("\ufeff") for line in sample[:1]]
    everything, first = chain(sample, lines), next(filter(None, map(str.strip, sample)), "")
    dataset: Dataset
    if not first or (kind is None and column is None):
        require(first or kind is None or kind == "jsonl", f"{name} is empty: a table needs a header")
        dataset = PlainLines(everything, wanted if first else None)
    elif kind == "jsonl" or (kind is None and first.startswith("{")):
        require(wanted in (None, "jsonl"), f"{name} is JSONL, and so is the output: name it .jsonl, not {output}")
        dataset = JsonLines(name, sample, everything, column)
    else:
        is_fitting = wanted is None or wanted == kind or (kind is None and wanted != "jsonl")
        require(is_fitting, f"the output keeps the format of {name}: give it the same ending, not that of {output}")
        dataset = Delimited(name, sample, everything, column, "\t" if kind == "tsv" else ",")
        # The output is UTF-8, which spreadsheets know only by its mark.
        has_mark |= encoding is not None and encoding.lower().replace("-", "") != "utf8"
    dataset.head = "\ufeff" * has_mark + dataset.head
    return dataset


def _format_of(path: str | Path) -> str | None:
    name = Path(str(path).lower())
    return _FORMATS.get((name.with_suffix("") if name.suffix in (".gz", ".xz", ".bz2") else name).suffix)
