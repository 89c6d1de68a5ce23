"""Answers that cost money or much time, each written down as it comes, so that no later run asks for it again."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from .output import reporting


class Journal:
    """One line for each: its key, a space and JSON. Without a path it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._writing = path, threading.Lock()
        self._places: dict[str, int] = {}  # of earlier runs' lines
        self.count, end = 0, 0
        if path is None or not path.exists():
            return
        with reporting(path), open(path, "r+b") as stream:
            for line in (line for line in stream if line.endswith(b"\n")):
                self._places[line.partition(b" ")[0].decode(errors="replace")] = end
                self.count, end = self.count + 1, end + len(line)
            stream.truncate(end)  # what a kill left half written

    @property
    def is_open(self) -> bool:
        return self._path is not None

    def get(self, key: str) -> Any:
        if self._path and key in self._places:
            with suppress(ValueError), open(self._path, "rb") as stream:
                stream.seek(self._places[key])
                return json.loads(stream.readline().partition(b" ")[2])
        return None

    def add(self, key: str, value: Any) -> None:
        with self._writing:
            if self._path:
                with reporting(self._path), open(self._path, "ab") as stream:
                    stream.write(f"{key} {json.dumps(value)}\n".encode())
                self.count += 1

    def close(self) -> None:
        """An answer may still come after the run has ended."""
        with self._writing:
            self._path = None
