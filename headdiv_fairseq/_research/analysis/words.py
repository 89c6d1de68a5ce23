"""Attention between the words of given sentence pairs, against what the user knows about them."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from ..._decoding.requests import Recording
from ..._errors import require
from ..._language.pieces import UNKNOWN
from ..._loading.model import Model, Side
from ..._metrics.alignment import Alignment, ErrorRate, links_from, merge_subwords
from ..._metrics.annotations import Annotations, WordPair
from ..._translation.engine.attention import record

# Step t predicts target token t; step t + 1 has been fed it.
_READINGS = {"before": slice(None, -1), "after": slice(1, None)}
_RANGES = 5


def analyze_words(
    model: Model, sources: list[str], references: list[str], known: Annotations, pre_encoded: bool
) -> dict[str, Any]:
    source_side = [_encode_words(model.source, line, pre_encoded) for line in sources]
    target_side = [_encode_words(model.target, line, pre_encoded) for line in references]
    usable = [index for index in range(len(sources)) if source_side[index][1] and target_side[index][1]]
    for index in usable:
        fits = len(source_side[index][1]) <= model.max_source_pieces
        require(fits, f"line {index + 1} is longer than the model's limit of {model.max_source_pieces} subword tokens")
    tally = _Tally(known)
    source_ids, target_ids = ([side[index][0] for index in usable] for side in (source_side, target_side))
    for place, recording in record(model, source_ids, target_ids, whole=True):
        index = usable[place]
        tally.add(index, _without_prompt(recording, model.source), target_side[index][1], source_side[index][1])
    return tally.result()


def _without_prompt(recording: Recording, source: Side) -> Recording:
    """Only the sentence's own pieces, and one position after them."""
    own, by_layer = (
        slice(len(source.before), recording.weights.size(-1) + 1 - len(source.after)),
        recording.source_weights,
    )
    return replace(
        recording,
        weights=recording.weights[..., own],
        source_weights=None if by_layer is None else by_layer[:, own, own],
    )


def _encode_words(side: Side, line: str, pre_encoded: bool) -> tuple[list[int], list[int]]:
    """Token ids, and each token's word. A word is what spaces separate, whatever the tokeniser makes of it."""
    if pre_encoded:
        return side.ids(line.split()), side.codec.word_numbers(line.split())
    words = [pieces or [UNKNOWN] for pieces in side.codec.encode_words(line.split())]
    return side.ids([piece for word in words for piece in word]), [
        number for number, word in enumerate(words) for _ in word
    ]


class _Tally:
    def __init__(self, known: Annotations) -> None:
        self.known = known
        self.shape = (0, 0)  # layers, heads
        self.rates: dict[tuple[Any, ...], ErrorRate] = defaultdict(ErrorRate)
        self.shares: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.pair_weights: dict[WordPair, list[float]] = {}
        self._pairs_of: dict[int, list[WordPair]] = defaultdict(list)
        for pair in known.pairs:
            self._pairs_of[pair.sentence].append(pair)

    def add(self, index: int, recording: Recording, target_word_of: list[int], source_word_of: list[int]) -> None:
        weights = recording.weights.numpy()[..., :-1]  # the source's end mark is no word
        self.shape = weights.shape[:2]
        by_word = {
            name: merge_subwords(weights[:, :, rows], target_word_of, source_word_of)
            for name, rows in _READINGS.items()
        }
        by_layer = by_word["before"].mean(1)  # [layers, target words, source words]
        if self.known.gold is not None:
            gold = self.known.gold[index]
            for reading, merged in by_word.items():
                self.rates[reading,].add(links_from(merged.mean((0, 1))), gold)
                for layer, heads in enumerate(merged):
                    self.rates[reading, layer].add(links_from(heads.mean(0)), gold)
                    for head, own in enumerate(heads):
                        self.rates[reading, layer, head].add(links_from(own), gold)
            self._add_shares(index, by_layer[-1], gold)
        for pair in self._pairs_of[index]:
            table = by_layer
            if not pair.from_target:
                require(
                    recording.source_weights is not None,
                    "--pairs within the source need an encoder with self-attention",
                )
                table = merge_subwords(
                    np.asarray(recording.source_weights)[:, :-1, :-1], source_word_of, source_word_of
                )
            self.pair_weights[pair] = table[:, pair.word, pair.source_word].tolist()

    def _add_shares(self, index: int, weights: Any, gold: Alignment) -> None:
        for target in {target for _, target in gold.possible}:
            aligned = [source for source, other in gold.possible if other == target]
            groups = {("all", "all")}
            for side, tags in self.known.tags.items():
                groups |= {(side, tags[index][word]) for word in (aligned if side == "source" else [target])}
            for group in groups:
                self.shares[group].append(float(weights[target, aligned].sum()))

    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if self.known.gold is not None:
            result["aer"] = {reading: self._error_rates(reading) for reading in _READINGS}
            result["aer"]["aligners"] = {}
            for name, alignments in self.known.aligners.items():
                rate = ErrorRate()
                for alignment, gold in zip(alignments, self.known.gold, strict=True):
                    rate.add(alignment.possible, gold)
                result["aer"]["aligners"][name] = rate.percent
            result["attention_on_aligned"] = [
                {"side": side, "tag": tag, "words": len(shares), "share": fmean(shares)}
                for (side, tag), shares in sorted(self.shares.items())
            ]
        groups: dict[tuple[str, bool], list[WordPair]] = defaultdict(list)
        for pair in self.known.pairs:
            groups[pair.group, pair.from_target].append(pair)
        if groups:
            result["pairs"] = [self._pair_group(pairs) for pairs in groups.values()]
        return result

    def _error_rates(self, reading: str) -> dict[str, Any]:
        layers, heads = map(range, self.shape)
        return {
            "mean": self.rates[reading,].percent,
            "layers": [self.rates[reading, layer].percent for layer in layers],
            "heads": [[self.rates[reading, layer, head].percent for head in heads] for layer in layers],
        }

    def _pair_group(self, pairs: list[WordPair]) -> dict[str, Any]:
        weights = np.array([self.pair_weights[pair] for pair in pairs])  # [pairs, layers]
        judged: dict[int, list[bool]] = defaultdict(list)
        for pair, weight in zip(pairs, weights[:, -1], strict=True):
            if pair.is_right is not None:
                judged[min(int(weight * _RANGES), _RANGES - 1)].append(pair.is_right)
        return {
            "group": pairs[0].group,
            "attention": "target to source" if pairs[0].from_target else "source to source",
            "by_layer": weights.mean(0).tolist(),
            "each": [
                {"line": pair.sentence + 1, "attention": float(row[-1])}
                for pair, row in zip(pairs, weights, strict=True)
            ],
            "accuracy": [
                {"from": low / _RANGES, "to": (low + 1) / _RANGES, "pairs": len(marks), "accuracy": fmean(marks)}
                for low, marks in sorted(judged.items())
            ],
        }
