"""Show where each head points after a target prefix, and the translation that copying it gives."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from .._io.characters import printable
from .._io.output import refuse_overwriting
from .._options.decoding import SearchOptions
from .._options.running import TextOptions
from .._reports.terminal import highlight
from . import arguments

EXAMPLES = (
    'headdiv steer "Ein Mann schläft in einem grünen Raum auf einem Sofa." --prefix "A man sleeps"',
    'headdiv steer "Ein Mann schläft in einem grünen Raum auf einem Sofa." --prefix "A man sleeps" --word auf',
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sentence", metavar="SENTENCE", type=arguments.typed_text)
    parser.add_argument(
        "--prefix", default="", metavar="TEXT", type=arguments.typed_text, help="how the translation begins"
    )
    parser.add_argument(
        "--word", type=arguments.typed_text, help="the source word to take next; WORD#2 is its second use"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--plot", type=arguments.path_ending(".png", ".svg", ".pdf"), metavar="FILE", help="this step's heat map"
    )
    arguments.add_model(parser)
    arguments.add_text(parser, reads_files=False)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = SearchOptions.among(vars(args))
    refuse_overwriting([args.plot], arguments.model_folder(args).files())
    model = arguments.open_model(args)

    from .._jobs.steer import steer

    steering = steer(model, args.sentence, args.prefix, args.word, options, TextOptions.among(vars(args)))
    found = steering.translations
    if args.plot:
        from .._reports.plots import plot_heads

        plot_heads(steering.weights, steering.words, args.plot)
    if args.format == "json":
        print(json.dumps({"heads": [asdict(each) for each in found]}, ensure_ascii=False, indent=2))
        return
    width = max(len(each.source_word) for each in found)
    for each, text in zip(found, highlight([each.translation for each in found], sys.stdout), strict=True):
        print(f"head {each.head:<2} {printable(each.source_word):<{width}}  {text}")
