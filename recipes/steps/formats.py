"""Readers for the formats that corpora come in."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from headdiv_fairseq._errors import HeaddivError, require
from headdiv_fairseq._io.lines import clean, read_lines, require_equal_counts, stream_lines, stream_text

Pair = tuple[str, str]

_SGML_PART = re.compile(r"<(refset|doc)\b([^>]*)>|<seg\b[^>]*>(.*?)</seg>", re.IGNORECASE | re.DOTALL)
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")
_IWSLT_TAG = re.compile(r"</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)\b")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def unescape(text: str) -> str:
    """Whole entities only: WMT's files hold a bare `&`, as in "R&not", which HTML's rules would rewrite."""
    return clean(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text))


def read_sgml(path: Path) -> list[list[str]]:
    """The segments of WMT's and NIST's SGML or IWSLT's XML: one list for each translator.

    An XML parser rejects real files. NIST's references name their translator in `sysid` or `refid`.
    """
    versions: dict[tuple[str, str], list[str]] = {}
    reference = system = ""
    for tag, attributes, segment in _SGML_PART.findall(" ".join(stream_text(path))):
        name = re.search(r"""\b(?:sysid|refid)\s*=\s*["']?([^"'\s]+)""", attributes, re.IGNORECASE)
        if tag.lower() == "refset":
            reference = name[1] if name else ""
        elif tag:
            system = name[1] if name else ""
        else:
            versions.setdefault((reference, system), []).append(unescape(segment))
    require(versions, f"{path} has no <seg> elements")
    return list(versions.values())


def read_versions(path: Path) -> list[list[str]]:
    """SGML or plain text, by the file's name."""
    return read_sgml(path) if {".sgm", ".xml"} & set(path.suffixes) else [read_lines(path)]


def read_tmx(path: Path, source: str, target: str) -> Iterator[Pair]:
    """Units that have both languages."""
    parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser()
    try:
        for line in stream_text(path):
            parser.feed(line + "\n")
            for _, unit in parser.read_events():  # type: ignore[misc]
                if isinstance(unit, ElementTree.Element) and unit.tag == "tu":
                    texts = {
                        (variant.get(_XML_LANG) or variant.get("lang", "")).lower().split("-")[0]: "".join(
                            segment.itertext()
                        )
                        for variant in unit.iter("tuv")
                        for segment in variant.iter("seg")
                    }
                    if source in texts and target in texts:
                        yield clean(texts[source]), clean(texts[target])
                    unit.clear()
        parser.close()
    except ElementTree.ParseError as error:
        raise HeaddivError(f"{path} is not valid TMX: {error}") from error


def read_pairs(source: Path, target: Path) -> Iterator[Pair]:
    """Training text, without the pairs that have an unreadable side."""
    require_equal_counts([(path, sum(1 for _ in stream_lines(path))) for path in (source, target)])
    for one, other in zip(stream_lines(source), stream_lines(target), strict=True):
        if not (one.fault or other.fault):
            yield one.text, other.text


def read_iwslt_text(path: Path) -> Iterator[str]:
    return (unescape(line) for line in stream_text(path) if not _IWSLT_TAG.match(line))
