import json
import os
import random
import re
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
from support import ENVIRONMENT, HEADDIV, TINY, WORDS, headdiv, make_model, piped, run, sentences, write

from headdiv_fairseq._backtranslation.binarize import Binarizer
from headdiv_fairseq._backtranslation.pairs import PairRules
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._language.noise import control_noise, edunov_noise


@pytest.fixture
def command(tiny, tmp_path):
    """The tiny model goes from de to en, so the corpus goes from en to de."""
    mono = write(tmp_path / "mono", sentences(40))
    return lambda out, *flags: [
        "backtranslate",
        "--model",
        tiny,
        "--input",
        mono,
        "--out",
        tmp_path / out,
        "--max-len-b",
        8,
        "--shard-size",
        7,
        *flags,
    ]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def counts(folder):
    return json.loads((folder / "manifest.json").read_text())["counts"]


def start(arguments):
    return subprocess.Popen([*HEADDIV, *map(str, arguments)], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.time() + 200
    while not (value := condition()):
        assert time.time() < deadline
        time.sleep(0.01)
    return value


def test_pairs_are_aligned_and_bad_lines_are_listed(command, tiny, tmp_path):
    good = sentences(3)
    lines = [
        good[0].encode(),
        b"",
        b"w1 \xff",
        b"w1 " * 2000,
        good[1].encode(),
        b"x" * 2_000_000,
        good[2].encode(),
        good[0].encode(),
    ]
    (tmp_path / "mono").write_bytes(b"\r\n".join(lines))
    assert headdiv(*command("out", "-m", 2, "--drop-repeated")).lines == []
    out = tmp_path / "out"
    assert (
        read_lines(out / "train.en")
        == headdiv("translate", "--model", tiny, "--max-len-b", 8, "-m", 2, "-k", 4, stdin="\n".join(good)).lines
    )
    assert read_lines(out / "train.de") == [text for text in good for _ in range(2)]
    assert read_lines(out / "train.lines") == list("115577")
    reasons = ["2 line blank", "3 line undecodable", "4 line too_long", "6 line too_long", "8 line repeated"]
    assert [" ".join(line.split()) for line in read_lines(out / "dropped.tsv")] == reasons
    assert counts(out)["lines"] == {
        "read": 8,
        "dropped": {"blank": 1, "undecodable": 1, "too_long": 2, "length": 0, "repeated": 1},
        "translated": 3,
    }


def test_counts_add_up_with_filters_tags_and_real_pairs(command, tmp_path):
    real = write(tmp_path / "real.en", ["a", "b"]), write(tmp_path / "real.de", ["c", "d"])
    flags = (
        "--min-words",
        2,
        "--max-ratio",
        3,
        "--drop-duplicates",
        "--drop-copies",
        "--tag",
        "<BT>",
        "--parallel",
        *real,
        "--upsample",
        2,
    )
    assert headdiv(*command("out", *flags)).status == 0
    lines, pairs = counts(tmp_path / "out").values()
    sources = read_lines(tmp_path / "out/train.en")
    assert lines["read"] == 40 == lines["translated"] + lines["dropped"]["length"] > lines["translated"]
    assert pairs["generated"] - sum(pairs["dropped"].values()) + pairs["real"] == pairs["written"] == len(sources)
    assert pairs["dropped"]["ratio"] and pairs["dropped"]["duplicate"]
    assert sources[-4:] == list("abab") and all(text.startswith("<BT> ") for text in sources[:-4])
    assert read_lines(tmp_path / "out/train.lines")[-2:] == ["real:1", "real:2"]


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [
        ("", "a b", "empty"),
        ("a", "x y", "length"),
        ("a b c d e", "x y", "ratio"),
        ("A b c", "a b c d", "copy"),
        ("k e", "x y", "duplicate"),
        ("一只小狗", "a small dog", None),
    ],
)
def test_pair_rules(source, target, fault):
    assert PairRules(2, 9, 2.0, drop_copies=True, drop_duplicates=True).fault(source, target, ["k e"]) == fault


def test_noise():
    rng, words = random.Random(0), [str(number) for number in range(10_000)]
    noisy = edunov_noise(words, "_", rng)
    assert len(noisy) == pytest.approx(9000, abs=100) and noisy.count("_") == pytest.approx(900, abs=90)
    kept = [int(word) for word in noisy if word != "_"]
    places = {number: place for place, number in enumerate(sorted(kept))}
    assert max(abs(place - places[number]) for place, number in enumerate(kept)) == 3
    assert control_noise(list("abc"), 0, rng) == list("abc")
    assert sum(one != other for one, other in zip(control_noise(words, 1, rng), words, strict=True)) == 3


@pytest.mark.parametrize("method", ["heads", "top-p"])
def test_workers_and_single_shards_change_no_byte(command, tmp_path, method):
    flags = ("--method", method, "--noise")
    assert headdiv(*command("one", *flags, "--workers", 1)).status == 0
    assert "lines/s" in headdiv(*command("two", *flags, "--workers", 2)).err
    assert headdiv(*command("apart", *flags, "--count-shards")).lines == ["6"]
    for shard in (5, 0, 3, 1, 4, 2):
        assert headdiv(*command("apart", *flags, "--shard", shard)).status == 0
    assert "6 of 6 shards are done" in headdiv(*command("apart", *flags)).err
    assert contents(tmp_path / "one") == contents(tmp_path / "two") == contents(tmp_path / "apart")


def test_resumes_after_a_full_disk_a_lost_worker_and_a_kill(command, tmp_path):
    write(tmp_path / "mono", sentences(1200))
    flags, out = ("--shard-size", 20), tmp_path / "broken"
    assert headdiv(*command("whole", *flags)).status == 0

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    run(*HEADDIV, *command("broken", *flags), preexec_fn=small_files).refused("cannot write")

    def finished():
        return len(list(out.glob("shards/*.output")))

    with start(command("broken", *flags, "--workers", 2)) as process:
        wait_for(finished)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(
            next(int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()),
            signal.SIGKILL,
        )
        assert "a worker was lost" in process.stderr.read().splitlines()[-1]
    before = finished()
    with start(command("broken", *flags)) as process:
        wait_for(lambda: finished() > before)
        process.send_signal(signal.SIGSTOP)
        headdiv(*command("broken", *flags)).refused("another run")
        process.kill()
    assert not (out / "train.en").exists()
    assert "resuming" in headdiv(*command("broken", *flags)).err
    assert contents(out) == contents(tmp_path / "whole")


def test_changes_are_refused(command, tiny, tmp_path):
    assert headdiv(*command("out", "--shard", 0)).status == 0
    before = contents(tmp_path / "out")
    headdiv(*command("out", "--seed", 2)).refused("different seed")
    headdiv(*command("out", "--model", tiny / "other.pt")).refused("different model")
    headdiv(*command("out", "--shard", 6)).refused("from 0 to 5")
    write(tmp_path / "mono", sentences(41))
    headdiv(*command("out")).refused("different input")
    assert contents(tmp_path / "out") == before


def test_refusals_come_before_any_work(command, tmp_path):
    headdiv(*command("out", "--parallel", tmp_path / "mono", write(tmp_path / "short", ["a"]))).refused(
        "40 lines", "has 1"
    )
    headdiv(*command("out", "-k", 9)).refused("-k")
    headdiv(*command("out", "--input", tmp_path / "nothing")).refused("nothing")
    assert not (tmp_path / "out").exists()
    headdiv(*command(".")).refused("holds other files")


def test_a_missing_package_is_named_alone(command, monkeypatch):
    """Our own extras would make pip resolve fairseq again, which fails in the conda environment."""
    monkeypatch.setitem(sys.modules, "submitit", None)
    headdiv(*command("out", "--slurm")).refused("pip install submitit")


def test_standard_input(command, tmp_path):
    assert run(*HEADDIV, *command("piped", "--input", "-"), stdin=(tmp_path / "mono").read_text()).status == 0
    assert headdiv(*command("file")).status == 0
    assert contents(tmp_path / "piped") == contents(tmp_path / "file")


@pytest.mark.parametrize("sides", [(0,), (1,), (0, 1)])
def test_real_pairs_from_pipes(command, tmp_path, sides):
    real = write(tmp_path / "real.en", ["a", "b"]), write(tmp_path / "real.de", ["w1", "w2", ""])

    def own(out, *files):
        flags = [each for each in command(out, "--self", "--parallel", *files) if each not in ("--input", mono)]
        return headdiv(*flags, "--upsample", 2)

    mono = tmp_path / "mono"
    assert own("files", *real).status == 0 and counts(tmp_path / "files")["pairs"]["real"] == 4
    with piped(*real) as pipes:
        done = own("pipes", *(pipes[side] if side in sides else real[side] for side in (0, 1)))
    assert done.status == 0, done.err
    assert contents(tmp_path / "pipes") == contents(tmp_path / "files")
    with piped(mono) as (longer,):
        own("refused", longer, real[1]).refused(longer, "40 lines")


def test_variety_and_at_most(command, tiny, tmp_path):
    write(tmp_path / "mono", sentences(4))
    flags = ("--variety", 0.6, "--max-len-b", 1, "-m", 40)
    translated = ("translate", tmp_path / "mono", "--model", tiny, *flags)
    assert headdiv(*command("all", *flags)).status == headdiv(*command("fewer", *flags, "--at-most")).status == 0
    assert sorted(read_lines(tmp_path / "all/train.en")) == sorted(filter(None, headdiv(*translated, "--fill").lines))
    fewer = read_lines(tmp_path / "fewer/train.en")
    assert fewer == list(filter(None, headdiv(*translated, "--at-most").lines))
    assert len(fewer) == len(read_lines(tmp_path / "fewer/train.de")) < len(read_lines(tmp_path / "all/train.de"))


@pytest.mark.parametrize(
    "flag",
    ["--shard-size", "--threads", "--unkpen", "--workers", "--upsample", "--part-size", "--max-words", "--shard"],
)
def test_absurd_numbers_are_refused_by_name(command, flag):
    for value in ("nan", -(10**30), *([] if flag == "--unkpen" else [10**30])):
        headdiv(*command("out", f"{flag}={value}")).refused(flag)


def test_binarising_keeps_overwrite_flags_and_mends_a_damaged_part(command, tmp_path):
    from fairseq.data import Dictionary, data_utils

    write(tmp_path / "mono", sentences(3))
    forward, part = make_model(tmp_path / "forward", TINY + "-s en -t de"), tmp_path / "out/bin"
    entries = [*(f"{word} 1" for word in WORDS[:-1]), "<unk> 0 #fairseq:overwrite"]
    for path in forward.glob("dict.*"):
        write(path, entries)
    done = headdiv(*command("out", "--binarize", forward))
    assert done.status == 0 and read_lines(part / "dict.de.txt") == entries, done.err
    dictionary = Dictionary.load(str(part / "dict.de.txt"))
    stored = data_utils.load_indexed_dataset(str(part / "train.en-de.de"), dictionary)
    assert dictionary.string(stored[0]) == sentences(1)[0]
    with mock.patch.object(Binarizer, "_write_part", return_value={}) as write_part:  # it takes seconds
        assert headdiv(*command("out", "--binarize", forward)).status == 0 and not write_part.called
        (part / "train.en-de.en.bin").write_bytes(b"")
        assert "made again" in headdiv(*command("out", "--binarize", forward)).err and write_part.called


@pytest.mark.training
def test_self_back_translation_binarised_in_parts_trains(tiny, tmp_path):
    forward = make_model(tmp_path / "forward", TINY + "-s en -t de", words=[*WORDS, "madeupword0000"])
    real = write(tmp_path / "real.en", sentences(10, 1)), write(tmp_path / "real.de", sentences(10))
    command = (
        "backtranslate",
        "--model",
        tiny,
        "--self",
        "--parallel",
        *real,
        "--out",
        tmp_path / "out",
        "--max-len-b",
        8,
        "--tag",
        "<BT>",
    )
    headdiv(*command, "--binarize", tiny).refused("from en to de")
    done = headdiv(*command, "--binarize", forward, "--valid", *real, "--part-size", 30)
    hint = shlex.split(done.err.splitlines()[-1])[2:-1]
    assert hint == ["fairseq-train", f"{tmp_path}/out/bin1:{tmp_path}/out/bin2"]

    from fairseq.data import Dictionary, data_utils

    dictionary = Dictionary.load(str(tmp_path / "out/bin2/dict.en.txt"))
    stored = data_utils.load_indexed_dataset(str(tmp_path / "out/bin2/train.en-de.en"), dictionary)
    assert (
        len(dictionary) == 41
        and [dictionary.string(each) for each in stored] == read_lines(tmp_path / "out/train.en")[1::2]
    )
    flags = "--arch transformer --optimizer adam --max-tokens 200 --max-epoch 2 --no-save"
    flags += " --num-workers 0 --required-batch-size-multiple 1"
    trained = run(*hint, *TINY.split(), *flags.split(), "--save-dir", tmp_path / "unused")
    assert trained.status == 0 and "bin2/train" in trained.out + trained.err


@pytest.mark.slurm
@pytest.mark.skipif(not os.environ.get("HEADDIV_TEST_SLURM"), reason="run it with make test-slurm")
def test_slurm_requeues_a_preempted_task_and_resumes_after_a_cancelled_one(command, tmp_path):
    write(tmp_path / "mono", sentences(4500))
    flags = ("--shard-size", 1500, "--max-tokens", 100)
    cluster = (*flags, "--slurm", "--partition", "test", "--time-limit", 10, "--workers", 2)
    headdiv(*command("refused", *cluster, "--partition", "none")).refused("Slurm refused", "partition")

    def slurm(*words):
        return subprocess.run(words, capture_output=True, text=True, check=True).stdout

    with start(command("out", *cluster)) as process:
        array = re.search(r"job (\d+)", process.stderr.readline())[1]
        wait_for(lambda: len(list(tmp_path.glob("out/shards/.*.output.*"))) == 2)
        slurm("scancel", f"{array}_1")  # the other task has two shards
        slurm("scancel", "--signal=USR2", f"{array}_0")  # what a task gets when it is pre-empted
        wait_for(
            lambda: (
                "Restarts=1" in slurm("scontrol", "show", "job", f"{array}_0")
                and "PENDING" in slurm("squeue", "-l", "-j", f"{array}_0")
            )
        )
        slurm("scontrol", "update", f"JobId={array}_0", "StartTime=now")  # Slurm holds a requeued job for two minutes
        assert "1 shards unfinished" in process.stderr.read()
    assert "2 of 3 shards are done" in headdiv(*command("out", *cluster)).err
    assert headdiv(*command("local", *flags)).status == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "local")
