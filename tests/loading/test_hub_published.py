"""Hub models as their repositories, the Trainer and peft really leave them."""

import json
import shutil
import sys
from importlib import metadata, util

import pytest
import sentencepiece
import torch
from hub_models import FAMILIES, TEXTS, hub_translator, make_hub_model, skip_without_hub, trained, transformers
from huggingface_hub import hf_hub_download
from published import CODES, add_adapter, publish, write_json
from safetensors.torch import load_file, save_file
from support import headdiv

from headdiv_fairseq import HeaddivError, Translator, _transformers
from headdiv_fairseq._loading.folders import ModelFolder
from headdiv_fairseq._loading.hub.fetch import fetch
from headdiv_fairseq._loading.hub.location import locate
from headdiv_fairseq._options.running import ModelSettings


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return tmp_path_factory.mktemp("published")


@pytest.fixture
def published(originals, tmp_path):
    """A copy to change."""

    def copy(family):
        if not (originals / family).exists():
            publish(originals / family, family)
        return shutil.copytree(originals / family, tmp_path / family)

    return copy


def translate(folder, family, *flags, text=TEXTS[0]):
    direction = [f"--{name.replace('_', '-')}={value}" for name, value in FAMILIES[family][0].items()]
    command = ("translate", "--model", folder, *direction, "--max-len-b", 6, "-m", 2, "--format", "jsonl", *flags)
    return headdiv(*command, stdin=text + "\n")


def outputs(*args, **options):
    """With their scores, which tell the sources of a random model apart."""
    (line,) = translate(*args, **options).lines
    return [(each["text"], each["score"]) for each in json.loads(line)["translations"]]


def change_json(path, **values):
    write_json(path, json.loads(path.read_text()) | values)


def change_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    change(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("family", ["marian", "m2m100", "fsmt", "mt5"])
def test_the_published_files_translate_as_todays_do(published, tmp_path, family):
    assert outputs(published(family), family) == outputs(make_hub_model(tmp_path / "today", family), family)


def test_fsmt_with_one_table_for_both_sides(tmp_path):
    """As facebook/wmt19-en-de."""
    folder = make_hub_model(tmp_path, "fsmt", tie_word_embeddings=True, src_vocab_size=80, tgt_vocab_size=80)
    expected = outputs(folder, "fsmt")
    change_weights(folder, lambda weights: [weights.pop(name) for name in list(weights) if "embed_positions" in name])
    assert outputs(folder, "fsmt") == expected


def test_learnt_positions_may_not_be_missing(published):
    folder = published("mbart50")
    change_weights(folder, lambda weights: weights.pop("model.decoder.embed_positions.weight"))
    translate(folder, "mbart50").refused("lacks 1 of its weights", "embed_positions")


@pytest.mark.parametrize("saved_by", ["transformers 3", "transformers 4", "today's"])
@pytest.mark.parametrize("family", CODES)
def test_tags_have_fairseqs_numbers(published, family, saved_by):
    """Four marks, the pieces, and then the tags in their order."""
    folder, kind = published(family), "bpe" if family == "nllb" else "unigram"
    pieces = sentencepiece.SentencePieceProcessor(model_proto=trained(kind=kind)[0])
    tags = {code: index for index, code in enumerate(CODES[family], len(pieces) + 1)}
    if saved_by == "transformers 4":
        added = {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, **tags, "<mask>": max(tags.values()) + 1}
        listed = {index: {"content": symbol, "special": True} for symbol, index in added.items()}
        change_json(folder / "tokenizer_config.json", added_tokens_decoder=listed, additional_special_tokens=[*tags])
    elif saved_by == "today's":
        transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    model = Translator(folder, source_lang="de", target_lang="ja")._model
    source, target = (tags[code] for code in (("deu_Latn", "jpn_Jpan") if family == "nllb" else ("de_DE", "ja_XX")))
    words = [index + 1 for index in pieces.encode(TEXTS[0])]
    expected = ([*words, 2, source], (target,)) if family == "mbart" else ([source, *words, 2], (2, target))
    assert (model.source.ids(model.source.codec.encode(TEXTS[0])), model.special_tokens.start) == expected
    assert model.speller().text([*tags.values(), *words]) == TEXTS[0]


def test_a_script_that_the_model_lacks_is_refused(published):
    translate(published("mbart50"), "mbart50", "--target-lang", "zh-Hant").refused("zh-Hant is not one of", "zh_CN")


def test_a_trainers_checkpoint(published):
    folder = published("mbart50")
    expected = outputs(folder, "mbart50")
    for name in ("optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state.pth", "training_args.bin"):
        torch.save({"state": {}}, folder / name)
    assert outputs(folder, "mbart50") == expected
    write_json(folder / "trainer_state.json", {"global_step": 500})
    torch.save({}, folder / "ema.pt")
    assert outputs(folder, "mbart50") == expected


def test_a_fairseq_folder_may_hold_a_config(tmp_path):
    for name in ("config.json", "checkpoint_best.pt"):
        (tmp_path / name).touch()
    assert ModelFolder.find(tmp_path, ModelSettings()).checkpoints == [tmp_path / "checkpoint_best.pt"]


def test_adapters_are_refused_by_name(published, tmp_path):
    alone, folder = add_adapter(tmp_path / "adapter"), published("mbart50")
    torch.save({}, alone / "optimizer.pt")
    translate(alone, "mbart50").refused("LoRA", "adapter_config.json", "merge_and_unload")
    change_weights(folder, lambda weights: weights.update({"model.encoder.layers.0.fc1.lora_A": torch.ones(2, 32)}))
    translate(folder, "mbart50").refused("adapter's weights", "fc1.lora_A")
    translate(add_adapter(folder), "mbart50").refused("LoRA", "adapter_config.json", "merge_and_unload")


@pytest.mark.parametrize(
    ("family", "name"),
    [
        ("marian", "source.spm"),
        ("marian", "vocab.json"),
        ("marian", "pytorch_model.bin"),
        ("m2m100", "pytorch_model.bin"),
        ("mbart50", "sentencepiece.bpe.model"),
        ("mbart50", "model.safetensors"),
        ("fsmt", "vocab-tgt.json"),
        ("mt5", "spiece.model"),
    ],
)
def test_a_file_that_is_cut_short_is_damaged_and_one_that_is_gone_is_not(published, family, name):
    path = published(family) / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    translate(path.parent, family).refused(f"{path} is damaged")
    path.unlink()
    result = translate(path.parent, family)
    result.refused("is incomplete", name)
    assert "is damaged" not in result.err


def test_other_faults_are_not_called_damage(published, monkeypatch):
    def refused(folder, family, *message):
        result = translate(folder, family)
        result.refused(*message)
        assert "damaged" not in result.err.replace(str(folder), "")

    folder = published("marian")
    change_json(folder / "config.json", decoder_ffn_dim=40)
    refused(folder, "marian", "do not fit its config.json", "fc1")
    change_json(folder / "config.json", activation_function="unheard-of")
    refused(folder, "marian", "transformers cannot load", "unheard-of")
    folder = published("fsmt")
    torch.save({"settings": ModelSettings()}, folder / "pytorch_model.bin")
    refused(folder, "fsmt", "hold Python objects")
    folder = published("mbart50")
    mapping = transformers.utils.import_utils.BACKENDS_MAPPING
    monkeypatch.setitem(mapping, "protobuf", (bool, mapping["protobuf"][1]))
    monkeypatch.setattr(transformers.utils, "is_protobuf_available", bool)
    refused(folder, "mbart50", "pip install protobuf")


def with_punctuation(folder, marks):
    """In place of the last pieces, so that the weights still fit."""
    symbols = list(json.loads((folder / "vocab.json").read_text()))
    for piece, mark in zip("EFG:", marks, strict=True):
        symbols[symbols.index(piece)] = mark
    write_json(folder / "vocab.json", {symbol: index for index, symbol in enumerate(symbols)})
    return folder


def test_typographic_punctuation_is_no_unknown_token(published):
    folder = with_punctuation(published("marian"), "\"'-.")
    plain = outputs(folder, "marian", text='the " cat \' s " - a . dog - house')
    assert outputs(folder, "marian", text="the „ cat ’ s “ — a 。 dog ‑ house") == plain
    assert outputs(folder, "marian", text="the « cat ‹ s » – a . dog - house") == plain
    assert outputs(folder, "marian", text="the § cat ' s \" - a . dog - house") != plain


def test_punctuation_that_the_vocabulary_has_is_kept(published):
    codec = Translator(with_punctuation(published("marian"), "\"'“-"))._model.source.codec
    assert codec.tokenize("„cat“, dog’s …") == "\"cat“, dog's …"  # it has no full stop to spell the last with


def test_any_auto_class_is_fetched_with_the_same_errors(published, tmp_path):
    folder = locate(str(published("mbart50")), None, "--judge")
    assert type(fetch(folder, "AutoModel").model).__name__ == "MBartModel"
    with pytest.raises(HeaddivError, match="lacks 4 of its weights, such as classification_head"):
        fetch(folder, "AutoModelForSequenceClassification")
    with pytest.raises(HeaddivError, match="^--judge .* is no file or folder here"):
        locate(str(tmp_path / "absent"), None, "--judge")


def test_tests_skip_only_where_the_hub_is_out_of_reach(published, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(pytest.skip.Exception, match="cannot be reached"):
        hub_translator("our/model")
    with pytest.raises((HeaddivError, pytest.skip.Exception), match="on the hub") as caught, skip_without_hub():
        Translator(published("marian"), revision="main")
    assert caught.type is HeaddivError


@pytest.mark.parametrize(("version", "is_hidden"), [("5.20.0", True), ("5.25.0", False)])
def test_a_broken_torchaudio_is_hidden_from_the_releases_that_import_it(tmp_path, monkeypatch, version, is_hidden):
    (tmp_path / "torchaudio.py").write_text("raise OSError('Could not load this library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "torchaudio", None)  # so that it is put back
    del sys.modules["torchaudio"]
    monkeypatch.setattr(metadata, "version", lambda name: version)
    _transformers.import_transformers()
    assert (util.find_spec("torchaudio") is None) == is_hidden


@pytest.mark.large
def test_mbart50_on_its_real_sentencepiece_model(published, tmp_path):
    """XLM-R shares it."""
    with skip_without_hub():
        xlmr = fetch(locate("FacebookAI/xlm-roberta-base", None, "--model"), "AutoModelForMaskedLM")
    folder, wide = published("mbart50"), make_hub_model(tmp_path / "wide", "mbart50", vocab_size=250_054)
    shutil.copy(hf_hub_download("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"), folder)
    shutil.copy(wide / "model.safetensors", folder)
    change_json(folder / "config.json", vocab_size=250_054)
    model, text = Translator(folder, source_lang="en", target_lang="ro")._model, "It’s “Öl” — 東京 ½"
    assert model.source.ids(model.source.codec.encode(text)) == [250_004, *xlmr.tokenizer(text)["input_ids"][1:]]
    assert model.special_tokens.start == (2, 250_020) and set(model.weights._family.tags) == set(CODES["mbart50"])
