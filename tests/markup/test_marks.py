"""Sentences and marks, without a model."""

import random
import re
import time

import numpy as np
import pytest

from headdiv_fairseq._language.links import Links
from headdiv_fairseq._language.negation import negation_pattern
from headdiv_fairseq._language.sentences import gap_after, spans_between
from headdiv_fairseq._language.words import word_spans
from headdiv_fairseq._markup.boundaries import sentence_cuts
from headdiv_fairseq._markup.marks import find_marks
from headdiv_fairseq._markup.masking import Masked
from headdiv_fairseq._markup.restoring import needs_links, restore


@pytest.mark.parametrize(
    "mark",
    [
        *"{name} {{name}} {} {0:>4} %s %1$d %(who)s %.2f %@ ${x} %{x} <b> </b> <br/> <0> a.b+c@example.co.uk".split(),
        *"https://example.org/a_(b)?c=1&d=%20e www.example.org 😀 👩‍👩‍👧 🇩🇪 👍🏽 1️⃣".split(),
        *"%1 %L2 $NAME $user_id $WHO$ %PATH% @ann_b @ann@example.social #Día1 #भारत #话题# __init__ &euro;".split(),
        *r"\' \" \u00e4 \ud83d\ude00 &amp; &#x27; &nbsp; C:\new\a.txt <https://example.org/a> [^1]".split(),
        "{first name}",
        "{day, date, d MMM}",
        "`a *b* {c} <d>`",
        "[New York](city)",
        "[NYC](city:New York)",
        '[NYC]{"entity": "city"}',
        "<span translate=no>a <span>b</span> c</span>",
        '<b class="x notranslate">a</b>',
        "<code>a b</code>",
        "{{ user.name | upper }}",
        "<a href=\"https://example.org/?a>b\" title='{x}'>",
        "<!-- note -->",
        '<a href="a.html"class="x">',
        f'<img src="data:{"A" * 5000}">',
        '<svg><path d="M0 0"/></svg>',
        "jürgen@müller.social",
    ],
)
def test_a_mark_is_found_whole(mark):
    for text in (f"See {mark}, then.", f"(See {mark}.)", f"请看{mark}。"):
        assert [each.text for each in find_marks(text)] == [mark]


@pytest.mark.parametrize(
    "text",
    [
        *["5% sure, 100%ig, 20 % des", "a < b > c", "x<y and y>z", "I <3 u @ home, @5", "$5 {a b c}", "US$5, A$AP"],
        *["C# is #1", "# of rows", "R&D; a & b;", "2*3*4 * 5*", "a_b_c, _d", "don`t, it`s", "a[i][j] [sic] (b)", "%50"],
        *["Search & replace", "Q&A", "Enter user_id", "We love rock&roll.", "It was over.Next day", "3. Mai ist frei"],
    ],
)
def test_prose_has_no_marks(text):
    assert find_marks(text) == []


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        ("en", ["Dr. Smith left on Jan. 5.", "It cost $3.50!", "Use System.Console now."]),
        ("deu_Latn", ["Am 3. Oktober kam z. B. Dr. Lang.", "Gut."]),
        ("zh_CN", ["今天很好。", "他说：“好。”", "走吧！"]),
        ("ja", ["「行こう。」と彼は言った。", "明日は？"]),
        ("en", ["In the '80s we sang.", "It's over.", "The girls' band split."]),
        ("en", ['It is 5" wide :( so small.', "It is old.", 'Mine is 7" wide :)']),
        ("en", ['He said "We lost.', 'It was close."', '"Why?" she asked.', "“No idea.”"]),
        ("en", [r"Say \"Go.\"", r"\"No\" is rude.", "**Stop.**", "*Now* go."]),
        ("fr", ["« Il part. »", "« Déjà ? » dit-elle."]),
        ("zh", ["他说：“好。”", "“走吧！”"]),
        (
            "de",
            [
                "Sie wohnt im 4. Stock, zu ihrem 80. Geburtstag.",
                "Er ist 25.",
                "Vom 1. bis 3. Tag geht's Hans' Hund gut.",
            ],
        ),
        ("en", ["1. Open it.", "2. Shut it."]),
        ("en", ['What is it "good for"? asks Ann.', "A ring - 27 km long! - is at Ft. Meade.", "- Yes."]),
        ("en", ["Please call me.", "The answer is no.", "See no. 5 if you are ill.", "Thanks."]),
        ("de", ["Sie liest Abs. 3 im Buch.", "3 Hunde rennen ca. 5 Meter.", "Frag mich.", "Gut."]),
        ("en", ["<b>Go on.</b> 😀", '<a title="No. Way">See</a> {a.B}.', "%s is here."]),
    ],
)
def test_sentences(language, parts):
    text = ("" if language[:2] in ("zh", "ja") else " ").join(parts)
    cuts = sentence_cuts(text, language, find_marks(text))
    assert [text[start:end] for start, end in spans_between(text, cuts)] == parts
    assert "".join(part + gap_after(part) for part in parts).strip() == text


def through(source, translate, order=None):
    """order: for each of the output's units, the source's unit that it attends to."""
    masked = Masked(source, find_marks(source))
    output = translate(masked.text) if callable(translate) else translate
    own, other = ([text[start:end] for start, end in word_spans(text)] for text in (masked.text, output))
    order = order or [min(index, len(own) - 1) for index in range(len(other))]
    weights = np.eye(len(own))[order]
    return restore(
        masked, output, Links(masked.text, own, output, other, weights) if needs_links(masked, output) else None
    )


@pytest.mark.parametrize(
    ("source", "masked"),
    [
        ("{name} has %d <b>new</b> mails 😀.", "XY has 147 new mails."),
        ("At {h}:{m}, %dpx from XY.", "At QZ, KX from XY."),
        ("😀 <a>Home</a><a>About</a> us<br>now", "Home About us now"),
        ("<i>Hi <b>{a}</b></i>, <name> and <u>you", "Hi XY, QZ and you"),
        ("Sent{count}files, press{key}to go {a}of{b}", "Sent 147 files, press XY to go QZ of KX"),
        ("The {n}th of {w}x{h} v{a} my_{b} {c}MB, 50%d", "The XY of QZ KX ZK QX, 147"),
        (r"The caf&eacute; can\'t fit&nbsp;R&amp;D\nin", "The café can't fit R&D in"),
        ("Read **the [new guide](a/b.md)** or ~~`x`~~", "Read the new guide or XY"),
        ("Add 1½ cups, ¾ l and 10⁶ of CO₂ to Acme™ soups.¹", "Add 1 1/2 cups, 3/4 l and 106 of CO2 to Acme soups."),
        ("Print pre&view", "Print preview"),
        ("请看{x}和<b>书</b>。", "请看XY和书。"),
    ],
)
def test_what_the_model_sees(source, masked):
    assert Masked(source, find_marks(source)).text == masked
    assert find_marks(through(source, str).text) != [] and through(source, str).unplaced == ()


def test_tags_follow_their_words():
    restored = through("a <b>red</b> <i>fast <u>car</u></i> 😀!", "une auto vive rouge!", [0, 3, 2, 1, 4])
    assert restored.text == "une <i><u>auto</u> vive</i> <b>rouge</b> 😀!" and not restored.unplaced


def test_a_word_keeps_its_vowel_signs():
    assert through("a <b>book</b>", "एक किताब", [0, 1]).text == "एक <b>किताब</b>"


def test_no_mark_falls_inside_an_unknown_word():
    assert through("So 😀 Özil <b>Öl</b>", "<unk>zil <unk>l", [0, 2]).text == "<unk>zil 😀 <b><unk>l</b>"


def test_what_a_model_spoils_is_mended_and_named():
    lost = through("I see {a} now", "Ich sehe jetzt", [0, 1, 3])
    assert (lost.text, lost.unplaced) == ("Ich sehe {a} jetzt", ("{a}",))
    assert through("I see {a}", "XY sehe XY nun").text == "{a} sehe nun"
    assert through("see http://a.de/b", "siehe XY*").unplaced == ("http://a.de/b",)
    assert through("%s has %s", "QZ hat XY").unplaced == ("%s",)
    assert through("%1$s has %2$s", "QZ hat XY").unplaced == ()
    assert through("<b>a</b> b <i>c</i>", "x", [0]).unplaced == ("<i>", "</i>")


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("the dog of {a}", "XYs Hund", "{a}s Hund"),
        ("the dog of %s", "XYs Hund", "%s Hund"),
        ("the dog of a@b.de", "XYs Hund", "a@b.de Hund"),
        ("the {a} page", "die XY-Seite", "die {a}-Seite"),
        ("the http://a.de/b page", "die XY-Seite", "die http://a.de/b Seite"),
        ("the http://a.de/b and other pages", "die XY- und Seiten", "die http://a.de/b und Seiten"),
        ("the mail a@b.de.", "die Mail-XY.", "die Mail a@b.de."),
        ("see http://a.de/b now", "请看XY吧。", "请看http://a.de/b 吧。"),
        ("at %d,%d", "bei XY", "bei %d,%d"),
        ("the #fun day of @ann", "XY-Tag, QZ's", "#fun Tag, @ann's"),
        ("%1 has %2", "QZ hat XY", "%2 hat %1"),
        (r"it\'s the water", "c'est l'eau", r"c\'est l\'eau"),
        (r"it\'s so", "es ist so", "es ist so"),
        (r'"say \"hi\""', '"sag "hallo""', r'"sag \"hallo\""'),
        (r"one\ntwo", "eins zwei", r"eins\nzwei"),
        ("Save &As", "Speichern als", "Speichern &als"),
        ("&Open", "打开...", "打开(&O)..."),
        ("so <b>very good", "so sehr gut", "so <b>sehr gut"),
    ],
)
def test_nothing_that_the_model_adds_changes_a_mark(source, output, expected):
    restored = through(source, output)
    assert (restored.text, restored.unplaced) == (expected, ())


def test_any_output_gets_every_mark_once_and_its_tags_nested():
    rng = random.Random(0)

    def phrase(depth):
        parts = rng.choices(["one", "two,", "三", "{a}", "%d", "😀", "<br>", "a@b.de", None], k=rng.randint(1, 4))
        tag = "biu"[depth % 3]
        return " ".join(part or f"<{tag}>{phrase(depth + 1)}</{tag}>" for part in parts)

    for _ in range(500):
        source = "So " + phrase(0)
        masked = Masked(source, find_marks(source))
        output = " ".join(rng.choices([*masked.text.split(), "und", "."], k=rng.randint(1, 8)))
        order = [rng.randrange(len(word_spans(masked.text))) for _ in word_spans(output)]
        marks = find_marks(through(source, output, order).text)
        assert sorted(each.text for each in marks) == sorted(each.text for each in masked.marks), (source, output)
        assert all(each.pair is not None for each in marks if each.kind in ("open", "close"))
        assert re.sub(" ", "", through(source, str).text) == re.sub(" ", "", source)


@pytest.mark.parametrize(
    "piece", ["a", "a.", "<a ", '<a b="', "{", "{{a", "%1", "a@", "www.", "<b>", "{a}", "😀", "`", "[a]("]
)
def test_long_lines_take_linear_time(piece):
    text, started = piece * (60_000 // len(piece)), time.process_time()
    marks = find_marks(text)
    sentence_cuts(text, "en", marks)
    Masked(text, marks)
    assert time.process_time() - started < 2


@pytest.mark.parametrize("piece", ["{aN} ", "%d ", "a.N@b.de ", "a <br>"])
def test_many_marks_are_put_back_in_linear_time(piece):
    source, started = "So " + "".join(piece.replace("N", str(n)) for n in range(2000)), time.process_time()
    masked = Masked(source, find_marks(source))
    read = masked.text.split()[:50]
    restored = restore(masked, output := " ".join(read), Links(output, read, output, read, np.eye(50)))
    assert time.process_time() - started < 2
    assert sorted(each.text for each in find_marks(restored.text)) == sorted(each.text for each in masked.marks)
    assert len({each.stand_in for each in masked.hidden}) == len(masked.hidden)


@pytest.mark.parametrize("text", ["It isn’t.", "We CANNOT", "No way", "Never", "tea without milk"])
def test_negations(text):
    assert negation_pattern("en_XX").search(text) and not negation_pattern("de").search(text)
    assert not negation_pattern("en").search("Note that it is not only No. 1, not just now")
