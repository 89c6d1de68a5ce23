"""Load a model once, and serve a page for choosing among its translations, and LibreTranslate's API."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from .._options.running import TextOptions
from .._options.serving import KEY_VARIABLE, Serving, served_options
from .._options.wording import Wording
from . import arguments

EXAMPLES = (
    "headdiv serve",
    "headdiv serve --source-lang en --target-lang de --port 8000",
    "headdiv serve --model my-model --glossary terms.csv --host 0.0.0.0 --api-key KEY",
)


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_options(parser.add_argument_group(Serving.title), Serving)
    arguments.add_usual_methods(parser, but=["doubts"])
    arguments.add_wording(parser)
    arguments.add_model(parser, chooses=True)
    text = parser.add_argument_group(TextOptions.title)
    arguments.add_encoding(text)
    arguments.add_options(text, TextOptions, but=("pre_encoded", "long_lines"))
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    key = os.environ.get(KEY_VARIABLE) or None if args.api_key is None else args.api_key
    serving, text = Serving.among(vars(args) | {"api_key": key}), arguments.text_options(args)
    given = arguments.named_options(args)
    options = served_options(given)
    options.warn_of_idle_options()
    arguments.default_precision(args, options.variety is not None)

    from .._serving.server import listen, serve

    with listen(serving) as listener:  # first, so that a port in use shows at once
        weights = arguments.open_weights(args, replace(arguments.resources(args), each_as_alone=True))

        from .._serving.service.service import TranslationService

        service = TranslationService(weights, given, text, Wording.among(vars(args)), args.encoding)
        serve(service, serving, listener, lambda address: print(f"Serving at {address} (Ctrl-C stops it)", flush=True))
