"""Structured files are refused by name, and hard-wrapped text is noticed or joined."""

import json
import random
import textwrap

import pytest
from file_forms import FORMS
from support import headdiv, sentences, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._formats.lines import Line
from headdiv_fairseq._formats.paragraphs import paragraphs, running_on
from headdiv_fairseq._formats.structured import refuse_structured

PO = '# A comment\nmsgid ""\nmsgstr ""\n\n#: main.c:12\nmsgid "Save"\nmsgstr ""\n'
DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
PROSE = (
    "The library will be closed for a week while the roof is being repaired, and books that are due "
    "in that time may be kept longer. Readers can use the branch near the station until then."
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('{\n"save": "Save"\n}', "JSON,"),
        ('{"a": {"b": "Save"}}', "JSON,"),
        ('[\n"Save",\n"Quit"\n]', "JSON,"),
        ('[{"a": "Save"},\n' + '{"a": "Quit"},\n' * 500, "JSON,"),
        ('{\n// a comment\n"a": "Save",\n}', "JSON,"),
        ('{"a": "Save"}\n{"a": "Quit"}', "JSONL"),
        (PO, "PO"),
        ('msgctxt "menu"\nmsgid "Save"\nmsgstr ""', "PO"),
        (DECLARATION + '<xliff\nversion="1.2">\n<file>', "XLIFF"),
        ('<!-- A\nlicence -->\n<resources>\n<string name="a">Save</string>', "Android"),
        (DECLARATION + '<!DOCTYPE TS>\n<TS version="2.1">\n<context>', "Qt"),
        (DECLARATION + "<root>\n<data>Save</data>", "XML"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHello", "SRT"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello", "VTT"),
        ("[Script Info]\nTitle: A", "ASS"),
    ],
    ids=lambda value: value[:12],
)
def test_a_format_is_named(text, name):
    with pytest.raises(HeaddivError, match=f"is .*{name}.*--as-lines"):
        refuse_structured(text.split("\n"), "file")


@pytest.mark.parametrize(
    "text",
    [
        "{name} has arrived.\n{count}",
        "{{user}}",
        "{n, plural, one {# file} other {# files}}",
        '{"a": 1} is an object.',
        '["Laughter"] Thank you.',
        '["Yes", he said.]',
        "[1]\n[2]",
        "<b>Save</b> the file",
        "<resources> is the root of that file.",
        "<!DOCTYPE html>\n<html>\n<p>Save</p>",
        "# Title\nmsgid is a keyword.",
        "1\nOne",
    ],
)
def test_text_is_text(text):
    assert refuse_structured(text.split("\n"), "file") is None


@pytest.mark.parametrize("form", ["cr", "utf-16-be", "xz"])
def test_every_command_refuses_it_and_has_the_flag(tiny, tmp_path, form):
    (path := tmp_path / "in").write_bytes(FORMS[form](PO))
    flags = ("--model", tiny, "--max-len-b", 2, "-m", 1)
    back = ("backtranslate", "--out", tmp_path / "out", *flags, "--input")
    for command in (("translate", *flags), ("paraphrase", *flags), back):
        headdiv(*command, path).refused("is PO", "--as-lines")
    headdiv("translate", *flags, stdin=path.read_bytes()).refused("standard input is PO", "--input-format po")
    assert len(headdiv("translate", *flags, path, "--as-lines").lines) == 7
    headdiv("paraphrase", *flags, path, "--as-lines").refused("--back-model")  # the next thing that it lacks
    assert "read 7 lines" in headdiv(*back, path, "--as-lines").err


@pytest.mark.parametrize(
    "command",
    [
        "inspect in --out page.html",
        "analyze --source in --out out",
        "compare --source in --ref in --out out --methods beam",
    ],
)
def test_so_do_the_commands_that_study_a_model(tiny, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").write_text(PO)
    headdiv(*command.split(), "--model", tiny).refused("is PO", "--as-lines")
    headdiv(*command.split(), "--model", "./none", "--as-lines").refused("--model")


def numbered(texts):
    return [Line(number, text) for number, text in enumerate(texts, 1)]


def running(texts):
    return [line.number for line in running_on(numbered(texts), wraps=True, messages=True) if line.runs_on]


@pytest.mark.parametrize("width", [40, 72, 100])
def test_wrapping_is_seen_and_undone(width):
    own = textwrap.wrap(PROSE, width)
    texts = ["A heading", *own, "", "", *own]
    assert running(texts) == [n for n, text in enumerate(texts, 1) if text in own and not text.endswith(".")]
    assert [(each.number, each.text) for each in paragraphs(numbered(texts[1:]))] == [(1, PROSE), (2, PROSE)]


def test_what_is_not_wrapped():
    headlines = ["Council closes the old bridge for repairs", "Drivers are told to use the ring road", "It rains."]
    items = ["Bring these things to the next meeting", "- a pencil and some paper for your notes", "- a cup."]
    for texts in (sentences(50, longest=20), headlines, items, PROSE.lower().split(", "), ["Save", "cancel", "Done."]):
        assert running(texts) == []


def test_captions_that_people_typed_carelessly_are_not_wrapped():
    rng, words = random.Random(0), PROSE.lower().replace(".", "").split()
    for _ in range(300):
        texts = [" ".join(rng.choices(words, k=rng.randint(8, 12))) for _ in range(rng.choice([20, 50, 200]))]
        texts = [rng.choice([str, str.capitalize])(text) + rng.choice(["", "."]) for text in texts]
        assert running(texts) == []


def test_the_lines_of_a_message_run_on():
    message = ["{n, plural,", "one {A dog.}", "other {# dogs.}", "}"]
    assert running(["Hello", *message, "Bye", *message[:1]]) == [2, 3, 4]


def test_no_space_is_put_where_none_was():
    lines = numbered(["a well-", "known one -", "or not", "", "今日は、", "晴れ", "です。"])
    assert [each.text for each in paragraphs(lines)] == ["a well-known one - or not", "今日は、晴れです。"]


def test_paragraphs_through_the_command(tiny, tmp_path):
    path = write(tmp_path / "in", [*textwrap.wrap(PROSE, 50), "", "The", "end."])
    command = ("translate", "--model", tiny, "--max-len-b", 2, "--format", "jsonl")
    for done in (headdiv(*command, path), headdiv(*command, stdin=path.read_text())):
        assert len(done.lines) == 7
    done = headdiv(*command, path, "--paragraphs")
    assert [(each["id"], each["source"]) for each in map(json.loads, done.lines)] == [(0, PROSE), (1, "The end.")]
    headdiv(*command, "--paragraphs", "--no-split-sentences", stdin="a\nb\n\n" + "w1\n" * 2000).refused(
        "paragraph 2 is longer"
    )
    headdiv(*command, "--paragraphs", stdin=b"a\nb\n\n\xff").refused("line 4")
