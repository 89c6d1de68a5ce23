"""A glossary as a spreadsheet saves it: source term, target term, and perhaps a header."""

import functools
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .._errors import HeaddivError, require
from .._language.characters import clean
from .._language.codes import plain_language
from .datasets.records import read_records
from .lines import stream_exact_lines

Row = tuple[str, str]

_REFUSED = {".tbx": "TBX", ".xlsx": "XLSX", ".xls": "XLS", ".ods": "ODS", ".tmx": "TMX"}
_SIGNS = {b"PK\x03\x04": "XLSX", b"<?xml": "TBX", b"<martif": "TBX", b"<tbx": "TBX"}
_DELIMITERS = "\t;,|"  # by how seldom a term holds one
_SAMPLE_LINES, _HEADER_WITHIN = 200, 10
_MOST_ROWS = 2_000_000
_ROLES = {
    "source": "source",
    "src": "source",
    "term": "source",
    "target": "target",
    "tgt": "target",
    "trg": "target",
    "translation": "target",
}


def read_glossary(path: str, languages: tuple[str | None, str | None], encoding: str | None) -> list[Row]:
    """languages: plain codes, by which a header may name the columns in any order."""
    _refuse_other_formats(path)
    lines = list(islice(stream_exact_lines(path, encoding), _MOST_ROWS + 1))
    require(len(lines) <= _MOST_ROWS, f"--glossary {path} has more than {_MOST_ROWS:,} rows")
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    if lines and re.fullmatch(r"sep=.\s*", lines[0]):  # Excel's own hint
        lines[0] = "\n"
    rows = [
        (each.line, list(map(clean, each.cells)))
        for each in read_records(path, lines, _delimiter(path, lines))
        if each.filled
    ]
    start, (source, target) = _header(path, [cells for _, cells in rows[:_HEADER_WITHIN]], languages)
    entries = []
    for line, cells in rows[start:]:
        term, wanted = ("".join(cells[column : column + 1]) for column in (source, target))
        require(term or not wanted, f"--glossary {path}: line {line} has a target term but no source term")
        entries += [(term, wanted)] if term else []
    require(entries, f"--glossary {path} has no terms")
    return entries


def _refuse_other_formats(path: str) -> None:
    kind = _REFUSED.get(Path(path).suffix.lower())
    if kind is None and Path(path).is_file():
        with open(path, "rb") as stream:
            head = stream.read(100).lstrip(b"\xef\xbb\xbf \r\n")
        kind = next((name for sign, name in _SIGNS.items() if head.startswith(sign)), None)
    require(kind is None, f"--glossary {path} is {kind}, which is not read: save it as CSV or TSV")


def _delimiter(path: str, lines: list[str]) -> str:
    """The one that parts most rows. The sniffer needs equal rows, and one without a target may have no separator."""

    def parted(delimiter: str) -> int:
        return sum(
            delimiter in re.sub(r'"[^"]*"', "", line)
            for line in lines[:_SAMPLE_LINES]
            if line.strip(_DELIMITERS + " \r\n")
        )

    counts = {each: parted(each) for each in _DELIMITERS}
    best, is_tsv = max(counts, key=counts.__getitem__), ".tsv" in Path(path.lower()).suffixes
    # Commas in a few terms of a list without targets are no separators.
    if counts["\t"] > counts[best] // 2 or (is_tsv and 2 * counts[best] <= len(lines[:_SAMPLE_LINES])):
        return "\t"
    return best if counts[best] else ","


def _header(path: str, rows: list[list[str]], languages: tuple[str | None, str | None]) -> tuple[int, tuple[int, int]]:
    """The rows up to and with the header, and the two columns. Above a header there are only titles."""
    for index, cells in enumerate(rows):
        meanings = [
            {*_meanings(cell), *({plain_language(cell)} & set(languages) if len(cell) == 3 else ())} for cell in cells
        ]
        source, target = (
            [at for at, own in enumerate(meanings) if own & {role, code}]
            for role, code in zip(("source", "target"), languages, strict=True)
        )
        if source and (others := [at for at in target if at != source[0]]):
            return index + 1, (source[0], others[0])
        if sum(map(bool, cells)) > 1:
            # "English, Englisch" is a term, and "en, fr" is a header for another model.
            if (
                all(languages)
                and all(re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2})?", cell) for cell in cells[:2])
                and all(meanings[:2])
                and cells[0] != cells[1]
            ):
                raise HeaddivError(
                    f"--glossary {path} is headed {cells[0]} and {cells[1]}, not {languages[0]} and {languages[1]}"
                )
            if not all(languages) and all(meanings[:2]) and len(meanings[0] | meanings[1]) > 1:
                return index + 1, (0, 1)
            first = next(at for at in range(len(cells)) if any("".join(row[at : at + 1]) for row in rows))
            return 0, (first, first + 1)
    return 0, (0, 1)


def _meanings(cell: str) -> Iterator[str]:
    """The roles and languages that a header's cell names: "Source term", "German (DE)", "en-US"."""
    words = re.findall(r"[^\W\d_]+", cell.casefold())
    if len(words) <= 3:
        roles = [_ROLES[word] for word in words if word in _ROLES]
        yield from ["target"] if "target" in roles else roles
        yield from (code for word in words[:1] if (code := _language_codes().get(_by_code(cell) or word)))


def _by_code(cell: str) -> str | None:
    """For a code with its script or region, such as swe_Latn. Alone, many three-letter codes are words too."""
    return plain_language(cell) if re.fullmatch(r"[a-z]{3}[-_][A-Z]\w{1,3}", cell) else None


@functools.cache
def _language_codes() -> dict[str, str]:
    """By code, and by the name in English and in a few languages' own."""
    from babel import Locale

    names = [each for code in ("en", "de", "fr", "es") for each in Locale(code).languages.items() if len(each[0]) == 2]
    return {name.casefold(): code for code, name in names} | {code: code for code, _ in names}
