"""Lines of text to records of translations: text, tokens, search, text."""

import logging
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from .._decoding.settings import Hypothesis
from .._errors import require
from .._io.lines import Line, clean
from .._loading.checkpoints.model import Model
from .._options.methods import Decoding
from .._plugin.runs import Resources
from .._words.noise import control_noise
from .._words.subwords import UNKNOWN, Codec
from .searches import Search
from .sources import Source, SourceEncoder

logger = logging.getLogger("headdiv_fairseq")


@dataclass(frozen=True)
class Translation:
    """One output for one sentence."""

    text: str
    score: float  # log-probability (base e), divided by length ** lenpen


@dataclass(frozen=True)
class Record:
    source: Source
    translations: list[Translation]


@dataclass(frozen=True)
class TextOptions:
    """How text becomes tokens, and tokens text."""

    pre_encoded: bool = False
    keep_tokenized: bool = False
    long_lines: str = "refuse"
    replace_unk: Mapping[str, str] | None = None

    def finish(self, codec: Codec, tokenized: str) -> str:
        return tokenized if self.pre_encoded or self.keep_tokenized else codec.detokenize(tokenized)


class Pipeline:
    """Lines to records, for one model and one set of options."""

    def __init__(self, model: Model, options: Decoding, resources: Resources, text: TextOptions) -> None:
        self.model, self.options, self.text = model, options, text
        self.encoder = SourceEncoder(model, text.pre_encoded, text.long_lines)
        self.search = Search(model, options, resources)
        self.window = options.window(resources.max_tokens)
        self._warned = False
        self._noise = next((method.value for method in options.methods() if method.name == "noise"), None)

    def translate(self, lines: Iterable[Line]) -> Iterable[Record]:
        lines = iter(lines)
        while window := list(islice(lines, self.window)):
            yield from self.translate_sources(self.encoder.encode(window))

    def translate_texts(self, texts: Iterable[str]) -> list[list[Translation]]:
        lines = (Line(number, clean(text)) for number, text in enumerate(texts, 1))
        return [record.translations for record in self.translate(lines)]

    def translate_sources(self, sources: list[Source]) -> list[Record]:
        return self.records(sources, self.find(sources), self.options.diversity)

    def find(self, sources: list[Source]) -> list[list[list[Hypothesis]]]:
        tokens = [self.model.source.ids(source.pieces) for source in sources if source.pieces]
        return self.search.find(tokens, needs_attention=self.text.replace_unk is not None)

    def records(self, sources: list[Source], found: list[list[list[Hypothesis]]], diversity: float) -> list[Record]:
        """Apart from `find`, so that one pool can be picked from with several weights."""
        outputs = iter(self.search.pick(found, diversity))
        return [Record(source, self._render(source, next(outputs)) if source.pieces else []) for source in sources]

    def _render(self, source: Source, hypotheses: list[Hypothesis]) -> list[Translation]:
        self._warn_if_cut_off(source, hypotheses)
        if self._noise is None:
            texts = [self._tokenized(source, each) for each in hypotheses]
        else:
            hypotheses = hypotheses[:1] * len(hypotheses)
            words, rng = (
                self._tokenized(source, hypotheses[0]).split(),
                random.Random(f"{self.options.seed} {source.pieces}"),
            )
            texts = [" ".join(control_noise(words, self._noise, rng)) for _ in hypotheses]
        finished = {text: self.text.finish(self.model.target.codec, text) for text in set(texts)}
        return [Translation(finished[text], each.score) for text, each in zip(texts, hypotheses, strict=True)]

    def _warn_if_cut_off(self, source: Source, hypotheses: list[Hypothesis]) -> None:
        """Only for a source that could need the room: a short one reaches the limit by repeating itself."""
        limit = self.search.generators[0].rules.length_limit(len(source.pieces) + 1)
        if not self._warned and 2 * len(source.pieces) > limit and any(len(each.tokens) > limit for each in hypotheses):
            self._warned = True
            logger.warning(f"a translation of line {source.line.number} was cut off at {limit} tokens: see --max-len-b")

    def _tokenized(self, source: Source, hypothesis: Hypothesis) -> str:
        target = self.model.target
        pieces = target.pieces(hypothesis.tokens)
        if self.text.replace_unk is not None and UNKNOWN in pieces:
            require(hypothesis.attention is not None, "--replace-unk needs a model with attention")
            assert hypothesis.attention is not None
            words, word_of = self.model.source.codec.words(source.pieces)
            steps = [step for step, token in enumerate(hypothesis.tokens) if token == target.dictionary.unk()]
            attended = iter(words[word_of[int(hypothesis.attention[:-1, step].argmax())]] for step in steps)
            for index, piece in enumerate(pieces):
                if piece == UNKNOWN:
                    word = next(attended)
                    pieces[index] = self.text.replace_unk.get(word, word)
        return target.codec.merge(pieces)
