"""Follow each row of a text file, CSV, TSV, JSON or JSONL with paraphrases of it, made by a round trip."""

import logging
import os
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import chain, islice

from .._documents.datasets import open_dataset
from .._errors import require
from .._formats.lines import STDIN
from .._formats.pipes import can_be_read_twice
from .._loading.folders import ModelFolder, way_back
from .._loading.load import load_weights
from .._options.decoding import SearchOptions
from .._options.files import FileOptions
from .._options.running import ModelSettings
from .._options.wording import Terminology
from .._options.writing import Paraphrasing
from .._reports.terminal import progress_bar, write_safely
from .._runs.migrations import former_defaults
from .._runs.unfinished import check_output, resumable, resumed_settings
from . import arguments, files

EXAMPLES = (
    "headdiv paraphrase train.csv --column text --source-lang en --via de -m 4 -o more.csv",
    "headdiv paraphrase lines.txt --model my-multilingual-model --source-lang en --via fr --min-similarity 0.8",
)

_CHECKED_FIRST = 1000  # rows
_TABLE_FLAGS = ("column", "label_column", "delimiter", "header", "scores", "as_lines")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="plain lines, or a table (default: standard input)")
    arguments.add_options(parser, FileOptions, but=("input_format", "paragraphs", "keys", "skip_keys"))
    parser.add_argument("-o", "--output", metavar="FILE", help="written whole or not at all (default: standard output)")
    files.add_resume(parser)
    parser.add_argument(
        "--label-column",
        type=arguments.typed_text,
        metavar="COLUMN",
        help="drop a wording that a row or a paraphrase with another label has too",
    )
    parser.add_argument("--scores", action="store_true", help="add each paraphrase's pivot and scores as columns")
    group = arguments.add_options(
        parser.add_argument_group(Paraphrasing.title), Paraphrasing, but=SearchOptions.defaults()
    )
    group.add_argument(
        "--no-check-meaning",
        dest="check_meaning",
        action="store_const",
        const=False,
        help="keep paraphrases that may say something else",
    )
    parser.set_defaults(check_meaning=None)  # so that work which is resumed can keep its own default
    group.add_argument("--back-model", metavar="MODEL", help="for the way back, unless --model goes both ways")
    arguments.add_wording(parser, Terminology)
    arguments.add_model(parser, chooses=True)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    reading = FileOptions.among(vars(args))
    args.delimiter = reading.delimiter
    stored = resumed_settings(args.output, args.resume)
    arguments.default_precision(args, True, stored)
    former = {"check_meaning": True} | former_defaults(stored)
    vars(args).update({name: value for name, value in former.items() if getattr(args, name) is None})
    options, resources = Paraphrasing.among(vars(args)), arguments.resources(args)
    require(not (args.via and args.target_lang), "--via and --target-lang name the same language: give one of them")
    require(
        not os.path.isfile(options.check_meaning or ""),
        f"--check-meaning took {options.check_meaning} for its model: name the file before the flag",
    )
    args.target_lang = args.via or args.target_lang
    folders = [arguments.model_folder(args)]
    if args.back_model is not None:
        folders.append(ModelFolder.find(args.back_model, ModelSettings()))
    elif back := way_back(folders[0]):
        folders.append(back)
    check_output(
        args.output,
        args.resume,
        [args.file, *arguments.wording_files(args), *(path for folder in folders for path in folder.files())],
    )
    added = options.score_names if args.scores else []
    layout = (args.file, reading, args.output, args.label_column, added, folders[0].settings.source_lang)
    # A bad file is refused before the models load, and so is a bad start of a pipe.
    is_file = can_be_read_twice(args.file)
    total = sum(1 for _ in open_dataset(*layout).rows()) if is_file else None
    dataset = open_dataset(*layout)
    rows = dataset.rows()
    rows = chain(list(islice(rows, _CHECKED_FIRST)), rows)
    with resumable(args.output, args.resume) as work:
        from .._paraphrase.round_trip import Paraphraser, directions
        from .._paraphrase.table import TableJob

        out, second = arguments.open_weights(args), next((load_weights(each, resources) for each in folders[1:]), None)
        there, home = directions(out, second, None, options)
        paraphraser = Paraphraser(there, home, options, arguments.lexicon(args, there.known_languages))
        for each in paraphraser.jobs.values():
            each.keep_answers_in(work)
        flags = {Paraphrasing.flag(name): getattr(args, name) for name in _TABLE_FLAGS}
        job = TableJob(paraphraser, work, partial(write_safely, work.output), dataset.head, added, flags)
        with progress_bar("rows", total, hidden=work.output.isatty()) as progress:
            for count in job.run(rows) if args.label_column is None else job.run_labelled(list(rows)):
                progress.update(count)
        write_safely(work.output, dataset.tail)
    paraphraser.jobs[""].lexicon.log_closing_line()
    paraphraser.log_report()
    for note in dataset.notes():
        logging.getLogger("headdiv_fairseq").info(note)
