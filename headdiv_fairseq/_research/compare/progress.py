"""Runs done: a bar at a terminal, and one line a run in a log."""

import logging
import time
from datetime import timedelta

from ..._reports.terminal import progress_bar

logger = logging.getLogger("headdiv_fairseq")


class Progress:
    def __init__(self, total: int, pending: int) -> None:
        done = f", of which {total - pending} are stored" if pending < total else ""
        logger.info(f"{total} runs to score{done}")
        self._total, self._done, self._began = total, 0, time.monotonic()
        self._bar = progress_bar("runs", total)

    def run_done(self, name: str) -> None:
        self._done += 1
        self._bar.set_postfix_str(name)
        self._bar.update()
        if self._bar.disable:
            spent = timedelta(seconds=round(time.monotonic() - self._began))
            logger.info(f"run {self._done} of {self._total} is done after {spent}: {name}")

    def close(self) -> None:
        self._bar.close()
