"""What the functions of the Python API share. No torch."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from .._errors import HeaddivTypeError
from .._language.characters import clean
from .declare import Options

Method = TypeVar("Method", bound=Callable[..., Any])

DIRECTION = ("source_lang", "target_lang", "prompt")


def takes(*kinds: type[Options], also: tuple[str, ...] = ()) -> Callable[[Method], Method]:
    """Makes these options the method's keywords, for its callers and for `help`, in place of its `**options`."""

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        *own, _ = signature.parameters.values()
        defaults = {name: default for kind in kinds for name, default in kind.defaults().items()} | dict.fromkeys(also)
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each) for name, each in defaults.items()
        ]
        method.__signature__ = signature.replace(parameters=[*own, *more])  # type: ignore[attr-defined]
        return method

    return decorate


def checked_text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise HeaddivTypeError(f"{name} must be a string, not {value!r:.40}")
    return value


def checked_texts(values: object, name: str) -> list[str]:
    """One sentence's outputs: strings, or objects with a `text` such as `Translation`."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise HeaddivTypeError(f"{name} must be a list of strings, not {values!r:.40}")
    return [clean(checked_text(getattr(each, "text", each), f"each of {name}")) for each in values]
