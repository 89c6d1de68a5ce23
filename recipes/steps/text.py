"""From raw/ to tok/ (words) to sub/ (subwords), and from outputs back to plain text."""

import functools
import io
import logging
import random
import re
import shutil
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from headdiv_fairseq._errors import HeaddivError, first_line, require
from headdiv_fairseq._formats.lines import read_lines, stream_text
from headdiv_fairseq._loading.segmenters import load_segmenter
from headdiv_fairseq._metrics.bleu import SentenceBleu
from headdiv_fairseq._metrics.measures import is_chinese
from headdiv_fairseq._runs.output import read_versioned_json, whole_file, write_json, write_lines

from .corpora import Layout

logger = logging.getLogger("headdiv_fairseq")

_LONGEST_TRAINED = 250  # words; a model's positions must hold their subwords
_MODELS_OWN = "the model's own"
_SENTENCEPIECE_LINES = 10_000_000


def references(folder: Path, name: str, language: str) -> list[list[str]]:
    return [read_lines(path) for path in sorted(folder.glob(f"{name}.{language}*"))]


def tokenize(
    folder: Path,
    source: str,
    target: str,
    tokenizer: str,
    lowercase: bool,
    max_words: int | None,
    max_pairs: int | None,
) -> None:
    """Only training pairs are ever dropped."""
    raw, out = folder / "raw", folder / "tok"
    for path in sorted(raw.glob("[!.]*")):
        if not path.name.startswith("train."):
            write_lines(out / path.name, _tokenized(path, tokenizer, lowercase))
    if (raw / f"train.{source}").exists():
        total = sum(1 for _ in stream_text(raw / f"train.{source}"))
        stride = -(-total // max_pairs) if max_pairs and total else 1
        sides = (_tokenized(raw / f"train.{language}", tokenizer, lowercase, stride) for language in (source, target))
        limit = max_words or _LONGEST_TRAINED
        kept = (pair for pair in zip(*sides, strict=True) if all(0 < len(text.split()) <= limit for text in pair))
        Layout(out, source, target).write_pairs("train", kept)  # type: ignore[arg-type]
        count = sum(1 for _ in stream_text(out / f"train.{source}"))
        require(count, f"{raw} has no usable training pairs")
        logger.info(f"kept {count:,} of {total:,} training pairs")
    write_json(folder / "text.json", {"format_version": 1, "tokenizer": tokenizer, "lowercase": lowercase})


def sample(folder: Path, source: str, target: str, sentences: int | None) -> None:
    """The test set for a model that reads plain text: all of it, or the same random part each time."""
    sides = [read_lines(folder / f"raw/test.{language}") for language in (source, target)]
    total = len(sides[0])
    require((sentences or 0) <= total, f"--sentences {sentences}: the test set has {total}")
    chosen = sorted(random.Random(1).sample(range(total), sentences or total))
    for language, lines in zip((source, target), sides, strict=True):
        write_lines(folder / f"tok/test.{language}", (lines[index] for index in chosen))
    write_lines(folder / "tok/lines", (str(index + 1) for index in chosen))
    write_json(folder / "text.json", {"format_version": 1, "tokenizer": _MODELS_OWN, "lowercase": False})


def _tokenized(path: Path, tokenizer: str, lowercase: bool, stride: int = 1) -> Iterator[str]:
    split = _splitter(path) if tokenizer != "none" else str
    for line in islice(stream_text(path), 0, None, stride):
        words = " ".join(split(line).split())
        yield words.lower() if lowercase else words


def _splitter(path: Path) -> Callable[[str], str]:
    sample = " ".join(islice(stream_text(path), 1000))
    if not is_chinese(sample):
        return moses_splitter(path.name.split(".")[1])
    if sample.count(" ") > len(sample) / 4:  # segmented already
        return str
    try:
        import jieba
    except ImportError:
        raise HeaddivError("segmenting Chinese needs jieba: run pip install jieba") from None
    return lambda line: " ".join(jieba.cut(line))


def moses_splitter(language: str) -> Callable[[str], str]:
    import sacremoses

    language = _moses_language(language)
    normalizer, moses = sacremoses.MosesPunctNormalizer(language), sacremoses.MosesTokenizer(language)
    return functools.lru_cache(100_000)(
        lambda line: moses.tokenize(normalizer.normalize(line), escape=False, return_str=True)
    )


def _moses_language(language: str) -> str:
    return language if len(language) == 2 else "en"


class Variant(NamedTuple):
    title: str
    bleu: SentenceBleu
    prepare: Callable[[str], str]  # an output, as the references are
    references: list[list[str]]


class Scoring:
    """How a corpus's outputs are scored: as the model writes them, and as standard sacreBLEU does."""

    def __init__(self, folder: Path, language: str) -> None:
        import sacremoses

        settings = read_versioned_json(folder / "text.json", 1)
        self.folder, self.language, self.lowercase = folder, language, settings["lowercase"]
        self.is_pretrained = settings["tokenizer"] == _MODELS_OWN
        self.own_tokenizer = "13a" if settings["tokenizer"] == "none" else "none"
        self.standard_tokenizer = language if language in ("zh", "ro") else "13a"
        self._moses = sacremoses.MosesDetokenizer(_moses_language(language))

    def detokenize(self, text: str) -> str:
        is_plain = self.own_tokenizer == "13a" or self.language == "zh"
        return text if is_plain else str(self._moses.detokenize(text.split(), unescape=False))

    def other_variant(self, name: str) -> Variant:
        """The BLEU that the model's own text does not give: on Moses tokens for a pretrained model, else standard."""
        if not self.is_pretrained:
            bleu = SentenceBleu(self.standard_tokenizer, self.lowercase)
            return Variant("sacreBLEU", bleu, self.detokenize, references(self.folder / "raw", name, self.language))
        split, spelling = moses_splitter(self.language), SentenceBleu(self.standard_tokenizer).spelling
        known = [list(map(split, each)) for each in references(self.folder / "tok", name, self.language)]
        return Variant("Tokenised", SentenceBleu("none"), lambda text: split(spelling(text)), known)


def subwords(folder: Path, source: str, target: str, kind: str, size: int, joint: bool) -> None:
    """Writes sub/model.LANGUAGE, and each file of tok/ in subwords."""
    tok, out = folder / "tok", folder / "sub"
    learn = _learn_sentencepiece if kind == "sentencepiece" else _learn_merges
    for languages in [(source, target)] if joint else [(source,), (target,)]:
        with whole_file(out / f"model.{languages[0]}", binary=True) as stream:
            stream.write(learn(chain.from_iterable(stream_text(tok / f"train.{each}") for each in languages), size))
    if joint:
        shutil.copyfile(out / f"model.{source}", out / f"model.{target}")
    for language in (source, target):
        segment = load_segmenter(out / f"model.{language}").split
        for path in tok.glob(f"[!.]*.{language}"):
            write_lines(out / path.name, (" ".join(segment(line)) for line in stream_text(path)))


def _learn_merges(lines: Iterator[str], size: int) -> bytes:
    from subword_nmt.learn_bpe import learn_bpe

    codes = io.StringIO()
    learn_bpe(lines, codes, size)
    return codes.getvalue().encode()


def _learn_sentencepiece(lines: Iterator[str], size: int) -> bytes:
    import sentencepiece

    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            character_coverage=1.0,
            input_sentence_size=_SENTENCEPIECE_LINES,
            minloglevel=2,
        )
    except RuntimeError as error:
        reason = re.sub(r".*\] ", "", first_line(error))
        raise HeaddivError(f"sentencepiece cannot learn --vocabulary {size}: {reason}") from error
    return model.getvalue()
