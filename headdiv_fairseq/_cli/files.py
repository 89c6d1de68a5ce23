"""Flags about files that the commands for long inputs share."""

import os
import re
from typing import IO, Any

from .._formats.pipes import is_pipe
from .._language.characters import printable
from .._options.files import FileOptions
from .arguments import add_options


def add_as_lines(parser: Any) -> None:
    add_options(parser, FileOptions, ["as_lines"])


def add_resume(parser: Any) -> None:
    parser.add_argument("--resume", action="store_true", help="go on from the work that a run with this -o left")


def write(output: IO[str], text: str) -> None:
    """A file gets the text as it is, but a terminal would obey its control characters."""
    output.write("\n".join(map(printable, re.split(r"\r\n?|\n", text))) if output.isatty() else text)


def can_be_read_twice(path: str) -> bool:
    """Where /dev/fd/N is a file, some systems give its every reader the same position."""
    return not is_pipe(path) and not os.path.abspath(path).startswith(("/dev/fd/", "/dev/stdin"))
