"""A back-translation from start to finish, or from where it stopped."""

import logging
import shutil
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from ..._decoding.threads import MAX_LANES, host_threads
from ..._errors import require
from ..._io import workdir
from ..._io.output import write_json
from ..._loading.devices import resolve_device
from ..._loading.model import Model
from ..._options.decoding import Decoding
from .corpus import Parallel, assemble
from .job import FORMAT_VERSION, Job
from .local import run_in_processes
from .progress import Progress
from .shards import Worker, split_input
from .slurm import Cluster, run_on_slurm

logger = logging.getLogger("headdiv_fairseq")


@dataclass(frozen=True)
class Backtranslation:
    job: Job
    model: Model  # on the CPU
    input: Path
    encoding: str | None
    real: Parallel | None
    upsample: int

    def start(self) -> dict[str, Any]:
        """Returns the manifest. Refuses a folder that was started with anything else."""
        job = self.job
        settings = {
            **self.model.fingerprint(),
            "input_sha256": workdir.hash_files([self.input]),
            "parallel_sha256": self.real and workdir.hash_files([self.real.source, self.real.target]),
            **asdict(job.options),
            **asdict(job.rules),
            **{name: getattr(job.resources, name) for name in ("general", "precision")},
            **{name: getattr(job, name) for name in ("pre_encoded", "shard_size")},
            "encoding": self.encoding,
            "upsample": self.upsample,
        }
        with workdir.locked(job.out / ".start", "", wait=True):
            return workdir.start_or_resume(job.manifest, FORMAT_VERSION, settings, Decoding.defaults())

    def is_complete(self, manifest: dict[str, Any]) -> bool:
        return "counts" in manifest and all(path.exists() for path in self.job.corpus)

    def split(self) -> list[int]:
        # Jobs that each run one shard may all start at once, and only the first should split.
        with workdir.locked(self.job.out / ".start", "", wait=True):
            return split_input(self.job, self.input, self.encoding)

    def run_shard(self, shard: int) -> None:
        sizes = self.split()
        require(0 <= shard < len(sizes), f"--shard must be from 0 to {len(sizes) - 1} for this input, not {shard}")
        with closing(Progress(sizes, [shard])) as progress:
            self._run_here([shard], 1, progress)

    def run(self, manifest: dict[str, Any], workers: int | None, cluster: Cluster | None) -> dict[str, Any]:
        job = self.job
        if not self.is_complete(manifest):
            sizes = self.split()
            pending = [shard for shard in range(len(sizes)) if not job.shard_output(shard).exists()]
            if len(pending) < len(sizes):
                logger.info(f"resuming: {len(sizes) - len(pending)} of {len(sizes)} shards are done")
            with closing(Progress(sizes, pending)) as progress:
                if pending and cluster is not None:
                    run_on_slurm(job, pending, cluster, progress)
                elif pending:
                    self._run_here(pending, workers, progress)
            manifest = {**manifest, "counts": assemble(job, len(sizes), self.real, self.upsample)}
            write_json(job.manifest, manifest)
        shutil.rmtree(job.shards, ignore_errors=True)
        return manifest

    def _run_here(self, shards: list[int], workers: int | None, progress: Progress) -> None:
        job, cores = self.job, self.job.resources.threads or host_threads()
        device = resolve_device(job.resources)
        if device.type == "cuda":
            devices = (
                [str(device)] if device.index is not None else [f"cuda:{n}" for n in range(torch.cuda.device_count())]
            )
        else:
            # The tuned path fills the cores with threads; fairseq's own searches need processes.
            is_tuned = not (job.resources.general or self.model.weights.uncovered)
            devices = ["cpu"] * (-(-cores // MAX_LANES) if is_tuned else cores)
        count = min(workers or len(devices), len(shards))
        threads = max(1, cores // count)
        if count > 1:
            run_in_processes(job, shards, [devices[index % len(devices)] for index in range(count)], threads, progress)
            return
        worker = Worker(job, devices[0], threads, self.model if device.type == "cpu" else None)
        for shard in shards:
            worker.translate(shard, progress.lines_done)
            progress.shard_done(shard)
        worker.pipeline.decoder.closing_line()()
