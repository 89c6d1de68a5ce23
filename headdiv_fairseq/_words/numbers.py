"""Whether two wordings state the same numbers."""

import re
import unicodedata
from collections import Counter

from .sentences import plain_language

_NUMBER = re.compile(r"(?:(?<![^\s(])-)?\d+(?:[.,:/]\d+)*")
_GROUPED_IN_ENGLISH = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_SMALL = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen "
    "nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
# "One" is more often a pronoun than a number.
_ENGLISH = {
    **{word: str(value) for value, word in enumerate(_SMALL.split(), 2)},
    **{word: str(10 * value) for value, word in enumerate(_TENS.split(), 3)},
    **{word: str(1000**power) for power, word in enumerate(("thousand", "million", "billion", "trillion"), 1)},
}


def numbers_in(text: str, language: str | None) -> Counter[str]:
    """As they are written, since 1.500 is not 1,500. English also has its number words and grouped digits read."""
    found = _NUMBER.findall(unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/"))
    if language is None or plain_language(language) != "en":
        return Counter(found)
    digits = [each.replace(",", "") if _GROUPED_IN_ENGLISH.fullmatch(each) else each for each in found]
    return Counter([*digits, *(_ENGLISH[word] for word in re.findall(r"[a-z]+", text.lower()) if word in _ENGLISH)])
