"""What an option is. Flags, Python keywords and stored settings all follow from one `option(...)` field."""

import functools
import logging
import math
import numbers
import os
import shlex
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from .._errors import FlagError, HeaddivError, HeaddivTypeError, require

logger = logging.getLogger("headdiv_fairseq")

Some = TypeVar("Some", bound="Options")


@dataclass(frozen=True)
class Declared:
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] | None = None
    metavar: str | None = None
    or_callable: bool = False  # in Python
    in_fairseq: bool = False  # also a --head-sample-* flag
    # When this test of the whole set fails, the option has no effect; the text says what it needs.
    needs: tuple[Callable[[Any], object], str] | None = None
    command_line: Mapping[str, Any] = field(default_factory=dict)  # more arguments for argparse


def option(default: Any, help: str, **declared: Any) -> Any:
    """A new or changed default needs a line in _runs/migrations.py, so that stored work resumes."""
    return field(default=default, metadata={"declared": Declared(help, **declared)})


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: type
    is_optional: bool
    declared: Declared

    def convert(self, value: Any, flag: str) -> Any:
        """NumPy's numbers become Python's, so that they hash, compare and store alike."""
        kind: Any = self.kind
        if (value is None and self.is_optional) or (self.declared.or_callable and callable(value)):
            return value
        if kind is bool:
            return bool(value)
        if kind is str and isinstance(value, os.PathLike):
            return os.fspath(value)
        if kind is tuple and isinstance(value, Iterable):
            return (value,) if isinstance(value, str) else tuple(value)
        if kind in (int, float) and isinstance(value, numbers.Real):
            low, high = self.declared.low, self.declared.high
            require(low <= value <= high, f"{flag} must be from {low:,} to {high:,}, not {value}")  # type: ignore[operator]
            if kind is float or value % 1 == 0:
                return kind(value)
        if not isinstance(value, kind):
            wanted = {int: "a whole number", float: "a number", str: "text"}.get(kind, f"a {kind.__name__.lower()}")
            raise HeaddivTypeError(f"{flag} must be {wanted}, not {value!r:.40}")
        choices = self.declared.choices
        require(not choices or value in choices, f"{flag} must be one of {', '.join(choices or ())}, not {value}")
        return value


@dataclass(frozen=True)
class Options:
    """A set of options that checks itself. Rules that involve several go in `check`."""

    title: ClassVar[str]  # of its group in --help

    def __post_init__(self) -> None:
        try:
            for each in self.declared():
                object.__setattr__(self, each.name, each.convert(getattr(self, each.name), self.flag(each.name)))
            self.check()
        except HeaddivError as error:
            raise error if isinstance(error, FlagError) else FlagError(str(error)) from None

    def check(self) -> None:
        pass

    @classmethod
    def flag(cls, name: str) -> str:
        """The option as its user spells it."""
        return f"-{name}" if len(name) == 1 else "--" + name.replace("_", "-")

    @classmethod
    @functools.cache
    def declared(cls) -> list[Option]:
        found = []
        for each in fields(cls):
            if "declared" in each.metadata:
                parts = typing.get_args(each.type)
                is_optional = type(None) in parts
                kind: Any = parts[0] if is_optional else each.type
                kind = typing.get_origin(kind) or kind
                found.append(Option(each.name, each.default, kind, is_optional, each.metadata["declared"]))
        return found

    @classmethod
    def among(cls: type[Some], values: Mapping[str, Any]) -> Some:
        """From those of the values that are named as its options are."""
        return cls(**{each.name: values[each.name] for each in cls.declared() if each.name in values})

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {each.name: each.default for each in cls.declared()}

    def changed(self) -> list[Option]:
        return [each for each in self.declared() if getattr(self, each.name) != each.default]

    def warn_of_idle_options(self) -> None:
        for each in self.changed():
            if each.declared.needs and not each.declared.needs[0](self):
                logger.warning(
                    f"{self.flag(each.name)} has no effect here: it needs {self.spell(each.declared.needs[1])}"
                )

    @classmethod
    def spell(cls, text: str) -> str:
        """Turns each `{name}` into that option's flag."""
        return text.format_map({each.name: cls.flag(each.name) for each in cls.declared()})

    def flags(self) -> str:
        """The command line that gives these options."""
        words = []
        for each in sorted(self.changed(), key=lambda each: each.name != "method"):
            value = getattr(self, each.name)
            if isinstance(value, bool):
                words.append(self.flag(each.name if value else f"no_{each.name}"))
            else:
                for part in value if isinstance(value, tuple) else [value]:
                    words += [self.flag(each.name), str(part)]
        return shlex.join(words)


def refuse_unknown(keywords: Iterable[str], *kinds: type[Options]) -> None:
    known = [each.name for kind in kinds for each in kind.declared()]
    for name in keywords:
        if name not in known:
            raise HeaddivTypeError(f"unknown keyword {name!r}; the keywords are {', '.join(known)}")
