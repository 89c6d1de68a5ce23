"""Documents of every format, made from numbered texts, and a person who edits their translations."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import docx
import openpyxl
from support import headdiv

# A block's layout follows from its number, so it keeps that wherever it stands.
BLOCKS = {
    "md": [
        "{}",
        "## {}",
        "- {} `CODE`",
        "> {}",
        "*{}* `CODE`",
        "1. ***\n\n   {}",
        "> <div>\n> {}\n> </div>",
        "- <p>{}</p>",
        "| {} |\n|---|",
        "[{}](URL)",
        "![{}](URL)",
        '[`CODE`](URL "{}")',
        '<img alt="{}">',
        "{} <https://E.ORG>",
        "{}\n\n```\nCODE\n```",
        "[^1]: {}",
    ],
    "html": [
        "<P>{}</P>",
        "<H1>{}</H1>",
        "<UL><LI>{} <CODE>X</CODE></LI></UL>",
        '<P TITLE="{}"></P>',
        '<P>7 <IMG ALT="{}"></P>',
        "<DIV>\n  {}<BR></DIV>",
        '<P LANG="en"><B>{}</B></P>',
        '<TEXTAREA PLACEHOLDER="{}"></TEXTAREA>',
        "<SCRIPT>X</SCRIPT>{}<HR>",
    ],
    "srt": ["{}", "<i>{}</i>", "- {}\n- 12.", " \n{}", "\n{}", "12.\n\n{}"],
    "vtt": ["{}", "<v ANN>{}", " \n{}", "- 12.\n- {}"],
    "ass": ["{}", "{{\\an8}}{}", "12.\\N{}"],
}
KINDS = ("md", "html", "txt", "srt", "vtt", "ass", "json", "yaml", "po", "xliff", "xlf", "docx", "csv", "xlsx")
EN_DE = ("--source-lang", "en", "--target-lang", "de", "-k", 0, "-m", 1)


def built(kind, texts):
    """texts: by their numbers, in order."""
    layouts = BLOCKS.get(kind, ["{}"])
    blocks = {number: layouts[number % len(layouts)].format(text) for number, text in texts.items()}
    return globals()[f"_{kind}"](blocks) if f"_{kind}" in globals() else "\n\n".join(blocks.values()).encode()


def _cues(blocks, form):
    return "".join(
        form.format(at, f"{n // 60:02}:{n % 60:02}", block) for at, (n, block) in enumerate(blocks.items(), 1)
    )


def _srt(blocks):
    return _cues(blocks, "{0}\n00:{1},000 --> 00:{1},900\n{2}\n\n").encode()


def _vtt(blocks):
    return b"WEBVTT\n\n" + _cues(blocks, "{1}.000 --> {1}.900\n{2}\n\n").encode()


def _ass(blocks):
    return b"[Events]\nFormat: Start, End, Text\n" + _cues(blocks, "Dialogue: 0:{1}.00,0:{1}.90,{2}\n").encode()


def _tree(blocks):
    """Numbers that follow each other share a mapping or a list."""
    tree = {}
    for number, block in blocks.items():
        if number % 3 == 0:
            tree[f"K{number}"] = block
        elif number % 3 == 1:
            tree.setdefault(f"M{number // 9}", {})[f"K{number}"] = block
        else:
            tree.setdefault(f"L{number // 9}", []).append({"K": block} if number % 2 else block)
    return tree


def _json(blocks):
    return json.dumps(_tree(blocks), indent=2).encode()


def _yaml(blocks):
    import yaml

    return yaml.safe_dump(_tree(blocks), sort_keys=False, width=200).encode()


def _po(blocks):
    return "\n".join(f'#: A.PY:{at}\nmsgid "{block}"\nmsgstr ""\n' for at, block in enumerate(blocks.values())).encode()


def _xliff(blocks):
    units = "".join(f'<trans-unit id="{n}"><source>{block}</source></trans-unit>\n' for n, block in blocks.items())
    return f'<xliff version="1.2"><file original="A"><body>\n{units}</body></file></xliff>'.encode()


def _xlf(blocks):
    units = "".join(f'<unit id="{n}"><segment><source>{block}</source></segment></unit>' for n, block in blocks.items())
    return f'<xliff version="2.0"><file id="A">{units}</file></xliff>'.encode()


def _docx(blocks):
    file = docx.Document()
    for number, block in blocks.items():
        paragraph = file.add_table(1, 1).cell(0, 0).paragraphs[0] if number % 3 == 0 else file.add_paragraph()
        paragraph.add_run("12\t" if number % 2 else "")
        paragraph.add_run(block).bold = number % 5 == 0
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def _csv(blocks):
    return ("N,TEXT\n" + "".join(f"{number},{block}\n" for number, block in blocks.items())).encode()


def _xlsx(blocks):
    book = openpyxl.Workbook()
    for row in [("N", "TEXT"), *blocks.items()]:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def command(kind, *flags):
    more = {"csv": ("--column", "TEXT"), "xlsx": ("--column", "TEXT"), "txt": ("--input-format", "txt")}.get(kind, ())
    return headdiv("translate", f"en.{kind}", "-o", f"de.{kind}", *EN_DE, *more, *flags)


def text_of(path):
    data = Path(path).read_bytes()
    if not data.startswith(b"PK"):
        return data.decode()
    if str(path).endswith("xlsx"):
        return "\n".join(",".join(map(str, row)) for row in openpyxl.load_workbook(path).active.values)
    return re.sub("<[^>]*>", "", zipfile.ZipFile(path).read("word/document.xml").decode().replace("</w:p>", "\n"))


def rewrite(path, old, new):
    """As a person would, in any format."""
    data, changed = Path(path).read_bytes(), io.BytesIO()
    if not data.startswith(b"PK"):
        assert old.encode() in data
        Path(path).write_bytes(data.replace(old.encode(), new.encode()))
        return
    with zipfile.ZipFile(io.BytesIO(data)) as files, zipfile.ZipFile(changed, "w") as out:
        for name in files.namelist():
            out.writestr(name, files.read(name).replace(old.encode(), new.encode()))
    Path(path).write_bytes(changed.getvalue())


def table(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def save_table(path, rows):
    with open(path, "w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)


def edit_row(path, source, **cells):
    rows = table(path)
    (row,) = (row for row in rows if source in row["source"])
    row.update(cells)
    save_table(path, rows)
