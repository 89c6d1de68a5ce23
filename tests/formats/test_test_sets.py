"""Test sets in SGML and XML: segment n is record n."""

import gzip
import html
import json
import random

import pytest
from file_forms import SEGMENTS, SGML, WMT21
from support import headdiv, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._formats import lines
from headdiv_fairseq._formats.lines import lines_and_pauses, prompt_windows, read_lines
from headdiv_fairseq._formats.nbest import read_nbest
from headdiv_fairseq._formats.parallel import read_parallel
from headdiv_fairseq._formats.test_sets import is_marked_up, parse_markup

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
        (window,) = prompt_windows(lines_and_pauses(tmp_path / "set", None), 10)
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


def random_set(rng):
    """A set in one of many spellings, and each translator's segments."""
    words = ["a", "ü", "&", "R&not", "<", ">", "<b>", "<doc>", "<segment>", "'", '"', "]]"]
    case, quote = rng.choice([str.lower, str.upper]), rng.choice(['"', "'", ""])
    gap = rng.choice(["", "\n", "\r\n ", "\n<!-- <seg id=9>no</seg> -->\n<p>"])
    spell = rng.choice([str, html.escape, "<![CDATA[{}]]>".format, lambda text: "".join(f"&#{ord(c)};" for c in text)])

    def element(name, inside, **attributes):
        listed = "".join(f" {case(key)}={quote}{value}{quote}" for key, value in attributes.items())
        return f"<{case(name)}{listed}>{inside}</{case(name)}>"

    sizes, documents, versions = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))], [], []
    for who in range(rng.randint(1, 3)):
        texts = [[" ".join(rng.choices(words, k=rng.randint(0, 4))) for _ in range(size)] for size in sizes]
        versions.append([text for own in texts for text in own])
        for number in rng.sample(range(len(sizes)), len(sizes)) if who else range(len(sizes)):
            segments = gap.join(element("seg", spell(text), id=n) for n, text in enumerate(texts[number]))
            documents.append(element("doc", segments, sysid=who, docid=number))
    return element("refset", gap.join(documents), setid="a"), versions


def test_a_set_reads_the_same_however_it_is_spelt():
    rng = random.Random(0)
    for _ in range(300):
        text, versions = random_set(rng)
        assert parse_markup(text, "set").texts("reference", "set") == versions, text
        assert is_marked_up(text, is_whole=True)
        assert is_marked_up(text[: rng.randrange(len(text))], is_whole=False) is not False, text


def test_a_set_that_is_cut_short_anywhere_is_refused():
    rng = random.Random(1)
    for _ in range(300):
        text, _ = random_set(rng)
        with pytest.raises(HeaddivError):
            parse_markup(text[: rng.randrange(len(text) - 1)], "set")
