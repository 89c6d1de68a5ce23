"""What `headdiv compare` concludes, and from which inputs."""

import html
import json
import shlex

import pytest
import sacrebleu
from support import headdiv, piped, sentences, write

from headdiv_fairseq._cli.labels import labelled_files
from headdiv_fairseq._decoding.decoder import Decoder
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics
from headdiv_fairseq._metrics.curves import estimate
from headdiv_fairseq._metrics.standings import standing
from headdiv_fairseq._metrics.tradeoff import Run, System
from headdiv_fairseq._research.compare import report
from headdiv_fairseq._research.compare.report import _absent

LONG = [text for text in sentences(200, longest=14) if text.count(" ") > 8][:30]


def curve(name, spoilt, references=LONG):
    """Two settings whose second output differs in its first 1 or 4 words. `spoilt` sentences end wrongly in both."""
    systems = []
    for changed in (1, 4):
        rows = [text.split()[:-3] + ["z"] * 3 if spoilt(at) else text.split() for at, text in enumerate(references)]
        outputs = [[" ".join(words), " ".join(["x"] * changed + words[changed:])] for words in rows]
        found = Statistics.of(SentenceBleu(), outputs, [references])
        scores = {"rfb": found.rfb, "pwb": found.pwb, "sentences": len(references)}
        systems.append(System.of(name, f"{name}={changed}", [Run(scores, estimate([found]))]))
    return systems


def test_a_winner_needs_a_paired_test():
    good, even = curve("good", lambda _: False), curve("even", lambda at: at % 2 == 0)
    odd = curve("odd", lambda at: at % 2 and at > 1)
    clear = standing({"even": even, "good": good}, 75, "rfb")
    assert (clear["winner"], clear["runner_up"], clear["tied_with"]) == ("good", "even", [])
    assert 0 < clear["interval"][0] < clear["difference"] < clear["interval"][1] and clear["p_value"] < 0.01
    close = standing({"even": even, "odd": odd}, 75, "rfb")
    assert (close["winner"], close["leader"], close["tied_with"]) == (None, "odd", ["even"])
    assert close["interval"][0] < 0 < close["interval"][1]
    assert standing({"good": good}, 20, "rfb")["curves"] == {}
    few = {name: curve(name, lambda _, name=name: name == "bad", LONG[:4]) for name in ("good", "bad")}
    assert standing(few, 75, "rfb")["tied_with"] == ["bad"]


def test_a_verdict_names_the_curves_that_it_leaves_out():
    found = standing({"good": curve("good", lambda _: False), "even": curve("even", lambda at: at % 2 == 0)}, 75, "rfb")
    assert _absent(["good", "far", "even"], found) == " Not reaching this pwb: far."
    assert _absent(["good", "even"], found) == ""


def test_variety_several_references_and_similarity(tiny, tmp_path, monkeypatch):
    library = pytest.importorskip("sentence_transformers", reason="the similarity extra is not installed")
    from sentence_transformers.sentence_transformer.modules import BoW

    embedder, out = tmp_path / "embedder", tmp_path / "out"
    words = BoW([f"w{number}" for number in range(36)])
    library.SentenceTransformer(modules=[words], device="cpu").save(str(embedder), create_model_card=False)
    source, model = write(tmp_path / "source", LONG[:12]), ("--model", tiny, "--max-len-b", 8, "-m", 3)
    sampled = headdiv("translate", source, *model, "--method", "top-k=2", "--seed", 9).lines
    references = [write(tmp_path / f"ref{number}", sampled[number::3]) for number in range(2)]
    given = ("--source", source, "--ref", references[0], "--ref", references[1], "--similarity", embedder)
    searches, find = [], Decoder.find
    monkeypatch.setattr(Decoder, "find", lambda self, *args: searches.append(self.options) or find(self, *args))
    methods = ("--methods", "variety=0,variety=0.3,temperature=0.05,sampling,temperature=2", "--variety", 1)
    done = headdiv("compare", *given, *model, *methods, "--seeds", 1, "--out", out)
    assert "run 7 of 7 is done" in done.err, done.err
    assert sum(each.variety is not None for each in searches) == 1

    table = json.loads((out / "table.json").read_text())
    rows = {row["system"]: row for row in table["systems"]}
    assert rows["variety=1"]["pwb"] < rows["variety=0"]["pwb"] and table["quality"] == "rfb_per_reference"
    row, stored = rows["variety=1"], out / "runs/test/variety=1.seed1.txt"
    outputs = headdiv(*shlex.split(row["command"])[1:]).lines
    assert outputs == stored.read_text().splitlines()
    alone = [sacrebleu.corpus_bleu(outputs[n::3], [sampled[each::3]]).score for n in range(3) for each in range(2)]
    assert row["rfb_per_reference"] == pytest.approx(sum(alone) / 6) and row["rfb_per_reference"] < row["rfb"]
    scored = json.loads(headdiv("score", stored, *given, "--format", "json").out)
    assert row["similarity"] == pytest.approx(scored["similarity"]) and row["intervals"] == scored["intervals"]
    reached = [each for each in table["equal_pwb"] if "temperature" in each["curves"]]
    assert reached and all(f"At pwb {each['at_pwb']:g}" in done.out for each in reached)
    assert all((out / f"figure{number}.pdf").read_bytes().startswith(b"%PDF") for number in (4, 5))


def test_pipes_sgml_cased_references_and_systems_of_one_name(tiny, tmp_path):
    def sgml(kind, texts):
        segments = [f'<seg id="{number}">{text}</seg>' for number, text in enumerate(texts, 1)]
        return write(tmp_path / kind, [f'<{kind} setid="t">', '<doc docid="d">', *segments, "</doc>", f"</{kind}>"])

    cased, systems = [text.capitalize() for text in LONG[:3]], []
    for name, second in (("a", cased), ("b", LONG[3:6])):
        (tmp_path / name).mkdir()
        systems.append(
            write(tmp_path / name / "out.txt", [text for pair in zip(cased, second, strict=True) for text in pair])
        )
    flags = ("--model", tiny, "--max-len-b", 8, "-m", 2, "--methods", "beam", "--out", tmp_path / "out")
    with piped(sgml("srcset", LONG[:3]), sgml("refset", cased), systems[0]) as (source, reference, first):
        named = ("--system", systems[0], "--system", systems[1], "--system", f"beam={first}")
        done = headdiv("compare", "--source", source, "--ref", reference, *flags, *named)
    assert done.status == 0 and "lower case" in done.err and "--ignore-case" in done.err, done.err
    rows = json.loads((tmp_path / "out/table.json").read_text())["systems"][1:]
    assert [row["family"] for row in rows] == ["beam", *map(str, systems), "beam (supplied)"]
    assert [round(row["pwb"]) == 100 for row in rows[1:]] == [True, False, True]
    plain = headdiv("translate", *flags[:6], "-k", 0, stdin="\n".join(LONG[:3])).out
    assert (tmp_path / "out/runs/test/beam.seed1.txt").read_text() == plain


def test_labels():
    assert labelled_files("--system", ["x=a/out", "b/out", "=c"]) == {"x": "a/out", "out": "b/out", "c": "c"}


@pytest.mark.parametrize(
    "flags",
    [
        *(("--pwb", value) for value in ("nan", "inf", "-1", "1e300")),
        *(("--variety", value) for value in ("nan", "2")),
        *(("--methods", value) for value in (",", "top-q", "variety=x", "heads=99")),
        ("--seeds", 10**9),
        ("--seed", 10**300),
        ("--system", "a=x", "--system", "a=y"),
    ],
    ids=lambda flags: " ".join(map(str, flags))[:30],
)
def test_absurd_values_are_refused_by_name(tiny, tmp_path, flags):
    text = tiny / "test.de-en.de"
    command = ("compare", "--model", tiny, "--source", text, "--ref", text, "--out", tmp_path / "out")
    headdiv(*command, *flags).refused(flags[0])
    assert not (tmp_path / "out").exists()


def test_a_metric_chrf_curves_a_single_output_system_and_warnings(tiny, tmp_path, monkeypatch):
    drawn, plot = [], report.plot_curves
    monkeypatch.setattr(report, "plot_curves", lambda *args: drawn.append(args) or plot(*args))
    source, out = write(tmp_path / "source", LONG[:4]), tmp_path / "out"
    cased = write(tmp_path / "cased", [text.capitalize() for text in LONG[:4]])
    flags = ("--model", tiny, "--max-len-b", 8, "-m", 3, "--source", source, "--ref", cased, "--seeds", 1)
    methods = ("--methods", "variety=1,variety=0,variety=0.5", "--metric", "chrf")
    done = headdiv("compare", *flags, *methods, "--system", f"<b>one={cased}", "--out", out)
    rows = {row["system"]: row for row in json.loads((out / "table.json").read_text())["systems"]}
    assert (rows["<b>one"]["pwb"], round(rows["<b>one"]["rfb"]), rows["<b>one"]["deq"]) == (None, 100, None)
    assert "--metric" not in rows["beam"]["command"]
    command = shlex.split(rows["variety=1"]["command"])[1:]
    stored = (out / "runs/test/variety=1.seed1.txt").read_text()
    assert headdiv(*command).out == stored != headdiv(*command, "--metric", "ngram").out
    for (curves, _, _, _, rules), measure in zip(drawn, ("rfb", "chrf"), strict=True):
        assert [(each.label, each.x) for each in curves["variety"]] == [
            (value, rows[f"variety={value}"][measure]) for value in ("0", "0.5", "1")
        ]
        assert rules == {"<b>one": rows["<b>one"][measure]}
    warnings = [line.removeprefix("headdiv: warning: ") for line in done.err.splitlines() if "warning" in line]
    page = (out / "report.html").read_text()
    assert warnings and all(each in html.unescape(page) for each in warnings) and "<b>one" not in page
    headdiv("compare", *flags, *methods[:2], "--out", out).refused("metric")
