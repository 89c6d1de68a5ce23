"""Groups of flags that several commands take, and the objects that they stand for."""

import os
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .._loading.folders import ModelFolder, ModelSettings
from .._options.heads import DEFAULT_MAX_TOKENS, PICKS
from .._options.methods import KNOBS, Decoding

if TYPE_CHECKING:
    from .._loading.checkpoints.model import Model
    from .._plugin.runs import Resources

Options = TypeVar("Options")
_DEFAULT = " (default: %(default)s)"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text}")
    return int(text)


def typed_text(text: str) -> str:
    """A sentence on the command line, which a C locale delivers as raw bytes."""
    return os.fsencode(text).decode("utf-8", errors="replace")


def path_ending(*suffixes: str) -> Callable[[str], Path]:
    def checked(text: str) -> Path:
        if Path(text).suffix not in suffixes:
            raise ArgumentTypeError(f"must end in {' or '.join(suffixes)}, unlike {text}")
        return Path(text)

    return checked


def named_file(spec: str) -> tuple[str, str]:
    """NAME=FILE, or a FILE that lends its own name."""
    name, _, path = spec.partition("=")
    return (name, path) if path and not os.path.exists(spec) else (Path(spec).stem, spec)


def from_args(kind: type[Options], args: Namespace) -> Options:
    """A dataclass, from the flags that are named as its fields are."""
    names = [each.name for each in fields(kind) if hasattr(args, each.name)]  # type: ignore[arg-type]
    return kind(**{name: getattr(args, name) for name in names})


def add_encoding(parser: Any) -> None:
    parser.add_argument("--encoding", help="of input files without a byte-order mark (default: UTF-8)")


def add_bleu(parser: Any) -> None:
    parser.add_argument(
        "--tokenize", default="13a", metavar="T", help="sacreBLEU's tokeniser, such as zh or none" + _DEFAULT
    )
    parser.add_argument("--ignore-case", action="store_true", help="score without regard to case")


def add_model(parser: ArgumentParser, required: bool = False) -> None:
    group = parser.add_argument_group("model")
    demo = "" if required else " (default: the German-English demo model)"
    group.add_argument("--model", required=required, help="a model folder, a checkpoint, or a.pt:b.pt" + demo)
    for side in ("source", "target"):
        group.add_argument(f"--{side}-lang", metavar="LANG", help=f"the {side} language, if it cannot be found")
        group.add_argument(f"--{side}-dict", metavar="FILE", help=f"the {side} dictionary, if it lies elsewhere")
    group.add_argument(
        "--subwords", metavar="FILE", help="a sentencepiece model, subword-nmt or fastBPE codes, or none"
    )
    group.add_argument("--target-subwords", metavar="FILE", help="the same for the target, if it has its own")
    group.add_argument("--moses", action=BooleanOptionalAction, help="the model was trained on Moses-tokenised text")
    group.add_argument("--lowercase", action=BooleanOptionalAction, help="the model was trained on lower-cased text")


def add_text(parser: ArgumentParser, reads_files: bool = True, writes_translations: bool = True) -> Any:
    group = parser.add_argument_group("text")
    if reads_files:
        add_encoding(group)
    group.add_argument("--pre-encoded", action="store_true", help="the input is already in the model's subwords")
    if writes_translations:
        group.add_argument("--keep-tokenized", action="store_true", help="do not undo Moses tokenising in the output")
    return group


def add_device(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("computing")
    group.add_argument("--device", default="auto", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    return group


def add_compute(parser: ArgumentParser) -> Any:
    group = add_device(parser)
    group.add_argument(
        "--precision", choices=("fp32", "fp16", "bf16", "int8"), default="fp32", help="int8 is for CPUs" + _DEFAULT
    )
    group.add_argument(
        "--max-tokens",
        type=positive,
        default=DEFAULT_MAX_TOKENS,
        metavar="N",
        help="source tokens in a batch, counted once for each run; sets peak memory" + _DEFAULT,
    )
    group.add_argument("--batch-size", type=positive, metavar="N", help="most sentences in a batch")
    group.add_argument("--threads", type=positive, metavar="N", help="CPU threads (default: all cores)")
    group.add_argument("--general", action="store_true", help="use the general path, through fairseq's own decoder")
    return group


def add_search(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("search")
    for flag, kind, meaning in (
        ("--beam", int, "beam width"),
        ("--lenpen", float, "length penalty; above 1 favours longer outputs"),
        ("--unkpen", float, "penalty on the unknown word"),
        ("--min-len", int, "fewest output tokens"),
        ("--max-len-a", float, "most output tokens: A x source tokens + B"),
        ("--max-len-b", int, "the B of that limit"),
        ("--no-repeat-ngram-size", int, "forbid repeating n-grams of this size"),
    ):
        default = getattr(Decoding, flag[2:].replace("-", "_"))
        group.add_argument(flag, type=kind, default=default, metavar="N", help=meaning + _DEFAULT)
    return group


def add_m(parser: Any) -> None:
    parser.add_argument("-m", type=int, default=Decoding.m, help="translations for each sentence" + _DEFAULT)


def add_head_sampling(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("diversity")
    group.add_argument(
        "-k", type=int, help="higher is more diverse; 0 gives the beam's M best (default: half the heads)"
    )
    add_m(group)
    group.add_argument("--seed", type=int, default=Decoding.seed, metavar="N", help="for every draw" + _DEFAULT)
    group.add_argument("--head", type=int, metavar="H", help="always copy this head, counted from 0")
    return group


def add_methods(parser: ArgumentParser) -> None:
    group = add_head_sampling(parser)
    group.add_argument(
        "--method",
        default=Decoding.method,
        metavar="NAME[=VALUE]",
        help=f"{', '.join(KNOBS)}; join several with + to mix their pools" + _DEFAULT,
    )
    group.add_argument(
        "--pick",
        choices=PICKS,
        default=Decoding.pick,
        help="top: each run's best; nth: run n's n-th best; diverse: M good and different ones from the pool; "
        "mbr: the single best" + _DEFAULT,
    )
    group.add_argument(
        "--diversity", type=float, default=Decoding.diversity, metavar="W", help="weight for --pick diverse" + _DEFAULT
    )
    group.add_argument("--pool", type=int, metavar="N", help="candidates from each method (default: M x beam)")
    group.add_argument(
        "--guard",
        type=float,
        default=Decoding.guard,
        metavar="SHARE",
        help="a copied head may only emit tokens with this share of the plain model's top probability",
    )


def model_folder(args: Namespace) -> ModelFolder:
    return ModelFolder.find(args.model, from_args(ModelSettings, args))


def load_model(args: Namespace, device: str | None = None) -> "Model":
    folder = model_folder(args)  # before the slow imports, so that a wrong path is reported at once

    import torch

    from .._loading.checkpoints import model

    if getattr(args, "threads", None):
        torch.set_num_threads(args.threads)
    loaded = model.load_model(folder, device or getattr(args, "device", "cpu"), getattr(args, "precision", "fp32"))
    if loaded.folder.settings.moses:
        loaded.warn_if_direction_is_guessed()
    return loaded


def resources(args: Namespace) -> "Resources":
    from .._plugin.runs import Resources

    return Resources(args.general, args.precision == "int8", args.max_tokens, args.batch_size, args.threads)
