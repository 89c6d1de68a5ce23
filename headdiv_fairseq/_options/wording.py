"""The options that say which words an output must have, and which it must not."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import HeaddivTypeError
from .declare import Options, option


@dataclass(frozen=True)
class Wording(Options):
    title = "terms"

    glossary: str | None = option(
        None, "CSV or TSV of source and target terms, which every output uses; no target keeps a term", metavar="FILE"
    )
    ban: tuple[str, ...] = option((), "a word or phrase that no output has; repeat it for more", metavar="WORD")
    ban_file: str | None = option(None, "the same, one a line", metavar="FILE")

    def __post_init__(self) -> None:
        given: Any = self.glossary
        if not isinstance(given, Mapping | str | os.PathLike | None):
            raise HeaddivTypeError(f"glossary must be a path or a mapping, not {given!r:.40}")
        object.__setattr__(self, "glossary", None if isinstance(given, Mapping) else given)
        super().__post_init__()
        if isinstance(given, Mapping):
            object.__setattr__(self, "glossary", given)
