"""Each kind of doubt: a fault that it must see, and a sound output that it must leave alone."""

import pytest

from headdiv_fairseq import select
from headdiv_fairseq._language.negation import negation_pattern
from headdiv_fairseq._selection.alternatives import within_reach
from headdiv_fairseq._selection.candidates import Candidate
from headdiv_fairseq._selection.pool import Pool, Source
from headdiv_fairseq._translation.engine.rescoring import sentence_pairs

SHOP = "The shop is not open on Sundays, so please come on another day."
SOUND = [
    "Der Laden ist sonntags nicht geöffnet, also kommen Sie bitte an einem anderen Tag.",
    "Das Geschäft ist sonntags nicht geöffnet, also kommen Sie bitte an einem anderen Tag.",
    "Der Laden ist sonntags nicht geöffnet, daher kommen Sie bitte an einem anderen Tag.",
]


def doubts(text, source=SHOP, others=SOUND, language="de"):
    *rest, own = select([*others, *others, text], source, all=True, source_lang="en", target_lang=language)
    assert not any(each.doubts for each in rest)
    return {each.kind: each.message for each in own.doubts}


@pytest.mark.parametrize(
    ("text", "kind", "named"),
    [
        (SOUND[0].replace("nicht ", ""), "negation", '"not"'),
        (SOUND[0].replace("bitte", "bitte nicht"), "negation", '"nicht"'),
        ("Le magasin n'est pas ouvert le dimanche, alors veuillez venir un autre jour.", "language", "French"),
        (SOUND[0].replace("Laden", "магазин"), "language", "магазин"),
        ("Here is the translation: " + SOUND[0], "extra", "Here is"),
        ("Deutsch: " + SOUND[0], "extra", "Deutsch:"),
        ("<think>Hm.</think>" + SOUND[0], "extra", "<think>"),
        (SOUND[0] + "<|im_end|>", "extra", "im_end"),
        (SOUND[0] + " (Anmerkung: förmliche Anrede gewählt.)", "extra", "Anmerkung"),
        (SOUND[0].replace("kommen", "kommen kommen"), "extra", "kommen kommen"),
        (SOUND[0].replace(", also", " &amp; also"), "extra", "&amp;"),
        (SOUND[0].removesuffix(" Tag."), "missing", "anderen"),
    ],
)
def test_a_fault_is_named_and_never_picked(text, kind, named):
    assert named in doubts(text)[kind]
    picks = select([text, *SOUND, *SOUND], SHOP, variety=1, source_lang="en", target_lang="de")
    assert sorted(each.text for each in picks) == sorted(SOUND)


def test_an_opposite_may_stand_for_a_negation():
    assert not doubts(SOUND[0].replace("nicht geöffnet", "geschlossen"))


@pytest.mark.parametrize(
    "row",
    """ar|هذا المتجر مفتوح اليوم|هذا المتجر غير مفتوح اليوم
    cs|Obchod je dnes otevřený.|Obchod není dnes otevřený.
    da|Butikken er åben i dag.|Butikken er ikke åben i dag.
    es|La tienda está abierta hoy.|La tienda no está abierta hoy.
    fi|Kauppa on auki tänään.|Kauppa ei ole auki tänään.
    fr|Le magasin est ouvert aujourd'hui.|Le magasin n'est pas ouvert aujourd'hui.
    he|החנות פתוחה היום.|החנות לא פתוחה היום.
    hi|दुकान आज खुली है।|दुकान आज खुली नहीं है।
    hu|A bolt ma nyitva tart.|A bolt ma nem tart nyitva.
    id|Toko itu buka hari ini.|Toko itu tidak buka hari ini.
    it|Il negozio è aperto oggi.|Il negozio non è aperto oggi.
    ja|その店は今日開いています。|その店は今日開いていません。
    ko|그 가게는 오늘 문을 엽니다.|그 가게는 오늘 문을 안 엽니다.
    nl|De winkel is vandaag open.|De winkel is vandaag niet open.
    pl|Sklep jest dziś otwarty.|Sklep nie jest dziś otwarty.
    pt|A loja está aberta hoje.|A loja não está aberta hoje.
    ro|Magazinul este deschis astăzi.|Magazinul nu este deschis astăzi.
    ru|Магазин сегодня открыт.|Магазин сегодня не открыт.
    sv|Butiken är öppen i dag.|Butiken är inte öppen i dag.
    tr|Dükkan bugün açık.|Dükkan bugün açık değil.
    uk|Магазин сьогодні відкритий.|Магазин сьогодні не відкритий.
    vi|Cửa hàng hôm nay mở cửa.|Cửa hàng hôm nay không mở cửa.
    zh|这家商店今天营业。|这家商店今天不营业。""".split("\n"),
    ids=lambda row: row.strip()[:2],
)
def test_a_lost_negation_in_each_language(row):
    language, plain, negated = row.strip().split("|")
    assert negation_pattern(language).search(negated) and not negation_pattern(language).search(plain)
    assert "negation" in doubts(plain, "The shop is not open today.", [negated], language)


@pytest.mark.parametrize("changed", ["{Name}", "{nom}", ""])
def test_a_changed_placeholder(changed):
    sound = "Hallo {name}, Ihre Bestellung ist fertig."
    assert "{name}" in doubts(sound.replace("{name}", changed), "Hello {name}, your order is ready.", [sound])["mark"]


def test_a_source_in_another_language_doubts_every_output():
    source = "Le magasin n'est pas ouvert le dimanche, alors veuillez venir un autre jour."
    (only,) = select(SOUND, source, source_lang="en", target_lang="de")
    assert any("source seems to be in French" in each.message for each in only.doubts)


@pytest.mark.parametrize(
    ("source", "usual", "text", "language"),
    [
        ("We met Obama in Berlin.", "我们在柏林见到了Obama。", "我们在柏林见到了奥巴马。", "zh"),
        ("It was the EU that paid.", "Es war die EU, die zahlte.", "Es war die Europäische Union, die zahlte.", "de"),
        ("It is 150 feet tall.", "Es ist 150 Fuß hoch.", "Es ist 45 Meter hoch.", "de"),
        ("It is 68 °F outside.", "Draußen sind es 68 °F.", "Draußen sind es 20 °C.", "de"),
    ],
)
def test_another_form_of_the_same_thing_passes(source, usual, text, language):
    assert not doubts(text, source, [usual], language)


def test_faulty_candidates_do_not_outvote_sound_ones():
    chatty = ["Here is the translation: " + SOUND[2]] * 9
    options = {"m": 1, "source_lang": "en", "target_lang": "de"}
    assert select([*chatty, *SOUND, SOUND[1]], SHOP, **options) == select([*SOUND, SOUND[1]], SHOP, **options)


def scored(text, **surprises):
    words = text.split()
    return Candidate(text, 1, words, [*(-surprises.get(word, 0.0) for word in words), 0.0])


@pytest.mark.parametrize("tail", ["", " und" + "".join(f" w{letter}" for letter in "abcdefghijklmnop")])
def test_an_alternative_is_judged_by_what_it_changes(tail):
    doubts_in_tail = {f"w{letter}": 1.0 for letter in "abcdefgh"}
    rows = [
        ("er fängt den Ball", {}),
        ("er holt den Ball", {"holt": 1.5}),
        ("er isst den Ball", {"isst": 3.0}),
        ("er fängt dem Ball", {"dem": 1.5}),  # as likely as holt, but another ending alone
    ]
    pool = Pool(Source("x"), [scored(text + tail, **own, **doubts_in_tail) for text, own in rows])
    assert within_reach(pool, [0, 1, 2, 3], 2.0) == [0, 1]


def test_a_model_that_is_unsure_of_everything_still_has_alternatives():
    usual = {"er": 1.5, "den": 1.5, "Ball": 1.5, "fängt": 2.0}
    pool = Pool(Source("x"), [scored("er fängt den Ball", **usual), scored("er holt den Ball", **usual, holt=2.5)])
    assert within_reach(pool, [0, 1], 2.0) == [0, 1]


def test_more_variety_lets_in_bolder_alternatives(demo):
    captions = ["Ein Koch schneidet in der Küche Gemüse.", "Mehrere Leute warten im Regen auf den Bus."]
    few, many = (sum(map(len, demo.translate(captions, variety=each, m=10))) for each in (0.3, 1))
    assert 2 < few < many


def test_a_paragraph_is_as_sure_as_its_weakest_sentence(demo):
    pairs = [
        ("Ein Hund rennt am Strand.", "A dog is running on the beach."),
        ("Zwei Kinder spielen im Sand.", "Two children are playing in the sand."),
        ("Eine Frau liest ein Buch.", "A woman is reading a book."),
    ]
    alone = [select([text], source, model=demo)[0] for source, text in pairs]
    source, text = map(" ".join, zip(*pairs, strict=True))
    (whole,) = select([text], source, model=demo)
    assert not whole.doubts and whole.confidence == pytest.approx(min(each.confidence for each in alone), abs=0.1)


def test_sentences_that_a_translation_joins_stay_together():
    source, text = "It rains. We stay in. The others have gone home.", "Es regnet, wir bleiben. Die anderen sind heim."
    assert sentence_pairs(source, text, ("en", "de")) == [
        ("It rains. We stay in.", "Es regnet, wir bleiben."),
        ("The others have gone home.", "Die anderen sind heim."),
    ]
