"""What splitting and protecting cost on text that needs neither: time and BLEU, with t5-small.

python benchmarks/defaults.py newstest2013.en newstest2013.de
"""

import argparse
import time
from statistics import fmean, median

import sacrebleu

from headdiv_fairseq import Translator
from headdiv_fairseq._formats.parallel import read_parallel

SENTENCES, ROUNDS = 200, 3
WAYS = {"default": {}, "neither": {"split_sentences": False, "protect": False}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("reference")
    args = parser.parse_args()
    sources, references = (each[:SENTENCES] for each in read_parallel([args.source, args.reference]))
    translator = Translator("google-t5/t5-small", source_lang="en", target_lang="de", device="cpu", precision="int8")
    translator.translate(sources[:5])
    for method in ({"fill": True}, {"k": 4}):
        seconds: dict[str, list[float]] = {name: [] for name in WAYS}
        scores = {}
        for name, options in [*WAYS.items()] * ROUNDS:
            began = time.perf_counter()
            found = translator.translate(sources, **method, **options)
            seconds[name].append(time.perf_counter() - began)
            runs = zip(*found, strict=True)
            scores[name] = fmean(sacrebleu.corpus_bleu([each.text for each in run], [references]).score for run in runs)
        for name in WAYS:
            print(f"{method} {name}: {median(seconds[name]):.2f} s, BLEU {scores[name]:.2f}")


if __name__ == "__main__":
    main()
