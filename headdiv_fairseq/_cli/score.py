"""Measure the quality (rfb) and diversity (pwb) of several outputs a sentence."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from .._errors import require
from .._io.lines import display_name, read_parallel
from .._io.nbest import read_nbest
from . import arguments

EXAMPLES = (
    "headdiv score output.jsonl --ref reference.en",
    "headdiv score generate.log --ref ref.0 --ref ref.1 --baseline beam.log --format json",
    "headdiv score five-lines-each.txt -m 5",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "hyp", metavar="HYP", help="headdiv's JSONL, a fairseq log, M lines a sentence, or - for standard input"
    )
    parser.add_argument("--ref", action="append", default=[], help="one reference a line; may be repeated")
    parser.add_argument("--baseline", metavar="HYP", help="beam search's M best, for DEQ and a paired test")
    parser.add_argument("--source", metavar="FILE", help="for pwb by length, if HYP does not hold the sources")
    parser.add_argument(
        "-m", type=arguments.positive, help="lines a sentence in a plain HYP, if no other file shows it"
    )
    arguments.add_bleu(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    arguments.add_encoding(parser)


def run(args: Namespace) -> None:
    from .._metrics.measures import score, warn_about_text

    paths = args.ref + ([args.source] if args.source else [])
    files = read_parallel(paths, args.encoding)
    require(not files or files[0], f"{display_name(paths[0]) if paths else ''} is empty")
    references = files[: len(args.ref)]
    nbest = read_nbest(args.hyp, len(files[0]) if files else None, args.m, args.encoding)
    if args.source:
        nbest = replace(nbest, sources=files[-1])
    baseline = read_nbest(args.baseline, len(nbest.outputs), None, args.encoding) if args.baseline else None
    for path, system in ((args.hyp, nbest), (args.baseline, baseline)):
        if system is not None:
            warn_about_text(display_name(path), [text for each in system.outputs for text in each], args.tokenize)
    for path, texts in zip(args.ref, references, strict=True):
        warn_about_text(display_name(path), texts, args.tokenize)
    scores = score(nbest, references, baseline, args.tokenize, args.ignore_case)
    if args.format == "json":
        print(json.dumps(scores, indent=2))
    else:
        print("\n".join(f"{name:<22}{value}" for name, value in _rows(scores)))


def _rows(scores: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "sentences", f"{scores['sentences']}, with {scores['m']} outputs each"
    for name, (low, high) in scores["intervals"].items():
        row = f"{scores[name]:.2f}  (95% interval {low:.2f} to {high:.2f})"
        if name in scores.get("p_values", {}):
            row += f"  baseline {scores['baseline'][name]:.2f}, p = {scores['p_values'][name]:.3f}"
        yield name, row
    if "deq" in scores:
        rose = scores["deq"] is not None and scores["rfb"] > scores["baseline"]["rfb"]
        figure = "undefined" if scores["deq"] is None else f"{scores['deq']:.2f}"
        yield "DEQ", figure + ("  (misleading here: rfb rose)" if rose else "")
    for label, value, form in (
        ("chrF", scores["chrf"], ".2f"),
        ("oracle BLEU", scores["oracle_bleu"], ".2f"),
        ("length ratio", scores["length_ratio"], ".3f"),
        ("references covered", scores["reference_coverage"], ".2f"),
        *((f"distinct-{order}", share, ".1%") for order, share in scores["distinct"].items()),
        ("duplicate outputs", scores["duplicates"], ".1%"),
        ("word-order change", scores["word_order_change"], ".1%"),
    ):
        if value is not None:
            yield label, format(value, form)
    for bucket in scores["pwb_by_source_length"] or ():
        yield f"pwb, length {bucket['from']}-{bucket['to']}", f"{bucket['pwb']:.2f}  (n = {bucket['sentences']})"
    yield "signature", scores["signature"]
