"""Join finished shards, and any real pairs, into the corpus."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._io.lines import require_equal_counts, stream_text
from ..._io.output import whole_file
from ..._words.pairs import LINE_REASONS, PAIR_REASONS
from ..._words.subwords import merge_pieces
from .job import Job, read_rows


@dataclass(frozen=True)
class Parallel:
    """Two files that match line for line."""

    source: Path
    target: Path
    encoding: str | None
    pre_encoded: bool

    def check(self) -> None:
        paths = (self.source, self.target)
        require_equal_counts([(path, sum(1 for _ in stream_text(path, self.encoding))) for path in paths])

    def __iter__(self) -> Iterator[tuple[str, str]]:
        for source, target in zip(
            *(stream_text(path, self.encoding) for path in (self.source, self.target)), strict=True
        ):
            yield (merge_pieces(source.split()), merge_pieces(target.split())) if self.pre_encoded else (source, target)


def assemble(job: Job, shards: int, real: Parallel | None, upsample: int) -> dict[str, Any]:
    """Synthetic pairs in input order, and then the real ones. Returns the manifest's counts."""
    lines_dropped, pairs_dropped = dict.fromkeys(LINE_REASONS, 0), dict.fromkeys(PAIR_REASONS, 0)
    read = synthetic = real_pairs = 0
    with ExitStack() as stack:
        *files, dropped = (stack.enter_context(whole_file(path)) for path in (*job.corpus, job.out / "dropped.tsv"))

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
            "generated": translated * job.options.outputs,
            "dropped": pairs_dropped,
            "real": real_pairs,
            "written": synthetic + real_pairs,
        },
    }
