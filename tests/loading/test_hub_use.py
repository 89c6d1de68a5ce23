"""Hub models through the commands: languages, refusals, and a hub of our own on loopback."""

import hashlib
import http.server
import json
import shutil
import sys
import threading

import pytest
import torch
from hub_models import FAMILIES, TEXTS, make_hub_model
from published import add_adapter, publish
from safetensors.torch import load_file, save_file
from support import headdiv, run, write

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._options.methods import METHODS

SHORT = ("--max-len-b", 6)
TEXT = TEXTS[0] + "\n"
COMMIT = "1" * 40


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    root = tmp_path_factory.mktemp("hub")
    return lambda family: root / family if (root / family).exists() else make_hub_model(root / family, family)


def flags(hub, family):
    direction = FAMILIES[family][0].items()
    return (
        "--model",
        hub(family),
        *SHORT,
        *(part for name, value in direction for part in (f"--{name.replace('_', '-')}", value)),
    )


@pytest.mark.parametrize(
    ("family", "given", "message"),
    [
        ("nllb", "--target-lang ja", "needs --source-lang; it offers arb_Arab, deu_Latn"),
        ("nllb", "--source-lang de --target-lang zh", "ambiguous; this model offers zho_Hans, zho_Hant"),
        ("nllb", "--source-lang de --target-lang German!", "not one of this model's; it offers arb_Arab"),
        ("t5", "", "needs --target-lang; it offers de, fr"),
        ("t5", "--source-lang de --target-lang en", "--source-lang de is not one of this model's; it offers en"),
        ("marian", "--target-lang fr", "it offers en"),
        ("marian-tags", "", "it offers fra, spa"),
        ("marian", "--moses", "--moses means nothing"),
        ("marian", "--no-lowercase", "--no-lowercase means nothing"),
        ("marian", "--subwords none", "--subwords means nothing"),
        ("marian", "--source-dict x", "--source-dict means nothing"),
        ("marian", "--general", "--general"),
        ("marian", "--revision main", "--revision"),
    ],
)
def test_refusals(hub, family, given, message):
    headdiv("translate", "--model", hub(family), *given.split(), stdin=TEXT).refused(message)


def test_a_fairseq_model_refuses_the_hubs_flags(tiny, hub, tmp_path):
    for flag in ("--prompt", "--revision"):
        headdiv("translate", "--model", tiny, flag, "x", stdin="w1\n").refused(flag, "hub models")
    headdiv("export", "--model", hub("marian"), "--out", tmp_path / "out").refused("fairseq checkpoints")


def test_one_translator_serves_several_directions(hub):
    translator = Translator(hub("nllb"))
    to = {code: translator.translate(TEXT, source_lang="de", target_lang=code, max_len_b=6) for code in ("ja", "en")}
    assert (
        to["ja"]
        != to["en"]
        == Translator(hub("nllb"), source_lang="deu_Latn", target_lang="en").translate(TEXT, max_len_b=6)
    )
    with pytest.raises(HeaddivError, match="source_lang"):
        translator.translate(TEXT)


def test_a_prompt_replaces_the_models_own(hub):
    def translate(*more):
        return headdiv("translate", "--model", hub("t5"), *SHORT, "--format", "jsonl", *more, stdin=TEXT).lines

    assert (
        translate("--prompt", "translate English to French:")
        == translate("--target-lang", "fr")
        != translate("--prompt", "")
    )


@pytest.mark.parametrize("family", ["t5", "mbart50"])
@pytest.mark.parametrize(
    "how", [*(f"--method {name}" for name in METHODS), "--variety 0.5", "--precision bf16", "--precision auto"]
)
def test_every_method_runs(hub, family, how):
    lines = headdiv("translate", *flags(hub, family), "-m", 3, *how.split(), stdin=TEXT).lines
    assert len(lines) == 3 and not any("ja_XX" in line or "</s>" in line for line in lines)


@pytest.mark.parametrize("family", ["t5", "mbart", "bart", "fsmt"])
def test_prompts_and_tags_are_not_shown_as_source_words(hub, family, tmp_path):
    model, words = flags(hub, family), [*TEXTS[0].split(), "</s>"]
    heads = json.loads(headdiv("steer", TEXTS[0], *model, "--format", "json").out)["heads"]
    assert len(heads) == 4 and all(each["source_word"] in words for each in heads)
    (steered,) = json.loads(headdiv("steer", TEXTS[0], *model, "--word", "bird", "--format", "json").out)["heads"]
    assert steered["source_word"] == "bird"
    assert headdiv("inspect", "--sentence", TEXTS[0], *model, "-k", 4, "--out", tmp_path / "page.html").status == 0
    assert not any(each in (tmp_path / "page.html").read_text("utf-8") for each in ("de_DE", "English"))
    source, gold = (
        write(tmp_path / "source", ["the cat ||| a dog", "a bird sees ||| the"]),
        write(tmp_path / "gold", ["0-0 1-1", "2-0"]),
    )
    assert headdiv("analyze", "--source", source, "--alignments", gold, *model, "--out", tmp_path / "out").status == 0
    analysis = json.loads((tmp_path / "out/analysis.json").read_text())
    assert 0 <= analysis["aer"]["before"]["mean"] <= 100 and analysis["condition_by_k"]["4"] == 1


def test_unsuitable_and_damaged_folders(hub, tmp_path):
    def refused(change, *message):
        folder = shutil.copytree(hub("t5"), tmp_path / str(len(list(tmp_path.iterdir()))))
        change(folder)
        headdiv("translate", "--model", folder, "--target-lang", "de", stdin=TEXT).refused(*message)

    def configured(**values):
        return lambda folder: (folder / "config.json").write_text(json.dumps(values))

    def without_a_weight(folder):
        weights = load_file(folder / "model.safetensors")
        del weights["decoder.final_layer_norm.weight"]
        save_file(weights, folder / "model.safetensors")

    refused(configured(model_type="gpt2", architectures=["GPT2LMHeadModel"]), "lacks 149 of its weights")
    refused(configured(model_type="pegasus"), "pegasus", "not supported", "marian")
    refused(configured(), "config.json is damaged")
    refused(lambda folder: (folder / "model.safetensors").write_bytes(b"\x10" + bytes(99)), "half-finished download")
    refused(lambda folder: (folder / "model.safetensors").unlink(), "half-finished download")
    refused(lambda folder: (folder / "tokenizer.json").unlink(), "incomplete")
    refused(without_a_weight, "lacks 1 of its weights")
    headdiv("translate", "--model", hub("t5") / "model.safetensors", stdin=TEXT).refused("name its folder")


def test_code_that_comes_with_a_model_is_not_run(hub, tmp_path):
    folder = shutil.copytree(hub("marian"), tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    auto_map = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config | {"auto_map": auto_map}))
    assert len(Translator(folder).translate(TEXT, max_len_b=4, fill=True)) == 5 and not (tmp_path / "ran").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("family", FAMILIES)
def test_gpu_gives_the_cpu_outputs(hub, family):
    cpu, gpu = (
        headdiv("translate", *flags(hub, family), "--device", each, stdin=TEXT).lines for each in ("cpu", "cuda")
    )
    assert cpu == gpu


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves `folders` by name, and our/model as our/partial without its weights."""

    def do_GET(self):
        _, owner, name, *rest = self.path.partition("?")[0].split("/")
        path, body = self.server.folders.get(name, self.server.folders["model"]) / rest[-1], b""
        self.server.asked.append((self.command, self.path))
        if "discussions" in rest or "commits" in rest:  # so that a conversion stops here, and asks no other host
            status, headers = 400, {}
        elif owner == "api":
            status, headers, body = (
                200,
                {},
                b"[]" if "tree" in rest else json.dumps({"id": "our/model", "sha": COMMIT}).encode(),
            )
        elif name in ("gated", "unknown"):
            status, headers = 401, {"X-Error-Code": {"gated": "GatedRepo", "unknown": "RepoNotFound"}[name]}
        elif rest[1] not in ("main", COMMIT):
            status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
        elif not path.is_file() or (name, path.suffix) == ("partial", ".safetensors"):
            status, headers = 404, {"X-Error-Code": "EntryNotFound"}
        else:
            body = path.read_bytes()
            status, headers = 200, {"ETag": hashlib.sha256(body).hexdigest()}
        self.send_response(status)
        for header in {"X-Repo-Commit": COMMIT, "Content-Length": len(body), **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def test_names_on_a_hub(hub, tmp_path):
    """In one process of its own, since huggingface_hub reads its address when it is imported."""
    program = """if True:
        import os, sys, huggingface_hub.constants
        from headdiv_fairseq._cli.main import main
        os.environ.pop("DISABLE_SAFETENSORS_CONVERSION", None)
        for model in sys.argv[2:]:
            huggingface_hub.constants.HF_HUB_OFFLINE = model.startswith("offline ")
            print("\\n==", file=sys.stderr)
            flags = f"--max-len-b 6 --method heads --model {model.removeprefix('offline ')}"
            main(["translate", sys.argv[1], *flags.split()])
        assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ
    """
    cases = {
        "our/model": "model.safetensors",  # the bar of its download
        "offline our/model": "head sampling",
        "our/old": "pytorch_model.bin",
        "offline our/old": "head sampling",
        "our/gated": "is gated",
        "our/unknown": "no such model",
        "our/model --revision other": "no such branch",
        "our/partial": "half-finished download",
        "offline our/partial": "only partly in the cache, and the hub cannot be reached",
        "offline our/other": "the hub cannot be reached",
        "our/adapter": "PEFT adapter",
        "our/both": "PEFT adapter",
    }
    folders = {"model": hub("marian"), "old": publish(tmp_path / "old", "marian"), "adapter": tmp_path / "adapter"}
    folders["both"] = add_adapter(shutil.copytree(hub("marian"), tmp_path / "both"))
    add_adapter(folders["adapter"])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folders, server.asked = folders, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path / "cache")}
        env |= {
            "HF_HUB_DISABLE_PROGRESS_BARS": "0",
            "HF_HUB_OFFLINE": "0",
            "TQDM_POSITION": "-1",
            "HF_TOKEN": "",
            "no_proxy": "127.0.0.1",
        }
        done = run(sys.executable, "-c", program, write(tmp_path / "input", TEXTS[:1]), *cases, env=env)
        server.shutdown()
    assert done.lines == headdiv("translate", *flags(hub, "marian"), "--method=heads", stdin=TEXT).lines * 4
    for said, expected in zip(done.err.split("\n==\n")[1:], cases.values(), strict=True):
        assert expected in said and "Traceback" not in said and "Loading weights" not in said, done.err
    # A conversion starts by asking for the repository's record, and then for its pull requests.
    old = [path for command, path in server.asked if command == "GET" and "our/old" in path]
    assert [path for path in old if "/api/" in path and "/tree/" not in path] == []
    assert [path.rpartition("/")[2] for path in old if path.endswith((".bin", ".safetensors", ".h5", ".ot"))] == [
        "pytorch_model.bin"
    ]
