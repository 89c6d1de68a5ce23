"""Read a subword model: sentencepiece's, or subword-nmt's or fastBPE's codes. The content says which."""

import copy
import io
from collections.abc import Collection
from pathlib import Path

from .._errors import HeaddivError, first_line, refuse_lfs_pointer, require
from .._formats.lines import read_raw_lines
from .._language.pieces import CONTINUES, WORD_START
from .subwords import Segmenter

_CACHED_WORDS = 100_000
_PROBED_WORDS = 300
_LONGEST_WORD = 2000  # characters; merging takes more than linear time in a word


def load_segmenter(path: Path, known: Collection[str] = ()) -> Segmenter:
    """known: the dictionary's symbols."""
    refuse_lfs_pointer(path)
    content = path.read_bytes()
    if not (content.startswith(b"\n") and b"<unk>" in content[:400] and b"\x15" in content[:400]):
        return _from_codes(path, known)
    import sentencepiece

    try:
        processor = sentencepiece.SentencePieceProcessor(model_proto=content)
    except RuntimeError as error:
        raise HeaddivError(f"{path} is a damaged sentencepiece model ({first_line(error)})") from error
    return Segmenter(lambda text: list(processor.encode(text, out_type=str)), word_starts=True)


def fits_dictionary(segmenter: Segmenter, symbols: list[str]) -> bool:
    """A dictionary's whole words came out of its own subword model, which therefore leaves most of them whole."""
    if segmenter.word_starts:
        whole = [symbol for symbol in symbols if symbol.startswith(WORD_START)]
    else:
        whole = [symbol for symbol in symbols if not symbol.endswith(CONTINUES)]
    words = [word for word in whole if len(word) > 4 and word.lstrip(WORD_START).isalpha()][:_PROBED_WORDS]
    kept = sum(segmenter.split(word.lstrip(WORD_START)) == [word] for word in words)
    return len(words) < _PROBED_WORDS // 10 or 2 * kept >= len(words)


def _from_codes(path: Path, known: Collection[str]) -> Segmenter:
    from subword_nmt.apply_bpe import BPE

    rows = [line.strip(" ").split(" ") for _, line in read_raw_lines(path)]
    header = [rows.pop(0)] if rows and rows[0][0] == "#version:" else []
    widths = {len(row) for row in rows}
    is_codes = widths in ({2}, {3}) and all(map(all, rows)) and all(row[1:] in (["0.1"], ["0.2"]) for row in header)
    require(is_codes, f"{path} is not a sentencepiece model, or subword-nmt or fastBPE codes")
    if widths == {3}:  # fastBPE adds a count to subword-nmt's version 0.2, and has no header
        header = [["#version:", "0.2"]]
    whole = BPE(io.StringIO("\n".join(" ".join(row[:2]) for row in header + rows)))
    filtered = copy.copy(whole)  # undoes the merges that the dictionary lacks, as --vocabulary does
    filtered.vocab, filtered.cache = known, {}

    def split_word(word: str) -> list[str]:
        if len(word) > _LONGEST_WORD:
            parts = (split_word(word[start : start + _LONGEST_WORD]) for start in range(0, len(word), _LONGEST_WORD))
            *inner, last = (piece for part in parts for piece in part)
            return [piece.removesuffix(CONTINUES) + CONTINUES for piece in inner] + [last]
        pieces: list[str] = whole.segment_tokens([word])
        if known and not all(piece in known for piece in pieces):
            smaller: list[str] = filtered.segment_tokens([word])
            return smaller if all(piece in known for piece in smaller) else pieces
        return pieces

    def split(line: str) -> list[str]:
        if len(whole.cache) > _CACHED_WORDS:
            whole.cache.clear()
            filtered.cache.clear()
        return [piece for word in line.split() for piece in split_word(word)]

    return Segmenter(split, word_starts=False)
