"""The inline content of one block, and its translation written so that it stays text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..texts import Code, Part

PAIRS = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")

_SYNTAX = re.compile(r"([\\*`\[\]~$|<{}]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;))|(?<=\])\(|[!>]")
_STARTS_A_BLOCK = re.compile(r"(?:\d{1,9}(?=[.)](?:\s|$))|(?=(?:#{1,6}|[-+*])(?:\s|$)|>|[-=]+\s*$))")


@dataclass
class Run:
    start: int
    block: str
    end: int = 0
    parts: list[Part] = field(default_factory=list)
    breaks: list[str] = field(default_factory=list)  # each line's end, with the signs that begin the next
    escaped: set[str] = field(default_factory=set)  # characters that the source escapes
    bare: set[str] = field(default_factory=set)  # and those that it does not
    is_inside_a_line: bool = False  # so that nothing at its start can begin a block


def written(run: Run, translation: list[Part], spell: Callable[[Code], str]) -> str:
    """A sign that the source has bare stays bare, as in {{ a_b|c }}."""

    def escaped(sign: re.Match[str]) -> str:
        if not sign[1]:
            return "\\" + sign[0] if sign[0] == "(" or sign[0] in run.escaped else sign[0]
        is_safe = sign[0] in run.bare - run.escaped or (sign[0] == "|" and run.block != "TableCell")
        return sign[0] if is_safe else "\\" + sign[0]

    lines, parts = [list[str]()], _without_inner_spaces(translation)
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if isinstance(part, Code):
            lines[-1].append(spell(part))
            continue
        part = _SYNTAX.sub(escaped, part)
        if part.endswith("!") and "!" not in run.escaped and isinstance(following, Code) and following.key == "Link":
            part = part[:-1] + "\\!"
        for at, line in enumerate(part.split("\n")):
            if at and any(map(str.strip, lines[-1])):
                lines.append([])
            is_first = not lines[-1] and (len(lines) > 1 or not run.is_inside_a_line)
            block = _STARTS_A_BLOCK.match(line.lstrip()) if is_first else None
            line = line.lstrip(" ") if not lines[-1] and len(lines) > 1 else line
            lines[-1] += [f"{block[0]}\\{line.lstrip()[block.end() :]}" if block else line] if line else []
    first, *rest = [line.rstrip(" ") for line in map("".join, lines) if line.strip()]
    whole = first + "".join(end + line for end, line in zip([*run.breaks, *" " * len(rest)], rest, strict=False))
    return re.sub(r"(?<!\S)(?=#+$)", r"\\", whole) if run.block == "Heading" else whole


def _without_inner_spaces(parts: list[Part]) -> list[Part]:
    """`** bold**` is no emphasis."""
    found = list(parts)
    for step, role, strip in ((1, "open", str.lstrip), (-1, "close", str.rstrip)):
        moved: list[Part] = []
        for part in found[::step]:
            if isinstance(part, str) and strip(part) != part:
                signs = 0
                while (
                    isinstance(last := moved[-1 - signs] if signs < len(moved) else "", Code)
                    and last.role == role
                    and last.key in PAIRS[:3]
                ):
                    signs += 1
                if signs:
                    moved.insert(len(moved) - signs, part.replace(strip(part), "", 1) if strip(part) else part)
                    part = strip(part)
            moved.append(part)
        found = moved[::step]
    return found
