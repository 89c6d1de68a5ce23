"""Join finished shards, and any real pairs, into the corpus."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

from .._errors import require
from .._formats.lines import read_versions, stream_text
from .._formats.parallel import require_equal_counts
from .._language.pieces import merge_pieces
from .._runs.output import whole_file
from .job import Job, read_rows
from .pairs import LINE_REASONS, PAIR_REASONS


@dataclass(frozen=True)
class Parallel:
    """Two files that match line for line, apart from blank lines at their ends."""

    source: str | Path
    target: str | Path
    encoding: str | None
    pre_encoded: bool
    is_test_set: bool = False  # small, and its one XML file may hold both sides

    def check(self) -> None:
        sizes = [_sizes(lines) for lines in self._sides()]
        if min(whole for whole, _ in sizes) < max(filled for _, filled in sizes):
            require_equal_counts([(self.source, sizes[0][1]), (self.target, sizes[1][1])])
        for path, (_, filled) in zip((self.source, self.target), sizes, strict=True):
            require(filled, f"{path} is empty")

    def __iter__(self) -> Iterator[tuple[str, str]]:
        blanks = 0
        for pair in zip(*self._sides(), strict=False):
            if not any(pair):
                blanks += 1
                continue
            yield from repeat(("", ""), blanks)
            blanks = 0
            yield (merge_pieces(pair[0].split()), merge_pieces(pair[1].split())) if self.pre_encoded else pair

    def _sides(self) -> tuple[Iterable[str], Iterable[str]]:
        sources = stream_text(self.source, self.encoding)
        if self.is_test_set:
            return sources, read_versions(self.target, "reference", self.encoding)[0]
        return sources, stream_text(self.target, self.encoding)


def _sizes(lines: Iterable[str]) -> tuple[int, int]:
    """With and without the blank lines at the end."""
    whole = filled = 0
    for whole, line in enumerate(lines, 1):
        filled = whole if line else filled
    return whole, filled


def assemble(job: Job, shards: int, real: Parallel | None, upsample: int) -> dict[str, Any]:
    """Synthetic pairs in input order, and then the real ones. Returns the manifest's counts."""
    lines_dropped, pairs_dropped = dict.fromkeys(LINE_REASONS, 0), dict.fromkeys(PAIR_REASONS, 0)
    read = synthetic = real_pairs = 0
    with ExitStack() as stack:
        *files, dropped = (stack.enter_context(whole_file(path)) for path in (*job.corpus, job.dropped))

        def write(*pair: object) -> None:
            for file, text in zip(files, pair, strict=True):
                file.write(f"{text}\n")

        for shard in range(shards):
            for number, target, reason, sources, faults in read_rows(job.shard_output(shard)):
                read, synthetic = read + 1, synthetic + len(sources)
                if reason:
                    lines_dropped[reason] += 1
                    dropped.write(f"{number}\tline\t{reason}\n")
                for fault in faults:
                    pairs_dropped[fault] += 1
                    dropped.write(f"{number}\tpair\t{fault}\n")
                for source in sources:
                    write(source, target, number)
        for _ in range(upsample):
            for number, pair in enumerate(real or (), 1):
                real_pairs += 1
                write(*pair, f"real:{number}")
        for file in (*files, dropped):
            file.flush()  # a full disk must show before the first of these files appears
    translated = read - sum(lines_dropped.values())
    return {
        "lines": {"read": read, "dropped": lines_dropped, "translated": translated},
        "pairs": {
            "generated": synthetic + sum(pairs_dropped.values()),
            "dropped": pairs_dropped,
            "real": real_pairs,
            "written": synthetic + real_pairs,
        },
    }
