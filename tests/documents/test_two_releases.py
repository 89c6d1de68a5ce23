"""A catalogue and a page through two releases, with the real command and the demo model."""

import json
from pathlib import Path

import polib
import pytest
from generated import edit_row, rewrite, table, text_of
from hub_models import make_hub_model
from support import HEADDIV, headdiv, run

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._cli import arguments
from headdiv_fairseq._translation.files.task import Setup

DOG, MAN, WOMAN = "Ein Hund rennt über die Wiese.", "Ein Mann liest 2 Bücher.", "Eine Frau fährt Fahrrad."


def release(*texts):
    Path("de").mkdir(exist_ok=True)
    Path("de/app.pot").write_text("".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in texts))
    Path("de/page.md").write_text("\n\n".join(texts) + "\n")


def test_two_releases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ("translate", "de", "-o", "en", "--review", "review.csv")
    release(DOG, MAN, WOMAN)
    assert "6 texts: 6 by the machine (6 in this run)" in run(*HEADDIV, *command, cwd=tmp_path).err

    dog, man, woman = text_of("en/page.md").split("\n\n")
    rewrite("en/page.md", dog, "A *hound* crosses the\u00a0lawn.")
    rewrite("en/page.md", man, "A gentleman reads 2 novels.")
    rewrite("en/app.po", f'msgstr "{man}"', 'msgstr "A gentleman reads 2 novels."')
    rows = table("review.csv")
    assert [row["file"] for row in rows] == ["app.pot"] * 3 + ["page.md"] * 3
    Path("review.csv").write_text(text_of("review.csv").replace(f"{DOG},{dog},", f"{DOG},A hound runs.,", 1))

    release("Zwei Kinder spielen im Park.", DOG, MAN.replace("2", "3"), WOMAN)
    assert headdiv("translate", "de", "-o", "en", "--check").status == 1
    done = run(*HEADDIV, *command, cwd=tmp_path)
    assert done.status == 0 and "8 texts: 6 by the machine (4 in this run), 2 by a person" in done.err
    assert done.err.count('it was "A gentleman reads 2 novels."') == 2

    children, *others = text_of("en/page.md").split("\n\n")
    assert (
        "children" in children
        and others[::2] == ["A *hound* crosses the\u00a0lawn.", woman]
        and "gentle" not in others[1]
    )
    entries = polib.pofile("en/app.po")
    assert [entry.fuzzy for entry in entries if not entry.obsolete] == [True, False, True, True]
    assert entries[1].msgstr == "A hound runs." and not entries[1].tcomment
    assert "Alternative: A gentleman reads 2 novels." in entries[2].tcomment
    assert [row["alternative 1"] for row in table("review.csv")[2::4]] == ["A gentleman reads 2 novels."] * 2
    assert headdiv("translate", "de", "-o", "en", "--check").status == 0


def test_python_and_the_command_update_each_others_output(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de.json").write_text(json.dumps({"dog": DOG, "icon": "dog.png", "man": MAN}))
    assert headdiv("translate", "de.json", "-o", "en.json", "--review", "r.csv").status == 0
    edit_row("r.csv", DOG, translation="A hound.")
    results = demo.translate_file("de.json", "en.json", review="r.csv")
    assert [(each.state, each[0].text) for each in results][:2] == [("person", "A hound."), ("kept", "dog.png")]
    assert "(0 in this run)" in headdiv("translate", "de.json", "-o", "en.json").err
    assert demo.translate_file("de.json", "en.json", overwrite=True)[0].state == "machine"
    assert "hound" not in text_of("en.json")


@pytest.mark.parametrize("role", ["output", "review"])
def test_python_does_not_overwrite_its_glossary(demo, tmp_path, role):
    (source := tmp_path / "a.csv").write_text("text\nEin Hund.\n")
    (terms := tmp_path / "terms.csv").write_text("Hund,hound\n")
    with pytest.raises(HeaddivError, match="same file"):
        demo.translate_file(source, **{"output": tmp_path / "b.csv", role: terms}, glossary=terms)
    assert terms.read_text() == "Hund,hound\n"


def test_a_model_is_loaded_once_for_all_its_languages_and_not_at_all_for_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loads, load = [], arguments.load_weights
    monkeypatch.setattr(arguments, "load_weights", lambda *given: loads.append(given) or load(*given))
    directions, job = [], Setup.job
    monkeypatch.setattr(Setup, "job", lambda *given: directions.append(given[1].languages[1]) or job(*given))
    Path("a.md").write_text("The dog runs.")
    flags = ("--model", make_hub_model(tmp_path / "t5", "t5"), "--source-lang", "en", "--target-lang", "de,fr")
    for _ in range(2):
        done = headdiv("translate", "a.md", "-o", "{lang}.md", *flags, "-k", 0, "-m", 1, "--review", "{lang}.csv")
        assert done.status == 0 and len(loads) == 1, done.err
    assert directions == ["de", "fr"]
