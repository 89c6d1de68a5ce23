"""--arch lstm_attention against Luong et al.'s formulas, and through the commands."""

import json

import pytest
import torch
from fairseq import checkpoint_utils
from support import fairseq, headdiv, make_model, sentences, write

from headdiv_fairseq import HeaddivError

SCORES = ("dot", "general", "concat")
SIZES = "--encoder-embed-dim 8 --encoder-bidirectional --decoder-embed-dim 16 --decoder-out-embed-dim 16"


def build(folder, flags, arch="lstm_attention"):
    import headdiv_fairseq._plugin.register  # noqa: F401

    return make_model(folder, f"{SIZES} {flags}", arch=arch)


def load(folder):
    return checkpoint_utils.load_model_ensemble([str(folder / "model.pt")])[0][0].eval()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {score: build(tmp_path_factory.mktemp(score), f"--attention-score {score}") for score in SCORES}


def formula(score, layer, h, s):
    if score == "dot":
        return h @ s
    if score == "general":
        return h @ layer.input_proj.weight.T @ s
    w = torch.cat([layer.input_proj.weight, layer.source_proj.weight], 1)
    return layer.score_proj.weight[0] @ torch.tanh(w @ torch.cat([h, s]))


@pytest.mark.parametrize("score", SCORES)
@torch.no_grad()
def test_weights_and_state_follow_the_formulas(folders, score):
    layer, lengths = load(folders[score]).decoder.attention, [5, 3, 1]
    torch.manual_seed(0)
    for weights in layer.parameters():
        weights.normal_(std=0.3)
    states, source = torch.randn(3, 16), torch.randn(5, 3, 16)
    output, weights = layer(states, source, torch.arange(5)[:, None] >= torch.tensor(lengths))
    for row, (h, length) in enumerate(zip(states, lengths, strict=True)):
        expected = torch.stack([formula(score, layer, h, s) for s in source[:length, row]]).softmax(0)
        context = expected @ source[:length, row]
        torch.testing.assert_close(weights[:, row], torch.cat([expected, torch.zeros(5 - length)]))
        torch.testing.assert_close(output[row], torch.tanh(layer.output_proj.weight @ torch.cat([context, h])))


def test_the_default_is_fairseqs_own_lstm(tmp_path):
    ours, stock = load(build(tmp_path / "ours", "")), load(build(tmp_path / "stock", "", arch="lstm"))
    batch = torch.tensor([[5, 6, 7, 2]]), torch.tensor([4]), torch.tensor([[2, 8, 9]])
    torch.testing.assert_close(ours(*batch), stock(*batch), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--attention-score dot --decoder-hidden-size 12", "--decoder-hidden-size of 16"),
        ("--decoder-attention False", "--decoder-attention"),
    ],
)
def test_refusals(tmp_path, flags, message):
    with pytest.raises(HeaddivError, match=message):
        build(tmp_path, flags)


def test_concat_takes_sides_of_unlike_widths(tmp_path):
    folder = build(tmp_path, "--attention-score concat --decoder-hidden-size 12")
    assert len(headdiv("translate", "--model", folder, "-k", 0, "--max-len-b", 4, stdin="w1 w2\n").lines) == 5


@pytest.mark.parametrize("score", SCORES)
def test_commands(folders, tmp_path, score):
    lines = sentences(4, longest=5)
    source, model = write(tmp_path / "source", lines), ("--model", folders[score], "--max-len-b", 6)
    together = headdiv("translate", source, *model, "-k", 0).lines
    assert len(together) == 20 and together == headdiv("translate", source, *model, "-k", 0, "--batch-size", 1).lines
    headdiv("translate", source, *model, "-k", 1).refused("multi-head")
    assert headdiv("inspect", source, *model, "-k", 0, "--out", tmp_path / "page.html").status == 0
    assert lines[0].split()[0] in (tmp_path / "page.html").read_text("utf-8")
    gold = write(tmp_path / "gold", ["0-0"] * 4)
    done = headdiv(
        "analyze", *model, "--source", source, "--ref", source, "--alignments", gold, "--out", tmp_path / "a"
    )
    assert done.status == 0, done.err
    rates = json.loads((tmp_path / "a/analysis.json").read_text("utf-8"))["aer"]["before"]
    assert rates["heads"] == [[rates["mean"]]] and 0 < rates["mean"] <= 100


def test_fairseq_train_learns_every_weight_of_concat(tmp_path):
    start = build(tmp_path, "--attention-score concat")
    for name in ("train.de-en.de", "train.de-en.en", "valid.de-en.de", "valid.de-en.en"):  # older builds load both
        write(tmp_path / name, sentences(8))
    flags = f"{SIZES} --attention-score concat --dataset-impl raw --disable-validation --max-update 2 --batch-size 8"
    flags += " --arch lstm_attention -s de -t en --optimizer adam --lr 0.01 --num-workers 0"
    fairseq("train", tmp_path, *flags.split(), "--save-dir", tmp_path / "out")
    first, last = (
        checkpoint_utils.load_checkpoint_to_cpu(str(tmp_path / f"out/checkpoint{epoch}.pt"))["model"]
        for epoch in (1, 2)
    )
    names = [f"decoder.attention.{name}" for name in load(start).decoder.attention.state_dict()]
    assert len(names) == 4 and not any(first[name].equal(last[name]) for name in names)
