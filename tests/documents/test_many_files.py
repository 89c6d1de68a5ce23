"""Folders, several languages, --check and encodings."""

import json
import time
from pathlib import Path

import pytest
from generated import EN_DE, command, edit_row, rewrite, table, text_of
from support import HEADDIV, headdiv, run

BOTH = (*EN_DE, "--target-lang", "de,fr")


@pytest.fixture
def docs(model):
    files = {
        "a.md": "One a.",
        "sub/b.html": "<p>Two b.</p>",
        "c.pot": 'msgid "Three c."\nmsgstr ""',
        "d.txt": "Four d.",
    }
    for name, text in (files | {"e.png": "", ".git/f.md": "Hidden."}).items():
        (path := Path("docs", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return model


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_a_folder_goes_into_each_language_in_shared_batches(docs):
    done = headdiv("translate", "docs", "-o", "docs/{lang}", *BOTH)
    assert done.status == 0 and docs.batches == 2 and "docs/e.png" in done.err and "8 texts: 8 by" in done.err
    assert files_in("docs/de") == files_in("docs/fr") == ["a.md", "c.po", "d.txt", "headdiv.lock", "sub/b.html"]
    assert "Language: fr" in text_of("docs/fr/c.po")
    assert "4 texts" in headdiv("translate", "docs", "-o", "docs/{lang}", *EN_DE).err and docs.batches == 2
    rewrite("docs/de/sub/b.html", "TWO B.", "Zwei.")
    assert "1 by a person" in headdiv("translate", "docs/sub/b.html", "-o", "docs/de/sub/b.html", *EN_DE).err


@pytest.mark.parametrize(
    ("inputs", "output", "wanted"),
    [
        (["docs/a.md", "docs/sub/b.html"], "out", ["a.md", "sub/b.html"]),
        (["docs/a.md"], "out/{lang}", ["de/a.md"]),
        (["docs/a.md"], "out/{lang}.md", ["de.md"]),
        (["docs/a.md"], "out/", ["a.md"]),
    ],
)
def test_where_files_go(docs, inputs, output, wanted):
    assert headdiv("translate", *inputs, "-o", output, *EN_DE).status == 0
    assert [name for name in files_in("out") if "lock" not in name] == wanted


def test_a_bad_file_is_named_and_the_others_are_done(docs):
    Path("docs/bad.json").write_text('{"a": ')
    done = headdiv("translate", "docs", "-o", "out", *EN_DE)
    done.refused("docs/bad.json")
    assert done.status == 1 and "docs/bad.json: line 1" in done.err and len(files_in("out")) == 5


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (("docs", *EN_DE), "-o must name a folder"),
        (("docs", "-o", "out", *BOTH), "{lang}"),
        (("docs", "-o", "{lang}", "--review", "r.csv", *BOTH), "--review"),
        (("docs", "-o", "docs", *EN_DE), "same file"),
        (("docs", "-o", "out", "--column", "x", *EN_DE), "--column"),
        (("docs/a.md", "-o", "{lang}.md", "--model", "a/b"), "--target-lang"),
        (("docs/a.md", "--check"), "--check needs"),
        (("docs/a.md", "-o", "b.md", "--check", "--overwrite"), "--overwrite"),
    ],
)
def test_what_cannot_work_is_refused(docs, flags, named):
    before = files_in(".")
    headdiv("translate", *flags).refused(named)
    assert files_in(".") == before


def test_one_table_serves_a_folder(docs):
    flags = ("docs", "-o", "out/{lang}", *BOTH)
    assert headdiv("translate", *flags, "--review", "{lang}.csv").status == 0
    assert [row["file"] for row in table("fr.csv")] == ["a.md", "c.pot", "d.txt", "sub/b.html"]
    edit_row("fr.csv", "Two b", translation="Deux.")
    assert "the review table has edits" in headdiv("translate", *flags, "--review", "{lang}.csv", "--check").out
    assert headdiv("translate", *flags, "--apply", "{lang}.csv").status == 0
    assert [text_of(f"out/{each}/sub/b.html") for each in ("de", "fr")] == ["<p>TWO B.</p>", "<p>Deux.</p>"]


def test_check_lists_what_is_missing_or_stale_without_a_model(docs):
    headdiv("translate", "docs", "-o", "out/{lang}", *BOTH)
    check = ("translate", "docs", "-o", "out/{lang}", "--target-lang", "de,fr", "--check")
    assert headdiv(*check).status == 0
    Path("docs/a.md").write_text("One changed.\n\nA new one.")
    Path("docs/sub/b.html").write_text("<p>Two b.</p><hr>")
    Path("out/de/d.txt").unlink()
    before = {name: Path(name).read_bytes() for name in files_in(".")}
    done = run(HEADDIV[0], "-X", "importtime", *HEADDIV[1:], *check, cwd=Path.cwd())
    assert done.status == 1 and " torch" not in done.err
    assert [line.split(": its")[0] for line in done.out.splitlines() if "/de/" in line] == [
        "out/de/a.md: line 1 is new",
        "out/de/a.md: line 3 is new",
        "out/de/d.txt is missing",
        "out/de/sub/b.html",
    ]
    assert before == {name: Path(name).read_bytes() for name in files_in(".")}


@pytest.mark.parametrize("kind", ["json", "md"])
def test_a_few_changes_among_many_texts_cost_little(model, kind):
    def seconds(changed):
        texts = [f"The dog {number} is {'new' if number < changed else 'old'}." for number in range(3000)]
        Path(f"en.{kind}").write_text(json.dumps(texts) if kind == "json" else "\n\n".join(texts))
        start = time.process_time()
        assert command(kind).status == 0
        return time.process_time() - start

    whole = seconds(0)
    model.seen.clear()
    assert seconds(3) < 2 * whole and len(model.seen) == 3


PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n\nmsgid "{}"\nmsgstr ""\n'


@pytest.mark.parametrize(
    ("name", "text", "encoding", "flags"),
    [
        ("a.po", PO.format("ISO-8859-2", "Zażółć"), "latin2", ()),
        ("a.po", PO.format("KOI8-R", "Привет"), "koi8-r", ("--encoding", "cp1252")),
        ("a.po", PO.format("UTF-8", "Öffnen"), "utf-8", ("--encoding", "cp1252")),
        ("a.html", '<meta charset="windows-1252"><p>It’s a café', "cp1252", ()),
        ("a.html", '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS"><p>こんにちは', "sjis", ()),
        (
            "a.xliff",
            '<?xml version="1.0" encoding="ISO-8859-1"?>'
            "<xliff><file><trans-unit><source>café</source></trans-unit></file></xliff>",
            "latin1",
            (),
        ),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nnaïve più", "cp1252", ()),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nДа", "cp1251", ("--source-lang", "ru")),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nDziękuję", "utf-16", ()),
        ("a.csv", "text\ncrème brûlée", "cp1252", ()),
        ("a.txt", "A dog.\n" * 10_000 + "It’s a café", "utf-8", ("--encoding", "cp1252")),
        ("a.txt", "café", "cp1252", ("--encoding", "cp1252")),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_each_file_is_read_in_its_own_encoding(model, name, text, encoding, flags):
    Path(name).write_bytes(text.encode(encoding))
    done = headdiv("translate", name, "-o", f"out.{name}", *EN_DE, *flags)
    assert done.status == 0 and model.seen[-1] in text and not model.seen[-1].isascii(), done.err
    written = text_of(f"out.{name}")
    assert model.seen[-1].upper() in written and ("utf-8" in written.lower()) == ("=" in text)


def test_a_page_that_declares_nothing_keeps_the_named_encoding(model):
    model.changes = (lambda text: "Tür ✓",)
    Path("en.html").write_bytes("<p>café</p>".encode("cp1252"))
    assert command("html", "--encoding", "cp1252").status == command("html", "--encoding", "cp1252").status == 0
    assert Path("de.html").read_bytes() == b"<p>T\xfcr &#10003;</p>"
