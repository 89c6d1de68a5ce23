"""Whether a wording denies something. A lost "not" turns a label around, and an embedding may not show it."""

import re

from .codes import plain_language

_ENGLISH = re.compile(
    r"(?i)\b(?:not(?! only| merely| just)|no(?!\.? ?\d)|never|none|nobody|nothing|nowhere|neither|nor|cannot|without)\b"
    r"|n['’]t\b"
)


def is_negated(text: str, language: str | None) -> bool:
    """Only English is read."""
    return language is not None and plain_language(language) == "en" and bool(_ENGLISH.search(text))
