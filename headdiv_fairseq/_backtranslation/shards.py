"""Split the input into shards, and translate one."""

import hashlib
import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from .._errors import HeaddivError, require
from .._formats.lines import Line, stream_lines, windows
from .._language.pieces import merge_pieces
from .._loading.llm.model import LlmModel
from .._loading.load import load_model
from .._options.running import TextOptions
from .._runs.output import write_json
from .._runs.workdir import locked, read_unless_damaged
from .._selection.results import Translations
from .._translation import job as translation
from .job import FORMAT_VERSION, Job, read_rows, write_rows

if TYPE_CHECKING:
    from .._loading.model import Model


def planned_sizes(job: Job) -> list[int] | None:
    """Each shard's number of lines, if the input has been split and the plan is sound."""
    sizes = (read_unless_damaged(job.plan, FORMAT_VERSION) or {}).get("lines")
    if not (sizes and isinstance(sizes, list)) or job.shard_input(len(sizes)).exists():
        return None
    *full, last = sizes
    fits = full == [job.shard_size] * len(full) and isinstance(last, int) and 0 < last <= job.shard_size
    return sizes if fits else None


def split_input(job: Job, path: str, encoding: str | None) -> list[int]:
    """Each shard's number of lines. Shard n holds the same input lines whatever is dropped from it."""
    sizes = []
    with closing(_screened(job, path, encoding)) as rows:
        for shard, first in enumerate(rows):
            sizes.append(write_rows(job.shard_input(shard), chain([first], islice(rows, job.shard_size - 1))))
    write_json(job.plan, {"format_version": FORMAT_VERSION, "lines": sizes})
    return sizes


def _screened(job: Job, path: str, encoding: str | None) -> Any:
    # The lines seen so far are kept on disk, so that memory does not grow with the corpus.
    store = job.shards / "seen.sqlite"
    job.shards.mkdir(exist_ok=True)
    store.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(store)) as seen:
            seen.executescript(
                "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; CREATE TABLE line(hash PRIMARY KEY) WITHOUT ROWID"
            )
            for line in stream_lines(path, encoding):
                reason: str | None = line.fault or (None if line.text else "blank")
                if reason is None and not job.rules.fits(_target(job, line.text)):
                    reason = "length"
                if reason is None and job.rules.drop_repeated:
                    digest = hashlib.blake2b(line.text.encode(), digest_size=16).digest()
                    reason = (
                        None if seen.execute("INSERT OR IGNORE INTO line VALUES (?)", [digest]).rowcount else "repeated"
                    )
                yield [line.number, "" if reason else line.text, reason]
    except sqlite3.Error as error:
        raise HeaddivError(f"cannot write {store}: {error}") from error
    finally:
        store.unlink(missing_ok=True)


def _target(job: Job, text: str) -> str:
    return merge_pieces(text.split()) if job.pre_encoded else text


def translation_for(job: Job, model: "Model | LlmModel", threads: int) -> translation.Job:
    resources = replace(job.resources, threads=threads, one_thread_a_batch=True)
    text = TextOptions(job.pre_encoded, long_lines="skip").verbatim()
    return translation.job_for(model, job.options, text, job.lexicon, resources, puts_doubted_last=False)


class Worker:
    """Translates shards with one model."""

    def __init__(self, job: Job, device: str, threads: int, model: "Model | LlmModel | None" = None) -> None:
        self.job = job
        if model is None:
            model = load_model(
                job.model, job.resources if job.model.served_name else replace(job.resources, device=device)
            )
            is_same = model.fingerprint().get("model_sha256") == job.model_sha256
            require(is_same, f"the model in {job.model.path} has changed since this job began: restore it")
        self.translation = translation_for(job, model, threads)
        self.pipeline = self.translation.pipeline

    def translate(self, shard: int, on_lines: Callable[[int], object] = int) -> None:
        job = self.job
        with locked(job.shard_input(shard).with_suffix(".lock"), "", wait=True):
            if not job.shard_output(shard).exists():
                write_rows(job.shard_output(shard), self._rows(shard, on_lines))

    def _rows(self, shard: int, on_lines: Callable[[int], object]) -> Iterator[list[Any]]:
        for window in windows(read_rows(self.job.shard_input(shard)), self.pipeline.window):
            records = self.pipeline.translate_lines(Line(number, text) for number, text, _ in window)
            for (number, _, reason), record in zip(window, records, strict=True):
                reason = reason or ("too_long" if record.status == "skipped" else None if record.checked() else "blank")
                yield [number, "", reason, [], []] if reason else self._row(record)
            on_lines(len(window))

    def _row(self, record: Translations) -> list[Any]:
        record.warn_of_faults()
        line, rules = record.line, self.job.rules
        target = _target(self.job, line.text)
        kept: list[str] = []
        faults = []
        for each in record:
            if fault := rules.fault(each.text, target, kept):
                faults.append(fault)
            else:
                kept.append(each.text)
        rng = random.Random(f"{self.job.options.seed} {line.number}")
        return [line.number, target, None, [rules.decorate(source, rng) for source in kept], faults]
