"""Write a page or picture of each sentence's translations, drawn heads and attention heat maps."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import islice
from pathlib import Path

from .._errors import require
from .._io.lines import STDIN, Line, clean, stream_text
from .._options.methods import Decoding
from . import arguments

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
        type=arguments.path_ending(".html", ".png", ".svg"),
        metavar="FILE",
        help=".html, .png or .svg; may be repeated; several sentences get numbered pictures (default: inspect.html)",
    )
    arguments.add_head_sampling(parser)
    arguments.add_model(parser)
    arguments.add_text(parser, writes_translations=False)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = arguments.from_args(Decoding, args)
    require(not (args.file and args.sentence), "give a file or --sentence, not both")
    most = _MOST_OUTPUTS // options.m
    texts = list(map(clean, args.sentence or islice(stream_text(args.file or STDIN, args.encoding), most + 1)))
    require(any(texts), "there are no sentences to inspect")
    require(
        len(texts) <= most,
        f"a page holds at most {most} sentences with -m {options.m}; for a corpus, use headdiv analyze",
    )
    model = arguments.load_model(args)

    from .._jobs.inspection import inspect
    from .._jobs.pipeline import Pipeline, TextOptions
    from .._reports.heads_page import write_html, write_picture

    if model.heads is None and options.k is None:
        options = replace(options, k=0)
    pipeline = Pipeline(model, options, arguments.resources(args), TextOptions(args.pre_encoded))
    sentences = inspect(pipeline, [Line(number, text) for number, text in enumerate(texts, 1)])
    for path in args.out or [Path("inspect.html")]:
        if path.suffix == ".html":
            write_html(path, sentences, pipeline.search.summary.k)
            continue
        for number, sentence in enumerate(sentences, 1):
            if sentence.outputs:
                write_picture(path if len(sentences) == 1 else path.with_stem(f"{path.stem}-{number}"), sentence)
