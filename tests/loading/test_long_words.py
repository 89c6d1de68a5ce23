"""A line without spaces takes linear time to tokenise, and loses nothing."""

import random
import string
import time

import pytest
from support import headdiv, write

from headdiv_fairseq._loading.segmenters import load_segmenter
from headdiv_fairseq._loading.subwords import Codec


@pytest.mark.parametrize("letters", [".", string.ascii_lowercase])
def test_moses_and_merges(tmp_path, letters):
    merges = [f"{first} {second}" for first in letters for second in letters]
    codec = Codec((), load_segmenter(write(tmp_path / "codes", ["#version: 0.2", *merges])), "en", True, False)
    text = "".join(random.Random(0).choices(letters, k=30_000 if letters == "." else 5000))
    began = time.process_time()
    assert codec.merge(codec.encode(text)).replace(" .", ".") == text
    assert time.process_time() - began < 2


def test_skipping_a_line_of_combining_marks(tiny):
    assert headdiv("translate", "--model", tiny, "-m", 1, "--max-len-b", 2, stdin="w1\n").lines  # the imports
    began = time.process_time()
    skipped = headdiv(
        "translate",
        "--model",
        tiny,
        "-m",
        1,
        "--long-lines",
        "skip",
        "--no-split-sentences",
        stdin="a" + "\u0301\u0316" * 50_000,
    )
    assert skipped.lines == [""] and time.process_time() - began < 2
