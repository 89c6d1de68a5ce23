"""Splitting and joining, around a source of candidates that needs no model and has no attention."""

import random
import textwrap

import pytest

from headdiv_fairseq._formats.lines import Line
from headdiv_fairseq._formats.paragraphs import running_on
from headdiv_fairseq._options.decoding import Selecting
from headdiv_fairseq._options.running import TextOptions
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._translation.masking import Masking
from headdiv_fairseq._translation.passages import Passage
from headdiv_fairseq._translation.pipeline import Pipeline
from headdiv_fairseq._translation.segment import Stage

PARTS = ["One dog.", "runs", " ", "\n", "\r\n  ", "\n\n", "<p>", "</p>", "<b>", "</b>", "<!-- <i> -->", "狗", "12"]
PROSE = (
    "The library will be closed for a week while the roof is being repaired, and books that are due "
    "in that time may be kept longer. Readers can use the branch near the station until then."
)


class Rewriting(Stage):
    def __init__(self, rewrite):
        self.rewrite, self.seen = rewrite, []

    def prepare(self, segments):
        for each in segments:
            self.seen.append(each.text)
            each.candidates = [Candidate(self.rewrite(each.text))]


def through(text, rewrite=str, is_html=False):
    """The translation, and what the source of candidates was given."""
    pipeline = Pipeline([Masking(), source := Rewriting(rewrite)], Selecting(m=1))
    ((passage, record),) = pipeline.translate([Passage.of(1, text, TextOptions(), is_html)])
    return next((each.text for each in passage.laid_out(record)), text), source.seen


@pytest.mark.parametrize("is_html", [False, True])
def test_a_text_that_is_its_own_translation_keeps_its_characters_and_lines(is_html):
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices(PARTS, k=rng.randint(0, 12)))
        again, _ = through(text, is_html=is_html)
        assert sorted("".join(again.split())) == sorted("".join(text.split())), text
        assert (again.count("\n"), again.count("\r")) == (text.count("\n"), text.count("\r")), text


def test_only_prose_is_translated():
    page = "<h1>A\ntitle</h1><!-- no <b>x</b> --><style>\np { color: red }</style><pre><code>a\n  b</code></pre>Bye"
    expected = page.replace("title", "TITLE").replace("Bye", "BYE")
    assert through(page, str.upper, is_html=True) == (expected, ["A title", "Bye"])


def test_a_mark_may_span_the_lines_of_a_text():
    text = "Run this:\n\n```sh\nmake all\n  make test\n```\n{n, plural,\n  one {# dog}\n  other {# dogs}\n}\n"
    expected = text.replace("Run this", "RUN THIS").replace("dogs", "DOGS").replace("dog", "DOG")
    assert through(text, str.upper) == (expected, ["Run this:", "1 dog", "147 dogs"])


def test_without_attention_marks_follow_the_order_of_the_words():
    found, _ = through("one <b>two</b> three {x} four", lambda text: "eins zwei drei vier")
    assert found == "eins <b>zwei</b> drei {x} vier"


@pytest.mark.parametrize("width", [35, 50, 72])
def test_wrapped_sentences_are_whole_and_are_spread_over_their_lines(width):
    lines = [Line(number, text) for number, text in enumerate(textwrap.wrap(PROSE, width), 1)]
    source = Rewriting(lambda text: text.replace(" ", "en ").upper())
    records = list(Pipeline([source], Selecting(m=1)).translate_lines(running_on(lines, True, True)))
    assert source.seen == PROSE.replace(". ", ".|").split("|")
    assert [each.line.text for each in records] == [each.text for each in lines]
    parts = [each[0].text for each in records]
    assert " ".join(parts) == " ".join(map(source.rewrite, source.seen))
    assert all(0.5 < len(part) / len(line.text) < 2.5 for part, line in zip(parts, lines, strict=True))
