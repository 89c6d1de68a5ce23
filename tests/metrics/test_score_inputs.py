"""Files as people have them give the clean files' scores, or a message."""

import json
import random
import time

import pytest
import sacrebleu
from file_forms import as_jsonl
from support import figures, headdiv, piped, sentences, write

from headdiv_fairseq._formats.nbest import format_nbest, read_nbest
from headdiv_fairseq._formats.parallel import read_beside
from headdiv_fairseq._metrics.scripts import source_lengths

FIRST = [f"The man's {text} runs." for text in sentences(12)]
SECOND = [f"A {text} runs far away from the man." for text in sentences(12)]
OUTPUTS = [[text[:-6], "So " + text, text.replace("man", "cat")] for text in FIRST]
PLAIN = sum(OUTPUTS, [])


def as_moses(outputs):
    return "".join(
        format_nbest(index, [(text, -1) for text in each]) for index, each in enumerate(outputs)
    ).splitlines()


@pytest.fixture
def score(tmp_path):
    def scored(lines, *references, flags=()):
        refs = [part for n, each in enumerate(references) for part in ("--ref", write(tmp_path / f"ref{n}", each))]
        return headdiv("score", write(tmp_path / "hyp", lines), *refs, "--format", "json", *flags)

    return scored


def test_moses_and_marian_lists(score, tmp_path):
    clean = score(PLAIN, FIRST)
    assert clean.err == ""
    moses = [f"{n // 3} ||| {text}  ||| LM0= -9 WP0= -3 ||| -2 ||| 0-0" for n, text in enumerate(PLAIN)]
    assert figures(score(moses, FIRST)) == figures(score(as_moses(OUTPUTS), FIRST)) == figures(clean)
    assert figures(score([line.replace("'s ", "'s |0-1| ") for line in moses], FIRST)) == figures(clean)
    assert all("records" in score(FIRST, form([[text] for text in FIRST])).err for form in (as_moses, as_jsonl))
    score(moses * 2, FIRST).refused("line 37", "two lists")
    score(["title", *moses], FIRST).refused("line 1")
    assert as_moses([["a"]]) == ["0 ||| a ||| F0= -1.0000 ||| -1.0000"]
    written = write(tmp_path / "list", as_moses([["a ||| b", "|"], [], ["c", "d"]]))
    assert read_nbest(written).outputs == [["a ||| b", "|"], ["", ""], ["c", "d"]]


def test_a_pipe_in_two_roles(score, tmp_path):
    with piped(write(tmp_path / "text", FIRST)) as (pipe,):
        found = figures(headdiv("score", pipe, "--ref", pipe, "--baseline", pipe, "--format", "json"))
    assert found["rfb"] == found["baseline"]["rfb"] == pytest.approx(100)


def test_fewer_outputs_are_repeated_in_every_format(score):
    short = [OUTPUTS[0][:2], *OUTPUTS[1:-1], OUTPUTS[-1][:1]]
    expected = figures(score(sum(((each * 3)[:3] for each in short), []), FIRST))
    for lines in (as_jsonl(short), as_moses(short), sum(((each + ["", ""])[:3] for each in short), [])):
        result = score(lines, FIRST)
        assert "2 of the 12 sentences" in result.err
        assert figures(result) | {"pwb_by_source_length": None} == expected


def test_tab_separated_references(score):
    table = list(map("\t".join, zip(FIRST, ["", *SECOND[1:]], strict=True)))
    result = score(PLAIN, table)
    assert figures(result) == figures(score(PLAIN, FIRST, ["", *SECOND[1:]])) and "2 tab-separated" in result.err
    score(PLAIN, [f"{n}\t{text}" for n, text in enumerate(FIRST)]).refused("column 1 holds numbers")
    stray = score(PLAIN, [FIRST[0].replace(" ", "\t"), *FIRST[1:]])
    assert figures(stray) == figures(score(PLAIN, FIRST)) and "tabs in 1 of 12" in stray.err


def test_references_as_a_spreadsheet_saves_them(score):
    rows = list(zip(FIRST, SECOND, strict=True))
    quoted = [f'"{one}"\t"{other}"' for one, other in rows]
    assert figures(score(PLAIN, quoted)) == figures(score(PLAIN, FIRST, SECOND))
    speech = ['"Go away now"', 'He said "no" twice']
    assert figures(score(speech, ['"Go away now"\tx', '"He said ""no"" twice"\ty']))["rfb"] == pytest.approx(100)
    for separator in (",", ";", " ||| "):
        assert "separate them with tabs" in score(PLAIN, list(map(separator.join, rows))).err


def test_a_blank_reference_is_none(score):
    short, partial = [text[:16] for text in FIRST], SECOND[:2] + [""] * 10
    found, known = figures(score(short, FIRST, partial)), [FIRST, [text or None for text in partial]]
    expected = sacrebleu.corpus_bleu(short, known)
    assert expected.bp < 1 and (found["rfb"], found["length_ratio"]) == pytest.approx((expected.score, expected.ratio))
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(short, known).score)
    each = sacrebleu.corpus_bleu(short, [FIRST]).score, sacrebleu.corpus_bleu(short[:2], [SECOND[:2]]).score
    assert found["rfb_per_reference"] == pytest.approx(sum(each) / 2) and "nrefs:var" in found["signature"]
    covered = figures(score(["x", "a", "b", "c"], ["", "b"], ["a", "c"]))["reference_coverage"]
    assert covered == (1 + 2) / 2


def test_a_sentence_without_any_reference_is_left_out(score):
    result, rest = score(PLAIN, ["", *FIRST[1:]]), figures(score(PLAIN[3:], FIRST[1:]))
    assert "1 of 12 sentences have no reference" in result.err
    assert all(figures(result)[name] == rest[name] for name in ("rfb", "chrf", "oracle_bleu", "length_ratio"))


@pytest.mark.parametrize("form", [lambda outputs: sum(outputs, []), as_jsonl, as_moses])
@pytest.mark.parametrize("blanks", [(1, 0, 0), (0, 1, 0), (0, 0, 2), (2, 6, 6), (0, 6, 6), (3, 1, 1)])
def test_blank_lines_at_the_end(score, form, blanks):
    files = form(OUTPUTS), FIRST, SECOND
    result = score(*(lines + [""] * count for lines, count in zip(files, blanks, strict=True)))
    assert result.err == "" and figures(result) == figures(score(*files))


def test_blank_records_and_alignments_at_the_end(score, tmp_path):
    assert figures(score(as_jsonl([*OUTPUTS, []]), FIRST)) == figures(score(as_jsonl(OUTPUTS), FIRST))
    links = write(tmp_path / "links", ["0-0", "", "", ""])
    assert read_beside(links, "source", ["a", "b"]) == ["0-0", ""]
    with pytest.raises(ValueError, match="source has 5 lines but .*links has 1"):
        read_beside(links, "source", "abcde")


def test_a_real_mismatch_blames_the_odd_file(score):
    score(PLAIN, FIRST[1:], FIRST + [""], SECOND).refused("ref1 has 12 lines but", "ref0 has 11")
    score(PLAIN[1:], FIRST + [""]).refused("hyp has 35 lines", "12 sentences", "ref0")
    score(PLAIN, FIRST, [""] * 12).refused("ref1 is empty")


@pytest.mark.parametrize(
    ("text", "script", "length"),
    [
        ("ちいさなイヌが公園をはしっている", "Japanese", 16),
        ("สุนัขวิ่งอยู่ในสวนสาธารณะ", "Thai", 7),
        ("ឆ្កែកំពុងរត់នៅក្នុងសួន", "Khmer", 5),  # 13 letters, without their marks
        ("ခွေးတစ်ကောင်ပြေးနေသည်", "Burmese", 3),  # 9
        ("一只狗在跑", "Chinese", 5),
    ],
)
def test_scripts_without_spaces(score, text, script, length):
    for tokenize in ("13a", "intl", "none"):
        assert f"is {script}" in score([text] * 2, [text], flags=("--tokenize", tokenize)).err
    assert score([text] * 2, [text], flags=("--tokenize", "char")).err == ""
    assert score([" ".join(text)] * 2, [" ".join(text)], flags=("--tokenize", "none")).err == ""
    assert source_lengths([text]) == [length]


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda text: text.replace("'", " &apos;"), "escapes"),
        (lambda text: text.replace(".", " ."), "is tokenised"),
        (str.lower, "--ignore-case"),
    ],
)
def test_text_that_is_prepared_differently(score, change, warning):
    outputs, references = list(map(change, PLAIN)), list(map(change, FIRST))
    assert warning in score(outputs, FIRST).err and warning in score(PLAIN, references).err
    assert score(outputs, references).err == ""
    assert (score(outputs, FIRST, flags=["--ignore-case"]).err == "") == (change is str.lower)


@pytest.mark.parametrize("value", ["1e999", "Infinity", "9" * 30, "9" * 5000, "-1", "0.5", "true", "[" * 100_000])
def test_an_impossible_id(score, value):
    result = score([f'{{"id": {value}, "translations": [{{"text": "a"}}]}}'])
    result.refused("hyp: line 1")
    assert len(result.err) < 300


def test_time_is_linear_in_a_line(score):
    words = [f"w{number}" for number in range(20_000)]
    lines = [" ".join(each) for each in (words, words[::-1])]
    began = time.process_time()
    assert json.loads(score(lines, lines[:1]).out)["word_order_change"] == 1
    assert time.process_time() - began < 4


def test_word_order_change_counts_swapped_pairs(score):
    order = random.Random(0).sample(range(40), 40)
    swapped = sum(left > right for index, left in enumerate(order) for right in order[index:])
    lines = [" ".join(f"w{number}" for number in each) for each in (range(40), order)]
    assert figures(score(lines, flags=("-m", 2)))["word_order_change"] == swapped / (40 * 39 / 2)
