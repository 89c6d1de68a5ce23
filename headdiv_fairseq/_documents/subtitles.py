"""SubRip, WebVTT and ASS. A sentence that runs over several cues is one text, and keeps its lines."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count

import regex

from .._formats.encodings import code_pages
from .base import Slot
from .spliced import LINE_END, Spliced
from .texts import Code, Part, Text

_TIME = r"(?:\d+:)?\d\d?:\d\d?[,.]\d+"
_TIMING = re.compile(rf"({_TIME})[ \t]*-->[ \t]*({_TIME})")
_BROKEN_TIMING = re.compile(r"\d\d?:\d\d[\d:,.]{3}.*(?:[-=–—→] ?>|\d:\d\d[\d:,.]{3})|.*\d:\d\d.*-->|.*-->.*\d:\d\d")
_NUMBER = re.compile(rf"(?<![^\r\n])\d+(?=\s+{_TIME}[ \t]*-->)")
_EVENT = re.compile(r"(?i)(?<![^\r\n])[ \t]*(Format|Dialogue)\b[ \t]*:?[ \t]*([^\r\n]*)")
_CODE = r"\{[^{}]*\}|</?[A-Za-z\d][^<>]*>"
_LEAD = re.compile(rf"(?:{_CODE}|[-–—♪\s])*")
_HAS_ENDED = regex.compile(r"(?:[\p{Sentence_Terminal}…:\])♪]\W*|--)\Z")
_LONGEST_PAUSE, _MOST_LINES = 2.0, 10  # seconds between the cues of one sentence, and its lines


@dataclass(eq=False)
class _Cue:
    times: tuple[float, float]
    start: int  # of its speech
    end: int
    speaker: str = ""
    spans: list[tuple[int, int]] = field(default_factory=list)  # of its lines


@dataclass(frozen=True)
class _Line:
    start: int  # of its words, without the codes around them
    end: int
    cue: _Cue
    is_new: bool  # a dash or a name shows that someone else speaks


class SubRip(Spliced):
    """Each cue is a slot."""

    kind = "SubRip"
    markup = re.compile(rf"({_CODE})")

    def likely_encodings(self) -> Sequence[str]:
        return code_pages([self.request.languages[bool(self.request.output_of)]])

    def read(self) -> None:
        cues = {cue: [line for span in cue.spans for line in self._line(*span, cue)] for cue in self.cues()}
        self._lines = [line for lines in cues.values() for line in lines]
        self._texts: dict[_Line, Text] = {}
        sentence: list[_Line] = []
        for line in self._lines:
            if sentence and not self._goes_on(sentence, line):
                self._add_lines(sentence)
                sentence = []
            sentence.append(line)
        if sentence:
            self._add_lines(sentence)
        for cue, lines in cues.items():
            self.add_span(cue.start, cue.end, list(dict.fromkeys(self._texts[line] for line in lines)))
        self._lines_of = dict(zip(self.slots, cues.values(), strict=True))

    def cues(self) -> list[_Cue]:
        """Speech goes on after a blank line, as players have it."""
        lines, cues = self.lines(), list[_Cue]()
        filled = [line for line in lines if line[0]]
        for (text, start, end), following in zip(filled, [*filled[1:], ("", 0, 0)], strict=False):
            if cue := self.cue_at(text, start, end):
                cues.append(cue)
            elif not (text.isdecimal() and _TIMING.match(following[0])):
                if not cues and not _BROKEN_TIMING.match(following[0]):
                    self.request.refuse(self.kind, "it stands before the first cue", self.line_of(start))
                for cue in cues[-1:]:
                    _extend(cue, start, end)
        return cues

    def lines(self) -> list[tuple[str, int, int]]:
        """Each without the white space around it, and its whole span."""
        edges = [0, *(edge for each in LINE_END.finditer(self.content) for edge in each.span()), len(self.content)]
        return [
            (self.content[start:end].strip(), start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]

    def cue_at(self, text: str, start: int, end: int) -> _Cue | None:
        """If this line is a cue's timing."""
        if timing := _TIMING.match(text):
            return _Cue((seconds(timing[1]), seconds(timing[2])), end, end)
        if _BROKEN_TIMING.match(text[:200]):
            self.request.refuse(self.kind, "a cue needs two times with --> between them", self.line_of(start))
        return None

    def whole(self) -> str:
        """The cues are numbered anew where some come from the earlier output."""
        numbers = count(1)
        is_numbered = all(found[0] == str(number) for number, found in enumerate(_NUMBER.finditer(self.content), 1))
        whole = super().whole()
        return _NUMBER.sub(lambda _: str(next(numbers)), whole) if self.earlier and is_numbered else whole

    def frame(self, index: int) -> str:
        """Without the cue's number, which each new cue before it changes."""
        return re.sub(rf"(?<!\S)\d+ (?={_TIME} ?-->)", "", super().frame(index))

    def wording_of(self, text: Text, pairs: Sequence[tuple[Slot, Slot]]) -> Text | None:
        """The lines that stand where its own do. A cue's last text gets any that a person has added."""
        lines = []
        for slot, old in pairs:
            own = self._lines_of[slot]
            places = [at for at, line in enumerate(own) if self._texts[line] is text]
            lines += self.earlier._lines_of[old][places[0] : None if places[-1] == len(own) - 1 else places[-1] + 1]
        return Text(text.location, self.earlier._parts(lines), flows=True)

    def _line(self, start: int, end: int, cue: _Cue) -> Iterator[_Line]:
        whole = self.content[start:end].rstrip()
        lead = (_LEAD.match(whole) or [""])[0]
        *inner, last = self.markup.split(whole[len(lead) :])
        while inner and not last.strip():
            *inner, last, _ = inner
        words = "".join([*inner, last]).rstrip()
        if words:
            is_new = bool(self.markup.sub("", lead).strip()) or "<v" in lead
            yield _Line(start + len(lead), start + len(lead) + len(words), cue, is_new)

    def _goes_on(self, lines: list[_Line], line: _Line) -> bool:
        """Codes inside a line must stay in their cue."""
        last = lines[-1]
        before, words = (self.content[each.start : each.end] for each in (last, line))
        if line.is_new or line.cue.speaker != last.cue.speaker or _HAS_ENDED.search(before[-20:]):
            return False
        is_near = 0 <= line.cue.times[0] - last.cue.times[1] <= _LONGEST_PAUSE and len(lines) < _MOST_LINES
        has_codes = any(
            self.markup.search(self.content, each.start, each.end) for each in (*lines[-_MOST_LINES:], line)
        )
        is_unfinished = before.endswith(",") or not words[0].isupper() or self._has_full_stops and not before.isupper()
        return line.cue.times == last.cue.times or (is_near and is_unfinished and not has_codes)

    @cached_property
    def _has_full_stops(self) -> bool:
        """Without them, as in songs, only a small letter shows that a sentence goes on."""
        ends = [bool(_HAS_ENDED.search(self.content[each.start : each.end][-20:])) for each in self._lines]
        return 4 * sum(ends) >= len(ends)

    def _parts(self, lines: list[_Line]) -> list[Part]:
        pieces = self.markup.split("\n".join(self.content[each.start : each.end] for each in lines))
        return [_code(each) if at % 2 else self.meant(each) for at, each in enumerate(pieces)]

    def _add_lines(self, lines: list[_Line]) -> None:
        text = self.add(f"line {self.line_of(lines[0].start)}", self._parts(lines), flows=True)
        for at, line in enumerate(lines):
            self._texts[line] = text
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
    markup = re.compile(r"(<[^<>]*>)")

    def cues(self) -> list[_Cue]:
        """Only an empty line ends a block. Players drop speech that stands outside a cue, so that is refused."""
        lines, cues, block = self.lines(), list[_Cue](), ""
        for at, ((text, start, end), following) in enumerate(zip(lines, [*lines[1:], ("", 0, 0)], strict=True)):
            if not text:
                block = block if start < end else ""
            elif (block != "note" or _TIMING.match(text)) and (cue := self.cue_at(text, start, end)):
                cues.append(cue)
                block = "cue"
            elif _TIMING.match(following[0]) and at and not lines[at - 1][0]:
                continue  # the next cue's name
            elif block == "cue":
                _extend(cues[-1], start, end)
            elif block or re.match(r"(?:WEBVTT|NOTE|STYLE|REGION)\b", text):
                block = "note"
            elif not _BROKEN_TIMING.match(following[0][:200]):
                self.request.refuse(self.kind, "it stands in no cue: remove the empty line above", self.line_of(start))
        return cues

    def meant(self, written: str) -> str:
        return html.unescape(written)

    def spelling(self, text: str) -> str:
        return html.escape(text, False)


class Ass(SubRip):
    markup = re.compile(r"(\{[^{}]*\}|\\h)")

    def cues(self) -> list[_Cue]:
        content, names, cues = self.content, list[str](), list[_Cue]()
        if not (events := re.search(r"(?i)(?<![^\r\n])[ \t]*\[events\]", content)):
            self.request.refuse("ASS", "it has no [Events]")
        for row in _EVENT.finditer(content, events.end()):
            if row[1].lower() == "format":
                names = [each.strip().lower() for each in row[2].split(",")]
                continue
            values = dict(zip(names, row[2].split(",", len(names) - 1), strict=False))
            if "text" not in values or not all(
                re.fullmatch(_TIME, values.get(each, "").strip()) for each in ("start", "end")
            ):
                self.request.refuse("ASS", "its fields do not match the Format line", self.line_of(row.start()))
            times, start = (seconds(values["start"]), seconds(values["end"])), row.end() - len(values["text"])
            cues.append(cue := _Cue(times, start, row.end(), f"{values.get('style')},{values.get('name')}"))
            is_a_drawing = re.search(r"\\p[1-9]", values["text"])
            for line in [] if is_a_drawing else re.split(r"\\[Nn]", values["text"]):
                cue.spans.append((start, start + len(line)))
                start += len(line) + 2
        return cues

    def spelling(self, text: str) -> str:
        return text.replace("{", "(").replace("}", ")")


def _extend(cue: _Cue, start: int, end: int) -> None:
    """By a line of speech."""
    cue.start, cue.end = cue.start if cue.spans else start, end
    cue.spans.append((start, end))


def seconds(time: str) -> float:
    return float(sum(float(part) * 60**at for at, part in enumerate(time.replace(",", ".").split(":")[::-1])))


def _code(written: str) -> Part:
    if tag := re.match(r"<(/?)([A-Za-z]+)", written):
        return Code("close" if tag[1] else "open", written, tag[2].lower(), written)
    if switch := re.fullmatch(r"\{\\([ibus])([01])\}", written):
        return Code("open" if switch[2] == "1" else "close", written, switch[1], written)
    return Code("point", written, None, written)
