"""What callers can ask of a loaded model. All of it must run on one thread: see scheduler.py."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from ..._errors import require
from ..._language.characters import clean
from ..._language.glossary import Row
from ..._language.words import Span
from ..._loading.llm.model import Llm
from ..._loading.load import with_attention
from ..._options.decoding import Decoding, SearchOptions
from ..._options.running import TextOptions
from ..._options.serving import served_options
from ..._options.wording import Wording
from ..._options.writing import Suggesting
from ..._selection.translation import Suggestion, Translation
from ..._translation.job import job_for
from ..._translation.joining import copied_before, joined, wrapped
from ..._translation.lexicon import Lexicon
from ..._translation.passages import Passage
from ..._translation.pipeline import Pipeline
from ..._translation.segment import UNANSWERED, Segment
from .directions import Direction, Directions
from .scheduler import Plan

if TYPE_CHECKING:
    from ..._loading.model import Weights
    from ..._translation.engine.steer import Steering
    from ..._translation.engine.suggest import Suggester

_KEPT = 8  # sets of options that stay prepared


@dataclass(frozen=True)
class Order:
    """How to translate. Sentences with equal orders can share a batch."""

    direction: Direction
    options: tuple[Decoding, ...]  # they differ in their variety alone, and share one search
    terms: tuple[Row, ...] = ()


class TranslationService:
    def __init__(
        self,
        weights: "Weights | Llm",
        given: Mapping[str, Any],
        text: TextOptions,
        wording: Wording,
        encoding: str | None = None,
    ) -> None:
        """given: those of Decoding's options that were named. A caller may ask for another M or variety."""
        self.weights, self.directions, self._text = weights, Directions(weights), text
        self._unreplaced = replace(text, replace_unk=None)  # only a search's own outputs have unknown words replaced
        self.options = served_options(given)
        require(
            wording.glossary is None or self.directions.default_is_named,
            "--glossary is for one of this model's directions: name it with --source-lang and --target-lang",
        )
        self._lexicon = Lexicon.load(wording, self.directions.model(self.directions.default).known_languages, encoding)
        self._pipeline = lru_cache(_KEPT)(self._new_pipeline)
        self._suggester = lru_cache(_KEPT)(self._new_suggester)

    @property
    def is_llm(self) -> bool:
        return isinstance(self.weights, Llm)

    @property
    def heads_to_show(self) -> int | None:
        return self.weights.heads if len(self.weights.folder.checkpoints) <= 1 else None

    def warm_up(self) -> None:
        """Refuses options that do not fit the model, and spares the first caller the loading."""
        plan = self.translate(["1 a"], Order(self.directions.default, self.checked_options(None, ())))
        plan.run(plan.items * (not self.is_llm))

    def checked_options(self, m: int | None, varieties: Sequence[float]) -> tuple[Decoding, ...]:
        """For a caller that is told of doubts."""
        options = [self.options.at_variety(each) for each in varieties] or [self.options]
        return tuple(
            replace(each, m=m or each.m, doubts=all(method.name != "noise" for method in each.methods()))
            for each in options
        )

    def sentences(self, text: str, order: Order) -> tuple[list[tuple[str | None, str]], str]:
        """Each with the text that is copied before it, or None for a mere gap; and what is copied after the last."""
        passage = Passage.of(1, text, self._text)
        segments = self._pipeline(order).splitter.split(passage)
        *gaps, last = copied_before(passage, segments)
        parts = [
            each
            for gap, own in zip(gaps, segments, strict=True)
            for each in (gap or "", wrapped(passage, own, own.text))
        ]
        # NUL is in no clean text.
        *parts, after = passage.laid_out(Translation("\0".join([*parts, last or ""]), 0)).text.split("\0")
        return [(None if gap is None else parts[2 * at], parts[2 * at + 1]) for at, gap in enumerate(gaps)], after

    def translate(self, texts: Sequence[str], order: Order, is_html: bool = False) -> Plan:
        """The plan gives each text's translations, for each of the order's options. None is there twice."""
        passages = [Passage.of(number, text, self._text, is_html) for number, text in enumerate(texts, 1)]
        split = [own for _, own in self._pipeline(order).splitter.in_context(passages)]

        def finish(results: list[tuple[Segment, ...]]) -> list[list[list[Translation]]]:
            left, found = iter(results), []
            for passage, own in zip(passages, split, strict=True):
                rows = [next(left) for _ in own]
                require(all(row[0].status != UNANSWERED for row in rows), "the model gave no whole answer")
                records = (joined(passage, [row[at] for row in rows], each) for at, each in enumerate(order.options))
                found.append([_distinct(map(passage.laid_out, each.checked())) for each in records])
            return found

        segments = [each for own in split for each in own]
        return Plan(order, segments, [len(each.text) for each in segments], partial(self._run, order), finish)

    def suggest(
        self, sentence: str, prefix: str, m: int, direction: Direction, terms: tuple[Row, ...]
    ) -> list[Suggestion]:
        options = Suggesting(**self.options.search() | {"m": m, "beam": Suggesting.beam})
        return self._suggester(direction, terms).suggest(sentence, prefix, options)

    def links(self, sentence: str, translation: str, direction: Direction) -> list[tuple[Span, list[Span]]]:
        """Each word of the translation, with its words in the sentence."""
        model = with_attention(self.directions.model(direction), "/v1/align")

        from ..._translation.engine.attention import align
        from ..._translation.engine.encoding import Encoding

        Encoding(model, self._text).one_sentence(clean(sentence), "align")
        if not clean(translation):
            return []
        (links,) = align(model, [(sentence, translation)])
        return list(zip(links.target, links.sources(), strict=True))

    def heads(self, sentence: str, prefix: str, direction: Direction) -> "Steering":
        model = with_attention(self.directions.model(direction), "/v1/heads")

        from ..._translation.engine.steer import steer

        return steer(model, sentence, prefix, None, SearchOptions(**self.options.search()), self._unreplaced)

    def _run(self, order: Order, segments: list[Segment]) -> list[tuple[Segment, ...]]:
        pipeline = self._pipeline(order)
        prepared = pipeline.prepare([replace(each, links={}) for each in segments])  # a failed turn's are run again
        return list(zip(*(pipeline.finish(prepared, each) for each in order.options), strict=True))

    def _lexicon_for(self, direction: Direction, terms: tuple[Row, ...]) -> Lexicon:
        is_its_own = direction == self.directions.default
        lexicon = self._lexicon if is_its_own else replace(self._lexicon, terms=None)
        return lexicon.with_terms(terms, self.directions.model(direction).known_languages)

    def _new_pipeline(self, order: Order) -> Pipeline:
        model, lexicon = self.directions.model(order.direction), self._lexicon_for(order.direction, order.terms)
        return job_for(model, order.options[0], self._text, lexicon).pipeline

    def _new_suggester(self, direction: Direction, terms: tuple[Row, ...]) -> "Suggester":
        model = with_attention(self.directions.model(direction), "/v1/suggest")

        from ..._translation.engine.suggest import Suggester

        return Suggester(model, self._lexicon_for(direction, terms), self._unreplaced)


def _distinct(translations: Iterable[Translation]) -> list[Translation]:
    first: dict[str, Translation] = {}
    return [each for each in translations if first.setdefault(each.text, each) is each]
