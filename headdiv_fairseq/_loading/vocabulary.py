"""A model's symbols and their numbers, and fairseq's file of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .._errors import refuse_lfs_pointer, require
from .._formats.lines import read_raw_lines

BOS, PAD, EOS, UNK = range(4)  # in a fairseq dictionary
_SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
_OVERWRITE = " #fairseq:overwrite"


@dataclass(frozen=True)
class Vocabulary:
    symbols: list[str]
    unk: int
    control: frozenset[int]  # marks and tags, which text neither gives nor shows
    counts: list[int] = field(default_factory=list)
    indices: dict[str, int] = field(init=False)  # of a repeated symbol, the last

    def __post_init__(self) -> None:
        object.__setattr__(self, "indices", {symbol: index for index, symbol in enumerate(self.symbols)})

    def __len__(self) -> int:
        return len(self.symbols)

    def with_tags(self, tags: Iterable[str]) -> "Vocabulary":
        """Those that it lacks go at the end."""
        tags = dict.fromkeys(tags)
        symbols = self.symbols + [tag for tag in tags if tag not in self.indices]
        control = self.control | {index for index, symbol in enumerate(symbols) if symbol in tags}
        return Vocabulary(symbols, self.unk, control, self.counts + [1] * (len(symbols) - len(self)))

    def lines(self) -> Iterator[str]:
        """As a fairseq dictionary."""
        seen = set(_SPECIALS)
        for symbol, count in list(zip(self.symbols, self.counts, strict=True))[len(_SPECIALS) :]:
            yield f"{symbol} {count}{_OVERWRITE if symbol in seen else ''}"
            seen.add(symbol)


def read_dictionary(path: str | Path) -> Vocabulary:
    refuse_lfs_pointer(path)
    symbols, counts, seen = list(_SPECIALS), [1] * len(_SPECIALS), set(_SPECIALS)
    for number, line in read_raw_lines(path):
        entry = line.removesuffix(_OVERWRITE)
        symbol, space, count = entry.rpartition(" " if " " in entry else "\t")
        fault = f"{path} is not a fairseq dictionary: line {number}"
        require(
            space and len(count) < 20 and count.removeprefix("-").isdecimal(), f"{fault} is not a symbol and its count"
        )
        require(symbol not in seen or entry != line, f"{fault} repeats {symbol} without{_OVERWRITE}")
        symbols.append(symbol)
        counts.append(int(count))
        seen.add(symbol)
    return Vocabulary(symbols, UNK, frozenset((BOS, PAD, EOS)), counts)
