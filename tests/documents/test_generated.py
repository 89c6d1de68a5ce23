"""Every format, on seeded documents: no text is skipped, and no release loses a person's work."""

import json
import random
import re
from itertools import count
from pathlib import Path

import pytest
from generated import KINDS, built, command, edit_row, rewrite, table, text_of

BILINGUAL = ("po", "xliff", "xlf", "csv", "xlsx")


def sentence(number, version=0):
    return f"Dog {number} sees cat {version} in the park."


def machines(kind):
    """The upper-cased sentences in the output, by their numbers. The one in an alternative does not count."""
    return re.findall(r"DOG \d+ SEES CAT \d+ IN THE PARK\.", text_of(f"de.{kind}"))


@pytest.mark.parametrize("kind", KINDS)
def test_no_word_stays_in_lower_case_wherever_its_block_stands(model, kind):
    for last in range(16):
        numbers = [*random.Random(last).sample(range(16, 60), last % 4), last]
        Path(f"en.{kind}").write_bytes(built(kind, {number: sentence(number) for number in numbers}))
        done = command(kind, "--overwrite")
        assert f"{len(numbers)} by the machine" in done.err and "0 kept on purpose, 0 failed" in done.err
        assert sorted(machines(kind)) == sorted(sentence(number).upper() for number in numbers)
        assert text_of(f"de.{kind}").count("park") == (len(numbers) if kind in BILINGUAL else 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_text_is_counted_never_stored_and_done_next_time(model, kind):
    Path(f"en.{kind}").write_bytes(built(kind, {number: sentence(number) for number in (3, 6, 9)}))
    model.fails_on = "Dog 6"
    done = command(kind, "--review", "r.csv")
    done.refused("1 text failed")
    assert (
        done.status == 1
        and "3 texts: 2 by the machine (2 in this run), 0 by a person, 0 kept on purpose, 1 failed" in done.err
    )
    assert [(row["state"], bool(row["translation"])) for row in table("r.csv")][1] == ("failed", False)
    is_left_out = kind in ("json", "yaml")
    assert len(machines(kind)) == 2 and text_of(f"de.{kind}").count("Dog 6") == (0 if is_left_out else 1)
    assert "has no translation" in command(kind, "--check").out or is_left_out
    records = [json.loads(line) for line in command(kind, "--format", "jsonl", "-o", "-").out.splitlines()]
    assert [(each["state"], len(each["translations"])) for each in records] == [
        ("machine", 1),
        ("failed", 0),
        ("machine", 1),
    ]
    model.fails_on, model.seen = None, []
    assert command(kind, "--review", "r.csv").status == 0 and len(model.seen) == 1 and len(machines(kind)) == 3


class Project:
    def __init__(self, kind, seed):
        self.kind, self.rng, self.numbers = kind, random.Random(seed), count()
        self.versions = {next(self.numbers): 0 for _ in range(12)}
        self.worded, self.replaced, self.to_translate = {}, [], set(self.versions)

    def release(self):
        Path(f"en.{self.kind}").write_bytes(built(self.kind, {n: sentence(n, v) for n, v in self.versions.items()}))

    def change_source(self):
        rng, order = self.rng, list(self.versions.items())
        at = rng.randrange(len(order))
        number, version = order[at]
        action = rng.choice(["add", "remove", "change", "move"])
        if action == "add":
            order.insert(at, (number := next(self.numbers), 0))
        elif action == "change":
            order[at] = number, version + 1
        elif action == "move":
            order.insert(rng.randrange(len(order)), order.pop(at))
        else:
            del order[at]
        self.versions = dict(order)
        if action != "move":
            self.to_translate.add(number)
            self.replaced += [self.worded.pop(number)] if number in self.worded else []

    def edit(self, has_table):
        number = self.rng.choice([number for number in self.versions if number not in self.worded])
        old = sentence(number, self.versions[number]).upper()
        new = self.worded[number] = f"Hund {number} sieht\u202fKatze {self.versions[number]}."
        if has_table and self.rng.random() < 0.5:
            (row,) = (row for row in table("r.csv") if old in row["translation"])
            edit_row("r.csv", row["source"], translation=row["translation"].replace(old, new))
        else:
            rewrite(f"de.{self.kind}", old, new)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_releases_keep_what_people_wrote_and_translate_only_what_is_new(model, kind, seed):
    project, flags = Project(kind, seed), ("--review", "r.csv") if seed % 2 else ()
    for _ in range(4):
        project.release()
        model.seen.clear()
        done = command(kind, *flags)
        assert done.status == 0, done.err
        assert {int(re.search(r"Dog (\d+)", each)[1]) for each in model.seen} == project.to_translate & {
            *project.versions
        }
        assert f"{len(project.worded)} by a person" in done.err
        wanted = [project.worded.get(n, sentence(n, version).upper()) for n, version in project.versions.items()]
        found = re.findall(r"DOG \d+ SEES CAT \d+ IN THE PARK\.|Hund \d+ sieht\u202fKatze \d+\.", text_of(f"de.{kind}"))
        found = [each for each in found if each not in project.replaced or kind not in (*BILINGUAL, "docx")]
        assert sorted(found) == sorted(wanted) and (found == wanted or kind in ("json", "yaml"))
        kept = "".join(text_of(path) for path in ("headdiv-replaced.csv", "r.csv", f"de.{kind}") if Path(path).exists())
        assert [each for each in project.replaced if each not in kept] == []
        before = {path: path.read_bytes() for path in Path().iterdir()}
        assert command(kind, "--check", *flags).status == command(kind, *flags).status == 0
        assert before == {path: path.read_bytes() for path in Path().iterdir()}
        project.to_translate = set()
        for _ in range(2):
            project.edit(bool(flags))
        for _ in range(3):
            project.change_source()
