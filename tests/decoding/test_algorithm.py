import pytest
import torch
import transcription
from support import REFERENCE, needs_shared, sentences

from headdiv_fairseq import Translator
from headdiv_fairseq._decoding.algorithm import UNCHANGED, choose_heads, copy_heads, guard
from headdiv_fairseq._decoding.draws import Runs
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics

CPU = torch.device("cpu")


def pointing_at(*positions):
    return torch.eye(4)[list(positions)] * 0.6 + 0.1


@pytest.mark.parametrize(("k", "expected"), [(0, [-1, -1, -1]), (1, [-1, -1, 1]), (2, [-1, 2, 1]), (3, [3, 2, 1])])
def test_a_step_is_confusing_when_no_position_has_more_than_k_votes(k, expected):
    weights = torch.stack([pointing_at(0, 0, 0, 1), pointing_at(2, 2, 3, 3), pointing_at(0, 1, 2, 3)])
    assert choose_heads(weights, torch.tensor([3, 2, 1]), k).tolist() == expected


def test_only_confusing_rows_are_copied():
    weights = torch.stack([pointing_at(0, 1, 2, 3)] * 2)
    copied = copy_heads(weights, torch.tensor([UNCHANGED, 2]))
    assert torch.equal(copied, torch.stack([weights[0], pointing_at(2, 2, 2, 2)]))


def test_guard_keeps_tokens_with_a_share_of_the_top_probability():
    assert guard(torch.tensor([[0.8, 0.15, 0.05]]).log(), 0.1).tolist() == [[False, False, True]]


def test_draws_are_uniform_and_independent_between_runs_and_steps():
    runs = Runs.start([[number, 2] for number in range(4000)], range(2), 1, CPU)
    first, second = runs.heads(0, 8), runs.heads(1, 8)
    for one, other in ((first[::2], first[1::2]), (first[::2], second[::2])):
        counts = torch.bincount(one * 8 + other, minlength=64)
        assert ((counts - 62.5) ** 2 / 62.5).sum() < 104  # chi-squared, 63 degrees of freedom, p = 0.001


def test_draws_never_change():
    """Users reproduce stored outputs from their seeds."""
    runs = Runs.start([[7, 8, 9, 2]], range(5), 1, CPU)
    assert [runs.heads(step, 8).tolist() for step in (0, 1)] == [[0, 7, 1, 5, 5], [2, 6, 0, 7, 7]]


@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize(
    ("checkpoints", "options"),
    [
        ("model.pt", {"k": 3}),
        ("model.pt", {"k": 3, "pick": "nth"}),
        ("model.pt", {"k": 4, "head": 5}),
        ("model.pt:other.pt", {"k": 3}),
    ],
)
def test_generator_matches_the_transcription(tiny, general, checkpoints, options):
    translator = Translator(f"{tiny}/{checkpoints}", general=general, device="cpu")
    model, texts = translator._model, sentences(4, seed=3)
    assert len({len(text.split()) for text in texts}) > 1, "the batch must be padded"
    outputs = translator.translate(texts, m=3, beam=3, seed=7, max_len_b=6, **options)
    is_mixed = False
    for text, translations in zip(texts, outputs, strict=True):
        for run, translation in enumerate(translations):
            source = model.source.ids(text.split())
            finished, steps = transcription.decode(
                model.weights.members, source, options["k"], run, 7, 3, 6, options.get("head")
            )
            tokens, score = finished[run if "pick" in options else 0]
            assert translation.text == " ".join(model.target.pieces(tokens))
            assert translation.score == pytest.approx(score, abs=1e-4)
            is_mixed |= any(len(set(conditions)) == 2 for conditions in steps)
    assert is_mixed, "the condition must hold for some hypotheses of a step and not for others"


@pytest.mark.parametrize("general", [False, True])
def test_batches_and_order_change_nothing(tiny, general):
    texts, options = sentences(9), {"k": 5, "max_len_a": 1.0, "max_len_b": 2}

    def translate(texts, seed=1, **resources):
        outputs = Translator(tiny, general=general, **resources).translate(texts, seed=seed, **options)
        return [[each.text for each in translations] for translations in outputs]

    state = torch.get_rng_state()
    expected = translate(texts)
    assert translate(texts, batch_size=1) == expected
    assert translate(texts, max_tokens=12) == expected  # splits a sentence's runs too
    assert translate(texts[::-1])[::-1] == expected
    assert translate(texts, seed=2) != expected
    assert torch.equal(state, torch.get_rng_state())


@needs_shared
@pytest.mark.parametrize(("k", "rfb", "pwb"), [(3, 40.3, 76.3), (4, 36.5, 62.3), (5, 33.6, 53.1), (8, 30.5, 44.6)])
def test_reference_model_lands_on_its_known_figures(k, rfb, pwb):
    outputs = Translator(REFERENCE).translate(read_lines(REFERENCE / "valid.bpe.de")[:500], k=k, pre_encoded=True)
    texts = [[each.text for each in translations] for translations in outputs]
    measured = Statistics.of(SentenceBleu("none"), texts, [read_lines(REFERENCE / "valid.tok.en")[:500]])
    print(f"K = {k}: {measured.rfb:.2f} / {measured.pwb:.2f}")
    assert measured.rfb == pytest.approx(rfb, abs=1)
    assert measured.pwb == pytest.approx(pwb, abs=2.5)
