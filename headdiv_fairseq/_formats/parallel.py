"""Files that match line for line: sources, their references, and what is known about them."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .._errors import require
from .lines import display_name, read_lines, read_versions

logger = logging.getLogger("headdiv_fairseq")

_NUMBER = re.compile(r"[-+]?[\d.,]+")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_test_set(
    source: str | Path | None, references: Sequence[str | Path], encoding: str | None = None
) -> tuple[list[str] | None, list[tuple[str | Path, list[str]]]]:
    """The sources, and each reference with its file, which may hold several. All are equally long."""
    sources = None if source is None else read_lines(source, encoding)
    files = [] if source is None or sources is None else [(source, sources)]
    files += [(path, each) for path in references for each in _read_references(path, sources, encoding)]
    count = min((len(lines) for _, lines in files), default=0)
    if any(any(lines[count:]) for _, lines in files):
        _refuse_odd_file(files)
    files = [(path, lines[:count]) for path, lines in files]
    return (None, files) if source is None else (files[0][1], files[1:])


def read_parallel(paths: Sequence[str | Path], encoding: str | None = None) -> list[list[str]]:
    """The sources of the first file, then every reference of the others."""
    sources, references = read_test_set(paths[0], paths[1:], encoding)
    return [sources or [], *(lines for _, lines in references)]


def require_equal_counts(counts: Sequence[tuple[str | Path, int]]) -> None:
    for path, count in counts[1:]:
        first, expected = counts[0]
        require(
            count == expected,
            f"{display_name(first)} has {expected} lines but {display_name(path)} has {count}; "
            "parallel files must match line for line",
        )


def read_beside(path: str | Path, source: str | Path, sources: Sequence[str], encoding: str | None = None) -> list[str]:
    """One line for each of `sources`, whatever blank lines either file ends in."""
    lines = read_lines(path, encoding)
    if any(lines[len(sources) :]) or any(sources[len(lines) :]):
        _refuse_odd_file([(source, sources), (path, lines)])
    return lines[: len(sources)] + [""] * (len(sources) - len(lines))


def filled_length(lines: Sequence[object]) -> int:
    """Without the blank lines at the end."""
    return next((count for count in range(len(lines), 0, -1) if lines[count - 1]), 0)


def _refuse_odd_file(files: Sequence[tuple[str | Path, Sequence[str]]]) -> None:
    counts = [(path, filled_length(lines)) for path, lines in files]
    votes = Counter(count for _, count in counts)
    usual = max(counts, key=lambda each: votes[each[1]])
    # A file that only ends in blank lines, such as a partial reference, is not the one at fault.
    odd = [
        (path, count)
        for (path, count), (_, lines) in zip(counts, files, strict=True)
        if not count <= usual[1] <= len(lines)
    ]
    require_equal_counts([usual, *odd])


def _unquoted(rows: list[list[str]]) -> list[list[str]]:
    """A spreadsheet quotes every cell, or those that hold a quotation mark. Other quoted cells are speech."""
    all_quoted = all(_QUOTED.fullmatch(cell) for row in rows for cell in row if cell)
    return [
        [
            cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) and (all_quoted or '""' in cell) else cell
            for cell in row
        ]
        for row in rows
    ]


def _read_references(path: str | Path, sources: list[str] | None, encoding: str | None) -> list[list[str]]:
    versions = read_versions(path, "reference", encoding)
    if len(versions) > 1:
        return versions
    name, lines = display_name(path), versions[0]
    tabbed, filled = sum("\t" in line for line in lines), sum(map(bool, lines))
    if 2 * tabbed <= filled:
        if 20 * tabbed > filled:
            logger.warning(
                f"{name} has tabs in {tabbed} of {filled} lines, which are read as spaces; "
                "if they separate references, give each its own --ref"
            )
        return versions
    rows = _unquoted([[cell.strip() for cell in line.split("\t")] for line in lines])
    width = max(map(len, rows))
    require(width <= 1000, f"{name} has {width:,} tab-separated columns, and the limit is 1,000 references")
    columns = [[row[index] if index < len(row) else "" for row in rows] for index in range(width)]
    for number, column in enumerate(columns, 1):
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in column)
        copies = sum(bool(cell) and cell == text for cell, text in zip(column, sources or (), strict=False))
        require(
            2 * max(numbers, copies) <= filled,
            f"{name}: tab-separated column {number} holds {'numbers' if numbers > copies else 'the sources'}, "
            "not references; take it out, as `cut` does",
        )
    columns = list(filter(any, columns))
    logger.info(f"reading {name} as {len(columns)} tab-separated references")
    return columns
