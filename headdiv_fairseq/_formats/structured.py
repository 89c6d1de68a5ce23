"""Text whose lines are not sentences, where a name does not tell: a model would translate its syntax too."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from .._errors import require
from .lines import display_name
from .test_sets import PROLOGUE

HEAD_LINES = 200  # a licence may come first
_HEAD_CHARACTERS = 50_000

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_GAP = r"\s*(?://.*\n\s*)*"
_JSON = re.compile(rf"{_GAP}(?:(?:\[{_GAP})*\{{{_GAP}{_STRING}\s*:|(?:\[{_GAP})+{_STRING}\s*(?:\]|,\s*[-\d\"\[\]{{]))")
_ROOT = re.compile(r"<(?:\w+:)?(\w+)(?:\s[^<>]*)?>\s*(?:<|\Z)")
_ROOTS = {"xliff": "XLIFF", "resources": "an Android resource file", "tmx": "TMX", "TS": "a Qt Linguist file"}
_STARTS = {
    "PO": re.compile(rf"(?:#.*\n)*msg(?:id|ctxt)\s*{_STRING}\n(?:\"|msg)"),
    "SRT": re.compile(r"\d+\n\d\d:\d\d:\d\d[,.]\d+ --> "),
    "VTT": re.compile(r"WEBVTT\b.*\n(?:.*\n)*.*\d --> \d"),
    "ASS": re.compile(r"\[Script Info\]\n"),
    "RTF": re.compile(r"\{\\rtf"),
}
# How to get a file that is read.
EXPORTING = {
    "Xcode": "export XLIFF with Xcode's Product > Export Localizations, translate that, and import it again",
    "Android": "extract XLIFF with Okapi's `tikal -x -fc okf_xml-AndroidStrings`, and merge it back with `tikal -m`",
}
_TRANSLATED = ("JSON", "XLIFF", "PO", "SRT", "VTT", "ASS")


def refuse_structured(
    lines: Iterable[str], path: str | Path, advice: str = "extract its texts", reads_documents: bool = False
) -> None:
    """Looks only at the first lines."""
    head = "\n".join(filter(None, islice(lines, HEAD_LINES)))[:_HEAD_CHARACTERS]
    kind = _json(head) or _xml(head) or next((name for name, start in _STARTS.items() if start.match(head)), None)
    if reads_documents and kind in _TRANSLATED:
        advice = f"pass --input-format {str(kind).lower()}"
    elif reads_documents and kind == "JSONL":
        advice = "name the text's key with --column"
    if reads_documents and kind == "JSON" and '"sourceLanguage"' in head and '"strings"' in head:
        kind, advice = "a string catalogue of Xcode's", EXPORTING["Xcode"]
    elif reads_documents and kind == _ROOTS["resources"]:
        advice = EXPORTING["Android"]
    require(
        kind is None,
        f"{display_name(path)} is {kind}, not lines of text, and translating it would spoil its syntax: "
        f"{advice}, or pass --as-lines to read it as lines anyway",
    )


def is_json(text: str) -> bool:
    return bool(_json(text[:_HEAD_CHARACTERS].strip()))


def _json(head: str) -> str | None:
    """`{name} is here` has no quoted key, and `["a"] is a list` goes on after its value."""
    if not _JSON.match(head):
        return None
    try:
        rest = head[json.JSONDecoder(parse_int=float).raw_decode(head)[1] :]
    except (ValueError, RecursionError):  # only its start is at hand, or it has comments
        return "JSON"
    return "JSON" if not rest else "JSONL" if _JSON.match(rest.lstrip(",\n")) else None


def _xml(head: str) -> str | None:
    """Lines of HTML are text with markup, which --protect looks after."""
    prologue = PROLOGUE.match(head)
    root = _ROOT.match(head, prologue.end() if prologue else 0)
    if root is None or root[1].lower() == "html":
        return None
    return _ROOTS.get(root[1], "XML" if head.startswith("<?xml") else None)
