"""What a user knows about the words of a corpus: links, tags and marked pairs."""

import re
from dataclasses import dataclass, field

from .._errors import HeaddivError, require
from .alignment import Alignment

_PAIR = re.compile(r"(\d{1,9})\s+([st])(\d{1,9})\s+s(\d{1,9})(?:\s+(right|wrong))?(?:\s+(\S.*))?")


@dataclass(frozen=True)
class WordPair:
    """A target or source word, and the source word whose attention from it is wanted. Counted from 0."""

    sentence: int
    from_target: bool
    word: int
    source_word: int
    is_right: bool | None
    group: str


@dataclass(frozen=True)
class Annotations:
    gold: list[Alignment] | None = None
    aligners: dict[str, list[Alignment]] = field(default_factory=dict)
    tags: dict[str, list[list[str]]] = field(default_factory=dict)  # by side: "source" or "target"
    pairs: list[WordPair] = field(default_factory=list)


def parse_tags(lines: list[str], lengths: list[int], name: str) -> list[list[str]]:
    tags = [line.split() for line in lines]
    for number, (row, length) in enumerate(zip(tags, lengths, strict=True), 1):
        require(len(row) == length, f"{name}: line {number} has {len(row)} tags for {length} words")
    return tags


def parse_pairs(lines: list[str], lengths: list[tuple[int, int]], base: int, name: str) -> list[WordPair]:
    pairs = []
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        match = _PAIR.fullmatch(line)
        if match is None:
            raise HeaddivError(
                f"{name}: line {number} is not LINE tWORD|sWORD sWORD [right|wrong] [GROUP], as in: 7 t3 s0 right"
            )
        is_right = None if match[5] is None else match[5] == "right"
        pair = WordPair(
            int(match[1]) - 1, match[2] == "t", int(match[3]) - base, int(match[4]) - base, is_right, match[6] or "all"
        )
        require(0 <= pair.sentence < len(lengths), f"{name}: line {number} names line {match[1]} of {len(lengths)}")
        sources, targets = lengths[pair.sentence]
        require(
            0 <= pair.word < (targets if pair.from_target else sources) and 0 <= pair.source_word < sources,
            f"{name}: line {number} names a word beyond that pair's {sources} and {targets} words, counted from {base}",
        )
        require(targets, f"{name}: line {number} names line {match[1]}, which has no reference")
        pairs.append(pair)
    return pairs
