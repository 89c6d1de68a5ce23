"""The real fairseq-preprocess, fairseq-train and fairseq-generate."""

import subprocess
import sys

import pytest
import torch
from fairseq import options
from support import ENVIRONMENT, ROOT, TINY, headdiv, parse_log, run, sentences, write

from headdiv_fairseq import Translator
from headdiv_fairseq._loading.checkpoints.stored import read_checkpoint

PLUGIN = ("--user-dir", "headdiv_fairseq")
TRAINING = (
    TINY + "--share-decoder-input-output-embed --optimizer adam --lr 0.01 --batch-size 16 --num-workers 0 --cpu"
).split()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for split, count in (("train", 64), ("valid", 8), ("test", 6)):
        for language in ("de", "en"):
            write(folder / f"{split}.{language}", sentences(count))
    prefixes = [part for split in ("train", "valid", "test") for part in (f"--{split}pref", folder / split)]
    assert run("fairseq-preprocess", "-s", "de", "-t", "en", *prefixes, "--destdir", folder / "bin").status == 0
    return folder / "bin"


def train(data, name, arch, epochs, *flags, plugin=PLUGIN, env=None):
    folder = data.parent / name
    done = run(
        "fairseq-train",
        data,
        *plugin,
        "--arch",
        arch,
        *TRAINING,
        "--max-epoch",
        epochs,
        "--save-dir",
        folder,
        *flags,
        env=env,
    )
    assert done.status == 0, done.err
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="module")
def stock_arch(data):
    return train(data, "stock", "transformer", 1, "--eval-bleu", "--eval-bleu-args", '{"max_len_b": 5}')


@pytest.fixture(scope="module")
def resumed(data):
    train(data, "ours", "transformer_headdiv", 1)
    return train(data, "ours", "transformer_headdiv", 2)


@pytest.mark.training
def test_training_is_unchanged_and_resumes(data, resumed):
    """Against fairseq without the plugin, resumed at the same point: resuming can change the order of batches."""
    trusting = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    for epochs in (1, 2):
        plain = train(data, "plain", "transformer", epochs, "--disable-validation", plugin=(), env=trusting)
    stock, ours = (read_checkpoint(path)["model"] for path in (plain, resumed))
    assert stock.keys() == ours.keys()
    assert all(torch.equal(stock[name], ours[name]) for name in stock if "_float_tensor" not in name)


@pytest.mark.training
def test_generate_prints_m_outputs_for_every_sentence(data, resumed):
    done = run("fairseq-generate", data, "--path", resumed, *PLUGIN, "--head-sample-k", 4, "--max-len-b", 9)
    assert [len(texts) for texts in parse_log(done.out)["H"].values()] == [5] * 6
    assert (done.out + done.err).count("the condition held") == 1


@pytest.mark.training
def test_stock_fairseq_opens_a_stock_architecture_trained_with_the_plugin(data, stock_arch):
    program = (
        "import sys; from fairseq.models.transformer import TransformerModel;"
        f"TransformerModel.from_pretrained('{stock_arch.parent}', 'checkpoint_last.pt', '{data}');"
        "print('headdiv_fairseq' in sys.modules)"
    )
    assert run(sys.executable, "-c", program, env={"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}).lines[-1] == "False"


@pytest.mark.training
def test_export_averages_into_a_small_folder(resumed, tmp_path):
    first = resumed.with_name("checkpoint1.pt")
    assert (
        headdiv("export", "--model", f"{first}:{resumed}", "--out", tmp_path / "out", "--precision", "fp32").status == 0
    )
    exported = tmp_path / "out/model.pt"
    one, two, mean = (
        read_checkpoint(path)["model"]["decoder.layers.1.fc1.weight"] for path in (first, resumed, exported)
    )
    assert torch.allclose(mean, (one + two) / 2) and not torch.allclose(mean, two)
    assert exported.stat().st_size < resumed.stat().st_size / 2
    assert str(resumed.parent.parent).encode() not in exported.read_bytes()
    assert len(Translator(tmp_path / "out").translate("w1 w2", k=4, max_len_b=5)) == 5


@pytest.mark.training
def test_two_processes(data, tmp_path):
    command = ["fairseq-train", data, *PLUGIN, "--arch", "transformer_headdiv_small", *TRAINING, "--max-epoch", 1]
    command += ["--save-dir", tmp_path, "--ddp-backend", "legacy_ddp", "--distributed-backend", "gloo"]
    command += [
        "--distributed-no-spawn",
        "--distributed-world-size",
        2,
        "--distributed-init-method",
        f"file://{tmp_path}/init",
    ]
    env = {**ENVIRONMENT, "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0", "OMP_NUM_THREADS": "1"}
    workers = [subprocess.Popen([*map(str, command), "--distributed-rank", rank], env=env, cwd=ROOT) for rank in "01"]
    try:
        assert [worker.wait(200) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    assert read_checkpoint(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 2


def test_the_papers_architecture(tiny):
    args = options.parse_args_and_arch(options.get_training_parser(), [str(tiny), "--arch", "transformer_headdiv"])
    assert (args.encoder_layers, args.decoder_layers, args.decoder_attention_heads) == (6, 2, 8)
    assert (args.decoder_embed_dim, args.decoder_ffn_embed_dim, args.share_decoder_input_output_embed) == (
        512,
        2048,
        True,
    )
