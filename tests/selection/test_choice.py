"""Metrics, merit and the chooser."""

import random
from collections import Counter

import numpy as np
import pytest
import sacrebleu

from headdiv_fairseq import HeaddivError, select
from headdiv_fairseq._language.words import WORD, gist_of, words_of, written_words
from headdiv_fairseq._options.decoding import Selecting
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._selection.choice import outputs, pool_for
from headdiv_fairseq._selection.metrics import bleu, chrf, ngram_f1
from headdiv_fairseq._selection.ngrams import NGrams
from headdiv_fairseq._selection.pool import Source

ORACLES = {"chrf": sacrebleu.sentence_chrf, "bleu": sacrebleu.sentence_bleu}


def picked(scored, **options):
    candidates = [Candidate(text, 1, text.split(), [score] * (len(text.split()) + 1)) for text, score in scored]
    options = Selecting(**options)
    return [candidates.index(each) for each, _ in outputs(pool_for(Source(""), candidates, options), options)]


def random_texts(seed, count):
    rng, words = random.Random(seed), "a an the The cat cats sat, sat mat. été 3.5 x-y".split()
    return [" ".join(rng.choices(words, k=rng.choice([1, 1, 2, 3, 8, 12]))) for _ in range(count)]


def test_overlap_by_hand():
    # Clipped matches of 3, 2, 0 and 0, among 9, 7, 5 and 3 n-grams.
    overlap = ngram_f1(*NGrams([["a", "a", "b", "c"], ["a", "b", "d", "a", "a"], []]).matches)
    assert overlap[0, 1] == overlap[1, 0] == pytest.approx((6 / 9 + 4 / 7) / 4)
    assert overlap[0, 0] == 1 and not overlap[2].any()


@pytest.mark.parametrize("symbols", [3, 4096], ids=["many repeats", "too many symbols for 64 bits"])
def test_matches_are_those_of_counting(symbols):
    rng = random.Random(0)
    first = [each % symbols for each in range(symbols + 40)]
    sequences = [
        first,
        [],
        *([rng.choice([each] * 9 + [0]) for each in first[: rng.randrange(2 * symbols)]] for _ in range(6)),
    ]
    for order, (matches, sizes) in enumerate(zip(*NGrams(sequences, 7).matches, strict=True), 1):
        counts = [Counter(zip(*(each[skipped:] for skipped in range(order)), strict=False)) for each in sequences]
        assert matches.tolist() == [[(ours & theirs).total() for theirs in counts] for ours in counts]
        assert sizes.tolist() == [each.total() for each in counts]


def test_the_quick_way_to_words_finds_the_same():
    rng, parts = random.Random(0), [*"ab Z  \t\x1c\xa0.'_7²éß\u0301你ก", "<unk>"]
    for text in ("".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(3000)):
        assert written_words(text) == WORD.findall(text)


def test_expected_overlap_by_hand():
    grams = NGrams([["a", "b"], ["a", "a"]])
    found = grams.expected_overlap(np.array([0.75, 0.25]), np.log([0.5, 0.4, 0.5, 0.1]))
    # For each: its unigrams over two, and its bigram. The second "a" of "a a" has no match in "a b".
    first = (1 * 0.5 + 0.75 * 0.4) / 2 + 0.75 * 0.5 * 0.4
    second = (1 * 0.5 + 0.25 * 0.1) / 2 + 0.25 * 0.5 * 0.1
    assert found.tolist() == pytest.approx([first / 4, second / 4])


@pytest.mark.parametrize("metric", [chrf, bleu])
@pytest.mark.parametrize("texts", [[*random_texts(0, 25), ""], [""], ["a", "b"]], ids=["random", "empty", "short"])
def test_a_metric_is_sacrebleus(metric, texts):
    expected = [[ORACLES[metric.__name__](one, [other]).score / 100 for other in texts] for one in texts]
    assert np.abs(metric(texts) - expected).max() < 1e-12


def test_bleu_splits_chinese():
    texts = ["我今天想去公园散步", "我明天想去公园散步"]
    assert bleu(texts)[0, 1] == pytest.approx(sacrebleu.sentence_bleu(texts[0], texts[1:], tokenize="zh").score / 100)


@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize("seed", range(5))
def test_mbr_has_the_highest_mean_against_the_whole_pool(metric, seed):
    texts = random.Random(seed).choices(random_texts(seed, 8), k=16)
    means = {one: np.mean([ORACLES[metric](one, [other]).score for other in texts]) for one in texts}
    (best,) = select(texts, pick="mbr", metric=metric)
    assert means[best.text] == pytest.approx(max(means.values())) == 100 * best.score


def test_the_weight_trades_likelihood_for_difference():
    candidates = [("a b c d e", -0.1), ("a b c d f", -0.2), ("v w x y z", -0.6)]
    assert picked(candidates, pick="diverse", m=2, diversity=0) == [0, 1]
    assert picked(candidates, pick="diverse", m=2, diversity=5) == [0, 2]


def test_picks_are_distinct_wherever_the_pool_allows():
    candidates = [("a b", -0.2), ("a b", -0.1), ("c d", -9)]
    assert picked(candidates, pick="diverse", m=2, diversity=0) == [1, 2]
    assert picked(candidates, pick="diverse", m=3, diversity=0) == [1, 2, 1]


@pytest.mark.parametrize("options", [{"pick": "mbr"}, {"variety": 0, "m": 1}, {"variety": 0, "m": 1, "metric": "chrf"}])
def test_the_consensus_beats_a_likelier_loner(options):
    candidates = [("x y z w", -0.29), ("a b c d", -0.3), ("a b c e", -0.3), ("f b c d", -0.3)]
    assert picked(candidates, **options) == [1]


@pytest.mark.parametrize("scale", [1, 100])
def test_a_users_metric_decides_on_any_scale(scale):
    def by_length(hypotheses, references):
        return [[scale / (1 + abs(len(one) - len(other))) for other in references] for one in hypotheses]

    texts = ["a b c d", "a b c d e f", "uuu vvv www", "xxx yyy zzz", "a b c"]
    assert select(texts, pick="mbr")[0].text == "a b c d"
    (best,) = select(texts, pick="mbr", metric=by_length)
    assert len(best.text) == 11 and best.score == pytest.approx((3 + 1 / 5 + 1 / 7) / 5)


@pytest.mark.parametrize("result", [[1, 2], [[1, 2], [3]], [[1, 2], [3, float("nan")]], "text", None])
def test_a_users_metric_must_give_a_matrix(result):
    with pytest.raises(HeaddivError, match="metric"):
        select(["a", "b"], metric=lambda hypotheses, references: result)


def test_a_token_counts_for_the_word_that_it_begins_in():
    candidate = Candidate(
        "Großes Haus, ja", 1, [" Groß", "es", " ", "Haus", ",", " ja"], [-1, -2, -4, -8, -16, -32, -64]
    )
    assert dict(zip(candidate.words, candidate.word_scores, strict=True)) == {
        "grosses": -3,
        "haus": -12,
        ",": -16,
        "ja": -32,
    }


def test_vowel_signs_belong_to_their_words():
    assert words_of("किताब पढ़ो। 你好") == ["किताब", "पढ़ो", "।", "你", "好"] and gist_of("की") != gist_of("का")


def test_diverse_picks_carry_the_plain_models_score(demo):
    text = "Zwei Hunde spielen im Schnee."
    plain = {each.text: each.score for each in demo.translate(text, k=0, m=30)}
    picked = demo.translate(text, k=8, pick="diverse", diversity=0)
    assert len({each.text for each in picked}) == 5
    assert picked[0].score == pytest.approx(plain[picked[0].text], abs=1e-4)
    assert len(demo.translate(text, pick="mbr")) == 1
