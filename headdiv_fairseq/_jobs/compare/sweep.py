"""Run and score each setting. A finished run is a pair of files, which a later call reuses."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..._io.lines import Line, read_lines
from ..._io.nbest import NBest
from ..._io.output import read_versioned_json, write_json, write_lines
from ..._loading.model import Model
from ..._metrics.bleu import SentenceBleu, Statistics
from ..._metrics.measures import measure
from ..._metrics.tradeoff import run_name
from ..._options.running import Resources, TextOptions
from ..pipeline import Pipeline
from .plan import Setting

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Corpus:
    name: str  # test or dev
    sources: list[str]
    references: list[list[str]]


@dataclass(frozen=True)
class Sweep:
    model: Model
    resources: Resources
    text: TextOptions
    bleu: SentenceBleu
    out: Path
    seeds: range

    def seeds_of(self, setting: Setting) -> range:
        return self.seeds if setting.is_random else self.seeds[:1]

    def run(self, corpus: Corpus, settings: list[Setting], on_done: Callable[[str], object]) -> None:
        pools: dict[object, list[Setting]] = {}  # settings that differ only in their weight share a decode
        for setting in settings:
            pools.setdefault(replace(setting.options, diversity=0), []).append(setting)
        for group in pools.values():
            for seed in self.seeds_of(group[0]):
                missing = [each for each in group if not self._path(corpus, each, seed, "json").exists()]
                if missing:
                    self._decode(corpus, missing, seed)
                for setting in group:
                    on_done(setting.label)

    def results(self, corpus: Corpus, setting: Setting) -> list[dict[str, Any]]:
        """The scores of each seed."""
        paths = (self._path(corpus, setting, seed, "json") for seed in self.seeds_of(setting))
        return [read_versioned_json(path, FORMAT_VERSION) for path in paths]

    def outputs(self, corpus: Corpus, setting: Setting) -> list[list[str]]:
        lines, m = read_lines(self._path(corpus, setting, self.seeds[0], "txt")), setting.options.m
        return [lines[start : start + m] for start in range(0, len(lines), m)]

    def measure(self, corpus: Corpus, outputs: list[list[str]], top_only: bool = False) -> dict[str, Any]:
        statistics = Statistics.of(self.bleu, outputs, corpus.references, top_only)
        return measure(NBest(outputs, corpus.sources), corpus.references, statistics)

    def _decode(self, corpus: Corpus, settings: list[Setting], seed: int) -> None:
        pipeline = Pipeline(self.model, replace(settings[0].options, seed=seed), self.resources, self.text)
        lines = [Line(number, text) for number, text in enumerate(corpus.sources, 1)]
        outputs: list[list[list[str]]] = [[] for _ in settings]
        seconds = [0.0] * len(settings)
        for start in range(0, len(lines), pipeline.window):
            began = time.perf_counter()
            sources = pipeline.encoder.encode(lines[start : start + pipeline.window])
            found = pipeline.find(sources)
            searching = time.perf_counter() - began
            for index, setting in enumerate(settings):
                began = time.perf_counter()
                records = pipeline.records(sources, found, setting.options)
                seconds[index] += searching + time.perf_counter() - began
                blank = [""] * setting.options.m
                outputs[index] += [[each.text for each in record.translations] or blank for record in records]
        for setting, texts, spent in zip(settings, outputs, seconds, strict=True):
            write_lines(self._path(corpus, setting, seed, "txt"), (text for each in texts for text in each))
            scores = {"format_version": FORMAT_VERSION, "seconds": spent, **self.measure(corpus, texts)}
            write_json(self._path(corpus, setting, seed, "json"), scores)

    def _path(self, corpus: Corpus, setting: Setting, seed: int, suffix: str) -> Path:
        return self.out / "runs" / corpus.name / f"{run_name(setting.label)}.seed{seed}.{suffix}"
