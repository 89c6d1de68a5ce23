"""What callers can ask of a loaded model. All of it must run on one thread: see scheduler.py."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from ..._errors import require
from ..._formats.lines import Line
from ..._formats.term_files import Row
from ..._language.characters import clean
from ..._language.sentences import Span
from ..._loading.model import Weights
from ..._markup.marks import find_marks
from ..._options.decoding import Decoding, SearchOptions
from ..._options.running import TextOptions
from ..._options.serving import served_options
from ..._options.wording import Wording
from ..._options.writing import Suggesting
from ..._selection.translation import Doubt
from ..._translation.documents import Documents, Part, kept_gap
from ..._translation.engine.attention import link_texts
from ..._translation.engine.encoding import SourceEncoder
from ..._translation.engine.steer import Steering, one_sentence, steer
from ..._translation.engine.suggest import Suggester, Suggestion
from ..._translation.lexicon import Lexicon
from ..._translation.passages import passages
from ..._translation.pipeline import Pipeline
from ..._translation.protection import Protected
from ..._translation.records import Record
from .directions import Direction, Directions
from .scheduler import Plan

_KEPT = 8  # sets of options that stay prepared


@dataclass(frozen=True)
class Order:
    """How to translate. Sentences with equal orders can share a batch."""

    direction: Direction
    options: tuple[Decoding, ...]  # they differ in their variety alone, and share one search
    terms: tuple[Row, ...] = ()
    is_html: bool = False


class TranslationService:
    def __init__(
        self,
        weights: Weights,
        given: Mapping[str, Any],
        text: TextOptions,
        wording: Wording,
        encoding: str | None = None,
    ) -> None:
        """given: those of Decoding's options that were named. A caller may ask for another M or variety."""
        self.weights, self.directions, self._text = weights, Directions(weights), text
        self.options = served_options(given)
        self._is_plain = set(given) <= {"m", *SearchOptions.defaults()}
        require(
            wording.glossary is None or self.directions.default_is_named,
            "--glossary is for one of this model's directions: name it with --source-lang and --target-lang",
        )
        self._lexicon = Lexicon.load(wording, self.directions.model(self.directions.default).known_languages, encoding)
        self._documents = lru_cache(_KEPT)(self._new_documents)
        self._suggester = lru_cache(_KEPT)(self._new_suggester)

    @property
    def name(self) -> str:
        """Never a path of the server's."""
        return self.weights.folder.path.absolute().name

    @property
    def heads_to_show(self) -> int | None:
        return self.weights.heads if len(self.weights.folder.checkpoints) <= 1 else None

    def warm_up(self) -> None:
        """Refuses options that do not fit the model, and spares the first caller the loading."""
        plan = self.translate(["1 a"], Order(self.directions.default, self.checked_options(None, ())))
        plan.run(plan.items)

    def checked_options(self, m: int | None, varieties: Sequence[float]) -> tuple[Decoding, ...]:
        """For a caller that is told of doubts."""
        options = [self.options.at_variety(each) for each in varieties] or [self.options]
        return tuple(
            replace(each, m=m or each.m, doubts=all(method.name != "noise" for method in each.methods()))
            for each in options
        )

    def bare_options(self, m: int) -> tuple[Decoding, ...]:
        """For a caller that gets texts alone. A single one needs no pool, unless an option asks for one."""
        return (
            replace(self.options, m=m) if m > 1 or not self._is_plain else Decoding(**self.options.search(), k=0, m=1),
        )

    def sentences(self, text: str, order: Order) -> tuple[list[tuple[str | None, str]], str]:
        """Each with the text that is copied before it, or None for a mere gap; and what is copied after the last."""
        found: list[tuple[str | None, str]] = []
        copied = ""
        for passage in passages(text):
            copied += passage.before
            parts = list(self._documents(order).parts(Line(1, passage.text))) if passage.text else []
            for before, part in zip([None, *parts], parts, strict=False):
                gap = kept_gap(before, part) if before else ""
                if part.is_copied:
                    copied += (gap or "") + part.line.text
                else:
                    found.append((None if gap is None else copied + gap, part.line.text))
                    copied = ""
        return found, copied

    def translate(self, texts: Sequence[str], order: Order) -> Plan:
        """The plan gives, for each text, a record for each of the order's options."""
        documents = self._documents(order)
        lines = [Line(number, clean(text)) for number, text in enumerate(texts, 1)]
        parts = [list(documents.parts(line)) for line in lines]
        wanted = [part for own in parts for part in own if not part.is_copied]

        def finish(results: list[tuple[Record, ...]]) -> list[list[Record]]:
            left, found = iter(results), []
            for line, own in zip(lines, parts, strict=True):
                rows = [(None,) * len(order.options) if part.is_copied else next(left) for part in own]
                found.append(
                    [documents.joined(line, own, [row[at] for row in rows]) for at in range(len(order.options))]
                )
                for record in found[-1]:
                    record.checked()
            return found

        return Plan(order, wanted, [len(part.line.text) for part in wanted], partial(self._run, order), finish)

    def translate_whole(self, texts: Sequence[str], order: Order) -> Plan:
        """The plan gives each text's different translations, with its line breaks and markup."""
        layouts = [passages(text, order.is_html) for text in texts]
        plan = self.translate([each.text for own in layouts for each in own if each.text], order)

        def finish(results: list[tuple[Record, ...]]) -> list[list[str]]:
            records, found = iter(plan.finish(results)), []
            for own in layouts:
                choices = [[one.text for one in next(records)[0].translations] if each.text else [] for each in own]
                outputs = (
                    "".join(
                        each.laid_out(texts[at % len(texts)] if texts else "")
                        for each, texts in zip(own, choices, strict=True)
                    )
                    for at in range(max(1, *map(len, choices)))
                )
                found.append(list(dict.fromkeys(outputs)))
            return found

        return replace(plan, finish=finish)

    def suggest(
        self, sentence: str, prefix: str, m: int, direction: Direction, terms: tuple[Row, ...]
    ) -> list[Suggestion]:
        """Its search does not hide marks, so a suggestion that loses one is doubted."""
        options = Suggesting(**self.options.search() | {"m": m, "beam": Suggesting.beam})
        marks = find_marks(clean(sentence), self._text.patterns()) if self._text.protects else []
        kept = [mark.text for mark in marks if mark.kind != "character"]
        return [
            each if all(mark in each.text for mark in kept) else replace(each, doubts=(*each.doubts, Doubt("missing")))
            for each in self._suggester(direction, terms).suggest(sentence, prefix, options)
        ]

    def links(self, sentence: str, translation: str, direction: Direction) -> list[tuple[Span, list[Span]]]:
        """Each word of the translation, with its words in the sentence."""
        model = self.directions.model(direction)
        pieces = one_sentence(SourceEncoder(model, long_lines="skip"), clean(sentence), "align")
        if not clean(translation):
            return []
        (links,) = link_texts(model, {(sentence, translation): pieces}).values()
        return list(zip(links.target, links.sources(), strict=True))

    def heads(self, sentence: str, prefix: str, direction: Direction) -> Steering:
        model = self.directions.model(direction)
        return steer(model, sentence, prefix, None, SearchOptions(**self.options.search()), self._text)

    def _run(self, order: Order, parts: list[Part]) -> list[tuple[Record, ...]]:
        window = Protected(self._documents(order).pipeline, [(part.line, part.marks) for part in parts])
        return list(zip(*map(window.records, order.options), strict=True))

    def _lexicon_for(self, direction: Direction, terms: tuple[Row, ...]) -> Lexicon:
        is_its_own = direction == self.directions.default
        lexicon = self._lexicon if is_its_own else replace(self._lexicon, glossary=None, glossary_sha256=None)
        return lexicon.with_terms(terms, self.directions.model(direction).known_languages[0])

    def _new_documents(self, order: Order) -> Documents:
        model, lexicon = self.directions.model(order.direction), self._lexicon_for(order.direction, order.terms)
        text = replace(self._text, protect=True) if order.is_html else self._text
        return Documents(Pipeline(model, order.options[0], self.weights.resources, text, (), lexicon), warns=False)

    def _new_suggester(self, direction: Direction, terms: tuple[Row, ...]) -> Suggester:
        return Suggester(self.directions.model(direction), self._lexicon_for(direction, terms))
