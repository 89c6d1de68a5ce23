"""Scripts that the default tokeniser gets wrong: those without spaces between words, and Romanian's two spellings."""

import math
import re
from collections.abc import Sequence

_SAMPLE = 1000  # lines
_HAN = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = r"\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f"
_SYLLABIC = {"Chinese": _HAN, "Japanese": _HAN + _KANA, "Yi": r"\ua000-\ua48f"}
_ALPHABETIC = {
    "Thai": r"\u0e00-\u0e7f",
    "Lao": r"\u0e80-\u0eff",
    "Tibetan": r"\u0f00-\u0fff",
    "Burmese": r"\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f",
    "Khmer": r"\u1780-\u17ff",
    "Tai": r"\u1950-\u19df\u1a20-\u1aaf\uaa80-\uaadf",
    "Buginese": r"\u1a00-\u1a1f",
    "Balinese": r"\u1b00-\u1b7f",
    "Javanese": r"\ua980-\ua9df",
}
_SCRIPTS = _SYLLABIC | _ALPHABETIC
_LETTERS_IN_A_WORD = 3  # roughly, without vowel and tone marks
_COMMAS_BELOW = str.maketrans("şţŞŢ", "șțȘȚ")


def script_without_spaces(texts: Sequence[str]) -> str | None:
    """Its name, if much of the text is in one."""
    sample = " ".join(texts[:_SAMPLE])
    counts = {name: sum(map(len, _runs(name, sample))) for name in _SCRIPTS}
    if counts["Japanese"] < 1.1 * counts["Chinese"]:  # next to no kana
        del counts["Japanese"]
    name = max(counts, key=lambda each: counts[each])
    return name if counts[name] > 0.3 * len(sample.strip()) else None


def is_segmented(texts: Sequence[str], script: str) -> bool:
    """Whether spaces have been put between its words."""
    sample = "\n".join(texts[:_SAMPLE])
    return sample.count(" ") * (5 if script in _SYLLABIC else 9) >= len(sample)


def is_chinese(text: str) -> bool:
    return sum(map(len, _runs("Chinese", text))) > len(text) * 0.3


def source_lengths(texts: Sequence[str]) -> list[int]:
    """In words. Without spaces: in characters where each is a syllable, and otherwise in words as estimated."""
    script = script_without_spaces(texts)
    if script is None or is_segmented(texts, script):
        return [len(text.split()) for text in texts]
    if script in _SYLLABIC:
        return [len(text.replace(" ", "")) for text in texts]
    return [math.ceil(sum(map(str.isalnum, text)) / _LETTERS_IN_A_WORD) for text in texts]


def with_commas_below(text: str) -> str:
    """Romanian in its standard letters. Not for Turkish, where the cedilla is right."""
    return text.translate(_COMMAS_BELOW)


def _runs(script: str, text: str) -> list[str]:
    return re.findall(f"[{_SCRIPTS[script]}]+", text)
