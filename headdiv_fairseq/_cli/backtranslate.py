"""Turn target-language text into M synthetic sentence pairs a line, in shards that resume."""

import logging
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import require
from .._io.lines import STDIN, stream_lines
from .._io.output import whole_file
from .._words.pairs import PairRules
from . import arguments
from .arguments import positive

if TYPE_CHECKING:
    from .._jobs.backtranslation.slurm import Cluster

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    "headdiv backtranslate --model en-de --input mono.en --out synthetic -k 3",
    "headdiv backtranslate --model en-de --parallel train.de train.en --self --binarize de-en --out synthetic",
    "headdiv backtranslate --model en-de --input mono.en.gz --out synthetic --slurm --partition gpu --gpus 1",
)


def add_arguments(parser: ArgumentParser) -> None:
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("--input", metavar="MONO", help="target-language text, one sentence a line")
    given.add_argument("--self", action="store_true", help="back-translate the targets of --parallel")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the same command resumes here")
    arguments.add_methods(parser)

    group = parser.add_argument_group("filters and marks")
    group.add_argument("--min-words", type=positive, metavar="N", help="on both sides")
    group.add_argument("--max-words", type=positive, metavar="N", help="on both sides")
    group.add_argument("--max-ratio", type=float, metavar="R", help="of the longer side's words to the shorter's")
    group.add_argument("--drop-repeated", action="store_true", help="translate only the first of equal input lines")
    group.add_argument("--drop-copies", action="store_true", help="drop a source that mostly repeats its target")
    group.add_argument("--drop-duplicates", action="store_true", help="keep one of a line's equal sources")
    group.add_argument(
        "--tag", type=arguments.typed_text, help="a word to put before each synthetic source, such as '<BT>'"
    )
    group.add_argument("--noise", action="store_true", help="delete, blank and move source words (Edunov et al. 2018)")

    group = parser.add_argument_group("training data")
    group.add_argument("--parallel", nargs=2, type=Path, metavar=("SRC", "TGT"), help="real pairs to add")
    group.add_argument(
        "--upsample", type=positive, default=1, metavar="N", help="copies of the real pairs (default: 1)"
    )
    group.add_argument(
        "--binarize", metavar="FORWARD_MODEL", help="binarise with this model's dictionaries and subwords"
    )
    group.add_argument("--valid", nargs=2, type=Path, metavar=("SRC", "TGT"), help="a validation set to binarise too")
    group.add_argument(
        "--part-size", type=positive, default=20_000_000, metavar="PAIRS", help="most in one binarised part"
    )

    group = parser.add_argument_group("spreading the work")
    group.add_argument("--shard-size", type=positive, default=10_000, metavar="LINES", help="(default: %(default)s)")
    group.add_argument("--workers", type=positive, metavar="N", help="local processes, or Slurm tasks at a time")
    how = group.add_mutually_exclusive_group()
    how.add_argument("--count-shards", action="store_true", help="split the input, print the number of shards and stop")
    how.add_argument("--shard", type=int, metavar="N", help="run only this shard, counted from 0")
    how.add_argument("--slurm", action="store_true", help="run the shards as a Slurm job array, and wait for it")
    group.add_argument("--partition", help="for --slurm")
    group.add_argument("--gpus", type=int, choices=(0, 1), default=0, help="for each Slurm task (default: 0)")
    group.add_argument(
        "--time-limit", type=positive, default=240, metavar="MINUTES", help="for each Slurm task (default: 240)"
    )
    group.add_argument(
        "--sbatch", action="append", default=[], metavar="NAME=VALUE", help="another option, such as mem=16G"
    )

    arguments.add_model(parser)
    arguments.add_text(parser, writes_translations=False)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    options, rules = arguments.decoding(args), arguments.from_args(PairRules, args)
    require(args.parallel or not (args.self or args.upsample > 1), "--self and --upsample need --parallel SRC TGT")
    require(args.binarize or not args.valid, "--valid needs --binarize")
    require(
        args.slurm or not (args.partition or args.gpus or args.sbatch), "--partition, --gpus and --sbatch need --slurm"
    )
    name = str(args.parallel[1] if args.self else args.input)
    if os.path.isfile(name) or (name != STDIN and not os.path.exists(name)):
        require(list(islice(stream_lines(name, args.encoding), 1)), f"{name} is empty")
    resources = arguments.resources(args)
    model = arguments.open_model(args, replace(resources, device="cpu"))
    if model.direction_is_guessed:
        logger.warning(model.guessed_direction)

    from .._io import workdir
    from .._jobs.backtranslation.binarize import Binarizer, load_forward_model
    from .._jobs.backtranslation.corpus import Parallel
    from .._jobs.backtranslation.job import Job
    from .._jobs.backtranslation.run import Backtranslation
    from .._jobs.backtranslation.shards import build_pipeline

    out = args.out.absolute()
    job = Job(
        out,
        model.folder.absolute(),
        options,
        resources,
        rules,
        args.pre_encoded,
        args.shard_size,
    )
    require(len({*job.corpus}) == 3, "the two languages need different names: set --source-lang and --target-lang")
    build_pipeline(job, model, 1)  # refuses options that do not fit the model, before the folder is made
    real, valid = (
        Parallel(paths[0], paths[1], args.encoding, args.pre_encoded) if paths else None
        for paths in (args.parallel, args.valid)
    )
    for files in (real, valid):
        if files is not None and args.shard is None:
            files.check()
    forward = load_forward_model(args.binarize, job) if args.binarize else None
    cluster = _cluster(args) if args.slurm else None

    with workdir.owning(out, shared=args.shard is not None), _as_file(name, out) as path:
        work = Backtranslation(job, model, path, args.encoding, real, args.upsample)
        manifest = work.start()
        if args.count_shards:
            print(0 if work.is_complete(manifest) else len(work.split()))
        elif args.shard is not None:
            if not work.is_complete(manifest):
                work.run_shard(args.shard)
        else:
            workdir.remove_partial_files(out)
            counts = work.run(manifest, args.workers, cluster)["counts"]
            _report(counts, args.out)
            if forward is not None:
                binarizer = Binarizer(job, forward, valid, args.part_size, args.workers or 1)
                parts = binarizer.run(counts["pairs"]["written"], workdir.hash_files(args.valid) if valid else None)
                flags = "" if valid else " --disable-validation --valid-subset train"
                data = shlex.quote(":".join(str(args.out / each.name) for each in parts))
                logger.info(f"next: fairseq-train {data}{flags} ...")


@contextmanager
def _as_file(name: str, out: Path) -> Iterator[Path]:
    """The input is read twice, once for its hash, so a pipe's content is put in a file."""
    if name != STDIN and os.path.isfile(name):
        yield Path(name)
        return
    copy = out / ".input"
    try:
        with (
            whole_file(copy, binary=True) as target,
            open(sys.stdin.fileno() if name == STDIN else name, "rb", closefd=name != STDIN) as source,
        ):
            shutil.copyfileobj(source, target)
        yield copy
    finally:
        copy.unlink(missing_ok=True)


def _cluster(args: Namespace) -> "Cluster":
    from .._jobs.backtranslation.slurm import Cluster

    require(all("=" in each for each in args.sbatch), "--sbatch takes NAME=VALUE, such as mem=16G")
    extra = dict(each.split("=", 1) for each in args.sbatch)
    cluster = Cluster(args.partition, args.gpus, args.threads or 1, args.time_limit, args.workers, extra)
    cluster.check()
    return cluster


def _report(counts: dict[str, Any], out: Path) -> None:
    dropped = [
        f"{count:,} {unit} ({reason})" for unit in counts for reason, count in counts[unit]["dropped"].items() if count
    ]
    line = f"read {counts['lines']['read']:,} lines and wrote {counts['pairs']['written']:,} pairs to {out}"
    logger.info(line + (f"; dropped {', '.join(dropped)}, listed in dropped.tsv" if dropped else ""))
    if counts["lines"]["dropped"]["undecodable"] > counts["lines"]["read"] / 20:
        logger.warning("many lines are undecodable: if the file is not UTF-8, name its encoding with --encoding")
