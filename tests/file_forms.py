"""The same text in the forms that files really have."""

import bz2
import gzip
import json
import lzma
import unicodedata

SEGMENTS = '<seg id="1">R&D &lt;b&gt; 1 < 2</seg>\n<seg id="2"/>\n<SEG id=3> zwei\nHunde </SEG>\n'
SGML = f'<srcset setid="x" srclang="de">\n<doc docid="a">\n<p>\n{SEGMENTS}</p>\n</doc>\n</srcset>\n'
WMT21 = """<?xml version='1.0' encoding='utf-8'?>
<dataset id="x"><collection id="general">
  <doc id="a" origlang="de">
    <src lang="de"><p><seg id="1">R&amp;D &lt;b&gt; 1 &lt; 2</seg><seg id="2"></seg></p></src>
    <ref lang="en" translator="A"><p><seg id="1">the first of A</seg><seg id="2"></seg></p></ref>
    <hyp system="S 1"><p><seg id="1">the first of A</seg><seg id="2"></seg></p></hyp>
    <supplemental type="clean"><p><seg id="1">not wanted</seg></p></supplemental>
  </doc>
  <doc id="b" origlang="de">
    <src lang="de"><p><seg id="1"><![CDATA[zwei]]> Hunde</seg></p></src>
    <ref lang="en" translator="B"><p><seg id="1">the last of B</seg></p></ref>
    <ref lang="en" translator="A"><p><seg id="1">the last of A</seg></p></ref>
    <hyp system="S 1"><p><seg id="1">the last of B</seg></p></hyp>
  </doc>
</collection></dataset>
"""
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no final newline": lambda text: text[:-1].encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode("utf-16")),
    "colour": lambda text: text.replace("Männer", "\x1b[01;31m\x1b[KMänner\x1b[m").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "spaces": lambda text: text.replace(" ", " \u00a0 ").replace("\n", " \t\n").encode(),
    **{
        f"stray {mark!r}": lambda text, mark=mark: text.replace(" ", mark).encode() for mark in "\r\f\v\x85\u2028\u2029"
    },
}


def as_jsonl(outputs):
    return [
        json.dumps({"id": index, "source": "x y", "translations": [{"text": text, "score": -1} for text in texts]})
        for index, texts in enumerate(outputs)
    ]
