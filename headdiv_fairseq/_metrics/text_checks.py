"""Warnings about text that would be scored without complaint, and wrongly."""

import logging
import re
from collections.abc import Callable, Sequence
from statistics import fmean

from .._language.pieces import CONTINUES, WORD_START
from .scripts import is_segmented, script_without_spaces

logger = logging.getLogger("headdiv_fairseq")

_SPLIT_AT_SPACES = ("13a", "intl", "none")
_ADVICE = {"Chinese": "zh", "Japanese": "ja-mecab or char"}
_LOOSE_PUNCTUATION = re.compile(r" [.,](?: |$)")  # French puts a space before the other marks
_ROMANIAN_T = re.compile("[\u0163\u021b]")  # with a cedilla or a comma below; Turkish has neither
_RECORD = re.compile(r'\{\s*"[^"]*"\s*:|\d+ \|\|\| ')
_SEPARATOR = re.compile("[,;|]")
_MOSES_ESCAPE = re.compile(r"&(?:apos|quot|amp|lt|gt|#91|#93|#124);| @[-,.]@ ")


def warn_about_text(name: str, texts: Sequence[str], tokenize: str) -> None:
    """Subword marks, records in place of sentences, and a script that this tokeniser cannot split."""
    if _share(_RECORD.match, texts or [""]) > 0.5:
        logger.warning(f"{name} holds JSON or n-best records, which are scored as words here: it needs plain sentences")
    marked = sum(CONTINUES + " " in text or WORD_START in text for text in texts)
    if marked > len(texts) // 50:
        logger.warning(f"{name} still has subword marks (@@ or \u2581): merge them, as fairseq's --remove-bpe does")
    if tokenize in ("13a", "intl") and _share(_ROMANIAN_T.search, texts or [""]) > 0.1:
        logger.warning(f"{name} is Romanian, whose \u0219 and \u021b are also spelt with cedillas: pass --tokenize ro")
    script = script_without_spaces(texts)
    if script is None or (tokenize == "none" and is_segmented(texts, script)):
        return
    if tokenize in _SPLIT_AT_SPACES or (tokenize == "zh" and script != "Chinese"):
        logger.warning(
            f"{name} is {script}, which the {tokenize} tokeniser does not split into words: "
            f"pass --tokenize {_ADVICE.get(script, 'char')}"
        )


def warn_about_mismatch(
    name: str, outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]], ignore_case: bool
) -> None:
    """Outputs (a list for each sentence) that are not prepared as the references (a list for each) are."""
    ours, theirs = ([text for each in side for text in each if text] for side in (outputs, references))
    if not ours or not theirs:
        return
    for (one, texts), (other, others) in (
        ((name, ours), ("the reference", theirs)),
        (("the reference", theirs), (name, ours)),
    ):
        if _share(_MOSES_ESCAPE.search, texts) > 0.01 + 5 * _share(_MOSES_ESCAPE.search, others):
            logger.warning(
                f"{one} has a tokeniser's escapes, such as &apos;, and {other} has not, which lowers the scores: "
                "detokenise it, as `sacremoses detokenize` does"
            )
        elif _share(_LOOSE_PUNCTUATION.search, texts) > 0.2 + 2 * _share(_LOOSE_PUNCTUATION.search, others):
            logger.warning(
                f"{one} is tokenised and {other} is not, which can lower the scores: "
                "detokenise it, as `sacremoses detokenize` does"
            )
        if not ignore_case and _is_lower_cased(texts) and _share(_has_capital, others) > 0.3:
            logger.warning(f"{one} is in lower case and {other} is not, which lowers the scores: pass --ignore-case")
    ratio = fmean(map(len, theirs)) / fmean(map(len, ours))
    if ratio > 1.7 and all(_SEPARATOR.search(text) for text in theirs):
        logger.warning(
            f"the references are {ratio:.1f} times as long as the lines of {name}: "
            "if a line holds several, separate them with tabs"
        )
    unmatched = sum(any(texts) and not any(known) for texts, *known in zip(outputs, *references, strict=True))
    if unmatched:
        logger.warning(f"{unmatched} of {len(outputs)} sentences have no reference, and count only towards diversity")


def _share(holds: Callable[[str], object], texts: Sequence[str]) -> float:
    return sum(bool(holds(text)) for text in texts) / len(texts)


def _has_capital(text: str) -> bool:
    return text != text.lower()


def _is_lower_cased(texts: Sequence[str]) -> bool:
    """A script without capitals is not."""
    return _share(_has_capital, texts) < 0.05 and _share(str.islower, texts) > 0.3
