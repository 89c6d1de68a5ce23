"""What the formats share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from ..._errors import HeaddivError, require
from ..._language.characters import clean
from ..tables import not_a_formula

ORIGIN = "source_row"
_MOST_LISTED = 30


Cell = str | float


@dataclass(frozen=True)
class Columns:
    text: str | None  # as the user named them
    label: str | None = None
    added: Sequence[str] = ()  # after the row's number; only new rows have values for them


@dataclass(frozen=True)
class Row:
    line: int  # where it starts in the file
    text: str  # cleaned; empty if the row has none
    written: str  # the row itself, as the output has it
    with_text: Callable[..., str] = str  # a new row, from its text and then a `Cell` for each added column
    label: str = ""


class Dataset:
    head = ""  # what the output has before its first row
    tail = ""  # and after its last

    def rows(self) -> Iterator[Row]:
        raise NotImplementedError

    def notes(self) -> list[str]:
        """What was assumed or altered, for the closing report."""
        return []


def split_line_end(line: str, usual: str) -> tuple[str, str]:
    """A last line that has no end gets the usual one."""
    body = line.rstrip("\r\n")
    return body, line[len(body) :] or usual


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


def new_names(names: Sequence[str], added: Sequence[str]) -> list[str]:
    """Of the row's number and the added columns. An output that is read again keeps the columns that it has."""

    def unused(wanted: str) -> str:
        choices = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        return next(name for name in choices if not matching(names, name))

    return [unused(each) for each in (ORIGIN, *added)]


def cell_text(cell: Cell) -> str:
    """A negative number is no formula."""
    return not_a_formula(cell) if isinstance(cell, str) else f"{cell:.4f}"
