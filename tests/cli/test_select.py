"""`headdiv select`, and `select` and `score` from Python."""

import gzip
import json
import subprocess
import sys

import pytest
from support import ENVIRONMENT, HEADDIV, figures, headdiv, run, sentences, write

import headdiv_fairseq
from headdiv_fairseq import HeaddivError, Translator, select
from headdiv_fairseq._decoding.step import DecoderState

SOURCES = ["Die Katze saß heute auf der Matte.", "", "Ein Hund rennt im grünen Park."]
POOLS = [
    [
        "Today the cat sat on the mat.",
        "The cat sat on the mat today.",
        "The cat sat on the rug today.",
        "The cat sat on the mat today.",
    ],
    [],
    [
        "A dog runs in the green park.",
        "A dog is running in the green park.",
        "In the green park a dog runs.",
        "A hound runs in the green park.",
    ],
]
RECORDS = [
    {"source": source, "translations": [{"text": each} for each in pool]}
    for source, pool in zip(SOURCES, POOLS, strict=True)
]
JSONL = list(map(json.dumps, RECORDS))
PADDED = [pool or [""] * 4 for pool in POOLS]
FORMS = {
    "jsonl": JSONL,
    "shuffled jsonl": [json.dumps({"id": index} | RECORDS[index]) for index in (2, 0, 1)],
    "plain": [text for pool in PADDED for text in pool],
    "plain, and a blank line": [*(text for pool in PADDED for text in pool), ""],
    "nbest": [f"{index} ||| {text} ||| F0= -1 ||| -1" for index, pool in enumerate(POOLS) for text in pool or [""]],
    "log": [f"D-{index}\t-0.5\t{text}" for index in (2, 1, 0) for text in PADDED[index]],
    "xml": [
        '<dataset><doc id="a">',
        *(
            f'<hyp system="{n}">'
            + "".join(f'<seg id="{at}">{pool[n]}</seg>' for at, pool in enumerate(PADDED))
            + "</hyp>"
            for n in range(4)
        ),
        "</doc></dataset>",
    ],
}


def texts(result):
    return [[each["text"] for each in json.loads(line)["translations"]] for line in result.lines]


@pytest.fixture
def pools(tmp_path):
    return write(tmp_path / "pools", JSONL)


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_pythons_result(tmp_path, form):
    given = (write(tmp_path / "given", FORMS[form]), "--source", write(tmp_path / "source", SOURCES))
    records = list(map(json.loads, headdiv("select", *given, "-m", 2, "--format", "jsonl").lines))
    assert [(each["id"], each["source"]) for each in records] == list(enumerate(SOURCES))
    expected = [[each.text for each in select(pool, source, m=2)] for source, pool in zip(SOURCES, POOLS, strict=True)]
    assert [[each["text"] for each in record["translations"]] for record in records] == expected
    assert expected[0][0] == "The cat sat on the mat today." and expected[1] == []


@pytest.mark.parametrize(
    ("flags", "beside"),
    {
        "-m 3": "",
        "--variety 1": "--variety 0",
        "--pick mbr": "",
        "--diversity 9": "--pick diverse --diversity 0",
        "--metric chrf": "--pick mbr",
        "--metric bleu": "--pick mbr",
        "--fill": "-m 9",
        "--at-most": "--pick diverse -m 9",
        "--format nbest": "",
    }.items(),
)
def test_a_flag_changes_the_output(pools, flags, beside):
    command = ("select", pools, "-m", 2, "--format", "jsonl", *beside.split())
    assert headdiv(*command).lines != headdiv(*command, *flags.split()).lines


def test_several_files_make_one_pool(pools, tmp_path):
    other = tmp_path / "other.gz"
    other.write_bytes(gzip.compress(b"The cat sat on the rug today.\n" * 3 + b"\n" * 3 + b"A dog.\n" * 3))
    flags = ("--pick", "mbr", "--format", "jsonl")
    assert texts(headdiv("select", pools, *flags))[0] == ["The cat sat on the mat today."]
    assert texts(headdiv("select", pools, other, "--pool", 3, *flags))[0] == ["The cat sat on the rug today."]


def test_files_that_do_not_fit_are_refused_and_leave_no_output(pools, tmp_path):
    plain, out = write(tmp_path / "plain", FORMS["plain"]), ("-o", tmp_path / "out")
    headdiv("select", plain, *out).refused("--pool")
    headdiv("select", plain, "--pool", 5, *out).refused("12 lines", "5")
    headdiv("select", pools, write(tmp_path / "short", JSONL[:2]), *out).refused("short ends after 2", "pools")
    headdiv("select", pools, write(tmp_path / "turned", JSONL[::-1]), *out).refused("different sources for sentence 1")
    headdiv("select", pools, "--variety", 0.3, "--pick", "mbr", *out).refused("--pick", "--variety")
    headdiv("select", write(tmp_path / "huge", ["a"] * 1001), "--pool", 1001, *out).refused("1,000")
    headdiv("select", plain, "--pool", 4, "--model", "nowhere/at/all", *out).refused("--model")
    headdiv("select", pools, "-o", pools).refused("same file")
    assert not (tmp_path / "out").exists()
    assert "--pool has no effect" in headdiv("select", pools, "--pool", 4).err
    assert "--precision has no effect" in headdiv("select", pools, "--precision", "int8").err


def test_it_answers_before_its_input_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": ENVIRONMENT}
    with subprocess.Popen(["timeout", "60", *HEADDIV, "select", "-m", "1"], **pipes) as process:
        print(JSONL[0], file=process.stdin, flush=True)
        assert process.stdout.readline() == "The cat sat on the mat today.\n"


def test_without_a_model_torch_is_not_imported(pools):
    code = f"""import sys, headdiv_fairseq; from headdiv_fairseq._cli.main import main
assert main(["select", {str(pools)!r}, "--metric", "bleu"]) == 0
headdiv_fairseq.score([headdiv_fairseq.select(["a b", "a c"])], ["a b"])
print("torch" in sys.modules)"""
    assert run(sys.executable, "-c", code).lines[-1] == "False"


@pytest.mark.parametrize("general", [[], ["--general"]])
def test_a_model_gives_its_own_scores(tiny, general):
    flags, source = ("--model", tiny, "--format", "jsonl"), "\n".join(["", *sentences(4)])
    beam = headdiv("translate", *flags, "-k", 0, "-m", 8, "--max-len-b", 4, "--unkpen", "inf", stdin=source)
    chosen = headdiv("select", *flags, *general, "-m", 3, stdin=beam.out)
    assert texts(chosen) != texts(headdiv("select", "--format", "jsonl", "-m", 3, stdin=beam.out))
    for before, after in zip(*(map(json.loads, each.lines) for each in (beam, chosen)), strict=True):
        known = {each["text"]: each["score"] for each in before["translations"]}
        assert [each["score"] for each in after["translations"]] == pytest.approx(
            [known[each["text"]] for each in after["translations"]], abs=1e-3
        )


def test_each_distinct_prefix_is_computed_once(tiny, monkeypatch):
    rows, attend = [], DecoderState.attend
    monkeypatch.setattr(DecoderState, "attend", lambda *args: rows.append(len(args[1].sentence)) or attend(*args))
    assert len(select(["w1 w2 w3", "w1 w2 w4", "w1 w2", "w1 w2"], "w5", model=tiny, pick="diverse", m=3)) == 3
    assert rows == [1, 1, 1, 2]


def test_a_model_needs_a_source_and_room(tiny):
    translator = Translator(tiny)
    for candidates, source, cause in (["w1"], None, "source"), (["w1 " * 2000], "w1", "limit"):
        with pytest.raises(HeaddivError, match=cause):
            select(candidates, source, model=translator)


@pytest.mark.parametrize(
    "call", [{"candidates": "text"}, {"candidates": [1]}, {"source": 3}, {"k": 4}, {"device": "cpu"}]
)
def test_bad_calls(call):
    with pytest.raises(HeaddivError, match=next(iter(call))):
        select(**{"candidates": ["a"]} | call)


def test_score_gives_the_commands_json(pools, tmp_path):
    references = [["The cat sat on a mat today.", "", "A dog runs in a park."], ["A cat sat on the mat.", "", ""]]
    baseline = [pool[:2] for pool in PADDED]
    flags = [part for number, each in enumerate(references) for part in ("--ref", write(tmp_path / str(number), each))]
    flags += ["--baseline", write(tmp_path / "baseline", [text for pair in baseline for text in pair])]
    found = headdiv_fairseq.score(POOLS, list(zip(*references, strict=True)), sources=SOURCES, baseline=baseline)
    assert found == figures(headdiv("score", pools, *flags, "--format", "json"))
    with pytest.raises(HeaddivError, match="each of the 3 sentences, not 2"):
        headdiv_fairseq.score(POOLS, references)
