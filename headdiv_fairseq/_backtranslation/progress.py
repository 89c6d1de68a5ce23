"""Lines a second and time left: a bar at a terminal, and one line a shard in a log."""

import logging
import time
from datetime import timedelta

from .._reports.terminal import progress_bar

logger = logging.getLogger("headdiv_fairseq")


class Progress:
    def __init__(self, sizes: list[int], pending: list[int]) -> None:
        self._sizes, self._began = sizes, time.monotonic()
        self._to_do, self._done = sum(sizes[shard] for shard in pending), 0
        self._in_this_shard = 0
        self._bar = progress_bar("lines", sum(sizes), sum(sizes) - self._to_do)

    def lines_done(self, count: int) -> None:
        """For a worker in this process, which can report before its shard ends."""
        self._in_this_shard += count
        self._bar.update(count)

    def shard_done(self, shard: int) -> None:
        self._bar.update(self._sizes[shard] - self._in_this_shard)
        self._done, self._in_this_shard = self._done + self._sizes[shard], 0
        if self._bar.disable:
            rate = self._done / max(time.monotonic() - self._began, 1e-6)
            left = timedelta(seconds=round((self._to_do - self._done) / rate))
            logger.info(
                f"shard {shard} is done: {self._done:,} of {self._to_do:,} lines, {rate:.1f} lines/s, {left} left"
            )

    def close(self) -> None:
        self._bar.close()
