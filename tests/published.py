"""The tiny models, laid out as their families' repositories are: the same files, settings and tensor names.

Most of those date from transformers 3 and 4, and differ from what `save_pretrained` writes today.
"""

import json

import torch
from hub_models import make_hub_model, trained
from safetensors.torch import load_file, save_file
from transformers.models.mbart import tokenization_mbart
from transformers.models.mbart50 import tokenization_mbart50
from transformers.models.nllb import tokenization_nllb

CODES = {
    "mbart": tokenization_mbart.FAIRSEQ_LANGUAGE_CODES,
    "mbart50": tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES,
    "nllb": tokenization_nllb.FAIRSEQ_LANGUAGE_CODES,
}
MARKS = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}
FAIRSEQ_MARKS = MARKS | {"sep_token": "</s>", "cls_token": "<s>", "mask_token": "<mask>"}
_OLD_BART = {"add_bias_logits": False, "_num_labels": 3, "num_beams": 5, "max_length": 200, "num_hidden_layers": 2}


def publish(folder, family):
    """The weights are those of `make_hub_model`, with a row for each of the real model's tags."""
    make_hub_model(folder, family, **_SIZES.get(family, {}))
    config, weights = json.loads((folder / "config.json").read_text()), load_file(folder / "model.safetensors")
    for path in list(folder.iterdir()):
        if path.name not in _KEPT.get(family, ()):
            path.unlink()
    config = {name: value for name, value in config.items() if name not in ("dtype", "transformers_version")}
    globals()[f"_{family}"](folder, config, weights)
    write_json(folder / "config.json", config)
    return folder


def add_adapter(folder):
    """What peft saves."""
    folder.mkdir(exist_ok=True)
    write_json(folder / "adapter_config.json", {"peft_type": "LORA", "r": 2, "base_model_name_or_path": "our/model"})
    name = "base_model.model.model.encoder.layers.0.self_attn.q_proj"
    weights = {f"{name}.lora_A.weight": torch.ones(2, 32), f"{name}.lora_B.weight": torch.ones(32, 2)}
    save_file(weights, folder / "adapter_model.safetensors")
    return folder


def write_json(path, value):
    path.write_text(json.dumps(value))


def _save_bin(folder, weights, **options):
    torch.save(weights, folder / "pytorch_model.bin", **options)


def _with_tied_copies(weights, prefix="model."):
    return weights | {f"{prefix}{side}.embed_tokens.weight": weights[f"{prefix}shared.weight"] for side in _SIDES}


def _marian(folder, config, weights):
    """Helsinki-NLP/opus-mt-de-en"""
    for name in ("decoder_vocab_size", "share_encoder_decoder_embeddings", "tie_word_embeddings"):
        config.pop(name, None)
    config |= _OLD_BART | {"static_position_embeddings": True, "normalize_before": False, "normalize_embedding": False}
    config["bad_words_ids"] = [[config["pad_token_id"]]]
    write_json(folder / "tokenizer_config.json", {"target_lang": "en", "source_lang": "de"})
    _save_bin(folder, _with_tied_copies(weights), _use_new_zipfile_serialization=False)
    for other in ("tf_model.h5", "rust_model.ot"):
        (folder / other).write_bytes(b"for another framework")


def _m2m100(folder, config, weights):
    """facebook/m2m100_418M"""
    codes = json.loads((folder / "tokenizer_config.json").read_text())["extra_special_tokens"]
    marks = MARKS | {"sep_token": "</s>", "additional_special_tokens": codes}
    write_json(folder / "special_tokens_map.json", marks)
    write_json(folder / "tokenizer_config.json", marks | {"src_lang": None, "tgt_lang": None, "tokenizer_file": None})
    config |= {"num_beams": 5, "max_length": 200, "early_stopping": True}
    _save_bin(folder, _with_tied_copies(weights) | {"lm_head.weight": weights["model.shared.weight"]})


def _sentencepiece_alone(folder, family, kind="unigram"):
    (folder / "sentencepiece.bpe.model").write_bytes(trained(kind=kind)[0])
    write_json(folder / "special_tokens_map.json", FAIRSEQ_MARKS | {"additional_special_tokens": CODES[family]})
    write_json(folder / "tokenizer_config.json", FAIRSEQ_MARKS | {"src_lang": None, "tgt_lang": None})


def _mbart50(folder, config, weights):
    """facebook/mbart-large-50-many-to-many-mmt"""
    _sentencepiece_alone(folder, "mbart50")
    config |= _OLD_BART | {"tokenizer_class": "MBart50Tokenizer", "normalize_before": True, "forced_eos_token_id": 2}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def _mbart(folder, config, weights):
    """facebook/mbart-large-cc25, tuned and saved with its slow tokenizer."""
    _sentencepiece_alone(folder, "mbart")
    config |= _OLD_BART | {"normalize_before": True, "add_final_layer_norm": True}
    _save_bin(folder, _with_tied_copies(weights))


def _nllb(folder, config, weights):
    """facebook/nllb-200-distilled-600M, tuned and saved with its slow tokenizer."""
    _sentencepiece_alone(folder, "nllb", "bpe")
    config |= {"tokenizer_class": "NllbTokenizer", "max_length": 200}
    _save_bin(folder, _with_tied_copies(weights) | {"lm_head.weight": weights["model.shared.weight"]})


def _fsmt(folder, config, weights):
    """facebook/wmt19-de-en"""
    write_json(folder / "tokenizer_config.json", {"langs": ["de", "en"], "model_max_length": 1024})
    config |= {"num_beams": 5, "length_penalty": 1.1, "early_stopping": False}
    _save_bin(folder, {name: each for name, each in weights.items() if "embed_positions" not in name})


def _mt5(folder, config, weights):
    """google/mt5-small"""
    (folder / "spiece.model").write_bytes(trained(pad_id=0, eos_id=1, unk_id=2, bos_id=-1)[0])
    marks = {name: MARKS[name] for name in ("eos_token", "unk_token", "pad_token")}
    write_json(folder / "special_tokens_map.json", marks)
    write_json(folder / "tokenizer_config.json", marks | {"extra_ids": 0, "additional_special_tokens": None})
    for name in ("dense_act_fn", "is_gated_act", "scale_decoder_outputs"):
        config.pop(name, None)
    config |= {"tokenizer_class": "T5Tokenizer", "tie_word_embeddings": False}
    _save_bin(folder, _with_tied_copies(weights, ""))


_SIDES = ("encoder", "decoder")
_SIZES = {family: {"vocab_size": 45 + len(codes) + 1} for family, codes in CODES.items()}  # pieces, tags and <mask>
_KEPT = {
    "marian": ("source.spm", "target.spm", "vocab.json"),
    "m2m100": ("sentencepiece.bpe.model", "vocab.json", "tokenizer_config.json"),
    "fsmt": ("merges.txt", "vocab-src.json", "vocab-tgt.json"),
}
