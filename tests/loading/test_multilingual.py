"""Checkpoints of fairseq's task translation_multi_simple_epoch, in its own commands and in ours."""

import pytest
import torch
from support import TINY, WORDS, fairseq, headdiv, make_model, run, sentences, write

from headdiv_fairseq import Translator

TASK = "translation_multi_simple_epoch"
STYLES = {
    "m2m": "--encoder-langtok src --decoder-langtok",
    "mbart": "--encoder-langtok src --decoder-langtok --lang-tok-style mbart --langs fr,en,de",
    "replacing": "--encoder-langtok src --decoder-langtok --lang-tok-replacing-bos-eos",
    "tag in the source": "--encoder-langtok tgt",
}


@pytest.fixture(scope="module", params=STYLES)
def model(request, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("multilingual"), f"--lang-pairs de-en,de-fr,en-fr {STYLES[request.param]}"
    write(folder / "dict.fr.txt", [f"{word} 1" for word in WORDS])
    make_model(folder, TINY + flags, task=TASK)
    for language in ("de", "en"):
        write(folder / f"test.de-en.{language}", sentences(13))
    # This task finds its data by the index files.
    dictionaries = ("--srcdict", folder / "dict.de.txt", "--tgtdict", folder / "dict.en.txt")
    fairseq(
        "preprocess",
        "-s",
        "de",
        "-t",
        "en",
        "--testpref",
        folder / "test.de-en",
        *dictionaries,
        "--destdir",
        folder / "bin",
    )
    for path in folder.glob("bin/test.*"):
        path.rename(folder / path.name)
    return folder, (
        "--task",
        TASK,
        "--path",
        folder / "model.pt",
        "-s",
        "de",
        "-t",
        "en",
        "--max-len-b",
        8,
        *flags.split(),
    )


def ours(folder, target="en", **options):
    outputs = Translator(folder, **options).translate(
        sentences(13), source_lang="de", target_lang=target, k=4, max_len_b=8
    )
    return {index: [each.text for each in found] for index, found in enumerate(outputs)}


def test_generate_gives_every_sentence_its_m_outputs(model):
    folder, flags = model
    log = fairseq("generate", folder, *flags, "--num-workers", 0, "--head-sample-k", 4)
    assert log["H"] == ours(folder) == ours(folder, general=True) != ours(folder, "fr")


def test_our_tags_are_fairseqs(model, tmp_path):
    """Stock fairseq counts a forced tag as a step, so only a greedy search is the same."""
    folder, flags = model
    is_forced = "--decoder-langtok" in flags and "--lang-tok-replacing-bos-eos" not in flags
    stock = fairseq("interactive", folder, *flags, "--input", folder / "test.de-en.de", "--beam", 1, "--min-len", 0)[
        "H"
    ]
    command = ("translate", folder / "test.de-en.de", "--source-lang", "de", "--target-lang", "en", "-k", 0, "-m", 1)
    command += ("--beam", 1, "--min-len", 0, "--max-len-b", 8 - is_forced)
    lines = headdiv(*command, "--model", folder).lines
    assert lines == [
        " ".join(word for word in texts[0].split() if word[0] in "w<" and word != "<mask>") for texts in stock.values()
    ]
    assert (
        headdiv("export", "--model", folder, *command[2:6], "--precision", "fp32", "--out", tmp_path / "out").status
        == 0
    )
    assert headdiv(*command, "--model", tmp_path / "out").lines == lines


def test_a_missing_language_lists_those_offered(model):
    headdiv("translate", "--model", model[0], "--source-lang", "de", stdin="w1\n").refused("--target-lang", "en, fr")


@pytest.mark.parametrize("model", ["m2m"], indirect=True)
def test_the_real_command_opens_a_checkpoint_laid_out_as_m2m_100s(model, tmp_path):
    folder, flags = model
    state = torch.load(folder / "model.pt", weights_only=False)
    args = state.pop("cfg")["model"]
    args.ddp_backend, args.fixed_dictionary, args.data = "simple", "/gone/model_dict.128k.txt", "/gone"
    torch.save({**state, "args": args}, tmp_path / "model.pt")
    write(tmp_path / "model_dict.128k.txt", [f"{word} 1" for word in WORDS])
    assert ours(tmp_path) == ours(folder)
    more = (
        "--path",
        tmp_path / "model.pt",
        "--user-dir",
        "headdiv_fairseq",
        "--head-sample-k",
        4,
    )
    assert sum(line.startswith("H-") for line in run("fairseq-generate", folder, *flags, *more).lines) == 13 * 5
