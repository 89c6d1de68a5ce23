"""Input line n is record n."""

import contextlib
import gzip
import random
import time

import pytest
from file_forms import FORMS

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._formats import lines
from headdiv_fairseq._formats.lines import read_lines, stream_lines
from headdiv_fairseq._formats.parallel import read_parallel
from headdiv_fairseq._runs.output import whole_file

LINES = ["Zwei Männer über dem Café.", "", "一只狗 läuft", "a\tb @@ </s> <pad>"]
CLEAN = "".join(line + "\n" for line in LINES)


@pytest.fixture
def file(tmp_path):
    def holding(data):
        (tmp_path / "mein Täxt").write_bytes(data)
        return tmp_path / "mein Täxt"

    return holding


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_as_the_clean_file(file, form):
    assert read_lines(file(FORMS[form](CLEAN))) == LINES


@pytest.mark.parametrize("seed", range(60))
def test_random_text_in_random_chunks(file, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(lines, "_CHUNK_BYTES", rng.randint(4, 40))
    words = ["a", "é", "狗", "😀", "@@", "</s>", "\\n", '"']
    expected = [" ".join(rng.choices(words, k=rng.randint(0, 6))) for _ in range(rng.randint(1, 30))] + ["end"]
    form = FORMS[list(FORMS)[seed % len(FORMS)]]
    assert read_lines(file(form("".join(line + "\n" for line in expected)))) == expected


@pytest.mark.parametrize(
    ("data", "expected"),
    [(b"", []), (b"\xef\xbb\xbf", []), (b"\n", [""]), (b"a\n\n", ["a", ""])],
)
def test_edges(file, data, expected):
    assert read_lines(file(data)) == expected


def test_other_encodings_are_refused_by_line_until_named(file):
    path = file("eins\nzwei\nfünf\n".encode("latin-1"))
    with pytest.raises(HeaddivError, match="line 3 .*--encoding"):
        read_lines(path)
    assert read_lines(path, "latin-1")[2] == "fünf"
    with pytest.raises(HeaddivError, match="not a known text encoding"):
        read_lines(path, "base64")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (random.Random(0).randbytes(5000), "binary"),
        (b"a\nb\0\n", "line 2 holds a NUL byte"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot read"),
    ],
)
def test_what_is_not_text_is_refused(file, data, message):
    with pytest.raises(HeaddivError, match=message):
        read_lines(file(data))


@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_faulty_lines_keep_their_numbers(file, end):
    read = list(stream_lines(file(end.join([b"a", b"x" * 3_500_000, b"\xff", b"b"]))))
    assert [line.fault for line in read] == [None, "too_long", "undecodable", None]
    assert (read[3].number, read[3].text) == (4, "b")


def test_parallel_files_are_refused_with_both_counts(file, tmp_path):
    (tmp_path / "other").write_text("a\n")
    with pytest.raises(HeaddivError, match="has 4 lines but .* has 1"):
        read_parallel([file(CLEAN.encode()), tmp_path / "other"])


def test_a_failed_write_leaves_the_old_file(file, tmp_path):
    path = file(b"old")
    with pytest.raises(HeaddivError, match="No space left"), whole_file(path) as stream:
        stream.write("new")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.parametrize(
    "mark",
    [*"\xad\u2060\u200e\u200f\u061c\u202a\u202e\u2066\u2069\u2062\U000e0041\x07\x08\x7f\x90"]
    + ["\x1b[2J", "\x1b[?25l", "\x9b31m", "\x1b]0;title\x07", "\x1b]8;;link\x1b\\", "\x1b(B", "\x1b"],
)
def test_what_is_invisible_goes(mark):
    assert lines.clean(f"{mark}Ma{mark}\u0308d{mark}chen {mark} a") == "Mädchen a"
    assert lines.clean(mark) == ""


def test_what_spelling_and_emoji_need_stays():
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    text = f"می\u200cخواهم क्\u200dष 👩\u200d🔬 ❤\ufe0f {scotland} 葛\U000e0100"
    assert lines.clean(text) == text


@pytest.mark.parametrize("piece", ["\u0301\u0316", "\u0f73", "\x1b]", "\x1b[1", "<!--", "<doc ", "<seg id=1>", "<?"])
def test_reading_is_linear_in_a_line(file, piece):
    path, began = file((piece * 90_000).encode()), time.process_time()
    with contextlib.suppress(HeaddivError):
        read_lines(path)
    assert time.process_time() - began < 1.5
