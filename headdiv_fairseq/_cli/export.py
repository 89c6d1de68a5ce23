"""Write a checkpoint, or the average of several, as a small self-contained model folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._errors import require
from . import arguments

EXAMPLES = (
    "headdiv export --model checkpoints/checkpoint_best.pt --subwords data/spm.model --out my-model",
    "headdiv export --model checkpoints/checkpoint9.pt:checkpoints/checkpoint10.pt --out averaged",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--precision", dest="stored", choices=("fp16", "fp32"), default="fp16", help="of the stored weights"
    )
    arguments.add_model(parser, required=True)


def run(args: Namespace) -> None:
    is_free = not args.out.exists() or (args.out.is_dir() and not any(args.out.iterdir()))
    require(is_free, f"--out {args.out} exists and is not an empty folder")
    model = arguments.open_checkpoints(args, "export")

    from .._loading.export import export_model

    export_model(model, args.out, half=args.stored == "fp16")
