"""Seeded random n-best lists: what is written is read back, and a damaged one is refused in one line."""

import json
import random

import pytest

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._formats.nbest import format_nbest, read_nbest
from headdiv_fairseq._formats.pools import PoolFiles
from headdiv_fairseq._language.characters import clean

WORDS = 'a ü 猫 7 -0.5 | || ||| |||| " \\ { } [ F0= H-1 S-0 &amp; <b> |0-1| nan'.split()


def as_jsonl(outputs, rng):
    records = [{"id": index, "translations": [{"text": text} for text in own]} for index, own in enumerate(outputs)]
    return "".join(
        json.dumps(each, ensure_ascii=rng.random() < 0.5) + "\n" for each in rng.sample(records, len(records))
    )


def as_moses(outputs, rng):
    return "".join(format_nbest(index, [(text, -rng.random()) for text in own]) for index, own in enumerate(outputs))


def as_log(outputs, rng):
    lines = []
    for index, own in rng.sample(list(enumerate(outputs)), len(outputs)):
        lines.append(f"S-{index}\tsource")
        for text in own:
            score = rng.choice(["-0.5", "-1e-05", "-inf", "0"])
            lines += [f"H-{index}\t{score}\tpieces", f"D-{index}\t{score}\t{text}", f"P-{index}\t-0.1 -0.2"]
    return "".join(line + "\n" for line in lines)


def random_outputs(rng):
    m = rng.randint(1, 3)

    def text():
        return clean(rng.choice(["", " "]).join(rng.choices(WORDS, k=rng.randint(1, 5))))

    return [[text() for _ in range(m)] for _ in range(rng.randint(1, 4))]


@pytest.mark.parametrize("form", [as_jsonl, as_moses, as_log])
def test_what_is_written_is_read_back(tmp_path, form):
    path = tmp_path / "list"
    for seed in range(300):
        outputs = random_outputs(rng := random.Random(seed))
        path.write_text(form(outputs, rng), encoding="utf-8")
        assert read_nbest(path, len(outputs)).outputs == outputs, seed
        assert [each.texts for each in PoolFiles([str(path)], None, None, None)] == outputs, seed


@pytest.mark.parametrize("form", [as_jsonl, as_moses, as_log])
def test_a_damaged_list_is_refused_or_keeps_its_shape(tmp_path, form):
    path, refused = tmp_path / "list", 0
    for seed in range(300):
        outputs = random_outputs(rng := random.Random(seed))
        text = form(outputs, rng)
        start = rng.randrange(len(text))
        inserted = rng.choice(["", "\n", "\t", "9" * 30, "null", "[]", "٣", *WORDS, text])
        path.write_text(text[:start] + inserted + text[start + rng.choice([0, 1, 5, 40, 999]) :], encoding="utf-8")
        try:
            found = read_nbest(path, len(outputs))
        except HeaddivError as error:
            refused += 1
            assert "\n" not in str(error) and str(path) in str(error), seed
        else:
            assert [len(each) for each in found.outputs] == [found.m] * len(outputs), seed
    assert 30 < refused < 300


def test_a_broken_separator_is_no_text(tmp_path):
    (tmp_path / "list").write_text("0 ||| a ||| 1\n1 |||||| 1\n2 ||||| F0= 1 ||| 1\n")
    with pytest.raises(HeaddivError, match="line 3 is not ID"):
        read_nbest(tmp_path / "list")
