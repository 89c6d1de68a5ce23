"""Files of rows that are written again with more rows: plain lines, CSV, TSV and JSON, each in its own dialect."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from ..._errors import require
from ..._formats.encodings import code_pages, encoding_of
from ..._formats.lines import display_name, opened, stream_exact_lines
from ..._formats.pipes import can_be_read_twice
from ..._formats.sheets.layout import SAMPLE_LINES
from ..._formats.structured import refuse_structured
from ..._language.characters import clean
from ..._options.files import FileOptions
from ..._runs.output import format_suffix
from ..tables.rewriting import SeparatedTable
from .base import Columns, Dataset, Row
from .delimited import Delimited
from .objects import JsonArray, JsonLines
from .plain import PlainLines

__all__ = ["Dataset", "Row", "open_dataset"]

_FORMATS = {"csv": "csv", "tsv": "tsv", "tab": "tsv", "jsonl": "jsonl", "ndjson": "jsonl", "json": "json"}
_LOOKED_AT = 1 << 20  # bytes
_JSON = ("json", "jsonl")
_ARRAY = re.compile(r"\ufeff?\s*\[\s*\{")  # json.dump writes it on one line


def open_dataset(
    path: str | Path,
    options: FileOptions,
    output: str | Path | None,
    label: str | None = None,
    added: Sequence[str] = (),
    language: str | None = None,
) -> Dataset:
    """Reads only the start of any file but a JSON array. It is plain lines unless its name or a column says more."""
    column, as_lines, header = options.column, options.as_lines, options.header
    require(column is None or not as_lines, "--as-lines cannot be combined with --column")
    name, kind, wanted = display_name(path), None if as_lines else _format_of(path), _format_of(output or "")
    columns = Columns(column, label, added)
    is_table = kind in ("csv", "tsv")
    likely = code_pages([language]) if is_table else []
    lines = stream_exact_lines(path, options.encoding, None if as_lines or is_table else _ARRAY, likely)
    sample = list(islice(lines, SAMPLE_LINES))
    has_mark = "".join(sample[:1]).startswith("\ufeff")
    sample[:1] = [line.removeprefix("\ufeff") for line in sample[:1]]
    everything, start = chain(sample, lines), "".join(sample).lstrip()
    is_plain = kind is None and column is None
    is_json = kind in _JSON or (kind is None and not is_plain and bool(re.match(r"\{|\[\s*[{\]]", start)))
    for flag, value in (("--delimiter", options.delimiter), ("--header" if header else "--no-header", header)):
        reading = "JSON" if is_json else "plain lines unless --column is given"
        require(value is None or not (is_plain or is_json), f"{flag} is for CSV and TSV, and {name} is {reading}")
    if not (as_lines or is_json or kind):
        advice = "name the text's key with --column" if start.startswith(("{", "[")) else "extract its texts"
        refuse_structured(map(clean, sample), path, advice)
    require(label is None or not is_plain, f"--label-column needs a table, and {name} is plain lines without --column")
    require(wanted or not (is_plain and added), "--scores needs a table, or an -o that ends in .csv, .tsv or .jsonl")
    dataset: Dataset
    if is_plain or not start:
        require(start or kind in (None, *_JSON), f"{name} is empty: a table needs a header")
        dataset = PlainLines(everything, ("jsonl" if wanted in _JSON else wanted) if start else None, added)
    elif is_json and start.startswith("["):
        is_fitting = wanted in (None, "json", kind)
        require(is_fitting, f"{name} is a JSON array, and so is the output: name it .json, not {output}")
        dataset = JsonArray(name, "".join(everything), columns)
    elif is_json:
        require(wanted in (None, *_JSON), f"{name} is JSONL, and so is the output: name it .jsonl, not {output}")
        dataset = JsonLines(name, sample, everything, columns)
    else:
        is_fitting = wanted is None or wanted == kind or (kind is None and wanted not in _JSON)
        require(is_fitting, f"the output keeps the format of {name}: give it the same ending, not that of {output}")
        table = SeparatedTable(name, everything, options, "\t" if kind == "tsv" else ",")
        dataset = Delimited(name, table, columns)
        # The output is UTF-8, which spreadsheets know only by its mark.
        has_mark |= _is_recoded(path, options.encoding, likely)
    dataset.head = "\ufeff" * has_mark + dataset.head
    return dataset


def _is_recoded(path: str | Path, encoding: str | None, likely: list[str]) -> bool:
    """A pipe cannot be read again, so there the flag has to tell."""
    if not can_be_read_twice(str(path)):
        return not str(encoding or "utf").lower().startswith("utf")
    with opened(path) as (_, stream):
        start = stream.read(_LOOKED_AT)
    return encoding_of(display_name(path), start, encoding, likely, len(start) < _LOOKED_AT) != "utf-8"


def _format_of(path: str | Path) -> str | None:
    return _FORMATS.get(format_suffix(path))
