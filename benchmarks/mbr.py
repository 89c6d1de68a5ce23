"""Minimum Bayes risk by chrF, beside mbrs with fastchrf, its fastest exact setting. Both get every core.

pip install --no-deps mbrs fastchrf simple-parsing
headdiv translate news.en --model google-t5/t5-small --source-lang en --target-lang de --method epsilon -m 256 \\
    --format jsonl -o samples.jsonl
python benchmarks/mbr.py samples.jsonl
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from unittest.mock import MagicMock

from headdiv_fairseq import select
from headdiv_fairseq._formats.nbest import read_nbest
from headdiv_fairseq._formats.tables import Table

SIZES, ROUNDS = (64, 256), 3


def mbrs_pick() -> Callable[[list[str]], str]:
    # mbrs imports every neural metric, and their libraries conflict with ours.
    for name in ("bertscore", "bleurt", "comet", "cometkiwi", "metricx", "xcomet"):
        sys.modules[f"mbrs.metrics.{name}"] = MagicMock()
    from mbrs.decoders import DecoderMBR
    from mbrs.metrics import MetricChrF

    decoder = DecoderMBR(DecoderMBR.Config(), MetricChrF(MetricChrF.Config(fastchrf=True)))
    return lambda pool: decoder.decode(pool, pool).sentence[0]


def our_pick(pool: list[str]) -> str:
    return select(pool, pick="mbr", metric="chrf")[0].text


def timed(pick: Callable[[list[str]], str], pools: list[list[str]]) -> tuple[float, list[str]]:
    """Milliseconds for each pool."""
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        picks = list(map(pick, pools))
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times) / len(pools), picks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", help=f"{max(SIZES)} for each sentence, in the order that they were drawn")
    samples, rows, their_pick = read_nbest(parser.parse_args().samples).outputs, [], mbrs_pick()
    for size in SIZES:
        pools = [each[:size] for each in samples]
        (ours, our_picks), (theirs, their_picks) = timed(our_pick, pools), timed(their_pick, pools)
        same = sum(one == other for one, other in zip(our_picks, their_picks, strict=True))
        distinct = statistics.fmean(len(set(each)) for each in pools)
        rows.append([size, distinct, ours, theirs, theirs / ours, f"{same} of {len(pools)}"])
    print(Table(["Pool", "Distinct", "Ours, ms", "mbrs, ms", "Times as fast", "Same pick"], rows).markdown())


if __name__ == "__main__":
    main()
