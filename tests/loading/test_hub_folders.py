"""`backtranslate` and `compare` with models in the hub's format."""

import json
import pickle
import shlex
import shutil

import pytest
from hub_models import TEXTS, make_hub_model
from support import headdiv, write

from headdiv_fairseq._backtranslation.shards import Worker
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._research.compare.report import Report

FLAGS = ("--source-lang", "de", "--target-lang", "ja", "--max-len-b", 6, "-m", 2)
COMMIT = "1" * 40


@pytest.fixture(scope="module")
def nllb(tmp_path_factory):
    return make_hub_model(tmp_path_factory.mktemp("nllb"), "nllb")


@pytest.fixture
def cached(nllb, tmp_path, monkeypatch):
    """Makes a commit the newest of `ours/tiny`, in an offline cache of the hub."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def publish(commit):
        root = tmp_path / "cache/models--ours--tiny"
        shutil.copytree(nllb, root / "snapshots" / commit)
        (root / "refs").mkdir(exist_ok=True)
        (root / "refs/main").write_text(commit)

    return publish


@pytest.fixture(params=["backtranslate", "compare"])
def command(request, tmp_path, monkeypatch):
    monkeypatch.setattr(
        Report, "_illustrations", lambda *_: dict.fromkeys(("figure4", "figure4_chrf", "figure5", "examples"), "")
    )  # slow
    text = write(tmp_path / "text", TEXTS)
    own = {
        "backtranslate": ("--input", text, "--variety", 0.3),
        "compare": ("--source", text, "--ref", text, "--methods", "variety=0.3", "--seeds", 1),
    }
    return lambda *flags: headdiv(request.param, *own[request.param], *FLAGS, "--out", tmp_path / "out", *flags)


def settings(out):
    (path,) = (each for each in (out / "manifest.json", out / "settings.json") if each.exists())
    return json.loads(path.read_text())["settings"]


def test_a_folder_gives_translates_outputs_and_is_hashed(command, nllb, tmp_path):
    model, out = shutil.copytree(nllb, tmp_path / "model"), tmp_path / "out"
    assert command("--model", model).status == 0
    (outputs,) = [*out.glob("train.jpn_Jpan"), *out.glob("runs/test/variety=0.3.seed1.txt")]
    expected = headdiv(
        "translate", tmp_path / "text", "--model", model, *FLAGS, "--fill", "--precision", settings(out)["precision"]
    ).lines
    assert sorted(read_lines(outputs)) == sorted(expected) and settings(out)["languages"] == ["deu_Latn", "jpn_Jpan"]
    assert command("--model", model, "--source-lang", "deu_Latn").status == 0
    command("--model", model, "--target-lang", "en").refused("different languages")
    command("--model", model, "--prompt", "the").refused("different prompt")
    with open(model / "config.json", "a") as config:
        config.write("\n")
    command("--model", model).refused("different model")


def test_a_name_is_recorded_with_its_commit(command, cached, tmp_path):
    cached(COMMIT)
    done = command("--model", "ours/tiny")
    assert done.status == 0, done.err
    assert settings(tmp_path / "out").items() >= {"model": "ours/tiny", "revision": COMMIT}.items()
    cached("2" * 40)
    command("--model", "ours/tiny").refused("different revision", COMMIT)
    assert command("--model", "ours/tiny", "--revision", COMMIT).status == 0
    for table in tmp_path.glob("out/table.json"):
        assert COMMIT in shlex.split(json.loads(table.read_text())["systems"][1]["command"])


@pytest.mark.parametrize("flags", [("--moses",), ("--lowercase",), ("--subwords", "none"), ("--general",)])
def test_senseless_flags_are_refused_by_name(command, nllb, tmp_path, flags):
    command("--model", nllb, *flags).refused(flags[0])
    assert not (tmp_path / "out").exists()


def test_a_worker_loads_the_model_as_the_job_did(nllb, tmp_path, monkeypatch):
    def in_this_process(job, shards, devices, threads, progress):
        worker = Worker(pickle.loads(pickle.dumps(job)), devices[0], threads)
        for shard in shards:
            worker.translate(shard)

    monkeypatch.setattr("headdiv_fairseq._backtranslation.run.run_in_processes", in_this_process)
    command = ("backtranslate", "--model", nllb, *FLAGS, "--input", write(tmp_path / "text", TEXTS), "--shard-size", 2)
    for workers in (1, 2):
        assert headdiv(*command, "--workers", workers, "--out", tmp_path / str(workers)).status == 0
    assert read_lines(tmp_path / "1/train.jpn_Jpan") == read_lines(tmp_path / "2/train.jpn_Jpan")
    headdiv(*command, "--out", tmp_path / "1", "--binarize", nllb).refused("--binarize needs a fairseq model")
