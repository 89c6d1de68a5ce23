"""Follow each row of a text file, CSV, TSV, JSON or JSONL with paraphrases of it, made by a round trip."""

import logging
import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from itertools import chain, islice
from typing import IO

from .._errors import require
from .._io.characters import printable
from .._io.datasets import open_dataset
from .._io.lines import STDIN, Line
from .._io.output import file_or_stdout, refuse_overwriting
from .._loading.folders import ModelFolder
from .._options.decoding import SearchOptions
from .._options.running import ModelSettings
from .._options.writing import Paraphrasing
from .._reports.terminal import progress_bar
from . import arguments

EXAMPLES = (
    "headdiv paraphrase train.csv --column text --model google-t5/t5-small --source-lang en --via de "
    "--back-model google/flan-t5-base -m 4 -o more.csv",
    "headdiv paraphrase lines.txt --model my-multilingual-model --source-lang en --via fr --min-similarity 0.8",
)

_CHECKED_FIRST = 1000  # rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="plain lines, or a table (default: standard input)")
    parser.add_argument(
        "--column",
        type=arguments.typed_text,
        help="the name of the text's column or key, or the column's number from 1",
    )
    parser.add_argument(
        "--delimiter", type=_delimiter, metavar="CHAR", help="between a table's cells, such as ';' or tab"
    )
    parser.add_argument(
        "--header",
        action=BooleanOptionalAction,
        help="whether a row names the table's columns (default: yes, unless --column is a number)",
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="written whole or not at all (default: standard output)")
    arguments.add_encoding(parser)
    group = arguments.add_options(
        parser.add_argument_group(Paraphrasing.title), Paraphrasing, but=SearchOptions.defaults()
    )
    group.add_argument("--back-model", metavar="MODEL", help="for the way back, unless --model goes both ways")
    arguments.add_model(parser)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options, resources = Paraphrasing.among(vars(args)), arguments.resources(args)
    require(not (args.via and args.target_lang), "--via and --target-lang name the same language: give one of them")
    args.target_lang = args.via or args.target_lang
    folders = [arguments.model_folder(args)]
    if args.back_model is not None:
        folders.append(ModelFolder.find(args.back_model, ModelSettings()))
    refuse_overwriting([args.output or "-"], [args.file, *(path for folder in folders for path in folder.files())])
    dataset = open_dataset(args.file, args.column, args.output, args.encoding, args.delimiter, args.header)
    rows = dataset.rows()
    rows = chain(list(islice(rows, _CHECKED_FIRST)), rows)  # a bad file is refused before the models load
    with file_or_stdout(args.output) as output:
        import torch

        from .._jobs.paraphrase import ROWS_AT_ONCE, Paraphraser, directions
        from .._loading.load import load_weights

        if resources.threads:
            torch.set_num_threads(resources.threads)
        out, *back = (load_weights(folder, resources) for folder in folders)
        paraphraser = Paraphraser(*directions(out, next(iter(back), None), None, options), options)
        _write(output, dataset.head)
        with progress_bar("rows", hidden=output.isatty()) as progress:
            while window := list(islice(rows, ROWS_AT_ONCE)):
                made = paraphraser.paraphrase([Line(row.line, row.text) for row in window])
                for row, own in zip(window, made, strict=True):
                    _write(output, row.written + "".join(row.with_text(each.text) for each in own))
                output.flush()
                progress.update(len(window))
        _write(output, dataset.tail)
    paraphraser.log_report()
    for note in dataset.notes():
        logging.getLogger("headdiv_fairseq").info(note)


def _delimiter(typed: str) -> str:
    text = "\t" if typed.lower() in ("tab", r"\t") else arguments.typed_text(typed)
    if text != "\t" and (len(text) != 1 or text.isalnum() or text in '" ' or not text.isprintable()):
        raise ArgumentTypeError(f"must be tab or one sign such as ';', and not a space or a double quote: {text!r:.40}")
    return text


def _write(output: IO[str], text: str) -> None:
    """A file gets the cells as they are, but a terminal would obey their control characters."""
    output.write("\n".join(map(printable, re.split(r"\r\n?|\n", text))) if output.isatty() else text)
