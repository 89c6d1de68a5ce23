"""What counts as a memory's pair, in each kind of file, and what is refused."""

import gzip
import json
import time

import pytest
from support import headdiv, write

from headdiv_fairseq import HeaddivError, select
from headdiv_fairseq._memory import files
from headdiv_fairseq._memory.files import read_memory, save_memory
from headdiv_fairseq._memory.index import Memory
from headdiv_fairseq._memory.pairs import Pair

EN_DE = ("en", "de")
PAIRS = [("Open the file.", "Öffne\u00a0die Datei."), ('"Save" it, please', "Bitte „Speichern“")]


def tmx(*units, codes=("EN-US", "de-DE")):
    def unit(source, target, more=""):
        variants = "".join(
            f'<tuv xml:lang="{a}"><seg>{b}</seg></tuv>' for a, b in zip(codes, (source, target), strict=True)
        )
        return f"<tu{more}>{variants}</tu>\n"

    return f'<tmx version="1.4"><header srclang="en"/><body>\n{"".join(unit(*each) for each in units)}</body></tmx>'


def xliff(*units):
    body = "".join(
        f'<trans-unit id="{at}"><source>{source}</source><target state="{state}">{target}</target></trans-unit>'
        for at, (source, target, state) in enumerate(units)
    )
    return f'<xliff version="1.2"><file source-language="en" target-language="de"><body>{body}</body></file></xliff>'


def po(*entries, language="de"):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n'
    quoted = [[json.dumps(each, ensure_ascii=False) for each in entry[:2]] + [entry[2]] for entry in entries]
    return header + "".join(f"{flag}msgid {source}\nmsgstr {target}\n\n" for source, target, flag in quoted)


TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
FILES = {
    "a.tmx": tmx(*PAIRS, ("Draft", "Entwurf", ' creationid="MT!"'), ("Empty", "")).encode(),
    "wide.tmx": ('<?xml version="1.0" encoding="UTF-16"?>' + tmx(*PAIRS)).encode("utf-16"),
    "reversed.xml": tmx(*(each[::-1] for each in PAIRS), codes=("de", "en")).encode(),
    "a.tmx.gz": gzip.compress(tmx(*PAIRS).encode()),
    "a.po": po(*((*each, "") for each in PAIRS), ("Draft", "Entwurf", "#, fuzzy\n"), ("Empty", "", "")).encode(),
    "a.xlf": xliff(*((*each, "final") for each in PAIRS), ("Draft", "Entwurf", "needs-review-translation")).encode(),
    "a.tsv": TSV.encode(),
    "titled.txt": f"My memory\n\n{TSV}\t\n".encode(),
    "headed.tsv": ("Notes\tGerman\tEnglish\n" + "".join(f"x\t{b}\t{a}\n" for a, b in PAIRS)).encode(),
    "excel.csv": (
        'Source;Target\r\nOpen the file.;Öffne\u00a0die Datei.\r\n"""Save"" it, please";Bitte „Speichern“\r\n'
    ).encode("cp1252"),
    "old review.tsv": (
        "location\tsource\ttranslation\tconfidence\tapproved\n"
        f"line 1\t{PAIRS[0][0]}\t{PAIRS[0][1]}\t0.9\tx\nline 2\t{PAIRS[1][0]}\t{PAIRS[1][1]}\t\t\n"
        "line 3\tDraft\tEntwurf\t0.9\t\n"
    ).encode(),
}


def read(folder, name, data, languages=EN_DE):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_memory(str(folder / name), languages, None)


@pytest.mark.parametrize("name", FILES)
def test_only_what_a_person_wrote_or_approved_counts(tmp_path, name):
    assert [(each.source, each.target) for each in read(tmp_path, name, FILES[name])] == PAIRS


def test_inline_codes_become_the_tags_of_a_document(tmp_path):
    source = 'Press <bpt i="1">&lt;b></bpt>Go<ept i="1"/> for <ph>{0}</ph> or <ph x="7"/> now'
    target = 'Für <ph x="7"/> oder <ph>{0}</ph> <bpt i="4">&lt;b></bpt>Los<ept i="4"/> drücken'
    (pair,) = read(tmp_path, "a.tmx", tmx((source, target)))
    assert (pair.source, pair.target) == ("Press <1>Go</1> for {0} or <2/> now", "Für <2/> oder {0} <1>Los</1> drücken")


FRENCH = [
    ("Please open the file before you go on.", "Veuillez ouvrir le fichier avant de continuer votre travail.")
] * 4


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tmx", tmx(*PAIRS, codes=("en", "fr")), "has the languages en, fr, not en and de"),
        ("a.tmx", tmx(*PAIRS).replace("please</seg>", "please"), "line 3 is not valid TMX"),
        ("a.tmx", "<html/>", "not TMX"),
        ("a.po", po(("Open", "Ouvrir", ""), language="fr"), "has translations into fr, not de$"),
        ("a.po", 'msgid "a"\nmsgstr "b"\n\nmsgid "c\n', "line 4 is not valid PO"),
        ("a.xlf", xliff(("Open", "Ouvrir", "final")).replace('"de"', '"fr"'), "is for fr, not de"),
        ("a.tsv", "".join(f"{a}\t{b}\n" for a, b in FRENCH), "translations in French, not German"),
        ("a.tsv", "en\tfr\nOpen\tOuvrir\n", "is headed en and fr"),
        ("a.tsv", "Open\tÖffnen\tmenu\n", "head two of them"),
        ("a.txt", "Open\nClose\n", "only one column"),
        ("a.json", "{}", "a memory is TMX"),
    ],
)
def test_a_bad_memory_is_refused(tmp_path, name, text, cause):
    with pytest.raises(HeaddivError, match=f"^--memory .*{cause}"):
        read(tmp_path, name, text)


def test_a_memory_past_the_limit_is_refused_before_it_is_parsed(tmp_path):
    began = time.perf_counter()
    with pytest.raises(HeaddivError, match="250,000"):
        read(tmp_path, "a.tmx", "<tmx><body>" + "<tu >" * (files.MOST_PAIRS + 100))
    assert time.perf_counter() - began < 3


def test_a_glossary_that_is_a_memory_names_the_flag(tmp_path):
    for name in ("a.tmx", "a.xml"):
        path = write(tmp_path / name, ['<?xml version="1.0"?>' + tmx(*PAIRS)])
        headdiv("select", "--glossary", path, stdin='{"source": "a", "translations": ["b"]}').refused("--memory")


def test_saving_keeps_all_that_the_file_held_and_the_latest_wording_counts(tmp_path):
    path = tmp_path / "a.tmx"
    path.write_text(
        tmx(("Open", "Ouvrir", ' tuid="7"'), codes=("en", "fr")).replace("<tuv", "<note>Mine</note><tuv", 1)
    )
    tagged = Pair("See <1>this</1> & <2/> too", "Sieh <2/> & <1>das</1> an", "a.b", count="2", has_tags=True)
    for wording, added in (("Auf", 2), ("Auf", 0), ("Öffnen", 1), ("Auf", 1)):
        assert save_memory(str(path), [Pair("Open", wording), tagged], EN_DE) == added
        memory = Memory(read_memory(str(path), EN_DE, None), EN_DE)
        assert memory.exact("Open").translation == wording
    assert memory.exact(tagged.source, count="2").translation == tagged.target and not memory.exact(tagged.source)
    assert '<tu tuid="7"><note>Mine</note>' in path.read_text() and '<bpt i="1" x="1"/>this' in path.read_text()
    assert read_memory(str(path), ("en", "fr"), None)[0].target == "Ouvrir"


def test_a_key_and_then_the_text_before_decide_between_two():
    pairs = [Pair("Book", "Buchen", "hotel"), Pair("Book", "Band", before="Pick a shelf"), Pair("Book", "Buch")]
    memory = Memory(pairs, EN_DE)
    found = memory.exact("Book", "hotel"), memory.exact("Book", before="Pick a shelf"), memory.exact("Book", "new")
    assert [each.translation for each in found] == ["Buchen", "Band", "Buch"] and not memory.exact("book")


def test_rare_words_count_most_and_unrelated_text_has_no_match():
    common = [Pair(f"Open the {noun}", noun) for noun in "door file menu list page".split()]
    memory = Memory([*common, Pair("Delete workflows", "x"), Pair("打开文件夹", "y")], EN_DE)
    assert memory.nearest("The workflow")[0].translation == "x" and memory.nearest("打开文件")[0].translation == "y"
    assert memory.nearest("The minister resigned on Tuesday") == memory.nearest("") == []


def test_select_counts_agreement_as_merit_and_puts_an_exact_match_first():
    candidates = ["Löschen Sie das Verzeichnis.", "Löschen Sie das Verzeichnis!", "Den Ordner entfernen."]
    memory, source = [("Delete the old folder.", "Den alten Ordner entfernen.")], "Delete the folder."
    assert select(candidates, source)[0].text != candidates[2]
    found = select(candidates, source, memory=memory)
    assert found[0].text == candidates[2] and found.match.source == memory[0][0] and 0.5 < found.match.similarity < 1
    assert select(candidates, source, memory={source: "Weg damit."})[0].text == "Weg damit."
    assert [each.text for each in select(candidates, source, memory={source: "Weg damit."}, all=True)] == candidates
    with pytest.raises(TypeError, match="memory must be a path, or pairs"):
        select(candidates, source, memory=[("one", "two", "three")])
