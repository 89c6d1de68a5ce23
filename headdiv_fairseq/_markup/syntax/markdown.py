"""Markdown, as CommonMark's parser reads it, and slot annotations, which look like its links."""

from collections.abc import Iterator
from typing import Any

import regex

from ..._language.words import LETTER
from ..markdown import Node, descendants, extensions, tree_of
from .base import TAKEN, Mark

_OPTIONS = extensions("TASKLISTS STRIKETHROUGH")
_IS_LETTER = regex.compile(LETTER)
_NOT_AN_AUTOLINK = regex.compile(r"<(?![\w.+-]{1,80}[:@])")  # the parser looks for no Markdown in a line of HTML
_MAY_BE_STRUCTURE = regex.compile(r"[\[<]|^[#>*+|-]", regex.MULTILINE)
# The parser knows these only from other lines of their document: a reference, a table's row and a footnote.
_REFERENCE = regex.compile(r"(?<=\])\[[\w -]{1,80}\]|\[[\w -]{1,80}\](?=\[\])")
_BAR = regex.compile(r"(?<!\\)\|")
_FOOTNOTE = regex.compile(r"\[\^\w{1,80}\](:(?= ))?")
_SLOT = regex.compile(r"\[[^\[\]]{1,200}\](?:\((?!mailto:|tel:)[\w-]{1,80}(?::[^()/]{1,200})?\)|\{ ?\"[^{}]{1,500}\})")
_DUNDER = regex.compile(rf"(?<!{LETTER})__[a-z\d][a-z\d_]{{0,80}}__(?!{LETTER})")  # more often a name than bold


def code(text: str) -> Iterator[Mark]:
    """Code spans and fenced blocks. A backtick after a letter is a mistyped apostrophe."""
    for node in _nodes(text.replace("<", ".")) if "`" in text or "~~~" in text else ():
        if node.kind == "CodeBlock" or (node.kind == "Code" and not _follows_a_letter(text, node)):
            yield Mark(node.start, text[node.start : node.end], "word" if node.kind == "Code" else "block")


def names(text: str) -> Iterator[Mark]:
    """What only looks like Markdown: __init__, and a slot such as [Leipzig](city), whose target is a bare name."""
    for pattern in (_DUNDER, _SLOT) if "__" in text or "[" in text else ():
        yield from (Mark(each.start(), each[0], "word") for each in pattern.finditer(text))


def structure(text: str) -> Iterator[Mark]:
    """The signs of headings, quotations, lists, tables and links. A link's text is translated."""
    if not _MAY_BE_STRUCTURE.search(text):
        return
    yield from (Mark(each.start(), each[0], "block" if each[1] else "point") for each in _FOOTNOTE.finditer(text))
    for line in regex.finditer(".+", text):
        yield from (Mark(line.start() + start, own, kind, name="[") for start, own, kind in _line_structure(line[0]))


def emphasis(text: str) -> Iterator[Mark]:
    """Only at the edges of words, unlike the stars of 2*3*4."""
    for node in _nodes(text.replace("<", ".")) if any(sign in text for sign in "*_~") else ():
        if node.kind in ("Emphasis", "Strong", "Strikethrough"):
            signs = text[node.start : node.start + (1 if node.kind == "Emphasis" else 2)]
            if signs in ("**", "__", "~~") or (len(signs) == 1 and not _follows_a_letter(text, node)):
                yield Mark(node.start, signs, "open", name=signs)
                yield Mark(node.end - len(signs), signs, "close", name=signs)


def _line_structure(line: str) -> Iterator[tuple[int, str, Any]]:
    definitions = "".join(f"\n\n{label}: /" for label in set(_REFERENCE.findall(line)))
    nodes = _nodes(_NOT_AN_AUTOLINK.sub(".", line) + definitions)
    if not nodes and regex.search(r"\]: \S*[/.#]", line):  # a link's definition, and not [Note]: important
        yield 0, line, "block"
    # A number is left in its sentence, since "3. Oktober" starts no list.
    containers = ("BlockQuote", "List", "Item", "Heading", "Paragraph", "TaskListMarker")
    start = next(
        (node.start for node in nodes if node.kind not in containers or node.kind == "List" and node.details), 0
    )
    if line[:start].strip(" \\") and not line.startswith("# of "):
        yield 0, line[:start].rstrip(" \\"), "block"
    if line.startswith("|") and line.endswith("|"):
        yield from ((each.start(), "|", "block") for each in _BAR.finditer(line))
    for node in (node for node in nodes if node.kind in ("Link", "Image")):
        if node.is_autolink:
            yield node.start, line[node.start : node.end], "word"
        elif node.kind == "Image" or not _follows_a_letter(line, node):  # unlike a[i][j]
            label = line.index("[", node.start) + 1
            label_end = node.children[-1].end if node.children else label
            yield node.start, line[node.start : label], "open"
            yield label_end, line[label_end : node.end], "close"


def _nodes(text: str) -> list[Node]:
    """To the parser, a script without spaces is shown as punctuation, so that emphasis may begin anywhere in it."""
    shown = regex.sub(r"[^\x00-\x7f]", lambda each: "a" if _IS_LETTER.match(each[0]) else ".", text.replace(TAKEN, "."))
    return list(descendants(tree_of(shown, _OPTIONS)))


def _follows_a_letter(text: str, node: Node) -> bool:
    return bool(_IS_LETTER.match(text[node.start - 1 : node.start]))
