"""A stored run: its outputs as M plain lines a sentence, and their scores."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._runs.migrations import is_whole_run
from ..._runs.output import write_json, write_lines
from ..._runs.workdir import hash_lines, read_unless_damaged

FORMAT_VERSION = 1


@dataclass(frozen=True)
class StoredRun:
    stem: Path
    sentences: int
    m: int

    @property
    def paths(self) -> tuple[Path, Path]:
        return Path(f"{self.stem}.txt"), Path(f"{self.stem}.json")

    def write(self, outputs: list[list[str]], scores: dict[str, Any]) -> dict[str, Any]:
        """Returns the record. The scores go last, so they mark a finished run."""
        lines, record = [text for each in outputs for text in each], {"format_version": FORMAT_VERSION, **scores}
        record["sha256"] = _hash(lines, record)
        self.paths[1].unlink(missing_ok=True)
        write_lines(self.paths[0], lines)
        write_json(self.paths[1], record)
        return record

    def record(self) -> dict[str, Any] | None:
        """None unless both files are whole."""
        record = read_unless_damaged(self.paths[1], FORMAT_VERSION)
        try:
            *lines, rest = self._lines()
        except (FileNotFoundError, UnicodeError):
            return None
        if record is None or rest or len(lines) != self.sentences * self.m:
            return None
        if "sha256" in record:
            return record if record["sha256"] == _hash(lines, record) else None
        return record if is_whole_run(record, lines) else None

    def outputs(self) -> list[list[str]]:
        lines = self._lines()
        return [lines[start : start + self.m] for start in range(0, self.sentences * self.m, self.m)]

    def _lines(self) -> list[str]:
        """Not cleaned as users' text is, so that they score as they did when they were written."""
        return self.paths[0].read_bytes().decode().split("\n")


def _hash(lines: list[str], record: dict[str, Any]) -> str:
    return hash_lines([*lines, json.dumps({name: value for name, value in record.items() if name != "sha256"})])
