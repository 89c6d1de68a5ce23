"""Files and folders that appear whole or not at all."""

import io
import json
import logging
import os
import shutil
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any

from .._errors import HeaddivError, first_line, require

PARTIAL_SUFFIX = ".partial"
COMPRESSED = (".gz", ".xz", ".bz2")
_MOST_LINKS = 40


def refuse_overwriting(outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that is one of the inputs, under any name. `-` is the standard stream; None is skipped."""
    read = {_identity(path, sys.stdin): path for path in inputs if path is not None}
    for output in outputs:
        if output is not None and (identity := _identity(output, sys.stdout)) and identity in read:
            source = "standard input" if str(read[identity]) == "-" else read[identity]
            target = "standard output" if str(output) == "-" else f"the output {output}"
            raise HeaddivError(f"{target} is the same file as {source}, which this command reads: name another")


@contextmanager
def whole_path(path: str | Path) -> Iterator[Path]:
    """A scratch path for a file or folder, which becomes `path` only if the block succeeds."""
    final = Path(os.path.realpath(path))
    scratch = final.with_name(f".{final.name[:100]}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with reporting(path):
            final.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            _inherit_permissions(scratch, final)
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
    """Text is compressed if the name ends in .gz, .xz or .bz2. With `binary`, bytes are written as they are."""
    with (_replacing if binary else whole_bytes)(path) as stream:
        if binary:
            yield stream
            return
        text = io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline="\n")  # a file's name may be any bytes
        try:
            yield text
        finally:
            text.detach()  # flushes, and leaves the closing to the block above


@contextmanager
def whole_bytes(path: str | Path) -> Iterator[IO[bytes]]:
    """They are compressed if the name ends in .gz, .xz or .bz2."""
    suffix = Path(path).suffix.lower()
    with (
        _replacing(path) as stream,
        _compressed(stream, suffix[1:]) if suffix in COMPRESSED else nullcontext(stream) as target,
    ):
        yield target


def write_bytes(path: str | Path, data: bytes) -> None:
    with whole_bytes(path) as stream:
        stream.write(data)


def keep_copy(path: str, lost: str) -> None:
    """Beside a file that is about to be replaced. lost: what the new one will not have."""
    old = Path(path)
    names = (old.with_name(f"{old.stem}.backup{number}{old.suffix}") for number in count(1))
    with reporting(copy := next(name for name in names if not name.exists())):
        shutil.copy2(old, copy)
    logging.getLogger("headdiv_fairseq").warning(f"{path} cannot keep {lost}, so it was copied to {copy} first")


def _compressed(stream: IO[bytes], kind: Any) -> Any:
    from xopen import xopen

    return xopen(stream, "wb", compresslevel=6, threads=0, format=kind)


def format_suffix(path: str | Path | None) -> str:
    """`md` for guide.MD.gz."""
    name = Path(str(path or "").lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED else name).suffix[1:]


def is_replaced(path: str | Path) -> bool:
    """A device, a pipe or an open descriptor is written to instead."""
    return _descriptor(path) is None and (os.path.isfile(path) or not os.path.exists(path))


@contextmanager
def _replacing(path: str | Path) -> Iterator[IO[bytes]]:
    if not is_replaced(path):
        descriptor = _descriptor(path)  # opening its file anew would erase it
        with (
            reporting(path),
            open(path if descriptor is None else descriptor, "wb", closefd=descriptor is None) as out,
        ):
            yield out
        return
    with whole_path(path) as scratch, open(scratch, "wb") as stream:
        _inherit_permissions(scratch, Path(path))  # before any private text is in it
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
    except (ValueError, RecursionError) as error:
        raise HeaddivError(f"{path} is not valid JSON: {first_line(error)}") from error
    version = value.get("format_version") if isinstance(value, dict) else None
    require(isinstance(version, int), f"{path} needs a format_version that is a whole number")
    require(
        value["format_version"] <= newest,
        f"{path} has format version {version}, and this release reads up to {newest}: upgrade headdiv-fairseq",
    )
    return dict(value)


def _identity(path: str | Path, standard: IO[str]) -> tuple[int, int] | None:
    """Of a regular file only: a terminal may well be both read and written."""
    try:
        status = os.fstat(standard.fileno()) if str(path) == "-" else os.stat(os.path.realpath(path))
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _descriptor(path: str | Path) -> int | None:
    """The N of a name that leads to /dev/fd/N, as /dev/stdout does."""
    folders = {os.path.realpath(each) for each in ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")}
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and len(name) < 10 and os.path.realpath(folder) in folders:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _inherit_permissions(new: Path, old: Path) -> None:
    if old.exists() and old.is_dir() == new.is_dir():
        with suppress(OSError):  # only a member may give a file to a group
            os.chown(new, -1, old.stat().st_gid)
        with suppress(OSError):  # some file systems have no modes
            shutil.copymode(old, new)


@contextmanager
def reporting(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise HeaddivError(f"cannot write {path}: {error.strerror or first_line(error)}") from error
