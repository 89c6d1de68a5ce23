"""An output folder that one job owns at a time, and that only the same job may resume."""

import fcntl
import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._errors import HeaddivError, require
from .migrations import upgraded
from .output import PARTIAL_SUFFIX, read_versioned_json, remove, reporting, write_json

logger = logging.getLogger("headdiv_fairseq")

LOCK = ".lock"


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
def holding_folder(folder: Path) -> Iterator[None]:
    """While one of its files is read and written again. It waits for any other run, and leaves no file of its own."""
    with reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def owning(folder: Path, shared: bool = False) -> Iterator[None]:
    require(folder.is_dir() or not folder.exists(), f"--out {folder} is a file, not a folder")
    with locked(folder / LOCK, f"another run is at work in {folder}", shared):
        yield


def start_or_resume(
    path: Path,
    version: int,
    settings: dict[str, Any],
    asked_precision: str | None = None,
    among_other_files: bool = False,
    advice: str = "name a new --out",
) -> dict[str, Any]:
    """Record the settings of a new folder, or check them against an earlier run's. Returns the record."""
    settings = json.loads(json.dumps(settings))
    if not path.exists():
        foreign = [name for name in os.listdir(path.parent) if not name.startswith(".")]
        require(among_other_files or not foreign, f"--out {path.parent} holds other files; name a new or empty folder")
        write_json(path, {"format_version": version, "settings": settings})
    record = read_versioned_json(path, version)
    require(isinstance(record.get("settings"), dict), f"{path} is damaged: it lacks its settings")
    earlier = upgraded(record["settings"], settings, asked_precision)
    for name, value in settings.items():
        require(
            earlier.get(name) == value,
            f"{path.parent} was started with a different {name.removesuffix('_sha256')} "
            f"({_brief(earlier.get(name))}, now {_brief(value)}): restore it, or {advice}",
        )
    return record


def stored_settings(path: Path, version: int) -> dict[str, Any]:
    """Those of an earlier run, if there was one."""
    settings = (read_unless_damaged(path, version) or {}).get("settings")
    return settings if isinstance(settings, dict) else {}


def record_versions(path: Path, version: int, current: dict[str, int], keeps_work: bool) -> dict[str, Any]:
    """Before work is done with the `current` versions of its methods. Returns the folder's record."""
    record = read_versioned_json(path, version)
    recorded, earlier = record.get("versions", {}), record.get("earlier_versions", {})
    is_sound = isinstance(recorded, dict) and isinstance(earlier, dict)
    require(is_sound and all(isinstance(each, list) for each in earlier.values()), f"{path} has damaged versions")
    changed = changed_versions(recorded, current) if keeps_work else {}
    if changed:
        announce_versions(changed)
    updated = {name: value for name, value in record.items() if name != "earlier_versions"} | {"versions": current}
    if keeps_work and (earlier or changed):
        updated["earlier_versions"] = earlier | {
            name: [*earlier.get(name, []), old] for name, (old, _) in changed.items()
        }
    if updated != record:
        write_json(path, updated)
    return updated


def changed_versions(recorded: dict[str, int], current: dict[str, int]) -> dict[str, tuple[int, int]]:
    """(then, now) by name. An absent version is 1."""
    pairs = {name: (recorded.get(name, 1), current.get(name, 1)) for name in recorded | current}
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


def announce_versions(changed: dict[str, tuple[int, int]]) -> None:
    names = ", ".join(f"{name} (version {old}, now {new})" for name, (old, new) in changed.items())
    logger.warning(f"changed since this folder was started: {names}; finished work is kept, and the rest uses the new")


def read_unless_damaged(path: Path, version: int) -> dict[str, Any] | None:
    """For one of our JSON files that can be made again. One from a later release is still refused."""
    try:
        is_ours = isinstance(json.loads(path.read_bytes())["format_version"], int)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, RecursionError):
        return None
    return read_versioned_json(path, version) if is_ours else None


def remove_partial_files(folder: Path, in_use: Iterable[str] = ()) -> None:
    """What a killed run left half written."""
    for path in set(folder.rglob(f".*{PARTIAL_SUFFIX}")) - {Path(os.path.dirname(each)) for each in in_use}:
        remove(path)


def _brief(value: object) -> str:
    """A commit stays whole, so that it can be passed to --revision."""
    return str(value) if len(str(value)) <= 40 else f"{str(value)[:12]}..."
