"""Round trips: on tiny models for the flags, and on scripted translations for what is kept and dropped."""

import csv
import json

import pytest
from hub_models import TEXTS, hub_translator, make_hub_model
from support import TINY, headdiv, make_model, write

from headdiv_fairseq import HeaddivError, Paraphrase, Translation, Translator
from headdiv_fairseq._jobs.pipeline import Pipeline
from headdiv_fairseq._jobs.records import Record


@pytest.fixture(scope="module")
def both_ways(tmp_path_factory):
    """Its words have no digits, which would count as numbers."""
    flags = TINY + "--lang-pairs de-en,en-de --encoder-langtok src --decoder-langtok"
    words = [first + second for first in "abcdef" for second in "uvwxyz"]
    return make_model(tmp_path_factory.mktemp("both"), flags, words=words, task="translation_multi_simple_epoch")


@pytest.fixture
def paraphrase(both_ways):
    def run(*args, stdin="", languages=("en", "de")):
        model = ("--model", both_ways, "--source-lang", languages[0], "--via", languages[1], "--max-len-b", 6)
        return headdiv("paraphrase", *model, *args, stdin=stdin)

    return run


@pytest.fixture
def script(monkeypatch):
    """What the models answer. A sentence that is not in it comes back as it went."""
    answers = {}

    def translate(self, lines):
        sources = self.encoder.encode(lines)
        wordings = (answers.get(each.line.text, [each.line.text]) if each.pieces else [] for each in sources)
        return [
            Record(each, [Translation(text, 0.0) for text in own]) for each, own in zip(sources, wordings, strict=True)
        ]

    monkeypatch.setattr(Pipeline, "translate", translate)
    return answers


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    """Each word is one axis."""
    library = pytest.importorskip("sentence_transformers", reason="the similarity extra is not installed")
    from sentence_transformers.models import BoW

    folder, words = tmp_path_factory.mktemp("embedder"), "der hund bellt heute nicht katze".split()
    library.SentenceTransformer(modules=[BoW(words)], device="cpu").save(str(folder), create_model_card=False)
    return folder


def test_a_table_keeps_its_dialect_and_its_other_cells(paraphrase, script, tmp_path):
    script |= {"Good day": ["Guten Tag", "Hallo"], "Guten Tag": ["Nice; day"], "Hallo": ["=Hello"]}
    (tmp_path / "in.csv").write_bytes('\ufeffList;;\r\nid;Text;n\r\n007;"Good\nday";1,50\r\n;;\r\n008;;x\r\n'.encode())
    done = paraphrase(tmp_path / "in.csv", "--column", "text", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        '\ufeffList;;\r\nid;Text;n;source_row\r\n007;"Good\nday";1,50;1\r\n007;"Nice; day";1,50;1\r\n'
        '007;"\'=Hello";1,50;1\r\n;;;\r\n008;;x;2\r\n'
    )
    assert "made 2 paraphrases of 1 rows" in done.err


def test_jsonl_and_plain_lines(paraphrase, script):
    script |= {"Hi": ["Hallo"], "Hallo": ["Hello"], "---": ["Das"], "Das": ["That"]}
    assert paraphrase(stdin="Hi\n\n---\n").lines == ["Hi", "Hello", "", "---"]
    rows = paraphrase("--column", "q", stdin='{"q": "Hi", "id": "007"}\n').lines
    assert list(map(json.loads, rows)) == [{"q": text, "id": "007", "source_row": 1} for text in ("Hi", "Hello")]


@pytest.mark.parametrize(
    ("back", "reason"),
    [
        ("he did NOT pay 20 euros", "the same as the original"),
        ("He didn't pay twenty euros!", "a duplicate"),
        ("He did not pay 200 euros.", "numbers changed"),
        ("He did not pay euros.", "numbers changed"),
        ("He paid 20 euros.", "a negation came or went"),
        ("He did not pay 20 <unk>.", "an unknown word"),
        ("He did not pay 20 euros in Geld.", "a word was not translated back"),
        ("Er gab kein Geld.", "not translated back"),
    ],
)
def test_what_is_dropped_is_told(paraphrase, script, back, reason):
    original, sound = "He did not pay 20 euros.", "He didn't pay twenty euros."
    script |= {
        original: ["Er zahlte nicht.", "Er gab kein Geld."],
        "Er zahlte nicht.": [sound],
        "Er gab kein Geld.": [back],
    }
    done = paraphrase(stdin=original)
    assert done.lines == [original, sound] and f"dropped 1: {reason}" in done.err


def test_a_lost_not_passes_outside_english_even_with_a_similarity(paraphrase, script, embedder):
    """The docs say so."""
    original, opposite, other = "Der Hund bellt heute nicht", "Der Hund bellt heute", "Eine Katze bellt"
    script |= {original: ["Out"], "Out": [opposite, other]}
    assert paraphrase(stdin=original, languages=("de", "en")).lines == [original, opposite, other]
    done = paraphrase("--min-similarity", 0.8, "--similarity-model", embedder, stdin=original, languages=("de", "en"))
    assert done.lines == [original, opposite] and "dropped 1: drifted in meaning" in done.err
    assert f"line 1: {other}" in done.err


def test_each_pivot_is_heard_before_any_gives_a_second(both_ways, script):
    script |= {"Go": ["Geh", "Lauf"], "Geh": ["Walk", "Move", "Leave"], "Lauf": ["Run", "Race"]}
    found = Translator(both_ways).paraphrase(["Go", ""], source_lang="en", via="de", m=3)
    assert found == [[Paraphrase("Walk", "Geh"), Paraphrase("Run", "Lauf"), Paraphrase("Move", "Geh")], []]


def test_sentences_and_marks_are_looked_after_unless_turned_off(paraphrase, script):
    script |= {"Hi XY.": ["Hallo XY."], "Hallo XY.": ["Hello XY.", "Hello."], "Bye.": ["Ade."], "Ade.": ["Farewell."]}
    script |= {"Hi {a}.": ["Hallo."], "Hallo.": ["Hello."], "Hi XY. Bye.": ["Hallo XY."]}
    line = "Hi {a}. Bye."
    done = paraphrase("-m", 1, stdin=line)
    assert done.lines == [line, "Hello {a}. Farewell."]
    assert paraphrase("-m", 1, "--no-protect", stdin=line).lines[1] == "Hello. Farewell."
    assert paraphrase("-m", 1, "--no-split-sentences", stdin=line).lines[1] == "Hello {a}."
    assert paraphrase("-m", 1, "--protect-pattern", "Al", stdin="Hi Al.").lines[1] == "Hello Al."


def test_a_mark_that_the_model_lost_drops_the_paraphrase(paraphrase, script):
    script |= {f"Hi {name}": ["Hallo"] for name in ("XY", "Tesla", "Clown")}
    script |= {f"Hallo {name}": [f"Hello {name}"] for name in ("XY", "Tesla", "Clown")}
    done = paraphrase(stdin="Hi {a}")
    assert done.lines == ["Hi {a}"] and "a mark lost its place" in done.err


@pytest.mark.parametrize("flags", ["--variety 1", "--seed 2", "-m 2", "--beam 2", "--min-len 5"])
def test_a_flag_changes_the_paraphrases(paraphrase, flags):
    lines, beside = "au bv cw\ndx ey fz au\nbu\n", ("--variety", 0.3)
    assert paraphrase(*beside, stdin=lines).lines != paraphrase(*beside, *flags.split(), stdin=lines).lines


def test_the_command_and_python_agree(paraphrase, both_ways):
    found = Translator(both_ways).paraphrase("au bv cw", source_lang="en", via="de", m=3, max_len_b=6)
    texts = ["au bv cw", *(each.text for each in found)]
    assert paraphrase("-m", 3, stdin=texts[0]).lines == texts and len(set(texts)) == 4


def test_hub_models_out_and_back(tmp_path):
    out, back = (make_hub_model(tmp_path / name, name) for name in ("t5", "flan-t5"))
    command = ("paraphrase", "--model", out, "--source-lang", "en", "--max-len-b", 4, "-m", 2)
    done = headdiv(*command, "--via", "de", "--back-model", back, stdin=TEXTS[0])
    found = Translator(out).paraphrase(TEXTS[0], back_model=Translator(back), via="de", max_len_b=4, m=2)
    assert found and done.lines[1:] == [each.text for each in found]
    prompted = headdiv(*command, "--via", "de", "--back-prompt", "never:", stdin=TEXTS[0])
    assert prompted.lines != done.lines
    headdiv(*command, "--via", "de", stdin="a").refused("no way back", "--back-model")
    headdiv(*command, "--via", "ja", "--back-model", back, stdin="a").refused("--via")


def test_a_row_that_is_too_long_is_told_and_kept(paraphrase):
    done = paraphrase("--no-split-sentences", stdin="au " * 2000 + "\nau bv\n")
    assert "dropped 1: too long" in done.err and done.lines[1] == "au bv" and len(done.lines) > 2


def test_a_fault_far_down_leaves_no_output(paraphrase, tmp_path):
    table = write(tmp_path / "in.csv", ["id,text", "1,au bv", *["2,"] * 1100, "3,a,b"])
    paraphrase(table, "--column", "text", "-o", tmp_path / "out.csv").refused("line 1103")
    assert list(tmp_path.iterdir()) == [table]


def test_refusals(paraphrase, tiny, demo, tmp_path):
    table = write(tmp_path / "in.csv", ["id,Sentence", "1,a"])
    paraphrase(table, "--column", "text").refused("id, Sentence")
    paraphrase(table, "--column", "sentence", "-o", table).refused(table.name)
    paraphrase("--no-protect", "--protect-pattern", "a").refused("--no-protect")
    paraphrase("--similarity-model", "a").refused("--min-similarity")
    headdiv("paraphrase", "--model", tiny, stdin="w1").refused("--back-model")
    headdiv("paraphrase", "--model", tiny, "--back-model", tiny, stdin="w1").refused("into en", "in de")
    with pytest.raises(HeaddivError, match="must be a Translator"):
        demo.paraphrase("Hund", back_model="name")


@pytest.mark.large
def test_real_models(tmp_path):
    hub_translator("google/flan-t5-base"), hub_translator("google-t5/t5-small")
    original = "The company did not sell 300 cars to {name}."
    table = write(tmp_path / "in.csv", ["id,text", f"007,{original}"])
    models = "--model google-t5/t5-small --source-lang en --via de --back-model google/flan-t5-base -m 2".split()
    _, first, *new = csv.reader(headdiv("paraphrase", table, "--column", "text", *models).lines)
    assert first == ["007", original, "1"] and len(new) == 2
    assert all(row[::2] == ["007", "1"] and "300" in row[1] and "{name}" in row[1] for row in new)
