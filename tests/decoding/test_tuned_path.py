"""The tuned path against its oracle, the general one."""

import logging
import random

import pytest
import torch
from support import DEMO, EXAMPLE_SENTENCES, TINY, make_model, sentences

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._decoding.batches import plan_batches, plan_work
from headdiv_fairseq._decoding.candidates import top_k
from headdiv_fairseq._decoding.engine import Engine, default_max_tokens
from headdiv_fairseq._decoding.ensemble import Ensemble
from headdiv_fairseq._decoding.kernels import fused, say_if_slow
from headdiv_fairseq._decoding.kernels.linear import prepare
from headdiv_fairseq._decoding.step import DecoderState
from headdiv_fairseq._decoding.strategies.base import Strategy
from headdiv_fairseq._formats.lines import read_lines

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
FEATURES = (
    "--decoder-normalize-before --encoder-normalize-before",
    "--decoder-learned-pos --encoder-learned-pos",
    "--share-decoder-input-output-embed",
    "--layernorm-embedding",
    "--activation-fn gelu",
    "--no-scale-embedding",
)


def assert_same(first, second):
    pairs = [pair for ours, theirs in zip(first, second, strict=True) for pair in zip(ours, theirs, strict=True)]
    assert [ours.text for ours, _ in pairs] == [theirs.text for _, theirs in pairs]
    assert max(abs(ours.score - theirs.score) for ours, theirs in pairs) < 1e-4


def assert_paths_agree(folder, texts, caplog, **options):
    with caplog.at_level(logging.INFO, "headdiv_fairseq"):
        tuned = Translator(folder, precision="fp32").translate(texts, **options)
    assert "general path" not in caplog.text
    assert_same(tuned, Translator(folder, general=True).translate(texts, **options))


@pytest.mark.parametrize("seed", range(18))
def test_paths_agree_on_random_models(kernels, tmp_path, caplog, seed):
    rng = random.Random(seed)
    heads = (4, 8, 16)[seed // 6]
    features = " ".join(each for each in FEATURES if rng.random() < 0.5)
    make_model(
        tmp_path, f"{TINY} --decoder-layers {seed % 6 + 1} --decoder-attention-heads {heads} {features}", seed=seed
    )
    options = {
        "k": rng.randint(heads // 4, heads),
        "m": rng.randint(1, 4),
        "beam": (1, 2, 5, 3)[seed % 4],
        "lenpen": rng.choice([0, 1, 1.5]),
        "unkpen": rng.choice([0, 2]),
        "min_len": rng.choice([0, 1, 3]),
        "max_len_a": rng.choice([0, 0.7]),
        "max_len_b": rng.choice([3, 12]),
    }
    assert_paths_agree(tmp_path, sentences(6, seed), caplog, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": 8, "guard": 0.5},
        {"k": 4, "guard": 1.0, "min_len": 3},
        {"k": 4, "pick": "diverse", "unkpen": 1.0},
        {"k": 4, "pick": "mbr"},
        {"method": "epsilon=0.03"},
        {"method": "top-p=0.8"},
        {"method": "temperature"},
        {"method": "sibling"},
        {"method": "diverse-beam"},
        {"variety": 0.3},
        {"method": "heads=8+beam+epsilon", "pick": "diverse", "guard": 0.1},
    ],
)
def test_paths_agree_beyond_the_paper(kernels, tiny, caplog, options):
    assert_paths_agree(f"{tiny}/model.pt:other.pt", sentences(5), caplog, max_len_b=10, **options)


@pytest.mark.parametrize(
    "flags",
    ["--no-token-positional-embeddings", "--decoder-embed-dim 48 --decoder-output-dim 16", "--max-target-positions 6"],
)
def test_paths_agree_on_unusual_shapes(kernels, tmp_path, caplog, flags):
    assert_paths_agree(make_model(tmp_path, TINY + flags), sentences(4), caplog, k=4, max_len_b=10)


def test_general_path_takes_over_with_one_line(tmp_path, caplog):
    translator = Translator(make_model(tmp_path, TINY + "--adaptive-softmax-cutoff 10,20 --criterion adaptive_loss"))
    with caplog.at_level(logging.INFO, "headdiv_fairseq"):
        for text in sentences(2):
            assert len(translator.translate(text, max_len_b=5, method="heads")) == 5
    assert caplog.text.count("the tuned path does not cover adaptive softmax") == 1


def test_slow_kernels_are_named_once(kernels, tiny, caplog):
    say_if_slow.cache_clear()
    with caplog.at_level(logging.INFO, "headdiv_fairseq"):
        for _ in range(2):
            Translator(tiny, device="cpu").translate("w1", max_len_b=3)
    assert caplog.text.count("using torch's kernels") == (fused.LIBRARY is None)


def test_protecting_marks_needs_no_scores_beyond_the_search(demo, monkeypatch):
    monkeypatch.setattr(Ensemble, "plain", None)
    assert "dog</b>" in demo.translate("Ein <b>Hund</b> rennt.", k=0, m=1, protect=True)[0].text


def test_identical_runs_share_all_their_work(tiny, monkeypatch):
    rows, attend = [], DecoderState.attend
    monkeypatch.setattr(DecoderState, "attend", lambda *args: rows.append(len(args[1].sentence)) or attend(*args))
    counts = []
    for m in (1, 20):
        rows.clear()
        Translator(tiny).translate(sentences(3), k=8, head=0, m=m, max_len_b=8)
        counts.append(sum(rows))
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize(("size", "k"), [(7, 7), (40, 5), (5999, 1), (6000, 5), (32_771, 50)])
def test_top_k_is_exact(kernels, size, k):
    values = torch.randn(9, size, generator=torch.Generator().manual_seed(size))
    values[0, -k:] += 10  # the columns that do not fill a last row of groups
    scores, columns = top_k(values, k)
    assert torch.equal(scores.sort(descending=True).values, values.topk(k).values)
    assert torch.equal(values.gather(1, columns), scores)


@pytest.mark.parametrize("runs", [1, 5, 100, 1000])
def test_batches_fit_the_budget_and_cover_every_run(runs):
    lengths = [len(text) for text in sentences(50)]
    batches = plan_batches(dict(enumerate(lengths)), runs, 5, 500, None, False)
    assert all(len(each.sentences) * len(each.runs) * lengths[each.sentences[0]] <= 500 for each in batches)
    covered = sorted((index, run) for each in batches for index in each.sentences for run in each.runs)
    assert covered == [(index, run) for index in range(50) for run in range(runs)]


@pytest.mark.parametrize(("sentences", "batches"), [(1, 1), (32, 2), (200, 5)])
def test_little_work_is_one_batch_for_each_thread(sentences, batches):
    lengths = {index: 8 + index % 13 for index in range(sentences)}
    assert len(plan_work(lengths, [Strategy(runs=5, width=5)], 6000, None, 4, 2)) == batches


def test_strategies_for_different_lengths_share_one_plan_with_the_largest_batch_first():
    strategies = [Strategy(source_lengths=range(10)), Strategy(width=5, source_lengths=range(10, 99))]
    work = plan_work({0: 4, 1: 30, 2: 9, 3: 10}, strategies, 6000, None, 1, 1)
    assert [(each.sentences, list(each.runs)) for each in work] == [([1, 3], [1]), ([2, 0], [0])]


def test_int8_is_close_and_does_not_depend_on_the_batch():
    generator = torch.Generator().manual_seed(0)
    weight, bias, rows = (torch.randn(*shape, generator=generator) for shape in ((50, 64), (50,), (40, 64)))
    try:
        project = prepare(weight, bias, "int8")
    except HeaddivError as error:
        pytest.skip(str(error))
    exact = rows @ weight.T + bias
    assert (project(rows) - exact).norm() < 0.02 * exact.norm()
    assert torch.allclose(project(rows)[:3], project(rows[:3]), atol=1e-5)


@pytest.mark.parametrize(
    ("device", "precision"),
    [("cpu", "int8"), ("cpu", "bf16"), *(pytest.param("cuda", each, marks=needs_gpu) for each in ("fp16", "bf16"))],
)
def test_low_precision_scores_stay_close(demo, device, precision):
    texts = read_lines(EXAMPLE_SENTENCES)
    outputs = Translator(DEMO, device=device, precision=precision).translate(texts, k=0, m=1)
    assert [each[0].score for each in outputs] == pytest.approx(
        [each[0].score for each in demo.translate(texts, k=0, m=1)], abs=0.05
    )


@needs_gpu
@pytest.mark.parametrize("general", [False, True])
def test_gpu_gives_the_cpu_outputs(demo, general):
    texts = read_lines(EXAMPLE_SENTENCES)
    assert_same(Translator(device="cuda", general=general).translate(texts), demo.translate(texts))


def test_running_out_of_memory_halves_the_batch_and_goes_on(tiny, monkeypatch, caplog):
    expected, search = Translator(tiny).translate(sentences(13), max_len_b=8), Engine._search

    def cramped(engine, request, work, *more):
        if len(work.sentences) > 3:
            raise torch.OutOfMemoryError
        return search(engine, request, work, *more)

    monkeypatch.setattr(Engine, "_search", cramped)
    with caplog.at_level(logging.INFO):
        assert_same(Translator(tiny).translate(sentences(13), max_len_b=8), expected)
    assert "going on with max_tokens" in caplog.text


def test_a_cpus_batch_is_smaller_for_a_larger_model():
    budgets = [default_max_tokens(torch.device("cpu"), size) for size in (1000, 16_000, 1_000_000)]
    assert budgets == [6000, 3000, 2000]


def test_a_gpus_batch_follows_its_free_memory(monkeypatch):
    def budget(gigabytes):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (gigabytes << 30, 80 << 30))
        return default_max_tokens(torch.device("cuda"), bytes_a_node=24_576)

    assert budget(16) == pytest.approx(4 * budget(4), rel=0.01) and budget(4) > 6000


@pytest.mark.parametrize("method", ["top-p", "sampling", "heads"])
def test_a_large_m_is_split_to_fit_the_budget(tiny, monkeypatch, method):
    rows, attend = [], DecoderState.attend
    monkeypatch.setattr(DecoderState, "attend", lambda *args: rows.append(len(args[1].sentence)) or attend(*args))
    translator = Translator(tiny, max_tokens=100)
    assert len(translator.translate("w1 " * 49, method=method, k=None, m=200, beam=1, max_len_b=4)) == 200
    assert 1 < max(rows) <= 10
