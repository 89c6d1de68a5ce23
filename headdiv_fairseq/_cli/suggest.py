"""Suggest how a translation could go on from a prefix, each time with a different next word."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from .._language.characters import printable
from .._options.running import PROTECTING, TextOptions
from .._options.writing import Suggesting
from .._reports.terminal import with_doubts
from . import arguments

EXAMPLES = (
    'headdiv suggest "Ein Mann schläft in einem grünen Raum auf einem Sofa." --prefix "A man sleeps "',
    'headdiv suggest "Ein Koch schneidet Gemüse." --prefix "A chef is cut" --format json',
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sentence", metavar="SENTENCE", type=arguments.typed_text)
    parser.add_argument(
        "--prefix",
        default="",
        metavar="TEXT",
        type=arguments.typed_text,
        help="how the translation begins; its last word may be completed, unless a space follows it",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    arguments.add_options(parser.add_argument_group(Suggesting.title), Suggesting)
    arguments.add_options(parser.add_argument_group(TextOptions.title), TextOptions, PROTECTING)
    arguments.add_wording(parser)
    arguments.add_model(parser, chooses=True)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = Suggesting.among(vars(args))
    model = arguments.open_model(args)

    from .._translation.engine.suggest import Suggester

    found = Suggester(model, arguments.lexicon(args, model.known_languages), TextOptions.among(vars(args))).suggest(
        args.sentence, args.prefix, options
    )
    if args.format == "json":
        records = [asdict(each) | {"score": round(each.score, 4)} for each in found]
        print(json.dumps({"suggestions": records}, ensure_ascii=False, indent=2))
        return
    labels = [
        printable((each.next or "(end)") + (f" ({each.source_word})" if each.source_word else "")) for each in found
    ]
    width = max(map(len, labels), default=0)
    for each, label, text in zip(found, labels, with_doubts(found, sys.stdout), strict=True):
        print(f"{each.score:6.2f}  {label:<{width}}  {text}")
