"""A review table, over several runs."""

import json
import unicodedata
from pathlib import Path

import openpyxl
import pytest
from generated import EN_DE, built, command, edit_row, rewrite, save_table, table, text_of
from support import headdiv

REVIEW = ("--review", "r.csv")
TEXTS = {"a": "One dog. It costs 12 euros.", "b": "Two {name} cats.", "c": "Three birds."}


@pytest.fixture
def reviewed(model):
    Path("en.json").write_text(json.dumps(TEXTS))
    assert command("json", *REVIEW).status == 0
    model.seen.clear()
    return model


def apply(kind="json", *flags):
    return headdiv("translate", f"en.{kind}", "-o", f"de.{kind}", "--apply", "r.csv", *flags)


def values():
    return json.loads(text_of("de.json"))


def test_a_table_that_lacks_rows_or_has_stale_ones_is_applied_and_counted(reviewed):
    edit_row("r.csv", "One dog", translation="Ein\u00a0Hund.")
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    save_table("r.csv", [row for row in table("r.csv")[::-1] if row["translation"] != row["source"].upper()][::2])
    Path("en.json").write_text(json.dumps({"new": "A new one."} | TEXTS | {"c": "Four birds."}))
    done = apply()
    assert done.status == 0 and not reviewed.seen
    assert "for 1 text; it lacks a row or a translation for 4 texts; left out 1 stale row" in done.err
    assert values() == {"a": "Ein\u00a0Hund. IT COSTS 12 EUROS.", "b": "TWO {name} CATS."}
    assert command("json", *REVIEW).status == 0 and reviewed.seen == ["A new one.", "Four birds."]
    assert values()["a"].startswith("Ein\u00a0Hund.")
    assert [row["alternative 1"] for row in table("r.csv") if row["source"] == "Four birds."] == ["Drei Vögel."]


def test_a_table_that_is_saved_with_decomposed_accents_has_no_edits(model):
    Path("en.json").write_text(json.dumps({"a": "A café. Two crêpes.", "b": "Naïve."}))
    command("json", *REVIEW)
    before = text_of("de.json")
    Path("r.csv").write_bytes(unicodedata.normalize("NFD", Path("r.csv").read_bytes().decode()).encode())
    done = apply()
    assert "0 by a person" in done.err and "stale" not in done.err and text_of("de.json") == before


@pytest.mark.parametrize("kind", ["po", "xliff", "xlf"])
@pytest.mark.parametrize("cells", [{"approved": "x"}, {"translation": "Eins."}], ids=["approved", "edited"])
def test_an_edited_or_approved_row_is_final(model, kind, cells):
    Path(f"en.{kind}").write_bytes(built(kind, {1: "One a.", 2: "Two b."}))
    model.changes = (str.upper, str.title)
    command(kind, *REVIEW, "-m", 2)
    edit_row("r.csv", "One a", **cells)
    edit_row("r.csv", "Two b", approved="no")
    assert "1 by a person" in apply(kind).err
    text = text_of(f"de.{kind}")
    assert "One A." not in text and "Two B." in text and cells.get("translation", "ONE A.") in text
    assert text.count({"po": "fuzzy", "xliff": "needs-review", "xlf": "headdiv:machine"}[kind]) == 1
    model.seen.clear()
    assert command(kind, "--beam", 2).status == 0 and model.seen == ["Two b."]


def test_a_changed_number_or_a_missing_term_gets_a_warning(reviewed):
    edit_row("r.csv", "12 euros", translation="Es kostet 21 Euro.")
    edit_row("r.csv", "Three", translation="Drei Tiere.")
    Path("terms.csv").write_text("bird,Vogel\n")
    done = apply("json", "--glossary", "terms.csv")
    assert 'key a, sentence 2: "12 euros" became "21' in done.err and '"birds" should be "Vogel"' in done.err
    assert done.status == 0 and "21 Euro" in values()["a"]


def test_the_newer_of_an_edit_in_the_table_and_one_in_the_output_stays(reviewed):
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    apply()
    rewrite("de.json", "Drei Vögel.", "Drei Amseln.")
    for run in (apply, lambda: command("json", *REVIEW), apply):
        assert run().status == 0 and values()["c"] == "Drei Amseln."
    edit_row("r.csv", "Three birds", translation="Drei Meisen.")
    assert apply().status == 0 and values()["c"] == "Drei Meisen." and not Path("headdiv-replaced.csv").exists()


def test_edits_of_one_text_on_both_sides_are_merged_or_kept(reviewed):
    rewrite("de.json", "ONE DOG.", "Ein Hund.")
    rewrite("de.json", "THREE BIRDS.", "Drei Amseln.")
    edit_row("r.csv", "12 euros", translation="Für 12 Euro.")
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    assert '"Drei Amseln."' in command("json", *REVIEW).err
    assert (values()["a"], values()["c"]) == ("Ein Hund. Für 12 Euro.", "Drei Vögel.")
    assert [row["earlier wording"] for row in table("headdiv-replaced.csv")] == ["Drei Amseln."]


def test_a_persons_columns_and_rows_outlive_the_source_and_the_output(reviewed):
    edit_row("r.csv", "Two", Comment="ask Anna")
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    edit_row("r.csv", "One dog", translation="Ein Hund.")
    Path("en.json").write_text(json.dumps({"a": TEXTS["a"], "b": TEXTS["b"]}))
    for _ in range(2):
        assert command("json", *REVIEW).status == 0 and values()["a"].startswith("Ein Hund.")
        assert [(row["state"], row["Comment"]) for row in table("r.csv")[2:]] == [
            ("machine", "ask Anna"),
            ("stale", ""),
        ]
        assert table("r.csv")[3]["translation"] == "Drei Vögel."
        Path("de.json").unlink()


def test_overwrite_starts_afresh(reviewed):
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    rewrite("de.json", "ONE DOG.", "Ein Hund.")
    assert command("json", *REVIEW, "--overwrite").status == 0
    assert "Vögel" not in text_of("r.csv") and "Hund" not in text_of("de.json")


def test_a_failed_sentence_costs_its_paragraph_nothing_and_can_be_filled_in(model):
    Path("en.md").write_text("One dog. Two *cats*. Three birds.\n")
    model.fails_on = "cats"
    assert command("md", *REVIEW).status == 1 and text_of("de.md") == "ONE DOG. Two *cats*. THREE BIRDS.\n"
    edit_row("r.csv", "cats", translation="Zwei <1>Katzen</1>.")
    assert apply("md").status == command("md", "--check").status == 0
    assert text_of("de.md") == "ONE DOG. Zwei *Katzen*. THREE BIRDS.\n"


def test_a_failed_line_is_written_and_makes_the_status_1(model):
    model.fails_on = "cats"
    done = headdiv("translate", *EN_DE, "--format", "jsonl", stdin="Two cats.\nOne dog. Two cats.\nA bird.\n")
    records = [json.loads(line) for line in done.out.splitlines()]
    assert done.status == 1 and [each.get("state") for each in records] == ["failed", "failed", None]
    assert [[own["text"] for own in each["translations"]] for each in records] == [
        [],
        ["ONE DOG. Two cats."],
        ["A BIRD."],
    ]


@pytest.mark.parametrize("flags", [REVIEW, ("-o", "r.csv")])
def test_the_table_of_lines_keeps_its_edits_and_is_applied_after_a_new_line(model, flags):
    Path("a.txt").write_text("One dog.\nTwo cats.\n")
    headdiv("translate", "a.txt", *EN_DE, *flags)
    edit_row("r.csv", "cats", translation="Zwei Katzen.")
    Path("a.txt").write_text("A bird.\nOne dog.\nTwo cats.\n")
    assert headdiv("translate", "a.txt", "--apply", "r.csv").out == "A bird.\nONE DOG.\nZwei Katzen.\n"
    headdiv("translate", "a.txt", *EN_DE, *flags)
    assert [row["translation"] for row in table("r.csv")] == ["A BIRD.", "ONE DOG.", "Zwei Katzen."]


def test_a_workbook_keeps_its_red_words_and_is_copied_if_it_has_comments(model):
    model.changes = (lambda text: text.upper().replace("12", "13"),)
    Path("en.json").write_text('["It costs 12 euros."]')
    command("json", "--review", "r.xlsx", "--doubts")
    book = openpyxl.load_workbook("r.xlsx", rich_text=True)
    book.active["A2"].comment = openpyxl.comments.Comment("mine", "Anna")
    book.save("r.xlsx")
    Path("en.json").write_text('["It costs 12 euros.", "A new one."]')
    assert "r.backup1.xlsx" in command("json", "--review", "r.xlsx", "--doubts").err
    cell = openpyxl.load_workbook("r.xlsx", rich_text=True).active["C2"]
    assert "13" in "".join(each.text for each in cell.value if not isinstance(each, str))


def test_what_is_no_table_of_this_job_is_not_replaced(reviewed):
    edit_row("r.csv", "Three", translation="Drei Vögel.")
    headdiv("translate", "en.json", "-o", "fr.json", *EN_DE, "--target-lang", "fr", *REVIEW).refused("into de, not fr")
    Path("r.csv").write_text("my,notes\n")
    command("json", *REVIEW).refused("no review table")
    assert text_of("r.csv") == "my,notes\n"


def test_a_row_whose_tags_cross_still_gives_a_sound_file(model):
    Path("en.html").write_text("<p>A <b>big</b> and <i>red</i> dog.</p>")
    command("html", *REVIEW)
    edit_row("r.csv", "dog", translation="Ein <1>großer <2>und</1> roter</2> Hund.")
    assert apply("html").status == 0 and text_of("de.html") == "<p>Ein <b>großer </b>und<i> roter</i> Hund.</p>"
