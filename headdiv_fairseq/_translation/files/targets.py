"""Which files a run reads, and where each one's translation goes."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..._documents import JSON_LINES, NAMES, PLAIN, check_output_name, format_of, idle_options
from ..._documents.lock import LOCK_NAME
from ..._documents.review import KINDS as TABLES
from ..._documents.review import review_kind
from ..._errors import FlagError, HeaddivError, require
from ..._formats.lines import STDIN, display_name
from ..._formats.pipes import can_be_read_twice
from ..._options.files import FileOptions
from ..._runs.output import format_suffix
from .replaced import TABLE_NAME
from .tables import bytes_at
from .task import LANGUAGE, FileTask, in_language

logger = logging.getLogger("headdiv_fairseq")

_MOST_NAMED = 5


@dataclass(frozen=True)
class Source:
    path: str
    name: str = ""  # inside the output folder, if there is one
    kind: str | None = None  # None for lines
    options: FileOptions = FileOptions()
    fault: HeaddivError | None = None  # why it cannot be translated


@dataclass(frozen=True)
class Target:
    source: Source
    output: str | None
    folder: str  # where its lock goes
    format: str  # the source's own, one of records, or that of a review table

    @property
    def is_document(self) -> bool:
        return self.format == self.source.kind or (self.source.kind in TABLES and self.format in TABLES)


def check_languages(task: FileTask, languages: Sequence[str | None]) -> None:
    """Several need a file each."""
    if len(languages) > 1:
        require(all(languages) and len(set(languages)) == len(languages), "--target-lang needs each language once")
        require(all(map(can_be_read_twice, task.inputs)), "--target-lang can name only one language for a pipe")
        for flag, path in (("-o", task.output or ""), ("--review", task.review), ("--apply", task.apply)):
            require(
                path is None or LANGUAGE in path, f"{flag} needs a name with {LANGUAGE} in it, for several languages"
            )


def find_sources(task: FileTask, languages: Sequence[str | None]) -> list[Source]:
    if not _goes_to_a_folder(task):
        kind = format_of(display_name(task.inputs[0]), task.reading, task.text)
        return [Source(task.inputs[0], "", kind, task.reading)]
    require(task.output not in (None, STDIN), "-o must name a folder, since there are several files to translate")
    require(STDIN not in task.inputs, "-o must name a file, for standard input")
    ours = (
        in_language(path, each)
        for path in (task.output, task.review, task.apply, *task.wording.memory_files)
        for each in languages
    )
    skipped = {
        os.path.realpath(path)
        for path in (*ours, task.wording.glossary, task.wording.ban_file)
        if isinstance(path, str)
    }
    files = [path for path in task.inputs if not os.path.isdir(path)]
    common = os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in files]) if files else ""
    named = {path: Path(os.path.relpath(path, common)).as_posix() for path in files}
    others = []
    for folder in filter(os.path.isdir, task.inputs):
        for path in _files_in(folder, skipped):
            if format_suffix(path) in NAMES or task.reading.input_format or task.reading.as_lines:
                named[path] = Path(os.path.relpath(path, folder)).as_posix()
            else:
                others.append(path)
    if others:
        listed = ", ".join(others[:_MOST_NAMED]) + (" and more" if len(others) > _MOST_NAMED else "")
        logger.info(f"passed over {len(others):,} of the files, whose formats are not translated: {listed}")
    require(named, f"{', '.join(task.inputs)} has no file in a format that is translated")
    sources = [_source(path, name, task) for path, name in named.items()]
    twice = [name for name, count in Counter(map(_output_name, sources)).items() if count > 1]
    require(not twice, f"two of the files would be written to {''.join(twice[:1])}: translate them apart")
    for option in task.reading.changed():
        if all(getattr(source.options, option.name) == option.default for source in sources):
            raise FlagError(f"{FileOptions.flag(option.name)} applies to none of these files")
    return sources


def check_review(review: str | None, output: str | None) -> None:
    if review is not None:
        review_kind(review)
        if os.path.realpath(review) == os.path.realpath(output or STDIN):
            raise FlagError("--review and -o name the same file")


def format_by_name(output: str | None, usual: str) -> str:
    """An output that is named as a table is the review table."""
    return suffix if (suffix := format_suffix(output)) in ("jsonl", *TABLES) else usual


def targets_of(task: FileTask, sources: Sequence[Source], language: str | None) -> list[Target]:
    output = in_language(task.output, language)
    check_review(task.review, task.output)
    if task.format not in (None, "jsonl") and sources[0].kind:
        raise FlagError(f"--format {task.format} is for lines, and {sources[0].path} keeps its format: add --as-lines")
    if sources[0].name:
        require(not os.path.isfile(str(output)), f"-o {output} is a file, and must name a folder")
        ending = f".{task.format}" if task.format else ""
        paths = (os.path.join(str(output), _output_name(source) + ending) for source in sources)
        return [
            Target(each, path, str(output), task.format or str(each.kind))
            for each, path in zip(sources, paths, strict=True)
        ]
    (source,) = sources
    is_spliced = task.keeps_lines or task.apply is not None
    usual = source.kind or (PLAIN if is_spliced else "text")
    keeps_its_format = task.apply is not None or (source.kind and format_suffix(source.path) in JSON_LINES)
    form = task.format or (usual if keeps_its_format else format_by_name(output, usual))
    target = Target(source, output, os.path.dirname(output or ""), form)
    if not task.format and (form == usual or target.is_document):
        check_output_name(source.kind, output)
    return [target]


def _goes_to_a_folder(task: FileTask) -> bool:
    output = task.output or ""
    if len(task.inputs) > 1 or os.path.isdir(task.inputs[0]) or os.path.isdir(output) or output.endswith(os.sep):
        return True
    return LANGUAGE in output and not format_suffix(output) and format_suffix(task.inputs[0]) in NAMES


def _files_in(folder: str, skipped: set[str]) -> Iterator[str]:
    """Without hidden ones, and without what a run has written."""
    for parent, folders, names in os.walk(folder):
        inner = (
            os.path.join(parent, name)
            for name in folders
            if not name.startswith(".") and not name.endswith(".unfinished")
        )
        kept = (path for path in inner if os.path.realpath(path) not in skipped and not Path(path, LOCK_NAME).exists())
        folders[:] = sorted(map(os.path.basename, kept))
        for name in sorted(name for name in names if not name.startswith(".") and name not in (LOCK_NAME, TABLE_NAME)):
            if os.path.realpath(path := os.path.join(parent, name)) not in skipped:
                yield path


def _source(path: str, name: str, task: FileTask) -> Source:
    """Each file takes those of the flags that fit its format."""
    reading = task.reading
    try:
        kind = format_of(path, FileOptions(reading.input_format, reading.as_lines), task.text) or PLAIN
    except FlagError:
        raise
    except HeaddivError as error:
        return Source(path, name, PLAIN, fault=error)
    idle = idle_options(kind, reading)
    if kind == "json" and reading.column and not bytes_at(path).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
        idle.append("column")  # a catalogue among tables
    defaults = {option: FileOptions.defaults()[option] for option in idle}
    return Source(path, name, kind, replace(reading, **defaults))


def _output_name(source: Source) -> str:
    """A template's translation is a catalogue."""
    return source.name.removesuffix("t") if source.name.endswith(".pot") else source.name
