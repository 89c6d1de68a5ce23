"""The one reader of text files: input line n is record n, always."""

import io
import os
import re
import select
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from .._errors import HeaddivError, first_line, require
from .._language.characters import clean
from .encodings import BAD_BYTES, checked_whole, decoded_chunks, fault_of_bytes
from .test_sets import MarkedUp, Role, is_marked_up, parse_markup

STDIN = "-"
MAX_LINE_CHARACTERS = 1_000_000

_CHUNK_BYTES = 1 << 16
_PIPE_PATIENCE_SECONDS = 0.5

Item = TypeVar("Item")
Fault = Literal["undecodable", "too_long"]


@dataclass(frozen=True)
class Line:
    number: int  # counted from 1
    text: str  # cleaned; only the start of a line that is too long
    fault: Fault | None = None
    has_nul: bool = False
    is_of_test_set: bool = False
    runs_on: bool = False  # its sentence goes on in the next line
    location: str = ""  # where it is, if it is no line of a file

    @property
    def place(self) -> str:
        return self.location or f"line {self.number}"


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def check_line(line: Line, path: str | Path) -> str:
    """The line's text, or a refusal that names its fault."""
    if line.fault is None:
        return line.text
    too_long = f"is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
    reason = too_long if line.fault == "too_long" else fault_of_bytes(line.has_nul)
    raise HeaddivError(f"{display_name(path)}: {line.place} {reason}")


def stream_lines(path: str | Path, encoding: str | None = None) -> Iterator[Line]:
    """Every line, with faults marked and left to the caller."""
    return (line for line in lines_and_pauses(path, encoding) if line is not None)


def prompt_windows(lines: Iterable[Line | None], size: int) -> Iterator[list[Line]]:
    """Lists of `size` lines, or more to finish a sentence. A pause in the input or a faulty line ends a list early."""
    window: list[Line] = []
    characters = 0
    for line in lines:
        if line is not None:
            window.append(line)
            characters += len(line.text)
        full = len(window) >= size or characters > 4 * MAX_LINE_CHARACTERS
        if window and (line is None or line.fault or (full and not line.runs_on)):
            yield window
            window, characters = [], 0
    if window:
        yield window


def windows(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while window := list(islice(rest, size)):
        yield window


def stream_text(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """Every line's text; the first faulty line is refused."""
    return (check_line(line, path) for line in stream_lines(path, encoding))


def stream_exact_lines(
    path: str | Path, encoding: str | None, unlimited: re.Pattern[str] | None, likely: Sequence[str]
) -> Iterator[str]:
    """Lines as they were saved, with their LF, CRLF or CR and any byte-order mark. A faulty one is refused.

    A file that starts with a match of `unlimited` is one that its reader holds whole, so a line may have any length.
    likely: the code pages that it may be in.
    """
    chunks, pending, number = filter(None, _decoded_chunks(path, encoding, likely)), "", 0
    start = "".join(islice(chunks, 2))
    is_unlimited = unlimited is not None and bool(unlimited.match(start))
    for chunk in chain([start + "".join(chunks) if is_unlimited else start], chunks, [""]):
        lines = io.StringIO(pending + chunk, newline="").readlines()
        pending = lines.pop() if chunk and len(lines[-1]) <= MAX_LINE_CHARACTERS else ""
        for raw in lines:
            number += 1
            if (fault := _fault(raw)) and not (is_unlimited and fault == "too_long"):
                check_line(Line(number, "", fault, "\0" in raw), path)
            yield raw


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    return list(stream_text(path, encoding))


def read_raw_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a model's own file, without blank ones. Symbols must match, so none is cleaned."""
    for number, raw in enumerate(_split(filter(None, _decoded_chunks(path, None)), path), 1):
        text = (raw or "").removeprefix("\ufeff") if number == 1 else raw or ""
        require(not BAD_BYTES.search(text), f"{path}: line {number} is not valid UTF-8; save the file in that encoding")
        if text := text.rstrip(" \t\r"):
            yield number, text


def stream_versions(path: str | Path, role: Role, encoding: str | None = None) -> Sequence[Iterable[str]]:
    """The segments of each translator or system that a test set holds in this role, or a plain file's lines."""
    content = _content(path, encoding)
    if isinstance(content, MarkedUp):
        return content.texts(role, display_name(path))
    return [(check_line(line, path) for line in _numbered(_split(content, path)) if line is not None)]


def read_versions(path: str | Path, role: Role, encoding: str | None = None) -> list[list[str]]:
    return list(map(list, stream_versions(path, role, encoding)))


def lines_and_pauses(path: str | Path, encoding: str | None) -> Iterator[Line | None]:
    """With None wherever a terminal or pipe has nothing more for now."""
    content = _content(path, encoding)
    if not isinstance(content, MarkedUp):
        yield from _numbered(_split(content, path))
        return
    name = display_name(path)
    first, *others = content.texts("source", name)
    require(not others, f"{name} holds {1 + len(others)} versions of its text, where one is needed")
    yield from (line and replace(line, is_of_test_set=True) for line in _numbered(iter(first)))


def _content(path: str | Path, encoding: str | None) -> MarkedUp | Iterator[str | None]:
    """A test set, which is read whole, or the chunks of plain text."""
    chunks, head, verdict = _decoded_chunks(path, encoding), "", None
    for chunk in chunks:
        if chunk is None and head.isspace():  # a blank line that was typed is waiting for its answer
            return chain([head, None], chunks)
        head += chunk or ""
        if (verdict := is_marked_up(head, is_whole=False)) is not None:
            break
    if not (is_marked_up(head, is_whole=True) if verdict is None else verdict):
        return chain([head], chunks)
    return parse_markup(checked_whole(display_name(path), head + "".join(filter(None, chunks))), display_name(path))


def _numbered(lines: Iterator[str | None]) -> Iterator[Line | None]:
    number = 0
    for raw in lines:
        if raw is None:
            yield None
            continue
        number += 1
        yield Line(number, clean(raw[:MAX_LINE_CHARACTERS]), _fault(raw), "\0" in raw)


def _fault(raw: str) -> Fault | None:
    if BAD_BYTES.search(raw) or "\0" in raw:
        return "undecodable"
    return "too_long" if len(raw) > MAX_LINE_CHARACTERS else None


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


@contextmanager
def opened(path: str | Path) -> Iterator[tuple[Any, Any]]:
    """A file or standard input, and its content without any compression."""
    from xopen import xopen

    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if str(path) == STDIN else stack.enter_context(open(path, "rb"))
            stream = stack.enter_context(io.BufferedReader(_Unclosed(raw)))
            yield raw, stack.enter_context(xopen(stream, "rb", threads=0)) if stream.peek(1) else io.BytesIO()
    except HeaddivError:
        raise
    except Exception as error:  # each compression's library has errors of its own
        reason = getattr(error, "strerror", None) or first_line(error)
        raise HeaddivError(f"cannot read {display_name(path)}: {reason}") from error


def _decoded_chunks(path: str | Path, encoding: str | None, likely: Sequence[str] = ()) -> Iterator[str | None]:
    """The file's text in pieces, with None wherever a terminal or pipe has nothing more for now."""
    with opened(path) as (raw, stream):
        for text in decoded_chunks(
            display_name(path), iter(partial(stream.read1, _CHUNK_BYTES), b""), encoding, likely
        ):
            yield text
            if _is_idle(raw):
                yield None


class _Unclosed(io.RawIOBase):
    """Gives any binary stream `peek`, without waiting for a full buffer or closing the stream."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._stream.readinto1(buffer)


def _is_idle(stream: Any) -> bool:
    if stream.isatty():
        return True
    if stream.seekable() or os.name == "nt":
        return False
    return not select.select([stream], [], [], _PIPE_PATIENCE_SECONDS)[0]
