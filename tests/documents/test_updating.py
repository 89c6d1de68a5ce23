"""The same command, run again: what stays of an output that a person has worked on."""

import io
import json
import re
import signal
import struct
import zlib
from pathlib import Path

import docx
import openpyxl
import pytest
from generated import EN_DE, built, command, rewrite, table, text_of
from lxml import etree
from support import headdiv

from headdiv_fairseq._documents.lock import LOCK_NAME


def updated(kind, first, edit, second, *flags):
    """Translates the first source, edits its output, and translates the second."""
    source, output = Path(f"en.{kind}"), Path(f"de.{kind}")
    source.write_bytes(first.encode())
    assert command(kind, *flags).status == 0
    output.write_bytes(edit(output.read_bytes().decode()).encode())
    source.write_bytes(second.encode())
    return command(kind, *flags), output.read_bytes().decode()


def swap(old, new):
    def edit(text):
        assert old in text
        return text.replace(old, new)

    return edit


PAGE = "# One\n\nTwo [b](en/b).\n\n```\ncode\n```\n\nThree.\n\nFour.\n\nFive.\n"
DONE = "# ONE\n\nTWO [B](en/b).\n\n```\ncode\n```\n\nTHREE.\n\nFOUR.\n\nFIVE.\n"
BEYOND_TEXTS = {
    "a link": ("TWO [B](en/b).", "*Zwei*\u00a0[b](de/b),\n  so."),
    "code": ("code", "Kode"),
    "a note in front": ("# ONE", "*Übersetzt*\n\n# ONE"),
    "a note beside an edit": ("THREE.", "Hinweis.\n\nDrei."),
    "a removed paragraph": ("FOUR.\n\n", ""),
    "joined paragraphs": ("THREE.\n\nFOUR.", "Drei und vier."),
    "swapped paragraphs": ("THREE.\n\nFOUR.", "FOUR.\n\nTHREE."),
    "a list": ("THREE.\n\nFOUR.", "- THREE.\n- FOUR."),
}


@pytest.mark.parametrize("case", BEYOND_TEXTS)
def test_whatever_a_person_has_changed_in_a_page_stays_through_two_releases(model, case):
    edit = swap(*BEYOND_TEXTS[case])
    done, page = updated("md", PAGE, edit, PAGE + "\nSix.\n")
    assert done.status == 0 and page == edit(DONE) + "\nSIX.\n"
    Path("en.md").write_text(PAGE.replace("One", "Uno") + "\nSix.\n")
    assert command("md").status == 0 and Path("de.md").read_text() == page.replace("ONE", "UNO")


@pytest.mark.parametrize(
    ("case", "old", "new"), [("code", "code", "more code"), ("joined paragraphs", "Four.", "Fourth.")]
)
def test_a_page_that_both_sides_have_changed_in_one_place_is_left_untouched(model, case, old, new):
    edit = swap(*BEYOND_TEXTS[case])
    done, page = updated("md", PAGE, edit, PAGE.replace(old, new))
    done.refused("de.md cannot be matched", "line", "--overwrite")
    assert page == edit(DONE)
    assert (
        command("md", "--overwrite").status == 0 and "Kode" not in text_of("de.md") and "vier" not in text_of("de.md")
    )


def test_a_persons_wording_follows_a_link_that_the_source_has_moved(model):
    done, page = updated("md", PAGE, swap("TWO [B]", "Zwei [Be]"), PAGE.replace("en/b", "en/c"))
    assert "Zwei [Be](en/c)." in page and "1 by a person" in done.err and "(0 in this run)" in done.err


def test_a_changed_source_is_translated_and_the_wording_becomes_an_alternative(model):
    second = PAGE.replace("Three.", "New one.\n\nThree cats.")
    done, page = updated("md", PAGE, swap("THREE.", "THREE Katzen."), second, "--review", "r.csv")
    assert "THREE CATS." in page and "Katzen" not in page
    assert re.search('de.md: line 11: its source has changed.*"THREE Katzen."', done.err)
    assert [row["earlier wording"] for row in table("headdiv-replaced.csv")] == ["THREE Katzen."]
    for flags in ((), ("--seed", 2)):  # also when the machine's texts are done again
        assert command("md", "--review", "r.csv", *flags).status == 0
        (row,) = (row for row in table("r.csv") if row["doubts"])
        assert (row["source"], row["alternative 1"]) == ("Three cats.", "THREE Katzen.") and "changed" in row["doubts"]


@pytest.mark.parametrize("flags", [("--beam", 2), ("--ban", "x"), ("--model", "other/name"), ("--precision", "bf16")])
def test_another_model_or_setting_redoes_only_the_machines_texts(model, flags):
    updated("md", PAGE, swap("THREE.", "Drei."), PAGE)
    model.seen.clear()
    assert "another model or setting" in command("md", "--check", *flags).out
    assert command("md", "--threads", 1).status == 0 and not model.seen
    assert command("md", *flags).status == 0 and len(model.seen) == 4 and "Drei." in text_of("de.md")
    assert command("md", *flags).status == 0 and len(model.seen) == 4


def test_line_ends_that_git_has_converted_are_no_edit(model):
    done, page = updated("md", PAGE, swap("\n", "\r\n"), (PAGE + "\nSix.\n").replace("\n", "\r\n"))
    assert page == (DONE + "\nSIX.\n").replace("\n", "\r\n") and "0 by a person" in done.err


@pytest.mark.parametrize("kind", ["md", "html", "srt", "docx"])
def test_a_document_without_a_lock_is_left_untouched(model, kind):
    Path(f"en.{kind}").write_bytes(built(kind, {0: "A dog."}))
    Path(f"de.{kind}").write_bytes(old := built(kind, {0: "Ein Hund."}))
    command(kind).refused(LOCK_NAME, "--overwrite")
    assert Path(f"de.{kind}").read_bytes() == old and not model.seen
    assert command(kind, "--overwrite").status == 0 and "A DOG." in text_of(f"de.{kind}")


def test_the_output_of_lines_is_replaced_and_has_no_lock(model):
    Path("a.txt").write_text("A dog.\n")
    Path("b.txt").write_text("Mine.\n")
    assert headdiv("translate", "a.txt", "-o", "b.txt", *EN_DE).status == 0
    assert text_of("b.txt") == "A DOG.\n" and not Path(LOCK_NAME).exists()


CATALOGUES = {
    "its own order, keys and indentation": (
        "json",
        '{"a": "One a", "n": {"b": "Two b", "c": "Three c"}, "d": "Four d", "day": 0}',
        '{\n\t"d": "Vier",\n\t"n": {\n\t\t"b_few": "Zwei", // Anna\n\t\t"c": ""\n\t},\n\t"day": 1\n}\n',
        '{\n\t"a": "ONE A",\n\t"d": "Vier",\n\t"n": {\n\t\t"b": "TWO B",\n\t\t"b_few": "Zwei", // Anna\n'
        '\t\t"c": "THREE C"\n\t},\n\t"day": 1\n}\n',
    ),
    "a copied value": (
        "json",
        '{"a": "Pay now", "b": "OK"}',
        '{"a": "Pay now", "b": "OK", "c": "x"}',
        '{"a": "PAY NOW", "b": "OK", "c": "x"}',
    ),
    "an empty one": ("json", '{"a": {"b": "One b"}}', "{}\n", '{"a": {"b": "ONE B"}}\n'),
    "plural forms of its own": (
        "json",
        '{"a": "A cat", "b": "One b"}',
        '{"a": {"one": "Katze"}}',
        '{"a": {"one": "Katze"}, "b": "ONE B"}',
    ),
    "comments and a root key": (
        "yaml",
        "en:\n  a: One a\n  # new\n  b:\n    - Two b\n    - x: Three x\n  c: |\n    Four c\n  d: Five d\n",
        "# mine\nde:\n    a: Eins  # checked\n\n    # keep\n    d: 'Fünf'\n",
        "# mine\nde:\n    a: Eins  # checked\n    # new\n    b:\n      - TWO B\n      - x: THREE X\n    c: |\n      "
        "FOUR C\n\n    # keep\n    d: 'Fünf'\n",
    ),
}


@pytest.mark.parametrize("case", CATALOGUES)
def test_without_a_lock_a_catalogues_translations_are_a_persons(model, case):
    kind, source, old, wanted = CATALOGUES[case]
    Path(f"en.{kind}").write_text(source)
    Path(f"de.{kind}").write_text(old)
    for flags in ((), ("--beam", 2)):
        done = command(kind, *flags)
        assert done.status == 0 and text_of(f"de.{kind}") == wanted, done.err


def test_a_renamed_key_keeps_its_wording_and_a_removed_one_is_named(model):
    first, second = '{"a": "One a", "b": "Two b", "c": "Three c"}', '{"z": "One a"}'
    done, text = updated("json", first, lambda text: text.replace("ONE A", "Eins").replace("TWO B", "Zwei"), second)
    assert json.loads(text) == {"z": "Eins"} and '"Zwei"' in done.err
    assert [row["earlier wording"] for row in table("headdiv-replaced.csv")] == ["Zwei"]


@pytest.mark.parametrize(
    ("value", "is_prose"),
    [
        *((each, True) for each in ("Yes/No", "on/off", "N/A", "30-day")),
        *((each, False) for each in ("a.png", "text/html", "Europe/Berlin", "user_id")),
    ],
)
def test_a_value_is_translated_or_named_as_kept(model, value, is_prose):
    Path("en.json").write_text(json.dumps({"$5 off": value}))
    done = command("json")
    assert (model.seen == [value]) == is_prose == (f'on purpose: "{value}"' not in done.err)


def test_a_catalogue_keeps_comments_escapes_and_what_the_template_has_lost(model):
    entry = '#: a.c:{}\nmsgid "{}"\nmsgstr ""\n\n'.format
    first = entry(1, "Save it") + entry(2, "Use 8 letters at least") + entry(3, "Gone") + entry(4, "Old one")
    second = entry(7, "Save it") + entry(8, "Use 12 letters at least")

    def edit(text):
        text = text.replace("#: a.c:1\n#, fuzzy", "# by Anna\n#: a.c:1").replace(
            '"SAVE IT"', '""\n"\\033[1m"\n"Sichern"'
        )
        return text.replace("USE 8 LETTERS AT LEAST", "Acht Zeichen").replace("GONE", "Weg")

    done, text = updated("po", first, edit, second)
    assert '# by Anna\n#: a.c:7\nmsgid "Save it"\nmsgstr ""\n"\\033[1m"\n"Sichern"\n' in text
    assert '# Alternative: Acht Zeichen\n#: a.c:8\n#, fuzzy\nmsgid "Use 12' in text
    assert '#~ msgid "Gone"\n#~ msgstr "Weg"' in text and "OLD ONE" not in text
    assert command("po", "--beam", 2).status == 0 and text_of("de.po") == text


def test_a_fuzzy_entry_with_an_earlier_msgid_is_translated(model):
    Path("de.po").write_text('#, fuzzy\n#| msgid "Use 8"\nmsgid "Use 12"\nmsgstr "Nimm 8"\n')
    done = headdiv("translate", "de.po", *EN_DE)
    assert '# Alternative: Nimm 8\n#, fuzzy\nmsgid "Use 12"\nmsgstr "USE 12"' in done.out and '"Nimm 8"' in done.err


def test_an_output_in_another_language_is_refused(model):
    updated("json", '["One a"]', swap("ONE A", "Eins"), '["One a"]')
    command("json", "--target-lang", "fr").refused("de.json", "not fr")


def test_xliff_keeps_a_persons_notes_and_state(model):
    first, second = (built("xliff", {1: "One a.", 2: each}).decode() for each in ("Two b.", "Two c."))
    notes = swap("</target>", "</target><note>Anna</note>")
    _, text = updated("xliff", first, lambda text: notes(text).replace("needs-review-translation", "final", 1), second)
    units = list(etree.fromstring(text.encode()).iter("trans-unit"))
    found = [(unit.findtext("target"), unit.find("target").get("state"), unit.findtext("note")) for unit in units]
    assert found == [("ONE A.", "final", "Anna"), ("TWO C.", "needs-review-translation", "Anna")]


def test_subtitles_keep_a_persons_timing_and_lines(model):
    first = {10: "- Hello there.\n- Good day.", 20: "We must leave", 21: "before it rains.", 30: "Bye now."}
    cues = "{}\n00:00:{},000 --> 00:00:{},900\n{}\n\n".format

    def file(texts):
        return "".join(cues(at, second, second, text) for at, (second, text) in enumerate(sorted(texts.items()), 1))

    def edit(text):
        return text.replace("GOOD DAY.", "Tag.").replace("BYE NOW.", "Tschüs,\nbis bald.").replace("30,900", "31,500")

    second = first | {10: "- Hi there.\n- Good day.", 15: "A new one."}
    _, text = updated("srt", file(first), edit, file(second))
    assert text == edit(file({at: text.upper() for at, text in second.items()}))


def test_a_table_keeps_a_persons_column_and_a_copy_for_other_cells(model):
    first, second = "n,TEXT\n1,One a\n2,Two b\n", "n,TEXT\n0,New c\n2,Two b\n1,One a\n"

    def edit(text):
        return text.replace("doubts\n", "doubts,note\n").replace("ONE A,,", "Eins,,,ask").replace("2,Two", "9,Two")

    done, _ = updated("csv", first, edit, second)
    assert [(row["TEXT_de"], row["note"]) for row in table("de.csv")] == [("NEW C", ""), ("TWO B", ""), ("Eins", "ask")]
    assert "de.backup1.csv" in done.err and "9,Two" in text_of("de.backup1.csv")


@pytest.mark.parametrize(("source", "flags"), [("1,One a\n", ("--column", 2)), ("text\nOne a\n", ())])
def test_a_table_without_a_header_or_a_flag_is_updated(model, source, flags):
    for name, more in (("One a", ""), ("Eins", source.splitlines(True)[-1].replace("One a", "Two b"))):
        Path("en.csv").write_text(source + more)
        done = headdiv("translate", "en.csv", "-o", "de.csv", *EN_DE, *flags)
        assert done.status == 0 and f"One a,{name if more else name.upper()},," in text_of("de.csv"), done.err
        Path("de.csv").write_text(text_of("de.csv").replace("ONE A", "Eins"))
    assert "Two b,TWO B,," in text_of("de.csv")


def test_a_workbook_that_a_person_has_saved_is_copied_first(model):
    Path("en.xlsx").write_bytes(built("xlsx", {1: "One a."}))
    command("xlsx")
    book = openpyxl.load_workbook("de.xlsx")
    book.active["C2"] = "Eins."
    book.create_sheet("Notes")["A1"] = "mine"
    book.save("de.xlsx")
    Path("en.xlsx").write_bytes(built("xlsx", {1: "One a.", 2: "Two b."}))
    assert command("xlsx").status == 0 and re.search("(?s)Eins.*TWO B", text_of("de.xlsx"))
    assert openpyxl.load_workbook("de.backup1.xlsx")["Notes"]["A1"].value == "mine"


def picture(grey):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return io.BytesIO(
        b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes([0, grey]))) + chunk(b"IEND", b"")
    )


def test_word_keeps_a_persons_formatting_comments_pictures_and_paragraphs(model):
    Path("en.docx").write_bytes(built("docx", {2: "One a.", 4: "Two b.", 8: "Three c."}))
    command("docx")
    file = docx.Document("de.docx")
    (run := file.paragraphs[0].add_run(" Mehr.")).italic = True
    file.add_comment(run, "Is this right?", "Anna")
    file.paragraphs[0].add_run().add_picture(picture(7))
    file.paragraphs[2].insert_paragraph_before("Ein Hinweis.")
    file.save("de.docx")
    Path("en.docx").write_bytes(built("docx", {14: "New one.", 2: "One a.", 4: "Two b.", 8: "Three c."}))
    assert command("docx").status == 0
    file = docx.Document("de.docx")
    assert [each.text for each in file.paragraphs] == ["NEW ONE.", "ONE A. Mehr.", "TWO B.", "Ein Hinweis.", "THREE C."]
    assert [run.text for run in file.paragraphs[1].runs if run.italic] == [" Mehr."]
    assert [(each.author, each.text) for each in file.comments] == [("Anna", "Is this right?")]
    (embedded,) = file.element.xpath("//a:blip/@r:embed")
    assert file.part.rels[embedded].target_part.blob == picture(7).getvalue()


def test_the_lock_is_sorted_has_no_text_and_is_shared(model):
    for name in ("zebra", "apple"):
        Path(f"{name}.json").write_text('{"secretkey": "Hidden words", "b": "More of them"}')
        assert headdiv("translate", f"{name}.json", "-o", f"out/{name}.json", *EN_DE).status == 0
    text = text_of(f"out/{LOCK_NAME}")
    files = json.loads(text)["files"]
    assert list(files) == ["apple.json", "zebra.json"] and files["apple.json"]["texts"] == sorted(
        files["apple.json"]["texts"]
    )
    assert not re.search("(?i)secret|hidden|words", text) and str(Path.cwd()) not in text


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"format_version": 1', '"format_version": 2', "upgrade"),
        ('"texts"', '"x"', "damaged"),
        ('\n "files"', "\n<<<<<<< a\n", "merge conflict"),
    ],
)
def test_a_lock_that_cannot_be_read_is_refused(model, old, new, named):
    updated("md", PAGE, str, PAGE)
    rewrite(LOCK_NAME, old, new)
    command("md").refused(LOCK_NAME, named)


def test_an_edit_that_is_saved_during_the_run_is_not_overwritten(model, monkeypatch):
    updated("md", PAGE, str, PAGE)
    Path("en.md").write_text(PAGE + "\nSix.\n")
    prepare = model.prepare
    monkeypatch.setattr(model, "prepare", lambda segments: (rewrite("de.md", "FIVE", "Fünf"), prepare(segments)))
    command("md").refused("de.md was changed during this run")
    assert "Fünf" in text_of("de.md")


def test_a_signal_does_not_part_an_output_from_its_lock(model, monkeypatch):
    import os

    Path("en.md").write_text(PAGE)
    with monkeypatch.context() as patch:
        replace = os.replace
        patch.setattr(
            os,
            "replace",
            lambda old, new: (replace(old, new), str(new).endswith(".md") and signal.raise_signal(signal.SIGTERM)),
        )
        assert command("md").status == 143
    assert command("md", "--check").status == 0
