"""Show where each head points after a target prefix, and the translation that copying it gives."""

import json
import logging
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from .._language.characters import printable
from .._options.decoding import SearchOptions
from .._options.running import PROTECTING, TextOptions
from .._reports.terminal import with_doubts
from .._runs.output import refuse_overwriting
from .._selection.translation import Translation
from . import arguments

if TYPE_CHECKING:
    from .._translation.engine.steer import SteeredTranslation

logger = logging.getLogger("headdiv_fairseq")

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
    arguments.add_options(arguments.add_text(parser, reads_files=False), TextOptions, PROTECTING)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options = SearchOptions.among(vars(args))
    refuse_overwriting([args.plot], arguments.model_folder(args).files())
    model = arguments.open_model(args)

    from .._translation.engine.steer import steer

    steering = steer(model, args.sentence, args.prefix, args.word, options, TextOptions.among(vars(args)))
    found = steering.translations
    if args.plot:
        from .._reports.plots import plot_heads

        plot_heads(steering.weights, steering.words, args.plot)
    if args.format == "json":
        heads = [asdict(each) | {"score": round(each.score, 4)} for each in found]
        print(json.dumps({"heads": heads}, ensure_ascii=False, indent=2))
        return
    by_text: dict[str, list[SteeredTranslation]] = {}
    for each in found:
        by_text.setdefault(each.translation, []).append(each)
    _print(list(by_text.values()) if sys.stdout.isatty() else [[each] for each in found])
    if 2 * len(by_text) <= len(found):
        logger.info("most heads lead to the same translation: headdiv suggest gives a different next word each time")


def _print(groups: list[list["SteeredTranslation"]]) -> None:
    heads = [f"head{'s' if len(group) > 1 else ''} {','.join(str(each.head) for each in group):<2}" for group in groups]
    words = [printable(" ".join(dict.fromkeys(each.source_word for each in group))) for group in groups]
    texts = with_doubts([Translation(group[0].translation, 0, doubts=group[0].doubts) for group in groups], sys.stdout)
    widths = [max(map(len, column)) for column in (heads, words)]
    for group, head, word, text in zip(groups, heads, words, texts, strict=True):
        print(f"{head:<{widths[0]}} {word:<{widths[1]}} {group[0].score:6.2f}  {text}")
