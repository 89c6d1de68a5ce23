"""A JSON or YAML file as a tree, with each value's place in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..base import Slot

DEEPEST = 100


@dataclass(eq=False)
class Node:
    kind: str  # mapping, list or leaf
    key: str | int
    item_start: int  # of its key
    start: int
    end: int = 0
    value: str | None = None  # of a string
    is_in_brackets: bool = True  # itself or, for a leaf, its parent
    comment: str = ""  # what follows it on its line, in YAML
    children: list["Node"] = field(default_factory=list)
    slot: Slot | None = None

    def leaves(self) -> Iterator[Slot]:
        if self.slot:
            yield self.slot
        for child in self.children:
            yield from child.leaves()


@dataclass(frozen=True)
class Item:
    """A member of a mapping or a list, as it is written."""

    text: str
    above: list[str]  # comments and blank lines
    beside: str  # a comment


def walk(node: Node, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], Node]]:
    yield path, node
    for child in node.children:
        yield from walk(child, (*path, child.key))
