"""SubRip, WebVTT and ASS. A sentence that runs over several cues is one text, and keeps its lines."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import regex

from .base import Spliced
from .texts import Code, Part, Text

_TIME = r"(?:\d+:)?\d\d?:\d\d?[,.]\d+"
_CUE = re.compile(rf"(?m)^[ \t]*({_TIME})[ \t]*-->[ \t]*({_TIME}).*\n?((?:[ \t]*\S.*\n?)*)")
_CODE = r"\{[^{}]*\}|</?[A-Za-z\d][^<>]*>"
_LEAD = re.compile(rf"(?:{_CODE}|[-–—♪\s])*")
_HAS_ENDED = regex.compile(r"(?:[\p{Sentence_Terminal}…:\])♪]\W*|--)\Z")
_LONGEST_PAUSE, _MOST_LINES = 2.0, 10  # seconds between the cues of one sentence, and its lines


@dataclass(frozen=True)
class _Line:
    start: int  # of its words, without the codes around them
    end: int
    cue: tuple[float, float]
    speaker: str
    is_new: bool  # a dash or a name shows that someone else speaks


class SubRip(Spliced):
    kind = "SubRip"
    code = re.compile(rf"({_CODE})")

    def read(self) -> None:
        lines: list[_Line] = []
        for line in self.lines():
            if lines and not self._goes_on(lines, line):
                self._add_lines(lines)
                lines = []
            lines.append(line)
        if lines:
            self._add_lines(lines)

    def lines(self) -> Iterator[_Line]:
        content = re.sub(r"\r(?!\n)", "\n", self.content)
        cues = list(_CUE.finditer(content))
        timings = [each.start() for each in re.finditer("-->", content)]
        within = {content.index("-->", each.start()) for each in cues}
        if (broken := [at for at in timings if at not in within]) or (
            content.strip() not in ("", "WEBVTT") and not cues
        ):
            cause = "a cue needs a blank line before it, and two times" if broken else "it has no cues"
            self.request.refuse(self.kind, cause, self.line_of(broken[0]) if broken else None)
        for cue in cues:
            for line in re.compile(".+").finditer(content, *cue.span(3)):
                yield from self.line(*line.span(), (seconds(cue[1]), seconds(cue[2])))

    def line(self, start: int, end: int, cue: tuple[float, float], speaker: str = "") -> Iterator[_Line]:
        whole = self.content[start:end].rstrip()
        lead = (_LEAD.match(whole) or [""])[0]
        *inner, last = self.code.split(whole[len(lead) :])
        while inner and not last.strip():
            *inner, last, _ = inner
        words = "".join([*inner, last]).rstrip()
        if words:
            is_new = bool(self.code.sub("", lead).strip()) or "<v" in lead
            yield _Line(start + len(lead), start + len(lead) + len(words), cue, speaker, is_new)

    def _goes_on(self, lines: list[_Line], line: _Line) -> bool:
        """Codes inside a line must stay in their cue."""
        last = lines[-1]
        before, words = (self.content[each.start : each.end] for each in (last, line))
        if line.is_new or line.speaker != last.speaker or _HAS_ENDED.search(before[-20:]):
            return False
        is_near = 0 <= line.cue[0] - last.cue[1] <= _LONGEST_PAUSE and len(lines) < _MOST_LINES
        has_codes = any(self.code.search(self.content, each.start, each.end) for each in (*lines[-_MOST_LINES:], line))
        is_unfinished = before.endswith(",") or not words[0].isupper() or self._has_full_stops and not before.isupper()
        return line.cue == last.cue or (is_near and is_unfinished and not has_codes)

    @cached_property
    def _has_full_stops(self) -> bool:
        """Without them, as in songs, only a small letter shows that a sentence goes on."""
        ends = [bool(_HAS_ENDED.search(self.content[each.start : each.end][-20:])) for each in self.lines()]
        return 4 * sum(ends) >= len(ends)

    def _add_lines(self, lines: list[_Line]) -> None:
        pieces = self.code.split("\n".join(self.content[each.start : each.end] for each in lines))
        parts = [_code(each) if at % 2 else self.meant(each) for at, each in enumerate(pieces)]
        text = self.add(f"line {self.line_of(lines[0].start)}", parts, flows=True)
        for at, line in enumerate(lines):
            self.edit(line.start, line.end, text, partial(self._written_line, text, at))

    def _written_line(self, text: Text, at: int) -> str:
        """An empty line would end its cue."""
        whole = "".join(self.spelling(each) if isinstance(each, str) else each.value for each in text.parts())
        return "".join(whole.split("\n")[at : at + 1]).strip() or "…"

    def meant(self, written: str) -> str:
        return written

    def spelling(self, text: str) -> str:
        return text.replace("-->", "→")


class WebVtt(SubRip):
    kind = "WebVTT"
    code = re.compile(r"(<[^<>]*>)")

    def meant(self, written: str) -> str:
        return html.unescape(written)

    def spelling(self, text: str) -> str:
        return html.escape(text, False)


class Ass(SubRip):
    code = re.compile(r"(\{[^{}]*\}|\\h)")

    def lines(self) -> Iterator[_Line]:
        content, names = self.content, list[str]()
        if not (events := re.search(r"(?im)^\[events\]", content)):
            self.request.refuse("ASS", "it has no [Events]")
        for row in re.compile(r"(?m)^(Format|Dialogue):[ \t]*([^\r\n]*)").finditer(content, events.end()):
            if row[1] == "Format":
                names = [each.strip().lower() for each in row[2].split(",")]
                continue
            values = dict(zip(names, row[2].split(",", len(names) - 1), strict=False))
            if "text" not in values or not all(
                re.fullmatch(_TIME, values.get(each, "").strip()) for each in ("start", "end")
            ):
                self.request.refuse("ASS", "its fields do not match the Format line", self.line_of(row.start()))
            cue, speaker = (
                (seconds(values["start"]), seconds(values["end"])),
                f"{values.get('style')},{values.get('name')}",
            )
            start, is_a_drawing = row.end() - len(values["text"]), re.search(r"\\p[1-9]", values["text"])
            for line in [] if is_a_drawing else re.split(r"\\[Nn]", values["text"]):
                yield from self.line(start, start + len(line), cue, speaker)
                start += len(line) + 2

    def spelling(self, text: str) -> str:
        return text.replace("{", "(").replace("}", ")")


def seconds(time: str) -> float:
    return float(sum(float(part) * 60**at for at, part in enumerate(time.replace(",", ".").split(":")[::-1])))


def _code(written: str) -> Part:
    if tag := re.match(r"<(/?)([A-Za-z]+)", written):
        return Code("close" if tag[1] else "open", written, tag[2].lower())
    if switch := re.fullmatch(r"\{\\([ibus])([01])\}", written):
        return Code("open" if switch[2] == "1" else "close", written, switch[1])
    return Code("point", written)
