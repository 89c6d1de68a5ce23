"""Every kind of model lists its directions, and translates in each one that it lists."""

from types import SimpleNamespace

import pytest
from hub_models import TEXTS, make_hub_model
from support import TINY, WORDS, make_model, write

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.running import TextOptions
from headdiv_fairseq._options.wording import Wording
from headdiv_fairseq._serving.libretranslate.languages import Languages
from headdiv_fairseq._serving.service.service import Order, TranslationService

NLLB = ["de", "en", "ja", "zh-Hans", "zh-Hant", "ar"]
OFFERED = {
    "marian": {"de": ["en"]},
    "marian-tags": {"de": ["fr", "es"]},
    "nllb": {code: [each for each in NLLB if each != code] for code in NLLB},
    "bart": {"src": ["tgt"]},
    "t5": {"en": ["de", "fr"]},
    "madlad": {"de": ["ja"], "ja": ["de"]},
    "fairseq": {"de": ["en", "fr"], "en": ["fr"]},
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("directions")
    flags = "--lang-pairs de-en,de-fr,en-fr --encoder-langtok src --decoder-langtok"
    (root / "fairseq").mkdir()
    write(root / "fairseq/dict.fr.txt", [f"{word} 1" for word in WORDS])
    make_model(root / "fairseq", TINY + flags, task="translation_multi_simple_epoch")
    return {name: root / name if name == "fairseq" else make_hub_model(root / name, name) for name in OFFERED}


def desk_for(translator, **wording):
    return TranslationService(translator._weights, {"max_len_b": 6}, TextOptions(), Wording(**wording))


def translated(service, source, target, text=TEXTS[0]):
    plan = service.translate(
        [text], Order(service.directions.find(source, target), (Decoding(**service.options.search(), k=0, m=1),))
    )
    return plan.finish(plan.run(plan.items))[0][0][0].text


@pytest.mark.parametrize("name", OFFERED)
def test_directions(folders, name):
    translator = Translator(folders[name])
    service = desk_for(translator)
    offered = {each.code: sorted(each.targets) for each in service.directions.languages if each.targets}
    assert offered == {source: sorted(targets) for source, targets in OFFERED[name].items()}
    assert len(set(service.directions.default)) == 2
    for source, targets in offered.items():
        named = {"source_lang": source, "target_lang": targets[-1]} if name != "bart" else {}
        (wanted,) = translator.translate(TEXTS[0], k=0, m=1, max_len_b=6, **named)
        assert translated(service, source, targets[-1]) == wanted.text
    if len(offered) > 1:
        with pytest.raises(HeaddivError, match="auto needs a text"):
            service.directions.find("auto", None)


def test_names_and_the_default_that_flags_give(folders):
    directions = desk_for(Translator(folders["nllb"], source_lang="ar", target_lang="zh-TW")).directions
    assert directions.find(None, None) == ("arb_Arab", "zho_Hant")
    described = {each.code: (each.name, each.writing) for each in directions.languages}
    assert (described["ar"], described["zh-Hant"]) == (("Arabic", "rtl"), ("Chinese (Traditional)", "ltr"))


def test_libretranslates_codes(folders):
    languages = Languages(desk_for(Translator(folders["nllb"])).directions)
    assert languages.direction("zh", "zt", "") == (("zho_Hans", "zho_Hant"), None)
    assert languages.direction("auto", "zh", "Ein Hund rennt über die Wiese.")[0] == ("deu_Latn", "zho_Hans")
    listed = {each["code"]: each["targets"] for each in languages.listed()}
    assert {"zh", "zt", "zh-Hans"} <= {*listed} & {*listed["de"]}


def test_libretranslates_codes_for_brazil_and_the_philippines():
    own = {code: code for code in ("en", "pt-BR", "pt-PT", "fil")}
    languages = Languages(SimpleNamespace(codes=own, find=lambda *pair: pair))
    assert languages.direction("pb", "tl", "") == (("pt-BR", "fil"), None)


def test_a_glossary_file_is_for_one_direction(folders, tmp_path):
    terms = write(tmp_path / "terms.csv", ["w1,w30"])
    with pytest.raises(HeaddivError, match="--glossary .* --target-lang"):
        desk_for(Translator(folders["fairseq"]), glossary=terms)
    translator = Translator(folders["fairseq"], source_lang="de", target_lang="en")
    plain, service = desk_for(translator), desk_for(translator, glossary=terms)
    assert "w30" in translated(service, "de", "en", "w1 w2") and "w30" not in translated(plain, "de", "en", "w1 w2")
    assert translated(service, "de", "fr", "w1 w2") == translated(plain, "de", "fr", "w1 w2")
