"""Scripts that the default tokeniser gets wrong: those without spaces between words, and Romanian's two spellings."""

import math
import re
from collections.abc import Sequence

from .._language.scripts import SCRIPTS, SYLLABIC

_SAMPLE = 1000  # lines
_LETTERS_IN_A_WORD = 3  # roughly, without vowel and tone marks
_COMMAS_BELOW = str.maketrans("şţŞŢ", "șțȘȚ")


def script_without_spaces(texts: Sequence[str]) -> str | None:
    """Its name, if much of the text is in one."""
    sample = " ".join(texts[:_SAMPLE])
    counts = {name: sum(map(len, _runs(name, sample))) for name in SCRIPTS}
    if counts["Japanese"] < 1.1 * counts["Chinese"]:  # next to no kana
        del counts["Japanese"]
    name = max(counts, key=lambda each: counts[each])
    return name if counts[name] > 0.3 * len(sample.strip()) else None


def is_segmented(texts: Sequence[str], script: str) -> bool:
    """Whether spaces have been put between its words."""
    sample = "\n".join(texts[:_SAMPLE])
    return sample.count(" ") * (5 if script in SYLLABIC else 9) >= len(sample)


def is_chinese(text: str) -> bool:
    return sum(map(len, _runs("Chinese", text))) > len(text) * 0.3


def source_lengths(texts: Sequence[str]) -> list[int]:
    """In words. Without spaces: in characters where each is a syllable, and otherwise in words as estimated."""
    script = script_without_spaces(texts)
    if script is None or is_segmented(texts, script):
        return [len(text.split()) for text in texts]
    if script in SYLLABIC:
        return [len(text.replace(" ", "")) for text in texts]
    return [math.ceil(sum(map(str.isalnum, text)) / _LETTERS_IN_A_WORD) for text in texts]


def with_commas_below(text: str) -> str:
    """Romanian in its standard letters. Not for Turkish, where the cedilla is right."""
    return text.translate(_COMMAS_BELOW)


def _runs(script: str, text: str) -> list[str]:
    return re.findall(f"[{SCRIPTS[script]}]+", text)
