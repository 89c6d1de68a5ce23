"""A document's paragraphs. Runs keep their formatting, and a doubted sentence gets a comment."""

import io
import re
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

from ..._errors import first_line
from ..._formats.archives import archive
from ..._selection.results import PERSON, doubts_of
from ..base import Document, Slot
from ..hashes import squeezed
from ..texts import TAG, Code, Part, Text
from .carrying import Carrier
from .finishing import bound_texts, follow_bindings, set_direction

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
_NO_FORMATTING = ("lang", "noProof", "rtl", "cs", "bCs", "iCs")  # these follow from the language
_DESCRIPTIONS = {"docPr": ("descr", "title"), "shape": ("alt",)}
_WORDS = ("sym", "fldSimple", "oMath", "ruby")
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


@dataclass(frozen=True)
class _Words:
    text: str
    style: bytes  # what tells its formatting from another


@dataclass
class _Paragraph:
    element: Any
    part: Any  # of the package
    usual_style: bytes = b""
    pieces: list[Text] = field(default_factory=list)  # parted by tabs and line breaks
    descriptions: list[tuple[Any, str, Text]] = field(default_factory=list)  # of its pictures, by attribute


class Word(Document):
    """Each paragraph that has text is a slot."""

    def read(self) -> None:
        archive(self.request.name, self.request.data, "DOCX")
        try:
            self._file = docx.Document(io.BytesIO(self.request.data))
        except Exception as error:  # whatever zipfile, zlib or lxml raise for a damaged part
            self.request.refuse("DOCX", first_line(error))
        parts: list[Any] = [each for each in self._file.part.package.iter_parts() if each.content_type in _STORIES]
        parts.sort(key=lambda part: (_STORIES[part.content_type], str(part.partname)))
        self._stories = [self._file.part, *parts]
        self._styles: dict[bytes, Any] = {b"": None}
        self._twins: list[_Paragraph] = []  # Word saves a text box twice, once for its older versions
        self._stretches: list[tuple[range, range, _Paragraph, bool]] = []
        for part in self._stories:
            story = f"{_STORIES[part.content_type]}, " if part.content_type in _STORIES else ""
            for number, element in enumerate(list(part.element.iter(qn("w:p"))), 1):
                self._read_paragraph(_Paragraph(element, part), f"{story}paragraph {number}")
        self.add_slot("its end", "", [])
        if deleted := sum(1 for part in self._stories for _ in part.element.iter(qn("w:delText"))):
            self.warnings.append(
                f"{self.request.name} has tracked deletions ({deleted:,}), which are not translated: "
                "accept or reject its changes in Word first"
            )

    def contents_in(self, data: bytes) -> list[str]:
        return [self._content(slot.place.element) if slot.place else "" for slot in self.slots]

    def uncarried(self) -> bytes:
        return self.request.data

    def wordings_in(self, slot: Slot) -> list[str]:
        return [text.source for text in slot.texts or (slot.place.pieces if slot.place else [])]

    def carry_stretch(self, slots: range, old_slots: range) -> bool:
        """Only among the paragraphs of one cell, note or body, since all else is the source's."""
        for is_after in (True, False):
            if (beside := self._beside(slots, is_after)) and self.earlier._beside(old_slots, is_after):
                self._stretches.append((slots, old_slots, beside, is_after))
                return True
        return False

    def _beside(self, slots: range, is_after: bool) -> _Paragraph | None:
        """The paragraph that these slots stand after, or before, if it has their parent."""
        paragraph: _Paragraph | None = self.slots[slots.start - 1 if is_after else slots.stop].place
        parents = {self.slots[at].place.element.getparent() for at in slots}
        return paragraph if paragraph and parents <= {paragraph.element.getparent()} else None

    def written(self) -> bytes:
        bound = set(bound_texts(part.element for part in self._stories).values())
        carrier = self.earlier and Carrier(self._file, self.earlier._file, self.earlier.request.name)
        wordings = {each.source: each.result[0].text for each in self.texts if each.result}
        for twin in self._twins:
            for text in twin.pieces:
                text.translation = wordings.get(text.source)
        for paragraph in (
            *self._twins,
            *(slot.place for slot in self.slots if slot.place and slot not in self.carried),
        ):
            if any(each.is_rewritten for each in paragraph.pieces):
                self._write_paragraph(paragraph)
        for slot in (slot for slot in self.slots if slot.place and slot in self.carried):
            old = self.counterparts[slot].place
            carrier.fill(slot.place.element, slot.place.part, old.element, old.part)
        for stretch in self._stretches:
            self._write_stretch(*stretch, carrier)
        for element, name, text in (each for own in (*self._twins, *self._paragraphs) for each in own.descriptions):
            element.set(name, text.result[0].text if text.result else wordings.get(text.source, text.source))
        follow_bindings(self._file, [part.element for part in self._stories], bound)
        if self.request.direction:
            set_direction((part.element for part in self._stories), self.request.direction == "rtl")
        roots = [self._file.styles.element, *(part.element for part in self._stories)]
        for language in (each for root in roots for each in root.iter(qn("w:lang"))):  # for the spelling checker
            if self.request.direction == "rtl":
                language.set(qn("w:bidi"), self.request.target)
            elif self.request.is_source(language.get(qn("w:val"))):
                language.set(qn("w:val"), self.request.target)
        self._file.save(stream := io.BytesIO())
        return stream.getvalue()

    def _write_stretch(
        self, slots: range, old_slots: range, beside: _Paragraph, is_after: bool, carrier: Carrier
    ) -> None:
        olds = [self.earlier.slots[at].place for at in old_slots]
        for old in reversed(olds) if is_after else olds:
            element = OxmlElement("w:p")
            element.extend(map(deepcopy, old.element.findall(qn("w:pPr"))))
            (beside.element.addnext if is_after else beside.element.addprevious)(element)
            carrier.fill(element, beside.part, old.element, old.part)
        for at in slots:
            beside.element.getparent().remove(self.slots[at].place.element)

    def _content(self, element: Any) -> str:
        """Its words and their formatting, however Word has cut them into runs."""
        items = self._items([each for each in element if _name(each) != "pPr"])
        shown = (each for each in items if isinstance(each, _Words) or each.spelling or each.key == "break")
        runs = groupby(shown, lambda each: each.style if isinstance(each, _Words) else None)
        descriptions = [picture.get(name) for picture, name in _described(element)]
        return repr([[(style, "".join(map(_shown_text, own))) for style, own in runs], sorted(descriptions)])

    @property
    def _paragraphs(self) -> list[_Paragraph]:
        return [slot.place for slot in self.slots if slot.place]

    def _read_paragraph(self, paragraph: _Paragraph, location: str) -> None:
        element = paragraph.element
        items = list(self._items([each for each in element if _name(each) != "pPr"]))
        sizes = Counter[bytes]()
        for words in (each for each in items if isinstance(each, _Words)):
            sizes[words.style] += len(words.text)
        if not (_described(element) or any(isinstance(each, _Words) and each.text.strip() for each in items)):
            return
        paragraph.usual_style, pieces = max(sizes, key=sizes.__getitem__, default=b""), [list[Part]()]
        for style, own in groupby(items, lambda each: each.style if isinstance(each, _Words) else None):
            if style is None:
                for code in (each for each in own if isinstance(each, Code)):
                    pieces[-1].append(code)
                    pieces += [[]] * (code.key == "break")
                continue
            text = "".join(each.text for each in own if isinstance(each, _Words))
            opening, closing = Code("open", style, style, style.decode()), Code("close", style, style)
            pieces[-1] += [text] if style == paragraph.usual_style else [opening, text, closing]
        is_twin = next(element.iterancestors(_FALLBACK), None) is not None
        paragraph.pieces = [Text(location, own) if is_twin else self.add(location, own) for own in pieces]
        for picture, name in _described(element):
            is_hidden = next(picture.iterancestors(_FALLBACK), None) is not None
            make = Text if is_hidden else self.add
            alt = make(f"{location}, alt text", [picture.get(name)], name=f"{name} of {picture.get('name')}")
            alt.is_kept |= bool(re.fullmatch(r"\S+\.\w{3,4}|[A-Z]:\\.*", alt.source))  # a file's name
            paragraph.descriptions.append((picture, name, alt))
        if is_twin:
            self._twins.append(paragraph)
        else:
            alt_texts = [
                text for _, _, text in paragraph.descriptions if text in self.texts[-len(paragraph.descriptions) :]
            ]
            self.add_slot(location, self._content(element), [*paragraph.pieces, *alt_texts], place=paragraph)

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
                yield from (Code("open", child, child, name), *self._items(inner), Code("close", child, child))
            elif name.removesuffix("Start").removesuffix("End") in _RANGES:
                yield Code("open" if name.endswith("Start") else "close", [child], (name[:4], child.get(qn("w:id"))))
            elif name not in _STALE:
                yield _whole([child], "word" if name in _WORDS else "point")
            at += len(field) if field else 1

    def _field_items(self, field: list[Any]) -> Iterator[_Words | Code]:
        """A link's text is translated. Word computes that of any other field."""
        shown = next((at + 1 for at, each in enumerate(field) if _field_sign(each) == "separate"), len(field))
        if "HYPERLINK" in "".join(own.text or "" for each in field[:shown] for own in each.iter(qn("w:instrText"))):
            inner = self._items(field[shown:-1])
            yield from (Code("open", field[:shown], field[0]), *inner, Code("close", field[shown:][-1:], field[0]))
        else:
            yield _whole(field, "word")

    def _run_items(self, run: Any) -> Iterator[_Words | Code]:
        properties = run.find(qn("w:rPr"))
        shown = [each for each in ([] if properties is None else properties) if _name(each) not in _NO_FORMATTING]
        style = "".join(f"{own.tag}{sorted(own.items())}" for each in shown for own in each.iter()).encode()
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
    comments = {}
    for sentence in text.result.sentences if text.translation and text.state != PERSON else ():
        best, *others = sentence.translations or text.result[:1]
        if sentence.placed and (doubts := doubts_of(best)):
            lines = [
                f"Doubt: {doubts}",
                f"Source: {sentence.source}",
                *(f"Alternative: {each.text}" for each in others),
            ]
            comments[sentence.placed] = TAG.sub("", "\n".join(lines))
    return comments


def _described(paragraph: Any) -> list[tuple[Any, str]]:
    """Each of its own pictures, with each attribute that describes it."""
    pictures = (
        each for each in paragraph.iter("{*}docPr", "{*}shape") if next(each.iterancestors(qn("w:p"))) is paragraph
    )
    return [(picture, name) for picture in pictures for name in _DESCRIPTIONS[_name(picture)] if picture.get(name)]


def _whole(elements: list[Any], role: Any) -> Code:
    """A field is spelt as its instruction, since Word computes its words."""
    instructions = [own.text or "" for each in elements for own in each.iter(qn("w:instrText"))]
    spelling = "".join(instructions) or elements[0].get(qn("w:instr")) or _name(elements[0])
    return Code(role, elements, None, squeezed(spelling))


def _shown_text(item: _Words | Code) -> str:
    if isinstance(item, _Words):
        return item.text
    elements = [each for each in item.value if not isinstance(each, tuple)] if isinstance(item.value, list) else []
    return item.spelling + "".join(text for each in elements for own in each.iter("{*}t") if (text := own.text)) or "\t"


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
