"""Test sets in WMT's and NIST's SGML, IWSLT's XML and the XML of WMT21 and later.

An XML parser rejects the real SGML files, which hold bare `&` and `<`, so only the tags that matter are looked for.
"""

import html
import re
from dataclasses import dataclass
from typing import Literal

from .._errors import HeaddivError, require
from .._language.characters import clean

Role = Literal["source", "reference", "output"]
_Place = tuple[str | None, str | None]  # the ids of a document and of a segment in it

_SETS: dict[str, Role] = {"srcset": "source", "refset": "reference", "tstset": "output"}
_PARTS: dict[str, Role] = {"src": "source", "ref": "reference", "hyp": "output"}  # of one document, since WMT21
_LOOK_AHEAD = 100_000  # characters

PROLOGUE = re.compile(r"(?:[\s\ufeff]|<\?[^<>]*>|<!--.*?-->|<!DOCTYPE[^<>]*>)*", re.I | re.S)
_ROOT = re.compile(r"<(srcset|refset|tstset|mteval|dataset|doc)(?:\s[^<>]*)?>\s*(?:<|\Z)|<seg\s+id\s*=", re.I)
_UNFINISHED = re.compile(r"<!--|<(?:\?xml|!DOCTYPE|srcset|refset|tstset|mteval|dataset|doc)\s[^<>]*\Z", re.I)
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(/?)(srcset|refset|tstset|doc|src|ref|hyp|supplemental|seg)(?=[\s/>])([^<>]*)>", re.I | re.S
)
_SEGMENT_TAG = re.compile(r"<(/?)seg(?:\s[^<>]*)?>", re.I)
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&(?:amp|lt|gt|quot|apos|#\d{1,8}|#x[0-9a-fA-F]{1,8});", re.S)


@dataclass(frozen=True)
class MarkedUp:
    versions: dict[Role, list[list[str]]]  # the segments of each translator or system
    is_bundle: bool  # WMT21's kind, whose source is never meant as another direction's reference

    def texts(self, role: Role, name: str) -> list[list[str]]:
        """An SGML file of one kind serves in any role, since a test set is used in both directions."""
        if role in self.versions:
            return self.versions[role]
        require(not self.is_bundle and len(self.versions) == 1, f"{name} is a test set that holds no {role}")
        return next(iter(self.versions.values()))


def is_marked_up(head: str, is_whole: bool) -> bool | None:
    """Whether a file that starts so is a test set. None if more of it must be seen."""
    undecided = False if is_whole or len(head) > _LOOK_AHEAD else None
    prologue = PROLOGUE.match(head)
    body = head[prologue.end() if prologue else 0 :]
    if root := _ROOT.match(body):
        # IWSLT's training text starts with <doc> too, but has no segments.
        return (root[1] or "").lower() in (*_SETS, "mteval") or bool(_SEGMENT_TAG.search(body)) or undecided
    may_become_one = not body or _UNFINISHED.match(body) or (body[0] == "<" and "\n" not in body)
    return undecided if may_become_one else False


def parse_markup(text: str, name: str) -> MarkedUp:
    found: dict[tuple[Role, str | None, str | None], list[tuple[_Place, str]]] = {}
    role: Role | None = "source"
    author = system = document = None
    position, is_bundle = 0, False
    while tag := _TAG.search(text, position):
        position, kind, attributes = tag.end(), (tag[2] or "").lower(), tag[3]
        if tag[1]:
            continue
        if kind in _SETS:
            role, author = _SETS[kind], _attribute("refid|sysid", attributes)
        elif kind in _PARTS:
            role, author, is_bundle = _PARTS[kind], _attribute("translator|system", attributes), True
        elif kind == "supplemental":
            role = None
        elif kind == "doc":
            document, system = _attribute("docid|id", attributes), _attribute("sysid", attributes)
        elif kind == "seg":
            segment = ""
            if not attributes.endswith("/"):
                end = _SEGMENT_TAG.search(text, position)
                if end is None or not end[1]:
                    line = text.count("\n", 0, position) + 1
                    raise HeaddivError(f"{name}: line {line} has a <seg> without its </seg>")
                segment, position = unescape(text[position : end.start()]), end.end()
            if role is not None:
                place = document, _attribute("id", attributes)
                found.setdefault((role, author, system), []).append((place, segment))
    require(found, f"{name} has no <seg> elements")
    for root in (*_SETS, "mteval", "dataset"):
        is_open = re.search(rf"<{root}\b", text, re.I) and not re.search(rf"</{root}\b", text, re.I)
        require(not is_open, f"{name} has no </{root}>: is it cut short?")
    versions: dict[Role, list[list[str]]] = {}
    for key, segments in zip(found, _aligned(list(found.values())), strict=True):
        versions.setdefault(key[0], []).append(segments)
    return MarkedUp(versions, is_bundle)


def unescape(text: str) -> str:
    """Whole entities only: WMT's files hold a bare `&`, as in "R&not", which HTML's rules would rewrite."""
    return clean(_ESCAPED.sub(lambda found: html.unescape(found[0]) if found[1] is None else found[1], text))


def _attribute(names: str, attributes: str) -> str | None:
    found = re.search(rf"""\s(?:{names})\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""", attributes, re.I)
    return found[found.lastindex or 0] if found else None


def _aligned(versions: list[list[tuple[_Place, str]]]) -> list[list[str]]:
    """By ids where they allow it: a translator may have left documents out, or put them in another order."""
    by_place = [dict(each) for each in versions]
    fullest = max(by_place, key=len)
    if all(
        len(texts) == len(each) and texts.keys() <= fullest.keys() and not any(None in place for place in texts)
        for texts, each in zip(by_place, versions, strict=True)
    ):
        return [[texts.get(place, "") for place in fullest] for texts in by_place]
    return [[text for _, text in each] for each in versions]
