"""--variety: what the knob does, and what every output must be."""

import json
import re
from dataclasses import replace

import pytest
from fairseq_runs import by_translator, generate, interactive
from support import EXAMPLE_SENTENCES, headdiv, sentences

from headdiv_fairseq import Translator
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._selection.choice import choose
from headdiv_fairseq._selection.pool import Pool, Source
from headdiv_fairseq._selection.recipes import recipe_for

CAPTIONS = [
    *EXAMPLE_SENTENCES.read_text("utf-8").splitlines(),
    "Ein Koch schneidet in der Küche Gemüse.",
    "Mehrere Leute warten im Regen auf den Bus.",
    "Ein Mädchen springt von einem Felsen in den See.",
]
SHORT = "Eine Katze schläft."


def letters(text):
    return re.sub(r"\W", "", text.lower())


def draft(text, votes=1.0, score=-0.3):
    """Each word is one token, named by itself."""
    return Candidate(text, votes, text.split(), [score] * (len(text.split()) + 1))


def chosen(source, candidates, m, at_most=False):
    recipe = replace(recipe_for(Decoding(variety=1, m=m, at_most=at_most)), spread=5)
    return sorted(each.text for each, _ in choose(Pool(Source(source), candidates), recipe))


def test_likeness_falls_and_outputs_are_distinct_and_best_first(demo):
    likeness = []
    for variety in (0, 0.4, 1):
        found = demo.translate([*CAPTIONS, SHORT], variety=variety, fill=True)
        for translations in found:
            assert len({letters(each.text) for each in translations}) == 5
            assert translations == sorted(translations, key=lambda each: (bool(each.doubts), -each.score))
        texts = [[each.text for each in translations] for translations in found]
        likeness.append(Statistics.of(SentenceBleu("13a"), texts, []).pwb)
    assert likeness[0] - 5 > likeness[1] > likeness[2] + 5


def test_fewer_outputs_pad_text_and_shorten_jsonl():
    command = ("translate", "--variety", 0.3, "-m", 30)
    full, fewer = (headdiv(*command, *flags, stdin=SHORT).lines for flags in (("--fill",), ()))
    kept = list(filter(None, fewer))
    assert len(full) == len(fewer) == 30 and all(full) and 0 < len(kept) < 30 and fewer[: len(kept)] == kept
    assert len(set(map(letters, kept))) == len(kept)
    record = json.loads(headdiv(*command, "--at-most", "--format", "jsonl", stdin=SHORT).out)
    assert [each["text"] for each in record["translations"]] == kept


def test_at_most_drops_algorithm_1s_repeats(demo):
    texts = [each.text for each in demo.translate(SHORT, k=1)]
    assert [each.text for each in demo.translate(SHORT, k=1, at_most=True)] == list(dict.fromkeys(texts)) != texts


@pytest.mark.parametrize(
    "faulty",
    [
        "Anna bought red apples at the market and then she went home",
        "She bought 12 red apples at the market and then she went home",
        "Anna bought 12 red apples at the market",
        "Anna bought 12 red apples and then she bought 12 red apples home",
        "anna bought 12 red apples at the market and then she went home .",
        "Very good value for money good location breakfast by Anna 12",
    ],
    ids=["a number", "a name", "a clause", "a stutter", "only case and punctuation", "an invention"],
)
def test_an_output_loses_nothing_that_the_others_keep(faulty):
    good = [f"Anna bought 12 red apples at the market and then she {verb} home" for verb in ("went", "walked")]
    pool = [*(draft(each, 3) for each in good), draft(faulty, score=-0.4)]
    assert chosen("Dann kaufte Anna 12 Äpfel", pool, 3, at_most=True) == sorted(good)
    assert chosen("Dann kaufte Anna 12 Äpfel", pool, 2) == sorted(good)


@pytest.mark.parametrize("name", ["Anna", "Émile", "Иван", "Ζωή"])
def test_a_name_is_kept_in_any_script(name):
    good = [f"yesterday {name} {verb} to the old market" for verb in ("went", "walked")]
    pool = [*(draft(each, 3) for each in good), draft("yesterday they went to the old market")]
    assert chosen(f"gestern ging {name} zum alten Markt", pool, 3, at_most=True) == sorted(good)


def test_the_demos_outputs_keep_their_clause(demo):
    (text,) = (each for each in CAPTIONS if "Zeitung" in each)
    for seed in (1, 2, 3):
        assert all(re.search("store|shop", each.text) for each in demo.translate(text, variety=0.3, seed=seed))


def test_an_untranslated_copy_is_left_out_even_where_it_is_likeliest():
    source = "wir wollen noch zwei jahre in dieser stadt arbeiten und dann reisen"
    good = [f"we {verb} to work in this town for two more years and then travel" for verb in ("want", "plan")]
    pool = [draft(source, 6, score=-0.1), *(draft(each, 2) for each in good)]
    assert chosen(source, pool, 2) == sorted(good)
    # A model that rewrites within one language has nothing else to offer.
    alike = [source, source.replace("stadt", "gegend")]
    assert chosen(source, list(map(draft, alike)), 2, at_most=True) == sorted(alike)


@pytest.mark.parametrize("general", [False, True])
def test_short_and_long_sentences_in_one_batch_get_their_own_outputs(tiny, general):
    translator, texts = Translator(tiny, general=general), ["w1 w2", "w3 w1 " * 10, "w4"]
    together = translator.translate(texts, variety=0.5, max_len_b=5)
    apart = [translator.translate(text, variety=0.5, max_len_b=5) for text in texts]
    assert [[each.text for each in own] for own in together] == [[each.text for each in own] for own in apart]


def test_scores_are_the_unmanipulated_models(tiny):
    translator = Translator(tiny, precision="fp32")
    every = translator.translate("w1 w2", k=0, m=1000, beam=1, max_len_b=2)
    for seed in (1, 2, 3):
        for found in translator.translate("w1 w2", variety=0.6, max_len_b=2, seed=seed, fill=True):
            # Two sequences of tokens may spell one text, since control symbols are not shown.
            assert pytest.approx(found.score, abs=1e-4) in [each.score for each in every if each.text == found.text]


@pytest.mark.parametrize("command", [generate, interactive])
def test_fairseqs_commands_give_the_same(tiny, command):
    expected = by_translator(tiny, k=None, variety=0.7)
    assert command(tiny, "--head-sample-variety", 0.7)["H"] == expected != by_translator(tiny, k=None, variety=0)


def test_fairseqs_commands_take_a_metric(tiny):
    found = generate(tiny, "--head-sample-variety", 0.7, "--head-sample-metric", "chrf")["H"]
    assert found == by_translator(tiny, k=None, variety=0.7, metric="chrf") != by_translator(tiny, k=None, variety=0.7)


@pytest.mark.parametrize("flag", ["--head-sample-general", "--print-alignment"])
def test_fairseqs_own_loop_gives_the_same(tiny, flag):
    log = generate(tiny, "--head-sample-variety", 0.7, flag)
    assert log["H"] == by_translator(tiny, k=None, variety=0.7)
    assert ("A" in log) == (flag == "--print-alignment")


def test_a_model_without_heads(lstm):
    (found,) = Translator(lstm).translate(sentences(1), variety=0.5, fill=True, max_len_b=6)
    assert len({each.text for each in found}) == 5


@pytest.mark.parametrize("flags", ["-k 4", "--method top-p", "--pick diverse", "--guard 0.1", "--variety 2", "-m 99"])
def test_refusals(flags):
    headdiv("translate", "--variety", 0.3, *flags.split(), stdin=SHORT).refused(flags.split()[0])


def test_algorithm_1_suggests_it_when_it_repeats_itself():
    assert "--variety 0.3" in headdiv("translate", "-k", 2, stdin=SHORT).err
