"""Give M translations of each line of plain text."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from .._errors import require
from .._io.lines import STDIN, Line, check_line, stream_lines, stream_windows
from .._io.output import file_or_stdout, refuse_overwriting
from .._options.running import CPU_MAX_TOKENS, TextOptions
from .._reports.terminal import progress_bar
from . import arguments, records

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    'echo "Ein Hund rennt über die Wiese." | headdiv translate',
    "headdiv translate news.en --model google-t5/t5-small --source-lang en --target-lang de -k 8",
    "headdiv translate input.de --model my-model -k 5 -m 10 --format jsonl -o output.jsonl",
    "headdiv translate input.de --model my-model --pick diverse",
    "headdiv translate page.html --model my-model --split-sentences --protect",
    "headdiv translate input.de --model my-model --method top-p=0.8",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="one sentence a line (default: standard input)")
    records.add_arguments(parser)
    arguments.add_methods(parser)
    arguments.add_model(parser)
    arguments.add_options(arguments.add_text(parser), TextOptions, but=("pre_encoded", "keep_tokenized"))
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options, resources = arguments.decoding(args), arguments.resources(args)
    refuse_overwriting(
        [args.output or "-"], [args.file, args.replace_unk or None, *arguments.model_folder(args).files()]
    )
    # A bad file is refused before the model loads. A terminal or pipe should find the model ready.
    if args.file != STDIN and (os.path.isfile(args.file) or not os.path.exists(args.file)):
        with closing(stream_windows(args.file, options.window(CPU_MAX_TOKENS), args.encoding)) as first:
            _checked(next(first, []), args)
    replacements = None if args.replace_unk is None else _read_replacements(args.replace_unk, args.encoding)
    text = TextOptions.among(vars(args) | {"replace_unk": replacements})
    with file_or_stdout(args.output) as output:
        model = arguments.open_model(args)

        from .._jobs.documents import Documents
        from .._jobs.pipeline import Pipeline

        pipeline = Pipeline(model, options, resources, text)
        documents = Documents(pipeline)
        typed = args.file == STDIN and sys.stdin.isatty()
        writer = records.Writer(output, args.format, options.outputs, typed)
        if typed:
            logger.info("type a sentence and press Enter; Ctrl-D ends")
        with progress_bar("lines", hidden=typed or output.isatty()) as progress:
            for window in stream_windows(args.file, pipeline.window, args.encoding):
                for record in documents.translate(_checked(window, args)):
                    writer.write(record)
                output.flush()
                progress.update(len(window))
    pipeline.decoder.closing_line()()


def _checked(window: list[Line], args: Namespace) -> list[Line]:
    for line in window:
        if line.fault != "too_long" or args.long_lines == "refuse":
            check_line(line, args.file)
    return window


def _read_replacements(path: str, encoding: str | None) -> dict[str, str]:
    replacements: dict[str, str] = {}
    for line in stream_lines(path, encoding) if path else ():
        words = check_line(line, path).split()
        require(len(words) != 1, f"{path}: line {line.number} must hold a source word and its translation")
        if words:
            replacements.setdefault(words[0], words[1])
    return replacements
