"""What `--endpoint` picks among judged outputs, and how fast it asks. No LLM runs: a stand-in server answers.

python benchmarks/llm.py quality en-cs.jsonl.gz en-zh.jsonl.gz
python benchmarks/llm.py rate news.en --lines 10000
"""

import argparse
import itertools
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from stand_in import asked_text, stand_in

from headdiv_fairseq import Translator
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.tables import Table

LATENCY, LANES = 0.2, 16
LLMS = ("GPT", "Claude", "Gemini", "Llama", "Mistral", "Aya", "Command", "Phi", "Tower", "IKUN", "Qwen")


def quality(args: argparse.Namespace) -> None:
    """Each segment's answers are the LLMs' outputs that people judged, in a random order, and then again."""
    rows = []
    for path in args.files:
        source, target = path.name.split(".")[0].split("-")
        scores, answers = [], iter(())
        with stand_in(lambda request: list(itertools.islice(answers, request.get("n", 1)))) as url:  # noqa: B023
            translator = Translator("replay", endpoint=url, source_lang=source, target_lang=target)
            for number, record in enumerate(map(json.loads, read_lines(path))):
                judged = [each for each in record["translations"] if any(name in each["system"] for name in LLMS)]
                if len(judged) < 3:
                    continue
                random.Random(number).shuffle(judged)
                answers = itertools.cycle([each["text"] for each in judged])
                (best, *_) = translator.translate(
                    " ".join(record["source"].split()), split_sentences=False, protect=False
                )
                nearest = max(
                    judged, key=lambda each: (best.text in " ".join(each["text"].split()), -len(each["text"]))
                )
                scores.append([nearest["human"], np.mean([each["human"] for each in judged])])
        error = float(np.subtract(*np.transpose(scores)).std(ddof=1) / np.sqrt(len(scores)))
        rows.append([path.name, len(scores), *np.mean(scores, 0).tolist(), error])
    print(Table(["File", "Segments", "Our pick", "A random pick", "Standard error of the difference"], rows).markdown())


def rate(args: argparse.Namespace) -> None:
    """The answers are the source with its words turned round, so that every check has its full work."""
    times = []

    def answer(request: dict) -> list[str]:
        times.append(time.perf_counter())
        time.sleep(LATENCY)
        words = asked_text(request).split()
        return [" ".join(words[at:] + words[:at])[::-1] for at in range(request.get("n", 1))]

    lines = itertools.islice(itertools.cycle(read_lines(args.files[0])), args.lines)
    with stand_in(answer) as url, tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "in")).write_text("".join(f"{line}\n" for line in lines))
        flags = f"--endpoint {url} --model none --source-lang en --target-lang de --concurrency {LANES} -o {folder}/out"
        subprocess.run(
            [sys.executable, "-m", "headdiv_fairseq", "translate", path, *flags.split()], check=True, stderr=-3
        )
    share = len(times) * LATENCY / LANES / (times[-1] + LATENCY - times[0])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    print(f"{args.lines:,} lines, {len(times):,} requests, {share:.2f} of the ideal rate, {peak} MB at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=("quality", "rate"))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--lines", type=int, default=1000)
    arguments = parser.parse_args()
    {"quality": quality, "rate": rate}[arguments.job](arguments)
