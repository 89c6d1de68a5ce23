"""The latency of Translator.suggest beside CTranslate2's return_alternatives, on t5-small and one thread.

Both get the same prefixes, the first words of each reference, and take turns. The times are CPU times.
"""

import argparse
import logging
import tempfile
import time
from collections import defaultdict
from statistics import fmean, median

import ctranslate2
import torch
import transformers

from headdiv_fairseq import HeaddivError, Translator
from headdiv_fairseq._formats.parallel import read_parallel

MODEL, PROMPT, M = "google-t5/t5-small", "translate English to German: ", 5


def compare(folder: str, precision: str, pairs: list[tuple[str, str]]) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    ours = Translator(MODEL, source_lang="en", target_lang="de", device="cpu", precision=precision, threads=1)
    theirs = ctranslate2.Translator(folder, compute_type={"fp32": "float32"}.get(precision, precision), intra_threads=1)

    def alternatives(source: str, prefix: str) -> list[str]:
        (found,) = theirs.translate_batch(
            [[*tokenizer.tokenize(PROMPT + source), "</s>"]],
            target_prefix=[tokenizer.tokenize(prefix.strip())],
            num_hypotheses=M,
            return_alternatives=True,
            beam_size=1,
            max_decoding_length=200,
        )
        return [tokenizer.convert_tokens_to_string(each) for each in found.hypotheses]

    engines = {
        "headdiv": lambda source, prefix: [each.text for each in ours.suggest(source, prefix, m=M)],
        "CTranslate2": alternatives,
    }
    times, words = defaultdict(list), defaultdict(list)
    for engine in engines.values():
        engine("Warm up.", "")
    for source, reference in pairs:
        for call, share in enumerate((0, 0.25, 0.5)):
            start = reference.split()[: int(share * len(reference.split()))]
            for name, engine in engines.items():
                began = time.process_time()
                try:
                    texts = engine(source, "".join(word + " " for word in start))
                except HeaddivError:  # the reference has a character that the model lacks
                    break
                times["later calls" if call else "first call", name].append(1000 * (time.process_time() - began))
                words[name].append(len({"".join(text.split()[len(start) :][:1]).strip(",.") for text in texts}))
    for (calls, name), each in sorted(times.items()):
        print(f"{precision} {calls:<11} {name:<11} median {median(each):4.0f} ms, mean {fmean(each):4.0f} ms")
    for name, each in words.items():
        print(f"{precision} {name}: {fmean(each):.2f} different next words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("reference")
    parser.add_argument("--sentences", type=int, default=40)
    parser.add_argument("--precisions", nargs="+", default=["fp32", "int8"], choices=["fp32", "int8"])
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    pairs = list(zip(*read_parallel([args.source, args.reference]), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(MODEL).convert(folder, force=True)
        for precision in args.precisions:
            compare(folder, precision, pairs[:: max(1, len(pairs) // args.sentences)][: args.sentences])


if __name__ == "__main__":
    main()
