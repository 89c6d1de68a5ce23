"""Model folders, checkpoints and text processing: the right result or one clear line."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from support import DEMO, REFERENCE, SHARED, TINY, WORDS, headdiv, make_model, needs_shared, write

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._language.pieces import merge_pieces, word_numbers
from headdiv_fairseq._loading.segmenters import load_segmenter
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"


@pytest.fixture
def folder(tiny, tmp_path):
    (tmp_path / "my modèl").mkdir()
    for name in ("model.pt", "dict.de.txt", "dict.en.txt"):
        shutil.copy(tiny / name, tmp_path / "my modèl")
    edit(tmp_path / "my modèl", lambda state: state["cfg"]["task"].update(data="gone"))
    return tmp_path / "my modèl"


def edit(folder, change):
    state = torch.load(folder / "model.pt", weights_only=False)
    change(state)
    torch.save(state, folder / "model.pt")


def translate(model, *flags, text="w1 w2 w3\n"):
    return headdiv(
        "translate", "--model", model, "--max-len-b", 6, "--no-protect", "--no-split-sentences", *flags, stdin=text
    )


def test_checkpoint_with_dictionaries_beside_it_or_named(tiny, folder, tmp_path):
    expected = translate(tiny).lines
    assert translate(folder / "model.pt").lines == expected
    alone = shutil.move(folder / "model.pt", tmp_path / "alone.pt")
    translate(alone).refused("dict.de.txt", "--source-dict")
    assert (
        translate(alone, "--source-dict", folder / "dict.de.txt", "--target-dict", folder / "dict.en.txt").lines
        == expected
    )


def test_several_candidates_are_listed(folder):
    shutil.copy(shutil.move(folder / "model.pt", folder / "a.pt"), folder / "b.pt")
    translate(folder).refused("a.pt, b.pt")
    assert headdiv("configure", "--model", folder / "b.pt").status == 0
    assert len(translate(folder).lines) == 5


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.pt", lambda data: data[: len(data) // 2], "truncated"),
        ("model.pt", lambda data: b"", "truncated"),
        ("model.pt", lambda data: b"hello, world\n", "truncated"),
        ("model.pt", lambda data: POINTER.encode(), "git lfs pull"),
        ("dict.en.txt", lambda data: data + b"extra 1\n", "41 symbols but the decoder"),
        ("dict.de.txt", lambda data: POINTER.encode(), "git lfs pull"),
    ],
)
def test_damaged_files(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    translate(folder).refused(name, message)


def test_missing_model(tmp_path):
    translate(tmp_path / "nothing").refused("no such file")
    translate(tmp_path).refused("no checkpoint")
    torch.save({"weights": torch.zeros(1)}, tmp_path / "other.pt")
    translate(tmp_path).refused("not a fairseq checkpoint")


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_that_runs_code_needs_the_opt_in(folder, monkeypatch):
    edit(folder, lambda state: state.update(note=MakesFolder(str(folder / "ran"))))
    translate(folder).refused("mkdir", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1")
    assert not (folder / "ran").exists()
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    assert len(translate(folder).lines) == 5


def test_a_setting_that_fairseq_would_evaluate_is_refused(folder):
    code = f"__import__('os').mkdir({str(folder / 'ran')!r})"
    edit(folder, lambda state: setattr(state["cfg"]["model"], "adaptive_softmax_cutoff", code))
    translate(folder).refused("adaptive_softmax_cutoff", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1")
    assert not (folder / "ran").exists()


def test_plain_data_of_old_checkpoints_loads(folder):
    from fairseq.logging.meters import AverageMeter, StopwatchMeter
    from omegaconf import OmegaConf

    stored = [np.arange(3), np.float64(1), AverageMeter(), StopwatchMeter(), OmegaConf.create({"a": [1, "b"]})]
    edit(folder, lambda state: state["extra_state"].update(stored=stored))
    edit(folder, lambda state: state["cfg"]["checkpoint"].update(save_dir="run(2)"))
    assert len(translate(folder).lines) == 5


def test_direction_is_found_or_asked_for(folder):
    edit(folder, lambda state: state["cfg"]["task"].update(source_lang=None, target_lang=None))
    assert translate(folder).lines and translate(folder, "--moses", "--source-lang", "en").lines
    translate(folder, "--moses").refused("from de or en", "Moses", "--source-lang")
    headdiv("backtranslate", "--model", folder, "--input", "-", "--out", folder / "out").refused("--source-lang")
    headdiv("serve", "--model", folder, "--port", 0).refused("--source-lang")
    write(folder / "dict.en.txt", [f"{word} 1" for word in reversed(WORDS)])
    translate(folder).refused("--source-lang")
    assert Translator(folder, source_lang="en")._model.languages == ("en", "de")
    assert Translator(folder.rename(folder.with_name("wmt19.en-de.single")))._model.languages == ("en", "de")


def test_saved_settings(folder):
    assert headdiv("configure", "--model", folder, "--lowercase").status == 0
    moved = folder.rename(folder.with_name("moved"))
    assert translate(moved, text="W1 W2 W3\n").lines == translate(moved).lines
    assert "pass --lowercase" in translate(moved, "--no-lowercase", text="W1 W2 W3\n").err
    (moved / "headdiv.json").write_text(json.dumps({"format_version": 2}))
    translate(moved).refused("format version 2", "upgrade")


def test_settings_of_format_1_open(folder):
    (folder / "headdiv.json").write_text(
        '{"format_version": 1, "checkpoints": "model.pt", "source_lang": "de", "target_lang": "en", '
        '"source_dict": "dict.de.txt", "target_dict": "dict.en.txt", "subwords": "none", '
        '"target_subwords": "none", "moses": true, "lowercase": true}'
    )
    assert Translator(folder)._model.source.codec.encode("W1, W2!") == ["w1", ",", "w2", "!"]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("bpe.codes", "#version: 0.2\nl o\nlo w</w>\n"),
        ("bpecodes", "l o 9\nlo w</w> 4\n"),
        ("code.de", "l o\r\nlo w\r\nlow </w>\r\n"),
    ],
)
def test_kinds_of_codes_are_found(folder, name, codes):
    (folder / name).write_text(codes, newline="")
    assert Translator(folder)._model.source.codec.encode("low lot") == ["low", "lo@@", "t"]


def test_a_file_that_holds_no_subwords_is_refused(tmp_path):
    with pytest.raises(HeaddivError, match="not a sentencepiece model"):
        load_segmenter(write(tmp_path / "codes", ["this is not a list of merges"]))


def test_pieces_merge_into_words():
    assert merge_pieces(["a@@", "b", "@@", "c@@"]) == "ab @@ c"
    assert merge_pieces(["▁a", "b", "▁", "<0xC3>", "<0xA9>"]) == "ab é"
    assert word_numbers(["a@@", "b", "c"], False) == word_numbers(["▁a", "b", "▁c"], True) == [0, 0, 1]


def test_unknown_tokens_get_their_likely_cause(tmp_path):
    assert "pass --pre-encoded" in translate(make_model(tmp_path, words=["a@@", "b@@", "c"]), text="x@@ y z\n").err
    assert "name it with --subwords" in translate(tmp_path, text="abc bac\n").err
    assert "language (de)" in translate(DEMO, text="Собака бежит по лугу\n").err
    assert "unknown" not in translate(DEMO, text="Ein Hund rennt.\n").err


def test_models_without_heads_run_plain_search_only(lstm):
    translate(lstm, "-k", 2).refused("-k", "multi-head")
    assert len(translate(lstm, "-k", 0).lines) == 5


def test_export_refuses_to_overwrite_or_mix(folder, tmp_path):
    headdiv("export", "--model", folder, "--out", folder).refused("not an empty folder")
    make_model(folder, TINY + "--decoder-layers 1", name="small.pt")
    headdiv("export", "--model", f"{folder}/model.pt:small.pt", "--out", tmp_path / "out").refused("cannot be averaged")
    assert list(tmp_path.iterdir()) == [folder]


@needs_shared
def test_reference_model_translates_raw_german():
    raw = read_lines(SHARED / "data/multi30k/test_2016_flickr.de.gz")
    outputs = Translator(REFERENCE, source_lang="de", moses=True, lowercase=True).translate(
        raw, k=0, m=1, keep_tokenized=True
    )
    references = [read_lines(REFERENCE / "test.tok.en")]
    bleu = Statistics.of(SentenceBleu("none"), [[each[0].text] for each in outputs], references).rfb
    print(f"BLEU {bleu:.2f}")
    assert bleu == pytest.approx(41.13, abs=0.5)


@needs_shared
def test_demo_model_is_small_and_good(demo):
    source, reference = (read_lines(SHARED / f"data/multi30k/test_2016_flickr.{side}.gz") for side in ("de", "en"))
    outputs = [[each[0].text] for each in demo.translate(source, k=0, m=1)]
    bleu = Statistics.of(SentenceBleu(), outputs, [reference]).rfb
    print(f"BLEU {bleu:.2f}")
    assert bleu >= 37
    assert sum(path.stat().st_size for path in DEMO.iterdir()) <= 12e6
