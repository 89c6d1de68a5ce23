"""Flags about files that several commands share."""

from typing import Any

from .._options.files import FileOptions
from .arguments import add_options


def add_as_lines(parser: Any) -> None:
    add_options(parser, FileOptions, ["as_lines"])


def add_resume(parser: Any) -> None:
    parser.add_argument("--resume", action="store_true", help="go on from the work that a run with this -o left")


def add_records(parser: Any, output: str = "written whole or not at all") -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=f"{output} (default: standard output)")
    parser.add_argument(
        "--format",
        choices=("text", "jsonl", "nbest", "grouped"),
        help="for each line: M lines, one JSON record, a Moses n-best list, or the line with its translations below "
        "(default: text, or jsonl for -o x.jsonl)",
    )
    parser.add_argument(
        "--review", metavar="FILE", help="also write an XLSX or CSV table of each sentence's doubts and alternatives"
    )
