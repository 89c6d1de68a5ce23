"""Save a model's languages and text settings in its folder, so that no command needs them again."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from .._loading.folders import SETTINGS_FILE, save_settings
from . import arguments

EXAMPLES = (
    "headdiv configure --model my-model --source-lang de --moses --lowercase",
    "headdiv configure --model checkpoints/checkpoint_best.pt --subwords data/bpe.codes",
)


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_model(parser, required=True)


def run(args: Namespace) -> None:
    folder = arguments.open_checkpoints(args, "configure").settled_folder()
    names = [path.name if path.parent == folder.path else str(path.resolve()) for path in folder.checkpoints]
    save_settings(folder.path, replace(folder.settings, checkpoints=":".join(names)))
    logging.getLogger("headdiv_fairseq").info(f"saved {folder.path / SETTINGS_FILE}")
