"""How alike each two candidates are: [hypotheses, references], with 1 for the most alike."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._errors import HeaddivError, first_line, require
from .._metrics.scripts import script_without_spaces
from .ngrams import Matrix, NGrams

OwnMetric = Callable[[list[str], list[str]], Any]

_CHRF_ORDERS, _CHRF_BETA = 6, 2


def ngram_f1(matches: Matrix, sizes: Matrix) -> Matrix:
    return np.asarray((2 * matches / np.maximum(sizes[:, :, None] + sizes[:, None], 1)).mean(0))


def chrf(texts: Sequence[str]) -> Matrix:
    """sacreBLEU's sentence chrF, over 100. fastchrf rounds to float32, and is slower on a whole pool."""
    matches, sizes = NGrams(["".join(text.split()) for text in texts], _CHRF_ORDERS).matches
    orders = (sizes > 0).sum(0)  # [n]
    precision = (matches / np.maximum(sizes, 1)[:, :, None]).sum(0) / np.minimum.outer(orders, orders).clip(min=1)
    recall, factor = precision.T, _CHRF_BETA**2
    return np.asarray((1 + factor) * precision * recall / np.maximum(factor * precision + recall, 1e-300))


def bleu(texts: Sequence[str]) -> Matrix:
    """sacreBLEU's sentence BLEU, over 100, with its tokeniser for the script."""
    script = script_without_spaces(texts)
    split = _words("13a" if script is None else "zh" if script == "Chinese" else "char")
    matches, sizes = NGrams(list(map(split, texts))).matches
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=0))
    own = sizes[:, :, None]  # [orders, n, 1], of the hypothesis
    log_precision = (np.log(smoothed / np.maximum(own, 1)) * (own > 0)).sum(0) / (own > 0).sum(0).clip(min=1)
    log_brevity = np.minimum(0, 1 - sizes[0] / np.maximum(own[0], 1))
    return np.exp(log_precision + log_brevity) * (matches[0] > 0)


OF_TEXTS = {"chrf": chrf, "bleu": bleu}


def own_metric(metric: OwnMetric, texts: Sequence[str]) -> Matrix:
    """A user's, on any scale: merit and the weight of diversity need the same one as ours."""
    matrix, shape = as_numbers(metric(list(texts), list(texts)), "metric"), (len(texts), len(texts))
    require(matrix.shape == shape, f"metric must return a row for each hypothesis: shape {shape}, not {matrix.shape}")
    return np.asarray(matrix / (np.abs(matrix).max() or 1))


def as_numbers(given: Any, name: str) -> Matrix:
    """What a user's function returned: lists, an array, or a tensor on any device."""
    try:
        numbers = np.array(given.tolist() if hasattr(given, "tolist") else given, float)
    except (TypeError, ValueError) as error:
        raise HeaddivError(f"{name} must return numbers ({first_line(error)})") from None
    require(np.isfinite(numbers).all(), f"{name} returned a value that is not a finite number")
    return numbers


@functools.cache
def _words(tokenize: str) -> Callable[[str], list[str]]:
    from .._metrics.bleu import SentenceBleu

    return SentenceBleu(tokenize).words
