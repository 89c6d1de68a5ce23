"""XLIFF 1.2 and 2. Alternatives go into `alt-trans` or the matches module, and doubts into notes."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import Any

from lxml import etree

from .._errors import require
from .base import Document, remarks
from .texts import Code, Part, Text

_MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"
_SPACE, _LANGUAGE = (f"{{http://www.w3.org/XML/1998/namespace}}{each}" for each in ("space", "lang"))
_UNTRANSLATED = ("new", "needs-translation", "initial")  # states in which tools copy the source into the target
_SPANS = ("g", "mrk", "pc")
_OPENERS, _CLOSERS = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_ORIGIN = "headdiv"


class Xliff(Document):
    def read(self) -> None:
        request = self.request
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False, encoding=request.encoding)
        try:
            self._root = root = etree.fromstring(request.data, parser)
        except etree.XMLSyntaxError as error:
            request.refuse("XML", error.msg, error.lineno)
        require(_name(root) == "xliff", f"{request.name} is not XLIFF: its root is <{_name(root)}>")
        self._prefix, self._is_second = root.tag.removesuffix("xliff"), root.get("version", "").startswith("2")
        self._attribute = "trgLang" if self._is_second else "target-language"
        self._labelled = [root] if self._is_second else root.findall(self._prefix + "file")
        for language in filter(None, (each.get(self._attribute) for each in self._labelled if request.languages[1])):
            require(request.is_target(language), f"{request.name} is for {language}, not {request.languages[1]}")
        self._open: list[tuple[Any, Text]] = []  # what holds a source, and its text
        for unit in root.iter(self._prefix + ("unit" if self._is_second else "trans-unit")):
            marks = [("", _inherited(unit, "translate") != "no")]  # those that are open, and whether they translate
            for holder in (
                unit.iterchildren(self._prefix + "segment", self._prefix + "ignorable") if self._is_second else [unit]
            ):
                source = next(holder.iterchildren(self._prefix + "seg-source"), holder.find(self._prefix + "source"))
                parts = [] if source is None else list(_parts(source, marks))
                if _name(holder) != "ignorable" and self._lacks_translation(holder, source):
                    text = self.add(f"unit {unit.get('id')}", parts, flows=_inherited(source, _SPACE) != "preserve")
                    self._open += [(holder, text)] * text.has_words

    def written(self) -> bytes:
        for holder, text in self._open:
            (self._fill_segment if self._is_second else self._fill_unit)(holder, text)
        for each in self._labelled if self._open else ():
            each.set(self._attribute, each.get(self._attribute) or self.request.target)
        return bytes(etree.tostring(self._root.getroottree(), xml_declaration=True, encoding="UTF-8") + b"\n")

    def _lacks_translation(self, holder: Any, source: Any) -> bool:
        target = holder.find(self._prefix + "target")
        if source is None or target is None:
            return source is not None
        ours, theirs = ("".join(each.itertext()).strip() for each in (target, source))
        return not ours or (ours == theirs and (holder if self._is_second else target).get("state") in _UNTRANSLATED)

    def _target(self, holder: Any, text: Text) -> Any:
        if (target := holder.find(self._prefix + "target")) is None:
            source = list(holder.iterchildren(self._prefix + "source", self._prefix + "seg-source"))[-1]
            target = _added_after(source, self._prefix + "target")
            if source.get(_SPACE):
                target.set(_SPACE, source.get(_SPACE))
        _fill(target, text.parts())
        return target

    def _fill_unit(self, unit: Any, text: Text) -> None:
        last, (doubts, alternatives) = self._target(unit, text), remarks(text)
        last.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
        if doubts:
            (last := _added_after(last, self._prefix + "note", {"from": _ORIGIN})).text = doubts
        for each in alternatives:
            last = _added_after(last, self._prefix + "alt-trans", {"origin": _ORIGIN})
            _fill(etree.SubElement(last, self._prefix + "target", {_LANGUAGE: self.request.target}), text.parts(each))

    def _fill_segment(self, segment: Any, text: Text) -> None:
        self._target(segment, text)
        segment.attrib.update({"state": "translated", "subState": f"{_ORIGIN}:machine"})
        unit, (doubts, alternatives) = segment.getparent(), remarks(text)
        if doubts:
            self._part_of(unit, self._prefix + "notes").append(note := etree.Element(self._prefix + "note"))
            note.text = doubts
            note.attrib.update({"category": _ORIGIN, "appliesTo": "target"})
        if alternatives and not segment.get("id"):
            taken = {each.get("id") for each in unit.iter(etree.Element)}
            segment.set("id", next(name for number in count(1) if (name := f"s{number}") not in taken))
        for each in alternatives:
            matches = self._part_of(unit, f"{{{_MATCHES}}}matches")
            match = etree.SubElement(
                matches, f"{{{_MATCHES}}}match", ref=f"#{segment.get('id')}", type="mt", origin=_ORIGIN
            )
            match.extend(
                map(deepcopy, [*unit.findall(self._prefix + "originalData"), segment.find(self._prefix + "source")])
            )
            _fill(etree.SubElement(match, self._prefix + "target"), text.parts(each))

    def _part_of(self, unit: Any, tag: str) -> Any:
        """A unit has its modules first, and then its notes."""
        if (found := unit.find(tag)) is None:
            is_core = tag.startswith(self._prefix)
            found = etree.Element(tag, nsmap=None if is_core else {"mtc": _MATCHES})
            following = next(each for each in unit if str(each.tag).startswith(self._prefix))
            following.addprevious(found)
            found.tail = unit.text
        return found


def _parts(element: Any, marks: list[tuple[str, bool]]) -> Iterator[Part]:
    """A code's value is an element, or text that is not to be translated."""

    def words(text: str | None) -> Part:
        return Code("word", text) if text and text.strip() and not marks[-1][1] else text or ""

    yield words(element.text)
    for child in element:
        name, key = _name(child), child.get("startRef") or child.get("rid") or child.get("id")
        translates = "no" if child.get("mtype") == "protected" else child.get("translate")
        if name in (*_SPANS, "sm") and translates:
            marks.append((key, translates == "yes"))
        if name in _SPANS:
            yield from (Code("open", child, child), *_parts(child, marks), Code("close", child, child))
        elif name in (*_OPENERS, *_CLOSERS):
            yield Code("open" if name in _OPENERS else "close", child, key)
        else:
            yield Code("word" if name in ("x", "ph", "cp") or child.tag is etree.Entity else "point", child)
        if name in (*_SPANS, "em"):
            marks[1:] = [each for each in marks[1:] if each[0] != key]
        yield words(child.tail)


def _fill(target: Any, parts: list[Part]) -> None:
    target.text, target[:] = None, []
    for part in parts:
        value = part if isinstance(part, str) else part.value
        if isinstance(value, str) and len(target):
            target[-1].tail = (target[-1].tail or "") + value
        elif isinstance(value, str):
            target.text = (target.text or "") + value
        elif _name(value) not in _SPANS:
            target.append(copy := deepcopy(value))
            copy.tail = None
        elif isinstance(part, Code):
            target = etree.SubElement(target, value.tag, value.attrib) if part.role == "open" else target.getparent()


def _added_after(element: Any, tag: str, attributes: dict[str, str] | None = None) -> Any:
    """On a line of its own, if the file has its elements so."""
    element.addnext(added := etree.Element(tag, attributes))
    added.tail, element.tail = element.tail, element.getparent().text
    return added


def _inherited(element: Any, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in (element, *element.iterancestors()))), None)


def _name(element: Any) -> str:
    return str(etree.QName(element).localname) if isinstance(element.tag, str) else ""
