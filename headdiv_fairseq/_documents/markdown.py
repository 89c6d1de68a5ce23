"""Markdown: CommonMark with GitHub's tables, footnotes and alerts, and with front matter and formulas."""

import re
from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any

import pyromark

from .._markup.syntax.markdown import named
from .html import Html, Token, tokens_of
from .texts import Code, Part, Text

_EXTENSIONS = (
    "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS HEADING_ATTRIBUTES YAML_STYLE_METADATA_BLOCKS "
    "PLUSES_DELIMITED_METADATA_BLOCKS MATH GFM"
)
_OPTIONS = reduce(or_, (pyromark.Options[f"ENABLE_{each}"] for each in _EXTENSIONS.split()))
_PAIRS = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")
_WORDS = ("Code", "InlineMath", "DisplayMath")
_VERBATIM = ("CodeBlock", "MetadataBlock", "HtmlBlock")
_SYNTAX = re.compile(r"([\\*`\[\]~$|<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;))|(?<=\])\(|[!>]")
_STARTS_A_BLOCK = re.compile(r"(?:\d{1,9}(?=[.)](?:\s|$))|(?=(?:#{1,6}|[-+*])(?:\s|$)|>|[-=]+\s*$))")


@dataclass
class _Run:
    """The inline content of one block."""

    start: int
    block: str
    end: int = 0
    parts: list[Part] = field(default_factory=list)
    breaks: list[str] = field(default_factory=list)  # each line's end, with the signs that begin the next
    escaped: set[str] = field(default_factory=set)  # characters that the source escapes
    bare: set[str] = field(default_factory=set)  # and those that it does not


class Markdown(Html):
    def read(self) -> None:
        content = self.content
        places = range(len(content) + 1) if content.isascii() else _places_of_bytes(content)
        found: Any = pyromark.events_with_range(content, options=_OPTIONS)
        events = [(*named(event), places[span["start"]], places[span["end"]]) for event, span in found]
        self._run: _Run | None = None
        self._block, self._kept_from = "", list[Token]()
        done = 0  # up to here the content belongs to something that is copied
        for (kind, details, start, end), following in zip(events, [*events[1:], *events[-1:]], strict=True):
            name, details = named(details) if kind in ("Start", "End") else (kind, details)
            if start < done:
                continue
            if kind == "Start" and name in _VERBATIM:
                self._finish()
                is_unindented = not content[:start].rstrip(" ")[-1:].strip()  # unlike one in a quotation or a list
                if name == "HtmlBlock" and is_unindented:
                    self.read_html(start, end)
                done = end
            elif name in _WORDS or (
                kind == "Start" and name == "Link" and details["link_type"] in ("Autolink", "Email")
            ):
                self._append(Code("word", (start, end)), start, end)
                done = end
            elif name in _PAIRS:
                self._read_pair(name, kind == "Start", start, end)
            elif kind == "Text":
                self._read_text(details, start, end)
            elif kind == "SoftBreak":
                run = self._append("\n", start := self._run.end if self._run else start, end)
                signs = content[end : following[2]] if following[0] != "End" else content[end : following[3]]
                run.end += len(signs) - len(signs.lstrip(" \t>"))
                run.breaks.append(content[start : run.end])
            elif kind == "InlineHtml":
                self._read_tag(start, end)
            elif kind == "FootnoteReference":
                self._append(Code("point", (start, end)), start, end)
            else:
                self._finish()
                self._block = name if kind == "Start" else self._block

    def written(self) -> bytes:
        return super(Html, self).written()

    def _append(self, part: Part, start: int, end: int) -> _Run:
        run = self._run = self._run or _Run(start, self._block)
        run.parts.append(part)
        run.end = end
        return run

    def _read_text(self, text: str, start: int, end: int) -> None:
        is_escaped = self.content[start - 1 : start] == "\\" and not (self._run and self._run.end == start)
        is_plain = text == self.content[start:end]
        if not is_plain and not text.strip():  # as &nbsp;
            self._append(Code("point", (start, end)), start, end)
            return
        if is_escaped and (entity := re.match(r"&#?\w+;", text)):  # which would be read as its character
            self._append(Code("word", (start - 1, start + entity.end())), start - 1, end)
            text, start, is_escaped = text[entity.end() :], start + entity.end(), False
        run = self._append(text, start - is_escaped, end)
        run.escaped.update(text[:is_escaped] if is_plain else text)
        run.bare.update(text[is_escaped:] if is_plain else "")

    def _read_pair(self, name: str, opens: bool, start: int, end: int) -> None:
        content = self.content
        size = 2 if name in ("Strong", "Image") or content.startswith("~~", start) else 1
        if opens:
            self._append(Code("open", (start, start + size), name), start, start + size)
        elif name in ("Link", "Image"):
            closer = content.index("]", self._run.end if self._run else start)
            end += 2 * (content[closer : end + 2] == "][]")
            if content[closer:end] in ("]", "][]"):  # its text is the name of its target
                label = " ".join(content[start + size : closer].replace("\n>", " ").split())
                self._append(Code("close", f"][{label}]", name), closer, end)
            else:
                self._append(Code("close", (closer, end), name), closer, end)
        else:
            self._append(Code("close", (end - size, end), name), end - size, end)

    def _read_tag(self, start: int, end: int) -> None:
        token, *more = tokens_of(self.content, start, end)
        token.kind, token.end = "other" if more else token.kind, end
        run = self._append(self.code_of(token), start, end)
        if token.kind == "start" and self.is_kept(token):
            self._kept_from.append(token)
        elif token.kind == "start":
            self.read_attributes(token)
        elif token.kind == "end" and self._kept_from and self._kept_from[-1].tag == token.tag:
            first = self._kept_from.pop().start
            while not (isinstance(last := run.parts.pop(), Code) and last.value[0] == first):
                del run.breaks[len(run.breaks) - (last == "\n") :]
            run.parts.append(Code("word", (first, end)))

    def _finish(self) -> None:
        run, self._run, self._kept_from = self._run, None, []
        if run:
            text = self.add(f"line {self.line_of(run.start)}", run.parts, flows=True)
            self.edit(run.start, run.end, text, lambda: self._written_run(run, text))

    def _written_run(self, run: _Run, text: Text) -> str:
        """A sign that the source has bare stays bare, as in {{ a_b|c }}."""

        def escaped(sign: re.Match[str]) -> str:
            if not sign[1]:
                return "\\" * (sign[0] == "(" or sign[0] in run.escaped) + sign[0]
            is_safe = sign[0] in run.bare - run.escaped or (sign[0] == "|" and run.block != "TableCell")
            return "\\" * (not is_safe) + sign[0]

        is_inside_a_line = run.block == "TableCell" or self.content[max(run.start - 2, 0) : run.start] == "# "
        lines, parts = [""], _without_inner_spaces(text.parts())
        for part, following in zip(parts, [*parts[1:], ""], strict=True):
            if isinstance(part, Code):
                lines[-1] += part.value if isinstance(part.value, str) else self.spelt(*part.value)
                continue
            part = _SYNTAX.sub(escaped, part)
            if (
                part.endswith("!")
                and "!" not in run.escaped
                and isinstance(following, Code)
                and following.key == "Link"
            ):
                part = part[:-1] + "\\!"
            for at, line in enumerate(part.split("\n")):
                lines += [""] * bool(at and lines[-1].strip())
                is_first = not lines[-1] and (len(lines) > 1 or not is_inside_a_line)
                block = _STARTS_A_BLOCK.match(line.lstrip()) if is_first else None
                line = line.lstrip(" ") if not lines[-1] and len(lines) > 1 else line
                lines[-1] += f"{block[0]}\\{line.lstrip()[block.end() :]}" if block else line
        first, *rest = [each.rstrip(" ") for each in lines if each.strip()]
        written = first + "".join(end + line for end, line in zip([*run.breaks, *" " * len(rest)], rest, strict=False))
        return re.sub(r"(?<!\S)(?=#+$)", r"\\", written) if run.block == "Heading" else written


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
                    and last.key in _PAIRS[:3]
                ):
                    signs += 1
                if signs:
                    moved.insert(len(moved) - signs, part.replace(strip(part), "", 1) if strip(part) else part)
                    part = strip(part)
            moved.append(part)
        found = moved[::step]
    return found


def _places_of_bytes(text: str) -> dict[int, int]:
    """The parser counts bytes."""
    return {byte: at for at, byte in enumerate(accumulate((len(each.encode()) for each in text), initial=0))}
