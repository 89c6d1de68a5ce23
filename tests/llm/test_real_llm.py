"""A real, tiny chat model: in this process, behind llama-server and behind `transformers serve`.

It cannot translate, so these show that the parts fit, and that gibberish is doubted.
"""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import pytest
from hub_models import hub_translator
from support import ENVIRONMENT, SHARED, headdiv, run

pytestmark = pytest.mark.llm
NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = "The old bridge is closed until spring.\n{name} will meet the <b>mayor</b> near the station.\n"


@pytest.fixture(scope="module", autouse=True)
def local():
    return hub_translator(NAME, source_lang="en", target_lang="de")


@contextmanager
def serving(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=-3, stderr=-3) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def check(*flags):
    pair = ("--source-lang", "en", "--target-lang", "de")
    done = headdiv("translate", "--model", NAME, *pair, "--format", "jsonl", "--max-len-b", 30, *flags, stdin=TEXT)
    first, second = (json.loads(each)["translations"] for each in done.out.splitlines())
    assert done.status == (0 if first and second else 1)  # it may ramble past the limit in every answer
    assert all(each["doubts"] for each in (*first, *second)) and "requests and" in done.err
    assert all(mark in each["text"] for each in second for mark in ("{name}", "<b>", "</b>"))
    return [*first, *second][0]["score"]


def test_in_this_process(local):
    assert check() < 0
    once, again, other = (local.translate("It rains.", method="temperature=1", m=2, seed=seed) for seed in (1, 1, 2))
    assert once == again != other


@pytest.mark.skipif(
    not shutil.which("llama-server") or not SHARED.is_dir(), reason="needs llama-server and a GGUF file"
)
def test_llama_server(tmp_path):
    assert run(sys.executable, SHARED / "smollm-to-gguf.py", tmp_path / "smol.gguf").status == 0
    with serving("llama-server", "-m", tmp_path / "smol.gguf", "-np", 4) as url:
        assert check("--endpoint", url) < 0  # a log-probability


def test_transformers_serve():
    with serving("transformers", "serve", NAME) as url:
        assert check("--endpoint", url, "-m", 3) >= 0  # a merit


def test_a_template_that_takes_the_languages(tmp_path, local):
    chat = local._weights.chat
    chat._model.save_pretrained(tmp_path)
    chat._tokenizer.save_pretrained(tmp_path)
    item = "{% set c = messages[0].content[0] %}{{ raise_exception(c.source_lang_code ~ c.target_lang_code ~ c.text) }}"
    (tmp_path / "chat_template.jinja").write_text(item)
    done = headdiv("translate", "--model", tmp_path, "--source-lang", "en", "--target-lang", "pt_BR", stdin="It rains.")
    done.refused("chat template", "enpt-BRIt rains.")


def test_python_too_defaults_to_the_fastest_precision(local, monkeypatch):
    def as_on_a_gpu(named, *_):
        return "bf16" if named == "auto" else named or "fp32"

    def score(translator):
        return translator.translate("It rains.", method="temperature=1", m=2)[0].score

    monkeypatch.setattr("headdiv_fairseq._loading.llm.local.resolve_precision", as_on_a_gpu)
    default, named = (
        hub_translator(NAME, source_lang="en", target_lang="de", precision=each) for each in (None, "bf16")
    )
    assert score(default) == score(named) != score(local)
