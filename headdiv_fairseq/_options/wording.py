"""The options that say which words an output must have, and which it must not."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import HeaddivTypeError, require
from .declare import Options, option


@dataclass(frozen=True)
class Wording(Options):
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
