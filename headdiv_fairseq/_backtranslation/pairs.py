"""Which synthetic pairs to keep, and what to do to their sources."""

import random
import re
from dataclasses import dataclass

from .._errors import require
from .._language.noise import edunov_noise
from .._language.scripts import CHINESE_OR_JAPANESE

LINE_REASONS = ("blank", "undecodable", "too_long", "length", "repeated")
PAIR_REASONS = ("empty", "length", "ratio", "copy", "duplicate")
FILLER = "<blank>"

_COPY_OVERLAP = 0.5  # Jaccard similarity of the two sides' words, as in Edunov et al. 2018
_WORD = re.compile(rf"[{CHINESE_OR_JAPANESE}]|[^\s{CHINESE_OR_JAPANESE}]+")


def spaced_words(text: str) -> list[str]:
    """Spaces separate words, and each Chinese or Japanese character is one."""
    return _WORD.findall(text)


@dataclass(frozen=True)
class PairRules:
    min_words: int | None = None
    max_words: int | None = None
    max_ratio: float | None = None
    drop_repeated: bool = False
    drop_copies: bool = False
    drop_duplicates: bool = False
    tag: str | None = None
    noise: bool = False

    def __post_init__(self) -> None:
        require(self.max_ratio is None or self.max_ratio >= 1, f"--max-ratio must be 1 or more, not {self.max_ratio}")
        require(not self.max_words or (self.min_words or 0) <= self.max_words, "--min-words is above --max-words")
        require(self.tag is None or self.tag.split() == [self.tag], "--tag must be one word, such as '<BT>'")

    @property
    def markers(self) -> list[str]:
        """The words that these rules add, which a dictionary must keep whole."""
        return [word for word in (self.tag, FILLER if self.noise else None) if word]

    def fits(self, text: str) -> bool:
        count = len(spaced_words(text))
        return (self.min_words or 0) <= count <= (self.max_words or count)

    def fault(self, source: str, target: str, kept: list[str]) -> str | None:
        """Why to drop this pair, if at all. `kept` holds the target's earlier sources."""
        source_words, target_words = spaced_words(source.casefold()), spaced_words(target.casefold())
        shorter, longer = sorted((len(source_words), len(target_words)))
        shared, either = {*source_words} & {*target_words}, {*source_words, *target_words}
        faults = {
            "empty": not source,
            "length": not self.fits(source),
            "ratio": self.max_ratio is not None and longer > self.max_ratio * shorter,
            "copy": self.drop_copies and len(shared) > _COPY_OVERLAP * len(either),
            "duplicate": self.drop_duplicates and source in kept,
        }
        return next((reason for reason, holds in faults.items() if holds), None)

    def decorate(self, source: str, rng: random.Random) -> str:
        if self.noise:
            source = " ".join(edunov_noise(source.split(), FILLER, rng))
        return f"{self.tag} {source}" if self.tag else source
