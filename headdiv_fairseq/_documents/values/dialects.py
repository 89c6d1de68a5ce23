"""What the programs that read a catalogue expect of it: its language's name, its plural keys and its notes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..._language.plurals import CATEGORIES, forms_of, source_for
from ..._language.tracing import Edit
from ..._markup.counts import count_in
from ..texts import Text
from .nodes import Item, Node, walk

if TYPE_CHECKING:
    from .catalogue import Values

_PLURAL_KEY = re.compile(rf"(|.*(?<!_ordinal)_)({'|'.join(CATEGORIES)})")  # Rails's `one`, and i18next's `eggs_one`
_MESSAGE_KEYS = ("message", "defaultMessage")  # of browser extensions and Docusaurus, and of FormatJS


@dataclass(frozen=True)
class Count:
    placeholder: str
    example: int


def language_names(file: "Values", roots: list[Node]) -> Iterator[Edit]:
    """Rails's root key, and ARB's @@locale."""
    request = file.request
    for root in (root for root in roots if root.kind == "mapping" and request.languages[1]):
        for node in root.children:
            if node.key == "@@locale" and node.value and not request.is_target(node.value):
                yield node.start, node.end, f'"{request.target.replace("-", "_")}"'
            elif len(root.children) == 1 and node.kind == "mapping" and request.is_source(str(node.key)):
                start = file.content.index(str(node.key), node.item_start)
                is_a_boolean = request.target == "no" and start == node.item_start  # as YAML would read Norwegian
                yield start, start + len(str(node.key)), '"no"' if is_a_boolean else request.target


def plural_keys(file: "Values", roots: list[Node], counts: dict[tuple[str | int, ...], Count]) -> Iterator[Edit]:
    """Gives each plural the target language's keys. Fills in the count to show for each, by its path."""
    source_language, target = file.request.languages
    for path, parent in (pair for root in roots for pair in walk(root) if pair[1].kind == "mapping"):
        for stem, group in _plurals(parent).items() if (forms := forms_of(target)) else ():
            top = [file.key_of(roots[0].children[0], True)] if path and len(roots[0].children) == 1 else path[:1]
            other, added = group["other"], []
            plural, singular = str(other.value), str(group.get("one", other).value)
            placeholder = count_in(plural, singular)
            for category, selecting in forms.items():
                selecting = [count for count in selecting if count or "zero" not in group] or selecting
                wording, example = source_for(selecting, singular, plural, placeholder, source_language)
                if category != "other" or len(forms) > 2:
                    counts[(*top, *path[1:], stem + category)] = Count(placeholder, example)
                if category not in group:
                    key, _, rest = file.content[other.item_start : other.start].rpartition("other")
                    added.append(Item(key + category + rest + file.content[other.start : other.end], [], ""))
                elif category == "one" and wording != singular:
                    yield group["one"].start, group["one"].end, file.literal(group["one"], Text("", [wording]))
            if added:
                yield other.item_start, other.item_start, file.joined(parent, [*added, Item("", [], "")])
            yield from _removals(parent, [node for name, node in group.items() if name not in (*forms, "zero")])


def calendar_names(file: "Values", roots: list[Node]) -> Iterator[tuple[Node, str]]:
    """Rails's names of days, months and the halves of a day, as CLDR has them. No model can tell Sun from the sun."""
    from babel import Locale, UnknownLocaleError

    nodes = (pair for root in roots for pair in walk(root) if pair[0][-2:-1] in (("date",), ("time",)))
    for _, node in nodes if file.request.languages[1] else ():
        found = re.fullmatch("(abbr_)?(day|month)_names", str(node.key))
        if not (found or (node.key in ("am", "pm") and node.value)):
            continue
        try:
            locale = Locale.parse(file.request.target, sep="-")
        except (UnknownLocaleError, ValueError):
            return
        if not found:
            yield node, locale.day_periods["format"]["abbreviated"].get(node.key, node.value)
            continue
        names = (locale.days if found[2] == "day" else locale.months)["format"]["abbreviated" if found[1] else "wide"]
        order = [6, *range(6)] if found[2] == "day" else range(1, 13)  # its weeks begin on Sunday
        if node.kind == "list" and len(leaves := [leaf for leaf in node.children if leaf.value]) == len(order):
            yield from zip(leaves, (names[number] for number in order), strict=True)


def notes_for_translators(roots: list[Node]) -> set[Node]:
    """Where each entry has a message, all else in it describes that."""
    entries = [entry for root in roots if root.kind == "mapping" for entry in root.children if entry.kind == "mapping"]
    for key in _MESSAGE_KEYS:
        if entries and all(any(each.key == key and each.value is not None for each in own.children) for own in entries):
            return {node for own in entries for each in own.children if each.key != key for _, node in walk(each)}
    return set()


def is_xcodes(roots: list[Node]) -> bool:
    return any({"sourceLanguage", "strings", "version"} <= {node.key for node in root.children} for root in roots)


def _plurals(parent: Node) -> dict[str, dict[str, Node]]:
    """By the stem of their keys. A lone `other`, or one among other keys, is a choice in a list."""
    groups: dict[str, dict[str, Node]] = defaultdict(dict)
    for node in parent.children:
        if node.value is not None and (found := _PLURAL_KEY.fullmatch(str(node.key))):
            groups[found[1]][found[2]] = node
    return {
        stem: group
        for stem, group in groups.items()
        if "other" in group
        and (stem or len(group) == len(parent.children))
        and ("one" in group or "{count}" in str(group["other"].value))
    }


def _removals(parent: Node, nodes: list[Node]) -> Iterator[Edit]:
    for node in nodes:
        at = parent.children.index(node)
        if at + 1 < len(parent.children):
            yield node.item_start, parent.children[at + 1].item_start, ""
        elif (before := parent.children[at - 1]) not in nodes:
            yield before.end + len(before.comment), node.end + len(node.comment), ""
