"""How `headdiv paraphrase` reads and shows tables. Every text's one paraphrase is the text in capitals."""

import json
import os
import pty
import tty

import pytest
from support import headdiv, write

from headdiv_fairseq import Paraphrase
from headdiv_fairseq._paraphrase.round_trip import Paraphraser


@pytest.fixture
def paraphrase(tiny, monkeypatch):
    monkeypatch.setattr("headdiv_fairseq._paraphrase.round_trip.directions", lambda out, *_: [out.in_direction()] * 2)
    monkeypatch.setattr(Paraphraser, "paraphrase", lambda _, lines: ([Paraphrase(x.text.upper(), "")] for x in lines))
    return lambda *args, stdin="": headdiv("paraphrase", "--model", tiny, "--no-check-meaning", *args, stdin=stdin)


def test_the_delimiter_settles_an_unclear_file(paraphrase):
    rows = "x\ta, b\n"
    paraphrase("--column", 2, stdin=rows).refused("--delimiter")
    assert paraphrase("--column", 2, "--delimiter", "tab", stdin=rows).lines[1] == "x\tA, B\t1"
    assert paraphrase("--column", 2, "--delimiter", ",", stdin=rows).lines[1] == "x\ta,B,1"


def test_the_header_is_said_or_its_absence_is_told(paraphrase):
    rows = "id,q\nx,a\n"
    unsaid, without, headed = (
        paraphrase("--column", 2, *flag, stdin=rows) for flag in ([], ["--no-header"], ["--header"])
    )
    assert headed.lines == ["id,q,source_row", "x,a,1", "x,A,1"]
    assert unsaid.lines == without.lines == ["id,q,1", "id,Q,1", "x,a,2", "x,A,2"]
    assert "--header" in unsaid.err and "--header" not in without.err + headed.err
    assert "line 2 for the header" in paraphrase("--column", "q", stdin="List\n" + rows).err


def test_table_flags_that_cannot_work_are_refused(paraphrase):
    for flags in (["--delimiter", ";"], ["--header"], ["--no-header"]):
        paraphrase(*flags, stdin="a;b\n").refused(flags[0], "plain lines")
        paraphrase(*flags, "--column", "q", stdin='{"q": "a"}\n').refused(flags[0], "JSON")
    for delimiter in ("", ";;", "a", '"', " ", "\n", "\x1f"):
        paraphrase("--column", 1, "--delimiter", delimiter, stdin="a\n").refused("--delimiter")
    paraphrase("--column", "q", "--no-header", stdin="q\na\n").refused("--no-header")


def test_an_array_in_is_an_array_out(paraphrase):
    written = paraphrase("--column", "q", stdin='[{"q": "a"}]').out
    assert json.loads(written) == [{"q": text, "source_row": 1} for text in "aA"]


def test_original_lines_in_a_table_are_unaltered_or_counted(paraphrase, tmp_path):
    lines, table = ["a \t\xa0b\x1b[0m", "- c", "=d"], tmp_path / "out.csv"
    done = paraphrase(write(tmp_path / "in", lines), "-o", table)
    assert table.read_text("utf-8").split("\n")[1::2] == [lines[0] + ",1", "'- c,2", "'=d,3", ""]
    assert "before 2 of the original lines (first line 2)" in done.err
    assert "original lines" not in paraphrase(tmp_path / "in", "-o", tmp_path / "out.jsonl").err


def test_control_characters_are_spelt_out_at_a_terminal_only(paraphrase):
    rows = "\x9b0mList\r\nid\tq\r\n1\ta\x1b[2Jb\r\n"
    assert "1\ta\x1b[2Jb\t1\r\n" in paraphrase("--column", "q", stdin=rows).out
    screen, terminal = pty.openpty()
    tty.setraw(terminal)
    assert paraphrase("--column", "q", "-o", f"/dev/fd/{terminal}", stdin=rows).status == 0
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert shown.read(1000) == b"\\x9b0mList\nid\tq\tsource_row\n1\ta\\x1b[2Jb\t1\n1\tAB\t1\n"
