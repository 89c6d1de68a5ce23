"""Print the figures of docs/speed.md. Run nothing else meanwhile."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from unittest import mock

import engines
import torch
from engines import CORES, M, Run, Settings, Subject

from headdiv_fairseq._decoding.kernels import linear
from headdiv_fairseq._io.output import write_lines
from headdiv_fairseq._io.parallel import read_parallel
from headdiv_fairseq._io.tables import Table
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics

HEADDIV = [sys.executable, "-m", "headdiv_fairseq"]
_TRIAL_SHARE = 3  # a peer's settings are tried on a third of the sentences


@dataclass
class Bench:
    subject: Subject
    lines: list[str]
    references: list[str]

    @property
    def fast(self) -> str:
        return "int8" if self.subject.device == "cpu" else "bf16"

    @cached_property
    def ctranslate2(self) -> engines.CTranslate2:
        return engines.CTranslate2(self.subject)


def seconds(run: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - began


def in_turn(runs: dict[str, Callable[[], float]]) -> dict[str, float]:
    """The median of three, taking turns so that drift hits all alike."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(3)]
    return {name: median(each[name] for each in rounds) for name in runs}


def fastest(settings: Settings, lines: list[str]) -> tuple[str, Run]:
    some = lines[::_TRIAL_SHARE]
    trials = {name: seconds(run, some) for name, run in settings.items()}
    print({name: round(spent, 1) for name, spent in trials.items()}, file=sys.stderr)
    name = min(trials, key=trials.__getitem__)
    return name, settings[name]


def peers(bench: Bench) -> None:
    subject, fast, own = bench.subject, bench.fast, "fairseq" if bench.subject.is_fairseq else "transformers"
    with engines.stock(subject) as stock:

        def named(engine: str, settings: Settings) -> Settings:
            return {f"{engine}: {name}": run for name, run in settings.items()}

        def ctranslate2(precision: str, job: str) -> Settings:
            return named(f"CTranslate2 {precision}", bench.ctranslate2.settings(precision, job))

        beams = {each: fastest(ctranslate2(each, "beam"), bench.lines) for each in ("fp32", fast)}
        # Sampling sorts the vocabulary for every row, whatever the batch, so one setting of each is tried.
        offers = ctranslate2("fp32", "top-p"), named(own, stock("top-p"))
        samplers = dict([*each.items()][1] for each in offers)
        races = [  # our job and precision, the peer, and its passes
            *(("heads", precision, beams[precision], M) for precision in beams),
            ("heads", "fp32", fastest(named(own, stock("beam")), bench.lines), M),
            *(("beam", precision, beams[precision], 1) for precision in beams),
            ("top-p", "fp32", fastest(samplers, bench.lines), 1),
        ]
        if subject.is_fairseq:  # no other peer has it
            races.append(("diverse", "fp32", fastest(named(own, stock("diverse")), bench.lines), 1))
        ours = {precision: engines.ours(subject, precision) for precision in beams}
        runs = {f"{job} {precision}": ours[precision][job] for job, precision, *_ in races}
        runs |= {f"{job} {name}": run for job, _, (name, run), passes in races if passes == 1 or own in name}
        runs |= {f"variety {precision}": jobs["variety"] for precision, jobs in ours.items()}
        rfb = {}

        def timed(name: str) -> float:
            began, outputs = time.perf_counter(), runs[name](bench.lines)
            spent = time.perf_counter() - began
            bleu = SentenceBleu("none" if subject.is_fairseq else "13a")
            rfb[name] = rfb.get(name) or Statistics.of(bleu, outputs, [bench.references]).rfb
            print(f"{name}: {spent:.1f} s, rfb {rfb[name]:.2f}", file=sys.stderr, flush=True)
            return spent

        times = in_turn({name: partial(timed, name) for name in runs})
    rows = []
    for job, precision, (peer, _), passes in races:
        mine, theirs = times[f"{job} {precision}"], times.get(f"{job} {peer}") or times[f"beam {peer}"]
        rows.append(
            [f"{job} {precision}", mine, rfb[f"{job} {precision}"], peer, passes * theirs, passes * theirs / mine]
        )
    print(Table(["Ours", "Seconds", "rfb", "Against", "Its seconds", "Ratio"], rows).markdown())
    for precision in ours:
        ratio = times[f"variety {precision}"] / times[f"heads {precision}"]
        print(f"--variety 0.3 takes {ratio:.2f} times as long as K = 4, in {precision}")


def floor(bench: Bench) -> None:
    """The time that K = 4's matrix products would take at the best rate that any kernel reaches in the cache."""
    counted = []

    def counting(kernel: type[linear.Linear]) -> object:
        call = kernel.__call__

        def count(self: linear.Linear, rows: torch.Tensor, *more: object, **named: object) -> torch.Tensor:
            counted.append(2 * len(rows) * self.inputs * self.outputs)
            return call(self, rows, *more, **named)

        return mock.patch.object(kernel, "__call__", count)

    with counting(linear.usable("int8", torch.device("cpu"))[0]):
        engines.ours(bench.subject, "int8")["heads"](bench.lines)
    torch.set_num_threads(1)
    for precision in ("fp32", "int8"):
        peak = 0.0
        for kind in linear.usable(precision, torch.device("cpu")):
            for shape in ((96, 256, 256), (192, 512, 512), (192, 1024, 256), (384, 1024, 1024)):
                product, rows = kind(torch.randn(shape[2], shape[1]), None, False), torch.randn(shape[:2])
                peak = max(peak, 2 * rows.numel() * shape[2] / min(seconds(product, rows) for _ in range(100)))
        print(
            f"{precision}: {sum(counted) / 1e9:.0f} G operations at {peak / 1e9:.0f} G a second and core "
            f"take {sum(counted) / peak / CORES:.1f} s"
        )
    torch.set_num_threads(CORES)


def latency(bench: Bench) -> None:
    """One sentence a call, on all cores."""
    for precision in ("fp32", bench.fast):
        theirs = partial(bench.ctranslate2.run, bench.ctranslate2.engine(precision, 1, CORES), "beam", 1)
        runs = {"K = 4": engines.ours(bench.subject, precision)["heads"], "CTranslate2, one beam-5 call": theirs}
        times = {name: median(seconds(run, [line]) for line in bench.lines[:30]) for name, run in runs.items()}
        print(precision, *(f"{name}: {1000 * spent:.0f} ms;" for name, spent in times.items()))


def _command(*words: object, **options: object) -> str:
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True, **options).stdout


def _backtranslation_seconds(subject: Subject, text: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        return seconds(_command, *HEADDIV, "backtranslate", "--input", text, *subject.flags, "-k", 4, "--out", out)


def commands(bench: Bench) -> None:
    """K = 4 through each command. Loading is the time for one sentence, and is taken off."""
    subject = bench.subject
    shared = ["-s", subject.source_lang, "-t", subject.target_lang, "--path", subject.checkpoint, "--remove-bpe"]
    shared += [
        "--user-dir",
        Path(linear.__file__).parents[2],
        "--head-sample-k",
        4,
        *["--cpu"] * (subject.device == "cpu"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        runs = {}
        for path in Path(subject.model).glob("dict.*"):
            Path(folder, path.name).symlink_to(path.resolve())
        for split, lines in {"all": bench.lines, "one": bench.lines[:1]}.items():
            text = Path(folder, f"{split}.{subject.source_lang}-{subject.target_lang}.{subject.source_lang}")
            write_lines(text, lines)
            for words in (
                [*HEADDIV, "translate", text, *subject.flags, "-k", 4],
                ["fairseq-generate", folder, *shared, "--gen-subset", split, "--dataset-impl", "raw"],
                ["fairseq-interactive", folder, *shared, "--input", text, "--buffer-size", 1000, "--batch-size", 1000],
            ):
                name = "headdiv translate" if "translate" in words else words[0]
                runs[f"{name} {split}"] = partial(seconds, _command, *words)
            runs[f"headdiv backtranslate {split}"] = partial(_backtranslation_seconds, subject, text)
        times = in_turn(runs)
    spent = {name[:-4]: times[name] - times[name[:-3] + "one"] for name in times if name.endswith("all")}
    rows = [[name, each, spent["headdiv translate"] / each] for name, each in spent.items()]
    print(Table(["Command", "Seconds", "Ratio"], rows).markdown())


def startup(bench: Bench) -> None:
    def first_line(*words: str) -> float:
        began = time.perf_counter()
        with subprocess.Popen(words, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL, text=True) as process:
            process.stdin.write(bench.lines[0] + "\n")
            process.stdin.close()
            assert process.stdout.readline()
            return time.perf_counter() - began

    runs = {
        "import torch": partial(first_line, sys.executable, "-c", "import torch; print(flush=True)"),
        "the demo model": partial(first_line, *HEADDIV, "translate"),
        "this model": partial(first_line, *HEADDIV, "translate", *bench.subject.flags),
    }
    print(Table(["To the first line", "Seconds"], [*map(list, in_turn(runs).items())]).markdown())


def memory(bench: Bench) -> None:
    """On Linux. A child's rusage would include this process's own peak."""
    program = "import headdiv_fairseq._cli.main as m; assert not m.main(); print(open('/proc/self/status').read())"
    long_line = " ".join(" ".join(bench.lines).split()[: 600 if bench.subject.is_fairseq else 300])
    rows, short = [], "--max-len-b 12"
    for lines, flags in (
        (bench.lines, short),
        (bench.lines * 10, short),
        ([long_line], "-m 1000 --beam 1 --method top-p --max-tokens 1000"),
    ):
        words = ["translate", *bench.subject.flags, "--precision", bench.fast, *flags.split(), "-o", os.devnull]
        with tempfile.NamedTemporaryFile() as text:
            write_lines(text.name, lines)
            status = _command(sys.executable, "-c", program, *words, text.name)
        rows.append([flags, len(lines), int(status.split("VmHWM:")[1].split()[0]) // 1024])
    print(Table(["Flags", "Lines", "Peak MB"], rows).markdown())


def main() -> None:
    parts = {each.__name__: each for each in (peers, floor, latency, commands, startup, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a folder with one stock fairseq Transformer, or a T5 model")
    parser.add_argument("--languages", nargs=2, required=True, metavar="LANG")
    parser.add_argument("--source", required=True, help="for a fairseq model, in its subwords")
    parser.add_argument("--ref", required=True, help="for a fairseq model, tokenised")
    parser.add_argument("--sentences", type=int, help="a random sample of this size (default: all)")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    args = parser.parse_args()
    pairs = list(zip(*read_parallel([args.source, args.ref]), strict=True))
    pairs = random.Random(0).sample(pairs, args.sentences) if args.sentences else pairs
    bench = Bench(Subject(args.model, *args.languages, args.device), *map(list, zip(*pairs, strict=True)))
    print(f"torch {torch.__version__}, {CORES} cores, {torch.backends.cpu.get_cpu_capability()}")
    for name in args.parts:
        if (name != "commands" or bench.subject.is_fairseq) and (name != "floor" or args.device == "cpu"):
            print(f"\n## {name}\n", flush=True)
            parts[name](bench)


if __name__ == "__main__":
    main()
