"""Each translated file is given to the program that reads it."""

import gettext
import json
import re
import subprocess
import sys
from pathlib import Path

import docx
import openpyxl
import pytest
from generated import EN_DE, text_of
from lxml import html
from support import headdiv
from test_dialects import DOCUSAURUS, HUGO, MKDOCS, ROLLING, russian
from translators import upper

pytestmark = pytest.mark.consumers
ASK = Path(__file__).parent / "consumers/ask.js"


@pytest.fixture(autouse=True)
def other_words(model):
    """So that each heading's anchor would change."""
    model.changes = (lambda text: "Ü " + upper(text),)


def ran(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def asked(program, path, language="", questions=()):
    return json.loads(
        ran("node", ASK, program, Path(path).absolute(), language, json.dumps(questions)).splitlines()[-1]
    )


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def translate(source, output, target="de", *flags):
    done = headdiv("translate", source, "-o", output, *EN_DE, "--target-lang", target, *flags)
    assert done.status == 0, done.err


def compare_sites(source, translated, body):
    """The pages have the same elements and code, no prose in lower case, and links that arrive."""
    pages = [path.relative_to(source) for path in Path(source).rglob("*.html")]
    bodies = {page: [html.parse(Path(site, page)).xpath(body) for site in (source, translated)] for page in pages}
    bodies = {page: (old[0], new[0]) for page, (old, new) in bodies.items() if old and old[0].text_content().strip()}
    links = 0
    for page, (old, new) in bodies.items():
        shapes = [
            [(each.tag, each.get("class"), each.get("href")) for each in own.xpath(".//*[not(self::a and @id)]")]
            for own in (old, new)
        ]
        assert shapes[0] == shapes[1]
        assert old.xpath(".//pre//text() | .//code//text()") == new.xpath(".//pre//text() | .//code//text()")
        prose = "".join(new.xpath(".//text()[not(ancestor::pre or ancestor::code)]"))
        assert re.findall("[a-z]+", prose.replace("Note", "")) == []  # the generator's own title for an admonition
        for target, _, anchor in (each.partition("#") for each in new.xpath(".//a/@href") if "#" in each):
            path = (
                Path(translated, target.lstrip("/"))
                if target.startswith("/")
                else Path(translated, page.parent, target or page.name)
            )
            assert html.parse(path / "index.html" if path.is_dir() else path).xpath(f"//*[@id='{anchor}']"), anchor
            links += 1
    assert len(bodies) >= 2 and links >= 2


@pytest.mark.parametrize("extensions", ["", ", attr_list"])
def test_mkdocs(extensions):
    other = "# More\n\nSee [the cost](index.md#costs-time) and [its twin](index.md#cleaning_1).\n"
    write({"en/index.md": MKDOCS, "en/other.md": other})
    translate("en", "de")
    for language in ("en", "de"):
        used = f"admonition, pymdownx.details, pymdownx.superfences, pymdownx.tabbed{extensions}"
        write(
            {
                f"{language}.yml": f"site_name: x\ndocs_dir: {language}\nsite_dir: site-{language}\n"
                f"markdown_extensions: [{used}]"
            }
        )
        ran(sys.executable, "-m", "mkdocs", "build", "--strict", "-f", f"{language}.yml")
    compare_sites("site-en", "site-de", "//div[@role='main']")
    assert "Ü THE OVEN" in text_of("site-de/other/index.html")


def test_hugo():
    rules = "+++\ntitle = 'The rules'\n+++\n\n## Dogs & cats\n\nSee [the route]({{< ref \"post.md#the-route\" >}}).\n"
    write(
        {
            "hugo.toml": "disableKinds = ['home', 'taxonomy', 'term', 'RSS', 'sitemap']\nbaseURL = '/'",
            "layouts/_default/single.html": "<meta charset=utf-8><main><h1>{{ .Title }}</h1>"
            "<p>{{ .Description }}</p>{{ .Content }}</main>",
            "layouts/shortcodes/notice.html": '<div class="{{ .Get 0 }}">{{ .Inner | markdownify }}</div>',
            "en/post.md": HUGO,
            "en/rules.md": rules,
        }
    )
    translate("en", "de")
    for language in ("en", "de"):
        ran("hugo", "--contentDir", language, "--destination", f"site-{language}")
    compare_sites("site-en", "site-de", "//main")


def test_docusaurus():
    write({"en/page.mdx": DOCUSAURUS})
    translate("en", "de")
    old, new = (asked("docusaurus", f"{language}/page.mdx") for language in ("en", "de"))
    shapes = [
        re.findall(r"_jsxs?\(([\w.]+)|\b((?:type|id|value|href|color): .*)|(import .*)", each) for each in (old, new)
    ]
    assert (
        shapes[0] == shapes[1]
        and ("", 'id: "the-battery",', "") in shapes[1]
        and ("", 'type: "warning",', "") in shapes[1]
    )
    assert [
        each for each in re.findall(r'(?:children|label|title): \[?"(.*?)"', new) if re.search("[a-z]{2}", each)
    ] == ["npm install\\n"]


def test_sphinx():
    index = (
        "Trains\n======\n\nRead :ref:`the safety rules <safety>` and :doc:`rules` first.\n\n"
        "The plan is on `our page <https://example.org/>`_, with ``code`` and *stress*. See :ref:`safety`.\n\n"
        ".. toctree::\n   :hidden:\n\n   rules\n"
    )
    rules = "Rules\n=====\n\n.. _safety:\n\nSafety\n------\n\nRun this::\n\n   stop now\n"
    conf = "locale_dirs = ['../locale']\ngettext_allow_fuzzy_translations = True\nhtml_permalinks = False\n"
    write({"docs/conf.py": conf, "docs/index.rst": index, "docs/rules.rst": rules})
    sphinx = (sys.executable, "-m", "sphinx", "-q", "-W", "docs")
    ran(*sphinx, "pot", "-b", "gettext")
    translate("pot", "locale/de/LC_MESSAGES")
    for language in ("en", "de"):
        ran(*sphinx, f"site-{language}", "-D", f"language={language}")
    for page in (*Path().glob("site-*/genindex.html"), *Path().glob("site-*/search.html")):
        page.unlink()
    compare_sites("site-en", "site-de", "//div[@role='main']")


FORMS = {1: "1 файл", 2: "2 файла", 5: "5 файлов", 11: "11 файлов", 21: "21 файл", 0: "0 файлов"}


def test_gettext_and_babel(model):
    from babel.messages.pofile import read_po

    model.changes = (lambda text: " ".join(russian(text).split(" and ")[::-1]) + " % {",)
    entries = [
        '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""',
        '#, c-format\nmsgid "user %s and size %\'ld"\nmsgstr ""',
        '#, c-format\nmsgid "name %.*s and mode %o\\n"\nmsgstr ""',
        '#, python-format\nmsgid "user %s and size %d"\nmsgstr ""',
        '#, python-brace-format\nmsgid "\\033[1muser {name}"\nmsgstr ""',
    ]
    write({"app.pot": "\n\n".join(entries)})
    translate("app.pot", "ru.po", "ru")
    ran("msgfmt", "-c", "-f", "ru.po", "-o", "ru.mo")
    with open("ru.mo", "rb") as compiled, open("ru.po", "rb") as saved:
        catalogue, plural = gettext.GNUTranslations(compiled), read_po(saved, abort_invalid=True)["One file"]
    assert {n: (catalogue.ngettext("One file", "%d files", n) % n).removesuffix(" % {") for n in FORMS} == FORMS
    assert (
        catalogue.gettext("user %s and size %'ld").startswith("size %2$'ld user %1$s") and len(set(plural.string)) == 3
    )
    assert catalogue.gettext("\033[1muser {name}").format(name="Ann") == "\033[1muser Ann % {"


def test_i18next(model):
    model.changes = (russian,)
    source = {
        "file": {"n_one": "One file", "n_other": "{{count}} files"},
        "has": 'It has $t(file.n, {"count": {{n}} })',
    }
    write({"en.json": json.dumps(source)})
    translate("en.json", "ru.json", "ru")
    assert asked("i18next", "ru.json", "ru", [("file.n", {"count": n}) for n in FORMS]) == list(FORMS.values())
    assert asked("i18next", "ru.json", "ru", [("has", {"n": 3})]) == ["It has 3 файла"]


def test_icu(model):
    model.changes = (russian,)
    write(
        {
            "en.arb": json.dumps(
                {
                    "a": "{n, plural, one {One file} other {# files}}",
                    "b": "{n, plural,\n  one {{n} file}\n  other {{n} files}\n}",
                }
            )
        }
    )
    translate("en.arb", "ru.arb", "ru")
    for key in "ab":
        assert asked("icu", "ru.arb", "ru", [(key, {"n": n}) for n in FORMS]) == list(FORMS.values())


def test_rubys_i18n(model):
    model.changes = (lambda text: russian(text).replace("Saved", "Готово"),)
    source = (
        'en:\n  saved: Saved\n  again: :saved\n  files:\n    one: One file\n    other: "%{count} files"\n'
        '  date:\n    abbr_day_names: [Sun, Mon, Tue, Wed, Thu, Fri, Sat]\n    formats:\n      default: "%a %-d"\n'
    )
    write({"en.yml": source})
    translate("en.yml", "ru.yml", "ru")
    script = f"""
        require "i18n"; require "json"; require "date"
        I18n::Backend::Simple.include(I18n::Backend::Pluralization)
        rule = ->(n) {{ n % 100 / 10 == 1 ? :many : n % 10 == 1 ? :one : (2..4).cover?(n % 10) ? :few : :many }}
        I18n.load_path = ["ru.yml"]
        I18n.locale = :ru
        I18n.backend.store_translations(:ru, i18n: {{ plural: {{ rule: rule }} }})
        files = {list(FORMS)}.map {{ |n| I18n.t(:files, count: n) }}
        puts JSON.dump([I18n.t(:again), I18n.l(Date.new(2024, 1, 7)), *files])
    """
    assert json.loads(ran("ruby", "-E", "utf-8", "-e", script)) == ["Готово", "вс 7", *FORMS.values()]


def test_ffmpeg():
    write(
        {
            "en.vtt": ROLLING,
            "en.srt": "1\n00:00:01,000 --> 00:00:02,000\nAsk Mr.\n\n2\n00:00:02,100 --> 00:00:03,000\nHale now.\n",
        }
    )
    for kind in ("vtt", "srt"):
        translate(f"en.{kind}", f"de.{kind}")
        old, new = (
            ran("ffmpeg", "-v", "error", "-i", f"{language}.{kind}", "-f", "srt", "-") for language in ("en", "de")
        )
        assert re.sub(r"Ü\s", "", new).split() == old.upper().split()


def office(path, kind):
    ran(
        "soffice",
        f"-env:UserInstallation={Path('profile').absolute().as_uri()}",
        "--headless",
        "--convert-to",
        kind,
        "--outdir",
        "out",
        path,
    )
    return Path("out", Path(path).stem + "." + kind)


def test_libreoffice_writer():
    file = docx.Document()
    file.add_paragraph("A ").add_run("red dog").bold = True
    file.add_table(1, 1).cell(0, 0).text = "A cat"
    file.save("en.docx")
    translate("en.docx", "ar.docx", "ar")
    page = html.parse(office("ar.docx", "html"))
    assert [each.xpath("ancestor-or-self::*/@dir")[-1] for each in page.xpath("//p[normalize-space()]")] == [
        "rtl",
        "rtl",
    ]
    assert "".join(page.xpath("//b//text()")).split()[-2:] == ["RED", "DOG"]


def test_libreoffice_calc():
    book = openpyxl.Workbook()
    for row in (["text", "n", "twice", "word", "yes"], ["a chair", 3, "=B2*2", '="n"&B2', "=B2>1"]):
        book.active.append(row)
    book.save("en.xlsx")
    translate(office("en.xlsx", "xlsx"), "de.xlsx", "de", "--column", "text")
    assert list(openpyxl.load_workbook("de.xlsx", data_only=True).active.values)[1][:6] == (
        "a chair",
        3,
        6,
        "n3",
        True,
        "Ü A CHAIR",
    )
    assert office("de.xlsx", "csv").read_bytes().splitlines()[1].startswith(b"a chair,3,6,n3,TRUE,")
