"""What it costs to update 3 texts among 5,000, beside translating those 3 alone. Whole commands, with the demo model.

python benchmarks/updating.py                           # about ten minutes
python benchmarks/updating.py "md --review review.csv"
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path

from headdiv_fairseq._formats.tables import Table

COUNT, CHANGED, RUNS = 5000, 3, 3
WHO = "Ein Mann,Eine Frau,Ein Kind,Ein Hund,Ein Junge,Ein Mädchen,Ein Koch,Ein Arbeiter,Ein Musiker,Ein Polizist".split(
    ","
)
DOES = "steht,sitzt,wartet,spielt,läuft,schläft,liest,singt,tanzt,isst".split(",")
WHERE = "im Park,am Strand,auf der Straße,vor einem Haus,im Schnee,am See,im Garten,auf einer Bühne".split(",")
WITH = ["", *(f" mit {number} Freunden" for number in range(2, 9))]
TEXTS = [f"{a} {b}{d} {c}." for a, b, c, d in islice(product(WHO, DOES, WHERE, WITH), COUNT)]

FORMATS: dict[str, Callable[[list[str]], str]] = {
    "json": lambda texts: json.dumps({f"key{at}": text for at, text in enumerate(texts)}, indent=2),
    "yaml": lambda texts: "".join(f"key{at}: {text}\n" for at, text in enumerate(texts)),
    "po": lambda texts: "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in texts),
    "md": lambda texts: "\n\n".join(text.replace(" ", " *", 1).replace(".", "*.") for text in texts),
}


def seconds(folder: Path, kind: str, texts: list[str], *flags: str) -> float:
    (folder / f"de.{kind}").write_text(FORMATS[kind](texts), "utf-8")
    command = [sys.executable, "-m", "headdiv_fairseq", "translate", f"de.{kind}", "-o", f"en.{kind}", *flags]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def measured(kind: str, *flags: str) -> list[float]:
    changes = [[text.replace(".", f" und lacht {run} Mal.") for text in TEXTS[:CHANGED]] for run in range(RUNS)]
    with tempfile.TemporaryDirectory() as name:
        alone = [seconds(Path(name), kind, texts, "--overwrite", *flags) for texts in changes]
        seconds(Path(name), kind, TEXTS, "--overwrite", *flags)
        among = [seconds(Path(name), kind, texts + TEXTS[CHANGED:], *flags) for texts in changes]
    return [statistics.median(alone), statistics.median(among)]


if __name__ == "__main__":
    jobs = sys.argv[1:] or [*FORMATS, "md --review review.csv", "md --review review.xlsx"]
    rows = [[job, *measured(*job.split())] for job in jobs]
    print(Table(["File", "3 alone, seconds", "3 among 5,000, seconds"], rows).markdown())
