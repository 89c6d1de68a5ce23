"""What the finders share."""

from dataclasses import dataclass
from typing import Literal

# A word or a number takes part in the sentence's grammar, and a character is part of its spelling.
# A shortcut goes before a letter. The rest only have a place between its words.
Kind = Literal["word", "number", "character", "open", "close", "point", "block", "shortcut"]

TAKEN = "\0"  # what a finder sees in place of each character that an earlier one took


@dataclass(frozen=True)
class Mark:
    start: int
    text: str
    kind: Kind
    pair: int | None = None  # the same for a tag and its partner
    name: str = ""  # the same for any two that could be partners
    reading: str = ""  # what a reader sees for it, where that is known
    is_address: bool = False  # it has no closing character, so whatever touched it would become part of it
    is_filled_by_position: bool = False  # a program would put the wrong values into two that had changed places
    is_raised: bool = False  # or lowered
    is_count: bool = False  # its reading selects a plural form, so no other stand-in will do

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_spoken(self) -> bool:
        return self.kind in ("word", "number")
