"""The server's throughput, its cost for one request, and its memory over many, on t5-small in int8.

python benchmarks/serve.py news.en     # --parts throughput overhead memory; the last takes longest, and needs Linux
"""

import argparse
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headdiv_fairseq import Translator
from headdiv_fairseq._cli.main import main as headdiv
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._runs.output import write_lines

MODEL = {"model": "google-t5/t5-small", "source_lang": "en", "target_lang": "de", "precision": "int8"}
FLAGS = [word for name, value in MODEL.items() for word in ("--" + name.replace("_", "-"), value)]
CLIENTS, NEWS_SENTENCES, TIMED_SENTENCES, TIMED_ROUNDS, CHECKPOINTS = 16, 96, 20, 5, (500, 1000, 2000, 3000, 4000, 5000)
EVERYDAY = read_lines(Path(__file__).parent / "trust/sentences.en")

Call = tuple[str, dict[str, Any]]


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self._port, self._pid, self._own = port, pid, threading.local()

    def ask(self, call: Call) -> int:
        """Each client keeps its connection."""
        if not hasattr(self._own, "connection"):
            self._own.connection = http.client.HTTPConnection("127.0.0.1", self._port)
        self._own.connection.request("POST", call[0], json.dumps(call[1]), {"Content-Type": "application/json"})
        response = self._own.connection.getresponse()
        response.read()
        return response.status

    def ask_together(self, calls: list[Call]) -> list[int]:
        with ThreadPoolExecutor(CLIENTS) as clients:
            return list(clients.map(self.ask, calls))

    def megabytes(self) -> float:
        status = Path(f"/proc/{self._pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1024


@contextmanager
def serving() -> Iterator[Server]:
    command = [sys.executable, "-m", "headdiv_fairseq", "serve", "--port", "0", *FLAGS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(int(re.findall(r":(\d+)/", process.stdout.readline())[0]), process.pid)
        finally:
            process.terminate()


def seconds(function: Any, *args: Any, **options: Any) -> float:
    began = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - began


def libre(text: str, alternatives: int = 4, **more: str) -> Call:
    return "/translate", {"q": text, "source": "en", "target": "de", "alternatives": alternatives, **more}


def command_seconds(lines: list[str], flags: str) -> float:
    """Less the loading, which is the time for one short line."""
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for some in (["Hello."], ["Hello."], lines):
            write_lines(f"{folder}/in", some)
            command = ["translate", f"{folder}/in", "-o", f"{folder}/out", "--split-sentences", "--protect"]
            times.append(seconds(headdiv, [*command, *FLAGS, *flags.split()]))
    return times[2] - times[1]


def throughput(news: list[str]) -> None:
    with serving() as server:
        for name, lines in (("news", news[:NEWS_SENTENCES]), ("everyday", EVERYDAY)):
            for alternatives, flags in ((4, "-m 5"), (0, "-m 1")):
                ours = seconds(server.ask_together, [libre(each, alternatives) for each in lines])
                theirs = command_seconds(lines, flags)
                rates = f"{len(lines) / ours:.2f} sentences a second, and the command {len(lines) / theirs:.2f}"
                print(f"{name}, {alternatives} alternatives: {rates}: {theirs / ours:.2f}x", flush=True)


def overhead(news: list[str]) -> None:
    translator, sentences = Translator(**MODEL), EVERYDAY[:TIMED_SENTENCES]
    with serving() as server:
        for name, call in {
            "/translate": libre,
            "/v1/translate": lambda text: ("/v1/translate", {"sentences": [text]}),
        }.items():
            times: dict[str, list[tuple[float, float]]] = {each: [] for each in sentences}
            for text in sentences * TIMED_ROUNDS:
                time.sleep(0.03)  # until the other process's threads have stopped spinning
                served = seconds(server.ask, call(text))
                time.sleep(0.03)
                times[text].append((served, seconds(translator.translate, text)))
            pairs = [list(map(statistics.median, zip(*own, strict=True))) for own in times.values()]
            beyond, own = (
                1000 * statistics.median(each) for each in ([a - b for a, b in pairs], [b for _, b in pairs])
            )
            print(f"{name}: {beyond:.1f} ms beyond the Python call's {own:.0f}", flush=True)


def mixed(news: list[str], number: int) -> Call:
    """No two have the same text, so that a cache without a bound would show."""
    rng = random.Random(number)
    text = f"{number}: {rng.choice(news if rng.random() < 0.05 else EVERYDAY)}"
    target, terms = (
        rng.choice(["de", "de", "fr", "ro"]),
        [{"source": rng.choice(text.split()), "target": f"Wort{number}"}],
    )
    kinds: list[tuple[int, Call]] = [
        (30, libre(text, 0, target=target)),
        (5, libre(text, rng.randint(1, 4))),
        (5, libre(f"<p><b>{number}</b> {text}</p>", 0, format="html")),
        (3, ("/v1/translate", {"sentences": [text], "varieties": [each / 10 for each in range(11)]})),
        (2, ("/v1/translate", {"sentences": [text], "glossary": terms})),
        (15, ("/v1/sentences", {"text": f"{text} {rng.choice(news)}"})),
        (20, ("/v1/align", {"sentence": text, "translation": rng.choice(EVERYDAY), "target": target})),
        (8, ("/v1/suggest", {"sentence": text, "prefix": f"{number}: "})),
        (2, ("/v1/heads", {"sentence": text})),
        (10, libre(text, target="xx")),
    ]
    return rng.choices([call for _, call in kinds], [weight for weight, _ in kinds])[0]


def memory(news: list[str]) -> None:
    with serving() as server:
        for start, end in zip((0, *CHECKPOINTS), CHECKPOINTS, strict=False):
            statuses = server.ask_together([mixed(news, number) for number in range(start, end)])
            assert set(statuses) == {200, 400}, set(statuses)
            print(f"after {end} requests: {server.megabytes():.0f} MB", flush=True)


def main() -> None:
    parts = {each.__name__: each for each in (throughput, overhead, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("news", help="English sentences, one a line")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    for name in args.parts:
        parts[name](read_lines(args.news))


if __name__ == "__main__":
    main()
