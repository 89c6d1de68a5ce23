"""Documents and review tables, through the command and from Python."""

import csv
import gzip
import io
import json
import random

import openpyxl
import pytest
from support import HEADDIV, ROOT, headdiv, run, sentences, write

from headdiv_fairseq import HeaddivError, rows, select

GUIDE = "# Ein Hund\n\nEin Mann liest ein **Buch**. {name} spielt mit\neinem Ball.\n\n```\nEin Hund\n```\n"


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    (folder / "guide.md").write_text(GUIDE)
    for kind in ("csv", "xlsx"):
        done = headdiv("translate", folder / "guide.md", "-o", folder / "out.md", "--review", folder / f"review.{kind}")
        assert done.status == 0, done.err
    return folder


def table(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def test_a_document_and_its_review(reviewed, demo, tmp_path):
    text = (reviewed / "out.md").read_text()
    assert "dog" in text.splitlines()[0] and "**book**" in text and "{name}" in text
    assert text.endswith("\n\n```\nEin Hund\n```\n") and text.count("\n") == GUIDE.count("\n")
    header, *found = table(reviewed / "review.csv")
    assert header == [
        "location",
        "source",
        "translation",
        "confidence",
        "doubts",
        *(f"alternative {n}" for n in (1, 2, 3, 4)),
        "approved",
        "state",
        "id",
    ]
    assert [row[0] for row in found] == ["line 1", "line 3, sentence 1", "line 3, sentence 2"]
    results = demo.translate_file(reviewed / "guide.md", tmp_path / "out.md", review=tmp_path / "review.csv")
    assert (tmp_path / "out.md").read_text() == text and table(tmp_path / "review.csv") == [header, *found]
    assert [[each[key] for key in header[:3]] for each in rows(results)] == [row[:3] for row in found]


def test_the_name_or_the_flag_says_the_format(reviewed, tmp_path):
    wanted, guide = (reviewed / "out.md").read_text(), reviewed / "guide.md"
    (packed := tmp_path / "GUIDE.MD.gz").write_bytes(gzip.compress(GUIDE.encode()))
    assert headdiv("translate", packed).out == headdiv("translate", "--input-format", "md", stdin=GUIDE).out == wanted
    assert len(headdiv("translate", guide, "--as-lines", "-m", 2).lines) == 2 * GUIDE.count("\n")
    assert [json.loads(each)["location"] for each in headdiv("translate", guide, "--format", "jsonl").lines] == [
        "line 1",
        "line 3",
    ]
    headdiv("translate", guide, "-o", tmp_path / "table.csv")
    assert table(tmp_path / "table.csv") == table(reviewed / "review.csv")


@pytest.mark.parametrize(
    ("name", "flags", "named"),
    [
        ("a.pdf", "", "PDF"),
        ("a.epub", "", "EPUB"),
        ("a.doc", "", "save it as DOCX"),
        ("a.md", "--column x", "--column"),
        ("a.txt", "--column x", "--column"),
        ("a.md", "--no-protect", "--no-protect"),
        ("a.md", "--paragraphs", "--paragraphs"),
        ("a.md", "--format nbest", "--format"),
        ("a.md", "--input-format pdf", "--input-format"),
        ("a.md", "-o b.docx", "keeps the format"),
        ("a.txt", "-o b.pdf", "keeps the format"),
        ("a.md", "--review b.txt", "--review"),
        ("a.csv", "--column id --review a.csv", "same file"),
        ("a.csv", "", "id, text"),
        ("a.json", "-o b.json", "line 1"),
    ],
)
def test_what_is_refused_leaves_nothing(tmp_path, monkeypatch, name, flags, named):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / name, ["id,text", "1,Ein Hund"])
    headdiv("translate", name, *flags.split()).refused(named)
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_the_flags_of_a_table():
    def header(*flags, text):
        return headdiv("translate", "--input-format", "csv", "-m", 1, *flags, stdin=text).lines[0]

    assert header("--column", 2, "--header", text="id,text\n1,Ein Hund").startswith("id,text,text_en,")
    assert header("--column", 2, "--delimiter", ":", text="1:Ein Hund rennt.").startswith("1:Ein Hund rennt.:A dog")


def applied(reviewed, path, change):
    header, *found = table(reviewed / "review.csv")
    with open(path, "w", encoding="utf-16", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows(
            [["My review"], [], [each.title() for each in header], *change(found)]
        )
    return headdiv("translate", reviewed / "guide.md", "--apply", path)


def edited(found, row, column, text):
    found[row][column] = text
    return found[::-1]


def test_an_edited_table_is_applied(reviewed, tmp_path):
    done = applied(reviewed, tmp_path / "r.csv", lambda found: edited(found, 1, 2, "A <1>novel</1> is *read*."))
    assert done.lines[2].startswith(r"A **novel** is \*read\*. {name}")
    assert (
        "--beam has no effect"
        in headdiv("translate", reviewed / "guide.md", "--apply", tmp_path / "r.csv", "--beam", 2).err
    )


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_applying_needs_no_model(reviewed, kind):
    command = ("translate", reviewed / "guide.md", "--apply", reviewed / f"review.{kind}")
    done = run(HEADDIV[0], "-X", "importtime", *HEADDIV[1:], *command)
    assert done.out == (reviewed / "out.md").read_text() and " torch" not in done.err


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda found: edited(found, 2, 2, "Someone plays."), ("line 3, sentence 2", "lacks {name}")),
        (lambda found: edited(found, 1, 2, "A <1>book."), ("line 3, sentence 1", "lacks </1>")),
        (lambda found: found + found[:1], ("two rows for line 1",)),
    ],
)
def test_a_bad_row_is_refused_by_its_location(reviewed, tmp_path, change, named):
    done = applied(reviewed, tmp_path / "r.csv", change)
    done.refused(*named)
    assert not done.out


def test_lines_are_reviewed_and_applied(tmp_path):
    wrapped = ["Zwei Kinder in gelben Jacken spielen", "am Strand mit einem kleinen Hund und", "einem roten Ball."]
    path = write(tmp_path / "in.de", [*wrapped, "", "- Ein Hund rennt.", "=Ein Mann liest. Eine Frau singt."])
    best = headdiv("translate", path, "-m", 1, "--review", tmp_path / "r.csv").out
    assert headdiv("translate", path, "--apply", tmp_path / "r.csv").out == best
    assert not [cell for row in table(tmp_path / "r.csv") for cell in row if cell.startswith(("=", "-"))]


def test_select_marks_doubted_words_in_a_workbook(tmp_path):
    pool = {"source": "=It costs 5 euros.", "translations": [{"text": "=Es kostet 6 Euro."}]}
    done = headdiv("select", "--review", tmp_path / "r.xlsx", stdin=json.dumps(pool))
    assert done.status == 0, done.err
    _, source, translation, _, doubts, *_ = openpyxl.load_workbook(tmp_path / "r.xlsx", rich_text=True).active[2]
    assert (source.value, source.data_type, source.alignment.wrap_text) == (pool["source"], "s", True)
    assert [each.text for each in translation.value if not isinstance(each, str)] == ["6 "] and "6" in doubts.value
    headdiv("select", ROOT / "examples/samples.jsonl", "-o", tmp_path / "r.csv")
    assert table(tmp_path / "r.csv")[1][0] == "line 1"


def test_results_show_in_a_notebook():
    found = select(["<img src=x> Ein Hund."], "<img src=x> A dog.")
    assert "&lt;img src=x&gt; Ein Hund." in found._repr_html_() and "<img" not in found._repr_html_()
    assert rows(found) == rows([found]) and rows(found)[0]["source"] == "<img src=x> A dog."
    with pytest.raises(HeaddivError, match="rows takes"):
        rows(["text"])


@pytest.mark.parametrize("name", ["in.json", "in.txt"])
def test_an_interrupted_run_resumes(tiny, tmp_path, monkeypatch, name):
    from headdiv_fairseq._runs.unfinished import _Kept

    texts = [f"ab {each}" for each in sentences(150)]
    random.Random(0).shuffle(texts)
    path = write(tmp_path / name, [json.dumps(texts)] if "json" in name else texts)

    def translate(output, *more):
        flags = ("--model", tiny, "--max-len-b", 3, "-k", 0, "-m", 2, "--max-tokens", 360)
        return headdiv(
            "translate", path, *flags, "-o", tmp_path / output, "--review", tmp_path / f"{output}.csv", *more
        )

    def keep_and_stop(self, *args, keep=_Kept.keep, **kwargs):
        keep(self, *args, **kwargs)
        raise KeyboardInterrupt

    assert translate("whole").status == 0
    with monkeypatch.context() as patch:
        patch.setattr(_Kept, "keep", keep_and_stop)
        assert translate("parts").status == 130 and not (tmp_path / "parts").exists()
    assert "resuming: 60 records" in translate("parts", "--resume").err
    for suffix in ("", ".csv"):
        assert (tmp_path / f"parts{suffix}").read_bytes() == (tmp_path / f"whole{suffix}").read_bytes()
