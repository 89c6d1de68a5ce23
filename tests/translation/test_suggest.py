"""suggest, and steer's scores and folding."""

import io
import json
import runpy
from dataclasses import asdict

import pytest
from hub_models import FAMILIES, TEXTS, make_hub_model
from support import ROOT, headdiv

from headdiv_fairseq import Translator
from headdiv_fairseq._decoding.alternatives import AlternativesSearch
from headdiv_fairseq._decoding.step import Memory

SOFA = "Ein Mann schläft in einem grünen Raum auf einem Sofa."
CHEF = "Ein Koch schneidet Gemüse."
SHOP = "Vor einem kleinen Laden sitzt ein alter Mann und liest Zeitung."


def suggested(*args):
    return json.loads(headdiv("suggest", *args, "--format", "json").out)["suggestions"]


def check(found, prefix, most):
    words, scores = [each.next.casefold() for each in found], [each.score for each in found]
    assert 1 <= len(set(words)) == len(words) <= most and scores == sorted(scores, reverse=True)
    assert all(each.text.startswith(prefix.strip()) and each.next in each.text for each in found)


@pytest.mark.parametrize("beam", [1, 3])
def test_after_any_prefix_each_next_word_differs(demo, beam):
    whole = "A man sleeps on a couch, in a green room."
    for end in range(0, len(whole) + 1, beam):
        check(demo.suggest(SOFA, whole[:end], m=4, beam=beam), whole[:end], 4)


def test_the_command_and_python_agree(demo):
    found = suggested(SOFA, "--prefix", "A man sleeps ", "-m", 3)
    assert [(each["next"], each["source_word"]) for each in found[:2]] == [("in", "in"), ("on", "auf")]
    assert found == [
        asdict(each) | {"score": round(each.score, 4), "doubts": list(map(asdict, each.doubts))}
        for each in demo.suggest(SOFA, "A man sleeps ", m=3)
    ]
    lines = headdiv("suggest", SOFA, "--prefix", "A man sleeps ", "-m", 3).lines
    assert len(lines) == 3 and lines[1].split(None, 3) == [f"{found[1]['score']:.2f}", "on", "(auf)", found[1]["text"]]


def test_a_word_is_completed_unless_a_space_ends_it(demo):
    first = demo.suggest(CHEF, "A chef is cut")[0]
    assert (first.next, first.text, first.source_word) == ("cutting", "A chef is cutting vegetables.", "schneidet")
    assert all(each.text.startswith("A chef is cut ") for each in demo.suggest(CHEF, "A chef is cut "))
    assert demo.suggest(CHEF, "A chef is cutting vegetables.")[0].next == ""


def test_a_score_is_that_of_the_same_translation(demo):
    (best,) = demo.translate(CHEF, k=0, m=1)
    for prefix in ("", best.text[:9], best.text):
        scores = {each.text: each.score for each in demo.suggest(CHEF, prefix, beam=5)}
        assert scores[best.text] == pytest.approx(best.score, abs=1e-4)


@pytest.mark.parametrize("space", ["", " "])
def test_the_heads_bring_a_word_order_that_the_scores_alone_do_not(demo, monkeypatch, space):
    prefix = "An old man sits and reads a newspaper while" + space
    assert ("in", "Vor") in [(each.next, each.source_word) for each in demo.suggest(SHOP, prefix)]
    monkeypatch.setattr(AlternativesSearch, "_focuses", lambda *_: {})
    assert "in" not in [each.next for each in demo.suggest(SHOP, prefix)]


def test_one_sentence_is_encoded_once(demo, monkeypatch):
    first = demo.suggest(CHEF, "A ")
    encoded, encode = [], Memory.of
    monkeypatch.setattr(Memory, "of", lambda *args: encoded.append(1) or encode(*args))
    for prefix in ("", "A man", "A man sleeps "):
        demo.suggest(SOFA, prefix)
    assert len(encoded) == 1 and demo.suggest(CHEF, "A ") == first and len(encoded) == 2


@pytest.mark.parametrize(
    "flags", ["-m 2", "--beam 4", "--lenpen 2", "--min-len 30", "--max-len-b 4", "--no-repeat-ngram-size 1"]
)
def test_a_flag_changes_the_suggestions(flags):
    assert suggested(SHOP) != suggested(SHOP, *flags.split())


def test_the_general_path_an_lstm_and_an_ensemble(tiny, lstm):
    tuned, general = (Translator(tiny, general=each).suggest("w1 w2", "w3 ", m=2, max_len_b=5) for each in (0, 1))
    assert tuned[0].text == general[0].text and tuned[0].score == pytest.approx(general[0].score, abs=1e-4)
    for model in (lstm, f"{tiny / 'model.pt'}:{tiny / 'other.pt'}"):
        found = Translator(model).suggest("w1 w2", "w3 w1", m=3, max_len_b=5)
        check(found, "w3 w1", 3)
        assert len(found) == 3


@pytest.mark.parametrize("family", ["t5", "marian-separate", "nllb", "bart", "fsmt"])
def test_hub_families(tmp_path, family):
    translator = Translator(make_hub_model(tmp_path, family), **FAMILIES[family][0])
    for prefix in ("", "a ", "a ca"):
        check(translator.suggest(TEXTS[0], prefix, m=3, max_len_b=12), prefix, 3)


def test_a_reward_for_unknown_words_does_not_make_them_likely(demo):
    best = demo.suggest("Ein Hund rennt.", "A", unkpen=-25, m=1, max_len_b=6)[0]
    assert any("<unk>" in each.message for each in best.doubts if each.kind == "unlikely")


def test_refusals():
    headdiv("suggest", " ").refused("empty")
    headdiv("suggest", CHEF, "--prefix", "a " * 300).refused("--prefix", "length limit")
    for command in ("suggest", "steer"):
        done = headdiv(command, "Hund " * 2000, "--model", "demo")
        done.refused("limit")
        assert "--" not in done.err


def test_the_example_builds_a_translation(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["suggest.py", CHEF])
    monkeypatch.setattr("sys.stdin", io.StringIO("A chef is\n2\n-\n1\n1\n1\n"))
    runpy.run_path(str(ROOT / "examples/suggest.py"))
    assert capsys.readouterr().out.endswith("vegetables. A chef is cutting vegetables.\n")


def test_steer_scores_as_translate_does(demo):
    (best,) = demo.translate(SOFA, k=0, m=1)
    scores = [each.score for each in demo.steer(SOFA, prefix="A man") if each.translation == best.text]
    assert scores and scores == pytest.approx([best.score] * len(scores), abs=1e-4)


def test_steer_folds_equal_lines_only_at_a_terminal(monkeypatch):
    command = ("steer", SOFA, "--prefix", "A man sleeps")
    piped = headdiv(*command)
    assert len(piped.lines) == 8 and "headdiv suggest" in piped.err
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(io, "StringIO", type("Terminal", (io.StringIO,), {"isatty": lambda self: True}))
    assert [line.split()[:2] for line in headdiv(*command).lines] == [["heads", "0,5,7"], ["heads", "1,2,3,4,6"]]
