"""Finding a column by its name."""

from collections.abc import Sequence

from ..._errors import HeaddivError, require
from ..._language.characters import clean

_MOST_LISTED = 30


def matching(names: Sequence[str], column: str) -> list[int]:
    """Letter case and spaces count only where they tell two columns apart."""
    alike = [index for index, name in enumerate(names) if clean(name).casefold() == clean(column).casefold()]
    return [index for index in alike if names[index] == column] or alike


def choose_column(file: str, names: Sequence[str], column: str | None) -> int:
    listed = ", ".join(clean(name)[:40] for name in names[:_MOST_LISTED] if name.strip())
    if column is None:
        require(len(names) == 1, f"name the column of {file} that holds the text with --column; it has {listed}")
        return 0
    found = matching(names, column)
    if not found:
        raise HeaddivError(f"{file} has no column {column}; it has {listed}")
    require(len(found) == 1, f"{file} has {len(found)} columns named {column}: rename all but one")
    return found[0]
