"""2 for a bad flag, wherever it is found out, and 1 for bad input."""

import pytest
from support import headdiv, write

from headdiv_fairseq._errors import is_about_a_flag
from headdiv_fairseq._loading.hub.location import HubOutOfReach


@pytest.mark.parametrize(
    "command",
    [
        "translate -m 1001",
        "translate -m many",
        "translate -k 9",
        "translate --method heads+beam",
        "translate --method top-p=2",
        "translate --variety 0.3 -k 2",
        "translate --protect-pattern (",
        "translate --encoding klingon",
        "translate --prompt x",
        "translate --device cuda:99",
        "paraphrase -m 101",
        "paraphrase --via de --target-lang de",
        "suggest w1 -m 101",
        "select --variety 2",
        "backtranslate --input in --out out --max-ratio 0.5",
        "backtranslate --input in --out out --upsample 2",
        "compare --source in --ref in --out out -m 1",
    ],
)
def test_a_bad_flag(tiny, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in", ["w1"])
    assert headdiv(*command.split(), "--model", tiny, stdin="w1\n").status == 2


def test_bad_input(tiny, tmp_path):
    for args, given in (
        ((), b"\xff\n"),
        (("--no-split-sentences",), "w1 " * 2000),
        ((tmp_path / "none",), ""),
        (("-o", "/dev/full"), "w1"),
    ):
        assert headdiv("translate", "--model", tiny, "--max-len-b", 2, *args, stdin=given).status == 1
    assert not is_about_a_flag(HubOutOfReach("--model a/b is not in the cache, and the hub cannot be reached"))
