"""A translator that changes nothing gives each file back, and one that upper-cases changes only its text."""

import io
import re
import shutil
import subprocess
import zipfile
from html.parser import HTMLParser

import polib
import pyromark
import pytest
from lxml import etree
from support import SHARED, needs_shared
from translators import translated, upper

from headdiv_fairseq._documents.markdown.dialects import OPTIONS

pytestmark = needs_shared
FILES = SHARED / "data/files"
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def examples():
    found = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n", (FILES / "commonmark-spec.txt").read_text("utf-8"))
    return [each.replace("→", "\t") for each in found]


class Page(HTMLParser):
    """What a browser would show: tags and code as they are, and other text without its letter case."""

    def __init__(self, markdown):
        super().__init__()
        self.shape, self.prose, self._kept = [], "", 0
        self.feed(pyromark.html(markdown, options=OPTIONS))
        self.shape = re.sub(r"\s+", " ", "".join(self.shape))

    def handle_starttag(self, tag, attrs):
        self._kept += tag == "code"
        self.shape.append(f"<{tag} {[(n, v and upper(v) if n in ('alt', 'title') else v) for n, v in attrs]}>")

    def handle_endtag(self, tag):
        self._kept -= tag == "code"
        self.shape.append(f"</{tag}>")

    def handle_data(self, data):
        self.shape.append(data if self._kept else upper(data))
        self.prose += "" if self._kept else data


def test_commonmark_comes_back_byte_for_byte():
    assert len(examples()) == 655
    assert [each for each in examples() if translated("md", each, str) != each] == []


def test_only_the_text_of_commonmark_changes():
    pairs = [(each, translated("md", each, upper)) for each in examples()]
    assert [pair for pair in pairs if Page(pair[0]).shape != Page(pair[1]).shape] == []
    assert sum(old != new for old, new in pairs) > 480


def test_a_readme():
    text = (FILES / "linkding-readme.md").read_text("utf-8")
    assert translated("md", text, str) == text
    new = translated("md", text, upper)
    assert Page(new).shape == Page(text).shape and new.count("\n") == text.count("\n")
    assert sum(map(str.islower, Page(new).prose)) < 0.03 * len(Page(new).prose)


@pytest.mark.parametrize(("language", "forms"), [("de", 2), ("ru", 3), ("ja", 1)])
def test_a_catalogue(language, forms):
    text = (FILES / "django-auth.po").read_text("utf-8")
    new = translated("po", text, upper, languages=("en", language))
    for old, entry in zip(polib.pofile(text), polib.pofile(new), strict=True):
        assert (old.msgid, old.msgctxt, old.occurrences, old.comment) == (
            entry.msgid,
            entry.msgctxt,
            entry.occurrences,
            entry.comment,
        )
        assert entry.flags == ["fuzzy", *old.flags] and len(entry.msgstr_plural) == forms * bool(old.msgid_plural)
        assert entry.msgid_plural or upper(entry.msgstr) == upper(old.msgid) != entry.msgid
    assert translated("po", new, str.lower, languages=("en", language)) == new
    if shutil.which("msgfmt"):
        done = subprocess.run(["msgfmt", "-c", "-f", "-o", "-", "-"], input=new.encode(), capture_output=True)
        assert done.returncode == 0, done.stderr


def test_subtitles():
    text = (FILES / "aegisub.ass").read_bytes().decode()
    text += r"Dialogue: 0,0:00:05.00,0:00:07.00,Default,Ann,0,0,0,,{\an8}We {\i1}must{\i0} leave,\Nand soon."
    assert translated("ass", text, str) == text
    new = translated("ass", text, upper)
    assert upper(new) == upper(text) != new != text
    assert re.findall(r"(?m)^\w+:(?:[^,\n]*,){9}|\{.*?\}", new) == re.findall(r"(?m)^\w+:(?:[^,\n]*,){9}|\{.*?\}", text)


def inline(element):
    codes = sorted((each.tag, sorted(each.items())) for each in element.iterdescendants(etree.Element))
    return codes, upper("".join("".join(element.itertext()).split()))


@pytest.mark.parametrize("name", sorted(each.name for each in FILES.glob("xliff/*")))
@pytest.mark.parametrize("keeps_targets", [True, False])
def test_xliff(name, keeps_targets):
    root = etree.parse(FILES / "xliff" / name).getroot()
    if not keeps_targets:
        etree.strip_elements(root, "{*}target", with_tail=False)
    language = next(
        filter(None, (each.get("trgLang") or each.get("target-language") for each in root.iter("{*}xliff", "{*}file"))),
        "de",
    )
    old = [etree.tostring(each, with_tail=False) for each in root.iter("{*}source", "{*}target")]
    new = etree.fromstring(translated("xliff", etree.tostring(root), upper, languages=("en", language)))
    added = [each for each in new.iter("{*}source", "{*}target") if etree.tostring(each, with_tail=False) not in old]
    assert len(old) + len(added) == len(list(new.iter("{*}source", "{*}target"))) and (added or keeps_targets)
    for target in added:
        assert inline(target) == inline(target.getparent().find("{*}source"))


def formatted(data):
    """Of each part: every character with its formatting and what holds it, and the other elements of its runs."""
    with zipfile.ZipFile(io.BytesIO(data)) as files:
        parts = {
            name: etree.fromstring(files.read(name)) for name in files.namelist() if re.fullmatch(r"word/\w+.xml", name)
        }
    found = {}
    for name, root in parts.items():
        for run in root.iter(W + "r"):
            style = [
                (each.tag, each.items())
                for each in run.findall(f"{W}rPr/*")
                if each.tag not in (W + "lang", W + "noProof")
            ]
            holders = [each.tag for each in run.iterancestors()]
            for child in (each for each in run if each.tag not in (W + "rPr", W + "lastRenderedPageBreak")):
                own = (child.text or "") if child.tag == W + "t" else [child.tag]
                found.setdefault(name, []).extend((each, each != " " and (style, holders)) for each in own)
    return found


@pytest.mark.parametrize("name", sorted(each.name for each in FILES.glob("docx/*")))
def test_word(name):
    data = (FILES / "docx" / name).read_bytes()
    old = formatted(data)
    assert formatted(translated("docx", data, str)) == old
    assert formatted(translated("docx", data, upper)) == {
        part: [(upper(each) if len(each) == 1 and "comments" not in part else each, style) for each, style in own]
        for part, own in old.items()
    }
