"""Source sentences as a model's tokens, within its length limit, and a watch on unknown tokens."""

import logging

from ..._formats.lines import Line
from ..._language.pieces import CONTINUES, WORD_START
from ..._loading.model import Model
from ..records import Source

logger = logging.getLogger("headdiv_fairseq")

_CHARACTERS_PER_PIECE = 40  # far above any real piece: text beyond it is cut before it is tokenised
_UNKNOWN_SHARE = 0.05
_ENOUGH_UNKNOWN = 2


class SourceEncoder:
    def __init__(self, model: Model, pre_encoded: bool = False, long_lines: str = "refuse") -> None:
        self.model, self.pre_encoded, self.long_lines = model, pre_encoded, long_lines
        self._warned = False
        for warning in () if pre_encoded else model.warnings:
            logger.warning(warning)
        if model.moses_is_inferred and not pre_encoded:
            logger.info("the model's dictionary shows Moses tokenising, so that is applied (--no-moses turns it off)")

    def encode(self, lines: list[Line]) -> list[Source]:
        sources = [self._encode(line) for line in lines]
        if not self._warned:
            self._watch_unknown(sources)
        return sources

    def encode_all(self, lines: list[Line]) -> list[Source]:
        """For a job that needs every line."""
        return [each.checked() for each in self.encode(lines)]

    def _encode(self, line: Line) -> Source:
        limit = self.model.max_source_pieces
        text = line.text[: limit * _CHARACTERS_PER_PIECE]
        pieces = text.split() if self.pre_encoded else self.model.source.codec.encode(text)
        if len(pieces) <= limit and text == line.text and line.fault is None:
            return Source(line, pieces)
        if self.long_lines == "refuse":
            advice = (
                "split it into sentences (headdiv translate has --split-sentences, and --long-lines truncate or skip)"
            )
            return Source(
                line,
                [],
                error=f"line {line.number} is longer than the model's limit of {limit} subword tokens; {advice}",
            )
        return (
            Source(line, pieces[:limit], "truncated") if self.long_lines == "truncate" else Source(line, [], "skipped")
        )

    def _watch_unknown(self, sources: list[Source]) -> None:
        known = self.model.source.vocabulary.indices
        pieces = [piece for source in sources for piece in source.pieces]
        unknown = [piece for piece in pieces if piece not in known]
        if len(unknown) >= _ENOUGH_UNKNOWN and len(unknown) > _UNKNOWN_SHARE * len(pieces):
            self._warned = True
            cause = self._likely_cause(unknown, " ".join(source.line.text[:1000] for source in sources[:100]))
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
