"""A file of text, of which only some stretches are written anew."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .base import Document, Request, Slot
from .hashes import squeezed
from .texts import Code, Text

LINE_END = re.compile(r"\r\r?\n|\r|\n")  # a program that converts line ends twice leaves the first


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    text: Text | None
    write: Callable[[], str]
    shape: str


class Spliced(Document):
    """A slot's place is its start and its end."""

    def __init__(self, request: Request) -> None:
        self._edits: list[_Edit] = []
        self._stretches: list[tuple[range, range]] = []
        self._contents: list[str] = []
        super().__init__(request)

    @cached_property
    def content(self) -> str:
        return self.decoded.removeprefix("\ufeff")

    @cached_property
    def line_end(self) -> str:
        found = LINE_END.search(self.content)
        return found[0] if found else "\n"

    def replace_content(self, content: str) -> None:
        """Before any edit."""
        self.content = content
        vars(self).pop("_line_ends", None)

    def line_of(self, place: int) -> int:
        return bisect_right(self._line_ends, place) + 1

    def code(self, role: Any, start: int, end: int, key: object = None) -> Code:
        return Code(role, (start, end), key, squeezed(self.content[start:end]))

    def edit(self, start: int, end: int, text: Text | None, write: Callable[[], str], shape: str = "") -> None:
        """It is made if its text has a translation, or if it has no text. One may lie inside another."""
        self._edits.append(_Edit(start, end, text, write, shape))

    def add_span(self, start: int, end: int, texts: list[Text], shape: str = "") -> None:
        location, content = f"line {self.line_of(start)}", squeezed(self.content[start:end])
        self.add_slot(location, content, texts, shape=shape, place=(start, end))

    def finish_reading(self) -> None:
        self._edits.sort(key=lambda edit: (edit.start, -edit.end))
        if not self.is_keyed:
            if not self.slots:
                self._add_outermost_edits()
            self.add_span(len(self.content), len(self.content), [], "end")  # for the frame after the last text
        super().finish_reading()

    def written(self) -> bytes:
        return (("\ufeff" if self.decoded.startswith("\ufeff") else "") + self.whole()).encode()

    def whole(self) -> str:
        pieces, self._contents = [], []
        for index, slot in enumerate(self.slots):
            old = self.counterparts[slot] if slot in self.carried else None
            own = self.from_earlier(*old.place) if old else self.spelt(*slot.place)
            frame = self.spelt(*self._span_around(range(index, index)))
            pieces += [frame, own]
            self._contents.append(squeezed(own))
        for slots, old_slots in self._stretches:
            stretch = self.from_earlier(*self.earlier._span_around(old_slots))
            pieces[2 * slots.start : 2 * slots.stop + 1] = [stretch, *[""] * (2 * len(slots))]
        return "".join(pieces)

    def spelt(self, start: int, end: int) -> str:
        """This stretch, with the edits inside it."""
        parts = []
        first, last = (bisect_left(self._edits, edge, key=lambda edit: edit.start) for edge in (start, end))
        for edit in self._edits[first:last]:
            if start <= edit.start and edit.end <= end and (edit.text is None or edit.text.is_rewritten):
                parts += [self.content[start : edit.start], edit.write()]
                start = edit.end
        return "".join([*parts, self.content[start:end]])

    def from_earlier(self, start: int, end: int) -> str:
        stretch = str(self.earlier.content[start:end])
        return stretch if self.earlier.line_end == self.line_end else LINE_END.sub(self.line_end, stretch)

    def wordings_in(self, slot: Slot) -> list[str]:
        return [slot.content]

    def contents_in(self, data: bytes) -> list[str]:
        return super().contents_in(data) if self.is_keyed else self._contents

    def frame(self, index: int) -> str:
        start, end = self._span_around(range(index, index))
        return squeezed(self.content[start:end] if self.request.output_of else self.spelt(start, end))

    def carry_stretch(self, slots: range, old_slots: range) -> bool:
        self._stretches.append((slots, old_slots))
        return True

    @cached_property
    def _line_ends(self) -> list[int]:
        return [each.end() for each in LINE_END.finditer(self.content)]

    def _span_around(self, slots: range) -> tuple[int, int]:
        """From the end of the slot before these to the start of the one after them."""
        return self.slots[slots.start - 1].place[1] if slots.start else 0, self.slots[slots.stop].place[0]

    def _add_outermost_edits(self) -> None:
        outermost: list[tuple[_Edit, list[Text]]] = []
        for edit in self._edits:
            if edit.text and outermost and edit.start < outermost[-1][0].end:
                outermost[-1][1].append(edit.text)
            elif edit.text:
                outermost.append((edit, [edit.text]))
        for edit, texts in outermost:
            self.add_span(edit.start, edit.end, texts, edit.shape)
