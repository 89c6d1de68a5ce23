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
from . import arguments, files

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
    files.add_records(parser)
    arguments.add_encoding(parser)
    arguments.add_options(parser.add_argument_group("choosing (default: --variety 0.3)"), Selecting)
    arguments.add_wording(parser)
    arguments.add_model(parser, role="scores the candidates too; {} (default: none)")
    arguments.add_compute(parser)


def run(args: Namespace) -> None:
    from .._documents.review import KINDS as TABLES
    from .._translation.files.records import Writer
    from .._translation.files.targets import check_review, format_by_name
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
    check_review(args.review, args.output)
    format = args.format or format_by_name(args.output, "text")
    refuse_overwriting(
        [args.output or "-", args.review], [*inputs, *(arguments.model_folder(args).files() if args.model else ())]
    )
    pools = PoolFiles(args.files, args.source, args.pool, args.encoding)
    with file_or_stdout(None if format in TABLES else args.output) as output:
        writer = Writer(output, format, options)
        writer.open_tables(args.output, args.review, args.encoding, (settings.source_lang, settings.target_lang))
        selector = Selector(
            options,
            Wording.among(vars(args)),
            settings,
            resources,
            None if args.model is None else arguments.open_model(args),
            args.encoding,
        )
        with progress_bar("sentences", hidden=output.isatty() and format not in TABLES) as progress:
            for result in selector.select(pools):
                writer.count(result.line.text, result)
                writer.write(result)
                output.flush()
                progress.update()
        writer.finish(settings.target_lang)
    selector.lexicon.log_closing_line()
    writer.log_doubts()
