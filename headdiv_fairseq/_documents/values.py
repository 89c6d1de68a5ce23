"""JSON and YAML. Only string values are written anew, each in the style that it had."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from .._pausing import pause_point
from .base import Spliced
from .texts import Text

_JSON_TOKEN = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//.*|/\*(?s:.*?)(?:\*/|\Z)|[{}\[\],:]')
_NAME = re.compile(r"#\w+|\S*(?:\w[_/.]\w|[a-z][A-Z]|\d)\S*|[a-z]{2}-[A-Z]{2}|true|false|null")


def _is_prose(key: str, value: str) -> bool:
    """Unlike icon.png, user_id and what stands under $schema."""
    return not (key.startswith(("$", "@")) or (value.isascii() and _NAME.fullmatch(value)))


def _location(path: list[Any]) -> str:
    """It begins with a word, so that no spreadsheet takes it for a number."""
    return "key " + ".".join(map(str, path)) if path else "the value"


class Json(Spliced):
    def read(self) -> None:
        tokens = self._checked_tokens()
        path: list[Any] = []
        for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
            if token[0] in "{[":
                path.append(0 if token[0] == "[" else "")
            elif token[0] in "}]":
                path.pop()
            elif token[0] == "," and isinstance(path[-1], int):
                path[-1] += 1
            elif token[0][0] == '"' and following[0] == ":":
                path[-1] = json.loads(token[0])
            elif token[0][0] == '"' and all(_is_prose(str(key), json.loads(token[0])) for key in path or [""]):
                if re.search("[\ud800-\udfff]", value := json.loads(token[0])):
                    self.request.refuse("JSON", "it holds half of a \\u pair", self.line_of(token.start()))
                text = self.add(_location(path), [value])
                self.edit(*token.span(), text, partial(self._literal, text, token[0]))
        self._escapes = self.content.isascii() and bool(re.search(r"\\u(?!00[0-7])", self.content))

    def _checked_tokens(self) -> list[re.Match[str]]:
        """Comments and a comma before a closing bracket are allowed, as editors' own files have them."""
        tokens = [each for each in _JSON_TOKEN.finditer(self.content) if each[0][0] != "/"]
        last_commas = {
            each.start()
            for each, following in zip(tokens, tokens[1:], strict=False)
            if each[0] == ","
            and following[0] in "]}"
            and not re.match(r"\s*[\w-]", self.content[each.end() : following.start()])
        }
        plain = _JSON_TOKEN.sub(
            lambda each: re.sub(".", " ", each[0]) if each[0][0] == "/" or each.start() in last_commas else each[0],
            self.content,
        )
        try:
            json.loads(plain, parse_int=float)
        except (ValueError, RecursionError) as error:
            self.request.refuse(
                "JSON", getattr(error, "msg", "it is nested too deeply"), getattr(error, "lineno", None)
            )
        return tokens

    def _literal(self, text: Text, old: str) -> str:
        literal = json.dumps(text.whole, ensure_ascii=self._escapes)
        spellings = {json.loads(f'"{each}"'): each for each in re.findall(r"\\.(?:(?<=u)....)?", old)}
        for meant, spelt in spellings.items():
            literal = literal.replace(meant, spelt) if meant in "/<>&'" else literal
        return literal


class _Pausing(io.StringIO):
    """The parser is slow, and reads a little at a time."""

    def read(self, size: int | None = -1) -> str:
        pause_point()
        return super().read(size)


class Yaml(Spliced):
    def read(self) -> None:
        import yaml

        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        try:
            # A node starts at its anchor or tag, and a token at its text.
            scalars = {
                each.end_mark.index: each for each in yaml.scan(_Pausing(self.content), loader) if each.id == "<scalar>"
            }
            found = [
                each for root in yaml.compose_all(_Pausing(self.content)) for each in _strings(root, [], set(), False)
            ]
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            self.request.refuse("YAML", getattr(error, "problem", error), mark and mark.line + 1)
        for path, node, is_in_brackets in found:
            if node.value and all(_is_prose(str(key), node.value) for key in path or [""]):
                start, end = scalars[node.end_mark.index].start_mark.index, node.end_mark.index
                text = self.add(_location(path), [node.value])
                self.edit(start, end, text, partial(_scalar, text, self.content[start:end], is_in_brackets))


def _strings(node: Any, path: list[Any], seen: set[int], is_in_brackets: bool) -> Iterator[tuple[list[Any], Any, bool]]:
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    pause_point()
    if node.id == "scalar":
        yield from [(path, node, is_in_brackets)] * node.tag.endswith(":str")
        return
    pairs: Any = node.value if node.id == "mapping" else enumerate(node.value)
    for key, own in pairs:
        if node.id == "mapping":
            seen.add(id(key))  # which stays, even if an alias makes a value of it
            key = key.value if key.id == "scalar" else "?"
        yield from _strings(own, [*path, key], seen, bool(node.flow_style))


def _scalar(text: Text, old: str, is_in_brackets: bool) -> str:
    import yaml

    value = text.whole
    if old[0] in "|>":
        head, body = re.split(r"(?<=\n)", old, maxsplit=1)
        indent = re.findall(r"(?m)^ *(?=\S)", body)[0]
        lines = re.sub(r"(?m)^(\S.*\n)(?=\n*\S)", r"\1\n", value) if old[0] == ">" else value
        lines = re.sub(r"(?m)^(?=.)", indent, lines.strip("\n")).replace("\n", "\r\n" if "\r" in head else "\n")
        return head + lines + body[len(body.rstrip()) :]
    if old[0] == "'" and "\n" not in value:
        return "'" + value.replace("'", "''") + "'"
    try:
        is_plain = old[0] not in "'\"" and "\n" not in value and yaml.safe_load(f"a: {value}") == {"a": value}
    except (yaml.YAMLError, ValueError):
        is_plain = False
    if is_plain and not (is_in_brackets and re.search(r"[,?:\[\]{}]", value)):
        return value
    return json.dumps(value, ensure_ascii=False)
