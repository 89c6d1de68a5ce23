"""`translate` for a file that keeps its format."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import IO

from .._documents import BINARY, PLAIN, TABLES, Document, Request, check_output_name, open_document
from .._documents.review import read_review, review_table, write_review
from .._errors import FlagError, require
from .._formats.archives import read_bytes
from .._formats.lines import Line, display_name
from .._language.identification import sure_language
from .._options.files import FileOptions
from .._options.running import TextOptions
from .._reports.terminal import progress_bar
from .._runs.output import ANY_BYTES, file_or_stdout, refuse_overwriting
from .._runs.unfinished import resumable
from .._translation.documents import apply_review, translate_texts
from .._translation.job import Job
from .._translation.record import Record
from . import files, records

logger = logging.getLogger("headdiv_fairseq")

# What a review's rows depend on, and what a document records.
_USED_BY_APPLY = "file output apply source_lang target_lang split_sentences protect protect_pattern".split()


def translate(args: Namespace, kind: str, text: TextOptions, start: Callable[[], Job]) -> None:
    """start: loads the model."""
    form = records.format_of(args, kind)
    if form in ("text", "nbest"):
        raise FlagError(f"--format {form} is for lines, and {args.file} keeps its format: add --as-lines")
    is_document = form == kind or (kind in TABLES and form in TABLES)
    # A broken file is refused before the model loads.
    document = _opened(args, kind, text, (args.source_lang, args.target_lang), is_document)
    with resumable(args.output, args.resume) as work:
        job = start()
        if job.languages != document.request.languages:
            document = open_document(kind, replace(document.request, languages=job.languages))
        with progress_bar("texts", len(document.texts)) as bar:
            translate_texts(document, job, work, {"--format": form, "--input-format": kind}, bar)
        results = [each.result for each in document.texts]
        if is_document:
            _write(work.output, document.written())
        elif form in TABLES:
            _write(work.output, review_table(results, form, job.options.outputs))
        else:
            for number, each in enumerate(document.texts, 1):
                work.output.write(
                    records.as_json(Record(Line(number, each.source), each.result), location=each.location)
                )
        if args.review:
            write_review(args.review, results, job.options.outputs)
    job.log_closing_line()
    best = [each.translations[0] for result in results for each in result.sentences]
    if not best:
        logger.info(f"{document.request.name} has nothing that lacks a translation")
    elif doubted := sum(bool(each.doubts) for each in best):
        advice = "; --review FILE lists them, with alternatives" * (not args.review and form == kind)
        logger.info(f"{doubted:,} of {len(best):,} sentences have doubts{advice}")


def apply(args: Namespace, kind: str | None, text: TextOptions) -> None:
    for name in (each for each, value in vars(args).items() if value != args.defaults(each)):
        if name not in (*_USED_BY_APPLY, *FileOptions.defaults()):
            logger.warning(f"{FileOptions.flag(name)} has no effect here: --apply translates nothing")
    refuse_overwriting([args.output or "-"], [args.file, args.apply])
    require(args.file != args.apply, "--apply needs the review table, and the file before it is the source")
    review = read_review(display_name(args.apply), read_bytes(args.apply), args.encoding)
    rows = [row for own in review.values() for row in own]
    languages = (
        args.source_lang or sure_language(" ".join(row.source for row in rows)),
        args.target_lang or sure_language(" ".join(row.translation for row in rows)),
    )
    document = _opened(args, kind or PLAIN, text, languages, True)
    apply_review(document, display_name(args.apply), review)
    with file_or_stdout(args.output) as output:
        _write(output, document.written())


def _opened(
    args: Namespace, kind: str, text: TextOptions, languages: tuple[str | None, str | None], is_written: bool
) -> Document:
    if is_written:
        check_output_name(kind, args.output)
        require(
            args.output or kind not in BINARY or not sys.stdout.isatty(), f"{kind.upper()} needs -o with a file's name"
        )
    request = Request(display_name(args.file), read_bytes(args.file), FileOptions.among(vars(args)), languages, text)
    return open_document(kind, request)


def _write(output: IO[str], data: bytes) -> None:
    files.write(output, data.decode(errors=ANY_BYTES))
