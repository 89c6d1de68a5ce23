"""Each run's similarity to its sources. It is stored apart from the runs, since it can be asked for later."""

from pathlib import Path

from ..._metrics.similarity import Similarity
from ..._runs.output import write_json
from ..._runs.workdir import hash_files, hash_lines, read_unless_damaged
from .runs import FORMAT_VERSION


class Meaning:
    def __init__(self, model: str, device: str, path: Path) -> None:
        self.model, self.path, self._similarity = model, path, Similarity(model, device)
        files = sorted(each for each in Path(model).rglob("*") if each.is_file())
        self._weights = hash_files(files) if files else model

    def of(self, sources: list[str], outputs: list[list[str]]) -> float | None:
        stored = (read_unless_damaged(self.path, FORMAT_VERSION) or {}).get("by_sha256")
        known = stored if isinstance(stored, dict) else {}
        key = hash_lines([self._weights, *sources, *(text for each in outputs for text in each)])
        if not isinstance(known.get(key), float):
            known[key] = self._similarity.mean(sources, outputs)
            write_json(self.path, {"format_version": FORMAT_VERSION, "by_sha256": known})
        return known[key]
