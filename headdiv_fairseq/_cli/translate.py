"""Give several good translations of each line of text, or translate a document in its own format."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from .._documents import check_output_name, format_of
from .._errors import HeaddivError
from .._formats.lines import STDIN, Line, check_line, display_name, lines_and_pauses, prompt_windows
from .._formats.paragraphs import paragraphs, running_on
from .._formats.structured import HEAD_LINES, refuse_structured
from .._language.identification import load_identifier_meanwhile
from .._options.decoding import Decoding
from .._options.files import FileOptions
from .._options.running import TextOptions
from .._reports.terminal import progress_bar
from .._runs.migrations import former_defaults
from .._runs.output import refuse_overwriting
from .._runs.unfinished import Work, check_output, resumable, resumed_settings
from .._selection.results import Translations
from . import arguments, files, records

if TYPE_CHECKING:
    from .._translation.job import Job

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    'echo "Ein Hund rennt über die Wiese." | headdiv translate',
    "headdiv translate news.en --source-lang en --target-lang de",
    "headdiv translate guide.md --source-lang en --target-lang de -o guide.de.md --review review.xlsx",
    "headdiv translate news.en --endpoint http://localhost:8000/v1 --model my-llm --source-lang en --target-lang de",
    "headdiv translate input.de --model my-model -k 4 -m 10 -o output.jsonl",
)
# What --help shows. --help-all has the rest.
COMMON = "file output review column format model source_lang target_lang m variety fill k glossary precision".split()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="lines of text, or a document (default: standard input)")
    records.add_arguments(parser)
    parser.add_argument(
        "--apply", metavar="FILE", help="write the translations of an edited review table; needs no model"
    )
    files.add_resume(parser)
    arguments.add_options(parser.add_argument_group(FileOptions.title), FileOptions)
    arguments.add_usual_methods(parser)
    arguments.add_wording(parser)
    arguments.add_model(parser, chooses=True)
    arguments.add_options(parser.add_argument_group(TextOptions.title), TextOptions)
    arguments.add_search(parser)
    arguments.add_compute(parser)
    parser.set_defaults(defaults=parser.get_default)


def run(args: Namespace) -> None:
    from . import documents

    stored = resumed_settings(args.output, args.resume)
    vars(args).update({name: value for name, value in former_defaults(stored).items() if _is_unnamed(args, name)})
    options, text = Decoding.usual(arguments.named_options(args)), arguments.text_options(args)
    kind = format_of(display_name(args.file), FileOptions.among(vars(args)), text)
    if args.apply is not None:
        return documents.apply(args, kind, text)
    options.warn_of_idle_options()
    arguments.default_precision(args, options.variety is not None, stored)
    inputs = [
        args.file,
        args.replace_unk or None,
        *arguments.wording_files(args),
        *arguments.model_folder(args).files(),
    ]
    check_output(args.output, args.resume, inputs)
    refuse_overwriting([args.review], inputs)
    start = partial(_job, args, options, text, stored)
    return documents.translate(args, kind, text, start) if kind else _translate_lines(args, text, start)


def _job(args: Namespace, options: Decoding, text: TextOptions, stored: dict[str, Any]) -> "Job":
    if options.has_doubts:
        load_identifier_meanwhile()
    model = arguments.open_any_model(args, stored=stored)

    from .._translation.job import job_for

    return job_for(model, options, text, arguments.lexicon(args, model.known_languages), arguments.resources(args))


def _translate_lines(args: Namespace, text: TextOptions, start: Callable[[], "Job"]) -> None:
    form = records.format_of(args)
    if form == "text" and not args.format:
        check_output_name(None, args.output)
    # A bad file is refused before the model loads. A terminal or pipe should find the model ready.
    is_file = files.can_be_read_twice(args.file)
    total = sum(1 for _ in filter(None, _read(args, text))) if is_file else None
    with resumable(args.output, args.resume) as work:
        job = start()
        work.is_costly = job.is_llm
        if is_file and text.long_lines == "refuse":
            job.preflight(filter(None, _read(args, text)))
        typed = args.file == STDIN and sys.stdin.isatty()
        writer = records.Writer(work.output, form, job.options, args.review, typed)
        if typed:
            asked = "a paragraph and an empty line" if args.paragraphs else "a sentence and press Enter"
            logger.info(f"type {asked}; Ctrl-D ends")
        lines = _read(args, text)
        # Nobody waits for a file's next line, and batches that followed the pauses would differ from run to run.
        lines = filter(None, lines) if work.is_kept else lines
        others = {"--format": form, "--paragraphs": args.paragraphs, "--review": bool(args.review) or None}
        done, before = 0, ""
        for own, state in work.resume(partial(job.settings, others), filter(None, lines), _key):
            done, before = done + len(own), _last_text(own, before)
            writer.results += map(Translations.restored, state or ())
        with progress_bar("lines", total, done, hidden=typed or work.output.isatty()) as progress:
            for window in _windows(lines, job.pipeline.window):
                _write(window, job, writer, work, before)
                before = _last_text(window.lines, before)
                progress.update(len(window.lines))
        writer.finish()
    job.log_closing_line()
    writer.log_doubts()


def _is_unnamed(args: Namespace, name: str) -> bool:
    return getattr(args, name) is None or name == "as_lines" or (name == "fill" and not (args.fill or args.at_most))


def _read(args: Namespace, text: TextOptions) -> Iterator[Line | None]:
    """The records to translate, with None for a pause."""
    lines = lines_and_pauses(args.file, args.encoding)
    head = next(prompt_windows(lines, HEAD_LINES), [])
    if not args.as_lines:
        refuse_structured((line.text for line in head), args.file, reads_documents=True)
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


def _write(window: _Window, job: "Job", writer: records.Writer, work: Work, before: str) -> None:
    keys, earlier = [], len(writer.results)
    try:
        for line, record in zip(window.lines, job.pipeline.translate_lines(window.lines, before), strict=True):
            writer.write(record)
            keys.append(_key(line))
    finally:
        if keys:
            state = [each.stored() for each in writer.results[earlier:]] or None
            is_cut_short = bool(window.fault) or len(keys) < len(window.lines)
            work.keep(keys, state, is_cut_short and not job.is_llm)  # an LLM's answers do not depend on a batch


def _last_text(lines: list[Line], otherwise: str) -> str:
    return next((line.text for line in reversed(lines) if line.text), otherwise)


def _key(line: Line) -> str:
    return line.text
