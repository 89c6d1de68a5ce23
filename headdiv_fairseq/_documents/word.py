"""Word's DOCX. Runs keep their formatting, and a doubted sentence gets a comment."""

import io
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE
from docx.opc.part import PartFactory, XmlPart
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.text.run import Run
from lxml import etree

from .._errors import first_line
from .._formats.archives import archive
from .._selection.results import doubts_of
from .base import Document
from .texts import TAG, Code, Part, Text

_STORIES = {
    CONTENT_TYPE.WML_HEADER: "header",
    CONTENT_TYPE.WML_FOOTER: "footer",
    CONTENT_TYPE.WML_FOOTNOTES: "footnotes",
    CONTENT_TYPE.WML_ENDNOTES: "endnotes",
}
for _kind in _STORIES:
    PartFactory.part_type_for.setdefault(_kind, XmlPart)  # the library would keep notes as bytes

_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo")
_STALE = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # they belong to the old words
_RANGES = ("bookmark", "commentRange", "perm", "moveToRange", "moveFromRange")
_WORDS = ("sym", "fldSimple", "oMath", "ruby")
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


@dataclass(frozen=True)
class _Words:
    text: str
    style: bytes  # what tells its formatting from another


@dataclass
class _Paragraph:
    element: Any
    usual_style: bytes = b""
    pieces: list[Text] = field(default_factory=list)  # parted by tabs and line breaks


class Word(Document):
    def read(self) -> None:
        archive(self.request.name, self.request.data, "DOCX")
        try:
            self._file = docx.Document(io.BytesIO(self.request.data))
        except Exception as error:  # whatever zipfile, zlib or lxml raise for a damaged part
            self.request.refuse("DOCX", first_line(error))
        parts: list[Any] = [each for each in self._file.part.package.iter_parts() if each.content_type in _STORIES]
        self._stories = [("", self._file.element), *((_STORIES[each.content_type], each.element) for each in parts)]
        self._styles: dict[bytes, Any] = {b"": None}
        self._paragraphs: list[_Paragraph] = []
        self._twins: list[Text] = []  # Word saves a text box twice, once for its older versions
        for story, root in self._stories:
            for number, element in enumerate(list(root.iter(qn("w:p"))), 1):
                self._read_paragraph(element, f"{story}, " * bool(story) + f"paragraph {number}")

    def written(self) -> bytes:
        translations = {each.source: each.translation for each in self.texts}
        for twin in self._twins:
            twin.translation = translations.get(twin.source)
        for paragraph in self._paragraphs:
            if any(each.translation for each in paragraph.pieces):
                self._write_paragraph(paragraph)
        roots = [self._file.styles.element, *(root for _, root in self._stories)]
        for language in (each for root in roots for each in root.iter(qn("w:lang"))):  # for the spelling checker
            if self.request.is_source(language.get(qn("w:val"))):
                language.set(qn("w:val"), self.request.target)
        self._file.save(stream := io.BytesIO())
        return stream.getvalue()

    def _read_paragraph(self, element: Any, location: str) -> None:
        items = list(self._items([each for each in element if _name(each) != "pPr"]))
        sizes = Counter[bytes]()
        for words in (each for each in items if isinstance(each, _Words)):
            sizes[words.style] += len(words.text)
        if not sizes:
            return
        paragraph, pieces = _Paragraph(element, max(sizes, key=sizes.__getitem__)), [list[Part]()]
        for style, own in groupby(items, lambda each: each.style if isinstance(each, _Words) else None):
            if style is None:
                for code in (each for each in own if isinstance(each, Code)):
                    pieces[-1].append(code)
                    pieces += [[]] * (code.key == "break")
                continue
            text = "".join(each.text for each in own if isinstance(each, _Words))
            is_usual = style == paragraph.usual_style
            pieces[-1] += [text] if is_usual else [Code("open", style, style), text, Code("close", style, style)]
        is_twin = next(element.iterancestors(_FALLBACK), None) is not None
        paragraph.pieces = [Text(location, own) if is_twin else self.add(location, own) for own in pieces]
        self._twins += paragraph.pieces * is_twin
        self._paragraphs.append(paragraph)

    def _items(self, children: list[Any]) -> Iterator[_Words | Code]:
        """A code's value is a style, a container, or a list of elements that move as they are."""
        at = 0
        while at < len(children):
            child, name = children[at], _name(children[at])
            if field := _field(children[at:]) if _field_sign(child) == "begin" else None:
                yield from self._field_items(field)
            elif name == "r":
                yield from self._run_items(child)
            elif name in _CONTAINERS:
                inner = [each for each in child if not _name(each).endswith("Pr")]
                yield from (Code("open", child, child), *self._items(inner), Code("close", child, child))
            elif name.removesuffix("Start").removesuffix("End") in _RANGES:
                yield Code("open" if name.endswith("Start") else "close", [child], (name[:4], child.get(qn("w:id"))))
            elif name not in _STALE:
                yield Code("word" if name in _WORDS else "point", [child])
            at += len(field) if field else 1

    def _field_items(self, field: list[Any]) -> Iterator[_Words | Code]:
        """A link's text is translated. Word computes that of any other field."""
        shown = next((at + 1 for at, each in enumerate(field) if _field_sign(each) == "separate"), len(field))
        if "HYPERLINK" in "".join(own.text or "" for each in field[:shown] for own in each.iter(qn("w:instrText"))):
            inner = self._items(field[shown:-1])
            yield from (Code("open", field[:shown], field[0]), *inner, Code("close", field[shown:][-1:], field[0]))
        else:
            yield Code("word", field)

    def _run_items(self, run: Any) -> Iterator[_Words | Code]:
        properties = run.find(qn("w:rPr"))
        shown = [each for each in ([] if properties is None else properties) if _name(each) not in ("lang", "noProof")]
        style = b"".join(map(etree.tostring, shown))
        self._styles.setdefault(style, properties)
        for child in run:
            if (name := _name(child)) in ("t", "noBreakHyphen"):
                yield from [_Words(child.text or "" if name == "t" else "\u2011", style)] * bool(
                    child.text or name != "t"
                )
            elif name in ("fldChar", "instrText"):  # of a field that spans paragraphs, so they must keep their order
                yield Code("open", [(child, properties)], child)
            elif name not in ("rPr", *_STALE):
                is_break = name in ("tab", "ptab", "br", "cr")
                yield Code("word" if name in _WORDS else "point", [(child, properties)], "break" if is_break else None)

    def _write_paragraph(self, paragraph: _Paragraph) -> None:
        parents, styles = [paragraph.element], [paragraph.usual_style]
        paragraph.element[:] = paragraph.element.findall(qn("w:pPr"))
        for text in paragraph.pieces:
            comments, runs = _comments(text), []
            for place, part in text.placed_parts(cuts=[edge for span in comments for edge in span]):
                if isinstance(part, str):
                    runs.append((place, run := _run(self._styles[styles[-1]])))
                    run.add_t(part).set(qn("xml:space"), "preserve")
                    parents[-1].append(run)
                elif isinstance(part.value, list):
                    parents[-1].extend(
                        [_run(each[1], each[0]) if isinstance(each, tuple) else each for each in part.value]
                    )
                elif part.role == "close":
                    (styles if isinstance(part.value, bytes) else parents).pop()
                elif isinstance(part.value, bytes):
                    styles.append(part.value)
                else:
                    part.value[:] = [each for each in part.value if _name(each).endswith("Pr")]
                    parents[-1].append(part.value)
                    parents.append(part.value)
            ancestors = set(map(_name, paragraph.element.iterancestors()))
            for (start, end), comment in (
                comments.items() if ancestors.isdisjoint(("hdr", "ftr", "txbxContent")) else ()
            ):
                if own := [Run(run, self._file) for place, run in runs if start <= place < end]:  # type: ignore[arg-type]
                    self._file.add_comment(own, comment, "headdiv", "MT")


def _comments(text: Text) -> dict[tuple[int, int], str]:
    """By the place of each doubted sentence. Word allows none in a header or a text box."""
    comments, end = dict[tuple[int, int], str](), 0
    for sentence in text.result.sentences if text.translation else ():
        best, *others = sentence.translations
        if (start := str(text.translation).find(best.text, end)) >= 0:
            end = start + len(best.text)
            lines = [
                f"Doubt: {doubts_of(best)}",
                f"Source: {sentence.source}",
                *(f"Alternative: {each.text}" for each in others),
            ]
            comments |= {(start, end): TAG.sub("", "\n".join(lines))} if doubts_of(best) else {}
    return comments


def _field(children: list[Any]) -> list[Any]:
    """From the run that begins a field to the one that ends it. Nothing, if that is in another paragraph."""
    depth = 0
    for at, each in enumerate(children):
        depth += {"begin": 1, "end": -1}.get(_field_sign(each), 0)
        if not depth:
            return children[: at + 1]
    return []


def _field_sign(element: Any) -> str:
    signs = element.findall(qn("w:fldChar")) if _name(element) == "r" else []
    return str(signs[0].get(qn("w:fldCharType"))) if len(signs) == 1 else ""


def _run(properties: Any, *content: Any) -> Any:
    run = OxmlElement("w:r")
    run.extend([*([] if properties is None else [deepcopy(properties)]), *content])
    return run


def _name(element: Any) -> str:
    return str(etree.QName(element).localname) if isinstance(element.tag, str) else ""
