"""The scripts that put no spaces between words, as ranges for a character class."""

_HAN = r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = r"\u3041-\u30ff\u31f0-\u31ff\uff66-\uff9f"
SYLLABIC = {"Chinese": _HAN, "Japanese": _HAN + _KANA, "Yi": r"\ua000-\ua48f"}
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
SCRIPTS = SYLLABIC | _ALPHABETIC

WIDE_PUNCTUATION = r"\u3000-\u3040\uff00-\uffef"  # with the full-width Latin letters
CHINESE_OR_JAPANESE = SCRIPTS["Japanese"]
UNSPACED = "".join(each for name, each in SCRIPTS.items() if name != "Chinese") + WIDE_PUNCTUATION
