"""The stage that gives a sentence its subwords, within the model's limit, and watches for unknown ones."""

import logging

from ..._errors import require
from ..._language.pieces import CONTINUES, WORD_START
from ..._loading.model import Model
from ..._options.running import TextOptions
from ..segment import Segment, Stage
from ..splitting import LONGEST_SENTENCE

logger = logging.getLogger("headdiv_fairseq")

CHARACTERS_PER_PIECE = 40  # far above any real piece: text beyond it is cut before it is tokenised
_UNKNOWN_SHARE = 0.05
_ENOUGH_UNKNOWN = 2


class Encoding(Stage):
    def __init__(self, model: Model, options: TextOptions) -> None:
        self.model, self.pre_encoded, self._long_lines = model, options.pre_encoded, options.long_lines
        self._warned = False
        for warning in () if self.pre_encoded else model.warnings:
            logger.warning(warning)
        if model.folder.settings.moses and not self.pre_encoded:
            model.require_direction("Moses tokenising")
        if model.moses_is_inferred and not self.pre_encoded:
            logger.info("the model's dictionary shows Moses tokenising, so that is applied (--no-moses turns it off)")

    def prepare(self, segments: list[Segment]) -> None:
        for each in segments:
            self._encode(each)
        if not self._warned:
            self._watch_unknown(segments)

    def pieces(self, text: str) -> list[str]:
        """At least one more than the model takes, of a text that is too long."""
        text = text[: self.model.max_source_pieces * CHARACTERS_PER_PIECE]
        return text.split() if self.pre_encoded else self.model.source.codec.encode(text)

    def one_sentence(self, text: str, purpose: str) -> list[str]:
        """Its pieces, for a job that has no flags about long lines."""
        pieces, limit = self.pieces(text), self.model.max_source_pieces
        fits = len(pieces) <= limit and len(text) <= limit * CHARACTERS_PER_PIECE
        require(fits, f"the sentence is longer than the model's limit of {limit} subword tokens")
        require(pieces, f"the sentence to {purpose} is empty")
        return pieces

    def fits(self, text: str) -> bool:
        """Whether the model can be trusted with it as one sentence."""
        limit = min(self.model.max_source_pieces, LONGEST_SENTENCE)
        return len(text.encode()) < limit or (len(text) <= 20 * limit and len(self.pieces(text)) <= limit)

    def _encode(self, segment: Segment) -> None:
        limit, pieces = self.model.max_source_pieces, self.pieces(segment.text)
        if len(pieces) > limit or len(segment.text) > limit * CHARACTERS_PER_PIECE or segment.status:
            segment.status = {"truncate": "truncated", "skip": "skipped"}.get(self._long_lines)
            if not segment.status:
                segment.error = (
                    f"{segment.place} is longer than the model's limit of {limit} subword tokens; "
                    "split it into sentences, or in translate pass --long-lines truncate or skip"
                )
        segment.pieces = pieces[:limit] if segment.is_live else []
        if segment.is_live and (self.pre_encoded or segment.status):
            segment.text = self.model.source.codec.merge(segment.pieces)

    def _watch_unknown(self, sources: list[Segment]) -> None:
        known = self.model.source.vocabulary.indices
        pieces = [piece for source in sources for piece in source.pieces]
        unknown = [piece for piece in pieces if piece not in known]
        if len(unknown) >= _ENOUGH_UNKNOWN and len(unknown) > _UNKNOWN_SHARE * len(pieces):
            self._warned = True
            cause = self._likely_cause(unknown, " ".join(source.text[:1000] for source in sources[:100]))
            logger.warning(f"{len(unknown) / len(pieces):.0%} of the input's tokens are unknown to the model: {cause}")

    def _likely_cause(self, unknown: list[str], text: str) -> str:
        side = self.model.source
        if self.pre_encoded:
            return "with --pre-encoded, the text must already be in the model's own subwords"
        if CONTINUES + " " in text or WORD_START in text:
            return "the text is already in subwords, so pass --pre-encoded"
        if self.model.folder.is_hub:
            return f"its vocabulary lacks {' '.join(list(dict.fromkeys(unknown))[:5])[:60]}"
        if side.lacks_subword_model:
            return "the model uses subwords but no subword model was found, so name it with --subwords"
        symbols = side.vocabulary.symbols
        is_lower_cased = sum(symbol != symbol.lower() for symbol in symbols) <= len(symbols) // 200
        if is_lower_cased and any(piece != piece.lower() for piece in unknown):
            return "the model knows only lower-cased text, so pass --lowercase (and --moses if it was tokenised)"
        language = self.model.folder.settings.source_lang
        return f"check that the text is in the model's language ({language}) and whether it needs --moses or --subwords"
