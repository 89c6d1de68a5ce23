"""Weights that are not numbers are refused, also where int8 would round them to numbers."""

import math
import shutil

import pytest
import torch
from hub_models import make_hub_model
from safetensors.torch import load_file, save_file
from support import headdiv

from headdiv_fairseq._decoding.kernels.linear import usable

needs_int8 = pytest.mark.skipif(not usable("int8", torch.device("cpu")), reason="this CPU has no int8 kernel")
pytestmark = pytest.mark.parametrize("precision", ["fp32", pytest.param("int8", marks=needs_int8)])


def translate(model, precision):
    flags = ("--precision", precision, "--device", "cpu", "--max-len-b", 4)
    prompt = ("--prompt", "") if model.is_dir() else ()
    return headdiv("translate", "--model", model, *flags, *prompt, stdin="the cat\n")


def spoil(folder, name, value):
    weights = load_file(folder / "model.safetensors")
    weights[name].view(-1)[-1] = value
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("name", ["encoder.layers.0.fc1.weight", "decoder.layers.1.final_layer_norm.bias"])
def test_a_checkpoint(tiny, tmp_path, precision, name, value):
    path = shutil.copytree(tiny, tmp_path / "model") / "model.pt"
    state = torch.load(path, weights_only=False)
    state["model"][name].view(-1)[5] = value
    torch.save(state, path)
    translate(path, precision).refused("NaN or infinity", name)
    headdiv("translate", "--model", path, "--general", stdin="w1").refused("NaN or infinity", name)


@pytest.mark.parametrize(
    ("family", "name", "said"),
    [
        ("t5", "decoder.block.1.layer.2.DenseReluDense.wo.weight", "wo.weight"),
        ("t5", "encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight", "relative_attention_bias"),
        ("bart", "model.encoder.embed_positions.weight", "embed_positions"),
        ("bart", "final_logits_bias", "output_projection.bias"),
    ],
)
def test_a_hub_model(tmp_path, precision, family, name, said):
    translate(spoil(make_hub_model(tmp_path, family), name, math.nan), precision).refused("NaN or infinity", said)


def test_an_output_bias_may_rule_a_token_out(tmp_path, precision):
    folder = spoil(make_hub_model(tmp_path, "bart"), "final_logits_bias", -math.inf)
    assert len(translate(folder, precision).lines) == 5
