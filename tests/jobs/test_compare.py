"""Selection from a pool, and `headdiv compare`."""

import csv
import json
import shlex

import pytest
from support import EXAMPLE_SENTENCES, headdiv, write

from headdiv_fairseq._decoding.ngrams import NGrams
from headdiv_fairseq._decoding.selection import Candidate, select_diverse, select_mbr
from headdiv_fairseq._io.tables import Table
from headdiv_fairseq._jobs.compare.plan import plan
from headdiv_fairseq._metrics.tradeoff import System, best_at, measure_at
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.methods import METHODS

REFERENCES = [
    "Two children in yellow jackets are playing with a dog on the beach.",
    "An old man sits in front of a small shop reading a newspaper.",
    "A woman in a red helmet rides her bike down a busy street.",
]
ODD_NAME = "=1+1 <b>$x_|"


def pool(*scored):
    return [Candidate(text, text.split(), score) for text, score in scored]


def test_overlap_by_hand():
    # Clipped matches of 3, 2, 0 and 0, among 9, 7, 5 and 3 n-grams.
    overlap = NGrams([["a", "a", "b", "c"], ["a", "b", "d", "a", "a"], []]).overlap()
    assert overlap[0, 1] == overlap[1, 0] == pytest.approx((6 / 9 + 4 / 7) / 4)
    assert overlap[0, 0] == 1 and not overlap[2].any()


def test_the_weight_trades_likelihood_for_difference():
    candidates = pool(("a b c d e", -0.1), ("a b c d f", -0.2), ("v w x y z", -0.6))
    assert select_diverse(candidates, 2, 0) == [0, 1]
    assert select_diverse(candidates, 2, 5) == [0, 2]


def test_picks_are_distinct_wherever_the_pool_allows():
    candidates = pool(("a b", -0.2), ("a b", -0.1), ("c d", -9))
    assert select_diverse(candidates, 2, 0) == [1, 2]
    assert select_diverse(candidates, 3, 0) == [1, 2, 1]


def test_mbr_picks_the_consensus():
    assert select_mbr(pool(("x y z w", -0.3), ("a b c d", -0.3), ("a b c e", -0.3), ("f b c d", -0.3))) == 1


def test_diverse_picks_carry_the_plain_models_score(demo):
    text = "Zwei Hunde spielen im Schnee."
    plain = {each.text: each.score for each in demo.translate(text, k=0, m=30)}
    picked = demo.translate(text, k=8, pick="diverse", diversity=0)
    assert len({each.text for each in picked}) == 5
    assert picked[0].score == pytest.approx(plain[picked[0].text], abs=1e-4)
    assert len(demo.translate(text, pick="mbr")) == 1


def test_curves_are_interpolated_and_never_extrapolated():
    curve = [
        System("f", label, [{"pwb": pwb, "rfb": rfb}], "run") for label, pwb, rfb in (("a", 60, 40), ("b", 40, 30))
    ]
    assert (measure_at(curve, 45), measure_at(curve, 61)) == (32.5, None)
    assert (best_at(curve, 60).label, best_at(curve, 59).label, best_at(curve, 39)) == ("a", "b", None)


def test_the_default_plan_has_every_method():
    assert {each.family for each in plan(None, Decoding(), 8)} > {*METHODS, "guard", "select:heads", "select:epsilon"}
    assert [each.label for each in plan(["heads"], Decoding(), 16)] == [
        "beam",
        "heads=6",
        "heads=8",
        "heads=10",
        "heads=16",
    ]
    headless = plan(None, Decoding(), None)
    assert not any("heads" in each.options.method for each in headless if each.family != "variety")
    assert len({each.search for each in headless if each.family == "variety"}) == 1


def test_users_text_stays_text_in_tables():
    table = Table(["System", "DEQ"], [[ODD_NAME, -1.0]])
    assert list(csv.reader(table.csv().splitlines()))[1] == ["'" + ODD_NAME, "-1.00"]
    assert r"=1+1 \<b>$x\_\| | -1.00" in table.markdown()
    assert r"\textless{}b\textgreater{}\$x\_\textbar{} & -1.00" in table.latex()


def test_compare_reports_resumes_and_names_a_command_that_works(tmp_path):
    out, references = tmp_path / "out", write(tmp_path / "ref", REFERENCES)
    other = write(tmp_path / "other", [text for each in REFERENCES for text in (each, "<script>x</script>")])
    command = ["compare", "--source", EXAMPLE_SENTENCES, "--ref", references, "--out", out, "--seeds", 2, "--pwb", 70]
    command += ["--dev-source", EXAMPLE_SENTENCES, "--dev-ref", references, "--system", f"<b>$x_$={other}"]
    command += ["--methods", "heads,top-p=0.8,diverse-beam=0.5,noise=1,select:guard+epsilon"]
    printed = headdiv(*command).lines
    report = json.loads((out / "table.json").read_text())
    rows = {row["system"]: row for row in report["systems"]}
    assert (rows["heads=8"]["seeds"], rows["beam"]["seeds"]) == (2, 1) and rows["heads=8"]["pwb_sd"] > 0
    assert rows["heads=8"]["pwb"] < rows["heads=3"]["pwb"] and rows["heads=8"]["seconds"] > 0

    (best,) = report["best"]
    assert best["chosen_on"] == "dev" and printed[-1].endswith(best["command"])
    for row in (best, rows["top-p=0.8"], rows["noise=1"]):
        stored = out / "runs/test" / f"{row['system'].replace(':', '_').replace(' ', '_')}.seed1.txt"
        assert headdiv(*shlex.split(row["command"])[1:]).out == stored.read_text("utf-8")

    page = (out / "report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page and 'src="http' not in page
    assert "&lt;b&gt;$x_$" in (out / "figure4.svg").read_text()
    assert all((out / name).stat().st_size for name in ("table.md", "table.tex", "table.csv", "figure5.png"))

    kept, lost = out / "runs/test/heads=3.seed1.json", out / "runs/test/heads=4.seed2.json"
    stamp = kept.stat().st_mtime_ns
    lost.unlink()
    assert headdiv(*command).status == 0 and lost.exists() and kept.stat().st_mtime_ns == stamp
    headdiv(*command, "--beam", 4).refused("different beam")
    write(references, REFERENCES[::-1])
    headdiv(*command).refused("different test set")


def test_a_table_has_no_negative_zero():
    assert Table(["DEQ"], [[-0.0], [-0.004], [-10.001]]).cells()[1:] == [["0.00"], ["0.00"], ["-10.00"]]
