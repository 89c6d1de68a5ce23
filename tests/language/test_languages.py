"""A user's language code against the real lists of each family."""

import pytest
from published import CODES
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._language.codes import choose_language, plain_language

OFFERED = {
    **CODES,
    "m2m100": FAIRSEQ_LANGUAGE_CODES["m2m100"],
    "romance": "fr es it pt pt_br ro pt_BR fr_CA fr_BE es_ES es_MX pt_PT fr_FR".split(),
    "opus-pt": ["pob", "por"],
    "opus-zh": "cmn cmn_Hans cmn_Hant yue yue_Hans yue_Hant lzh wuu".split(),
    "opus-north": "dan fao isl nno nob swe".split(),
    "regions": ["pt_BR", "pt_PT"],
}
FOUND = {
    "nllb": "de:deu_Latn DEU_latn:deu_Latn ar:arb_Arab ar-EG:arb_Arab zh-Hant:zho_Hant zh-CN:zho_Hans zh_TW:zho_Hant "
    "zh-HK:zho_Hant no:nob_Latn nb:nob_Latn nn:nno_Latn nb-NO:nob_Latn ps:pbt_Arab fa:pes_Arab fa-IR:pes_Arab "
    "fa-AF:prs_Arab ko:kor_Hang ko-KR:kor_Hang ja-JP:jpn_Jpan pt-BR:por_Latn tw:twi_Latn ak:aka_Latn ms:zsm_Latn "
    "ff:fuv_Latn qu:quy_Latn tl:tgl_Latn iw:heb_Hebr ks-Deva:kas_Deva yue:yue_Hant",
    "m2m100": "deu:de zh-CN:zh zh-Hans:zh no:no nb:no nob_Latn:no ps:ps pbt_Arab:ps fa-IR:fa pes_Arab:fa nso:ns fil:tl",
    "mbart50": "en:en_XX en-GB:en_XX zh:zh_CN zh-Hans:zh_CN fa:fa_IR ps:ps_AF pt-BR:pt_XX ar-EG:ar_AR de-CH:de_DE",
    "romance": "pt_BR:pt_BR pt_br:pt_br pt-BR:pt_BR pt-br:pt_br PT-BR:pt_BR pob:pt_BR pt:pt por:pt fr:fr fra:fr "
    "fr-CH:fr fr-ca:fr_CA es-419:es_MX",
    "opus-pt": "pt-BR:pob pt_br:pob pt:por pt-PT:por >>por<<:por",
    "opus-zh": "zh:cmn zh-CN:cmn_Hans zh-Hant:cmn_Hant zh-TW:cmn_Hant yue-HK:yue_Hant",
    "opus-north": "no:nob nb:nob nn:nno",
}


@pytest.mark.parametrize("model", FOUND)
@pytest.mark.parametrize("flag", ["--source-lang", "--target-lang"])
def test_plain_languages_find_a_models_own(model, flag):
    expected = dict(pair.split(":") for pair in FOUND[model].split())
    assert {given: choose_language(given, OFFERED[model], flag) for given in expected} == expected


@pytest.mark.parametrize("model", OFFERED)
def test_each_of_a_models_codes_finds_itself(model):
    assert [choose_language(code, OFFERED[model], "--target-lang") for code in OFFERED[model]] == OFFERED[model]


def test_nllb_answers_to_nearly_every_code_of_the_other_families():
    missed = set()
    for code in OFFERED["m2m100"] + OFFERED["mbart50"]:
        try:
            assert plain_language(choose_language(code, CODES["nllb"], "--target-lang")) in (plain_language(code), "nb")
        except HeaddivError:
            missed.add(code)
    assert missed == {"br", "fy", "zh"}  # two that it lacks, and one that it has in two scripts


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        *(("mbart50", given, "not one of") for given in ("zh-Hant", "zh-TW", "zho_Hant", "bs", "ms", "", "und")),
        *(("m2m100", given, "not one of") for given in ("zh-Hant", "nn", "sr-Latn", "gsw", "yue")),
        ("nllb", "sr-Latn", "not one of"),
        ("nllb", "zh", "ambiguous; this model offers zho_Hans, zho_Hant$"),
        ("regions", "pt", "ambiguous"),
    ],
)
def test_a_neighbouring_language_or_script_is_not_taken(model, given, message):
    with pytest.raises(HeaddivError, match=message):
        choose_language(given, OFFERED[model], "--target-lang")


def test_a_code_without_a_script_reads_any():
    assert choose_language("zh-Hant", OFFERED["m2m100"], "--source-lang") == "zh"
    with pytest.raises(HeaddivError, match="not one of"):
        choose_language("zh-Hant", OFFERED["mbart50"], "--source-lang")


def test_the_only_language_needs_no_flag():
    assert choose_language(None, ["de"], "--target-lang") == "de"
