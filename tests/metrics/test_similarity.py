import json
import sys

import pytest
from support import figures, headdiv, write


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Each word is one axis, so that cosines can be worked by hand."""
    library = pytest.importorskip("sentence_transformers", reason="the similarity extra is not installed")
    from sentence_transformers.sentence_transformer.modules import BoW

    folder = tmp_path_factory.mktemp("embedder")
    library.SentenceTransformer(modules=[BoW(["cat", "dog", "sun"])], device="cpu").save(
        str(folder), create_model_card=False
    )
    return folder


def test_the_mean_cosine_to_the_source(model, tmp_path):
    hyp = write(tmp_path / "hyp", ["cat", "dog", "", "", "dog sun", "sun"])
    flags = ("--source", write(tmp_path / "source", ["cat", "", "dog sun"]), "--similarity", model)
    found = figures(headdiv("score", hyp, *flags, "--baseline", hyp, "--format", "json"))
    assert found["similarity"] == pytest.approx((1 + 0 + 1 + 0.5**0.5) / 4)
    assert found["like_for_like"]["baseline"]["similarity"] == found["similarity"]
    assert "0.677" in headdiv("score", hyp, *flags).out


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    hyp = write(tmp_path / "hyp", ["a", "b"])
    headdiv("score", hyp, "-m", 2, "--similarity").refused("--source")
    headdiv("score", hyp, "--source", hyp, "--similarity", tmp_path / "absent").refused("absent")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    headdiv("score", hyp, "--source", hyp, "--similarity").refused("pip install sentence-transformers")


def test_a_models_own_code_is_not_run(model, tmp_path):
    hyp, folder = write(tmp_path / "hyp", ["a"]), tmp_path / "model"
    folder.mkdir()
    write(folder / "own.py", [f"open({str(tmp_path / 'ran')!r}, 'w')", "class Module: pass"])
    write(folder / "modules.json", [json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Module"}])])
    headdiv("score", hyp, "--source", hyp, "--similarity", folder).refused("cannot load")
    assert not (tmp_path / "ran").exists()
