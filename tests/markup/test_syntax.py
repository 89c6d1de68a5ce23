"""Messages and Markdown: what is syntax, and what the model is given. Also seeded lines of any marks."""

import random
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from headdiv_fairseq._language.links import Links
from headdiv_fairseq._language.sentences import spans_between
from headdiv_fairseq._language.words import word_spans
from headdiv_fairseq._markup.boundaries import block_cuts, sentence_cuts
from headdiv_fairseq._markup.marks import find_marks
from headdiv_fairseq._markup.masking import ATTEMPTS, Masked
from headdiv_fairseq._markup.restoring import restore


def given_to_the_model(line):
    marks, texts = find_marks(line), []
    for start, end in spans_between(line, block_cuts(marks)):
        own = [replace(mark, start=mark.start - start) for mark in marks if start <= mark.start < end]
        if (masked := Masked(line[start:end], own)).has_words:
            texts.append(masked.text)
    return texts


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("{n, plural, =0 {none} one {# cat} other {# cats of {who}}}", ["none", "1 cat", "147 cats of XY"]),
        ("{g,select,f{she is #1}other{{n,plural,offset:1 other{{g,select,x{# more}}}}}}", ["she is #1", "147 more"]),
        ("Got {n, selectordinal, other {a '{' sign}} at {when}", ["Got", "a XY sign", "at XY"]),
        ("{n, plural, other {cut # short", ["cut 147 short"]),
        (r"Done.\nnext\n\nand one\nline\tName", ["Done.", "next", "and one line", "Name"]),
        ('<p translate="no">Stay</p><p>Go</p><style>a b</style>', ["Go"]),
        ("> - [x] Buy *more **ripe*** figs", ["Buy more ripe figs"]),
        ("> ## Figs", ["Figs"]),
        ("| Size | Name of `a|b` |", ["Size", "Name of XY"]),
        ('See [![a logo](a.png)](https://a.org/b_(c) "Title") and [this][1]', ["See a logo and this"]),
        ("See **https://a.org/_b_/c**, [www.a.org](https://a.org) now", ["See XY, QZ now"]),
        ("```python", []),
        ("[guide]: docs/guide.md", []),
    ],
)
def test_only_the_words_are_translated(line, texts):
    assert given_to_the_model(line) == texts


def test_a_pattern_keeps_the_letters_that_it_touches():
    line = "Use AcmeCloud now"
    assert Masked(line, find_marks(line, [re.compile("Acme")])).text == "Use XY now"


def test_marks_that_were_put_into_a_line_are_found_and_no_others():
    rng = random.Random(0)
    single = ["{a}", "{full name}", "%1", "%s", "$A", "@a", "#a", "&euro;", "`*`", "[a b](c)", "😀", "a@b.de"]
    pairs = [("**", "**"), ("_", "_"), ("~~", "~~"), ("<b>", "</b>"), ("[", "](a/b)"), ("{n, select, a {", "}}")]

    def phrase(unused):
        """Its text, and its marks."""
        texts, marks = ["so"], []
        for _ in range(rng.randint(0, 3)):
            if unused and rng.random() < 0.4:
                opening, closing = pair = rng.choice(unused)
                text, inner = phrase([each for each in unused if each != pair])
                texts, marks = [*texts, opening + text + closing], [*marks, opening, *inner, closing]
            else:
                texts, marks = [*texts, mark := rng.choice(single)], [*marks, mark]
        return " ".join([*texts, "on"]), marks

    for _ in range(400):
        line, marks = phrase(pairs)
        found = find_marks(line)
        assert [each.text for each in found] == marks, line
        assert all(each.pair is not None for each in found if each.kind in ("open", "close")), line


def test_any_jumble_of_syntax_keeps_its_characters():
    rng = random.Random(0)
    pieces = [
        *"{}[]()<>*_`#@$%&;|!'\"\\.,=1é书😀",
        *["word", "So", " ", " "] * 3,
        "<b>",
        "</b>",
        "<p>",
        "<code>",
        "</code>",
    ]
    pieces += ["{n, plural, one {", "} other {", "](a/b)", "&amp;", r"\n", "%d", "{a}", "http://a.de", "**"]
    for _ in range(1500):
        line = " ".join("".join(rng.choices(pieces, k=rng.randint(1, 14))).split())
        marks = find_marks(line)
        assert all(mark.text and line[mark.start : mark.end] == mark.text for mark in marks), line
        assert all(first.end <= second.start for first, second in pairwise(marks)), line
        assert not any(mark.start < cut < mark.end for cut in sentence_cuts(line, "en", marks) for mark in marks), line
        masked = Masked(line, marks, rng.randrange(ATTEMPTS))
        own = [masked.text[start:end] for start, end in word_spans(masked.text)]
        links = Links(masked.text, own, masked.text, own, np.eye(len(own))) if own else None
        restored = restore(masked, masked.text, links).text
        assert Counter(restored.replace(" ", "")) == Counter(line.replace(" ", "")), line
