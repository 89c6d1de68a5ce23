"""Print the tables of docs/speed.md. Run nothing else meanwhile."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

import engines
import torch
from engines import Outputs, Run, Settings, Subject
from headdiv_fairseq._plugin.runs import Resources

from headdiv_fairseq._io.lines import read_lines
from headdiv_fairseq._io.output import write_lines
from headdiv_fairseq._io.tables import Table
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics

PASSES = 5  # plain searches that equal one call of head sampling with M = 5
CORES = torch.get_num_threads()
PRODUCTS = ("mkldnn::_linear_pointwise", "aten::addmm", "aten::mm", "aten::bmm")


def seconds(run: Run, lines: list[str]) -> float:
    began = time.perf_counter()
    run(lines)
    return time.perf_counter() - began


def median_seconds(run: Run, lines: list[str]) -> float:
    run(lines[:8])
    return statistics.median(seconds(run, lines) for _ in range(3))


def race(entrants: dict[str, Settings], lines: list[str]) -> tuple[Table, dict[str, Outputs]]:
    """Each engine's best setting, timed three times in turn with the others, so that drift hits all alike."""
    best = {}
    for name, settings in entrants.items():
        for run in settings.values():
            run(lines[:64:2])
        trials = {setting: seconds(run, lines) for setting, run in settings.items()}
        print(name, {setting: round(spent, 2) for setting, spent in trials.items()}, file=sys.stderr)
        best[name] = min(trials, key=trials.__getitem__)
    times: dict[str, list[float]] = {name: [] for name in entrants}
    outputs = {}
    for _ in range(3):
        for name, setting in best.items():
            began = time.perf_counter()
            outputs[name] = entrants[name][setting](lines)
            times[name].append((time.perf_counter() - began) * PASSES / len(outputs[name][0]))
    medians = {name: statistics.median(each) for name, each in times.items()}
    ours = [name for name in entrants if name.startswith("ours")]
    rows = [[name, best[name], spent, *(spent / medians[each] for each in ours)] for name, spent in medians.items()]
    return Table(["Engine", "Best setting", "Seconds", *(f"Speed-up of {each}" for each in ours)], rows), outputs


def peers(args: Namespace, subject: Subject, lines: list[str]) -> None:
    with engines.stock_settings(subject, CORES) as stock:
        table, outputs = race(
            {
                "ours, float32": engines.our_settings(subject, CORES),
                "ours, int8": engines.our_settings(replace(subject, precision="int8"), CORES),
                "fairseq, float32": stock,
                "CTranslate2, float32": engines.ctranslate2_settings(subject, "float32", CORES),
                "CTranslate2, int8": engines.ctranslate2_settings(subject, "int8", CORES),
            },
            lines,
        )
    print(table.markdown())
    for name, texts in outputs.items():
        print(f"{name}: rfb {Statistics.of(SentenceBleu('none'), texts, [read_lines(args.ref)]).rfb:.2f}")


def agreement(args: Namespace, subject: Subject, lines: list[str]) -> None:
    model = subject.load()
    sources = [model.source.ids(line.split()) for line in lines]
    tuned, general = (
        [
            run[0]
            for runs in engines.pipeline(model, subject.decoding(), Resources(flag)).search.find(sources)
            for run in runs
        ]
        for flag in (False, True)
    )
    same = [(one, other) for one, other in zip(tuned, general, strict=True) if one.tokens == other.tokens]
    gap = max(abs(one.score - other.score) for one, other in same)
    print(f"same tokens on both paths: {len(same)} of {len(tuned)}; their scores differ by at most {gap:.1e}")


def scaling(args: Namespace, subject: Subject, lines: list[str]) -> None:
    model, some = subject.load(), lines[:200]
    rows = []
    for options in ({"m": 1}, {"m": 5}, {"m": 25}, {"m": 100}, {"k": 8}, {"pick": "diverse"}):
        decoding = subject.decoding(**options)
        spent = median_seconds(engines.ours(model, decoding, Resources()), some)
        rows.append([decoding.flags(), spent, 1000 * spent / len(some) / decoding.m])
    print(Table([f"Options, {len(some)} sentences", "Seconds", "Milliseconds an output"], rows).markdown())
    for name, run, passes in (
        ("ours", engines.ours(model, subject.decoding(), Resources()), 1),
        ("fairseq, five passes", engines.Stock(subject), PASSES),
    ):
        latency = statistics.median(seconds(run, [line]) for line in some[:100]) * passes
        print(f"one sentence at a time, {name}: {1000 * latency:.0f} ms")


def profile(args: Namespace, subject: Subject, lines: list[str]) -> None:
    """On one thread, since the profiler follows only the thread that starts it."""
    run = engines.ours(subject.load(), subject.decoding(), Resources())
    torch.set_num_threads(1)
    run(lines[:50])
    with torch.profiler.profile() as profiler:
        total = seconds(run, lines)
    torch.set_num_threads(CORES)
    spent: Counter[str] = Counter()
    for event in profiler.key_averages():
        spent["matrix products" if event.key in PRODUCTS else event.key] += event.self_cpu_time_total / 1e6
    rows = spent.most_common(8)
    rows.append(("everything else, with Python", total - sum(each for _, each in rows)))
    print(Table(["Operation", "Percent of time"], [[name, 100 * each / total] for name, each in rows]).markdown())


def peak_megabytes(*arguments: str) -> int:
    """Of a headdiv command, on Linux. A child's rusage would include this process's own peak."""
    program = "import sys, headdiv_fairseq._cli.main as m; assert not m.main(); print(open('/proc/self/status').read())"
    status = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    ).stdout
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


def memory(args: Namespace, subject: Subject, lines: list[str]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for text, m in ((lines, 5), (lines * 10, 5), (lines[:200], 100)):
            write_lines(Path(folder, "input"), text)
            flags = ["--model", args.model, "--pre-encoded", "-m", str(m), "-o", os.devnull]
            rows.append([len(text), m, peak_megabytes("translate", f"{folder}/input", *flags)])
    print(Table(["Lines", "M", "Peak MB"], rows).markdown())


def backtranslation(args: Namespace, subject: Subject, lines: list[str]) -> None:
    """Whole commands, loading included. Memory is measured with a cheap search, so that 100,000 lines take minutes."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        cheap = ("-m", "2", "--beam", "1", "--max-len-b", "5")
        for command, copies, flags in (
            ("translate", 4, ()),
            ("backtranslate", 4, ()),
            ("backtranslate", 10, cheap),
            ("backtranslate", 100, cheap),
        ):
            path = f"{folder}/{command}{copies}"
            write_lines(path, (f"{line} {' '.join(str(copy))}" for copy in range(copies) for line in lines))
            files = [path, "-o"] if command == "translate" else ["--drop-repeated", "--input", path, "--out"]
            began = time.perf_counter()
            peak = peak_megabytes(command, "--model", args.model, "--pre-encoded", *flags, *files, f"{path}.out")
            rows.append(
                [
                    " ".join([command, *flags]),
                    copies * len(lines),
                    copies * len(lines) / (time.perf_counter() - began),
                    peak,
                ]
            )
    print(Table(["Command", "Lines", "Lines a second", "Peak MB"], rows).markdown())


def paper_size(args: Namespace, subject: Subject, lines: list[str]) -> None:
    """Random weights and a forced length: a measure of cost, with no claim that real outputs share as much."""
    from fairseq import options, tasks

    words, rng = [f"w{number}" for number in range(32_000)], random.Random(0)
    lines = [" ".join(rng.choices(words, k=25)) for _ in range(32 if args.device == "cpu" else 2048)]
    with tempfile.TemporaryDirectory() as folder:
        for language in ("de", "en"):
            write_lines(Path(folder, f"dict.{language}.txt"), (f"{word} 1" for word in words))
        flags = [folder, "--arch", "transformer_headdiv", "-s", "de", "-t", "en"]
        settings = options.parse_args_and_arch(options.get_training_parser(), flags)
        torch.manual_seed(0)
        weights = tasks.setup_task(settings).build_model(settings).state_dict()
        history = [{"criterion_name": "", "lr_scheduler_state": {}}]
        torch.save(
            {"args": settings, "model": weights, "optimizer_history": history, "extra_state": {}}, f"{folder}/model.pt"
        )
        precision = "fp32" if args.device == "cpu" else "fp16"
        subject = Subject(folder, args.device, precision, min_len=25, max_len=25)
        with engines.stock_settings(subject, CORES) as stock:
            entrants = {f"ours, {precision}": engines.our_settings(subject, CORES), f"fairseq, {precision}": stock}
            print(race(entrants, lines)[0].markdown())


def main() -> None:
    parts = {each.__name__: each for each in (peers, agreement, scaling, profile, memory, backtranslation, paper_size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a folder with a stock Transformer")
    parser.add_argument("--source", required=True, help="sentences in the model's subwords")
    parser.add_argument("--ref", required=True, help="their tokenised references")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--device", default="cpu", help="for paper_size; the other parts run on the CPU")
    args = parser.parse_args()
    print(f"torch {torch.__version__}, {CORES} threads, {torch.backends.cpu.get_cpu_capability()}")
    for name in args.parts:
        print(f"\n## {name}\n", flush=True)
        parts[name](args, Subject(args.model), read_lines(args.source))


if __name__ == "__main__":
    main()
