"""What reaches sbatch, which is a mock here."""

import os
import pickle
import re
from types import SimpleNamespace

import pytest
from support import write

from headdiv_fairseq._backtranslation import slurm

pytest.importorskip("submitit", reason="the slurm extra is not installed")


@pytest.mark.parametrize(("workers", "shards", "tasks"), [(8, 2500, 8), (8, 3, 3), (None, 20, 20)])
def test_the_array_and_its_environment(tmp_path, monkeypatch, workers, shards, tasks):
    script = [f'env > "{tmp_path}/env"', f'cp "$1" "{tmp_path}/script"', "echo Submitted batch job 7"]
    for name, lines in (("sbatch", script), ("srun", []), ("sacct", []), ("scancel", [])):
        write(tmp_path / name, ["#!/bin/sh", *lines]).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for name in ("SLURM_JOB_ID", "SLURM_MEM_PER_CPU", "SLURM_CONF", "SBATCH_ACCOUNT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setattr(slurm, "_wait", lambda *_: [])
    cluster = slurm.Cluster(None, 0, 1, 10, workers, {})
    slurm.run_on_slurm(SimpleNamespace(shards=tmp_path), list(range(shards)), cluster, None)

    assert f"--array=0-{tasks - 1}%" in (tmp_path / "script").read_text()
    passed = set(re.findall(r"^(?:SLURM|SBATCH)_\w+", (tmp_path / "env").read_text(), re.M))
    assert {"SLURM_CONF", "SBATCH_ACCOUNT"} <= passed and not {"SLURM_JOB_ID", "SLURM_MEM_PER_CPU"} & passed
    assert os.environ["SLURM_JOB_ID"] == "1"
    given = [pickle.loads(path.read_bytes()).args[0] for path in tmp_path.glob("slurm/*_submitted.pkl")]
    assert len(given) == tasks and sorted(sum(given, [])) == list(range(shards))
