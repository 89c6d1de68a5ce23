"""Put marks into news sentences, and measure what --protect keeps and what it costs in BLEU.

Names and numbers that the reference repeats become placeholders and addresses. Every second sentence also gets a
pair of tags around one to three words, and every fourth an emoji. For BLEU the values go back in, and the tags and
emoji come out.
"""

import argparse
import json
import logging
import random
import re
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

import sacrebleu

from headdiv_fairseq import Translator
from headdiv_fairseq._formats.parallel import read_parallel
from headdiv_fairseq._markup.marks import find_marks

NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]+(?: [A-Z][a-z]+)*|\d+)(?=[ ,.]\D|\.$)")
PHRASE = re.compile(r"(?<= )[a-z]{4,}(?: [a-z]{4,}){0,2}(?=[ ,.])")
FOR_NAMES = ["{name}", "{{user}}", "%s", "${x}", "https://example.org/a?b=1", "ann@example.org"]
FOR_NUMBERS = ["%1$d", "{count}"]
TAGS = [("<b>", "</b>"), ("<i>", "</i>"), ('<a href="/x?id=7">', "</a>")]


@dataclass(frozen=True)
class Case:
    plain: str
    marked: str
    reference: str
    values: dict[str, str]  # what each mark stands for

    def filled(self, output: str) -> str:
        for mark, value in self.values.items():
            output = output.replace(mark, value)
        return " ".join(output.split())


def make_case(source: str, reference: str, number: int, rng: random.Random) -> Case | None:
    names = [name for name in NAME.findall(source) if source.count(name) == reference.count(name) == 1][:2]
    if not names or find_marks(source):
        return None
    marked, values = source, {}
    if number % 2 and (phrases := list(PHRASE.finditer(source))):
        (start, end), tags = rng.choice(phrases).span(), rng.choice(TAGS)
        marked, values = source[:start] + source[start:end].join(tags) + source[end:], dict.fromkeys(tags, "")
    for name in names:
        mark = rng.choice([each for each in (FOR_NUMBERS if name.isdecimal() else FOR_NAMES) if each not in values])
        marked, values[mark] = marked.replace(f" {name}", f" {mark}", 1), name
    if number % 4 == 0:
        emoji = rng.choice(["😀", "👍🏽", "🇩🇪"])
        marked, values[emoji] = marked.replace(", ", f", {emoji} ", 1) if ", " in marked else f"{marked} {emoji}", ""
    return Case(source, marked, reference, values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("reference")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--outputs", required=True, help="a JSONL file, for reading where the marks went")
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # the run without --protect is told to pass it
    rng, cases = random.Random(1), []
    pairs = list(zip(*read_parallel([args.source, args.reference]), strict=True))
    for pair in rng.sample(pairs, len(pairs)):
        if len(cases) < args.sentences and (case := make_case(*pair, len(cases), rng)):
            cases.append(case)
    translator = Translator(
        "google-t5/t5-small", source_lang="en", target_lang="de", device="cpu", precision=args.precision
    )

    def bleu(outputs: list[list[str]]) -> float:
        return fmean(
            sacrebleu.corpus_bleu(run, [[case.reference for case in cases]]).score for run in zip(*outputs, strict=True)
        )

    def marks(text: str) -> Counter[tuple[str, bool]]:
        return Counter((mark.text, mark.pair is None) for mark in find_marks(text.replace("<unk>", "")))

    options = {"k": 4, "split_sentences": False}
    plain = translator.translate([case.plain for case in cases], **options)
    print(f"no marks: BLEU {bleu([[each.text for each in own] for own in plain]):.2f}")
    for protect in (False, True):
        translated = translator.translate([case.marked for case in cases], protect=protect, **options)
        found = list(zip(cases, translated, strict=True))
        kept = [(marks(each.text) == marks(case.marked), not each.unplaced) for case, own in found for each in own]
        score = bleu([[case.filled(each.text) for each in own] for case, own in found])
        print(
            f"protect={protect}: BLEU {score:.2f}; of {len(kept)} outputs, {fmean(each[0] for each in kept):.1%} "
            f"have every mark, and {fmean(map(all, kept)):.1%} also have none unplaced"
        )
    with open(args.outputs, "w", encoding="utf-8") as stream:
        for case, own in found:
            outputs = [{"text": each.text, "unplaced": each.unplaced} for each in own]
            print(json.dumps({"source": case.marked, "translations": outputs}, ensure_ascii=False), file=stream)


if __name__ == "__main__":
    main()
