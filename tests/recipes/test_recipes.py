"""Every stage of every recipe, on generated lines and with two updates."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from corpus_samples import Samples
from support import ROOT, make_model, run

pytestmark = pytest.mark.recipes

SMALL = ["--profile", "small", "--updates", "2", "--vocabulary", "60"]
ENVIRONMENT = {
    "TRAIN_FLAGS": "--encoder-layers 1 --encoder-embed-dim 16 --encoder-ffn-embed-dim 16",
    "DECODE_FLAGS": "--max-len-b 5",
    "OMP_NUM_THREADS": "1",
    "DEPTHS": "1 2",
}
PAPER_ROWS = {"baseline", "sampling", "sibling=0.5", "diverse-beam=0.5", "mixture of experts", "heads=3", "heads=8"}
# Recipes on one line share their models, as they do for users.
LANES = {
    "nist": ["nist_zh_en", "backtranslation --corpus nist --methods selected"],
    "wmt": ["wmt14_en_de --methods heads=3", "wmt16_en_ro --methods heads=3"],
    "multi30k": ["multi30k", "decoder_depth --corpus multi30k --subwords sentencepiece"],
    "french": ["attention_scores --methods general,concat,transformer"],
    "stc": ["conversation --corpus stc"],
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    base = tmp_path_factory.mktemp("the recipes")

    def recipe(corpus, command):
        name, *flags = command.split()
        places = ("--data-dir", base / "data" / corpus, "--work-dir", base / corpus)
        env = ENVIRONMENT | ({"TRAIN_FLAGS": ""} if corpus == "french" else {})  # an LSTM refuses a Transformer's sizes
        return run(ROOT / f"recipes/{name}/run.sh", *SMALL, *places, *flags, env=env)

    def lane(corpus):
        getattr(Samples(base / "data" / corpus), corpus)()
        return {command.split()[0]: (recipe(corpus, command), base / corpus) for command in LANES[corpus]}

    with ThreadPoolExecutor(2) as pool:
        results = {name: result for each in pool.map(lane, LANES) for name, result in each.items()}

    def tables(name):
        done, work = results[name]
        assert done.status == 0, done.err[-3000:]
        return next(work.glob(f"tables/{name}.*"))

    tables.run_again = recipe
    return tables


def rows(path, key=None):
    with open(path, encoding="utf-8") as stream:
        found = list(csv.DictReader(stream))
    return {row[key]: row for row in found} if key else found


def test_every_recipe_is_run():
    assert {each.split()[0] for lane in LANES.values() for each in lane} == {
        path.parent.name for path in ROOT.glob("recipes/*/run.sh")
    }


def test_nist(finished):
    tables = finished("nist_zh_en")
    table = rows(tables / "table3.csv", "System")
    assert set(table) > PAPER_ROWS and (table["heads=3"]["Paper rfb"], table["heads=3"]["Paper DEQ"]) == (
        "42.66",
        "10.70",
    )
    shares = rows(tables.parents[1] / "nist/expert-shares.csv")
    assert len(shares) == 5 and sum(float(each["% of training pairs"]) for each in shares) == pytest.approx(
        100, abs=0.1
    )
    assert "variety=0.3" in table and (tables / "expert-shares.md").exists()
    sets = [float(table["sampling"][f"MT0{number} pwb"]) for number in (4, 5, 6)]
    assert float(table["sampling"]["pwb"]) == pytest.approx(sum(sets) / 3, abs=0.011)
    assert len(rows(tables / "table2.csv")) == 10 and rows(tables / "analysis/table1.csv")[0]["The paper"] == "5.27"
    assert all(
        (tables / name).exists() for name in ("analysis/figure2.png", "figure3.png", "figure4.png", "figure5.png")
    )


@pytest.mark.parametrize(
    ("name", "table", "deep"), [("wmt14_en_de", "table4", "26.70"), ("wmt16_en_ro", "table5", "31.86")]
)
def test_wmt(finished, name, table, deep):
    assert rows(finished(name) / f"{table}.csv", "System")["mixture of experts"]["sacreBLEU pwb"]
    assert rows(finished(name) / "table12.csv", "Decoder layers")["6"]["Paper rfb"] == deep


def test_backtranslation(finished):
    for name, published in (("table7", "44.32"), ("table8", "21.34"), ("table9", "9.18")):
        table = rows(finished("backtranslation") / f"{name}.csv", "Synthetic data")
        assert table["none"]["Paper BLEU"] == published and 0 < float(table["selected"]["p against none"]) <= 1


def test_conversation(finished):
    tables = finished("conversation")
    assert list(rows(tables / "table10.csv", "System")) == ["baseline", "MMI", "heads=3", "heads=8"]
    run(ROOT / "recipes/conversation/total.sh", tables / "sheet-key.json", tables / "sheet.csv").refused("no ratings")


def test_attention_scores(finished):
    table = rows(finished("attention_scores") / "attention-scores.csv", "System")
    assert list(table)[:4] == ["general", "concat", "transformer", "the diagonal"]
    assert 0 < float(table["concat"]["p against general"]) <= 1 and 0 <= float(table["concat"]["AER"]) <= 100
    assert "of layer" in table["transformer"]["Best head"] and not table["concat"]["Best head"]


def test_wmt_with_a_given_model_trains_nothing(tmp_path):
    Samples(tmp_path / "data").wmt()
    model = make_model(tmp_path / "model")
    (model / "dict.de.txt").rename(model / "dict.ro.txt")
    (model / "headdiv.json").write_text('{"format_version": 1, "source_lang": "en", "target_lang": "ro"}')
    flags = ("--model", model, "--data-dir", tmp_path / "data", "--sentences", 3)
    environment = {"DECODE_FLAGS": "--max-len-b 5 --threads 1"}
    done = run(ROOT / "recipes/wmt16_en_ro/run.sh", *flags, env=environment, cwd=tmp_path)
    assert done.status == 0, done.err[-3000:]
    tables = tmp_path / "work/model/tables/wmt16_en_ro.wmt16"
    table = rows(tables / "table5.csv", "System")
    assert set(table) > PAPER_ROWS - {"mixture of experts"} and table["heads=4"]["Paper pwb"] == "71.12"
    assert table["variety=0.3"]["Tokenised pwb"] and not list(tmp_path.glob("work/**/*.pt"))
    assert "tok:13a-ro" in (tables / "report.html").read_text("utf-8")
    assert rows(tables / "figure5.csv", "Source words")["sentences"].get("6 to 10") == "3"
    assert all((tables / name).exists() for name in ("analysis/table1.csv", "table2.csv", "figure4.png"))
    assert "other settings" in run(ROOT / "recipes/wmt16_en_ro/run.sh", *flags[:-1], 2, cwd=tmp_path).err


def test_decoder_depth(finished):
    table = rows(finished("decoder_depth") / "table13.csv")
    assert len(table) == 10 and (table[0]["Paper speed"], table[5]["Speed"]) == ("2.79", "1.00")
    assert (finished("decoder_depth") / "figure6.png").exists()


def test_multi30k_resumes_and_refuses_other_settings(finished):
    table = finished("multi30k") / "table3.csv"
    before = table.read_text()
    assert set(rows(table, "System")) > PAPER_ROWS | {"greedy experts"}
    by_length = rows(table.with_name("figure5.csv"), "Source words")
    assert {"sentences", "beam", "heads=4"} < set(by_length)
    sentences = len((table.parents[2] / "multi30k/tok/test.de").read_text("utf-8").splitlines())
    assert sum(map(int, list(by_length["sentences"].values())[1:])) == sentences
    again = finished.run_again("multi30k", "multi30k")
    assert again.status == 0 and "# " not in again.err and table.read_text() == before
    assert "other settings" in finished.run_again("multi30k", "multi30k --updates 3").err
