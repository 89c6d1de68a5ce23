"""YAML."""

import json
import re
from typing import Any

import yaml

from ..._pausing import pause_point
from ..texts import Text
from .catalogue import Values
from .nodes import DEEPEST, Node

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor or a tag
_COMMENT = re.compile(r"(?:[ \t]+#[^\r\n]*)?")
_RESOLVER = yaml.resolver.Resolver()


class Yaml(Values):
    def roots(self) -> list[Node]:
        parents, anchors = [Node("list", 0, 0, 0, is_in_brackets=False)], set[str]()
        try:
            for event in yaml.parse(self.content, _LOADER):
                pause_point()
                if isinstance(event, yaml.CollectionEndEvent):
                    self._close(parents.pop(), event)
                elif isinstance(event, yaml.NodeEvent):
                    self._check(event, anchors, len(parents))
                    parents[-1].children.append(node := self._node(event, parents[-1]))
                    parents += [node] if node.kind != "leaf" else []
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            self.request.refuse("YAML", getattr(error, "problem", error), mark and mark.line + 1)
        return parents[0].children

    def literal(self, node: Node, text: Text) -> str:
        return _scalar(text, self.content[node.start : node.end], node.is_in_brackets)

    def _check(self, event: Any, anchors: set[str], depth: int) -> None:
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            self.request.refuse("YAML", f"the alias {event.anchor} has no anchor", event.start_mark.line + 1)
        if depth > DEEPEST:
            self.request.refuse("YAML", "it is nested too deeply", event.start_mark.line + 1)
        anchors.add(event.anchor)

    def _node(self, event: Any, parent: Node) -> Node:
        first, end, place = event.start_mark.index, event.end_mark.index, len(parent.children)
        if isinstance(event, yaml.CollectionStartEvent):
            kind = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
            return Node(kind, place, first, first, is_in_brackets=bool(event.flow_style))
        properties = (_PROPERTIES.match(self.content, first, end) or [""])[0]
        end = first + len(self.content[first:end].rstrip())
        node = Node("leaf", place, first, min(first + len(properties), end), end, is_in_brackets=parent.is_in_brackets)
        if isinstance(event, yaml.ScalarEvent):
            tag = event.tag or _RESOLVER.resolve(yaml.ScalarNode, event.value, event.implicit)
            node.value = event.value if tag.endswith(":str") or tag == "!" else None
        node.comment = "" if parent.is_in_brackets else (_COMMENT.match(self.content, end) or [""])[0]
        return node

    def _close(self, node: Node, event: Any) -> None:
        """A mapping's children have come as keys and values in turn."""
        if node.kind == "mapping":
            keys, node.children = node.children[::2], node.children[1::2]
            for key, child in zip(keys, node.children, strict=True):
                child.item_start = key.item_start
                child.key = self.content[key.start : key.end] if key.value is None else key.value
        last = node.children[-1] if node.children and not node.is_in_brackets else None
        node.end = last.end + len(last.comment) if last else event.end_mark.index


def _scalar(text: Text, old: str, is_in_brackets: bool) -> str:
    value = text.whole
    if old[0] in "|>":
        head, body = re.split(r"(?<=\n)", old, maxsplit=1)
        indent = re.findall(r"(?m)^ *(?=\S)", body)[0]
        lines = re.sub(r"(?m)^(\S.*\n)(?=\n*\S)", r"\1\n", value) if old[0] == ">" else value
        lines = re.sub(r"(?m)^(?=.)", indent, lines.strip("\n")).replace("\n", "\r\n" if "\r" in head else "\n")
        return head + lines
    if old[0] == "'" and "\n" not in value:
        return "'" + value.replace("'", "''") + "'"
    try:
        is_plain = old[0] not in "'\"" and "\n" not in value and yaml.load(f"a: {value}", _LOADER) == {"a": value}
    except (yaml.YAMLError, ValueError):
        is_plain = False
    if is_plain and not (is_in_brackets and re.search(r"[,?:\[\]{}]", value)):
        return value
    return json.dumps(value, ensure_ascii=False)
