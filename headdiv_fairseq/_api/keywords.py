"""What the functions of the Python API share: keywords in place of flags, and checks of the texts. No torch."""

import functools
import inspect
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from .._errors import HeaddivError, HeaddivTypeError, checked_text
from .._language.characters import clean
from .._options.declare import Options

Method = TypeVar("Method", bound=Callable[..., Any])

DIRECTION = ("source_lang", "target_lang", "prompt", "formality", "instructions")

_FLAG = re.compile(r"(?<![\w-])(?:--(no-)?([a-z][a-z-]*)|-([km]))(?![\w-])( \d[\d.]*\b)?")
_keywords: set[str] = set()  # of every function that has been decorated
_is_in_a_call = ContextVar("is_in_a_call", default=False)


def takes(*kinds: type[Options], also: tuple[str, ...] = ()) -> Callable[[Method], Method]:
    """Makes these options a function's keywords, in place of its `**options`: for `help`, and in its messages."""

    def decorate(method: Method) -> Method:
        @functools.wraps(method)
        def call(*args: Any, **kwargs: Any) -> Any:
            token = _is_in_a_call.set(True)
            try:
                return method(*args, **kwargs)
            except HeaddivError as error:
                error.args = (_in_keywords(str(error)),)
                raise
            finally:
                _is_in_a_call.reset(token)

        signature = inspect.signature(method)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        defaults = {name: default for kind in kinds for name, default in kind.defaults().items()} | dict.fromkeys(also)
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each) for name, each in defaults.items()
        ]
        call.__signature__ = signature.replace(parameters=[*own, *more])  # type: ignore[attr-defined]
        _keywords.update(each.name for each in (*own, *more))
        return cast(Method, call)

    return decorate


def checked_items(values: object, name: str, wanted: str = "a list of strings") -> Iterable[Any]:
    """A dict would give its keys, and a DataFrame the names of its columns."""
    if isinstance(values, Mapping) or hasattr(values, "columns"):
        advice = "its values" if isinstance(values, Mapping) else "one of its columns"
        raise HeaddivTypeError(f"{name} must be {wanted}, not a {type(values).__name__}: pass {advice}")
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise HeaddivTypeError(f"{name} must be {wanted}, not {values!r:.40}")
    return values


def checked_path(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise HeaddivTypeError(f"{name} must be a path, not {value!r:.40}")
    return str(os.fspath(value))


def checked_texts(values: object, name: str) -> list[str]:
    """One sentence's outputs: strings, or objects with a `text` such as `Translation`."""
    items = enumerate(checked_items(values, name), 1)
    return [clean(checked_text(getattr(each, "text", each), f"item {number} of {name}")) for number, each in items]


def _in_keywords(message: str) -> str:
    def keyword(flag: re.Match[str]) -> str:
        name = (flag[2] or flag[3]).replace("-", "_")
        if flag[1] and name in _keywords:
            return f"{name}=False{flag[4] or ''}"
        name = "no_" * bool(flag[1]) + name
        return name + (flag[4] or "").replace(" ", "=") if name in _keywords else flag[0]

    return _FLAG.sub(keyword, message)


def _reword(record: logging.LogRecord) -> bool:
    if _is_in_a_call.get():
        record.msg = _in_keywords(str(record.msg))
    return True


logging.getLogger("headdiv_fairseq").addFilter(_reword)
