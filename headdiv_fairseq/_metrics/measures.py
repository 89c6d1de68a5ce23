"""Every measure of quality and diversity for one system's outputs."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import CHRF

from .._io.nbest import NBest
from .._words.subwords import CONTINUES, WORD_START, merge_pieces
from .bleu import Counts, SentenceBleu, Statistics, deq, paired_p_value

logger = logging.getLogger("headdiv_fairseq")

_HAN = re.compile(r"[\u3400-\u9fff]")
_LENGTH_STEPS = (5, 10, 15, 20, 30, 40, 50, 60)
_BOOTSTRAP_SEED = 12345
_MOST_OUTPUTS_FOR_ORDER = 10

References = Sequence[Sequence[str]]  # one list for each reference file


def measure(nbest: NBest, references: References, statistics: Statistics) -> dict[str, Any]:
    """A figure that the inputs do not define is None."""
    bleu, outputs = statistics.bleu, nbest.outputs
    words = [[bleu.words(text) for text in each] for each in outputs]
    scores: dict[str, Any] = {"sentences": len(outputs), "m": nbest.m, "rfb": statistics.rfb, "pwb": statistics.pwb}
    scores |= dict.fromkeys(("chrf", "oracle_bleu", "length_ratio", "reference_coverage"))
    if statistics.against_references is not None:
        counts = statistics.against_references
        chrf = CHRF(lowercase=bleu.lowercase, references=references)
        columns = list(zip(*outputs, strict=True))[: counts.shape[1]]
        scores["chrf"] = float(np.mean([chrf.corpus_score(column, None).score for column in columns]))
        scores["oracle_bleu"] = bleu.corpus(sum(max(each, key=bleu.sentence) for each in counts))
        scores["length_ratio"] = float(counts[:, :, 0].sum() / max(counts[:, :, 1].sum(), 1))
        scores["reference_coverage"] = _reference_coverage(bleu, outputs, references)
    scores["distinct"] = {str(order): _distinct(words, order) for order in range(1, 5)}
    scores["duplicates"] = 1 - sum(len(set(each)) for each in outputs) / (len(outputs) * nbest.m)
    scores["word_order_change"] = _word_order_change(words)
    scores["pwb_by_source_length"] = _pwb_by_length(bleu, statistics.between_outputs, nbest.sources)
    scores["signature"] = str(bleu.get_signature())
    return scores


def score(
    nbest: NBest, references: References, baseline: NBest | None, tokenize: str, lowercase: bool
) -> dict[str, Any]:
    """`measure`, with 95% bootstrap intervals and the comparison with a beam-search baseline."""
    bleu = SentenceBleu(tokenize, lowercase, max(1, len(references)))
    statistics = Statistics.of(bleu, nbest.outputs, references)
    scores = measure(nbest, references, statistics)
    resampled = statistics.resampled(_BOOTSTRAP_SEED)
    scores["intervals"] = {name: np.percentile(each, [2.5, 97.5]).tolist() for name, each in resampled.items()}
    if baseline is not None:
        base = Statistics.of(bleu, baseline.outputs, references, top_only=True)
        scores["baseline"] = {"rfb": base.rfb, "pwb": base.pwb}
        scores["deq"] = deq(scores["rfb"], scores["pwb"], base.rfb, base.pwb)
        scores["p_values"] = {
            name: paired_p_value(scores[name] - scores["baseline"][name], resampled[name], each)
            for name, each in base.resampled(_BOOTSTRAP_SEED).items()
            if name in resampled
        }
    return scores


def warn_about_text(name: str, texts: Sequence[str], tokenize: str) -> None:
    """Text that would be scored without complaint, and wrongly."""
    marked = sum(CONTINUES + " " in text or WORD_START in text for text in texts)
    if marked > len(texts) // 50:
        logger.warning(f"{name} still has subword marks (@@ or \u2581): merge them, as fairseq's --remove-bpe does")
    if tokenize == "13a" and is_chinese(" ".join(texts[:1000])):
        logger.warning(f"{name} is Chinese, which the default tokeniser does not split: pass --tokenize zh")


def is_chinese(text: str) -> bool:
    return len(_HAN.findall(text)) > len(text) * 0.3


def _reference_coverage(bleu: SentenceBleu, outputs: list[list[str]], references: References) -> float:
    """The mean number of references that are the nearest one to some output (Shen et al. 2019)."""
    if len(references) == 1:
        return 1.0
    covered = []
    for texts, known in zip(outputs, zip(*references, strict=True), strict=True):
        similarity = [[bleu.sentence(row) for row in bleu.statistics(texts, [each])] for each in known]
        covered.append(len(set(np.argmax(similarity, axis=0))))
    return float(np.mean(covered))


def _distinct(words: list[list[list[str]]], order: int) -> float | None:
    """Distinct n-grams over all n-grams, counted within each sentence's outputs."""
    distinct = total = 0
    for outputs in words:
        grams = [tuple(each[start : start + order]) for each in outputs for start in range(len(each) - order + 1)]
        distinct, total = distinct + len(set(grams)), total + len(grams)
    return distinct / total if total else None


def _word_order_change(words: list[list[list[str]]]) -> float | None:
    """Kendall's distance: the share of word pairs that two outputs both have, but in opposite orders.

    A word that either output repeats is left out, since its match would be a guess.
    """
    swapped = total = 0
    for outputs in words:
        places = []
        for each in outputs[:_MOST_OUTPUTS_FOR_ORDER]:
            counts = Counter(each)
            places.append({word: index for index, word in enumerate(each) if counts[word] == 1})
        for first, second in itertools.combinations(places, 2):
            order = [second[word] for word in first if word in second]
            swapped += sum(left > right for left, right in itertools.combinations(order, 2))
            total += len(order) * (len(order) - 1) // 2
    return swapped / total if total else None


def _pwb_by_length(bleu: SentenceBleu, pairs: Counts | None, sources: list[str] | None) -> list[dict[str, Any]] | None:
    if pairs is None or sources is None:
        return None
    texts = [merge_pieces(source.split()) for source in sources]
    # Chinese that has not been segmented is measured in characters.
    in_characters = is_chinese(joined := " ".join(texts[:1000])) and joined.count(" ") < len(joined) / 5
    lengths = np.array([len(text.replace(" ", "")) if in_characters else len(text.split()) for text in texts])
    buckets = []
    for low, high in itertools.pairwise((0, *_LENGTH_STEPS, max(int(lengths.max()), _LENGTH_STEPS[-1]))):
        inside = (lengths > low) & (lengths <= high)
        if inside.any():
            pwb = bleu.corpus(pairs[inside, 0].sum(0))
            buckets.append({"from": low + 1, "to": high, "sentences": int(inside.sum()), "pwb": pwb})
    return buckets
