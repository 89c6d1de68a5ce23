"""Lines of text to records of translations: text, tokens, search, text."""

import logging
import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from .._decoding.algorithm import copy_heads
from .._decoding.requests import Hypothesis, Pool
from .._io.characters import clean
from .._io.lines import Line
from .._loading.model import Model
from .._options.decoding import Decoding
from .._options.running import Resources, TextOptions
from .._words.noise import control_noise
from .._words.subwords import Codec
from .paths import decoder_for
from .recording import by_piece, copied_heads, record
from .sources import Source, SourceEncoder

logger = logging.getLogger("headdiv_fairseq")


@dataclass(frozen=True)
class Translation:
    """One output for one sentence."""

    text: str
    score: float  # log-probability (base e), divided by length ** lenpen
    unplaced: tuple[str, ...] = ()  # protected marks that are in the text, but whose place there is a guess


@dataclass(frozen=True)
class Record:
    source: Source
    translations: list[Translation]


def finish(codec: Codec, text: TextOptions, tokenized: str) -> str:
    return tokenized if text.pre_encoded or text.keep_tokenized else codec.detokenize(tokenized)


class Pipeline:
    """Lines to records, for one model and one set of options."""

    def __init__(self, model: Model, options: Decoding, resources: Resources, text: TextOptions) -> None:
        self.model, self.options, self.text = model, options, text
        self.encoder = SourceEncoder(model, text.pre_encoded, text.long_lines)
        self.decoder = decoder_for(model, options, resources)
        self.window = options.window(self.decoder.path.max_tokens)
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
        return self.records(sources, self.find(sources))

    def find(self, sources: list[Source]) -> list[Pool]:
        """One pool for each source that has pieces."""
        return self.decoder.find([self.model.source.ids(source.pieces) for source in sources if source.pieces])

    def records(self, sources: list[Source], pools: list[Pool], options: Decoding | None = None) -> list[Record]:
        """Apart from `find`, so that the same pools can be picked from with other options."""
        outputs = iter(self.decoder.pick(pools, options))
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
        finished = {text: finish(self.model.target.codec, self.text, text) for text in set(texts)}
        return [Translation(finished[text], each.score) for text, each in zip(texts, hypotheses, strict=True)]

    def _warn_if_cut_off(self, source: Source, hypotheses: list[Hypothesis]) -> None:
        """Only for a source that could need the room: a short one reaches the limit by repeating itself."""
        limit = self.decoder.rules.length_limit(len(self.model.source.ids(source.pieces)))
        if not self._warned and 2 * len(source.pieces) > limit and any(len(each.tokens) > limit for each in hypotheses):
            self._warned = True
            logger.warning(f"a translation of line {source.line.number} was cut off at {limit} tokens: see --max-len-b")

    def _tokenized(self, source: Source, hypothesis: Hypothesis) -> str:
        model, unk = self.model, self.model.marks.unk
        if self.text.replace_unk is None or unk not in hypothesis.tokens:
            return model.text_of(hypothesis.tokens)
        ids = model.source.ids(source.pieces)
        ((_, recording),) = record(model, [ids], [hypothesis.tokens])
        chosen = copied_heads(hypothesis, ids, recording, self.options.seed)
        weights = copy_heads(recording.weights[-1].transpose(0, 1).contiguous(), chosen).mean(1)  # [T, S]
        words, word_of = model.source.codec.words(source.pieces)
        attended = [words[word_of[piece]] for piece in by_piece(model.source, weights)[:, :-1].argmax(1).tolist()]
        pieces: list[str] = []
        for token, word in zip(hypothesis.tokens, attended, strict=True):
            pieces += [self.text.replace_unk.get(word, word)] if token == unk else model.target.pieces([token])
        return model.target.codec.merge(pieces)
