"""Readers for the formats that corpora come in."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from headdiv_fairseq._errors import HeaddivError
from headdiv_fairseq._formats.lines import clean, read_versions, stream_lines, stream_text
from headdiv_fairseq._formats.parallel import require_equal_counts
from headdiv_fairseq._formats.test_sets import unescape

Pair = tuple[str, str]

_IWSLT_TAG = re.compile(r"</?(doc|url|keywords|speaker|talkid|title|description|reviewer|translator)\b")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_sgml(path: Path) -> list[list[str]]:
    """One list for each translator; plain text has one."""
    return read_versions(path, "reference")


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
