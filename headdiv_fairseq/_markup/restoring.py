"""Put a sentence's marks into a translation of its masked form. Every mark appears once, whatever the model wrote."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex as re

from .._language.links import Links
from .._language.tracing import Edit, Traced
from .._language.words import LETTER, Span, word_spans
from .marks import Mark, find_marks
from .masking import Hidden, LeftOut, Masked

_INSIDE_A_WORD = re.compile(rf"{LETTER}|[-'’/.,:]{LETTER}")
_SPACES = re.compile("  +")
_IS_LETTER = re.compile(LETTER)
_JOINS_A_NAME = re.compile(rf"[-.]{LETTER}|\w")
_JOINS_AN_ADDRESS = re.compile(r"[-/]|[^\s\w\u3000-\u303f\uff00-\uffef]?\w")


@dataclass(frozen=True)
class Restored:
    traced: Traced  # from the model's output
    unplaced: tuple[str, ...] = ()  # marks whose place is a guess

    @property
    def text(self) -> str:
        return self.traced.text


def needs_links(masked: Masked, output: str) -> bool:
    """Marks at the sentence's ends, and stand-ins that came through, are placed without attention."""

    def is_inside(node: LeftOut) -> bool:
        return not {node.start, node.end} <= {0, len(masked.text)} or any(map(is_inside, node.inner))

    return any(map(is_inside, masked.left_out)) or not all(each.found_in(output) for each in masked.hidden)


def restore(masked: Masked, output: str, links: Links | None, typed: str = "", start: int = 0) -> Restored:
    """typed: a user's own text, which takes the place of the output's first `start` characters."""
    if not output:
        return Restored(Traced(typed or masked.source), tuple(dict.fromkeys(mark.text for mark in masked.marks)))
    if output == masked.text and not typed:
        return Restored(masked.as_source())
    writer = _Writer(masked, output, links, start)
    edits = writer.write(masked.left_out, (0, len(masked.text)), (start, len(output)))
    rest = Traced(output).edited([(0, start, ""), *edits, (len(output), len(output), writer.ending)])
    traced = rest.sub(_SPACES, lambda _: " ").stripped(left=not typed[-1:].strip()).edited([(0, 0, typed)])
    text = traced.text
    marks = dict.fromkeys(mark.text for mark in masked.marks if mark.kind not in ("character", "shortcut"))
    # Each was put in once, so only one that the model wrote too can be there too often.
    miscounted = [mark for mark in marks if mark in output and text.count(mark) != masked.source.count(mark)]
    addresses = {mark.text for mark in masked.marks if mark.is_address}
    if addresses:
        addresses &= {mark.text for mark in find_marks(masked.source)}  # unlike one that a pattern has lengthened
    grown = sorted(addresses - {mark.text for mark in find_marks(text)}) if addresses else []
    return Restored(traced, tuple(dict.fromkeys([*masked.lost(output), *writer.unplaced, *miscounted, *grown])))


class _Writer:
    def __init__(self, masked: Masked, output: str, links: Links | None, start: int) -> None:
        self.masked, self.output, self._links, self._start = masked, output, links, start
        self.unplaced: list[str] = []
        # Such as a name, in which even a tag inside a word can keep its place.
        self._is_copy = not start and len(output) == len(masked.text) and output.lower() == masked.text.lower()
        self._characters = _respelt(masked, output)  # each stand-in's first one becomes what it hides
        self._characters.append("")
        for place in masked.added_spaces if self._is_copy else ():
            self._characters[place] = ""
        self._word_ends = [
            end for _, end in word_spans(output) if end > start and not _INSIDE_A_WORD.match(output, end)
        ]
        if masked.shortcut:
            self._mark_shortcut(masked.shortcut)
        for hidden in sorted(masked.hidden, key=lambda each: not each.found_in(output)):
            self._reveal(hidden)

    @property
    def ending(self) -> str:
        """The marks that must follow a user's text, if the model added nothing to that."""
        return self._characters[-1]

    @property
    def links(self) -> Links:
        self._links = self._links or Links.in_order(self.masked.text, self.output)
        return self._links

    def write(self, nodes: Sequence[LeftOut], phrase: Span, target: Span) -> list[Edit]:
        """What puts these marks into this stretch of the output, which translates the phrase."""
        spans: dict[int, Span] = {}
        free = list(_free(target, spans))
        for index, node in enumerate(nodes):
            if node.start < node.end and (span := self._span(node, phrase, free, target)):
                spans[index] = span
                free = list(_free(target, spans))
        free = list(_free(target, spans, least=0))
        choices = [end for end in self._word_ends if any(low <= end <= high for low, high in free)]
        for index, node in enumerate(nodes):
            if index not in spans:
                place = self._place(node.start, phrase, target, choices)
                spans[index] = place, place
        edits, end = [], target[0]
        for index in sorted(spans, key=lambda index: (spans[index], index)):
            edits += [*self._changes(end, spans[index][0]), *self._marked(nodes[index], spans[index], target)]
            end = spans[index][1]
        return [*edits, *self._changes(end, target[1])]

    def _changes(self, start: int, end: int) -> list[Edit]:
        return [
            (at, at + 1, self._characters[at]) for at in range(start, end) if self._characters[at] != self.output[at]
        ]

    def _marked(self, node: LeftOut, span: Span, target: Span) -> list[Edit]:
        last = node.closing or node.mark
        edits = [(span[0], span[0], node.mark.text)]
        if node.closing:
            edits += [*self.write(node.inner, (node.start, node.end), span), (span[1], span[1], last.text)]
        if span[0] < span[1]:
            return edits
        source, place = self.masked.source, span[0]
        before, after = (
            source[node.mark.start - 1 : node.mark.start].isspace(),
            source[last.end : last.end + 1].isspace(),
        )
        if place == target[0] < target[1] and (not place or place != self._start or self.output[place - 1] == " "):
            return [*edits, (place, place, " " * after)]
        # No space may follow the \n of one\ntwo, nor emphasis that opens here and closes in another sentence.
        is_tight = last.kind in ("point", "open") and _IS_LETTER.match(source, last.end)
        is_tight = is_tight or (before and source.startswith("(", last.end))
        if is_tight and place < target[1] and self._characters[place] == " ":
            self._characters[place] = ""
        return [(place, place, " " * before), *edits]

    def _span(self, node: LeftOut, phrase: Span, free: list[Span], target: Span) -> Span | None:
        """Where a pair of tags goes."""
        if (node.start, node.end) == phrase and free == [target]:
            return target
        if self._is_copy:
            if self.output[node.start] == " " and not _is_spaced(self.masked.source, node.mark):
                self._characters[node.start] = ""
            return node.start + (self.output[node.start] == " "), node.end
        words = self.masked.text[node.start : node.end].strip()
        if self.output.count(words) == 1 == self.masked.text.count(words):
            end = (start := self.output.index(words)) + len(words)
            is_whole = not _IS_LETTER.search(self.output[start - 1 : start] + self.output[end : end + 1])
            if is_whole and any(low <= start and end <= high for low, high in free):
                return start, end
        span, is_sure = self.links.project((node.start, node.end), free) if free else (None, False)
        if not is_sure:
            self.unplaced += [tag.text for tag in (node.mark, node.closing) if tag]
        return span

    def _place(self, place: int, phrase: Span, target: Span, choices: list[int]) -> int:
        """Where a single mark goes."""
        if place in phrase:
            return target[phrase.index(place)]
        if self._is_copy:
            return place
        return self.links.boundary(place, choices) if choices else target[1]

    def _mark_shortcut(self, mark: Mark) -> None:
        """Before the source's letter if the translation has it, at a word's start if possible, or else the first."""
        output, wanted = self.output, self.masked.source[mark.end]
        hidden = {at for each in self.masked.hidden for span in each.found_in(output) for at in range(*span)}
        places = [each.start() for each in _IS_LETTER.finditer(output, self._start) if each.start() not in hidden]
        if places := [at for at in places if output[at].isalpha()]:
            same = [at for at in places if output[at].lower() == wanted.lower()]
            place = min(same, key=lambda at: output[at - 1 : at].isalpha(), default=places[0])
            self._characters[place] = mark.text + self._characters[place]
        else:  # as Chinese and Japanese menus have it
            self._characters[max(len(output.rstrip(".…:：")) - 1, self._start)] += f"({mark.text}{wanted.upper()})"

    def _reveal(self, hidden: Hidden) -> None:
        found = [span for span in hidden.found_in(self.output) if span[0] >= self._start]
        for start, end in found:
            self._characters[start:end] = [""] * (end - start)
        if found:
            self._replace(hidden, *found[0])
            return
        place = self.links.boundary(hidden.start, [self._start, *self._word_ends])
        if place > self._start:
            self._characters[place - 1] += " " + hidden.text
        else:
            self._characters[place] = f" {hidden.text} {self._characters[place]}"

    def _replace(self, hidden: Hidden, start: int, end: int) -> None:
        """{name} may take the stand-in's ending, but %s and an address would no longer be themselves."""
        ending = self.output[start + len(hidden.stand_in) : end] if hidden.text.endswith(("}", ">")) else ""
        self._characters[start] = hidden.text + ending
        if hidden.marks[0].is_address and self.output[start - 1 : start] == "-":
            self._characters[start - 1] = " "
        joins = _JOINS_A_NAME if hidden.marks[-1].text[0] in "@#" else _JOINS_AN_ADDRESS
        if hidden.marks[-1].is_address and joins.match(self.output, end):
            self._characters[end] = " " + self._characters[end].removeprefix("-")


def _is_spaced(source: str, mark: Mark) -> bool:
    """Whether a space stands among the tags that this one is in a row with."""
    return bool(
        re.compile(r"(?r)\s(?:<[^<>]*>)*\Z").search(source, 0, mark.start)
        or re.match(r"(?:<[^<>]*>)*\s", source, pos=mark.end)
    )


def _respelt(masked: Masked, output: str) -> list[str]:
    """The output's characters. One that the source escapes is escaped, in the source's order if they are as many."""
    escapes = {masked.text[place]: text for place, text in masked.escaped.items()}
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for place, character in enumerate(masked.text if escapes else ""):
        if character in escapes:
            spellings[character].append(masked.escaped.get(place, character))
    in_order = {each: iter(own) for each, own in spellings.items() if len(own) == output.count(each)}
    return [next(in_order[each]) if each in in_order else escapes.get(each, each) for each in output]


def _free(target: Span, taken: dict[int, Span], least: int = 1) -> Iterator[Span]:
    edges = [target[0], *sorted(edge for span in taken.values() for edge in span), target[1]]
    return ((low, high) for low, high in zip(edges[::2], edges[1::2], strict=True) if high - low >= least)
