"""Load checkpoints without running code from them."""

import ast
import collections
import io
import os
import pickle
import re
import threading
import typing
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np
import omegaconf
import torch

from ..._errors import HeaddivError, first_line, refuse_lfs_pointer

OPT_IN = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"  # torch's own switch
_ADVICE = f"if you trust the file, set {OPT_IN}=1"

# fairseq passes dozens of settings to `eval`, so every setting is checked, except these names of files.
_NEVER_EVALUATED = re.compile(
    r"data|path|input|code|.*(_dir|_logdir|_path|_file|_codes|_model|_project|_suffix|_merges|_vocab)"
)
_RUNS_CODE = (ast.Call, ast.Lambda, ast.comprehension, ast.NamedExpr)
_allowing = threading.Lock()


class _Meter:
    """Stands for the timers and averages in old checkpoints, which nothing reads again."""


def safe_load(file: str | os.PathLike[str] | IO[bytes]) -> Any:
    """torch.load under an allow-list, whatever its default is."""
    path = getattr(file, "name", "the checkpoint") if isinstance(file, io.IOBase) else file
    refuse_lfs_pointer(str(path))
    try:
        with _allowing:
            # The list is the whole process's, and what the host had put there must stay.
            new = [each for each in _allowed() if each not in torch.serialization.get_safe_globals()]
            with torch.serialization.safe_globals(new):
                state = torch.load(file, map_location="cpu", weights_only=not _is_trusted())
    except pickle.UnpicklingError as error:
        wanted = re.search(r"GLOBAL (\S+)", str(error))
        if wanted:
            message = f"{path} was not loaded: its pickle asks for {wanted[1]}, which could run code; {_ADVICE}"
            raise HeaddivError(message) from None
        raise HeaddivError(f"{path} is truncated, or is not a checkpoint of plain data; {_ADVICE}") from None
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # damaged bytes can lead the unpickler to any error
        reason = first_line(error).split(". ")[0]
        raise HeaddivError(f"{path} is truncated, damaged or not a fairseq checkpoint ({reason})") from error
    if isinstance(state, dict):
        refuse_code_in_settings(path, {key: state.get(key) for key in ("args", "cfg")})
    return state


def refuse_code_in_settings(path: object, settings: Any) -> None:
    for name, value in () if _is_trusted() else _strings("", settings):
        if not _NEVER_EVALUATED.fullmatch(name) and _would_run_code(value):
            raise HeaddivError(f"{path} was not loaded: fairseq could run its setting {name} as code; {_ADVICE}")


def _is_trusted() -> bool:
    return os.environ.get(OPT_IN, "").lower() in ("1", "y", "yes", "true")


def _allowed() -> list[Any]:
    """Plain data that fairseq has stored over the years, under each name that it has had."""
    allowed: list[Any] = [Namespace, collections.defaultdict, dict, list, int, float, str, bool]
    allowed += [np.ndarray, np.dtype, *{type(np.dtype(code)) for code in "?bhilqBHILQefd"}]
    for function in (np.zeros(0).__reduce__()[0], np.float64(0).__reduce__()[0]):
        allowed += [(function, f"numpy.{core}.multiarray.{function.__name__}") for core in ("core", "_core")]  # type: ignore[union-attr]
    for meter in ("AverageMeter", "TimeMeter", "StopwatchMeter"):
        allowed += [(_Meter, f"fairseq.{module}.{meter}") for module in ("meters", "logging.meters")]
    nodes = ("AnyNode", "BooleanNode", "FloatNode", "IntegerNode", "StringNode")
    allowed += [getattr(omegaconf.nodes, node) for node in nodes]
    allowed += [omegaconf.DictConfig, omegaconf.ListConfig, omegaconf.base.ContainerMetadata, omegaconf.base.Metadata]
    return [*allowed, (typing.Any, "typing.Any")]


def _strings(name: str, value: Any) -> Iterator[tuple[str, str | bytes]]:
    if isinstance(value, str | bytes | bytearray):
        yield name, value if isinstance(value, str) else bytes(value)
    elif isinstance(value, Namespace):
        yield from _strings(name, vars(value))
    elif isinstance(value, Mapping):
        for key in value:
            # Reading a value resolves it, so text brought in from another setting is checked too.
            with suppress(omegaconf.errors.OmegaConfBaseException):
                yield from _strings(str(key), value[key])


def _would_run_code(text: str | bytes) -> bool:
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(isinstance(node, _RUNS_CODE) for node in ast.walk(tree))
