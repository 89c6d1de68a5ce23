"""`python -m steps STEP ...`: each step's arguments are those of the function that it names."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import Any

from headdiv_fairseq._cli import arguments
from headdiv_fairseq._cli.main import run_politely
from headdiv_fairseq._options.decoding import Decoding

from .corpora import CORPORA
from .files import Files

_PATH: dict[str, Any] = {"type": Path}
_MANY: dict[str, Any] = {"nargs": "+"}
_SWITCH: dict[str, Any] = {"action": "store_true"}
_NUMBER: dict[str, Any] = {"type": int}
_MODEL: dict[str, Any] = {}  # stands for --model and the flags that go with it
_CORPUS: dict[str, dict[str, Any]] = {"folder": _PATH, "source": {}, "target": {}}
_SYSTEMS: dict[str, Any] = {**_MANY, "type": lambda spec: spec.split(":", 1), "metavar": "LABEL:FILE"}
_STEPS: dict[str, dict[str, dict[str, Any]]] = {
    "text.tokenize": {
        **_CORPUS,
        "--tokenizer": {},
        "--lowercase": _SWITCH,
        "--max-words": _NUMBER,
        "--max-pairs": _NUMBER,
    },
    "text.sample": {**_CORPUS, "--sentences": _NUMBER},
    "text.subwords": {**_CORPUS, "--kind": {}, "--size": _NUMBER, "--joint": _SWITCH},
    "experts.expert_shares": _CORPUS,
    "experts.decode_experts": {**_CORPUS, "out": _PATH, "sets": _MANY, "options": {}},
    "steering.steer_example": {"model": _MODEL, "source": _PATH, "out": _PATH, "options": {}},
    "results.diversity_table": {"folder": _PATH, "language": {}, "model": {}, "out": _PATH, "name": {}, "sets": _MANY},
    "results.depth_table": {"folder": _PATH, "out": _PATH, "name": {}, "--layers": _MANY | _NUMBER, "--sets": _MANY},
    "results.bleu_table": {
        "folder": _PATH,
        "language": {},
        "outputs": _PATH,
        "out": _PATH,
        "name": {},
        "--methods": _MANY,
        "--sets": _MANY,
        "--seeds": _NUMBER,
    },
    "results.conversation_table": {"folder": _PATH, "out": _PATH, "systems": _SYSTEMS},
    "alignment.aligner_text": {**_CORPUS, "pairs": _PATH, "out": _PATH},
    "alignment.attention_table": {"folder": _PATH, "language": {}, "gold": _PATH, "out": _PATH, "systems": _MANY},
    "ratings.rating_sheet": {"posts_path": _PATH, "out": _PATH, "systems": _SYSTEMS},
    "ratings.total_ratings": {"key_path": _PATH, "sheets": _MANY | _PATH, "--encoding": {}},
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m steps", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="STEP")
    corpus = commands.add_parser("corpus")
    corpus.add_argument("name", choices=CORPORA)
    corpus.add_argument("out", type=Path)
    corpus.add_argument("--data-dir", type=Path)
    corpus.add_argument("--downloads", type=Path, required=True)
    corpus.set_defaults(run=lambda args: CORPORA[args.name](Files(args.data_dir, args.downloads), args.out))
    for step, parameters in _STEPS.items():
        command = commands.add_parser(step.split(".")[1].replace("_", "-"))
        for name, settings in parameters.items():
            if name == "options":
                arguments.add_search(command)
            elif settings is _MODEL:
                arguments.add_model(command)
                arguments.add_compute(command)
            else:
                command.add_argument(name, **settings)
        command.set_defaults(run=_call, step=step)
    return parser


def _value(args: argparse.Namespace, name: str) -> Any:
    if name == "options":
        return arguments.from_args(Decoding, args)
    if _STEPS[args.step][name] is _MODEL:
        return arguments.open_model(args)
    value = getattr(args, name.lstrip("-").replace("-", "_"))
    return {label: Path(path) for label, path in value} if _STEPS[args.step][name] is _SYSTEMS else value


def _call(args: argparse.Namespace) -> None:
    values = [_value(args, name) for name in _STEPS[args.step]]
    module, function = args.step.split(".")
    table = getattr(importlib.import_module(f"steps.{module}"), function)(*values)
    if table is not None:
        print(table.markdown())


def main(argv: list[str] | None = None) -> int:
    return run_politely(build_parser(), argv)


if __name__ == "__main__":
    sys.exit(main())
