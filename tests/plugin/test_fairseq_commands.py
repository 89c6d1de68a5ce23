"""The plugin inside fairseq-generate, fairseq-interactive and the hub interface."""

import gc
import logging
import sys

import pytest
import torch
from fairseq.models.transformer import TransformerModel
from fairseq_runs import SHORT, K, by_translator, generate, generate_args, interactive
from support import ROOT, TINY, fairseq, make_model, parse_log, run, sentences, write

from headdiv_fairseq import HeaddivError, Translator, add_head_sampling


@pytest.mark.parametrize("command", [generate, interactive])
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--head-sample-general", {}),
        ("--head-sample-m 7 --seed 4", {"m": 7, "seed": 4}),
        ("--head-sample-head 0", {"head": 0}),
        ("--head-sample-pick nth", {"pick": "nth"}),
        (
            "--head-sample-pick diverse --head-sample-diversity 2 --head-sample-guard 0.1",
            {"pick": "diverse", "diversity": 2, "guard": 0.1},
        ),
        (
            "--lenpen 2 --unkpen 3 --min-len 2 --max-len-a 0.5",
            {"lenpen": 2, "unkpen": 3, "min_len": 2, "max_len_a": 0.5},
        ),
        ("--no-repeat-ngram-size 1", {"no_repeat_ngram_size": 1}),
    ],
)
def test_every_sentence_gets_its_m_outputs_in_run_order(tiny, command, flags, options):
    assert command(tiny, *K, *flags.split())["H"] == by_translator(tiny, **options)


@pytest.mark.parametrize("quiet", [False, True])
def test_the_real_command_prints_as_it_does_with_fairseqs_own_dictionary_and_settings(tiny, tmp_path, quiet):
    """Only a real command gets the faster ones."""
    flags = (*generate_args(tiny), *K, "--head-sample-m", 3, "--remove-bpe", "--min-len", 4)
    flags += ("--quiet",) if quiet else ("--print-alignment", "hard")
    real = run("fairseq-generate", *flags, "--user-dir", ROOT / "headdiv_fairseq", "--results-path", tmp_path / "real")
    fairseq("generate", *flags, "--results-path", tmp_path / "inside")
    logs = [(tmp_path / name / "generate-test.txt").read_text("utf-8") for name in ("real", "inside")]
    printed, expected = map(parse_log, logs)
    assert real.status == 0 and printed.keys() == set("" if quiet else "STHDPA")
    assert all(printed.get(kind) == expected.get(kind) for kind in "STHDA")
    assert quiet or printed["H"] == by_translator(tiny, m=3, min_len=4)
    assert logs[0].rpartition("BLEU4")[2] == logs[1].rpartition("BLEU4")[2]


def test_ensemble(tiny):
    assert generate(tiny, *K, path="model.pt:other.pt")["H"] == by_translator(f"{tiny}/model.pt:other.pt")


def test_shards_together_are_the_whole(tiny):
    flags = (*K, "--batch-size", 4, "--distributed-world-size", 2, "--distributed-rank")
    first, second = (generate(tiny, *flags, rank)["H"] for rank in (0, 1))
    assert first and second and first | second == by_translator(tiny)


@pytest.mark.parametrize("flags", [(), ("--head-sample-k", 0)])
def test_without_k_the_output_is_stock_and_complete(tiny, stock_log, flags):
    ours = generate(tiny, "--nbest", 2, *flags)
    assert len(ours["H"]) == 13
    assert ours["H"] == stock_log["H"]
    # Other batches can move a score's last printed digit, so these come from the stock run's.
    assert generate(tiny, "--nbest", 2, "--required-batch-size-multiple", 1, *flags)["P"] == stock_log["P"]


@pytest.fixture(scope="module")
def stock_log(tiny):
    """From a process without the plugin, given only what stock fairseq needs to work at all."""
    program = (
        "import torch, argparse, fairseq_cli.generate as command, fairseq.modules.transformer_layer as layers;"
        "torch.serialization.add_safe_globals([argparse.Namespace]);"
        "layers.TransformerEncoderLayerBase.can_use_fastpath = property(lambda self: False, lambda self, value: None);"
        "command.cli_main()"
    )
    flags = ("--nbest", 2, "--required-batch-size-multiple", 1)
    return parse_log("\n".join(run(sys.executable, "-c", program, *generate_args(tiny), *flags).lines))


def test_prefix(tiny):
    log = generate(tiny, *K, "--prefix-size", 2)
    for index, (target,) in log["T"].items():
        assert [text.split()[:2] for text in log["H"][index]] == [target.split()[:2]] * 5


def test_constraints(tiny, tmp_path):
    source = write(tmp_path / "input", ["w1 w2 w3 w9\tw7 w8", "w4 w5\tw30"])
    log = interactive(tiny, *K, "--constraints", "--batch-size", 2, "--buffer-size", 2, source=source)["H"]
    assert ["w7 w8" in text for text in log[0]] == ["w30" in text for text in log[1]] == [True] * 5


def test_language_model(tiny, tmp_path):
    flags = "--decoder-layers 1 --decoder-embed-dim 16 --decoder-input-dim 16 --decoder-output-dim 16"
    flags += " --decoder-ffn-embed-dim 16"
    make_model(tiny, flags, "transformer_lm", name="lm.ckpt", task="language_modeling")
    flags = (*K, "--lm-path", tiny / "lm.ckpt", "--lm-weight")
    assert generate(tiny, *flags, 0)["H"] == by_translator(tiny) != generate(tiny, *flags, 2)["H"]


@pytest.mark.parametrize(("command", "kind"), [(generate, "hard"), (generate, "soft"), (interactive, "hard")])
def test_alignment(tiny, command, kind):
    log = command(tiny, *K, "--print-alignment", kind)
    assert log["H"] == by_translator(tiny)
    for index, (source,) in log["S"].items():
        assert len(log["A"][index]) == 5
        for entry in " ".join(log["A"][index]).split():
            if kind == "hard":
                assert int(entry.split("-")[0]) < len(source.split())
            else:
                weights = [float(each) for each in entry.split(",")]
                assert len(weights) == len(source.split()) + 1 and sum(weights) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("command", [generate, interactive])
def test_replace_unk(tiny, command):
    log = command(tiny, *K, "--unkpen", -30, "--replace-unk", "")
    for index, (source,) in log["S"].items():
        assert set() < set(" ".join(log["H"][index]).split()) <= set(source.split())


@pytest.mark.parametrize(
    "flags",
    [
        "--fp16",
        "--sampling --nbest 5",
        "--diverse-beam-groups 5",
        "--diversity-rate 1",
        "--match-source-len",
        "--retain-dropout",
    ],
)
def test_other_searches_give_m_outputs(tiny, flags):
    log = generate(tiny, *K, "--head-sample-m", 3, *flags.split())["H"]
    assert [len(texts) for texts in log.values()] == [3] * 13
    assert any(len(set(texts)) > 1 for texts in log.values())


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        (generate, "--head-sample-k 9", "--head-sample-k must be from 0 to the model's 8 heads"),
        (generate, "--head-sample-k -1", "--head-sample-k must be from 0"),
        (generate, "--head-sample-m 0", "--head-sample-m must be from 1"),
        (generate, "--head-sample-head 8", "--head-sample-head must be from 0 to 7"),
        (generate, "--head-sample-pick nth --beam 4", "--beam of at least --head-sample-m"),
        (generate, "--head-sample-pick best", "one of top, nth"),
        (generate, "--score-reference", "--score-reference"),
        (generate, "--print-step", "--print-step"),
        (generate, "--nbest 3", "--nbest 3"),
        (generate, "--constraints", "--constraints"),
        (generate, "--head-sample-guard 0.1 --prefix-size 1", "--head-sample-guard"),
        (generate, "--head-sample-int8 --diversity-rate 1", "int8 needs the tuned path"),
        (interactive, "--lm-path lm.pt", "--lm-path"),
        (interactive, "--prefix-size 1", "--prefix-size"),
        (interactive, "--print-alignment soft", "--print-alignment soft"),
    ],
)
def test_refusals_name_the_flag(tiny, command, flags, message):
    with pytest.raises(HeaddivError, match=message):
        command(tiny, *K, *flags.split())


def test_a_refusal_is_one_line_from_the_real_command(lstm):
    flags = ("--user-dir", "headdiv_fairseq", *K, *SHORT)
    run("fairseq-interactive", lstm, "--path", lstm / "model.pt", *flags, stdin="w1\n").refused(
        "--head-sample-k", "multi-head"
    )


def test_closing_line(tiny, caplog, request):
    gc.collect()
    gc.disable()  # the line must not wait for the generator to be collected
    request.addfinalizer(gc.enable)
    with caplog.at_level(logging.INFO):  # for the whole process, as fairseq's commands set it
        generate(tiny, "--head-sample-k", 8)
        generate(tiny, "--head-sample-k", 4, "--head-sample-head", 1)
    varied, alike = (each.getMessage() for each in caplog.records if each.name == "headdiv_fairseq")
    assert "held at 100.0% of steps" in varied and "first run alone" in varied and "hardly" not in varied
    assert "80.0% of outputs are duplicates; the outputs hardly differ, so raise --head-sample-k" in alike


@pytest.mark.parametrize("old_args", [False, True])
def test_hub_takes_options_at_loading_or_at_the_call(tmp_path, old_args):
    make_model(tmp_path, old_args=old_args)

    def through_hub(loading, **call):
        hub = TransformerModel.from_pretrained(str(tmp_path), **loading)
        outputs = hub.generate([hub.encode(text) for text in sentences(13)], max_len_b=8, **call)
        return {index: [hub.decode(each["tokens"]) for each in found] for index, found in enumerate(outputs)}

    expected = by_translator(tmp_path, m=3, seed=2)
    options = {"head_sample_k": 5, "head_sample_m": 3, "seed": 2}
    assert through_hub(options) == through_hub({}, **options) == expected
    assert through_hub(options, head_sample_k=0) == by_translator(tmp_path, k=0)


def test_two_models_in_one_process_share_no_setting(tiny, tmp_path):
    before = by_translator(tiny)
    other = Translator(make_model(tmp_path, TINY + "--decoder-attention-heads 4 --decoder-normalize-before"))
    assert (other.heads, Translator(tiny).heads, by_translator(tiny)) == (4, 8, before)


def test_importing_the_plugin_before_fairseq_registers_it():
    program = "import headdiv_fairseq, sys; assert 'torch' not in sys.modules;"
    program += "import fairseq; print(*fairseq.models.ARCH_MODEL_REGISTRY)"
    assert "transformer_headdiv_small" in run(sys.executable, "-c", program).out


def test_flags_can_be_added_to_another_task(tiny):
    from fairseq.tasks import register_task
    from fairseq.tasks.translation import TranslationConfig, TranslationTask

    register_task("users_own", dataclass=TranslationConfig)(type("UsersOwnTask", (TranslationTask,), {}))
    add_head_sampling("users_own")
    assert generate(tiny, "--task", "users_own", *K)["H"] == by_translator(tiny)


def test_flags_can_be_added_to_a_task_without_a_dataclass(tiny):
    from fairseq.tasks import LegacyFairseqTask, register_task

    @register_task("users_old")
    class UsersOldTask(LegacyFairseqTask):
        @staticmethod
        def add_args(parser):
            parser.add_argument("data")

    add_head_sampling("users_old")
    from fairseq import options, tasks

    args = options.parse_args_and_arch(
        options.get_generation_parser(), [str(tiny), "--task", "users_old", *map(str, K)]
    )
    model = Translator(tiny)._model
    UsersOldTask.target_dictionary = model.weights.members[0].decoder.dictionary
    generator = tasks.setup_task(args).build_generator(model.weights.members, args)
    assert len(generator.generate(None, {"net_input": {"src_tokens": torch.tensor([[5, 6, 2]])}})[0]) == 5
