"""Paraphrases by a round trip: several different translations out, the best of each back, and checks on the result."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from .._errors import HeaddivError, require
from .._io.lines import Line, windows
from .._loading.model import Model, Weights
from .._metrics.similarity import DEFAULT_MODEL, Similarity
from .._options.running import ModelSettings
from .._options.writing import Paraphrasing
from .._selection.candidates import gist_of
from .._selection.translation import Translation
from .._words.marks import find_marks
from .._words.negation import is_negated
from .._words.numbers import numbers_in
from .._words.sentences import plain_language
from .._words.subwords import UNKNOWN
from .documents import Documents
from .pipeline import Pipeline

logger = logging.getLogger("headdiv_fairseq")

ROWS_AT_ONCE = 64  # few enough for progress to show
_EXAMPLES = 3
_ORIGINAL, _DUPLICATE = "the same as the original", "a duplicate"


@dataclass(frozen=True)
class Paraphrase:
    """Another wording of a text."""

    text: str
    pivot: str  # the translation that it came back from


@dataclass(frozen=True)
class _Trip:
    out: Translation
    back: list[Translation]  # best first


def directions(
    out: Weights, back: Weights | None, source_lang: str | None, options: Paraphrasing
) -> tuple[Model, Model]:
    """The way out and the way back. Without a second model, the first must serve both."""
    given = out.folder.settings
    try:
        there = out.in_direction(ModelSettings(source_lang=source_lang, target_lang=options.via))
    except HeaddivError as error:
        raise HeaddivError(str(error).replace("--target-lang", "--via")) from None
    source, via = there.folder.settings.source_lang, there.folder.settings.target_lang
    needs_another = "name a model for the way back with --back-model"
    if back is None:
        is_able = out.serves_several_directions or options.back_prompt is not None
        require(is_able, f"this model translates in one direction only: {needs_another}")
        require(
            given.prompt is None or options.back_prompt is not None, "--prompt needs a --back-prompt or --back-model"
        )
        require(source or options.back_prompt is not None, "this model needs --source-lang to find the way back")
    else:
        # Two models may spell one language differently, and one with a single direction knows its own.
        source, via = (
            (source_lang or given.source_lang or source, options.via or via)
            if back.serves_several_directions
            else (None, None)
        )
    try:
        home = (back or out).in_direction(
            ModelSettings(source_lang=via, target_lang=source, prompt=options.back_prompt)
        )
    except HeaddivError as error:
        advice = "check --back-model" if back else needs_another
        raise HeaddivError(f"there is no way back from {via} to {source} ({error}): {advice}") from None
    start, end = _language(there, there.languages[0]), _language(home, home.languages[1])
    require(not (start and end) or start == end, f"--back-model translates into {end}, and the text is in {start}")
    return there, home


def _language(model: Model, name: str) -> str | None:
    """Only a code that is certain, and that two models would spell alike."""
    code = plain_language(name)
    return code if len(code) == 2 and not model.direction_is_guessed else None


class Paraphraser:
    def __init__(self, there: Model, home: Model, options: Paraphrasing) -> None:
        self.options, self._language = options, there.folder.settings.source_lang
        text = options.text()
        self._patterns = text.patterns()
        self._out, self._back = (
            Documents(Pipeline(model, decoding, model.weights.resources, text), warns=False)
            for model, decoding in ((there, options.way_out()), (home, options.way_back()))
        )
        self._similarity = None
        if options.min_similarity is not None:
            try:
                self._similarity = Similarity(options.similarity_model or DEFAULT_MODEL, str(there.weights.device))
            except HeaddivError as error:
                raise HeaddivError(str(error).replace("--similarity", "--min-similarity")) from None
        self.report = Report()

    def paraphrase(self, lines: Iterable[Line]) -> Iterator[list[Paraphrase]]:
        """For each line in turn. One without letters gets none, since a model would make something up."""
        lines = (line if any(map(str.isalpha, line.text)) else replace(line, text="") for line in lines)
        for window in windows(lines, ROWS_AT_ONCE):
            trips = self._round_trips(window)
            cosines = self._cosines(window, trips)
            for line, own, close in zip(window, trips, cosines, strict=True):
                yield self._chosen(line, own, close)

    def log_report(self) -> None:
        """Of the rows since the last one."""
        for line in self.report.lines():
            logger.info(line)
        self.report = Report()

    def _round_trips(self, lines: list[Line]) -> list[list[_Trip]]:
        pivots = []
        for record in self._out.translate(lines):
            pivots.append(list({each.text: each for each in record.translations}.values()))
            if record.source.checked().status:
                self.report.drop("too long for the model", record.source.line, record.source.line.text)
        asked = (Line(line.number, each.text) for line, own in zip(lines, pivots, strict=True) for each in own)
        answers = (each.checked() for each in self._back.translate(asked))
        return [[_Trip(each, next(answers)) for each in own] for own in pivots]

    def _cosines(self, lines: list[Line], trips: list[list[_Trip]]) -> list[dict[str, float]]:
        if self._similarity is None:
            return [{} for _ in lines]
        texts = [[each.text for trip in own for each in trip.back] for own in trips]
        scores = self._similarity.scores([line.text for line in lines], texts)
        return [dict(zip(own, row, strict=True)) for own, row in zip(texts, scores, strict=True)]

    def _chosen(self, line: Line, trips: list[_Trip], cosines: dict[str, float]) -> list[Paraphrase]:
        """Each pivot gives its best sound wording. Only then does any give a second."""
        seen = {gist_of(line.text): _ORIGINAL}
        chosen: list[Paraphrase] = []

        def sound(trip: _Trip) -> Iterator[Paraphrase]:
            for each in trip.back:
                wording = gist_of(each.text)
                if fault := seen.get(wording) or self._fault(line.text, trip.out, each, cosines):
                    self.report.drop(fault, line, each.text)
                else:
                    seen[wording] = _DUPLICATE
                    yield Paraphrase(each.text, trip.out.text)

        offers = [sound(trip) for trip in trips]
        while offers and len(chosen) < self.options.m:
            if found := next(offer := offers.pop(0), None):
                chosen.append(found)
                offers.append(offer)
        self.report.count(line, len(chosen), self.options.m)
        return chosen

    def _fault(self, original: str, pivot: Translation, back: Translation, cosines: dict[str, float]) -> str | None:
        def differ(measure: Callable[[str], object]) -> bool:
            return measure(original) != measure(back.text)

        if not gist_of(back.text) or gist_of(back.text) == gist_of(pivot.text):
            return "not translated back"
        if _leftovers(original, pivot.text, back.text):
            return "a word was not translated back"
        if UNKNOWN in back.text + pivot.text and UNKNOWN not in original:
            return "an unknown word"
        if self.options.protect and (pivot.unplaced or back.unplaced or differ(self._marks)):
            return "a mark lost its place"
        if differ(lambda text: numbers_in(text, self._language)):
            return "numbers changed"
        if differ(lambda text: is_negated(text, self._language)):
            return "a negation came or went"
        if cosines and cosines[back.text] < (self.options.min_similarity or 0):
            return "drifted in meaning"
        return None

    def _marks(self, text: str) -> Counter[str]:
        return Counter(mark.text for mark in find_marks(text, self._patterns))


class Report:
    """What was made, and what was dropped and why."""

    def __init__(self) -> None:
        self.rows = self.made = self.short = self.without = 0
        self.dropped: Counter[str] = Counter()
        self._examples: dict[str, dict[int, str]] = {}

    def count(self, line: Line, made: int, wanted: int) -> None:
        if line.text:
            self.rows, self.made = self.rows + 1, self.made + made
            self.short, self.without = self.short + (made < wanted), self.without + (not made)

    def drop(self, reason: str, line: Line, text: str) -> None:
        self.dropped[reason] += 1
        examples = self._examples.setdefault(reason, {})
        if len(examples) < _EXAMPLES and reason not in (_ORIGINAL, _DUPLICATE):
            examples.setdefault(line.number, text)

    def lines(self) -> Sequence[str]:
        short = f"; {self.short:,} got fewer than -m, and {self.without:,} of those none" if self.short else ""
        lines = [f"made {self.made:,} paraphrases of {self.rows:,} rows{short}"]
        for reason, count in self.dropped.most_common():
            lines.append(f"dropped {count:,}: {reason}")
            lines += [f"  line {number}: {text[:200]}" for number, text in self._examples[reason].items()]
        return lines


def _leftovers(original: str, pivot: str, back: str) -> set[str]:
    """Only words with a capital, such as German nouns: two languages share many others by right."""
    own, other = (set(re.findall(r"[^\W\d]{3,}", text)) for text in (back, pivot))
    return {word for word in own & other if word[0].isupper() and word.casefold() not in original.casefold()}
