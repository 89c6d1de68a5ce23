"""Inputs that can be read only once, for a command that reads them again."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory

from .._errors import require
from .._runs.output import PARTIAL_SUFFIX
from .lines import STDIN, display_name


class _Copy(str):
    """The path of a pipe's copy, which messages call by the pipe's name."""

    name: str

    def __str__(self) -> str:
        return self.name


def is_pipe(name: str | Path) -> bool:
    """Or a terminal. A name that leads to no file is left for its reader to report."""
    return str(name) == STDIN or (os.path.exists(name) and not os.path.isfile(name) and not os.path.isdir(name))


def can_be_read_twice(path: str) -> bool:
    """Where /dev/fd/N is a file, some systems give its every reader the same position."""
    return not is_pipe(path) and not os.path.abspath(path).startswith(("/dev/fd/", "/dev/stdin"))


def refuse_pipes(paths: Iterable[Path]) -> None:
    for path in paths:
        require(not is_pipe(path), f"{path} is a pipe, and a model's files are read more than once: name a file")


@contextmanager
def as_files(names: Sequence[str], folder: Path | None = None, only_repeated: bool = False) -> Iterator[dict[str, str]]:
    """Each name's file. Pipes are copied into `folder`, all at once, since one program may be feeding several.

    `only_repeated` is for a command that reads each name once: nothing is copied unless a pipe is named twice.
    """
    files = {name: name for name in names}
    pipes = list(filter(is_pipe, files))
    if not pipes or (only_repeated and all(names.count(name) == 1 for name in pipes)):
        yield files
        return
    with TemporaryDirectory(PARTIAL_SUFFIX, ".piped", folder) as scratch:
        for number, name in enumerate(pipes):
            files[name] = copy = _Copy(os.path.join(scratch, str(number)))
            copy.name = display_name(name)
        with ThreadPool(len(pipes)) as pool:  # unlike an executor's, its threads do not outlast Ctrl-C
            list(pool.imap_unordered(lambda name: _copy(name, files[name]), pipes))
        yield files


def _copy(name: str, path: str) -> None:
    is_standard = name == STDIN
    with (
        open(sys.stdin.fileno() if is_standard else name, "rb", buffering=0, closefd=not is_standard) as source,
        open(path, "wb") as target,
    ):
        shutil.copyfileobj(source, target)
