"""Which values of a catalogue are for people to read, and which are names that a program reads."""

import re
from collections.abc import Sequence

_NAME = re.compile(r"#\w+|\S*(?:\w[_/.]\w|[a-z][A-Z]|\d)\S*|[a-z]{2}-[A-Z]{2}|true|false|null")
_ZONES = "Africa|America|Antarctica|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific"
_WORD = r"[A-Za-z][a-z]*"
# Yes/No, on/off, 30-day and 2nd, unlike Europe/Berlin, text/plain and v2.
_WORDS = re.compile(
    rf"(?:(?!(?:{_ZONES})/)[A-Z][a-z]*(?:/{_WORD})+|[a-z]{{2,3}}/[a-z]{{2,3}}|\d+(?:-{_WORD})+|\d+(?:st|nd|rd|th))[.:?!]*"
)
_KEY_OF_DATA = re.compile(r"@@?[\w.-]+|\$[A-Za-z_]\w*")  # $schema, and ARB's @title


def is_prose(path: Sequence[str | int], value: str) -> bool:
    """Unlike icon.png and user_id."""
    if any(_KEY_OF_DATA.fullmatch(str(key)) for key in path):
        return False
    return not (value.isascii() and _NAME.fullmatch(value)) or bool(_WORDS.fullmatch(value))
