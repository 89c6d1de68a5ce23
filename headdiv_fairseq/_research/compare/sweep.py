"""Run and score each setting, reusing the runs that the folder holds."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._formats.lines import Line, windows
from ..._formats.nbest import fill_places
from ..._loading.model import Model
from ..._metrics.tradeoff import Run, run_name
from ..._options.running import Resources, TextOptions
from ..._runs.workdir import announce_versions, changed_versions
from ..._translation.engine.encoding import SourceEncoder
from ..._translation.engine.versions import versions
from ..._translation.pipeline import Pipeline
from ..._translation.records import Source
from .corpus import Corpus
from .plan import Setting
from .runs import StoredRun

logger = logging.getLogger("headdiv_fairseq")


@dataclass(frozen=True)
class Sweep:
    model: Model
    resources: Resources
    text: TextOptions
    out: Path
    seeds: range
    _encoded: dict[str, list[Source]] = field(default_factory=dict)  # by corpus

    def seeds_of(self, setting: Setting) -> range:
        return self.seeds if setting.is_random else self.seeds[:1]

    def stored(self, corpus: Corpus, setting: Setting, seed: int) -> StoredRun:
        stem = self.out / "runs" / corpus.name / f"{run_name(setting.label)}.seed{seed}"
        return StoredRun(stem, len(corpus.sources), setting.options.m)

    def survey(self, corpora: list[Corpus], settings: list[Setting]) -> list[StoredRun]:
        """The runs that are still to do. Says what is damaged, and which methods have changed since they ran."""
        pending = []
        changed: dict[str, tuple[int, int]] = {}
        for corpus, setting in ((corpus, setting) for corpus in corpora for setting in settings):
            current = versions(self.model, setting.options, self.text.pre_encoded)
            for run in (self.stored(corpus, setting, seed) for seed in self.seeds_of(setting)):
                if (record := run.record()) is None:
                    pending.append(run)
                else:
                    changed |= changed_versions(record.get("versions", {}), current)
        if damaged := [run.stem.name for run in pending if run.paths[1].exists()]:
            logger.warning(f"damaged runs are done again: {', '.join(damaged)}")
        if changed:
            announce_versions(changed)
        return pending

    def run(self, corpus: Corpus, settings: list[Setting]) -> Iterator[tuple[Setting, int, Run]]:
        """Each setting with each of its seeds."""
        pools: dict[object, list[Setting]] = {}
        for setting in settings:
            pools.setdefault(setting.search, []).append(setting)
        for group in pools.values():
            for seed in self.seeds_of(group[0]):
                records = [self.stored(corpus, each, seed).record() for each in group]
                missing = [each for each, record in zip(group, records, strict=True) if record is None]
                decoded = self._decode(corpus, missing, seed)
                for setting, record in zip(group, records, strict=True):
                    stored = self.stored(corpus, setting, seed)
                    if record is None:
                        yield setting, seed, self._store(corpus, setting, stored, *next(decoded))
                    else:
                        yield setting, seed, _reuse(corpus, stored, record)

    def _store(self, corpus: Corpus, setting: Setting, to: StoredRun, outputs: list[list[str]], seconds: float) -> Run:
        run, current = corpus.score(outputs), versions(self.model, setting.options, self.text.pre_encoded)
        return replace(run, scores=to.write(outputs, {"seconds": seconds, **run.scores, "versions": current}))

    def _decode(self, corpus: Corpus, settings: list[Setting], seed: int) -> Iterator[tuple[list[list[str]], float]]:
        """Each setting's outputs and seconds, from one search."""
        options = [replace(each.options, seed=seed) for each in settings]
        quiet = replace(self.model, warnings=[], moses_is_inferred=False)  # `_sources` has said it
        pipeline, encoded = Pipeline(quiet, options[0], self.resources, self.text), self._sources(corpus)
        outputs: list[list[list[str]]] = [[] for _ in settings]
        seconds = [0.0] * len(settings)
        for sources in windows(encoded, pipeline.window):
            began = time.perf_counter()
            found = pipeline.find(sources)
            searching = time.perf_counter() - began
            for index, each in enumerate(options):
                began = time.perf_counter()
                records = pipeline.records(found, each)
                seconds[index] += searching + time.perf_counter() - began
                texts = ([one.text.replace("\n", " ") for one in record.checked()] for record in records)
                outputs[index] += [fill_places(some, each.m) for some in texts]
        yield from zip(outputs, seconds, strict=True)

    def _sources(self, corpus: Corpus) -> list[Source]:
        if corpus.name not in self._encoded:
            encoder = SourceEncoder(self.model, self.text.pre_encoded, self.text.long_lines)
            sources = encoder.encode_all([Line(number, text) for number, text in enumerate(corpus.sources, 1)])
            for each in (each for each in sources if each.status):
                logger.warning(f"line {each.line.number} of the {corpus.name} set is too long, and was {each.status}")
            self._encoded[corpus.name] = sources
        return self._encoded[corpus.name]


def _reuse(corpus: Corpus, stored: StoredRun, record: dict[str, Any]) -> Run:
    """A run of 0.1.0 lacks some of today's measures, so it is scored again, in memory."""
    if "sha256" in record:
        return corpus.score(stored.outputs(), known=record)
    run = corpus.score(stored.outputs())
    return replace(run, scores=record | run.scores)
