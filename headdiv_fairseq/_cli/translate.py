"""Give M translations of each line of plain text."""

import json
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

from .._errors import require
from .._io.lines import STDIN, Line, check_line, stream_lines, stream_windows
from .._io.output import file_or_stdout
from .._options.heads import LONG_LINE_RULES
from .._options.methods import Decoding
from .._reports.terminal import highlight, progress_bar
from . import arguments

if TYPE_CHECKING:
    from .._jobs.pipeline import Record

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    'echo "Ein Hund rennt über die Wiese." | headdiv translate',
    "headdiv translate input.de --model my-model -k 5 -m 10 --format jsonl -o output.jsonl",
    "headdiv translate input.de --model my-model --pick diverse",
    "headdiv translate input.de --model my-model --method top-p=0.8",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STDIN, help="one sentence a line (default: standard input)")
    parser.add_argument("-o", "--output", metavar="FILE", help="written whole or not at all (default: standard output)")
    parser.add_argument("--format", choices=("text", "jsonl"), default="text", help="M lines, or one, for each line")
    arguments.add_methods(parser)
    arguments.add_model(parser)
    text = arguments.add_text(parser)
    text.add_argument("--long-lines", choices=LONG_LINE_RULES, default="refuse", help="beyond the model's limit")
    text.add_argument(
        "--replace-unk",
        nargs="?",
        const="",
        metavar="DICT",
        help="replace an unknown output word by the attended source word, or by its entry in DICT",
    )
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = arguments.from_args(Decoding, args)
    windows = (
        _checked(each, args) for each in stream_windows(args.file, options.window(args.max_tokens), args.encoding)
    )
    # A bad file is refused before the model loads. A terminal or pipe should find the model ready.
    first = (
        list(islice(windows, 1))
        if args.file != STDIN and (os.path.isfile(args.file) or not os.path.exists(args.file))
        else []
    )
    replacements = None if args.replace_unk is None else _read_replacements(args.replace_unk, args.encoding)
    with file_or_stdout(args.output) as output:
        model = arguments.load_model(args)

        from .._jobs.pipeline import Pipeline, TextOptions

        text = TextOptions(args.pre_encoded, args.keep_tokenized, args.long_lines, replacements)
        pipeline = Pipeline(model, options, arguments.resources(args), text)
        typed = args.file == STDIN and sys.stdin.isatty()
        if typed:
            logger.info("type a sentence and press Enter; Ctrl-D ends")
        with progress_bar("lines", hidden=typed or output.isatty()) as progress:
            for window in chain(first, windows):
                for record in pipeline.translate(window):
                    if record.source.status:
                        logger.warning(f"line {record.source.line.number} is too long, and was {record.source.status}")
                    if args.format == "jsonl":
                        output.write(_as_json(record))
                    else:
                        output.write(
                            _grouped(record, typed, output) if output.isatty() else _as_lines(record, options.outputs)
                        )
                output.flush()
                progress.update(len(window))
    pipeline.search.log_summary()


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


def _as_json(record: "Record") -> str:
    line, status = record.source.line, record.source.status
    translations = [{"text": each.text, "score": round(each.score, 4)} for each in record.translations]
    value = {"id": line.number - 1, "source": line.text, "translations": translations}
    return json.dumps(value | ({status: True} if status else {}), ensure_ascii=False) + "\n"


def _as_lines(record: "Record", count: int) -> str:
    return "".join(each.text + "\n" for each in record.translations) or "\n" * count


def _grouped(record: "Record", source_is_on_screen: bool, terminal: IO[str]) -> str:
    lines = [] if source_is_on_screen else [record.source.line.text]
    lines += [f"  {text}" for text in highlight([each.text for each in record.translations], terminal)]
    return "\n".join(lines) + "\n\n"
