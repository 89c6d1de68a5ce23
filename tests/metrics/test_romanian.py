"""Romanian's two spellings of s and t with a mark below are one to --tokenize ro."""

import json

import pytest
from support import headdiv, write

COMMAS = ["Șeful a spus că nu există soluții și căi în țară", "Țara noastră așteaptă și alte informații de la ei"]
CEDILLAS = [line.translate(str.maketrans("șțȘȚ", "şţŞŢ")) for line in COMMAS]


def score(tmp_path, reference, *flags):
    outputs = write(tmp_path / "outputs", [line for pair in zip(COMMAS, CEDILLAS, strict=True) for line in pair])
    done = headdiv("score", outputs, "--ref", write(tmp_path / "ref", reference), "--format", "json", *flags)
    return json.loads(done.out), done.err


@pytest.mark.parametrize("reference", [COMMAS, CEDILLAS])
def test_either_spelling_is_perfect_and_no_diversity(tmp_path, reference):
    scores, warnings = score(tmp_path, reference, "--tokenize", "ro")
    assert [scores[name] for name in ("rfb", "pwb", "chrf")] == pytest.approx([100] * 3)
    assert "tok:13a-ro" in scores["signature"] and not warnings


def test_the_default_tokeniser_is_unchanged_and_warns(tmp_path):
    scores, warnings = score(tmp_path, COMMAS)
    assert scores["pwb"] < 50 and "pass --tokenize ro" in warnings
    assert "Romanian" not in headdiv("score", write(tmp_path / "tr", ["Şu iş", "Beş kişi"]), "-m", 2).err
