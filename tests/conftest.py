import gc

import pytest
from support import make_model, sentences, write

import headdiv_fairseq


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A stock model folder, with 13 raw test sentences: fairseq's batching drops 5 of 13 on some builds."""
    folder = make_model(tmp_path_factory.mktemp("tiny"))
    make_model(folder, seed=1, name="other.pt")
    write(folder / "test.de-en.de", sentences(13))
    write(folder / "test.de-en.en", sentences(13, seed=1))
    return folder


@pytest.fixture(scope="session")
def lstm(tmp_path_factory):
    flags = "--encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16"
    return make_model(tmp_path_factory.mktemp("lstm"), flags, arch="lstm")


@pytest.fixture(scope="session")
def demo():
    return headdiv_fairseq.Translator(device="cpu")


@pytest.fixture(params=["fastest", "plain"])
def kernels(request, monkeypatch):
    """The second is what runs on a Mac, on ARM and on a GPU. It holds for models that are loaded in the test."""
    if request.param == "plain":
        monkeypatch.setattr("headdiv_fairseq._decoding.kernels.fused.LIBRARY", None)
        monkeypatch.setattr("headdiv_fairseq._decoding.kernels.linear._ONEDNN_OPERATORS", ["absent"])


def pytest_collection_finish():
    """The libraries' million objects stay, and searching them again and again takes a twentieth of the time."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_make_parametrize_id(val, argname):
    """Workers must collect the same names, and compressed bytes hold the time at which they were made."""
    return argname if isinstance(val, bytes) else None
