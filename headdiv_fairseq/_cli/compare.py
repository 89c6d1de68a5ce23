"""Sweep every diverse decoder on your model, and report which wins at each level of diversity."""

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from .._errors import require
from .._io.lines import read_parallel
from .._io.nbest import NBest, read_nbest
from .._options.decoding import Decoding
from .._options.running import ModelSettings, Resources, TextOptions
from . import arguments

EXAMPLES = (
    "headdiv compare --model my-model --source test.de --ref test.en --out comparison",
    "headdiv compare --source test.de --ref test.en --dev-source dev.de --dev-ref dev.en --pwb 50 --out comparison",
    "headdiv compare --source test.de --ref test.en --methods heads,top-p=0.8,select:epsilon --out comparison",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--source", required=True, metavar="FILE", help="the test set")
    parser.add_argument("--ref", action="append", required=True, metavar="FILE", help="its references; may be repeated")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the same command resumes here")
    parser.add_argument("--dev-source", metavar="FILE", help="a development set, to choose the best method on")
    parser.add_argument("--dev-ref", action="append", default=[], metavar="FILE", help="its references")
    parser.add_argument(
        "--pwb", action="append", type=float, default=[], help="name the best method this diverse or more"
    )
    parser.add_argument(
        "--methods",
        metavar="LIST",
        help="separated by commas: NAME sweeps a method, NAME=VALUE runs one setting, guard is heads with a guard, "
        "and select:POOL sweeps --pick diverse over that pool (default: all)",
    )
    parser.add_argument("--system", action="append", default=[], metavar="NAME=FILE", help="another system's outputs")
    parser.add_argument(
        "--seeds", type=arguments.positive, default=3, metavar="N", help="runs of a random method (default: 3)"
    )
    parser.add_argument("--seed", type=int, default=Decoding.seed, metavar="N", help="the first seed (default: 1)")
    arguments.add_options(parser, Decoding, ["m"])
    arguments.add_bleu(parser)
    arguments.add_model(parser)
    arguments.add_text(parser)
    arguments.add_search(parser)
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    from .._io import workdir
    from .._metrics.bleu import SentenceBleu
    from .._metrics.measures import warn_about_text

    base = Decoding.among(vars(args))
    require(base.m >= 2, f"-m must be 2 or more to measure diversity, not {base.m}")
    require(bool(args.dev_source) == bool(args.dev_ref), "--dev-source and --dev-ref go together")
    sources, *references = read_parallel([args.source, *args.ref], args.encoding)
    require(any(sources), f"{args.source} has no sentences")
    dev = read_parallel([args.dev_source, *args.dev_ref], args.encoding) if args.dev_source else None
    require(dev is None or any(dev[0]), f"{args.dev_source} has no sentences")
    supplied = dict(_read_system(spec, len(sources), args) for spec in args.system)
    bleu = SentenceBleu(args.tokenize, args.ignore_case, len(references))
    warn_about_text(args.ref[0], references[0], args.tokenize)
    model = arguments.open_model(args)

    from .._jobs.compare.plan import plan
    from .._jobs.compare.report import Comparison
    from .._jobs.compare.sweep import FORMAT_VERSION, Corpus, Sweep

    settings = plan(args.methods.split(",") if args.methods else None, base, model.heads)
    text, seeds = TextOptions.among(vars(args)), range(args.seed, args.seed + args.seeds)
    fixed = {name: getattr(args, name) for name in ("tokenize", "ignore_case", "precision")}
    fixed |= (
        model.fingerprint() | asdict(text) | {name: value for name, value in asdict(base).items() if name != "seed"}
    )
    fixed["test set_sha256"] = workdir.hash_lines(line for lines in (sources, *references) for line in lines)
    with workdir.owning(args.out):
        workdir.start_or_resume(
            args.out / "settings.json", FORMAT_VERSION, fixed, Decoding.defaults() | TextOptions.defaults()
        )
        if dev:
            (args.out / "runs/dev").mkdir(parents=True, exist_ok=True)
            content = {"dev set_sha256": workdir.hash_lines(line for lines in dev for line in lines)}
            workdir.start_or_resume(args.out / "runs/dev/settings.json", FORMAT_VERSION, content)
        workdir.remove_partial_files(args.out)
        sweep = Sweep(model, arguments.resources(args), text, bleu, args.out, seeds)
        corpora = Corpus("test", sources, references), Corpus("dev", dev[0], dev[1:]) if dev else None
        print(Comparison(sweep, settings, *corpora, supplied, args.pwb, _translate_command(args)).run())


def _read_system(spec: str, sentences: int, args: Namespace) -> tuple[str, NBest]:
    name, path = arguments.named_file(spec)
    nbest = read_nbest(path, sentences, None, args.encoding)
    require(nbest.m >= 2, f"--system {name} has one output a sentence, so it has no pwb")
    return name, nbest


def _translate_command(args: Namespace) -> str:
    """With every flag that bears on the outputs, apart from the method's own."""
    named = [
        word for name in ("model", "encoding") if getattr(args, name) for word in (f"--{name}", getattr(args, name))
    ]
    computing = Resources(precision=args.precision, general=args.general)
    flags = [each.flags() for each in (ModelSettings.among(vars(args)), TextOptions.among(vars(args)), computing)]
    return " ".join(filter(None, [shlex.join(["headdiv", "translate", args.source, *named]), *flags]))
