"""Two languages are enough, and OPUS-MT's weights are read rightly."""

import pytest
import torch
from hub_models import make_hub_model
from safetensors.torch import load_file, save_file
from support import headdiv

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._loading.defaults import default_model
from headdiv_fairseq._loading.hub.location import HubOutOfReach, Location


@pytest.mark.parametrize(
    ("pair", "name"),
    [
        ("en de", "google-t5/t5-base"),
        ("EN-gb fra_Latn", "google-t5/t5-base"),
        ("de en", "google/flan-t5-base"),
        ("en zh-Hans", "Helsinki-NLP/opus-mt-en-zh"),
        ("tl en", "Helsinki-NLP/opus-mt-tl-en"),
    ],
)
def test_the_table(pair, name):
    assert default_model(*pair.split()) == name


def test_the_chosen_model_is_named_and_runs(tmp_path, monkeypatch):
    folder = make_hub_model(tmp_path / "model", "t5")
    (bare := tmp_path / "bare").mkdir()
    (bare / "config.json").write_text((folder / "config.json").read_text())
    monkeypatch.setattr("headdiv_fairseq._loading.hub.location.locate", lambda *_: Location(str(folder), bare, None))
    monkeypatch.setattr(
        "headdiv_fairseq._loading.hub.location.get_hf_file_metadata", lambda _: type("", (), {"size": 892e6})
    )
    monkeypatch.setattr("headdiv_fairseq._loading.hub.location.hf_hub_url", lambda *_, **__: "")
    done = headdiv("translate", "--source-lang", "en", "--target-lang", "de", "--max-len-b", 3, stdin="the cat")
    assert len(done.lines) == 5 and done.err.startswith("headdiv: downloading google-t5/t5-base (892 MB)")


def test_there_is_no_second_choice(monkeypatch):
    def refuse(name, *_):
        raise HubOutOfReach("the hub refused it")

    monkeypatch.setattr("headdiv_fairseq._loading.hub.location.locate", refuse)
    for command in ("translate", "paraphrase", "serve --port 0"):
        headdiv(*command.split(), "--source-lang", "en", "--target-lang", "es").refused("opus-mt-en-es", "--model")
    with pytest.raises(HeaddivError, match="opus-mt-en-es"):
        Translator(source_lang="en", target_lang="es")
    headdiv("translate", "--target-lang", "de").refused("--source-lang is needed")
    headdiv("translate", "--source-lang", "../x", "--target-lang", "de").refused("no language's code")


def test_the_demo_says_once_what_it_knows():
    assert headdiv("translate", stdin="Ein Hund.\nEin Mann.").err.count("only German captions") == 1
    assert "captions" not in headdiv("translate", "--model", "demo", stdin="Ein Hund.").err


def changed(tmp_path, change):
    folder = make_hub_model(tmp_path, "marian")
    before = Translator(folder).translate("the cat", k=0, max_len_b=5)
    weights = load_file(folder / "model.safetensors")
    change(weights)
    (folder / "model.safetensors").unlink()
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return before, Translator(folder).translate("the cat", k=0, max_len_b=5)


def test_the_pad_token_takes_no_probability(tmp_path):
    before, after = changed(tmp_path, lambda weights: weights["final_logits_bias"][0, -1:].fill_(20))
    assert before == after


def test_an_output_layer_that_should_be_tied_is(tmp_path):
    def untie(weights):
        weights["lm_head.weight"] = torch.ones_like(weights["model.shared.weight"])

    before, after = changed(tmp_path, untie)
    assert before == after
