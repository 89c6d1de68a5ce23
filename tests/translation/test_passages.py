import random

import pytest

from headdiv_fairseq._translation.passages import passages

PARTS = [
    "One dog.",
    "runs",
    " ",
    "\n",
    "\r\n  ",
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    '<a\n href="x">',
    "<!-- <i> -->",
    "狗",
    "12",
]


@pytest.mark.parametrize("is_html", [False, True])
def test_a_text_that_is_its_own_translation_keeps_its_words_and_lines(is_html):
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(PARTS, k=rng.randint(0, 12)))
        again = "".join(each.laid_out(each.text) for each in passages(text, is_html))
        assert again.split() == text.split()
        assert again.count("\n") == text.count("\n") or (is_html and "<a" in text)


def test_only_prose_is_translated():
    page = "<h1>A\ntitle</h1><!-- no <b>x</b> --><style>\np { color: red }</style><pre><code>a\n  b</code></pre>Bye"
    assert [each.text for each in passages(page, is_html=True)] == ["A <!break> title", "Bye", ""]
