"""What a translation memory gains on related text, what it costs on unrelated text, and how a large one loads.

RELEASES is a folder with an application's texts in two columns: those of one release, which are the memory, and those
that a later one added. Every second new text was used for tuning, and the others are reported.

    python benchmarks/memory.py --releases RELEASES
    python benchmarks/memory.py --releases RELEASES --unrelated newstest2013.en newstest2013.de
    python benchmarks/memory.py --large corpus.en corpus.de
"""

import argparse
import csv
import logging
import multiprocessing
import resource
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from sacrebleu import corpus_chrf
from tabulate import tabulate

from headdiv_fairseq import Translator
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._memory.files import load_memory, read_memory, save_memory
from headdiv_fairseq._memory.pairs import in_order

MODELS = ("google-t5/t5-small", "google-t5/t5-base")
HEADER = ["Model", "Into", "Nearest match, copied", "chrF", "With the memory", "Outputs", "With it", "Times as long"]
HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
LARGE, LOOK_UPS = 200_000, 1000


def compared(
    model: str, language: str, memory: Path, sources: Sequence[str], references: Sequence[str]
) -> list[object]:
    """The time with a memory includes reading and indexing it."""
    translator = Translator(model, source_lang="en", target_lang=language)
    translator.translate(sources[:10])
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        plain = translator.translate(sources)
        between = time.perf_counter()
        guided = translator.translate(sources, memory=shutil.copy(memory, folder))
        ratio = (time.perf_counter() - between) / (between - began)
    copied = [each.match.translation if each.match else each.line.text for each in guided]
    texts = copied, *([each[0].text for each in own] for own in (plain, guided))
    scores = (corpus_chrf(own, [list(references)]).score for own in texts)
    return [model.split("/")[-1], language, *scores, *(sum(map(len, own)) / len(own) for own in (plain, guided)), ratio]


def earlier_release(folder: Path, language: str) -> Path:
    return next(path for path in sorted(folder.glob(f"*.en-{language}.tsv")) if "-new-" not in path.name)


def related(folder: Path, model: str, language: str, half: str) -> list[object]:
    new = read_memory(str(next(folder.glob(f"*-new-*.en-{language}.tsv"))), ("en", language), None)[HALVES[half]]
    sources, references = [pair.source for pair in new], [pair.target for pair in new]
    return compared(model, language, earlier_release(folder, language), sources, references)


def loaded(path: str, languages: tuple[str, str], queries: list[str]) -> list[object]:
    """In a process of its own, for its peak memory."""
    began = time.perf_counter()
    memory = load_memory([path], languages, None)
    memory.prepare()
    ready = time.perf_counter()
    for text in queries:
        memory.exact(text) or memory.nearest(text)
    milliseconds = 1000 * (time.perf_counter() - ready) / len(queries)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return [Path(path).suffix, len(memory.pairs), ready - began, milliseconds, megabytes]


def large(paths: Sequence[str], languages: tuple[str, str]) -> list[list[object]]:
    """A corpus that is too short is repeated, with a number before each line."""
    rows = [row for row in zip(*map(read_lines, paths), strict=True) if all(row) and not row[0].startswith("<")]
    queries, rows = [source for source, _ in rows[:LOOK_UPS]], rows[LOOK_UPS:]
    copies = ([f"{number or ''} {text}".strip() for text in row] for number in range(LARGE) for row in rows)
    pairs = list(in_order((source, target) for _, (source, target) in zip(range(LARGE), copies, strict=False)))
    with tempfile.TemporaryDirectory() as folder:
        save_memory(f"{folder}/large.tmx", pairs, languages)
        with open(f"{folder}/large.tsv", "w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, delimiter="\t").writerows((pair.source, pair.target) for pair in pairs)
        with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
            return [pool.apply(loaded, (f"{folder}/large.{kind}", languages, queries)) for kind in ("tmx", "tsv")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--releases", type=Path)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--model", action="append", help=f"default: {', '.join(MODELS)}")
    parser.add_argument("--unrelated", nargs=2, metavar=("ENGLISH", "GERMAN"))
    parser.add_argument("--count", type=int, default=1000, help="of the unrelated sentences")
    parser.add_argument("--large", nargs=2, metavar=("SOURCES", "TRANSLATIONS"))
    parser.add_argument("--languages", nargs=2, default=("en", "de"), help="of the large memory")
    args = parser.parse_args()
    logging.getLogger("headdiv_fairseq").setLevel(logging.ERROR)
    if args.large:
        header, rows = ["File", "Pairs", "Loading, s", "A look-up, ms", "MB"], large(args.large, tuple(args.languages))
    elif not args.releases:
        parser.error("give --releases or --large")
    elif args.unrelated:
        texts, memory = (
            [read_lines(path)[: args.count] for path in args.unrelated],
            earlier_release(args.releases, "de"),
        )
        header, rows = HEADER, [compared(model, "de", memory, *texts) for model in args.model or MODELS[:1]]
    else:
        jobs = [(model, language) for model in args.model or MODELS for language in ("de", "fr")]
        header, rows = HEADER, [related(args.releases, *job, args.half) for job in jobs]
    print(tabulate(rows, header, "pipe", floatfmt=".2f"))


if __name__ == "__main__":
    main()
