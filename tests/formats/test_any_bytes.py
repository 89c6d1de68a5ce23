"""Any bytes give a result or a HeaddivError, in every parser of ours."""

import gzip
import json
import random

import pytest
from file_forms import SGML, WMT21
from steps.formats import read_tmx
from steps.ratings import total_ratings
from support import headdiv, write

from headdiv_fairseq import HeaddivError
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.parallel import read_parallel
from headdiv_fairseq._metrics.alignment import parse_alignments
from headdiv_fairseq._metrics.annotations import parse_pairs, parse_tags
from headdiv_fairseq._runs.output import read_versioned_json

JSONL = "".join(
    json.dumps({"id": index, "source": "s", "translations": [{"text": "a b"}, {"text": "c"}]}) + "\n"
    for index in (0, 1)
)
HYPOTHESES = [
    JSONL,
    "S-0\tx\nH-0\t-1\ta\nH-1\t-1\tb\n",
    "0 ||| a ||| -1\n0 ||| b ||| -1\n1 ||| c ||| -1\n",
    "a\tb\nc\td\n",
]
PIECES = [
    *(bytes([each]) for each in b'\0\t\n\r\x1b\xff"{}[]<>|-,0 '),
    *(each.encode() for each in ("9" * 5000, "1e999", "NaN", "null", "\\ud800", "&#0;", "&#xD800;", "²", "٣", "\n\n")),
    b"[" * 20_000,
    b"x" * 140_000,
]


def damaged(rng, text):
    data = text.encode()
    for _ in range(rng.randint(0, 3)):
        start = rng.randrange(len(data) + 1)
        data = data[:start] + rng.choice([*PIECES, b"", rng.randbytes(3)]) + data[start + rng.choice([0, 1, 1, 9]) :]
    if rng.random() < 0.1:
        data = gzip.compress(data)[: rng.choice([None, 15])]
    return data


def two_lines(path):
    return (read_lines(path) + ["", ""])[:2]


def ratings(path):
    key = write(path.with_name("key"), ['{"format_version": 1, "systems": {"1": ["a"]}}'])
    return total_ratings(key, [path], None)


PARSERS = {
    "sgml": (SGML, lambda path: read_parallel([path, path])),
    "xml": (WMT21, lambda path: read_parallel([path, path])),
    "json": ('{"format_version": 1, "a": [1]}', lambda path: read_versioned_json(path, 1)),
    "links": ("0-0 1p1\n1-0\n", lambda path: parse_alignments(two_lines(path), [(2, 2)] * 2, None, "x")),
    "pairs": ("1 t0 s1 right\n", lambda path: parse_pairs(read_lines(path), [(2, 2)], 0, "x")),
    "tags": ("N V\nN\n", lambda path: parse_tags(two_lines(path), [2, 1], "x")),
    "tmx": ('<tmx><tu><tuv lang="en"><seg>a</seg></tuv></tu></tmx>', lambda path: list(read_tmx(path, "en", "en"))),
    "ratings": ("item,relevance,fluency,informative\n1,5,5,1\n", ratings),
}


@pytest.mark.parametrize("kind", PARSERS)
def test_parsers(tmp_path, kind):
    (text, parse), rng, refused = PARSERS[kind], random.Random(0), 0
    for _ in range(300):
        (tmp_path / "file").write_bytes(damaged(rng, text))
        try:
            parse(tmp_path / "file")
        except HeaddivError:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize("text", [*HYPOTHESES, WMT21], ids=["jsonl", "log", "moses", "plain", "xml"])
def test_score(tmp_path, text):
    rng, statuses = random.Random(0), set()
    for _ in range(40):
        (tmp_path / "hyp").write_bytes(damaged(rng, text))
        (tmp_path / "ref").write_bytes(damaged(rng, WMT21 if text == WMT21 else "a b\tc\nd\te\n"))
        flags = rng.choice([("-m", 2), ("--ref", tmp_path / "ref"), ("--baseline", tmp_path / "hyp")])
        result = headdiv("score", tmp_path / "hyp", *flags, "--format", "json")
        statuses.add(result.status)
        assert "NaN" not in result.out and result.err.replace("\n", "").isprintable()
    assert statuses == {0, 1}
