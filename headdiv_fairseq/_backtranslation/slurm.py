"""Shards as a Slurm job array, through submitit."""

import io
import logging
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass
from typing import Any

from .._errors import HeaddivError, first_line, require
from .._runs.signals import Stopped
from .job import Job
from .progress import Progress
from .shards import Worker

logger = logging.getLogger("headdiv_fairseq")

_LARGEST_ARRAY = 1000  # Slurm's default limit; beyond it, a task takes several shards
_MOST_TIMEOUTS = 20
_POLL_SECONDS = (2, 30)  # at first, and at most
# How to reach the cluster and whom to charge, as against what describes the job that we may be running in.
_SITE_SETTING = re.compile(r"SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)|SBATCH_(ACCOUNT|PARTITION|QOS|RESERVATION)")


@dataclass(frozen=True)
class Cluster:
    partition: str | None
    gpus: int
    cpus: int
    minutes: int
    parallel_jobs: int | None
    extra: dict[str, str]

    def check(self) -> None:
        try:
            import submitit  # noqa: F401
        except ImportError:
            raise HeaddivError("--slurm needs submitit: run pip install submitit") from None
        require(shutil.which("sbatch"), "--slurm needs Slurm's sbatch command, which is not on the PATH")


@dataclass(frozen=True)
class _Task:
    job: Job
    device: str
    threads: int

    def __call__(self, shards: list[int]) -> None:
        worker = Worker(self.job, self.device, self.threads)
        for shard in shards:
            worker.translate(shard)

    def checkpoint(self, shards: list[int]) -> Any:
        """submitit calls this to requeue a task that is pre-empted or out of time. Finished shards are kept."""
        import submitit

        return submitit.helpers.DelayedSubmission(self, shards)


def run_on_slurm(job: Job, shards: list[int], cluster: Cluster, progress: Progress) -> None:
    import submitit

    logs = job.shards / "slurm"
    count = min(len(shards), cluster.parallel_jobs or _LARGEST_ARRAY, _LARGEST_ARRAY)
    # A task with many shards may run out of time once for each, and still be getting on.
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MOST_TIMEOUTS + len(shards) // count)
    wanted = {"partition": cluster.partition, "gpus_per_node": cluster.gpus, "array_parallelism": cluster.parallel_jobs}
    executor.update_parameters(
        job_name="headdiv",
        time=cluster.minutes,
        cpus_per_task=cluster.cpus,
        additional_parameters={"requeue": True, **cluster.extra},
        **{name: value for name, value in wanted.items() if value},
    )
    task = _Task(job, "cuda" if cluster.gpus else "cpu", cluster.cpus)
    try:
        with _outside_any_job(), redirect_stderr(io.StringIO()):  # submitit prints what its error says too
            tasks = executor.map_array(task, [shards[first::count] for first in range(count)])
    except submitit.core.utils.FailedJobError as error:
        raise HeaddivError(f"Slurm refused the job: {first_line(error)}") from error
    array = tasks[0].job_id.split("_")[0]
    logger.info(f"submitted Slurm job {array}, with {count} tasks")
    try:
        missing = _wait(job, array, shards, progress)
    except KeyboardInterrupt as stop:
        if not (isinstance(stop, Stopped) and stop.number == signal.SIGHUP):  # a lost connection is no wish to cancel
            subprocess.run(["scancel", array], check=False)
        raise
    require(
        not missing,
        f"Slurm job {array} ended with {len(missing)} shards unfinished (see {logs}); the same command resumes",
    )


@contextmanager
def _outside_any_job() -> Iterator[None]:
    import submitit

    kept = {name: value for name, value in os.environ.items() if _SITE_SETTING.fullmatch(name)}
    with submitit.helpers.clean_env():
        os.environ.update(kept)
        yield


def _wait(job: Job, array: str, missing: list[int], progress: Progress) -> list[int]:
    pause, queued = _POLL_SECONDS[0], True
    while missing and queued:
        time.sleep(pause)
        pause = min(pause + 1, _POLL_SECONDS[1])
        queued = _is_queued(array)
        done = {shard for shard in missing if job.shard_output(shard).exists()}
        for shard in sorted(done):
            progress.shard_done(shard)
        missing = [shard for shard in missing if shard not in done]
    return missing


def _is_queued(array: str) -> bool:
    """submitit asks Slurm's accounting, which a cluster may lack, and would then wait for ever on a cancelled job."""
    answer = subprocess.run(["squeue", "--noheader", "--jobs", array], capture_output=True, text=True, check=False)
    if answer.returncode:
        return "Invalid job id" not in answer.stderr  # a busy controller is not an ended job
    return bool(answer.stdout.strip())
