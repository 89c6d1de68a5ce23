"""Give several good translations of each line of text."""

import logging
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from .._errors import HeaddivError
from .._formats.lines import STDIN, Line, check_line, lines_and_pauses, prompt_windows
from .._formats.paragraphs import paragraphs, running_on
from .._formats.structured import HEAD_LINES, refuse_structured
from .._options.decoding import Decoding
from .._options.running import TextOptions
from .._reports.terminal import progress_bar
from .._runs.migrations import former_defaults
from .._runs.unfinished import Work, check_output, resumable, resumed_settings
from . import arguments, files, records

if TYPE_CHECKING:
    from .._translation.pipeline import Pipeline

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    'echo "Ein Hund rennt über die Wiese." | headdiv translate',
    "headdiv translate news.en --model google-t5/t5-small --source-lang en --target-lang de",
    "headdiv translate input.de --model my-model -k 4 -m 10 -o output.jsonl",
)
# What --help shows. --help-all has the rest.
COMMON = "file output format resume model source_lang target_lang m variety fill k glossary precision device".split()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="lines of text (default: standard input)")
    records.add_arguments(parser)
    files.add_resume(parser)
    arguments.add_usual_methods(parser)
    arguments.add_wording(parser)
    arguments.add_model(parser)
    group = arguments.add_options(arguments.add_text(parser), TextOptions, but=("pre_encoded", "keep_tokenized"))
    group.add_argument("--paragraphs", action="store_true", help="join the lines between blank ones into one record")
    files.add_as_lines(group)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    stored = resumed_settings(args.output, args.resume)
    vars(args).update({name: value for name, value in former_defaults(stored).items() if _is_unnamed(args, name)})
    options, resources = Decoding.usual(arguments.named_options(args)), arguments.resources(args)
    options.warn_of_idle_options()
    check_output(
        args.output,
        args.resume,
        [args.file, args.replace_unk or None, *arguments.wording_files(args), *arguments.model_folder(args).files()],
    )
    text = arguments.text_options(args)
    # A bad file is refused before the model loads. A terminal or pipe should find the model ready.
    is_file = files.can_be_read_twice(args.file)
    total = sum(1 for _ in filter(None, _read(args, text))) if is_file else None
    with resumable(args.output, args.resume) as work, _naming_paragraphs() if args.paragraphs else nullcontext():
        model = arguments.open_model(args, stored=stored)

        from .._translation.engine.build import pipeline_for, preflight
        from .._translation.engine.searcher import Searcher
        from .._translation.engine.versions import run_settings

        searcher = Searcher(model, options, text, arguments.lexicon(args, model.known_languages), resources)
        pipeline = pipeline_for(searcher)
        if is_file and text.long_lines == "refuse":
            preflight(searcher, filter(None, _read(args, text)))
        typed = args.file == STDIN and sys.stdin.isatty()
        writer = records.Writer(work.output, records.format_of(args), options, typed)
        if typed:
            asked = "a paragraph and an empty line" if args.paragraphs else "a sentence and press Enter"
            logger.info(f"type {asked}; Ctrl-D ends")
        lines = _read(args, text)
        # Nobody waits for a file's next line, and batches that followed the pauses would differ from run to run.
        lines = filter(None, lines) if work.is_kept else lines
        others = {"--format": writer.format, "--paragraphs": args.paragraphs}
        settings = partial(run_settings, {"": searcher}, [options, text], others)
        done = sum(len(own) for own, _ in work.resume(settings, filter(None, lines), _key))
        with progress_bar("lines", total, done, hidden=typed or work.output.isatty()) as progress:
            for window in _windows(lines, pipeline.window):
                _write(window, pipeline, writer, work)
                progress.update(len(window.lines))
    searcher.decoder.closing_line()()
    writer.log_doubts()


def _is_unnamed(args: Namespace, name: str) -> bool:
    return getattr(args, name) is None or (name == "fill" and not (args.fill or args.at_most))


def _read(args: Namespace, text: TextOptions) -> Iterator[Line | None]:
    """The records to translate, with None for a pause."""
    lines = lines_and_pauses(args.file, args.encoding)
    head = next(prompt_windows(lines, HEAD_LINES), [])
    if not args.as_lines:
        refuse_structured((line.text for line in head), args.file)
    pause = [None] * (len(head) < HEAD_LINES and not files.can_be_read_twice(args.file))
    lines = chain(head, pause, lines)
    if args.paragraphs:
        return paragraphs(_checked(lines, args))
    return _checked(running_on(lines, text.splits(), text.protects()), args)


def _checked(lines: Iterable[Line | None], args: Namespace) -> Iterator[Line | None]:
    for line in lines:
        if line and (line.fault != "too_long" or args.long_lines == "refuse"):
            check_line(line, args.file)
        yield line


@dataclass(frozen=True)
class _Window:
    lines: list[Line]
    fault: HeaddivError | None  # of the input, which ends there


def _windows(lines: Iterable[Line | None], size: int) -> Iterator[_Window]:
    """The lines before a fault are still given."""
    faults: list[HeaddivError] = []

    def sound() -> Iterator[Line | None]:
        try:
            yield from lines
        except HeaddivError as error:
            faults.append(error)

    for window in prompt_windows(sound(), size):
        yield _Window(window, next(iter(faults), None))
    if faults:
        raise faults[0]


def _write(window: _Window, pipeline: "Pipeline", writer: records.Writer, work: Work) -> None:
    keys = []
    try:
        for line, record in zip(window.lines, pipeline.translate_lines(window.lines), strict=True):
            writer.write(record)
            keys.append(_key(line))
    finally:
        if keys:
            work.keep(keys, is_cut_short=bool(window.fault) or len(keys) < len(window.lines))


def _key(line: Line) -> str:
    return line.text


@contextmanager
def _naming_paragraphs() -> Iterator[None]:
    """The later layers call every record a line, and its number would lead to the wrong place in the file."""

    def rename(record: logging.LogRecord) -> bool:
        record.msg = re.sub(r"\bline(?=s? \d)", "paragraph", str(record.msg))
        return True

    logger.addFilter(rename)
    try:
        yield
    except HeaddivError as error:
        error.args = (re.sub(r"^line(?= \d)", "paragraph", str(error)),)
        raise
    finally:
        logger.removeFilter(rename)
