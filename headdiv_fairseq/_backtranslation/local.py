"""Shards on this machine, in several processes."""

import functools
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from .._errors import HeaddivError
from .job import Job
from .progress import Progress
from .shards import Worker

_workers: list[Callable[[], Worker]] = []  # this process's own


def run_in_processes(job: Job, shards: list[int], devices: list[str], threads: int, progress: Progress) -> None:
    """One process for each entry of `devices`."""
    context = multiprocessing.get_context("spawn")  # CUDA and OpenMP do not survive a fork
    unclaimed = context.SimpleQueue()
    for device in devices:
        unclaimed.put(device)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(len(devices), context, _start, (job, unclaimed, threads)) as pool:
        try:
            for future in as_completed([pool.submit(_translate, shard) for shard in shards]):
                progress.shard_done(future.result())
        except BrokenProcessPool:
            raise HeaddivError("a worker was lost, perhaps for lack of memory; the same command resumes") from None
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            raise


def _start(job: Job, unclaimed: Any, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    warnings.simplefilter("ignore")
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # Loaded with the first shard, since an error in here would never reach the parent.
    _workers.append(functools.cache(functools.partial(Worker, job, unclaimed.get(), threads)))


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _translate(shard: int) -> int:
    _workers[0]().translate(shard)
    return shard
