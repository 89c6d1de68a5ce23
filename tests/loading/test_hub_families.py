"""Each hub family on the tuned path, against transformers' own model."""

import pytest
import torch
from hub_models import FAMILIES, TEXTS, hub_translator, make_hub_model, transformers

from headdiv_fairseq import Translator
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._translation.engine.paths import decoder_for

NEWS = ["The central bank raised interest rates on Thursday.", "Heavy rain has closed two roads near the old harbour."]


class Pair:
    """One model, in our engine and in transformers."""

    def __init__(self, translator, name, prompt, forced, longest):
        self.translator, self.model, self.prompt, self.longest = translator, translator._model, prompt, longest
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.theirs = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager").eval()
        if self.theirs.config.model_type == "marian":  # as Marian itself, which has no pad token
            self.theirs.final_logits_bias[0, self.theirs.config.pad_token_id] = -torch.inf
        self.start = [self.theirs.config.decoder_start_token_id]
        if forced:
            is_first_mbart = type(self.tokenizer).__name__ == "MBartTokenizer"
            self.start = self.start[is_first_mbart:] + [self.tokenizer.convert_tokens_to_ids(forced)]

    def ours(self, texts, **options):
        sources = [self.model.source.ids(self.model.source.codec.encode(text)) for text in texts]
        assert sources == self.tokenizer([self.prompt + text for text in texts])["input_ids"]
        decoder = decoder_for(self.model, Decoding(m=1, min_len=0, max_len_b=self.longest, **options))
        return [runs[0][0] for runs in decoder.find(sources)]

    def generate(self, texts, beam):
        inputs = self.tokenizer([self.prompt + text for text in texts], padding=True, return_tensors="pt")
        eos, pad = self.model.special_tokens.eos, self.theirs.config.pad_token_id

        def rules(tokens, scores):
            """At the limit, fairseq's search takes the end mark at its real score."""
            scores[:, list(self.model.special_tokens.banned)] = -torch.inf
            if tokens.size(1) == len(self.start) + self.longest:
                scores[:, :eos] = scores[:, eos + 1 :] = -torch.inf
            return scores

        self.theirs.generation_config = transformers.GenerationConfig(eos_token_id=eos, pad_token_id=pad)
        found = self.theirs.generate(
            **inputs,
            decoder_input_ids=torch.tensor([self.start] * len(texts)),
            decoder_start_token_id=self.start[0],
            num_beams=beam,
            max_new_tokens=self.longest + 1,
            logits_processor=[rules],
            **{"early_stopping": True} if beam > 1 else {},
        )
        rows = [row[len(self.start) :] for row in found.tolist()]
        return [row[: row.index(eos) + 1] for row in rows]

    @torch.no_grad()
    def score(self, text, tokens):
        inputs = self.tokenizer([self.prompt + text], return_tensors="pt")
        logits = self.theirs(
            **inputs, decoder_input_ids=torch.tensor([self.start + tokens[:-1]]), use_cache=False
        ).logits
        return float(logits[0, len(self.start) - 1 :].log_softmax(-1)[range(len(tokens)), tokens].mean())

    def copy_head(self, head):
        """Every head takes this head's queries and keys, and so its weights."""
        layers = self.theirs.get_decoder()
        is_t5 = hasattr(layers, "block")
        attention = layers.block[-1].layer[1].EncDecAttention if is_t5 else layers.layers[-1].encoder_attn

        def copy(module, args, output):
            by_head = output.unflatten(-1, (self.model.heads, -1))
            return by_head[..., head : head + 1, :].expand_as(by_head).flatten(-2)

        parts = (attention.q, attention.k) if is_t5 else (attention.q_proj, attention.k_proj)
        return [part.register_forward_hook(copy) for part in parts]

    def assert_agree(self, texts, beam, head=None):
        ours = self.ours(texts, beam=beam, **{"k": 0} if head is None else {"k": self.model.heads, "head": head})
        hooks = [] if head is None else self.copy_head(head)
        try:
            assert [each.tokens for each in ours] == self.generate(texts, beam)
            expected = [self.score(text, each.tokens) for text, each in zip(texts, ours, strict=True)]
        finally:
            for hook in hooks:
                hook.remove()
        assert [each.score for each in ours] == pytest.approx(expected, abs=2e-4)
        return ours


@pytest.fixture(scope="module", params=FAMILIES)
def pair(request, tmp_path_factory):
    direction, prompt, forced = FAMILIES[request.param]
    folder = make_hub_model(tmp_path_factory.mktemp(request.param), request.param)
    return Pair(Translator(folder, device="cpu", **direction), folder, prompt, forced, longest=9)


@pytest.mark.parametrize("beam", [1, 3])
def test_outputs_and_scores_agree(pair, beam):
    pair.assert_agree(TEXTS, beam)


def test_a_copied_head_agrees_with_a_hooked_model(pair):
    copied, plain = pair.assert_agree(TEXTS, 2, head=1), pair.ours(TEXTS, beam=2, k=0)
    assert [each.score for each in copied] != pytest.approx([each.score for each in plain], abs=1e-3)


@pytest.mark.parametrize("kernels", ["plain"], indirect=True)
@pytest.mark.parametrize("family", ["marian", "nllb", "t5", "flan-t5"])
def test_torchs_kernels_agree_too(kernels, family, tmp_path):
    direction, prompt, forced = FAMILIES[family]
    folder = make_hub_model(tmp_path, family)
    Pair(Translator(folder, device="cpu", **direction), folder, prompt, forced, longest=9).assert_agree(
        TEXTS, 3, head=1
    )


def test_text_is_the_tokenizers(pair):
    for hypothesis, (output,) in zip(
        pair.ours(TEXTS, k=0, unkpen=float("inf")),
        pair.translator.translate(TEXTS, k=0, m=1, min_len=0, max_len_b=9, unkpen=float("inf")),
        strict=True,
    ):
        tokens = [each for each in hypothesis.tokens if each not in pair.model.target.vocabulary.control]
        assert output.text == " ".join(pair.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).split())


def test_text_that_spells_a_tag_or_the_end_mark_stays_text(pair):
    source = pair.model.source
    ids = source.bare_ids(source.codec.encode("the </s> <pad> >>fra<< __ja__ ja_XX jpn_Jpan <2de> <extra_id_0> cat"))
    assert not set(ids) & source.vocabulary.control


@pytest.mark.parametrize(
    ("name", "direction", "prompt", "forced"),
    [
        ("google-t5/t5-small", {"target_lang": "de"}, "translate English to German: ", None),
        pytest.param(
            "google/flan-t5-small",
            {"source_lang": "en", "target_lang": "fr"},
            "translate English to French: ",
            None,
            marks=pytest.mark.large,
        ),
        pytest.param("facebook/bart-large-cnn", {}, "", "<s>", marks=pytest.mark.large),
    ],
)
def test_real_weights(name, direction, prompt, forced):
    real = Pair(hub_translator(name, device="cpu", **direction), name, prompt, forced, longest=30)
    plain = real.assert_agree(NEWS, 3)
    real.assert_agree(NEWS, 1, head=1)
    expected = {"de": "Zentralbank", "fr": "banque"}.get(direction.get("target_lang"), "bank")
    assert expected.lower() in real.model.speller().text(plain[0].tokens).lower()
