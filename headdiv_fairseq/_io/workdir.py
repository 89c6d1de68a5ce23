"""An output folder that one job owns at a time, and that only the same job may resume."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._errors import HeaddivError, require
from .output import PARTIAL_SUFFIX, read_versioned_json, remove, write_json

_LOCK = ".lock"


def hash_files(paths: Iterable[str | Path]) -> str:
    """SHA-256 of the files, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with open(path, "rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def hash_lines(lines: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line.encode(errors="surrogatepass") + b"\n")
    return digest.hexdigest()


@contextmanager
def locked(path: Path, busy: str, shared: bool = False, wait: bool = False) -> Iterator[None]:
    """The system releases the lock when its process dies, so no lock is ever stale."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a+") as stream:
        try:
            fcntl.flock(stream, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise HeaddivError(busy) from None
        yield


@contextmanager
def owning(folder: Path, shared: bool = False) -> Iterator[None]:
    require(folder.is_dir() or not folder.exists(), f"--out {folder} is a file, not a folder")
    with locked(folder / _LOCK, f"another run is at work in {folder}", shared):
        yield


def start_or_resume(
    path: Path,
    version: int,
    settings: dict[str, Any],
    defaults: dict[str, Any] | None = None,
    among_other_files: bool = False,
) -> dict[str, Any]:
    """Record the settings of a new folder, or check them against an earlier run's. Returns the record.

    A setting that the folder lacks is newer than the folder, and was therefore at its value in `defaults`.
    """
    settings = json.loads(json.dumps(settings))
    if not path.exists():
        foreign = [name for name in os.listdir(path.parent) if not name.startswith(".")]
        require(among_other_files or not foreign, f"--out {path.parent} holds other files; name a new or empty folder")
        write_json(path, {"format_version": version, "settings": settings})
    record = read_versioned_json(path, version)
    require(isinstance(record.get("settings"), dict), f"{path} is damaged: it lacks its settings")
    earlier = json.loads(json.dumps(defaults or {})) | record["settings"]
    for name, value in settings.items():
        require(
            earlier.get(name) == value,
            f"{path.parent} was started with a different {name.removesuffix('_sha256')} "
            f"({_brief(earlier.get(name))}, now {_brief(value)}): restore it, or name a new --out",
        )
    return record


def remove_partial_files(folder: Path) -> None:
    """What a killed run left half written."""
    for path in list(folder.rglob(f".*{PARTIAL_SUFFIX}")):
        remove(path)


def _brief(value: object) -> str:
    return str(value) if len(str(value)) <= 20 else f"{str(value)[:12]}..."
