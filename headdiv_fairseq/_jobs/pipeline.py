"""Lines of text to records of translations: text, tokens, search, text."""

import logging
import random
from itertools import chain

from .._decoding.algorithm import copy_heads
from .._decoding.decoder import UNFINISHED
from .._decoding.requests import Hypothesis, Run
from .._decoding.rules import TokenRule
from .._decoding.speller import Decoded
from .._errors import HeaddivError
from .._io.lines import Line
from .._loading.model import Model
from .._options.decoding import Decoding
from .._options.running import Resources, TextOptions
from .._selection.translation import Translation
from .._words.noise import control_noise
from .letters import Letters
from .paths import decoder_for
from .recording import by_piece, copied_heads, record
from .records import Record, Source
from .sources import SourceEncoder

logger = logging.getLogger("headdiv_fairseq")


class Pipeline:
    """Sentences to records, for one model and one set of options. Callers give it at most `window` at a time."""

    def __init__(
        self,
        model: Model,
        options: Decoding,
        resources: Resources,
        text: TextOptions,
        added: tuple[TokenRule, ...] = (),
    ) -> None:
        self.model, self.options, self.text = model, options, text
        self.encoder = SourceEncoder(model, text.pre_encoded, text.long_lines)
        self.decoder = decoder_for(model, options, resources, text.detokenizes, added)
        self.window = options.window(self.decoder.path.max_tokens)
        self._warned = False
        self._noise = next((method.value for method in options.methods() if method.name == "noise"), None)
        restores = model.folder.is_hub and self._noise is None and text.replace_unk is None and not text.pre_encoded
        self._letters = Letters(model, self.decoder.path) if restores else None

    def translate(self, lines: list[Line]) -> list[Record]:
        """A sentence that cannot be translated has an error in its source, and costs the others nothing."""
        return [self.record(source, runs) for source, runs in self.find(self.encoder.encode(lines))]

    def find(self, sources: list[Source]) -> list[tuple[Source, list[Run]]]:
        sources = [self._with_room(each) for each in sources]
        found = iter(self.decoder.find([self.model.source.ids(each.pieces) for each in sources if each.pieces]))
        pairs = [(each, next(found) if each.pieces else []) for each in sources]
        if self._letters is not None:
            ids = self.model.source.ids
            self._letters.restore(
                [(self.source_text(each), ids(each.pieces), list(chain(*runs))) for each, runs in pairs]
            )
        return [(each.failed(UNFINISHED) if each.pieces and not runs else each, runs) for each, runs in pairs]

    def record(self, source: Source, runs: list[Run], options: Decoding | None = None) -> Record:
        """Apart from `find`, so that the same runs can be picked from with other options."""
        if not runs:
            return Record(source, [])
        picks = self.decoder.pick(self.source_text(source), runs, options)
        self._warn_if_cut_off(source, [each.hypothesis for each in picks])
        if self._noise is not None:
            words = self._tokenized(source, picks[0].hypothesis).split()
            rng, finish = random.Random(f"{self.options.seed} {source.pieces}"), self.decoder.speller.finish
            texts = [finish(" ".join(control_noise(words, self._noise, rng))) for _ in picks]
            return Record(source, [Translation(text, picks[0].hypothesis.score) for text in texts])
        return Record(source, [Translation(self._text(source, each), each.hypothesis.score) for each in picks])

    def source_text(self, source: Source) -> str:
        return (
            self.model.source.codec.merge(source.pieces) if self.text.pre_encoded or source.status else source.line.text
        )

    def _with_room(self, source: Source) -> Source:
        try:
            if source.pieces:
                self.decoder.rules.check_room(len(self.model.source.ids(source.pieces)))
        except HeaddivError as error:
            return source.failed(str(error))
        return source

    def _text(self, source: Source, pick: Decoded) -> str:
        if self.text.replace_unk is None:
            return pick.text
        return self.decoder.speller.finish(self._tokenized(source, pick.hypothesis))

    def _warn_if_cut_off(self, source: Source, hypotheses: list[Hypothesis]) -> None:
        """Only for a source that could need the room: a short one reaches the limit by repeating itself."""
        limit = self.decoder.rules.length_limit(len(self.model.source.ids(source.pieces)))
        if not self._warned and 2 * len(source.pieces) > limit and any(len(each.tokens) > limit for each in hypotheses):
            self._warned = True
            logger.warning(f"a translation of line {source.line.number} was cut off at {limit} tokens: see --max-len-b")

    def _tokenized(self, source: Source, hypothesis: Hypothesis) -> str:
        model, unk = self.model, self.model.marks.unk
        if self.text.replace_unk is None or unk not in hypothesis.tokens:
            return model.target.codec.merge(model.target.pieces(hypothesis.tokens))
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
