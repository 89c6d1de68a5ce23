"""A long run loses no work, and the same command then gives the same bytes."""

import errno
import resource
import subprocess
import time
from contextlib import contextmanager

import pytest
from support import ENVIRONMENT, HEADDIV, headdiv, sentences, write

from headdiv_fairseq._runs import workdir
from headdiv_fairseq._translation.engine.search import Search

LINES = sentences(70, longest=4)
TEXT = "".join(line + "\n" for line in LINES)
TOO_LONG = "w1 " * 2000


@pytest.fixture(scope="module")
def command(tiny):
    """In windows of 20 lines."""
    return (
        "translate",
        "--model",
        tiny,
        "--max-len-b",
        3,
        "-m",
        2,
        "--max-tokens",
        120,
        "--format",
        "jsonl",
        "--no-split-sentences",
        "-k",
        4,
    )


@pytest.fixture(scope="module")
def whole(command):
    return headdiv(*command, stdin=TEXT).out


@pytest.fixture
def decoded(monkeypatch):
    """The numbers of the lines that reach the search."""
    numbers, prepare = [], Search.prepare

    def counted(self, segments):
        numbers.extend(int(each.place.split()[1]) for each in segments)
        return prepare(self, segments)

    monkeypatch.setattr(Search, "prepare", counted)
    return numbers


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def goes_on(command, whole, decoded, out):
    def check(first):
        assert not out.exists()
        decoded.clear()
        assert headdiv(*command, "-o", out, "--resume", stdin=TEXT).status == 0
        assert decoded == list(range(first, 71)) and out.read_text() == whole and list(out.parent.iterdir()) == [out]

    return check


def stop_at(number, command, out, bad=b"\xff"):
    given = "".join(TEXT.splitlines(True)[: number - 1]).encode() + bad + b"\n"
    done = headdiv(*command, "-o", out, stdin=given)
    done.refused(f"line {number}")
    return done


def test_after_a_kill(command, out, goes_on):
    pieces, started = out.with_suffix(".unfinished") / "pieces.jsonl", time.time()
    line = [*HEADDIV, *map(str, command), "-o", out]
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=ENVIRONMENT, bufsize=0) as process:
        process.stdin.write("".join(TEXT.splitlines(True)[:45]).encode())
        while not (pieces.exists() and pieces.read_text().count("\n") == 2):
            assert process.poll() is None and time.time() < started + 120
            time.sleep(0.05)
        headdiv(*command, "-o", out, "--resume", stdin=TEXT).refused("another run")
        process.kill()
    goes_on(41)


@pytest.mark.parametrize("bad", [b"\xff", TOO_LONG.encode()], ids=["undecodable", "long"])
def test_after_a_bad_line_from_a_pipe(command, whole, out, goes_on, bad):
    kept = out.with_suffix(".unfinished") / "output"
    assert f"55 finished records are kept in {kept}; add --resume" in stop_at(56, command, out, bad).err
    assert kept.read_text().count("\n") == 55 and whole.startswith("".join(kept.read_text().splitlines(True)[:40]))
    goes_on(41)


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_after_a_write_that_fails(command, whole, out, goes_on):
    with files_of_at_most(len("".join(whole.splitlines(True)[:50]))):
        done = headdiv(*command, "-o", out, "--resume", stdin=TEXT)
    done.refused(f"cannot write {out}")
    goes_on(41)


def test_after_the_last_write_fails(command, out, goes_on, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("headdiv_fairseq._runs.unfinished.whole_file", full)
        headdiv(*command, "-o", out, stdin=TEXT).refused("No space")
    (out.parent / ".out.0123abcd.partial").write_text("of a run that was killed there")
    goes_on(71)


def test_damaged_work_is_done_again(command, out, goes_on):
    stop_at(66, command, out)
    kept = out.with_suffix(".unfinished") / "output"
    kept.write_text(kept.read_text().replace('"id": 25', '"id": 52'))
    goes_on(21)


def test_only_the_same_job_is_resumed(command, tiny, out, goes_on):
    stop_at(61, command, out)
    again = (*command, "-o", out, "--resume")
    for flags, name in (
        (("--seed", 2), "--seed"),
        (("--no-protect",), "--protect"),
        (("--format", "text"), "--format"),
        (("--precision", "bf16"), "precision"),
        (("--model", tiny / "other.pt"), "model"),
    ):
        headdiv(*again, *flags, stdin=TEXT).refused(f"a different {name}", "leave out --resume")
    for text in ("w9 " + TEXT, TEXT[:100], ""):
        headdiv(*again, stdin=text).refused("another input")
    assert "starting again" in headdiv(*command, "-o", out, stdin=b"\xff").err
    goes_on(61)


def test_without_resume_a_run_starts_again(command, out):
    stop_at(61, command, out)
    assert headdiv(*command, "-o", out, "--seed", 2, stdin="w1\n").status == 0
    assert out.read_text().count("\n") == 1 and list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(
    ("bad", "flags"),
    [("w1 \0", ()), (TOO_LONG, ()), (TOO_LONG, ("--no-protect",))],
    ids=["undecodable", "long", "unprotected"],
)
def test_a_file_is_checked_before_any_of_it_is_decoded(command, tmp_path, out, decoded, bad, flags):
    path = write(tmp_path / "in", [*LINES, bad])
    headdiv(*command, path, "-o", out, *flags).refused("line 71")
    assert not decoded and list(tmp_path.iterdir()) == [path]


def test_that_check_lets_a_line_pass_that_is_split(command, tmp_path):
    assert len(headdiv(*command, write(tmp_path / "in", ["w1 w2 w3, " * 400]), "--split-sentences").lines) == 1


def test_refusals(command, out):
    for flags in ((), ("-o", "/dev/null")):
        headdiv(*command, "--resume", *flags, stdin="w1").refused("--resume needs -o")
    (folder := out.with_suffix(".unfinished")).mkdir()
    own = write(folder / "output", ["w1"])
    headdiv(*command, "-o", out, stdin="w1").refused("in the way")
    (folder / workdir.LOCK).touch()
    headdiv(*command, own, "-o", out).refused("this command reads")
    assert own.read_text() == "w1\n"
