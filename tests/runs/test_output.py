"""Writing never costs the user a file."""

import argparse
import bz2
import gzip
import lzma
import os
import signal
import stat

import pytest
from support import headdiv

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._cli.main import run_politely
from headdiv_fairseq._runs.output import refuse_overwriting, whole_file, whole_path, write_lines


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_refused_as_the_output(tmp_path, link):
    source, other = tmp_path / "in.de", tmp_path / "other"
    for path in (source, other):
        path.write_text("same")
    name = tmp_path / ("link" if link else "missing/../in.de")
    if link:
        link(source, name)
    for output, given in ((name, source), (source, name)):
        with pytest.raises(HeaddivError, match="same file"):
            refuse_overwriting([None, output], [None, other, given])
    refuse_overwriting([other, tmp_path / "new", os.devnull], [source, tmp_path / "absent", os.devnull])


def test_redirected_streams_count_as_their_files(tmp_path, monkeypatch):
    path = tmp_path / "in.de"
    with open(path, "a") as appended, open(path) as read:
        monkeypatch.setattr("sys.stdin", read)
        monkeypatch.setattr("sys.stdout", appended)
        for output, given in ((path, "-"), ("-", path), (f"/dev/fd/{appended.fileno()}", path)):
            with pytest.raises(HeaddivError, match="same file"):
                refuse_overwriting([output], [given])


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_descriptor_is_appended_to(tmp_path, name):
    if name.startswith("/proc") and not os.path.isdir("/proc"):
        pytest.skip("no /proc")
    (tmp_path / "log").write_text("old\n")
    with open(tmp_path / "log", "a") as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_lines(tmp_path / name.format(log.fileno()), ["new"])
        log.write("still open\n")
    assert (tmp_path / "log").read_text() == "old\nnew\nstill open\n"


def test_standard_output_by_name(capfd):
    os.write(1, b"old\n")
    write_lines("/dev/stdout", ["new"])
    assert capfd.readouterr().out == "old\nnew\n"


@pytest.mark.parametrize("mode", [0o600, 0o775])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "out"
    path.touch()
    path.chmod(mode)
    with whole_file(path) as stream:
        assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {mode}
        stream.write("new")
    with whole_path(path) as scratch:
        scratch.write_text(path.read_text() + "er")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "newer")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("GZ", gzip), ("xz", lzma), ("bz2", bz2)])
def test_text_is_compressed_by_name_and_bytes_are_not(tmp_path, suffix, module):
    path = tmp_path / f"out.{suffix}"
    write_lines(path, ["für", ""])
    packed = path.read_bytes()
    assert module.decompress(packed) == "für\n\n".encode()
    with whole_file(path, binary=True) as stream:
        stream.write(packed)
    assert path.read_bytes() == packed


def signalled_while_writing(path, number):
    def command(_):
        with whole_file(path) as stream:
            stream.write("new")
            signal.raise_signal(number)

    parser = argparse.ArgumentParser()
    parser.set_defaults(run=command)
    return run_politely(parser, [])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("ignored", [False, True])
def test_a_signal_leaves_no_partial_file(tmp_path, number, ignored):
    path, handler = tmp_path / "out", signal.SIG_IGN if ignored else signal.SIG_DFL
    path.write_text("old")
    before = signal.signal(number, handler)
    try:
        status = signalled_while_writing(path, number)
    finally:
        assert signal.signal(number, before) == handler
    assert (status, path.read_text()) == ((0, "new") if ignored else (128 + number, "old"))
    assert list(tmp_path.iterdir()) == [path]


def test_messages_spell_out_control_characters(tmp_path):
    path = tmp_path / "a\x1b]0;x\x07\x9b"
    results = [headdiv("score", path), headdiv("score", path, "--\x1b[2J")]
    path.write_text("a\n" * 5)
    for result in (*results, headdiv("score", path)):
        assert "\\x1b" in result.err and result.err.replace("\n", "").isprintable()
