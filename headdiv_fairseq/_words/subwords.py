"""Text to a model's pieces and back: casing, Moses tokenising and subwords."""

import io
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from .._errors import HeaddivError, first_line, refuse_lfs_pointer, require

WORD_START = "\u2581"  # sentencepiece's mark
CONTINUES = "@@"  # subword-nmt's and fastBPE's mark
END_MARK = "</s>"
UNKNOWN = "<unk>"
_CACHED_WORDS = 100_000
_BYTE_RUN = re.compile(r"(?:<0x[0-9A-F]{2}>)+")

Segmenter = Callable[[str], list[str]]


def uses_word_starts(symbols: Collection[str]) -> bool:
    return sum(symbol.startswith(WORD_START) for symbol in symbols) > len(symbols) // 20


def uses_continuations(symbols: Collection[str]) -> bool:
    return sum(symbol.endswith(CONTINUES) for symbol in symbols) > len(symbols) // 20


def merge_pieces(pieces: Sequence[str], word_starts: bool | None = None) -> str:
    """Undo either kind of subwords; by default, the kind that the pieces show."""
    joined = "".join(pieces)
    if word_starts or (word_starts is None and WORD_START in joined):
        text = _BYTE_RUN.sub(lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace"), joined)
        return " ".join(text.replace(WORD_START, " ").split())
    return "".join(piece[:-2] if _continues(piece) else piece + " " for piece in pieces).strip()


def word_numbers(pieces: Sequence[str], word_starts: bool) -> list[int]:
    """The word that each piece belongs to, counted from 0."""
    numbers: list[int] = []
    for index, piece in enumerate(pieces):
        if index == 0:
            numbers.append(0)
        else:
            starts_word = piece.startswith(WORD_START) if word_starts else not _continues(pieces[index - 1])
            numbers.append(numbers[-1] + starts_word)
    return numbers


def load_segmenter(path: Path) -> Segmenter:
    """A sentencepiece model, or subword-nmt or fastBPE codes: the content says which."""
    content = path.read_bytes()
    refuse_lfs_pointer(path)
    if content.startswith(b"\n") and b"<unk>" in content[:400] and b"\x15" in content[:400]:
        import sentencepiece

        try:
            processor = sentencepiece.SentencePieceProcessor(model_proto=content)
        except RuntimeError as error:
            raise HeaddivError(f"{path} is a damaged sentencepiece model ({first_line(error)})") from error
        return lambda text: list(processor.encode(text, out_type=str))
    return _bpe_segmenter(path, content)


class Codec:
    """One side of a model: raw text to pieces, and pieces to raw text."""

    def __init__(
        self, symbols: Collection[str], segment: Segmenter | None, language: str, moses: bool, lowercase: bool
    ) -> None:
        self.segment, self.lowercase = segment, lowercase
        self.word_starts = uses_word_starts(symbols)
        self._moses = _Moses(language, symbols) if moses else None

    def tokenize(self, text: str) -> str:
        text = text.lower() if self.lowercase else text
        return self._moses.tokenize(text) if self._moses else text

    def split(self, tokenized: str) -> list[str]:
        words = tokenized.split()
        return self.segment(" ".join(words)) if self.segment else words

    def encode(self, text: str) -> list[str]:
        return self.split(self.tokenize(text))

    def merge(self, pieces: Sequence[str]) -> str:
        return merge_pieces(pieces, self.word_starts)

    def detokenize(self, tokenized: str) -> str:
        return self._moses.detokenize(tokenized) if self._moses else tokenized

    def words(self, pieces: Sequence[str]) -> tuple[list[str], list[int]]:
        """The words that the pieces make, and each piece's word."""
        numbers = word_numbers(pieces, self.word_starts)
        groups: list[list[str]] = [[] for _ in range(numbers[-1] + 1 if numbers else 0)]
        for piece, number in zip(pieces, numbers, strict=True):
            groups[number].append(piece)
        return [self.merge(group) for group in groups], numbers


class _Moses:
    """The dictionary shows which of Moses's options the training text had."""

    def __init__(self, language: str, symbols: Collection[str]) -> None:
        import sacremoses

        self._normalizer = sacremoses.MosesPunctNormalizer(language)
        self._tokenizer = sacremoses.MosesTokenizer(language)
        self._detokenizer = sacremoses.MosesDetokenizer(language)
        self._escape = any(re.search("&(apos|quot|amp)", symbol) for symbol in symbols)
        self._split_dashes = any(symbol.lstrip(WORD_START) == "@-@" for symbol in symbols)

    def tokenize(self, text: str) -> str:
        text = self._normalizer.normalize(text)
        return " ".join(self._tokenizer.tokenize(text, aggressive_dash_splits=self._split_dashes, escape=self._escape))

    def detokenize(self, text: str) -> str:
        return str(self._detokenizer.detokenize(text.split()))


def _continues(piece: str) -> bool:
    return piece.endswith(CONTINUES) and piece != CONTINUES


def _bpe_segmenter(path: Path, content: bytes) -> Segmenter:
    from subword_nmt.apply_bpe import BPE

    text = content.decode("utf-8-sig", errors="replace")
    rows = [line.rstrip("\r").split(" ") for line in text.split("\n") if line.strip()]
    header = [rows.pop(0)] if rows and rows[0][0] == "#version:" else []
    widths = {len(row) for row in rows}
    require(widths in ({2}, {3}), f"{path} is not a sentencepiece model, or subword-nmt or fastBPE codes")
    if widths == {3}:  # fastBPE adds a count to subword-nmt's version 0.2, and has no header
        header = [["#version:", "0.2"]]
    bpe = BPE(io.StringIO("\n".join(" ".join(row[:2]) for row in header + rows)))

    def segment(line: str) -> list[str]:
        if len(bpe.cache) > _CACHED_WORDS:
            bpe.cache.clear()
        return list(bpe.segment_tokens(line.split()))

    return segment
