"""A file's rows, each followed by its paraphrases, in pieces that a later run can go on from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from .._documents.datasets import Row
from .._formats.lines import Line, windows
from .._language.words import gist_of
from .._runs.unfinished import Work
from .._runs.workdir import hash_lines
from .._translation.versions import run_settings
from .report import Report
from .round_trip import ROWS_AT_ONCE, Paraphrase, Paraphraser


@dataclass(frozen=True)
class _Labelled(Line):
    label: str = ""


class _Owners:
    """The labels under which each wording stands. A row without a label contests nothing."""

    def __init__(self, wordings: Iterable[tuple[str, str]]) -> None:
        self._labels: dict[str, set[str]] = defaultdict(set)
        for text, label in wordings:
            if label:
                self._labels[gist_of(text)].add(label)

    def is_taken(self, line: Line, text: str) -> bool:
        assert isinstance(line, _Labelled)
        return bool(line.label and self._labels.get(gist_of(text), set()) - {line.label})


@dataclass(frozen=True)
class TableJob:
    """Both ways to run it yield the number of rows that each step finished."""

    paraphraser: Paraphraser
    work: Work
    write: Callable[[str], None]
    head: str
    added: Sequence[str]  # the fields of a paraphrase that become columns
    flags: dict[str, Any]  # those that decide how the file is read and written

    def run(self, rows: Iterator[Row]) -> Iterator[int]:
        yield from (len(own) for own, _ in self._resumed(rows))
        if not self.work.records:
            self.write(self.head)
        for window in windows(rows, ROWS_AT_ONCE):
            for row, made in zip(window, self.paraphraser.paraphrase(map(_line, window)), strict=True):
                self._write_row(row, made)
            yield self._keep(window)

    def run_labelled(self, rows: list[Row]) -> Iterator[int]:
        """Nothing is written until the end, since the last row's paraphrase may contest the first's."""
        job = replace(self, flags=self.flags | {"input_sha256": hash_lines(map(_key, rows))})
        rest, owners = iter(rows), _Owners((row.text, row.label) for row in rows)
        made: list[list[Paraphrase]] = []
        for window, state in job._resumed(rest):
            made += [[Paraphrase(**each) for each in own] for own in state["made"]]
            yield len(window)
        for window in windows(rest, ROWS_AT_ONCE):
            new = list(self.paraphraser.paraphrase(map(_line, window), owners.is_taken))
            made += new
            yield self._keep(window, made=[list(map(asdict, own)) for own in new])
        pairs = list(zip(rows, made, strict=True))
        owners = _Owners(chain.from_iterable(((each.text, row.label) for each in own) for row, own in pairs))
        self.write(self.head)
        for row, own in pairs:
            self._write_row(row, self._uncontested(_line(row), own, owners))

    def _uncontested(self, line: Line, made: list[Paraphrase], owners: _Owners) -> list[Paraphrase]:
        """Nothing tells which label is the right one, so each loses the wording."""
        report, wanted = self.paraphraser.report, self.paraphraser.options.m
        kept = []
        for each in made:
            if owners.is_taken(line, each.text):
                report.drop("the same as a paraphrase with another label", line, each.text)
            else:
                kept.append(each)
        report.count(line, len(made), wanted, times=-1)
        report.count(line, len(kept), wanted)
        return kept

    def _resumed(self, rows: Iterator[Row]) -> Iterator[tuple[list[Row], Any]]:
        paraphraser, others = self.paraphraser, self.flags | {"header": self.head}
        settings = partial(run_settings, paraphraser.jobs, [paraphraser.options], others)
        for window, state in self.work.resume(settings, rows, _key):
            paraphraser.report = Report(**state["report"])
            yield window, state

    def _keep(self, window: list[Row], **state: Any) -> int:
        self.work.keep(list(map(_key, window)), {"report": asdict(self.paraphraser.report), **state})
        return len(window)

    def _write_row(self, row: Row, made: list[Paraphrase]) -> None:
        new = (row.with_text(each.text, *(getattr(each, name) for name in self.added)) for each in made)
        self.write(row.written + "".join(new))


def _line(row: Row) -> Line:
    return _Labelled(row.line, row.text, label=row.label)


def _key(row: Row) -> str:
    return row.written
