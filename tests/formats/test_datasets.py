"""Tables are written again in their own dialect, with new rows."""

import csv
import gzip
import io
import json
import random

import pytest

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._documents.datasets import open_dataset
from headdiv_fairseq._options.files import FileOptions


def copied(tmp_path, name, content, column="text", new=str.upper, output=None, label=None, added=(), **flags):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    dataset = open_dataset(path, FileOptions(column=column, **flags), output, label, added)
    rows = (row.written + (row.with_text(new(row.text)) if row.text else "") for row in dataset.rows())
    return dataset.head + "".join(rows) + dataset.tail


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "id,text\n007,a b\n", "id,text,source_row\n007,a b,1\n007,A B,1\n"),
        ("a.csv", "\ufeffid; Text \r\n1,5;a, b", "\ufeffid; Text ;source_row\r\n1,5;a, b;1\r\n1,5;A, B;1\r\n"),
        ("a.csv", "text,n\ra,1\r", "text,n,source_row\ra,1,1\rA,1,1\r"),
        ("a.csv", '"id","text"\n"1","a"\n', '"id","text","source_row"\n"1","a","1"\n"1","A","1"\n'),
        ("a.csv", 'text,n\n"a\n""b""","x\ny"\n', 'text,n,source_row\n"a\n""b""","x\ny",1\n"A ""B""","x\ny",1\n'),
        (
            "a.csv",
            "Text\n\nid,text\n,\n\n1,\n2\n3,a,\n",
            "Text\n\nid,text,source_row\n,,\n\n1,,1\n2,,2\n3,a,3\n3,A,3\n",
        ),
        ("a.csv", "Text;;\nid;text;n\n1;a;2\n", "Text;;\nid;text;n;source_row\n1;a;2;1\n1;A;2;1\n"),
        ("a.csv", "sep=;\nid;text\n1;a\n", "sep=;\nid;text;source_row\n1;a;1\n1;A;1\n"),
        ("a.csv", 'id, text\n1, "a, b"\n', 'id, text,source_row\n1, "a, b",1\n1,"A, B",1\n'),
        ("a.csv", 'text\na, b\n"c, d"\n', 'text,source_row\n"a, b",1\n"A, B",1\n"c, d",2\n"C, D",2\n'),
        ("a.csv", "text,source_row\na,9\n", "text,source_row,source_row_2\na,9,1\nA,9,1\n"),
        ("a.tsv", 'text\tn\n"a\t1\nb"\t2\n', 'text\tn\tsource_row\n"a\t1\t1\n"A\t1\t1\nb"\t2\t2\nB"\t2\t2\n'),
        ("a.tsv", 'text\tn\n"a" b\t1\n', 'text\tn\tsource_row\n"a" b\t1\t1\n"A" B\t1\t1\n'),
        ("a.txt", 'text\tn\n"a\nb"\t1\n', 'text\tn\tsource_row\n"a\nb"\t1\t1\n"A B"\t1\t1\n'),
        ("a.txt", "text\tn\r\nä\t1\r\n".encode("utf-16"), "\ufefftext\tn\tsource_row\r\nä\t1\t1\r\nÄ\t1\t1\r\n"),
        ("a.csv", ",text\n0,a\n", ",text,source_row\n0,a,1\n0,A,1\n"),
        ("a.json", "[ ]\n", "[ ]\n"),
        (
            "a",
            '[{"text":"a","n":1.10},{}]',
            '[{"text":"a","n":1.10,"source_row":1},{"text":"A","n":1.10,"source_row":1},{}]',
        ),
        ("a.CSV.gz", gzip.compress(b"text,n\na,1\n"), "text,n,source_row\na,1,1\nA,1,1\n"),
        (
            "a.jsonl",
            '{"n":1.10,"Text":"\\u00e4","x":{"text":"}"}}\n\n{"n": 1e3, "Text": null}',
            '{"n":1.10,"Text":"\\u00e4","x":{"text":"}"},"source_row":1}\n'
            '{"n":1.10,"Text":"\\u00c4","x":{"text":"}"},"source_row":1}\n\n'
            '{"n": 1e3, "Text": null, "source_row": 2}\n',
        ),
    ],
)
def test_dialects(tmp_path, name, content, expected):
    assert copied(tmp_path, name, content) == expected


def test_plain_lines_and_files_without_a_header(tmp_path):
    assert copied(tmp_path, "a.txt", "a,  b\r\n\r\nc", None) == "a,  b\r\nA, B\r\n\r\nc\r\nC\r\n"
    assert copied(tmp_path, "a.txt", "a, b\n", None, output="b.csv") == 'text,source_row\n"a, b",1\n"A, B",1\n'
    assert json.loads(copied(tmp_path, "a", "\nb\n", None, output="b.jsonl").split("\n")[2])["source_row"] == 2
    assert copied(tmp_path, "a.tsv", "ham\ta\nspam\tb\n", "2") == "ham\ta\t1\nham\tA\t1\nspam\tb\t2\nspam\tB\t2\n"
    assert copied(tmp_path, "a.csv", b"text\n\xe4\n", encoding="cp1252") == "\ufefftext,source_row\nä,1\nÄ,1\n"


@pytest.mark.parametrize(
    ("content", "column", "flags", "expected"),
    [
        ("1,a\n2,2\n", "2", {}, "1,a,1\n1,A,1\n2,2,2\n2,2,2\n"),
        ("x;a, b\n;\n\ny;c\n", "2", {}, "x;a, b;1\nx;A, B;1\n;;\n\ny;c;2\ny;C;2\n"),
        ('x,"a;\nb"\ny,c\n', "2", {}, 'x,"a;\nb",1\nx,"A; B",1\ny,c,2\ny,C,2\n'),
        ("x;a, b\n", "2", {"delimiter": ";"}, "x;a, b;1\nx;A, B;1\n"),
        ("id:text\nx:a\n", "text", {"delimiter": ":"}, "id:text:source_row\nx:a:1\nx:A:1\n"),
        ("List,\nid,q\nx,a\n", "2", {"header": True}, "List,\nid,q,source_row\nx,a,1\nx,A,1\n"),
        ("0,1\nx,a\n", "1", {"header": True}, "0,1,source_row\nx,a,1\nx,A,1\n"),
        ("a,1\n", "1", {"header": False}, "a,1,1\nA,1,1\n"),
        ("id,2024\nx,a\n", "2024", {}, "id,2024,source_row\nx,a,1\nx,A,1\n"),
        ("a\nb\n", None, {"header": False}, "a,1\nA,1\nb,2\nB,2\n"),
        ("q\na\nb, c\n", None, {}, 'q,source_row\na,1\nA,1\n"b, c",2\n"B, C",2\n'),
    ],
)
def test_separators_and_headers(tmp_path, content, column, flags, expected):
    assert copied(tmp_path, "a.csv", content, column, **flags) == expected


@pytest.mark.parametrize("indent", [None, 0, 2, "\t"])
def test_a_json_array_keeps_its_layout(tmp_path, indent):
    rows = [{"text": "a ]", "tags": [{"text": "}"}]}, {"text": None}, {"id": 3, "text": "b"}]
    first, second, third = ({**row, "source_row": number} for number, row in enumerate(rows, 1))
    expected = [first, first | {"text": "A ]"}, second, third, third | {"text": "B"}]
    written = copied(tmp_path, "a.json", json.dumps(rows, indent=indent), output="b.json")
    assert json.loads(written) == expected and (indent is None or written == json.dumps(expected, indent=indent))
    with pytest.raises(HeaddivError, match="name it .json,"):
        copied(tmp_path, "a.json", json.dumps(rows), output="b.jsonl")


@pytest.mark.parametrize("start", "=+-@")
def test_new_text_starts_no_formula_and_old_text_stays(tmp_path, start):
    lines = copied(tmp_path, "a.csv", "text,n\n=a,-1\n", new=lambda _: start + "b").splitlines()
    assert lines[1:] == ["=a,-1,1", f"'{start}b,-1,1"]


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "Report\nid;Sentence\n1;a, b\n", "text", "no column text; it has id, Sentence"),
        ("a.csv", "id,text\n1,a\n", None, "--column; it has id, text"),
        ("a.csv", "text,text\na,b\n", "text", "2 columns named text"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "text", "line 3 has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "text", "line 3 has a quote"),
        ("a.csv", b"id,text\n1,\0\n", "text", "line 2 holds a NUL"),
        ("a.csv", "", "text", "empty"),
        ("a.csv", "a,b\n", "3", "2 columns, not 3"),
        ("a.csv", "x;Tea, please\ny;No, thanks\n", "2", "separator .* unclear.* --delimiter"),
        ("a.csv", "Tea, please\nNo\nYes, yes, yes\n", "1", "--delimiter"),
        ("a.csv", "id;text;n,text\n1;a;2\n", "text", "--delimiter"),
        ("a.csv", "0,1\nx,a\n", "1", "--header .* --no-header"),
        ("a.csv", "Report\nid;text\n1;a\n", None, "--column; it has id, text"),
        ("a.json", '{\n"rows": []\n}', "text", "line 1 is not a JSON object.* array"),
        ("a.json", '[\n{"text": "a"},\n"b"]', "text", "line 3 has an item that is not"),
        ("a.json", '[\n{"text": "a"}\n{"text": "b"}]', "text", "line 3 is not valid JSON"),
        ("a.jsonl", '{"a": "x", "b": 1}', "text", "it has a, b"),
        ("a.jsonl", '{"text": 1}', "text", "not text"),
        ("a.jsonl", '{"text": "\\ud83d"}', "text", "half"),
        ("a.jsonl", "[" * 100_000, "text", "line 1"),
        ("a.csv", "text\n" + "a" * 1_100_000, "text", "line 2 is longer"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(tmp_path, name, content, column, message):
    with pytest.raises(HeaddivError, match=message):
        copied(tmp_path, name, content, column)


def test_whatever_the_csv_module_writes_is_read_back(tmp_path):
    rng = random.Random(0)
    for _ in range(200):
        dialect = {"delimiter": rng.choice(",;|"), "quoting": rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])}
        rows = [["x" + "".join(rng.choices('ab ,;|"\n\t', k=rng.randint(0, 6))) for _ in "123"] for _ in range(4)]
        stream = io.StringIO()
        csv.writer(stream, **dialect).writerows([["a", "text", "b"], *rows])
        written = copied(tmp_path, "a.csv", stream.getvalue(), new=lambda _: 'n,;|"w')
        expected = [[a, each, b, str(n)] for n, (a, text, b) in enumerate(rows, 1) for each in (text, 'n,;|"w')]
        assert list(csv.reader(io.StringIO(written, newline=""), **dialect))[1:] == expected


def test_only_the_start_is_read_before_the_first_row(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"text,n\n" + b"a,1\n" * 100_000 + b"\xff")
    assert next(open_dataset(tmp_path / "a.csv", FileOptions(column="text"), None).rows()).text == "a"
