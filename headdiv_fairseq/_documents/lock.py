"""headdiv.lock: what each output of a folder was made from, in hashes, so that a run can tell what has changed."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from .._errors import HeaddivError
from .._runs.output import read_versioned_json, whole_file
from .._runs.workdir import holding_folder

LOCK_NAME = "headdiv.lock"
FORMAT_VERSION = 1
OUTDATED = "outdated"  # a state: by the machine, in place of a person's wording for an earlier source


@dataclass(frozen=True)
class LockedText:
    hash: str
    state: str
    applied: str = ""  # the hash of the review rows that it was written from


@dataclass(frozen=True)
class LockedSlot:
    place: str  # its key, or else the hash of the frame before it
    source: str
    output: str
    texts: tuple[LockedText, ...]

    def stored(self) -> str:
        texts = (":".join(filter(None, (text.hash, text.state, text.applied))) for text in self.texts)
        return " ".join([self.place, self.source, self.output, *texts])

    @classmethod
    def restored(cls, stored: str) -> "LockedSlot":
        place, source, output, *texts = stored.split()
        return cls(place, source, output, tuple(LockedText(*text.split(":")) for text in texts))


@dataclass(frozen=True)
class Recipe:
    """How the machine's texts are made. A hash that is None is not known."""

    model: str | None = None  # its name
    model_hash: str | None = None
    settings_hash: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None

    def differs_from(self, locked: "Recipe") -> bool:
        pairs = ((self.model_hash, locked.model_hash), (self.settings_hash, locked.settings_hash))
        return any(now is not None and now != then for now, then in pairs)


@dataclass(frozen=True)
class LockedFile:
    recipe: Recipe
    source: str  # the hash of the whole source file
    uncarried: str | None  # and of what an update cannot carry over from the output
    slots: list[LockedSlot] = field(default_factory=list)

    def stored(self) -> dict[str, Any]:
        values = vars(self.recipe) | {"source": self.source, "uncarried": self.uncarried}
        return {name: values[name] for name in sorted(values)} | {"texts": [slot.stored() for slot in self.slots]}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "LockedFile":
        recipe = Recipe(**{each.name: stored.get(each.name) for each in fields(Recipe)})
        return cls(recipe, stored["source"], stored.get("uncarried"), list(map(LockedSlot.restored, stored["texts"])))


class Locks:
    """The locks of a run, each read once."""

    def __init__(self) -> None:
        self._files: dict[Path, dict[str, Any]] = {}

    def find(self, output: str, folder: str) -> tuple[Path, str, LockedFile | None]:
        """The nearest lock that names this output, or else the one in this folder. With its name and entry there."""
        path = Path(os.path.abspath(output))
        for parent in path.parents:
            lock, name = parent / LOCK_NAME, path.relative_to(parent).as_posix()
            if lock not in self._files:
                self._files[lock] = _read(lock)
            if name in self._files[lock]:
                try:
                    return lock, name, LockedFile.restored(self._files[lock][name])
                except (AttributeError, KeyError, TypeError, ValueError):
                    raise _damaged(lock) from None
        return Path(os.path.abspath(folder), LOCK_NAME), path.relative_to(os.path.abspath(folder)).as_posix(), None

    @contextmanager
    def saving(self, lock: Path, entries: Mapping[str, LockedFile]) -> Iterator[None]:
        """It is replaced when the block ends. It is read again first, since another run may have added its own."""
        with holding_folder(lock.parent):
            files = self._files[lock] = _read(lock) | {name: entry.stored() for name, entry in entries.items()}
            with whole_file(lock) as stream:
                value = {"format_version": FORMAT_VERSION, "files": dict(sorted(files.items()))}
                stream.write(json.dumps(value, ensure_ascii=False, indent=1) + "\n")
                stream.flush()  # so that a full disk shows before any output is replaced
                yield


def _read(lock: Path) -> dict[str, Any]:
    if not lock.is_file():
        return {}
    if b"\n<<<<<<< " in lock.read_bytes():
        raise HeaddivError(f"{lock} has a merge conflict: resolve it as you resolve that of the translations")
    files = read_versioned_json(lock, FORMAT_VERSION).get("files")
    if not isinstance(files, dict):
        raise _damaged(lock)
    return files


def _damaged(lock: Path) -> HeaddivError:
    return HeaddivError(f"{lock} is damaged: restore it from version control, or delete it")
