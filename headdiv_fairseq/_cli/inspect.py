"""Write a page or picture of each sentence's translations, drawn heads and attention heat maps."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import islice
from pathlib import Path

from .._errors import require
from .._formats.lines import STDIN, stream_text
from .._formats.structured import refuse_structured
from .._language.characters import clean
from .._options.decoding import Decoding
from .._options.running import TextOptions
from .._runs.output import refuse_overwriting
from . import arguments
from .files import add_as_lines

EXAMPLES = (
    "headdiv inspect examples/sentences.de --out heads.html",
    'headdiv inspect --sentence "Ein Hund rennt über die Wiese." --out heads.html --out heads.png',
)
_MOST_OUTPUTS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", help="one sentence a line (default: standard input)")
    parser.add_argument(
        "--sentence", action="append", type=arguments.typed_text, help="in place of a file; may be repeated"
    )
    parser.add_argument(
        "--out",
        action="append",
        type=arguments.path_ending(".html", ".png", ".svg", ".pdf"),
        metavar="FILE",
        help=".html, .png, .svg or .pdf; may be repeated; each sentence gets a picture (default: inspect.html)",
    )
    arguments.add_methods(parser)
    arguments.add_model(parser)
    add_as_lines(arguments.add_text(parser, writes_translations=False))
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = Decoding.among(vars(args)).filled()
    options.warn_of_idle_options()
    require(not (args.file and args.sentence), "--sentence cannot be combined with a file")
    require("noise" not in options.method, "--method noise acts after the search: it cannot be inspected")
    outputs = args.out or [Path("inspect.html")]
    inputs = [None if args.sentence else args.file or STDIN, *arguments.model_folder(args).files()]
    refuse_overwriting(outputs, inputs)
    most = _MOST_OUTPUTS // options.m
    texts = list(map(clean, args.sentence or islice(stream_text(args.file or STDIN, args.encoding), most + 1)))
    if not (args.sentence or args.as_lines):
        refuse_structured(texts, args.file or STDIN)
    require(any(texts), "there are no sentences to inspect")
    require(
        len(texts) <= most,
        f"a page holds at most {most} sentences with -m {options.m}; for a corpus, use headdiv analyze",
    )
    pictures = {path: _numbered(path, len(texts)) for path in outputs if path.suffix != ".html"}
    refuse_overwriting((each for paths in pictures.values() for each in paths), inputs)
    model = arguments.open_model(args)

    from .._reports.heads_page import write_html, write_picture
    from .._research.inspection import inspect
    from .._translation.engine.searcher import Searcher

    if model.heads is None and (options.k, options.variety, options.method) == (None, None, "heads"):
        options = replace(options, k=0)
    searcher = Searcher(model, options, TextOptions(args.pre_encoded), resources=arguments.resources(args))
    sentences = inspect(searcher, texts)
    for path in outputs:
        if path.suffix == ".html":
            write_html(path, sentences, searcher.decoder.k)
            continue
        for picture, sentence in zip(pictures[path], sentences, strict=True):
            if sentence.outputs:
                write_picture(picture, sentence)


def _numbered(path: Path, count: int) -> list[Path]:
    return [path] if count == 1 else [path.with_stem(f"{path.stem}-{number + 1}") for number in range(count)]
