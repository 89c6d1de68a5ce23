"""Flags about files that the commands for long inputs share."""

import os
from typing import Any

from .._formats.pipes import is_pipe


def add_as_lines(parser: Any) -> None:
    parser.add_argument("--as-lines", action="store_true", help="read JSON, PO, XML and the like as plain lines")


def add_resume(parser: Any) -> None:
    parser.add_argument("--resume", action="store_true", help="go on from the work that a run with this -o left")


def can_be_read_twice(path: str) -> bool:
    """Where /dev/fd/N is a file, some systems give its every reader the same position."""
    return not is_pipe(path) and not os.path.abspath(path).startswith(("/dev/fd/", "/dev/stdin"))
