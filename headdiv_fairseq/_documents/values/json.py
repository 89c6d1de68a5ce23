"""JSON, with the comments and last commas that editors' own files have, and JSONL."""

import json
import re
from functools import cached_property

from ..._runs.output import format_suffix
from .. import JSON_LINES
from ..texts import Text
from .catalogue import Values
from .nodes import DEEPEST, Item, Node

_TOKEN = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//.*|/\*(?s:.*?)(?:\*/|\Z)|[{}\[\],:]|[\w.+-]+')


class Json(Values):
    def roots(self) -> list[Node]:
        tokens, parents, key = self._checked_tokens(), [Node("list", 0, 0, 0)], None
        for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
            if token[0] in ("}", "]"):
                parents.pop().end = token.end()
            elif following[0] == ":":
                key = token
            elif token[0] not in (",", ":"):
                siblings, kind = parents[-1].children, {"{": "mapping", "[": "list"}.get(token[0], "leaf")
                name = json.loads(key[0]) if key else len(siblings)
                siblings.append(node := Node(kind, name, (key or token).start(), *token.span(), self._string(token)))
                parents += [node] if kind != "leaf" else []
                key = None
                if len(parents) > DEEPEST:
                    self.request.refuse("JSON", "it is nested too deeply", self.line_of(token.start()))
        if not self._has_lines:
            return parents[0].children
        root = parents[0]
        root.is_in_brackets, root.end = False, root.children[-1].end if root.children else 0
        return [root]

    def joined(self, node: Node, items: list[Item]) -> str:
        return super().joined(node, items) if node.is_in_brackets else self.line_end.join(item.text for item in items)

    @cached_property
    def _has_lines(self) -> bool:
        """Whether each line is a value of its own."""
        source = self.request.output_of
        if isinstance(source, Json):
            return source._has_lines
        return format_suffix(self.request.name) in JSON_LINES or bool(
            re.match(r"\s*\{.*\}[ \t\r]*\n\s*\{", self.content)
        )

    def literal(self, node: Node, text: Text) -> str:
        literal = json.dumps(text.whole, ensure_ascii=self._escapes)
        saved = re.findall(r"\\.(?:(?<=u)....)?", self.content[node.start : node.end])
        for meant, spelt in {json.loads(f'"{each}"'): each for each in saved}.items():
            literal = literal.replace(meant, spelt) if meant in "/<>&'" else literal
        return literal

    @cached_property
    def _escapes(self) -> bool:
        return self.content.isascii() and bool(re.search(r"\\u(?!00[0-7])", self.content))

    def _string(self, token: re.Match[str]) -> str | None:
        if token[0][0] != '"':
            return None
        if re.search("[\ud800-\udfff]", value := str(json.loads(token[0]))):
            self.request.refuse("JSON", "it holds half of a \\u pair", self.line_of(token.start()))
        return value

    def _checked_tokens(self) -> list[re.Match[str]]:
        tokens = [each for each in _TOKEN.finditer(self.content) if each[0][0] != "/"]
        pairs = zip(tokens, tokens[1:], strict=False)
        last_commas = {each.start() for each, following in pairs if each[0] == "," and following[0] in ("]", "}")}
        plain = _TOKEN.sub(
            lambda each: re.sub(".", " ", each[0]) if each[0][0] == "/" or each.start() in last_commas else each[0],
            self.content,
        )
        for number, value in enumerate(plain.split("\n") if self._has_lines else [plain]):
            try:
                json.loads("0" if self._has_lines and not value.strip() else value, parse_int=float)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                self.request.refuse("JSON", cause, number + getattr(error, "lineno", 0))
        return tokens
