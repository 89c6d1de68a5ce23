"""benchmarks/ablate.py reads the package's insides, so it must follow them."""

import runpy
import sys

from support import EXAMPLE_SENTENCES, ROOT


def test_it_weighs_each_term(tmp_path, monkeypatch, capsys):
    files = [tmp_path / "pools.jsonl", "--source", EXAMPLE_SENTENCES, "--ref", EXAMPLE_SENTENCES.with_suffix(".en")]
    monkeypatch.setattr(sys, "argv", ["ablate.py", *map(str, files)])
    runpy.run_path(str(ROOT / "benchmarks/ablate.py"), run_name="__main__")
    assert "| consensus" in capsys.readouterr().out and len(files[0].read_text().splitlines()) == 3
