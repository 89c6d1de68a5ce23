"""What the programs that read a file need of it. test_consumers.py asks those programs themselves."""

import io
import json
import re
import time
import tracemalloc
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
import yaml
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from generated import EN_DE, command, rewrite, text_of
from support import headdiv
from test_formats import as_bytes
from test_updating import picture
from translators import translated, upper

# What must be translated stands in «guillemets».
MARKED = {
    "mkdocs": """---
title: «The oven»
tags: [home]
---
# «Your oven»

!!! warning "«Hot surface»"
    «Wait until it is cold.»

    ??? tip inline end "«Inside»"

        «Wipe the» `glass`«.»

        ```sh
        !!! note "stay"
        ```

## «Cleaning»

!!! note

    - «The door comes off.»

=== "«Gas»"

    «Close the tap.»

## «Costs & time»

## «Cleaning»

«See» [«above»](#cleaning)«.»
""",
    "hugo": """---
title: "«A walk»"
description: «Three easy routes.»
---

{{< notice warning >}}
«The path is closed.»
{{< /notice >}}

{{< figure src="bridge.jpg"
    caption="«The old bridge»" >}}

## «The route»

«Read» [«the rules»]({{< ref "rules.md#dogs--cats" >}}) «first.»

{{< highlight bash >}}
echo "start the walk"

cat route.txt | sort
{{< /highlight >}}
""",
    "docusaurus": """---
sidebar_label: «Charging»
---
import Tabs from '@theme/Tabs';
import TabItem from '@theme/TabItem';

export const Mark = ({children}) => (
  <span style={{color: 'red'}}>{children}</span>
);

## «The battery»

:::warning
«Never charge it.»
:::

::::tip[«Good to know»]

:::note «In short»

«It takes» <Mark color={{a: 'x > y'}}>«four hours»</Mark> «in» {props.year}«.»

:::

::::

{/* a comment */}

<Tabs groupId="os">
    <TabItem value="mac" label="«Apple users»">
        «Run this.»

        ```sh
        npm install
        ```
    </TabItem>
    <TabItem value="win">«Nothing to do.»</TabItem>
    <TabItem value="bsd">«Ask us.»</TabItem>
</Tabs>
""",
    "vitepress": """::: details «Show more» {open}
«It is here.»
:::

[[toc]]

<<< @/a.js

[«Go»](a){ .button } «now.»
""",
}
MKDOCS, HUGO, DOCUSAURUS, _ = (re.sub("[«»]", "", page) for page in MARKED.values())
ROLLING = (
    "WEBVTT\nLanguage: en\n\n00:00.200 --> 00:02.190\n \ntoday<00:00.500><c> we</c><00:00.800><c> bake</c>\n\n"
    "00:02.190 --> 00:02.200\ntoday we bake\n \n\n"
    "00:02.200 --> 00:04.390\ntoday we bake\nsome<00:02.500><c> bread</c>\n"
)


def russian(text):
    def files(found):
        count = int(found[1])
        ending = "ов" if count % 100 // 10 == 1 or not 1 <= count % 10 <= 4 else "а" if count % 10 > 1 else ""
        return f"{count} файл{ending}"

    return re.sub(r"(\d+) files?", files, text)


def spy(seen):
    return lambda text: seen.append(text) or text + " x"


@pytest.mark.parametrize("name", MARKED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_a_dialect_keeps_its_syntax_and_its_prose_is_translated(name, line_end):
    page = MARKED[name].replace("\n", line_end)
    wanted = re.sub("«(.*?)»", lambda found: upper(found[1]), page)
    for kind in ("md", "mdx") if name == "docusaurus" else ("md",):
        assert translated(kind, re.sub("[«»]", "", page), upper) == wanted


def test_rails_gets_the_target_languages_own_calendar_words(model):
    days = "[Sun, Mon, Tue, Wed, Thu, Fri, Sat]"
    Path("en.yml").write_text(f"en:\n  date:\n    abbr_day_names: {days}\n  time:\n    am: am\n    pm: pm\n  a: Hi.\n")
    for pm in ("午後", "ごご"):
        assert headdiv("translate", "en.yml", "-o", "ja.yml", "--source-lang", "en", "--target-lang", "ja").status == 0
        words = yaml.safe_load(text_of("ja.yml"))["ja"]
        assert words["date"]["abbr_day_names"] == list("日月火水木金土") and words["time"] == {"am": "午前", "pm": pm}
        Path("ja.yml").write_text(text_of("ja.yml").replace("午後", "ごご"))
    assert model.seen == ["Hi."]


@pytest.mark.parametrize("end", ["\n", "\r"], ids=["lf", "cr"])
@pytest.mark.parametrize("name", MARKED)
def test_a_dialects_page_is_updated(model, name, end):
    model.changes = (lambda text: "Ü " + upper(text),)
    Path("en.md").write_text(page := re.sub("[«»]", "", MARKED[name]), newline=end)
    command("md")
    first = text_of("de.md")
    Path("en.md").write_text(page + "\nA new one.\n", newline=end)
    assert "(1 in this run), 0 by a person" in command("md").err
    assert text_of("de.md") == f"{first}{end}Ü A NEW ONE.{end}"


@pytest.mark.parametrize(
    ("marker", "page", "wanted"),
    [
        ("", "# Top\n\n## A & b\n", '# X\n\n## X<a id="a--b"></a><a id="a-b"></a>\n'),
        ("", "# Top\n\n[`a`](#top)\n", '# X<a id="top"></a>\n\n[`a`](#top)\n'),
        (
            "",
            "## One {#mine}\n\n## Two {.wide}\n\nThree\n---\n",
            "## X {#mine}\n\n## X {#two .wide}\n\nX {#three}\n---\n",
        ),
        ("hugo.toml", "## One\n\n## One\n", "## X {#one}\n\n## X {#one-1}\n"),
        (".vitepress", "## 2. A & b\n", "## X {#_2-a-b}\n"),
        ("mkdocs.yml", "---\nweight: 1\n---\n## One\n", '---\nweight: 1\n---\n## X<a id="one"></a>\n'),
    ],
)
def test_a_heading_keeps_its_anchor_in_the_way_that_its_site_reads(model, marker, page, wanted):
    model.changes = (lambda text: "X",)
    Path(marker or "nothing").touch()
    Path("en.md").write_text(page)
    assert command("md", "--no-split-sentences", "--review", "r.csv").status == 0 and text_of("de.md") == wanted
    assert "0 by a person" in command("md", "--beam", 2, "--no-split-sentences").err and text_of("de.md") == wanted


def test_a_brace_that_the_model_adds_is_no_expression():
    assert translated("mdx", "A dog", lambda _: "a {b} <c") == r"a \{b\} \<c"


@pytest.mark.parametrize(
    "reference",
    [
        '$t(seats, {"count": {{n}} })',
        "$t(ticket)",
        "@:menu.home",
        "@.lower:name",
        ":attribute",
        "$1",
        "%-d",
        ":ref:`setup`",
    ],
)
def test_a_reference_stays(reference):
    text = f"open {reference} in %B" if reference == "%-d" else f"open {reference} now"
    (found,) = json.loads(translated("json", json.dumps([text + " please"]), upper))
    assert found.startswith(f"OPEN {reference} ") and found.endswith("PLEASE")


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ({"@@locale": "en", "a": "a dog", "@a": {"description": "a note"}}, {"@@locale": "pt_BR", "a": "A DOG"}),
        ({"en": {"a": ":b.c", "b": "/contact", "c": "MMM d, yyyy", "d": "%A, %-d %B"}}, {"pt-BR": None}),
        ({"a": {"message": "a dog", "description": "a note"}}, {"a": {"message": "A DOG", "description": "a note"}}),
        (
            {"a": {"message": "a b"}, "b": {"description": "c d"}},
            {"a": {"message": "A B"}, "b": {"description": "C D"}},
        ),
        ({"_comment": "a note", "align": "left", "color": "color", "a": "HTML"}, {"color": "COLOR"}),
        ({"date": {"order": ["year"]}, "a": "one car | two cars"}, {"a": "ONE CAR | TWO CARS"}),
        ({"sex": {"male": "a man", "other": "else"}}, {"sex": {"male": "A MAN", "other": "ELSE"}}),
    ],
)
def test_what_a_catalogue_keeps(source, wanted):
    expected = {"pt-BR": source["en"]} if "en" in source else source | wanted
    assert json.loads(translated("json", json.dumps(source), upper, languages=("en", "pt-BR"))) == expected
    assert yaml.safe_load(translated("yaml", yaml.safe_dump(source), upper, languages=("en", "pt-BR"))) == expected


def test_norwegian_is_no_boolean_and_an_earlier_output_gets_its_root_key(model):
    assert yaml.safe_load(translated("yaml", "en:\n  a: a b\n", upper, languages=("en", "no"))) == {"no": {"a": "A B"}}
    Path("en.yaml").write_text("en:\n  a: a b\n  c: c d\n")
    Path("de.yaml").write_text("en:\n  a: Meins\n")
    assert command("yaml").status == 0 and text_of("de.yaml") == "de:\n  a: Meins\n  c: C D\n"


@pytest.mark.parametrize(
    ("language", "wanted"),
    [
        ("de", {"one": "One file", "other": "147 files"}),
        ("fr", {"one": "1 file", "many": "2 files", "other": "2 files"}),
        ("pl", {"one": "One file", "few": "2 files", "many": "5 files", "other": "2 files"}),
        ("ru", {"one": "21 files", "few": "2 files", "many": "5 files", "other": "2 files"}),
        ("ja", {"other": "147 files"}),
    ],
)
def test_each_plural_form_is_translated_with_a_count_that_selects_it(language, wanted):
    languages = {"languages": ("en", language)}
    source = json.dumps({"n_one": "One file", "n_other": "{{count}} files"}, indent=2)
    found = json.loads(translated("json", source, spy(seen := []), **languages))
    assert dict(zip((key.removeprefix("n_") for key in found), seen, strict=True)) == wanted
    source = 'en:\n  n:\n    one: One file\n    other: "%{count} files"  # note\n  last: 1\n'
    found = yaml.safe_load(translated("yaml", source, spy(seen := []), **languages))[language]
    assert dict(zip(found["n"], seen, strict=True)) == wanted and found["last"] == 1


@pytest.mark.parametrize(
    ("language", "wanted"),
    [
        ("ru", "one {# файл} few {# файла} many {# файлов} other {# файла}"),
        ("fr", "one {# файл} other {# файла}"),
        ("ja", "other {# файлов}"),
    ],
)
def test_an_icu_plural_in_a_line_gets_the_targets_branches(model, language, wanted):
    model.changes = (russian,)
    line = "{n, plural, one {One file} other {# files}}"
    done = headdiv("translate", *EN_DE, "--target-lang", language, "--format", "jsonl", stdin=line)
    record = json.loads(done.out)
    assert (record["source"], record["translations"][0]["text"]) == (line, f"{{n, plural, {wanted}}}")


def test_a_catalogues_plural_forms_follow_its_outputs_header(model):
    model.changes = (russian,)
    entry = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\n'
    Path("en.po").write_text(entry)
    Path("de.po").write_text(
        'msgid ""\nmsgstr "Language: de\\nPlural-Forms: nplurals=3; plural=n<2 ? 0 : n<5 ? 1 : 2;\\n"\n'
    )
    assert command("po", "--review", "r.csv").status == 0
    assert re.findall(r'msgstr\[\d\] "(.*)"', text_of("de.po")) == ["%d файл", "%d файла", "%d файлов"]
    rewrite("de.po", "%d файла", "%d Dateien")
    assert "3 by a person" in command("po", "--beam", 2).err and "%d Dateien" in text_of("de.po")


@pytest.mark.parametrize(
    ("flag", "source", "output", "wanted"),
    [
        ("c", "%d books", "147 Bücher, 5 % und %s", "%d Bücher, 5 %% und %%s"),
        ("c", "%s has % d of %<PRIu64>", "258 von 147 hat XY", "%3$<PRIu64> von %2$ d hat %1$s"),
        ("c", "%.*s has %o", "QZ hat XY", "%.*s hat %o"),
        ("python", "%r has %d", "147 hat XY", "%r hat %d"),
        ("python-brace", "{name} is here", "XY ist {da", "{name} ist {{da"),
        ("no-c", "It is all", "100 %", "100 %"),
    ],
)
def test_a_format_string_stays_one(flag, source, output, wanted):
    text = translated("po", f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n', lambda _: output)
    assert text.endswith(f'msgstr "{wanted}"\n')


def test_entries_that_are_not_touched_keep_their_bytes():
    old = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"\n\n\n'
    old += '#:a.c:1\nmsgid "\\033[1m" "a\\a"\nmsgstr  "b"\n'
    assert (
        translated("po", old + 'msgid "\\033[1mb c\\a"\nmsgstr ""\n', upper)
        == old + '#, fuzzy\nmsgid "\\033[1mb c\\a"\nmsgstr "\\033[1mB C\\a"\n'
    )


RECORDS = [{"text": "a b", "label": "c d", "more": {"title": "e f"}}]


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        (("--column", "text"), ["A B"]),
        (("--keys", "text,more.*"), ["A B", "E F"]),
        (("--keys", "more", "--keys", "l*"), ["C D", "E F"]),
        (("--skip-keys", "title"), ["A B", "C D"]),
    ],
)
@pytest.mark.parametrize("kind", ["json", "jsonl"])
def test_keys_are_chosen_by_pattern(model, kind, flags, wanted):
    def save(records):
        Path(f"en.{kind}").write_text(
            json.dumps(records) if kind == "json" else "".join(json.dumps(each) + "\n" for each in records)
        )

    save(RECORDS)
    assert command(kind, "--keys", "*").status == command(kind, *flags).status == 0
    assert re.findall("[A-Z] [A-Z]", text_of(f"de.{kind}")) == wanted
    save([{"text": "g h"}, *RECORDS])
    assert command(kind, *flags).status == 0
    found = text_of(f"de.{kind}")
    assert len(json.loads(found) if kind == "json" else list(map(json.loads, found.splitlines()))) == 2


@pytest.mark.parametrize(
    ("name", "text", "flags", "named"),
    [
        ("a.json", '{"a": "b c"}', ("--keys", "x"), "key a"),
        ("a.json", '{"a": "b c"}', ("--column", "a"), "--keys"),
        ("a.md", "A dog", ("--keys", "x"), "--keys"),
        ("a.jsonl", '{"a": "b c"}\n{"a": "d"}', (), "--column"),
        ("a.xcstrings", "{}", (), "Export Localizations"),
        ("a.xcstrings", "{}", ("--input-format", "json"), "Export Localizations"),
        ("a.json", '{"sourceLanguage": "en", "strings": {}, "version": "1.0"}', (), "Export Localizations"),
        ("strings.xml", '<resources>\n<string name="a">A dog</string></resources>', (), "XLIFF"),
    ],
)
def test_a_refusal_says_what_to_do(model, name, text, flags, named):
    Path(name).write_text(text)
    headdiv("translate", name, *EN_DE, *flags).refused(named)


@pytest.mark.parametrize(
    ("languages", "page", "wanted"),
    [
        (
            ("en", "ar"),
            '<html lang="en"><body dir="ltr"><pre dir="ltr">',
            '<html lang="ar" dir="rtl"><body dir="rtl"><pre dir="ltr">',
        ),
        (("he", "en"), '<html dir="rtl">', '<html dir="ltr">'),
        (
            ("en", "de"),
            '<option>a &amp; "b"</option><option value=1>c',
            '<option value="a &amp; &quot;b&quot;">A &amp; "B"</option><option value=1>C',
        ),
    ],
)
def test_a_page_follows_the_direction_and_its_form_submits_what_it_did(languages, page, wanted):
    assert translated("html", page, upper, languages=languages) == wanted


def test_word_has_alt_text_a_bound_title_and_a_direction_through_an_update(model):
    def source(*more):
        file = docx.Document()
        file.core_properties.title = "The report"
        binding = '<w:dataBinding w:xpath="/b:coreProperties[1]/a:title[1]"/>'
        content = "<w:sdtContent><w:r><w:t>The report</w:t></w:r></w:sdtContent>"
        field = f"<w:sdt {nsdecls('w')}><w:sdtPr>{binding}</w:sdtPr>{content}</w:sdt>"
        file.add_paragraph()._p.append(parse_xml(field))
        file.add_picture(picture(1))._inline.docPr.set("descr", "A red door")
        file.add_paragraph("Pay it")._p.append(
            parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>now</w:delText></w:r></w:del>")
        )
        for text in more:
            file.add_paragraph(text)
        Path("en.docx").write_bytes(as_bytes(file))

    source()
    assert "tracked deletions" in command("docx", "--target-lang", "he").err
    rewrite("de.docx", "A RED DOOR", "Mine")
    source("A new one")
    assert "(1 in this run), 1 by a person" in command("docx", "--target-lang", "he").err
    file = docx.Document("de.docx")
    assert (file.core_properties.title, file.element.xpath("//wp:docPr/@descr")) == ("THE REPORT", ["Mine"])
    assert len(file.element.xpath("//w:p/w:pPr/w:bidi")) == 4 and file.paragraphs[-1].runs[0].font.rtl


def test_rolling_captions_are_translated_once_and_roll(model):
    Path("en.vtt").write_text(ROLLING)
    assert command("vtt").status == 0 and model.seen == ["today we bake some bread"]
    assert text_of("de.vtt") == re.sub("today|we|bake|some|bread", lambda found: found[0].upper(), ROLLING).replace(
        ": en", ": de"
    )
    Path("en.vtt").write_text(ROLLING + "\n00:09.000 --> 00:10.000\nbye<00:09.500><c> now</c>\n")
    assert "(1 in this run), 0 by a person" in command("vtt").err


@pytest.mark.parametrize(
    ("first", "second", "sentences"),
    [
        ("Give it to Mr.", "Hale now.", ["Give it to Mr. Hale now."]),
        ("Give it to Ann.", "Hale is out.", ["Give it to Ann.", "Hale is out."]),
        ("If we...", "...left now.", ["If we left now."]),
        ("I wonder…", "Go home.", ["I wonder…", "Go home."]),
    ],
)
def test_a_sentence_goes_on_after_a_title_or_three_dots(first, second, sentences):
    cues, seen = f"1\n00:00:01,000 --> 00:00:02,000\n{first}\n\n2\n00:00:02,100 --> 00:00:03,000\n{second}\n", []
    assert translated("srt", cues, lambda text: seen.append(text) or upper(text)) == upper(cues) and seen == sentences


@pytest.mark.parametrize("far", ["B1048576", "XFD3"])
def test_a_workbooks_cost_follows_the_cells_that_hold_something(far):
    book = openpyxl.Workbook()
    for row in (["text", "n"], ["a chair", 3]):
        book.active.append(row)
    book.active[far].font = openpyxl.styles.Font(bold=True)
    data, start = as_bytes(book), time.process_time()
    tracemalloc.start()
    written = translated("xlsx", data, upper, column="text")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20 and time.process_time() - start < 10 and len(written) < 2 * len(data)
    assert openpyxl.load_workbook(io.BytesIO(written)).active["B2"].value == "A CHAIR"


def test_a_formula_keeps_its_stored_value():
    book = openpyxl.Workbook()
    for row in (["text", "n"], ["a chair", "=2*3"]):
        book.active.append(row)
    with zipfile.ZipFile(io.BytesIO(as_bytes(book))) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>6</v>", old.read(name)))
    written = io.BytesIO(translated("xlsx", data.getvalue(), upper, column="text"))
    assert [openpyxl.load_workbook(written, data_only=each).active["B2"].value for each in (True, False)] == [6, "=2*3"]


@pytest.mark.parametrize("unit", ["A dog.\n\n```\ncode\n```\n\n", "A *big* dog [runs](a) `x`. ", "a { <B {{< b\n"])
def test_ten_times_the_page_takes_about_ten_times_as_long(unit):
    def seconds(count):
        start = time.process_time()
        translated("mdx", unit * count, lambda text: text + " x")
        return time.process_time() - start

    assert seconds(1500) < 25 * max(seconds(150), seconds(150))
