"""Splitting sentences and protecting marks, through the command and from Python."""

import json
import re
from collections import Counter

import pytest
from hub_models import TEXTS, hub_translator, make_hub_model
from support import headdiv

from headdiv_fairseq import Translator
from headdiv_fairseq._markup.marks import find_marks

SENTENCES = ["Ein Hund rennt über die Wiese.", "Dr. Lang liest ein Buch.", "Zwei Männer kochen in einer Küche."]
PARAGRAPH = " ".join(SENTENCES)
MARKS = "{name} {{name}} %s %1$d ${x} https://example.org/a?b=1 ann@example.org 👍🏽".split()
QUICK = ("-k", 0, "-m", 2, "--beam", 2)


def records(*args, lines):
    done = headdiv("translate", "--format", "jsonl", *args, stdin="".join(line + "\n" for line in lines))
    return [json.loads(line) for line in done.lines], done.err


def texts(record):
    return [each["text"] for each in record["translations"]]


def marks(text):
    """An open tag has a pair only if its partner follows it."""
    return Counter((mark.text, mark.pair is not None) for mark in find_marks(text.replace("<unk>", "")))


def test_a_paragraph_is_its_sentences_joined(demo):
    (whole, blank, *alone), err = records("-k", 4, lines=[PARAGRAPH, "", *SENTENCES])
    assert texts(whole) == [" ".join(each) for each in zip(*map(texts, alone), strict=True)]
    assert (whole["id"], whole["source"], texts(blank), alone[0]["id"]) == (0, PARAGRAPH, [], 2)
    assert "warning" not in err
    assert [each.text for each in demo.translate(PARAGRAPH, k=4)] == texts(whole)
    assert [each.text for each in demo.translate(PARAGRAPH, k=4, split_sentences=False)] != texts(whole)


def test_chinese_and_japanese_sentences_are_split(tiny):
    parts = ["今天 w1 很好。", "明日は w2 ですか？"]
    (whole, *alone), _ = records(
        "--model", tiny, *QUICK, "--max-len-b", 4, "--split-sentences", lines=["".join(parts), *parts]
    )
    assert texts(whole) == [" ".join(each) for each in zip(*map(texts, alone), strict=True)]


@pytest.mark.parametrize("line", ["W1 w2 w3. " * 400, "w1 w2 w3 " * 400], ids=["sentences", "no full stop"])
def test_a_line_past_the_models_limit_is_no_error(tiny, line):
    command = ("translate", "--model", tiny, *QUICK, "--max-len-b", 2)
    headdiv(*command, "--no-split-sentences", stdin=line).refused("split it into sentences")
    outputs = headdiv(*command, stdin=line).lines
    assert len(outputs) == 2 and len(outputs[0].split()) >= 10


def test_every_output_has_every_mark(demo):
    lines = [f"Ein Mann mit {mark} spielt im Park." for mark in MARKS]
    lines += ["Eine Frau liest ein <b>Buch</b> im Garten.", "<p>Ein <i>Hund rennt. Ein</i> Kind %s %s.</p><p>😀</p>"]
    for flag in ("--fill", "-k4"):
        found, _ = records(flag, lines=lines)
        for line, record in zip(lines, found, strict=True):
            assert [marks(text) for text in texts(record)] == [marks(line)] * 5
    assert re.search("<b>(a )?book</b>", texts(found[-2])[0])
    assert "{name}" in demo.translate(lines[0])[0].text
    assert "{name}" not in demo.translate(lines[0], protect=False)[0].text


def test_a_message_keeps_its_syntax_and_has_its_words_translated():
    shape = r"## {{n, plural, one {{{}}} other {{**{}**}}}}\n{}"
    (whole, *alone), _ = records(*QUICK, "--protect", lines=[shape.format(*SENTENCES), *SENTENCES])
    assert texts(whole) == [shape.format(*each) for each in zip(*map(texts, alone), strict=True)]


def test_a_line_without_marks_is_translated_as_ever(demo):
    assert demo.translate(SENTENCES, protect=False) == demo.translate(SENTENCES)


def test_a_line_of_marks_alone_is_copied(demo):
    assert [each.text for each in demo.translate("<br/> {a} 😀", fill=True, m=2)] == ["<br/> {a} 😀"] * 2
    assert demo.translate("<td>48213</td><td>...</td>", protect=True)[0].text == "<td>48213</td><td>...</td>"
    assert len(demo.translate("{a}")) == 1


def test_an_ampersand_is_escaped_only_where_the_source_has_it_so(demo):
    plain, page = demo.translate(["Ein Mann & eine Frau.", "<p>Ein Mann &amp; eine Frau.</p>"], k=0, m=1)
    assert (plain[0].text, page[0].text) == ("A man & a woman.", "<p>A man &amp; a woman.</p>")


def test_a_stand_in_that_the_model_loses_gives_way_to_another_kind(demo):
    (found,) = demo.translate("Ein Mann mit {name} spielt im Park.", k=0, m=1)
    assert "with {name}" in found.text and not found.unplaced


def test_a_pattern_protects_more(demo):
    line = "Ein Läufer mit der Nummer 48213 und SKU-9 rennt."
    (plain,), _ = records(*QUICK, "--protect", lines=[line])
    (kept,), _ = records(*QUICK, "--protect-pattern", r"\b\d{5}", "--protect-pattern", r"SKU-\d", lines=[line])
    assert not any("48213" in text for text in texts(plain))
    assert all(text.count("48213") == text.count("SKU-9") == 1 for text in texts(kept))
    assert "48213" in demo.translate(line, protect_pattern=r"\d{5}")[0].text


def test_a_mark_without_a_sure_place_is_kept_and_named(tiny):
    (sound, faulty), err = records("--model", tiny, "-k", 4, "--max-len-b", 5, lines=["w1 w2", "w1 {a} w2"])
    assert "unplaced" not in sound and faulty["unplaced"] == ["{a}"] and "line 2: " in err and "line 1: " not in err
    assert all(each["text"].count("{a}") == 1 and each["unplaced"] == ["{a}"] for each in faulty["translations"])


def test_flags_that_cannot_work_are_refused():
    headdiv("translate", "--protect-pattern", "(").refused("--protect-pattern", "regular expression")
    for flag in ("--protect", "--split-sentences"):
        headdiv("translate", flag, "--pre-encoded").refused(flag, "--pre-encoded")


@pytest.mark.parametrize("family", ["t5", "nllb", "fsmt"])
def test_hub_families(tmp_path, family):
    languages = {"t5": {"target_lang": "de"}, "nllb": {"source_lang": "de", "target_lang": "ja"}}.get(family, {})
    translator = Translator(make_hub_model(tmp_path, family), **languages)
    line = f"the <b>cat</b> sees {{a}}. The 😀 {TEXTS[3]}"
    found = translator.translate(line, fill=True, m=2, max_len_b=6)
    assert [marks(each.text) for each in found] == [marks(line)] * 2


def test_a_real_vocabulary_that_lacks_the_characters():
    translator = hub_translator("google-t5/t5-small", source_lang="en", target_lang="de", device="cpu")
    line = "We have <b>sent</b> %1$d letters to {name}. 😀 Thank you."
    (found,) = translator.translate(line, protect=True, split_sentences=True, k=0, m=1, beam=2)
    assert marks(found.text) == marks(line) and not found.unplaced
    assert "%1$d Briefe an {name} <b>ges" in found.text and ". 😀 " in found.text
