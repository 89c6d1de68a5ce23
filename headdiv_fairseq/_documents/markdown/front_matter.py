"""The fields of a page's front matter that its readers see."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..._errors import HeaddivError
from ..base import Request
from ..texts import Text

_SPOKEN = ("title", "description", "subtitle", "summary", "linkTitle", "sidebar_label")
_TOML = re.compile(rf"""(?m)^({"|".join(_SPOKEN)})[ \t]*=[ \t]*("(?:[^"\\\n]|\\["\\nt])+"|'[^'\n]+')""")


@dataclass(frozen=True)
class Field:
    key: str
    start: int  # of its value, in the block
    end: int
    value: str
    literal: Callable[[Text], str]


def spoken_fields(block: str) -> Iterator[Field]:
    """block: with the lines around it. One that is no valid YAML is left as it is."""
    if block.startswith("+++"):
        for found in _TOML.finditer(block):
            value = json.loads(found[2], strict=False) if found[2][0] == '"' else found[2][1:-1]
            yield Field(found[1], *found.span(2), value, lambda text: json.dumps(text.whole, ensure_ascii=False))
        return
    from ..values.yaml import Yaml

    try:
        file = Yaml(Request("front matter", block[: block.rstrip().rindex("\n") + 1].encode()))
    except HeaddivError:
        return
    for node in (node for root in file.roots() for node in root.children if node.key in _SPOKEN and node.value):
        yield Field(str(node.key), node.start, node.end, str(node.value), partial(file.literal, node))
