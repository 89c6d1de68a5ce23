"""Choose up to M good and different outputs among any system's candidates."""

import logging
from argparse import ArgumentParser, Namespace

from .._errors import FlagError
from .._formats.lines import STDIN
from .._formats.pools import PoolFiles
from .._options.decoding import Selecting
from .._options.running import ModelSettings
from .._options.wording import Wording
from .._reports.terminal import progress_bar
from .._runs.output import file_or_stdout, refuse_overwriting
from . import arguments, records

logger = logging.getLogger("headdiv_fairseq")

EXAMPLES = (
    "headdiv select samples.jsonl -m 3",
    "headdiv select samples.txt --source input.en --pool 20 --pick mbr --metric chrf",
    "headdiv select one.jsonl other.log --model google-t5/t5-small --source-lang en --target-lang de",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        default=[STDIN],
        metavar="CANDIDATES",
        help="JSONL, a fairseq log, a ||| n-best list or plain lines; several make one pool (default: standard input)",
    )
    parser.add_argument("--source", metavar="FILE", help="one sentence a line, if the candidates' files lack them")
    parser.add_argument("--pool", type=arguments.positive, metavar="N", help="lines for each sentence in a plain file")
    records.add_arguments(parser)
    arguments.add_encoding(parser)
    arguments.add_options(parser.add_argument_group("choosing (default: --variety 0.3)"), Selecting)
    arguments.add_wording(parser)
    arguments.add_model(parser, role="scores the candidates too; {} (default: none)")
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    from .._translation.selecting import Selector, idle_without_model

    options, settings, resources = (
        Selecting.among(vars(args)),
        ModelSettings.among(vars(args)),
        arguments.resources(args),
    )
    options.warn_of_idle_options()
    inputs = [*args.files, args.source, *arguments.wording_files(args)]
    if inputs.count(STDIN) > 1:
        raise FlagError("standard input can be read only once")
    for name in idle_without_model(settings, resources, options) if args.model is None else ():
        logger.warning(f"{settings.flag(name)} has no effect here: it needs --model")
    format = records.format_of(args)
    refuse_overwriting(
        [args.output or "-", args.review], [*inputs, *(arguments.model_folder(args).files() if args.model else ())]
    )
    pools = PoolFiles(args.files, args.source, args.pool, args.encoding)
    with file_or_stdout(args.output) as output:
        selector = Selector(
            options,
            Wording.among(vars(args)),
            settings,
            resources,
            None if args.model is None else arguments.open_model(args),
            args.encoding,
        )
        writer = records.Writer(output, format, options, args.review)
        with progress_bar("sentences", hidden=output.isatty()) as progress:
            for record in selector.select(pools):
                writer.write(record)
                output.flush()
                progress.update()
        writer.finish()
    selector.lexicon.log_closing_line()
    writer.log_doubts()
