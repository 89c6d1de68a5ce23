"""Test sets in SGML and XML: segment n is record n."""

import gzip
import json

import pytest
from file_forms import SEGMENTS, SGML, WMT21
from support import headdiv, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._io import lines
from headdiv_fairseq._io.lines import read_lines, stream_windows
from headdiv_fairseq._io.nbest import read_nbest
from headdiv_fairseq._io.parallel import read_parallel

SOURCES = ["R&D <b> 1 < 2", "", "zwei Hunde"]
FORMS = {
    "sgml": SGML,
    "iwslt": f'<?xml version="1.0"?>\n<!DOCTYPE mteval SYSTEM "x">\n<!-- <seg id=9>\n-->\n<mteval>\n{SGML}</mteval>',
    "wmt21": WMT21,
    "one line": SGML.replace("\n", " "),
    "windows": "\ufeff\r\n" + SGML.replace("\n", "\r\n"),
    "segments alone": SEGMENTS,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("chunk", [5, 1 << 16])
def test_sources_are_found_by_content(tmp_path, monkeypatch, form, chunk):
    monkeypatch.setattr(lines, "_CHUNK_BYTES", chunk)
    for data in (FORMS[form].encode(), gzip.compress(FORMS[form].encode("utf-16"))):
        (tmp_path / "set").write_bytes(data)
        (window,) = stream_windows(tmp_path / "set", 10)
        assert [(line.number, line.text) for line in window] == list(enumerate(SOURCES, 1))


@pytest.mark.parametrize(
    "first", ["<b>bold</b>", "<doc> is a tag", "<seg> too", '<doc docid="1">', "<?xml version='1.0'?>", "<!-- a", "<"]
)
def test_text_that_starts_with_a_tag_stays_text(tmp_path, first):
    text = [first, "second"] + (['<seg id="1">x</seg>'] if first.startswith("<b") else [])
    assert read_lines(write(tmp_path / "text", text)) == text


def test_each_role_of_one_file_and_a_translator_who_left_a_document_out(tmp_path):
    path = write(tmp_path / "set", [WMT21])
    references = [["the first of A", "", "the last of A"], ["", "", "the last of B"]]
    assert read_parallel([path, path]) == [SOURCES, *references]
    assert read_nbest(path, 3).outputs == [["the first of A"], [""], ["the last of B"]]
    result = headdiv("score", "-", "--ref", path, "--format", "json", stdin=WMT21)
    assert json.loads(result.out)["rfb"] == pytest.approx(100)


def test_translators_are_matched_by_document(tmp_path):
    documents = (
        f'<doc sysid="{who}" docid="{n}"><seg id="1">{who}{n}</seg></doc>' for who, n in ("a1", "a2", "b2", "b1")
    )
    path = write(tmp_path / "ref", ["<refset>", *documents, "</refset>"])
    assert read_parallel([write(tmp_path / "source", "xy"), path])[1:] == [["a1", "a2"], ["b1", "b2"]]
    with pytest.raises(HeaddivError, match="2 versions"):
        read_lines(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (SGML.replace("</srcset>", "").encode(), "cut short"),
        (SGML.replace("</seg>", "").encode(), "line 4 has a <seg> without"),
        (SGML.replace("zwei", "fünf").encode("latin-1"), "line 6 .*--encoding"),
        (b"<srcset>\n</srcset>", "no <seg>"),
        (WMT21.replace("<ref", "<hyp").encode(), "holds no reference"),
    ],
)
def test_a_faulty_set_is_refused(tmp_path, data, message):
    (tmp_path / "set").write_bytes(data)
    with pytest.raises(HeaddivError, match=message):
        read_parallel([tmp_path / "set"] * 2)
