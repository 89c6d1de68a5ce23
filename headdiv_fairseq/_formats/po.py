"""The entries of a PO file, each with its lines as they were saved."""

import re
from dataclasses import dataclass, field

from .._errors import HeaddivError

_STRING = r'"((?:[^"\\]|\\.)*)"'
_FIELD = re.compile(rf"(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?\s*((?:{_STRING}\s*)+)")
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))")
_LETTERS = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))
_SPELLINGS = {**{meant: "\\" + letter for letter, meant in _LETTERS.items()}, '"': '\\"', "\\": "\\\\"}
_WIDTH = 77  # as gettext's tools have it, without the quotes


@dataclass(eq=False)
class Entry:
    line: int
    lines: list[str] = field(default_factory=list)  # all of them, with the blank ones after it, and their ends
    comments: list[str] = field(default_factory=list)  # these three are without their ends
    source_lines: list[str] = field(default_factory=list)
    target_lines: list[str] = field(default_factory=list)
    values: dict[str, str] = field(default_factory=dict)  # by keyword
    is_obsolete: bool = False

    @property
    def key(self) -> str:
        return repr((self.values.get("msgctxt"), self.values["msgid"]))

    @property
    def is_header(self) -> bool:
        return self.values.get("msgid") == "" and "msgctxt" not in self.values and not self.is_obsolete

    @property
    def flags(self) -> list[str]:
        return [flag.strip() for line in self.comments_of(",") for flag in line[2:].split(",") if flag.strip()]

    @property
    def forms(self) -> list[str]:
        return [value for keyword, value in self.values.items() if keyword.startswith("msgstr")]

    def comments_of(self, kinds: str) -> list[str]:
        """Those whose # is followed by one of these signs. A translator's count as having a space."""
        return [line for line in self.comments if (line[1:2] if line[1:2] in (".", ":", ",", "|") else " ") in kinds]


def read_entries(name: str, content: str) -> list[Entry]:
    """Comments at the file's end are an entry without values."""
    entries, keyword = [Entry(1)], ""
    for number, saved in enumerate(re.findall(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", content), 1):
        line, entry = saved.strip(), entries[-1]
        is_obsolete = line.startswith("#~") and not line.startswith("#~|")
        body = line[2:].strip() if is_obsolete else line
        found = _FIELD.fullmatch(body)
        is_comment = bool(line) and line.startswith("#") and not found
        if entry.target_lines and (is_comment or (found and found[1] in ("msgctxt", "msgid"))):
            entries.append(entry := Entry(number))
        entry.lines.append(saved)
        if is_comment:
            entry.comments.append(line)
        elif line:
            if not found or not _may_follow(entry, found[1]):
                raise HeaddivError(f"{name}: line {number} is not valid PO (a syntax error)")
            keyword, entry.is_obsolete = found[1] or keyword, is_obsolete
            (entry.target_lines if keyword.startswith("msgstr") else entry.source_lines).append(line)
            entry.values[keyword] = entry.values.get(keyword, "") + "".join(map(unescaped, re.findall(_STRING, body)))
    if entries[-1].values and not entries[-1].target_lines:
        raise HeaddivError(f"{name}: line {entries[-1].line} is not valid PO (its entry has no msgstr)")
    return entries


def field_lines(keyword: str, value: str) -> list[str]:
    """A long value is wrapped after its spaces, and any after its line breaks."""
    parts = [escaped(part) for part in re.findall(r"[^\n]*\n|[^\n]+", value)]
    if len(parts) <= 1 and len(keyword) + len("".join(parts)) < _WIDTH:
        return [f'{keyword} "{"".join(parts)}"']
    lines = (line for part in parts for line in re.findall(rf".{{1,{_WIDTH}}}\Z|.{{1,{_WIDTH - 1}}} |[^ ]+ ?| ", part))
    return [f'{keyword} ""', *(f'"{line}"' for line in lines)]


def escaped(value: str) -> str:
    return re.sub(r'["\\\x00-\x1f\x7f]', lambda found: _SPELLINGS.get(found[0], f"\\{ord(found[0]):03o}"), value)


def unescaped(saved: str) -> str:
    def meant(found: re.Match[str]) -> str:
        octal, hexadecimal, letter = found.groups()
        return _LETTERS.get(letter, letter) if letter else chr(int(octal, 8) if octal else int(hexadecimal, 16))

    return _ESCAPE.sub(meant, saved)


def _may_follow(entry: Entry, keyword: str | None) -> bool:
    """None is a string that continues the last keyword's."""
    if keyword is None:
        return bool(entry.values)
    return keyword not in entry.values and ("msgid" in entry.values) != (keyword in ("msgctxt", "msgid"))
