"""What a back-translation is, and where its files lie."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._loading.folders import ModelFolder
from .._options.decoding import Decoding
from .._options.running import Resources
from .._runs.output import write_lines
from .._runs.workdir import hash_files
from .._translation.lexicon import Lexicon
from .pairs import PairRules

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Job:
    """All that a worker needs. It travels to other processes and machines, so its paths are absolute."""

    out: Path
    model: ModelFolder
    options: Decoding
    resources: Resources
    rules: PairRules
    pre_encoded: bool
    shard_size: int
    model_sha256: str | None  # None for a name on the hub, whose commit is in the model's settings
    lexicon: Lexicon = Lexicon()

    @property
    def manifest(self) -> Path:
        return self.out / "manifest.json"

    @property
    def shards(self) -> Path:
        return self.out / "shards"

    @property
    def plan(self) -> Path:
        """Written after the last shard's input."""
        return self.shards / "plan.json"

    @property
    def languages(self) -> tuple[str, str]:
        """Of the corpus, which runs against the reverse model."""
        return self.model.settings.target_lang or "tgt", self.model.settings.source_lang or "src"

    @property
    def corpus(self) -> list[Path]:
        """The sources, the targets, and each pair's input line."""
        return [self.out / f"train.{suffix}" for suffix in (*self.languages, "lines")]

    @property
    def dropped(self) -> Path:
        return self.out / "dropped.tsv"

    @property
    def binarized(self) -> Path:
        return self.out / "binarized.json"

    def shard_input(self, shard: int) -> Path:
        """Rows of [line number, text, reason to drop it or null]."""
        return self.shards / f"{shard:06d}.input"

    def shard_output(self, shard: int) -> Path:
        """Rows of [line number, target, reason to drop it or null, sources, reasons for dropped pairs]."""
        return self.shards / f"{shard:06d}.output"


def write_rows(path: Path, rows: Iterable[list[Any]]) -> int:
    checksum_path(path).unlink(missing_ok=True)
    count = write_lines(path, (json.dumps(row, ensure_ascii=False) for row in rows))
    write_lines(checksum_path(path), [hash_files([path])])
    return count


def checksum_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def read_rows(path: Path) -> Iterator[list[Any]]:
    with open(path, "rb") as stream:
        yield from map(json.loads, stream)
