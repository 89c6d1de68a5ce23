"""Lines of text to records of translations: text, tokens, search, text."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from .._decoding.algorithm import copy_heads
from .._decoding.decoder import UNFINISHED
from .._decoding.requests import Hypothesis, Run
from .._decoding.rules import TokenRule
from .._errors import HeaddivError, require
from .._formats.lines import Line
from .._language.glossary import lacking
from .._language.noise import control_noise
from .._loading.model import Model
from .._loading.speller import Decoded
from .._options.decoding import Decoding
from .._options.running import Resources, TextOptions
from .._selection.choice import consult
from .._selection.confidence import assess
from .._selection.pool import Pool, Sentence
from .._selection.translation import Doubt, Translation, rewritten
from .engine.attention import by_piece, copied_heads, record
from .engine.encoding import SourceEncoder
from .engine.letters import Letters
from .engine.paths import decoder_for
from .engine.splicing import Splicer
from .engine.term_steering import Steered, TermSteering
from .judges import load_judges
from .lexicon import Lexicon
from .records import Record, Source

logger = logging.getLogger("headdiv_fairseq")

_ENOUGH_OBEYING = 2  # candidates for each output

Searched = tuple[Source, Pool[Decoded] | None]  # None if there is nothing to choose from


class Pipeline:
    """Sentences to records, for one model and one set of options. Callers give it at most `window` at a time."""

    def __init__(
        self,
        model: Model,
        options: Decoding,
        resources: Resources,
        text: TextOptions,
        added: tuple[TokenRule, ...] = (),
        lexicon: Lexicon | None = None,
    ) -> None:
        self.model, self.options, self.text = model, options, text
        self.encoder = SourceEncoder(model, text.pre_encoded, text.long_lines)
        self.decoder = decoder_for(model, options, resources, text.detokenizes, added)
        self.window = options.window(self.decoder.path.max_tokens)
        self._warned = False
        self._noise = next((method.value for method in options.methods() if method.name == "noise"), None)
        restores = model.folder.is_hub and self._noise is None and text.replace_unk is None and not text.pre_encoded
        self._letters = Letters(model, self.decoder.path) if restores else None
        self._judges = load_judges(options.judge, resources, model.known_languages)
        self.lexicon = lexicon or Lexicon()
        for flag, is_used in (("--pre-encoded", text.pre_encoded), ("--method noise", self._noise is not None)):
            require(not (lexicon and is_used), f"--glossary and --ban cannot be combined with {flag}")
        self._steering, self._splicer = (
            TermSteering(model, self.decoder, self.lexicon, self._letters),
            Splicer(model, self.decoder),
        )

    def translate(self, lines: list[Line]) -> list[Record]:
        """A sentence that cannot be translated has an error in its source, and costs the others nothing."""
        return self.records(self.find(self.encoder.encode(lines)))

    def find(self, sources: list[Source], asked: Sequence[Sentence] | None = None) -> list[Searched]:
        """asked: for each source, what more is asked of its translations."""
        sources = [self._with_room(each) for each in sources]
        sentences = [
            replace(more, text=self._source_text(each), languages=self.model.known_languages)
            for each, more in zip(sources, asked or [Sentence("")] * len(sources), strict=True)
        ]
        sentences = list(map(self.lexicon.demanding, sentences))
        plain = {
            index: Steered(sentences[index].text, self.model.source.ids(each.pieces))
            for index, each in enumerate(sources)
            if each.pieces
        }
        found = dict(zip(plain, self._search(list(plain.values())), strict=True))
        pools = {index: self.decoder.pool(sentences[index], runs) for index, runs in found.items() if runs}
        consult(self._judges, list(pools.values()), self.options)
        return [
            (each.failed(UNFINISHED) if each.pieces and index not in pools else each, pools.get(index))
            for index, each in enumerate(sources)
        ]

    def records(self, found: list[Searched], options: Decoding | None = None) -> list[Record]:
        """Apart from `find`, so that the same pools can be picked from with other options."""
        if options and options != self.options:
            consult(self._judges, [pool for _, pool in found if pool], options)
        return [Record(source, self._translations(source, pool, options) if pool else []) for source, pool in found]

    def _search(self, sources: list[Steered]) -> list[list[Run]]:
        sources = self._steering.steer(sources) if self.lexicon else sources
        found = self._steering.find(sources)
        every = [(source, list(chain(*runs))) for source, runs in zip(sources, found, strict=True)]
        if self._letters is not None:
            self._letters.restore([(source.text, source.ids, own) for source, own in every])
        wanted = [(source, *self._by_obedience(source, own)) for source, own in every if source.terms]
        # A pool that has enough candidates with every term can pass over the rest.
        enough = _ENOUGH_OBEYING * self.options.outputs if self.options.is_pooled else math.inf
        self._splicer.mend([(source, failing) for source, obeying, failing in wanted if len(obeying) < enough])
        for source, obeying, failing in () if self.options.is_pooled else wanted:
            self._splicer.replace_unmended(source, failing, list(obeying.values()))
        return found

    def _by_obedience(self, source: Steered, own: list[Hypothesis]) -> tuple[dict[str, Hypothesis], list[Hypothesis]]:
        """Those that have every term, by their text, and the others."""
        texts = [self.decoder.speller.text(each.tokens, each.letters) for each in own]
        obeying = {
            text: each for text, each in dict(zip(texts, own, strict=True)).items() if not lacking(source.terms, text)
        }
        return obeying, [each for each, text in zip(own, texts, strict=True) if text not in obeying]

    def _translations(self, source: Source, pool: Pool[Decoded], options: Decoding | None) -> list[Translation]:
        picks = self.decoder.pick(pool, options)
        self._warn_if_cut_off(source, [each.hypothesis for each in picks])
        finish = self.decoder.speller.finish
        if self._noise is not None:
            words = self._tokenized(source, picks[0].hypothesis).split()
            rng = random.Random(f"{self.options.seed} {source.pieces}")
            return [
                Translation(finish(" ".join(control_noise(words, self._noise, rng))), picks[0].hypothesis.score)
                for _ in picks
            ]
        assessed = (
            assess(pool, picks)
            if self.options.has_doubts
            else [(None, _broken_terms(pool, each.text)) for each in picks]
        )
        found = [
            Translation(each.text, each.hypothesis.score, (), *trust)
            for each, trust in zip(picks, assessed, strict=True)
        ]
        if self.text.replace_unk is None:
            return found
        return [
            rewritten(each, finish(self._tokenized(source, pick.hypothesis)))
            for each, pick in zip(found, picks, strict=True)
        ]

    def _source_text(self, source: Source) -> str:
        is_whole = not (self.text.pre_encoded or source.status)
        return source.line.text if is_whole else self.model.source.codec.merge(source.pieces)

    def _with_room(self, source: Source) -> Source:
        try:
            if source.pieces:
                self.decoder.rules.check_room(len(self.model.source.ids(source.pieces)))
        except HeaddivError as error:
            return source.failed(str(error))
        return source

    def _warn_if_cut_off(self, source: Source, hypotheses: list[Hypothesis]) -> None:
        """Only for a source that could need the room: a short one reaches the limit by repeating itself."""
        limit = self.decoder.rules.length_limit(len(self.model.source.ids(source.pieces)))
        if not self._warned and 2 * len(source.pieces) > limit and any(len(each.tokens) > limit for each in hypotheses):
            self._warned = True
            logger.warning(f"a translation of line {source.line.number} was cut off at {limit} tokens: see --max-len-b")

    def _tokenized(self, source: Source, hypothesis: Hypothesis) -> str:
        model, unk = self.model, self.model.special_tokens.unk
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


def _broken_terms(pool: Pool[Decoded], text: str) -> tuple[Doubt, ...]:
    """The one doubt that is never left unsaid."""
    return tuple(doubt for demand in pool.source.demands for doubt in demand(text) if doubt.kind == "term")
