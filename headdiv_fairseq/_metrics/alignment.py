"""Word alignments in Pharaoh format, and the alignment error rate (Och and Ney 2000)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._errors import HeaddivError, require

Link = tuple[int, int]  # source word, target word; counted from 0

_LINK = re.compile(r"(\d{1,9})([-pP?])(\d{1,9})")


@dataclass(frozen=True)
class Alignment:
    sure: set[Link] = field(default_factory=set)
    possible: set[Link] = field(default_factory=set)  # includes the sure links


@dataclass
class ErrorRate:
    """Summed over a corpus before dividing."""

    matched: int = 0
    total: int = 0

    def add(self, links: set[Link], gold: Alignment) -> None:
        self.matched += len(links & gold.sure) + len(links & gold.possible)
        self.total += len(links) + len(gold.sure)

    @property
    def percent(self) -> float:
        return 100 * (1 - self.matched / self.total) if self.total else 0.0


def parse_alignments(
    lines: list[str], lengths: Sequence[tuple[int, int]], base: int | None, name: str, fallback_base: int | None = None
) -> list[Alignment]:
    """lengths: each pair's source and target words. Without a `base`, the links must show it."""
    rows = []
    for number, line in enumerate(lines, 1):
        links = []
        for text in line.split():
            match = _LINK.fullmatch(text)
            if match is None:
                raise HeaddivError(f"{name}: line {number} has {text[:20]!r}, which is not a link such as 3-4 or 3p4")
            links.append((int(match[1]), int(match[3]), match[2] == "-"))
        rows.append(links)
    if base is None:
        base = _shown_base(rows, lengths)
    if base is None:
        base = fallback_base
    if base is None:
        raise HeaddivError(f"{name} does not show whether it counts words from 0 or 1: set --index-base")
    alignments = []
    for number, (links, (sources, targets)) in enumerate(zip(rows, lengths, strict=True), 1):
        alignment = Alignment()
        for source, target, is_sure in links:
            require(
                0 <= source - base < sources and 0 <= target - base < targets,
                f"{name}: line {number} links {source}-{target}, counted from {base}, but the pair has "
                f"{sources} and {targets} words; links go from source to target",
            )
            for kind in (alignment.possible, alignment.sure)[: 1 + is_sure]:
                kind.add((source - base, target - base))
        alignments.append(alignment)
    return alignments


def merge_subwords(
    weights: NDArray[np.float32], target_word_of: list[int], source_word_of: list[int]
) -> NDArray[np.float64]:
    """[..., T, S] to [..., target words, source words]: summed over a source word, averaged over a target word."""
    to_source, to_target = (np.eye(max(each) + 1)[each] for each in (source_word_of, target_word_of))
    return (to_target / np.maximum(to_target.sum(0), 1)).T @ weights @ to_source


def links_from(weights: NDArray[np.float64]) -> set[Link]:
    """Each target word goes to the source word that it weights most. weights: [target words, source words]."""
    return {(int(source), target) for target, source in enumerate(weights.argmax(-1))}


def _shown_base(rows: list[list[tuple[int, int, bool]]], lengths: Sequence[tuple[int, int]]) -> int | None:
    links = [(link, length) for row, length in zip(rows, lengths, strict=True) for link in row]
    if not links or any(0 in link[:2] for link, _ in links):
        return 0
    return 1 if any(link[0] == length[0] or link[1] == length[1] for link, length in links) else None
