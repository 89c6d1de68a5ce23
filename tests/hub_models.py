"""A tiny random model and tokenizer of each hub family, built offline."""

import contextlib
import functools
import io
import json
import random

import pytest
import sentencepiece
import torch
from tokenizers import pre_tokenizers

from headdiv_fairseq import Translator
from headdiv_fairseq._loading.hub.location import HubOutOfReach
from headdiv_fairseq._transformers import import_transformers

transformers = import_transformers()

WORDS = "the a cat dog bird sees likes finds small green house garden today never and".split()
TEXTS = [
    "the cat sees a small bird",
    "never",
    "a dog likes the green garden and the house today",
    "the bird finds a cat",
]
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
SIZES = {
    "d_model": 32,
    "max_position_embeddings": 64,
    "init_std": 0.3,
    **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in (("layers", 2), ("ffn_dim", 48))},
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
}
T5_TASKS = {
    f"translation_en_to_{code}": {"prefix": f"translate English to {name}: "}
    for code, name in (("de", "German"), ("fr", "French"))
}
# For each: the direction to ask for, the text that transformers needs before a sentence, and the forced first token.
FAMILIES = {
    "marian": ({}, "", None),
    "marian-tags": ({"target_lang": "fr"}, ">>fra<< ", None),
    "marian-separate": ({"source_lang": "de"}, "", None),
    "m2m100": ({"source_lang": "de", "target_lang": "ja"}, "", "__ja__"),
    "nllb": ({"source_lang": "de", "target_lang": "ja"}, "", "jpn_Jpan"),
    "mbart": ({"source_lang": "de", "target_lang": "ja"}, "", "ja_XX"),
    "mbart50": ({"source_lang": "de_DE", "target_lang": "ja"}, "", "ja_XX"),
    "bart": ({}, "", "<s>"),
    "fsmt": ({}, "", None),
    "t5": ({"target_lang": "de"}, "translate English to German: ", None),
    "flan-t5": ({"source_lang": "de", "target_lang": "fr"}, "translate German to French: ", None),
    "mt5": ({"prompt": "today:"}, "today: ", None),
    "madlad": ({"target_lang": "de"}, "<2de> ", None),
}


@contextlib.contextmanager
def skip_without_hub():
    """Around the loading of real weights. A wrong name or a fault in loading still fails the test."""
    try:
        yield
    except HubOutOfReach as error:
        pytest.skip(f"the hub is out of reach: {error}")


def hub_translator(name, **options):
    with skip_without_hub():
        return Translator(name, **options)


def make_hub_model(folder, family, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    kind = "marian" if family.startswith("marian") else "t5" if family in ("flan-t5", "mt5", "madlad") else family
    tokenizer, config = globals()[f"_{kind}"](folder, family)
    config.update(settings)
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():
        for name, weights in model.named_parameters():
            if name.endswith("bias") or "norm" in name:
                weights += 0.1 * torch.randn_like(weights)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias += 0.3 * torch.randn_like(model.final_logits_bias)
        if family in ("flan-t5", "mt5", "madlad"):  # these have an output layer of their own
            model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.lm_head.weight))
    model.generation_config.forced_eos_token_id = None
    if family == "bart":
        model.generation_config.forced_bos_token_id = 0
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@functools.cache
def trained(size=44, kind="unigram", **marks):
    rng, model = random.Random(size), io.BytesIO()
    lines = [" ".join(rng.choices([*WORDS, "translate English to German: French"], k=6)) for _ in range(200)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=size,
        model_type=kind,
        minloglevel=2,
        num_threads=1,
        **marks,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [(processor.id_to_piece(index), processor.get_score(index)) for index in range(3, size)]


def _vocabulary(path, symbols):
    path.write_text(json.dumps({symbol: index for index, symbol in enumerate(symbols)}))
    return str(path)


def _model_file(path, size=44):
    path.write_bytes(trained(size)[0])
    return str(path)


def _pieces(size=44):
    return [piece for piece, _ in trained(size)[1]]


def _merges(start=""):
    """Codes that make half of the words whole."""
    words = [start + word for word in WORDS[::2]]
    return list(dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word))))


def _marian(folder, family):
    is_separate, tags = family.endswith("separate"), [">>fra<<", ">>spa<<"] * family.endswith("tags")
    symbols = ["</s>", "<unk>", *tags, *_pieces(), "<pad>"]
    target = ["</s>", "<unk>", *reversed(_pieces(40)), "<pad>"] if is_separate else symbols
    tokenizer = transformers.MarianTokenizer(
        _model_file(folder / "source.spm"),
        _model_file(folder / "target.spm", 40 if is_separate else 44),
        _vocabulary(folder / "vocab.json", symbols),
        _vocabulary(folder / "target_vocab.json", target) if is_separate else None,
        source_lang="de",
        target_lang="roa" if tags else "en",
        separate_vocabs=is_separate,
    )
    pad = len(target) - 1
    return tokenizer, transformers.MarianConfig(
        vocab_size=len(symbols),
        decoder_vocab_size=len(target),
        share_encoder_decoder_embeddings=not is_separate,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        scale_embedding=True,
        **SIZES,
    )


def _m2m100(folder, family):
    vocabulary = _vocabulary(folder / "vocab.json", SPECIALS + _pieces())
    tokenizer = transformers.M2M100Tokenizer(vocabulary, _model_file(folder / "sentencepiece.bpe.model"), src_lang="de")
    return tokenizer, transformers.M2M100Config(vocab_size=tokenizer.encoder_size + 108, **SIZES)


def _nllb(folder, family):
    merges = _merges("▁")
    symbols = dict.fromkeys([*SPECIALS, "▁", *"".join(WORDS), *map("".join, merges)])
    codes = ["deu_Latn", "eng_Latn", "jpn_Jpan", "zho_Hans", "zho_Hant", "arb_Arab"]
    tokenizer = transformers.NllbTokenizer(
        {symbol: index for index, symbol in enumerate(symbols)}, merges, src_lang="deu_Latn", extra_special_tokens=codes
    )
    return tokenizer, transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **SIZES)


def _mbart(folder, family):
    kind = transformers.MBartTokenizer if family == "mbart" else transformers.MBart50Tokenizer
    tokenizer = kind(vocab=[(each, 0.0) for each in SPECIALS] + trained()[1], src_lang="de_DE")
    return tokenizer, transformers.MBartConfig(
        vocab_size=len(tokenizer), scale_embedding=True, decoder_start_token_id=2, **SIZES
    )


_mbart50 = _mbart


def _bart(folder, family):
    merges = _merges("Ġ")
    letters = [each for each in sorted(pre_tokenizers.ByteLevel.alphabet()) if each.islower() and each.isascii()]
    symbols = dict.fromkeys([*SPECIALS, "Ġ", *letters, *map("".join, merges), "<mask>"])
    tokenizer = transformers.BartTokenizer({symbol: index for index, symbol in enumerate(symbols)}, merges)
    return tokenizer, transformers.BartConfig(vocab_size=len(tokenizer), **SIZES)


def _fsmt(folder, family):
    merges = [(first, second + "</w>" * (first + second in WORDS)) for first, second in _merges()]
    letters = [letter + end for letter in sorted(set("".join(WORDS))) for end in ("", "</w>")]
    source, target = (
        SPECIALS + letters + list(map("".join, merges)),
        SPECIALS + letters[::-1] + ["&apos;s</w>", ",</w>"],
    )
    (folder / "merges.txt").write_text("".join(f"{first} {second} 1\n" for first, second in merges))
    files = _vocabulary(folder / "vocab-src.json", source), _vocabulary(folder / "vocab-tgt.json", target)
    tokenizer = transformers.FSMTTokenizer(["de", "en"], *files, str(folder / "merges.txt"))
    return tokenizer, transformers.FSMTConfig(
        langs=["de", "en"], src_vocab_size=len(source), tgt_vocab_size=len(target), **SIZES
    )


def _t5(folder, family):
    tags = ["<2de>", "<2ja>"] * (family == "madlad")
    vocabulary = [(each, 0.0) for each in ("<pad>", "</s>", "<unk>", *tags)] + trained()[1]
    tokenizer = transformers.T5Tokenizer(vocab=vocabulary, extra_ids=2)
    gated = {} if family == "t5" else {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    return tokenizer, (transformers.MT5Config if family == "mt5" else transformers.T5Config)(
        vocab_size=len(tokenizer) + 3,
        d_model=32,
        d_kv=6,  # so that the heads are not as wide as the model, as in Flan-T5
        d_ff=48,
        num_layers=2,
        num_decoder_layers=2,
        num_heads=4,
        relative_attention_num_buckets=8,
        relative_attention_max_distance=6,
        decoder_start_token_id=0,
        task_specific_params=T5_TASKS if family in ("t5", "flan-t5") else None,
        **gated,
    )
