"""A T5 on disk is read without transformers, and a GPU that cannot work is passed over."""

import pytest
import torch
from hub_models import hub_translator
from support import HEADDIV, run

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._loading import devices
from headdiv_fairseq._loading.checkpoints.weights import Checkpoints
from headdiv_fairseq._loading.hub import weights

NAME, PAIR = "google-t5/t5-small", {"source_lang": "en", "target_lang": "de"}


def test_both_ways_to_read_it_give_the_same(monkeypatch):
    hub_translator(NAME)
    texts = ["Ölçek  </s> ﬁve <extra_id_0> ½ 狗, “quoted”.", "The bridge is closed. " * 30]
    options = {"k": 0, "m": 1, "max_len_b": 12, "protect": False, "split_sentences": False, "prompt": "</s> translate:"}
    direct = Translator(NAME, **PAIR)
    monkeypatch.setattr(weights, "read_t5", lambda location: None)
    usual = Translator(NAME, **PAIR)
    assert direct._model.source.vocabulary == usual._model.source.vocabulary
    assert direct.translate(texts, **options) == usual.translate(texts, **options)


def test_transformers_is_not_imported():
    hub_translator(NAME)
    flags = f"translate --model {NAME} --source-lang en --target-lang de -m 1".split()
    done = run(HEADDIV[0], "-X", "importtime", *HEADDIV[1:], *flags, stdin="Thank you.")
    assert done.out and " transformers" not in done.err


def test_a_gpu_without_kernels(monkeypatch, caplog, request):
    def ones(*size, device):
        raise RuntimeError("CUDA error: no kernel image is available\nmore")

    for each in (devices._has_working_gpu, devices._fault_of):
        each.cache_clear()
        request.addfinalizer(each.cache_clear)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    assert devices.resolve_device(devices.Resources()).type == "cpu" and "using the CPU" in caplog.text
    with pytest.raises(HeaddivError, match="cuda cannot run this torch .*no kernel image"):
        devices.resolve_device(devices.Resources(device="cuda"))


def test_weights_that_do_not_fit(monkeypatch):
    def freeze(self):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Checkpoints, "freeze", freeze)
    with pytest.raises(HeaddivError, match="weights do not fit .* device"):
        Translator("demo").translate("Hund")
