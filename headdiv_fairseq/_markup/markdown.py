"""The one reader of Markdown, for files and for lines: CommonMark's tree, with each node's place in the text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any

import pyromark


@dataclass
class Node:
    kind: str  # as the parser names it: Paragraph, Emphasis, Text, SoftBreak and so on
    start: int
    end: int
    details: Any = None
    children: list["Node"] = field(default_factory=list)

    @property
    def is_autolink(self) -> bool:
        return self.kind == "Link" and self.details["link_type"] in ("Autolink", "Email")


def extensions(names: str) -> pyromark.Options:
    return reduce(or_, (pyromark.Options[f"ENABLE_{name}"] for name in names.split()))


def tree_of(text: str, options: pyromark.Options) -> Node:
    # The parser counts bytes.
    sizes = accumulate((len(character.encode()) for character in text), initial=0)
    places: Any = range(len(text) + 1) if text.isascii() else {byte: at for at, byte in enumerate(sizes)}
    parents = [Node("Document", 0, len(text))]
    events: Any = pyromark.events_with_range(text, options=options)
    for event, span in events:
        kind, details = _named(event)
        if kind == "End":
            parents.pop()
            continue
        name, details = _named(details) if kind == "Start" else (kind, details)
        parents[-1].children.append(node := Node(name, places[span["start"]], places[span["end"]], details))
        if kind == "Start":
            parents.append(node)
    return parents[0]


def descendants(root: Node) -> Iterator[Node]:
    """In the order of their starts. Quotations may nest deeper than Python's calls."""
    waiting = root.children[::-1]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children[::-1]


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))
