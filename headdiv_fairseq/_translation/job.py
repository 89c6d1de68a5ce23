"""A source of candidates with its pipeline, as a command or the Python API runs it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .._formats.lines import Line
from .._options.decoding import Choosing
from .._runs.unfinished import Settings
from .pipeline import Pipeline


@dataclass(frozen=True)
class Job:
    pipeline: Pipeline
    settings: Callable[[dict[str, Any]], Settings]  # with these others, all that a resumed run must share
    preflight: Callable[[Iterable[Line]], None]  # refuses a line that is too long, without translating any
    log_closing_line: Callable[[], None]

    @property
    def options(self) -> Choosing:
        return self.pipeline.options

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.pipeline.splitter.languages
