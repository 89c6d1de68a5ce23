import gzip
import itertools
import random
import sys

import pytest
import sacrebleu
from file_forms import as_jsonl
from support import HEADDIV, SHARED, figures, headdiv, needs_shared, run, sentences, write

from headdiv_fairseq._formats.nbest import read_nbest
from headdiv_fairseq._metrics.bleu import deq

REFERENCES = ["the cat sat on the mat today", "a dog runs in the green park"]
OUTPUTS = [
    ["the cat sat on the mat today", "today the cat sat on the mat", "the cat sat on the mat today"],
    ["a dog runs in the park", "", "a dog is running in the green park"],
]


def as_log(outputs, rng):
    lines = ["2020-01-01 | INFO | fairseq_cli.generate | loading"]
    for index in rng.sample(range(len(outputs)), len(outputs)):
        lines += [f"S-{index}\tx y", f"T-{index}\tignored", f"W-{index}\t0.1\tseconds"]
        for text in outputs[index]:
            score = rng.choice(["-0.5", "-1e-05", "-inf", "0.0"])
            lines += [f"H-{index}\t{score}\tsub@@ words", f"D-{index}\t{score}\t{text}", f"P-{index}\t-0.1 -0.2"]
    return [*lines, "Generate test with beam=5: BLEU4 = 1.00"]


@pytest.fixture
def score(tmp_path):
    def scored(lines, *flags, references=(REFERENCES,)):
        refs = [
            part for index, each in enumerate(references) for part in ("--ref", write(tmp_path / f"ref{index}", each))
        ]
        return headdiv("score", write(tmp_path / "hyp", lines), *refs, "--format", "json", *flags)

    return scored


def test_figures_equal_sacrebleu_in_every_format(score):
    pairs = [pair for texts in OUTPUTS for pair in itertools.permutations(texts, 2)]
    columns = list(zip(*OUTPUTS, strict=True))
    for lines in (as_jsonl(OUTPUTS), as_log(OUTPUTS, random.Random(0)), sum(OUTPUTS, [])):
        found = figures(score(lines))
        assert found["rfb"] == pytest.approx(
            sum(sacrebleu.corpus_bleu(each, [REFERENCES]).score for each in columns) / 3
        )
        assert found["chrf"] == pytest.approx(
            sum(sacrebleu.corpus_chrf(each, [REFERENCES]).score for each in columns) / 3
        )
        assert found["pwb"] == pytest.approx(
            sacrebleu.corpus_bleu([a for a, _ in pairs], [[b for _, b in pairs]]).score
        )
        assert "tok:13a" in found["signature"]


def test_hand_worked_measures(score):
    found = figures(
        score(as_jsonl([["a b c d", "b a c d", "a b c d"]]), references=(["a b c d"], ["b a c d"], ["x y z w"]))
    )
    assert found["oracle_bleu"] == pytest.approx(100)
    assert found["distinct"]["1"] == 4 / 12 and found["distinct"]["2"] == 5 / 9
    assert found["duplicates"] == pytest.approx(1 / 3)
    assert (found["length_ratio"], found["reference_coverage"], found["word_order_change"]) == (1, 2, 2 / 18)
    assert found["pwb_by_source_length"] == [{"from": 1, "to": 5, "sentences": 1, "pwb": found["pwb"]}]


def test_baseline_uses_its_top_output_and_is_tested_in_pairs(score, tmp_path):
    references = sentences(40, longest=20)
    baseline = write(tmp_path / "base", as_jsonl([[text, text + " x"] for text in references]))
    found = figures(
        score(
            as_jsonl([[text + " x y", "z " + text] for text in references]),
            "--baseline",
            baseline,
            references=[references],
        )
    )
    assert found["baseline"]["rfb"] == pytest.approx(100)
    assert found["deq"] == pytest.approx((found["baseline"]["pwb"] - found["pwb"]) / (100 - found["rfb"]))
    assert (
        found["p_values"]["rfb"] < 0.01 and found["intervals"]["rfb"][0] < found["rfb"] < found["intervals"]["rfb"][1]
    )
    same = as_jsonl([[text, text] for text in references])
    found = figures(score(same, "--baseline", write(baseline, same), references=[references]))
    assert found["deq"] is None and found["p_values"] == {"rfb": 1, "pwb": 1}


def test_pwb_needs_no_references_and_no_torch(tmp_path):
    done = run(
        sys.executable, "-X", "importtime", *HEADDIV[1:], "score", write(tmp_path / "hyp", sum(OUTPUTS, [])), "-m", 3
    )
    assert done.lines[1].startswith("pwb") and "rfb" not in done.out and "torch" not in done.err


def test_messages(score):
    score(sum(OUTPUTS, [])[1:]).refused("5 lines", "2 sentences")
    score(as_jsonl(OUTPUTS)[1:]).refused("ids 0 are missing")
    score(as_jsonl(OUTPUTS)[:1]).refused("1 of 2", "ids 1")
    score(as_jsonl(OUTPUTS * 2)).refused("4 sentences", "have 2")
    score(as_jsonl(OUTPUTS) * 2).refused("repeats id 0")
    score(as_log([["a"], ["a", "b"]], random.Random(0))).refused("id 0 has 1 outputs")
    score([*as_jsonl(OUTPUTS), '{"id": 2, "tra']).refused("line 3")
    score(as_jsonl(OUTPUTS), references=(REFERENCES, ["one"])).refused("has 2 lines", "has 1")
    score(["[", ",\n".join(as_jsonl(OUTPUTS)), "]"]).refused("line 1", "JSON record")
    score(as_jsonl(OUTPUTS), "--tokenize", "magic").refused("--tokenize must be")
    assert "subword marks" in score(["a@@ b", "c"]).err
    assert "--tokenize zh" in score(["一只狗在跑", "两只猫"]).err
    assert score(["一只狗在跑", "两只猫"], "--tokenize", "zh").err == ""


@pytest.mark.parametrize("seed", range(30))
def test_random_logs_parse_back(tmp_path, seed):
    rng = random.Random(seed)
    m, words = rng.randint(1, 6), ["a", "H-1", "-0.5", "狗", "|", "INFO", "{", "a\tb"]
    outputs = [[" ".join(rng.choices(words, k=rng.randint(0, 5))) for _ in range(m)] for _ in range(rng.randint(1, 15))]
    (tmp_path / "log").write_bytes(rng.choice(["\n", "\r\n"]).join(as_log(outputs, rng)).encode())
    assert read_nbest(tmp_path / "log").outputs == outputs


@pytest.mark.parametrize(
    ("baseline", "rows"),
    [
        (
            (44.32, 83.95),
            "20.62 10.72 3.09, 43.18 80.24 3.25, 39.58 58.07 5.46, 38.54 60.70 4.02, "
            "42.66 66.18 10.70, 39.80 51.66 7.14, 37.57 43.74 5.96, 35.20 37.82 5.06",
        ),
        (
            (26.31, 80.41),
            "11.99 12.84 4.72, 25.27 78.57 1.77, 23.27 66.13 4.70, 23.22 68.03 4.01, "
            "25.62 78.96 2.10, 24.26 62.04 8.96, 22.62 50.14 8.20, 19.76 38.36 6.42",
        ),
        # The paper prints -6.04 for the fourth row.
        (
            (31.76, 81.29),
            "18.85 20.82 4.68, 31.02 78.42 3.88, 28.91 69.67 4.08, 31.07 85.71 -6.41, "
            "31.33 82.41 -2.60, 30.06 71.12 5.98, 27.89 59.42 5.65, 26.43 50.56 5.77",
        ),
    ],
)
def test_the_papers_deq(baseline, rows):
    for rfb, pwb, expected in (map(float, row.split()) for row in rows.split(",")):
        assert deq(rfb, pwb, *baseline) == pytest.approx(expected, abs=0.0051)
        assert deq(baseline[0] + 0.1, pwb, *baseline) is None


@needs_shared
def test_human_translations(score):
    with gzip.open(SHARED / "data/wmt/wmt14-en-de.extra_refs.gz", "rt", encoding="utf-8") as stream:
        rows = [line.rstrip("\n").split("\t", 1) for line in stream]
    found = figures(
        score([text for tag, text in rows if tag[0] == "R"], references=[[text for tag, text in rows if tag[0] == "T"]])
    )
    assert (found["m"], round(found["pwb"], 2), round(found["rfb"], 2)) == (10, 34.73, 33.41)


def test_pwb_equals_fairseqs_own_script(score):
    script = pytest.importorskip("fairseq.examples.translation_moe.score", reason="this build ships no examples")
    outputs = [[text, text + " w1,", "w2 " + text] for text in sentences(20)]
    assert figures(score(as_jsonl(outputs), "--tokenize", "none", references=()))["pwb"] == pytest.approx(
        script.pairwise(outputs)
    )
