"""A blind, shuffled sheet on which people rate responses, and its totals."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from headdiv_fairseq._errors import HeaddivError, require
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.nbest import read_nbest
from headdiv_fairseq._formats.tables import Cell, Table
from headdiv_fairseq._runs.output import read_versioned_json, write_json, write_lines

from . import paper

_POSTS = 100
_SCALES = {"relevance": (1, 5), "fluency": (1, 5), "informative": (0, 1)}


def rating_sheet(posts_path: Path, out: Path, systems: dict[str, Path]) -> None:
    """A response that several systems gave is rated once, and counts for each of them."""
    require(not (out / "sheet.csv").exists(), f"{out / 'sheet.csv'} exists, and may hold ratings: move it first")
    posts, rng = read_lines(posts_path), random.Random(1)
    outputs = {label: read_nbest(path, len(posts)).outputs for label, path in systems.items()}
    rows: list[list[Cell]] = []
    key: dict[int, list[str]] = {}
    for index in rng.sample(range(len(posts)), min(_POSTS, len(posts))):
        givers: dict[str, list[str]] = defaultdict(list)
        for label, responses in outputs.items():
            for response in responses[index]:
                givers[response].append(label)
        for response in rng.sample(sorted(givers), len(givers)):
            key[len(key) + 1] = givers[response]
            rows.append([len(key), posts[index], response, *[None] * len(_SCALES)])
    header = ["item", "post", "response", *(f"{name} ({low}-{high})" for name, (low, high) in _SCALES.items())]
    write_json(out / "sheet-key.json", {"format_version": 1, "systems": key})
    # Without the byte-order mark, Excel misreads Chinese.
    write_lines(out / "sheet.csv", ["\ufeff" + Table(header, rows).csv()])


def total_ratings(key_path: Path, sheets: list[Path], encoding: str | None) -> Table:
    """One sheet for each rater. Rows that were left empty are not counted."""
    key = read_versioned_json(key_path, 1)["systems"]
    ratings: dict[str, list[list[float]]] = defaultdict(list)
    for sheet in sheets:
        lines = read_lines(sheet, encoding)
        start = next((index for index, line in enumerate(lines) if all(name in line.lower() for name in _SCALES)), None)
        if start is None:
            raise HeaddivError(f"{sheet} has no header row with {', '.join(_SCALES)}")
        # A spreadsheet saves with the separator of its locale.
        reader = csv.DictReader((line + "\n" for line in lines[start:]), delimiter=max(",;\t", key=lines[start].count))
        seen = set()
        for row in _rows(reader, sheet):
            cells = {name.strip().lower().split(" ")[0]: (value or "").strip() for name, value in row.items() if name}
            if any(cells.get(name) for name in _SCALES):
                where, item = f"{sheet}: line {start + reader.line_num}", cells.get("item", "").removesuffix(".0")
                require(item in key and item not in seen, f"{where} has the unknown or repeated item {item!r}")
                seen.add(item)
                marks = [_mark(cells.get(name, ""), name, where) for name in _SCALES]
                for label in key[item]:
                    ratings[label].append(marks)
    require(ratings, "the sheets hold no ratings")
    rows: list[list[Cell]] = [
        [label, len(marks), *map(fmean, zip(*marks, strict=True)), *paper.RATINGS.get(label, [None] * 3)]
        for label, marks in sorted(ratings.items())
    ]
    return Table(["System", "Ratings", *_SCALES, *(f"paper {name}" for name in _SCALES)], rows)


def _rows(reader: "csv.DictReader[str]", sheet: Path) -> Iterator[dict[str, str]]:
    try:
        yield from reader
    except csv.Error as error:
        raise HeaddivError(f"{sheet} is not valid CSV: {error}") from error


def _mark(text: str, name: str, where: str) -> float:
    low, high = _SCALES[name]
    allowed = {f"{mark}{zeros}": mark for mark in range(low, high + 1) for zeros in ("", ".0", ",0", ".00", ",00")}
    require(text in allowed, f"{where}: {name} must be a whole number from {low} to {high}, not {text!r}")
    return allowed[text]
