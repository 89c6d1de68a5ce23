"""People's translations in a run's own files are its memory."""

import json
from pathlib import Path

import pytest
from generated import EN_DE, built, command, edit_row, rewrite, table, text_of
from support import headdiv

from headdiv_fairseq._memory.files import read_memory


def saved(path="m.tmx", language="de"):
    return [(each.source, each.target) for each in read_memory(path, ("en", language), None)]


@pytest.mark.parametrize("kind", ["md", "html", "json", "yaml", "srt", "docx", "csv"])
@pytest.mark.parametrize("flags", [(), ("--no-memory",)], ids=["unasked", "off"])
def test_a_correction_in_the_output_is_used_for_a_new_text(model, kind, flags):
    Path(f"en.{kind}").write_bytes(built(kind, {1: "One dog runs.", 2: "Two cats sleep."}))
    command(kind)
    rewrite(f"de.{kind}", "ONE DOG RUNS.", "Ein Hund rennt.")
    Path(f"en.{kind}").write_bytes(built(kind, {1: "One dog runs.", 2: "Two cats sleep.", 3: "Look. One dog runs."}))
    assert command(kind, *flags).status == 0
    assert ("LOOK. ONE DOG RUNS." if flags else "LOOK. Ein Hund rennt.") in text_of(f"de.{kind}")


def test_a_catalogues_own_entries_count_unless_they_are_fuzzy_and_a_context_decides(model):
    entries = [("", "hotel", "Book", "Buchen"), ("", "shop", "Book", "Buch"), ("#, fuzzy\n", "a", "Cancel", "Falsch")]
    entries += [("", "b", "Cancel", ""), ("", "hotel", "Book. Now.", ""), ("", "c", "Book", "")]
    blocks = (f'{flag}msgctxt "{key}"\nmsgid "{source}"\nmsgstr "{target}"\n' for flag, key, source, target in entries)
    Path("en.po").write_text("\n".join(blocks))
    assert command("po", "--save-memory", "m.tmx").status == 0
    assert text_of("de.po").count('msgstr "Buch"') == 2 and 'msgstr "CANCEL"' in text_of("de.po")
    assert saved() == [("Book", "Buchen"), ("Book", "Buch")]
    Path("en.json").write_text(json.dumps({"hotel": "Book", "shop": "Book"}))
    assert command("json", "--memory", "m.tmx").status == 0
    assert json.loads(text_of("de.json")) == {"hotel": "Buchen", "shop": "Buch"}


def test_a_value_that_repeats_its_source_is_no_pair(model):
    Path("en.json").write_text('{"a": "Save", "b": "Open", "c": "Save", "d": "Open"}')
    Path("de.json").write_text('{"a": "Save", "b": "Öffnen"}')
    command("json")
    assert json.loads(text_of("de.json")) == {"a": "Save", "b": "Öffnen", "c": "SAVE", "d": "Öffnen"}


def test_the_other_files_of_a_run_count_and_each_language_has_its_own(model):
    Path("en").mkdir()
    Path("en/a.json").write_text('{"a": "Open it."}')
    words = ("translate", "en", "-o", "out/{lang}", *EN_DE, "--target-lang", "de,fr", "--save-memory", "m.tmx")
    headdiv(*words)
    rewrite("out/de/a.json", "OPEN IT.", "Öffne\u00a0es.")
    Path("en/b.md").write_text("Open it.\n")
    assert headdiv(*words).status == 0
    assert (text_of("out/de/b.md"), text_of("out/fr/b.md")) == ("Öffne\u00a0es.\n", "OPEN IT.\n")
    assert saved() == [("Open it.", "Öffne\u00a0es.")]


def test_a_named_memory_redoes_the_machines_texts_once_and_may_grow(model):
    Path("en.md").write_text("Press **Go** now.\n\nTwo cats sleep.\n")
    flags = ("--memory", "m.tmx", "--save-memory", "m.tmx", "--review", "r.csv")
    assert command("md", *flags).status == 0
    edit_row("r.csv", "Press", translation="Jetzt <1>Los</1> drücken.")
    model.seen.clear()
    assert "added 1 pair" in command("md", *flags).err and "added 0 pairs" in command("md", *flags).err
    assert not model.seen
    Path("en.html").write_text("<p>Press <b>Go</b> now.</p><p>Press <b>Stop</b> now.</p>")
    command("html")
    for memory in ("m.tmx", "r.csv"):
        assert command("html", "--memory", memory, "--review", "other.csv").status == 0
        assert "Jetzt <b>Los</b> drücken." in text_of("de.html")
    exact, near = (row["match"] for row in table("other.csv"))
    assert exact == "100%: Press <1>Go</1> now. → Jetzt <1>Los</1> drücken." and near[2:] == exact[3:]
    before = Path("other.csv").read_bytes()
    command("html", "--memory", "r.csv", "--review", "other.csv")
    assert Path("other.csv").read_bytes() == before


def test_a_plural_form_takes_only_its_own_translation(model):
    entry = 'msgctxt "{}"\nmsgid "%d file"\nmsgid_plural "%d files"\n' + "".join(
        f'msgstr[{n}] "{{}}"\n' for n in range(3)
    )
    forms = "%d файл", "%d файла", "%d файлов"
    Path("en.po").write_text(entry.format("a", *forms) + "\n" + entry.format("b", "", "", ""))
    assert command("po", "--target-lang", "ru").status == 0
    assert all(text_of("de.po").count(f'msgstr[{n}] "{form}"') == 2 for n, form in enumerate(forms))


def test_a_memory_is_never_overwritten_and_idle_flags_are_refused(model):
    Path("m.txt").write_text("One\tEins\n")
    headdiv("translate", *EN_DE, "--memory", "m.txt", "-o", "m.txt", stdin="One").refused("same file")
    Path("en.md").write_text("One\n")
    command("md", "--save-memory", "m.txt").refused("--save-memory", ".tmx")
    command("md", "--save-memory", "m.tmx", "--check").refused("--save-memory")
    Path("m.tmx").write_text("<tmx><body>")
    command("md", "--save-memory", "m.tmx").refused("m.tmx", "not valid TMX")
    assert text_of("m.tmx") == "<tmx><body>"
