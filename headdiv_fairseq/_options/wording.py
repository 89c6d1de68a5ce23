"""The options that say which words an output must have or lack, and which earlier translations guide it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import HeaddivTypeError, checked_text, require
from .declare import Options, option


@dataclass(frozen=True)
class Terminology(Options):
    title = "terms"

    glossary: str | None = option(
        None, "CSV, XLSX or TBX of source and target terms, which every output uses", metavar="FILE"
    )
    glossary_columns: str | None = option(
        None, "its two columns, by name or number, if its header does not show them", metavar="SOURCE,TARGET"
    )
    ban: tuple[str, ...] = option((), "a word or phrase that no output has; repeat it for more", metavar="WORD")
    ban_file: str | None = option(None, "the same, one a line", metavar="FILE")

    def check(self) -> None:
        if (columns := self.glossary_columns) is not None:
            require(self.glossary is not None, "--glossary-columns needs a --glossary file")
            is_pair = len(names := columns.split(",")) == 2 and all(map(str.strip, names))
            require(is_pair, f"--glossary-columns needs two, as in en,de or 1,3, not {columns:.80}")

    def __post_init__(self) -> None:
        given: Any = self.glossary
        if not isinstance(given, Mapping | str | os.PathLike | None):
            raise HeaddivTypeError(f"glossary must be a path or a mapping, not {given!r:.40}")
        object.__setattr__(self, "glossary", None if isinstance(given, Mapping) else given)
        super().__post_init__()
        if isinstance(given, Mapping):
            object.__setattr__(self, "glossary", given)


@dataclass(frozen=True)
class Wording(Terminology):
    """From Python, `memory` may also hold pairs of a source and its translation, or be False."""

    title = "terms and earlier translations"

    memory: tuple[Any, ...] = option(
        (), "earlier translations to follow: TMX, PO, XLIFF, a review table or two columns; repeat it", metavar="FILE"
    )

    def __post_init__(self) -> None:
        given: Any = self.memory
        if given is None or given is False:
            given = ()
        elif isinstance(given, Mapping):
            given = given.items()
        elif isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
            given = [given]
        object.__setattr__(self, "memory", tuple(map(_path_or_pair, given)))
        super().__post_init__()

    @property
    def memory_files(self) -> list[str]:
        return [each for each in self.memory if isinstance(each, str)]


def _path_or_pair(given: Any) -> str | tuple[str, str]:
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise HeaddivTypeError(f"memory must be a path, or pairs of a source and its translation, not {given!r:.40}")
    return checked_text(given[0], "a memory's source"), checked_text(given[1], "a memory's translation")
