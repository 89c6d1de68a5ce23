"""`headdiv compare`."""

import csv
import json
import shlex

from support import EXAMPLE_SENTENCES, headdiv, write

from headdiv_fairseq._formats.tables import Table
from headdiv_fairseq._metrics.tradeoff import System, best_at, measure_at
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.methods import METHODS
from headdiv_fairseq._research.compare.plan import plan

REFERENCES = [
    "Two children in yellow jackets are playing with a dog on the beach.",
    "An old man sits in front of a small shop reading a newspaper.",
    "A woman in a red helmet rides her bike down a busy street.",
]
ODD_NAME = "=1+1 <b>$x_|"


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
