"""What the heads point at while the model translates: Table 1, Figure 2, and how often they disagree."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ..._decoding.algorithm import UNCHANGED, choose_heads
from ..._decoding.decoder import UNFINISHED, Decoder
from ..._decoding.requests import Recording
from ..._errors import require
from ..._language.pieces import UNKNOWN, WORD_START
from ..._loading.model import Model, Side
from ..._translation.engine.attention import by_piece, pointed_pieces, record
from ..._translation.engine.paths import decoder_for
from ..._translation.engine.searcher import Searcher

FIXED_RANKS = (1, 3, 5, 6, 10, 100, 1000)
TOP_RANKS = 100
_WORKING_SHARE = 1 / 3  # of steps sampled, near which the paper's middle K lies on the models that we measured
_WORD_TOKENS = 10
_TOO_FEW = 0.1
_MOSTLY = 0.5
_LEAST_SPREAD = 0.03  # we measured under 0.01 on a collapsed encoder, and over 0.8 on a working one

Word = tuple[str, ...]  # its pieces


def rank_and_nll(log_probs: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """Of the likelier of a word's spellings. log_probs: [T, V]; tokens: [T, H, spellings]. Rank 1 is best."""
    scores = log_probs.gather(1, tokens.flatten(1)).view_as(tokens).amax(-1)  # [T, H]
    return (log_probs[:, None, :] > scores[:, :, None]).sum(-1) + 1, -scores


def analyze_heads(beam_search: Searcher, sources: list[list[str]]) -> dict[str, Any]:
    """sources: each sentence's pieces. The steps are those of the model's own best translation."""
    model = beam_search.model
    words = [_words_by_position(model, pieces) for pieces in sources]
    referred = _translate_words(beam_search, sorted({word for each in words for word in each}))
    ids = [model.source.ids(pieces) for pieces in sources]
    targets = _best(beam_search.decoder, ids)
    tally, has_collapsed = _Tally(model.source), True
    for index, recording in record(model, ids, targets, whole=True):
        pieces = [model.target.vocabulary.symbols[token] for token in targets[index][:-1]]
        numbers = model.target.codec.word_numbers(pieces)
        begins_word = [step == 0 or numbers[step] != numbers[step - 1] for step in range(len(numbers))]
        tally.add(
            recording, torch.tensor([referred[word] for word in words[index]]), torch.tensor([*begins_word, False])
        )
        has_collapsed = has_collapsed and _has_collapsed(recording.encoded)
    result = tally.result(has_heads=model.heads is not None)
    if model.heads and has_collapsed:
        result["warnings"].append(
            "the encoder gives every word of a sentence nearly the same vector, so copying a head changes nothing: "
            "training with --encoder-normalize-before may help"
        )
    return result


def _has_collapsed(encoded: Tensor | None) -> bool:
    """encoded: [S, D]"""
    return encoded is not None and bool((encoded - encoded.mean(0)).norm() <= _LEAST_SPREAD * encoded.norm())


class _Tally:
    def __init__(self, source: Side) -> None:
        self._source = source
        self._parts: dict[str, list[Tensor]] = {}

    def add(self, recording: Recording, referred: Tensor, begins_word: Tensor) -> None:
        """referred: [pieces, spellings], the target word for each source piece; begins_word: [T]."""
        last = recording.weights[-1].transpose(0, 1)  # [T, H, S]
        any_head = torch.zeros(len(last), dtype=torch.long)
        pointed = pointed_pieces(self._source, last)  # [T, H]
        position, log_probs = pointed[begins_word], recording.log_probs[begins_word]
        rank, nll = rank_and_nll(log_probs, referred[position.clamp_max(len(referred) - 1)])
        ranks = [each - 1 for each in FIXED_RANKS if each <= log_probs.size(1)]
        values = {
            "confusing": torch.stack(
                [choose_heads(last, any_head, k) != UNCHANGED for k in range(last.size(1) + 1)], 1
            ),
            "end_weight": by_piece(self._source, recording.weights)[..., -1].permute(2, 0, 1),  # [T, layers, H]
            "end_votes": pointed == len(referred),
            "on_word": position < len(referred),
            "rank": rank,
            "nll": nll,
            "fixed": -log_probs.topk(ranks[-1] + 1).values[:, ranks],
            "random": -log_probs.mean(-1),
        }
        for name, value in values.items():
            self._parts.setdefault(name, []).append(value.clone())

    def result(self, has_heads: bool) -> dict[str, Any]:
        steps = {name: torch.cat(parts) for name, parts in self._parts.items()}
        on_word, nll, rank = steps["on_word"], steps["nll"], steps["rank"][steps["on_word"]]
        end_votes = float(steps["end_votes"].float().mean())
        result: dict[str, Any] = {
            "steps": len(steps["confusing"]),
            "nll": {
                "heads": _mean(nll[on_word]),
                "by_head": [_mean(nll[on_word[:, head], head]) for head in range(nll.size(1))],
                "by_rank": {
                    str(each): _mean(column) for each, column in zip(FIXED_RANKS, steps["fixed"].T, strict=False)
                },
                "random": _mean(steps["random"]),
            },
            "ranks": {
                "counts": torch.bincount(rank, minlength=TOP_RANKS + 1)[1 : TOP_RANKS + 1].tolist(),
                "total": len(rank),
            },
            "end_mark": {"attention": steps["end_weight"].mean(0).tolist(), "votes": end_votes},
            "condition_by_k": None,
            "suggested_k": None,
            "warnings": [],
        }
        if has_heads:
            result |= advise(steps["confusing"].float().mean(0).tolist(), end_votes)
        return result


def advise(shares: list[float], end_votes: float) -> dict[str, Any]:
    """shares: for K = 0 to H, the share of steps at which the condition holds."""
    heads = len(shares) - 1
    suggested = next(k for k, share in enumerate(shares) if share >= _WORKING_SHARE)
    warnings = []
    if shares[heads // 2] < _TOO_FEW:
        warnings.append(
            f"the heads agree too often for the default K = {heads // 2} to do much: "
            f"it samples at {shares[heads // 2]:.0%} of steps, so use K = {suggested} or more"
        )
    if shares[-2] < _TOO_FEW:
        warnings.append(
            f"all heads agree at {1 - shares[-2]:.0%} of steps, so no K will change much: try headdiv compare"
        )
    if end_votes > _MOSTLY:
        warnings.append(f"{end_votes:.0%} of the votes go to the end mark, so copying a head will seldom pick a word")
    return {
        "condition_by_k": {str(k): share for k, share in enumerate(shares)},
        "suggested_k": suggested,
        "warnings": warnings,
    }


def _mean(values: Tensor) -> float | None:
    return float(values.mean()) if values.numel() else None


def _best(decoder: Decoder, sources: list[list[int]]) -> list[list[int]]:
    found = decoder.find(sources)
    require(all(found), UNFINISHED)
    return [runs[0][0].tokens for runs in found]


def _words_by_position(model: Model, pieces: list[str]) -> list[Word]:
    numbers = model.source.codec.word_numbers(pieces)
    grouped: dict[int, Word] = {}
    for piece, number in zip(pieces, numbers, strict=True):
        grouped[number] = (*grouped.get(number, ()), piece)
    return [grouped[number] for number in numbers]


def _translate_words(beam_search: Searcher, words: list[Word]) -> dict[Word, list[int]]:
    """Each word's referred target word, as the first tokens of its two spellings: as written and lower-cased.

    A model pads a lone word into a sentence ("Hund" gives "A dog ."). The referred word is the one
    that owes most to the source: whose first token gains most over a source of one unknown word.
    """
    model = beam_search.model
    sources = [model.source.ids(list(word)) for word in words]
    # A lone word can set a model repeating itself up to the length limit.
    brief = replace(beam_search.options, min_len=1, max_len_a=0, max_len_b=_WORD_TOKENS)
    targets = _best(decoder_for(model, brief), sources)
    unknown = [model.source.ids([UNKNOWN])] * len(words)
    with_word, without = (
        {
            index: each.log_probs[range(len(targets[index])), targets[index]]
            for index, each in record(model, fed, targets, whole=True)
        }
        for fed in (sources, unknown)
    )
    referred = {}
    for index, (word, target) in enumerate(zip(words, targets, strict=True)):
        pieces = [model.target.vocabulary.symbols[token] for token in target[:-1]]
        texts, numbers = model.target.codec.words(pieces)
        if not texts:
            referred[word] = [target[0]] * 2
            continue
        gain = with_word[index] - without[index]
        step = max((numbers.index(number) for number in range(len(texts))), key=lambda step: float(gain[step]))
        lower = model.target.codec.split(texts[numbers[step]].lower())
        usable = lower and lower[0] != WORD_START and model.target.codec.segment
        referred[word] = [target[step], model.target.bare_ids(lower)[0] if usable else target[step]]
    return referred
