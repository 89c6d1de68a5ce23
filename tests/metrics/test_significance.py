"""Intervals and paired tests, for systems and for curves."""

import random

import numpy as np
import pytest
import sacrebleu
from file_forms import as_jsonl
from support import WORDS, figures, headdiv, sentences, write

from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics, corpus_bleus
from headdiv_fairseq._metrics.curves import difference_at, estimate, quality_at

TEXTS = sentences(80, longest=20)


def noisy(texts, rate, seed):
    rng = random.Random(seed)
    return [" ".join(rng.choice(WORDS) if rng.random() < rate else word for word in text.split()) for text in texts]


def system(rate, seed=0, texts=TEXTS):
    return [list(each) for each in zip(*(noisy(texts, rate, f"{seed} {run}") for run in range(3)), strict=True)]


REFERENCES = [noisy(TEXTS, 0.1, seed) for seed in "ab"]


@pytest.mark.parametrize(("tokenize", "lowercase"), [("13a", False), ("intl", True), ("char", False), ("zh", True)])
def test_sacrebleus_private_methods_agree_with_its_public_ones(tokenize, lowercase):
    ours, theirs = SentenceBleu(tokenize, lowercase), sacrebleu.BLEU(lowercase, tokenize=tokenize)
    for text, *known in zip(
        ["It's A 狗, w1. ", "", *TEXTS],
        ["it's a 狗.", "x", *REFERENCES[0]],
        ["Its", "y z", *REFERENCES[1]],
        strict=True,
    ):
        (counts,), expected = ours.statistics([text], known), theirs.corpus_score([text], [[each] for each in known])
        assert counts.tolist() == [expected.sys_len, expected.ref_len, *expected.counts, *expected.totals]
        assert ours.corpus(counts) == expected.score == pytest.approx(float(corpus_bleus(counts.astype(float))))


def test_a_resample_is_the_bleu_of_its_sentences():
    outputs, draw = system(0.2), np.random.default_rng(7).integers(len(TEXTS), size=len(TEXTS))
    drawn = Statistics.of(SentenceBleu(), [outputs[n] for n in draw], [[each[n] for n in draw] for each in REFERENCES])
    resampled = Statistics.of(SentenceBleu(), outputs, REFERENCES).resampled(7)
    assert {name: each[0] for name, each in resampled.items()} == pytest.approx(
        {"rfb": drawn.rfb, "rfb_per_reference": drawn.rfb_per_reference, "pwb": drawn.pwb}
    )


def test_per_reference_rfb_and_the_like_for_like_test(tmp_path):
    good, bad = (write(tmp_path / str(rate), as_jsonl(system(rate))) for rate in (0.1, 0.3))
    refs = [("--ref", write(tmp_path / f"ref{n}", each)) for n, each in enumerate(REFERENCES)]

    def score(path, *flags):
        return figures(headdiv("score", path, "--format", "json", *flags))

    same = score(good, *refs[0], *refs[1], "--baseline", good)
    assert same["like_for_like"]["p_values"] == {"rfb": 1, "rfb_per_reference": 1, "pwb": 1}
    assert same["rfb_per_reference"] == pytest.approx(np.mean([score(good, *each)["rfb"] for each in refs]))
    low, high = same["intervals"]["rfb_per_reference"]
    assert low < same["rfb_per_reference"] < high < same["rfb"]
    paired = score(bad, *refs[0], *refs[1], "--baseline", good)["like_for_like"]
    assert max(paired["p_values"].values()) < 0.01 and paired["baseline"]["rfb"] == same["rfb"]
    assert headdiv("score", good, *refs[0], "--baseline", good).out.count("p = 1.000") == 2


@pytest.mark.parametrize("quality", ["rfb", "rfb_per_reference"])
def test_curves_at_equal_pwb(quality):
    def curve(seeds, texts=TEXTS):
        runs = ([system(rate, seed, texts) for seed in seeds] for rate in (0.2, 0.05))
        return [estimate([Statistics.of(SentenceBleu(), each, REFERENCES) for each in outputs]) for outputs in runs]

    first, twin, worse = curve([0, 1]), curve([2, 3]), curve([0], noisy(TEXTS, 0.2, "c"))
    middle = np.mean([each["pwb"].value for each in first])
    found = quality_at(first, middle, quality)
    assert found.value == pytest.approx(np.mean([each[quality].value for each in first]))
    assert found.interval[0] < found.value < found.interval[1]
    assert difference_at(first, first, middle, quality).p_value == 1
    assert difference_at(first, twin, middle, quality).is_tie
    gap = difference_at(first, worse, middle, quality)
    assert not gap.is_tie and 0 < gap.interval[0] < gap.value < gap.interval[1]
    assert quality_at(first, 99, quality) is None and difference_at(first, worse, 1, quality) is None
