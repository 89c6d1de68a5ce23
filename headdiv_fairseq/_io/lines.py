"""The one reader of text files: input line n is record n, always."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import select
import sys
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from .._errors import HeaddivError, first_line, require

STDIN = "-"
MAX_LINE_CHARACTERS = 1_000_000

_CHUNK_BYTES = 1 << 16
_PIPE_PATIENCE_SECONDS = 0.5
_COMPRESSION: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"\xfd7zXZ\x00": lzma,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2,
}
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8",
}
# No valid text decodes to a lone surrogate, so one can stand for bad bytes until its line is known.
_BAD_BYTES = "\udc80"
codecs.register_error("headdiv", lambda error: (_BAD_BYTES, error.end))  # type: ignore[attr-defined]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_INVISIBLE = re.compile(r"[\ufeff\u200b]|\x1b\[[\d;]*[mK]")  # with a terminal's colour codes
_SPACES = re.compile(r"[^\S\t]+")

Fault = Literal["undecodable", "too_long"]


@dataclass(frozen=True)
class Line:
    number: int  # counted from 1
    text: str  # cleaned; only the start of a line that is too long
    fault: Fault | None = None


def clean(text: str) -> str:
    """Compose accents and reduce every run of white space but tabs to one space."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def check_line(line: Line, path: str | Path) -> str:
    """The line's text, or a refusal that names its fault."""
    if line.fault is None:
        return line.text
    require(
        "\0" not in line.text,
        f"{display_name(path)}: line {line.number} holds a NUL byte: it is binary, or UTF-16 that needs --encoding",
    )
    reason = {
        "undecodable": "is not valid text in the expected encoding (UTF-8 by default); "
        "name the file's own with --encoding",
        "too_long": f"is longer than the limit of {MAX_LINE_CHARACTERS:,} characters",
    }[line.fault]
    raise HeaddivError(f"{display_name(path)}: line {line.number} {reason}")


def stream_lines(path: str | Path, encoding: str | None = None) -> Iterator[Line]:
    """Every line, with faults marked and left to the caller."""
    return (line for line in _lines_and_pauses(path, encoding) if line is not None)


def stream_windows(path: str | Path, size: int, encoding: str | None = None) -> Iterator[list[Line]]:
    """Lists of at most `size` lines. A pause in the input or a faulty line ends a list early."""
    window: list[Line] = []
    characters = 0
    for line in _lines_and_pauses(path, encoding):
        if line is not None:
            window.append(line)
            characters += len(line.text)
        full = len(window) == size or characters > 4 * MAX_LINE_CHARACTERS
        if window and (line is None or line.fault or full):
            yield window
            window, characters = [], 0
    if window:
        yield window


def stream_text(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """Every line's text; the first faulty line is refused."""
    return (check_line(line, path) for line in stream_lines(path, encoding))


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    return list(stream_text(path, encoding))


def read_parallel(paths: Sequence[str | Path], encoding: str | None = None) -> list[list[str]]:
    """Files that must match line for line."""
    files = [read_lines(path, encoding) for path in paths]
    require_equal_counts([(path, len(lines)) for path, lines in zip(paths, files, strict=True)])
    return files


def require_equal_counts(counts: Sequence[tuple[str | Path, int]]) -> None:
    for path, count in counts[1:]:
        first, expected = counts[0]
        require(
            count == expected,
            f"{display_name(first)} has {expected} lines but {display_name(path)} has {count}; "
            "parallel files must match line for line",
        )


def _lines_and_pauses(path: str | Path, encoding: str | None) -> Iterator[Line | None]:
    number = 0
    for raw in _split(_decoded_chunks(path, encoding), path):
        if raw is None:
            yield None
            continue
        number += 1
        fault: Fault | None = None
        if _BAD_BYTES in raw or "\0" in raw:
            fault = "undecodable"
        elif len(raw) > MAX_LINE_CHARACTERS:
            fault = "too_long"
        yield Line(number, clean(raw[:MAX_LINE_CHARACTERS]), fault)


def _split(chunks: Iterator[str | None], path: str | Path) -> Iterator[str | None]:
    """Split at LF, or at CR in a file that has no LF. Never holds much more than the line limit."""
    separator, pending, discarding = "", "", False
    for chunk in chunks:
        if chunk is None:
            yield None
            continue
        pending += chunk
        if "\n" in chunk:
            require(separator != "\r", f"{display_name(path)} mixes CR and LF line ends")
            separator = "\n"
        elif not separator and len(pending) > MAX_LINE_CHARACTERS:
            separator = "\r" if "\r" in pending else "\n"
        if not separator:
            continue
        *complete, pending = pending.split(separator)
        if discarding and complete:
            complete, discarding = complete[1:], False
        yield from complete
        if len(pending) > MAX_LINE_CHARACTERS:
            if not discarding:
                yield pending
            pending, discarding = "", True
    if pending.lstrip("\ufeff") and not discarding:
        yield from [pending] if separator else pending.removesuffix("\r").split("\r")


def _decoded_chunks(path: str | Path, encoding: str | None) -> Iterator[str | None]:
    """The file's text in pieces, with None wherever a terminal or pipe has nothing more for now."""
    name = display_name(path)
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if str(path) == STDIN else stack.enter_context(open(path, "rb"))
            stream = stack.enter_context(io.BufferedReader(_Unclosed(raw)))
            head = stream.peek(10)
            if not head:
                return
            for magic, module in _COMPRESSION.items():
                if re.match(magic, head):
                    stream = stack.enter_context(module.open(stream))
            data = stream.read1(_CHUNK_BYTES)
            decoder = _decoder(data, encoding)
            text = decoder.decode(data)
            require(
                len(_CONTROL.findall(text)) <= 2 + len(text) // 20,
                f"{name} is a binary file, not text (UTF-16 without a byte-order mark needs --encoding)",
            )
            while data:
                yield text
                if _is_idle(raw):
                    yield None
                data = stream.read1(_CHUNK_BYTES)
                text = decoder.decode(data, final=not data)
            yield text
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise HeaddivError(f"cannot read {name}: {reason}") from error


class _Unclosed(io.RawIOBase):
    """Gives any binary stream `peek`, without waiting for a full buffer or closing the stream."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._stream.readinto1(buffer)


def _decoder(head: bytes, encoding: str | None) -> codecs.IncrementalDecoder:
    marked = next((name for marks, name in _MARKS.items() if head.startswith(marks)), None)
    try:
        "".encode(encoding or "utf-8")  # unlike a look-up, this also rejects base64 and its kind
    except LookupError:
        raise HeaddivError(f"--encoding {encoding} is not a known text encoding") from None
    return codecs.getincrementaldecoder(marked or encoding or "utf-8")("headdiv")


def _is_idle(stream: Any) -> bool:
    if stream.isatty():
        return True
    if stream.seekable() or os.name == "nt":
        return False
    return not select.select([stream], [], [], _PIPE_PATIENCE_SECONDS)[0]
