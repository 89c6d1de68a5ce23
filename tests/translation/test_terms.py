"""--glossary and --ban."""

import json
import random
import re
import time

import pytest
from support import WORDS, headdiv, make_model, sentences, write

from headdiv_fairseq import HeaddivError, Translator, select
from headdiv_fairseq._formats.term_files import read_glossary
from headdiv_fairseq._language.glossary import Glossary, lacking
from headdiv_fairseq._options.methods import METHODS

ROWS = [("Hund", "animal"), ("rote Mütze", "red hat, woollen"), ("Hund", "hound"), ("Lego", "")]
CSV = 'Hund,animal\nrote Mütze,"red hat, woollen"\nHund,hound\nLego,\n'
SEMICOLONS = "Hund;animal\nrote Mütze;red hat, woollen\nHund;hound\nLego\n"
FORMS = {
    "csv": CSV.encode(),
    "semicolons": SEMICOLONS.encode(),
    "tabs in utf-16": SEMICOLONS.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "header": f"Source term,Target term\n{CSV}".encode("utf-8-sig"),
    "title, languages and empty rows": f"Our terms;\n;\nGerman;English (UK)\n\n{SEMICOLONS};\n".encode(),
    "excel's hint": f"sep=;\n{SEMICOLONS}".encode(),
    "other columns": 'note,en,de\nx,animal,Hund\n,"red hat, woollen",rote Mütze\n,hound, Hund \n,,Lego\n'.encode(),
}
SAMPLERS = ("sampling", "temperature", "top-k", "top-p", "epsilon", "diverse-beam")
DOG, NO_TERM = "Ein Hund rennt über die Wiese.", "Eine Frau singt ein Lied."


@pytest.mark.parametrize("form", FORMS)
def test_a_glossary_as_people_save_it(tmp_path, form):
    (tmp_path / "terms.csv").write_bytes(FORMS[form])
    assert read_glossary(str(tmp_path / "terms.csv"), ("de", "en"), None) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("terms.xlsx", b"PK\x03\x04", "XLSX"),
        ("terms.csv", b"PK\x03\x04\x00", "XLSX"),
        ("terms.tbx", b"<martif>", "TBX"),
        ("terms.xml", b"<?xml version='1.0'?><tbx>", "TBX"),
        ("terms.csv", b"\n,\n", "no terms"),
        ("terms.csv", b"a,b\n,c\n", "line 2"),
        ("terms.csv", b"en,fr\na,b\n", "headed en and fr"),
    ],
)
def test_a_glossary_that_cannot_be_read(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    headdiv("suggest", DOG, "--glossary", tmp_path / name).refused("--glossary", cause)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A credit card is a card.", ["credit card", "card"]),
        ("Cards, not discarded cardboard. Card games", ["Cards", "Card"]),
        ("the Card", []),
        ("two cities and boxes", ["cities", "boxes"]),
        ("Apple sells an apple", ["Apple"]),
        ("我的信用卡丢了", ["信用卡"]),
        ("the user’s guide", ["user’s guide"]),
    ],
)
def test_terms_match_whole_words_and_the_longest_first(text, expected):
    glossary = Glossary(
        [(each, "x") for each in ("card", "credit card", "city", "box", "Apple", "卡", "信用卡", "user's guide")], "en"
    )
    assert [text[slice(*each.span)] for each in glossary.terms_in(text)] == expected


@pytest.mark.parametrize(
    ("target", "text", "has"),
    [
        ("Wagen", "im Lastwagen", True),
        ("Rat", "des Rates", True),
        ("Rat", "der Pirat", False),
        ("rot", "bei Rotlicht", True),
        ("Ziel", "das Auftragsziel", True),
        ("Ziel", "die Erzielung", False),
        ("US", "die Uschi", False),
        ("grüne Karte", "der grünen Karte", True),
        ("", "Cat", False),
    ],
)
def test_a_term_may_take_an_ending_or_join_a_compound(target, text, has):
    assert (not lacking(Glossary([("cat", target)], "en").terms_in("a cat"), text)) == has


def test_a_large_glossary_costs_no_more_for_each_sentence():
    rng, seconds = random.Random(0), []
    for size in (100, 100_000):
        glossary = Glossary([("".join(rng.choices("abcdefgh", k=9)), "x") for _ in range(size)] + [("dog", "y")], "en")
        glossary.terms_in("")
        began = time.process_time()
        assert all(glossary.terms_in("A dog had a bad day at the beach.") for _ in range(3000))
        seconds.append(time.process_time() - began)
    assert seconds[1] < 3 * seconds[0] + 0.05


@pytest.mark.parametrize(
    "options",
    [*({"method": name} for name in ("heads", "beam", "epsilon", "diverse-beam")), {"variety": 0.3}, {"pick": "mbr"}],
    ids=str,
)
def test_every_output_has_the_term_in_its_words_place(demo, options):
    found, other = demo.translate([DOG, NO_TERM], glossary={"Hund": "animal"}, **options)
    assert all(each.text.count("animal") == 1 and "dog" not in each.text for each in found)
    assert found[0].text.startswith("An animal ")
    assert [each.text for each in other] == [each.text for each in demo.translate(NO_TERM, **options)]


def test_beside_marks_and_sentences(demo):
    (found,) = demo.translate(
        f"{NO_TERM} Ein <b>Hund</b> rennt.", k=0, m=1, glossary={"Hund": "puppy"}, protect=True, split_sentences=True
    )
    assert re.search(r"song\. .*<b>[^<]*puppy</b> ", found.text)


def test_suggestions_obey(demo, caplog):
    found = demo.suggest(DOG, "A brown ", glossary={"Hund": "puppy", "Wiese": "lawn"}, ban="across")
    assert found[0].next == "puppy" and len({each.next for each in found}) == len(found)
    assert all("puppy" in each.text and "lawn" in each.text and "across" not in each.text for each in found)
    assert demo.suggest(DOG, "A dog runs ", glossary={"Hund": "puppy"})[0].doubts[0].kind == "term"
    assert "every suggestion lacks" in caplog.text


def test_select_passes_over_what_breaks_it_and_is_never_silent(tmp_path):
    pool, source = ["a dog runs", "a dog runs", "an animal runs", "the animal runs fast"], "Ein Hund rennt."
    for options in ({"m": 2}, {"pick": "mbr"}, {"pick": "diverse", "m": 3}):
        assert all("animal" in each.text for each in select(pool, source, glossary={"Hund": "animal"}, **options))
    assert {each.text for each in select(pool, ban=["DOG", "runs fast"])} == {"an animal runs"}
    given = (write(tmp_path / "pool", pool), "--source", write(tmp_path / "source", [source]), "--format", "jsonl")
    done = headdiv("select", *given, "--glossary", write(tmp_path / "terms", ["Hund,cur"]), "-m", 1)
    assert [each["kind"] for each in json.loads(done.out)["translations"][0]["doubts"]] == ["term"]
    assert "line 1: 1 of its 1 outputs lack" in done.err


@pytest.fixture(scope="module")
def in_pieces(tmp_path_factory):
    """Its vocabulary spells ab in several ways."""
    words = ["a", "b", "a@@", "b@@", "ab", "ab@@", "ab.", "c"]
    return Translator(make_model(tmp_path_factory.mktemp("pieces"), words=words))


@pytest.mark.parametrize(
    "options", [*({"method": name} for name in METHODS if name != "noise"), {"variety": 0.5}], ids=str
)
def test_a_ban_holds_however_the_word_is_split(in_pieces, options):
    def outputs(**more):
        found = in_pieces.translate(["a b", "c ab", "b b c"], max_len_b=6, unkpen=float("inf"), **options, **more)
        # A sampler that meets the length limit in a banned word ends there, and says so.
        assert options.get("method") in SAMPLERS or not any(
            doubt.kind == "term" for own in found for each in own for doubt in each.doubts
        )
        return [
            each.text.rpartition(" ")[0] if any(doubt.kind == "term" for doubt in each.doubts) else each.text
            for own in found
            for each in own
        ]

    usual = max(sorted(words := re.findall(r"\w+", " ".join(outputs()))), key=words.count)
    assert not any(re.search(rf"\b({usual}|ab|c c)\b", each) for each in outputs(ban=[usual, "AB", "c c"]))


@pytest.mark.parametrize("general", [[], ["--general"]])
def test_bans_through_the_command(tiny, tmp_path, general):
    command, text = ("translate", "--model", tiny, "--max-len-b", 5, *general), "\n".join(sentences(3))
    first, second, *_ = sorted(set(headdiv(*command, stdin=text).out.split()) & set(WORDS))
    after = headdiv(
        *command, "--ban", first, "--ban-file", write(tmp_path / "bans", ["", second]), stdin=text
    ).out.split()
    assert after and not {first, second} & set(after)


@pytest.mark.parametrize(
    "options",
    [{"method": "noise"}, {"pre_encoded": True}, {"glossary": 3}, {"glossary": {"a": 3}}, {"glossary": {"": "a"}}],
)
def test_refusals(demo, options):
    with pytest.raises(HeaddivError, match="glossary"):
        demo.translate(DOG, **{"glossary": {"Hund": "cur"}} | options)


def test_a_folder_records_its_glossary(tmp_path):
    terms, out = write(tmp_path / "terms.csv", ["Hund,puppy"]), tmp_path / "out"
    command = ("backtranslate", "--input", write(tmp_path / "mono", [DOG]), "-m", 2, "--out", out)
    assert headdiv(*command, "--glossary", terms).status == 0
    assert (out / "train.en").read_text().count("puppy") == 2
    assert len(json.loads((out / "manifest.json").read_text())["settings"]["glossary_sha256"]) == 64
    assert headdiv(*command, "--glossary", write(tmp_path / "moved.tsv", ["Hund\tpuppy"])).status == 0
    headdiv(*command, "--glossary", write(terms, ["Hund,cur"])).refused("glossary")
    headdiv(*command).refused("glossary")


def test_translate_and_paraphrase_take_a_glossary(tmp_path):
    terms, source = write(tmp_path / "terms.csv", ["Hund,puppy"]), write(tmp_path / "source", [DOG])
    assert all("puppy" in line for line in headdiv("translate", source, "--glossary", terms).lines)
    headdiv("translate", source, "--glossary", terms, "-o", terms).refused("same file")
    back = make_model(tmp_path / "back", words=[f"{letter}x" for letter in "abcdefghijkl"])
    flags = ("--back-model", back, "--max-len-b", 12, "--no-check-meaning", "--scores", "-o", tmp_path / "out.csv")
    (back / "headdiv.json").write_text('{"format_version": 1, "source_lang": "en", "target_lang": "de"}')
    assert (
        headdiv(
            "paraphrase", source, *flags, "--unkpen", "inf", "--no-repeat-ngram-size", 1, "--glossary", terms
        ).status
        == 0
    )
    _, _, *rows = (tmp_path / "out.csv").read_text().splitlines()
    assert rows and all("puppy" in row for row in rows)


def test_a_term_that_the_source_has_twice_is_needed_twice():
    pool = ["A puppy sees a dog.", "A puppy sees a puppy."]
    once, twice = select(pool, "Ein Hund sieht einen Hund.", glossary={"Hund": "puppy"}, all=True)
    assert [each.kind for each in once.doubts] == ["term"] and not twice.doubts


def test_the_model_may_not_doubt_a_users_own_term(demo):
    def doubts(**options):
        (found,) = select(["A hound runs across the grass."], "Ein Hund rennt über das Gras.", model=demo, **options)
        return [found.text[each.start : each.end] for each in found.doubts]

    assert "hound" in doubts() and "hound" not in doubts(glossary={"Hund": "hound"})
