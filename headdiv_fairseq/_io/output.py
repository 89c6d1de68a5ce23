"""Files and folders that appear whole or not at all."""

import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from .._errors import HeaddivError, first_line, require

PARTIAL_SUFFIX = ".partial"


@contextmanager
def whole_path(path: str | Path) -> Iterator[Path]:
    """A scratch path for a file or folder, which becomes `path` only if the block succeeds."""
    final = Path(os.path.realpath(path))
    scratch = final.with_name(f".{final.name[:100]}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with _reporting(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            os.replace(scratch, final)
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


@contextmanager
def whole_file(path: str | Path, binary: bool = False) -> Iterator[IO[Any]]:
    options: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": "\n"}
    if os.path.exists(path) and not os.path.isfile(path):
        # A device or a pipe must be written to, never replaced.
        with _reporting(path), open(path, **options) as stream:
            yield stream
        return
    with whole_path(path) as scratch, open(scratch, **options) as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def file_or_stdout(path: str | Path | None) -> Iterator[IO[str]]:
    if path is None or str(path) == "-":
        yield sys.stdout
    else:
        with whole_file(path) as stream:
            yield stream


def write_lines(path: str | Path, lines: Iterable[str]) -> int:
    """Returns their number."""
    count = 0
    with whole_file(path) as stream:
        for line in lines:
            stream.write(line + "\n")
            count += 1
    return count


def write_json(path: str | Path, value: Any) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=2)])


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    """One of our own JSON files, refused if a later release wrote it."""
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise HeaddivError(f"{path} is not valid JSON: {first_line(error)}") from error
    version = value.get("format_version") if isinstance(value, dict) else None
    require(isinstance(version, int), f"{path} needs a format_version that is a whole number")
    require(
        value["format_version"] <= newest,
        f"{path} has format version {version}, and this release reads up to {newest}: upgrade headdiv-fairseq",
    )
    return dict(value)


@contextmanager
def _reporting(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise HeaddivError(f"cannot write {path}: {error.strerror or first_line(error)}") from error
