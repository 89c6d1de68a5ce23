"""What a reader gets from t5-small: letters, units, short messages and terms."""

import re

import pytest
from hub_models import hub_translator

from headdiv_fairseq import Doubt, HeaddivError
from headdiv_fairseq._language.words import gist_of
from headdiv_fairseq._options.running import ModelSettings

GERMAN = {"source_lang": "en", "target_lang": "de"}


@pytest.fixture(scope="module")
def t5():
    return hub_translator("google-t5/t5-small")


@pytest.mark.parametrize(
    ("language", "words"),
    [
        (
            "de",
            {
                "Open the door.": "Öffne",
                "Doctors are busy.": "Ärzte",
                "Austria is small.": "Österreich",
                "Ms Muñoz is from Gdańsk.": "Muñoz.*Gdańsk",
            },
        ),
        ("fr", {"She buys eggs.": "œufs"}),
    ],
)
def test_letters_that_the_vocabulary_lacks_are_spelt_out(t5, language, words):
    found = t5.translate(list(words), k=0, m=1, source_lang="en", target_lang=language)
    assert all(re.search(word, own[0].text) for word, own in zip(words.values(), found, strict=True)), found


def test_a_letter_that_cannot_be_restored_gets_a_doubt_and_a_warning(t5, caplog):
    unknown = t5._directed(ModelSettings(**GERMAN)).special_tokens.unk

    def start_with_unknown(input_ids, scores):
        scores[:, unknown] += 100 * (input_ids.size(1) == 1)
        return scores

    _, (found,) = t5.translate(["", "It is 5."], k=0, m=1, doubts=True, logits_processor=[start_with_unknown], **GERMAN)
    assert found.text[0] == "\ufffd" and Doubt("unknown", 0, 1) in found.doubts
    assert "line 2: the model cannot write a letter" in caplog.text


def test_the_vocabulary_settles_a_letter_that_the_model_is_unsure_of(t5):
    found = t5.translate(["Two amendments.", "We like ecology."], variety=0.3, m=10, **GERMAN)
    words = {word for own in found for each in own for word in each.text.rstrip(".").split()}
    assert {"Änderungsanträge", "Ökologie"} <= words and not any(each.startswith(("Önder", "Äkol")) for each in words)


@pytest.mark.parametrize("prefix", ["", "Öffnen Sie"])
def test_steer_writes_such_letters_and_takes_them(t5, prefix):
    found = t5.steer("Open the settings.", prefix=prefix, **GERMAN)
    assert "Öffnen Sie die Einstellungen." in [each.translation for each in found]


@pytest.mark.parametrize("prefix", ["Öffnen Sie ", "Öff"])
def test_suggest_takes_such_a_prefix(t5, prefix):
    found = t5.suggest("Open the settings.", prefix, **GERMAN)
    assert found[0].text == "Öffnen Sie die Einstellungen." and all(each.text.startswith(prefix) for each in found)


def test_feet_do_not_become_metres_in_silence(t5):
    found = t5.translate("The mast is 180 feet tall.", fill=True, **GERMAN)
    wrong = [each for each in found if "Meter" in each.text]
    assert wrong and all("unit" in {doubt.kind for doubt in each.doubts} for each in wrong)


def test_short_messages_are_distinct_with_their_marks_and_never_bare_in_silence(t5):
    sources = ["Step {n} of {total}", "{count} files", "Warning: %s"]
    for source, found in zip(sources, t5.translate(sources, fill=True, **GERMAN), strict=True):
        assert len({gist_of(each.text) for each in found}) == 5
        assert all(each.doubts for each in found if each.text in (source, "{count}", "%s"))


def test_the_sentence_is_built_around_a_term(t5):
    glossary = {"computer": "Rechenanlage", "oil": "Ölprodukt", "Save": None}
    sources = ["The computer is very slow.", "The oil is cheap.", "Now click Save."]
    for options in ({"variety": 0.3}, {"k": 4}):
        slow, cheap, click = t5.translate(sources, glossary=glossary, **options, **GERMAN)
        assert (slow[0].text, cheap[0].text) == ("Die Rechenanlage ist sehr langsam.", "Das Ölprodukt ist billig.")
        assert all(each.text.count("Rechenanlage") == 1 and "Computer" not in each.text for each in slow)
        assert all("Save" in each.text for each in click)


def test_a_run_that_leaves_a_terms_word_out_gives_way_and_a_compound_stays_whole(t5):
    sources = ["A 37-year-old car driver from Aachen was seriously injured in an accident on Thursday evening."]
    sources.append("Gold prices are high.")
    plain, steered = (
        t5.translate(sources, k=8, m=8, glossary=each, **GERMAN)
        for each in (None, {"accident": "Unfall", "gold": "Gold"})
    )
    assert not all("Unfall" in each.text for each in plain[0]) and "Goldpreise" in plain[1][0].text
    assert all("Unfall" in each.text and "verletzt" in each.text and not each.doubts for each in steered[0])
    assert steered[1][0].text == plain[1][0].text


def test_a_line_that_is_too_long_gets_our_message_alone(t5, monkeypatch):
    warned = []
    monkeypatch.setattr("transformers.tokenization_utils_base.logger.warning", warned.append)
    with pytest.raises(HeaddivError, match="longer than the model's limit"):
        t5.translate("a " * 1000, split_sentences=False, **GERMAN)
    assert not warned


def test_a_ban_spares_longer_words_and_holds_for_restored_letters(t5):
    car, author, door = t5.translate(
        ["The car is new.", "The author is on the motorway.", "Open the door."],
        variety=0.3,
        ban=["Auto", "öffnen"],
        **GERMAN,
    )
    assert not any(re.search(r"\b(Auto|[Öö]ffnen)\b", each.text) for each in (*car, *door))
    assert re.search("Autor .*Autobahn", author[0].text)
