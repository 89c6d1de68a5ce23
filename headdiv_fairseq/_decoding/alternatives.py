"""Several ways to go on from a prefix, each with a different next word.

A small beam spells out next words, from the model's own scores and from the source words that the heads point at.
Each word that is chosen then has a beam search of its own to the sentence's end. All of it is one pass of steps.
"""

import math
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from .._language.words import bare_word
from .candidates import top_k
from .cursors import Cursor
from .rules import Rules
from .token_sets import TokenSets

_SPARE_WORDS = 3  # spelt out beyond M, since some turn out to be the same word
_LONGEST_WORD = 12  # tokens
_FARFETCHED = 8.0  # a word is dropped this far below the best word's log-probability: most such are no words
_SURE = 0.4  # share of a word's attention that names its source word


@dataclass(frozen=True)
class Word:
    key: str  # equal for two spellings of one word
    length: int  # tokens after the forced ones, up to its end
    score: float  # the log-probability of those, and of the word's ending there
    source: int | None


@dataclass(frozen=True)
class Alternative:
    tokens: tuple[int, ...] = ()  # after the forced ones
    scores: tuple[float, ...] = ()  # the log-probability of each
    word: Word | None = None  # the next word, once it is whole
    text: str = ""  # what the tokens spell, until then
    is_pointed: bool = False  # a head proposed it
    pointed_at: int | None = None  # the source word whose head makes its first token the likeliest
    attention: tuple[Tensor, ...] = field(default=(), compare=False)  # [layers, S] for each step, until then
    parent: int = 0  # its row at the step before

    @property
    def total(self) -> float:
        return sum(self.scores)

    @property
    def promise(self) -> float:
        return self.word.score if self.word else self.total


@dataclass(frozen=True)
class Question:
    forced: list[int]
    typed: str  # what the tokens after them must spell first
    word_of: list[int | None]  # for each source position; None for a prompt, a mark or punctuation
    count: int


def word_attention(weights: Tensor) -> Tensor:
    """[layers, T + 1, S] to [T, S], for telling which source tokens each target token translates.

    Low layers look up the token that they have just been fed, and high ones the token that they predict.
    """
    low = len(weights) // 3
    return (2 * weights[:low, 1:].sum(0) + weights[low:, :-1].sum(0)) / (len(weights) + low)


class AlternativesSearch:
    def __init__(self, cursor: Cursor, token_sets: TokenSets, rules: Rules, question: Question) -> None:
        self.cursor, self.token_sets, self.rules, self.question = cursor, token_sets, rules, question
        self._finished: dict[str, list[Alternative]] = {}
        self._is_choosing = True

    def run(self) -> list[tuple[Alternative, float]]:
        """Best first, with scores as a translation has them."""
        live = [Alternative()]
        while live := self._step(live):
            self.cursor.advance([each.parent for each in live], [each.tokens[-1] for each in live])
        best = [max(endings, key=self._score) for endings in self._finished.values()]
        return sorted(((each, self._score(each)) for each in best), key=lambda pair: -pair[1])

    def _score(self, ended: Alternative) -> float:
        length = len(self.question.forced) + len(ended.tokens)
        return float((self.cursor.forced_score + ended.total) / length**self.rules.options.lenpen)

    def _step(self, live: list[Alternative]) -> list[Alternative]:
        if not self._is_choosing:
            return self._beams(self._continue(live, self._restricted(live, self.cursor.log_probs())))
        attention = self.cursor.attention().float().cpu()
        typed = self.question.typed.rstrip()  # the heads are read where the next word may begin
        row = next((row for row, each in enumerate(live) if not each.word and each.text.rstrip() == typed), None)
        focuses = {} if row is None else self._focuses(attention[row])
        log_probs = self.cursor.log_probs(row or 0, list(focuses.values()))
        plain, focused = self._restricted(live, log_probs[: len(live)]), log_probs[len(live) :]
        found = self._continue(live, plain)
        for index, each in enumerate(live):
            if not each.word:
                each = replace(each, parent=index, attention=(*each.attention, attention[index].mean(1)))
                found += self._spell(each, plain[index], focused if index == row else focused[:0], list(focuses))
        return self._beams(self._choose(found))

    def _restricted(self, live: list[Alternative], log_probs: Tensor) -> Tensor:
        fed = [*self.rules.special_tokens.start, *self.question.forced]
        input_ids = torch.tensor([[*fed, *each.tokens] for each in live], device=log_probs.device)
        must_end = len(self.question.forced) + len(live[0].tokens) >= self.rules.length_limit(
            len(self.question.word_of)
        )
        return self.rules.apply(
            input_ids, log_probs, log_probs.new_ones(len(live), dtype=torch.bool) if must_end else None
        )

    def _focuses(self, weights: Tensor) -> dict[int, tuple[int, range]]:
        """For each source word that a head of the last layer points at, one such head. weights: [layers, H, S]."""
        word_of = self.question.word_of
        pointed = (weights[-1] * torch.tensor([word is not None for word in word_of])).argmax(1).tolist()
        heads = {word_of[position]: head for head, position in enumerate(pointed)}
        return {
            word: (head, range(word_of.index(word), len(word_of) - word_of[::-1].index(word)))
            for word, head in heads.items()
            if word is not None
        }

    def _continue(self, live: list[Alternative], log_probs: Tensor) -> list[Alternative]:
        """The best tokens for those whose next word is whole."""
        scores, tokens = (each.tolist() for each in top_k(log_probs, self.rules.options.beam + 1))
        return [
            Alternative((*each.tokens, token), (*each.scores, score), each.word, is_pointed=each.is_pointed, parent=row)
            for row, each in enumerate(live)
            if each.word
            for score, token in zip(scores[row], tokens[row], strict=True)
            if score > -math.inf
        ]

    def _spell(self, start: Alternative, log_probs: Tensor, focused: Tensor, words: list[int]) -> list[Alternative]:
        """End the word here, or go on with it. log_probs: [V]; focused: [words, V], for each pointed one."""
        token_sets, typed, found = self.token_sets, self.question.typed, []
        if len(start.text.rstrip()) >= len(typed.rstrip()):
            found += self._end_word(start, log_probs)
        allowed = token_sets.going_on(start.text, typed)
        if allowed is None or len(start.tokens) >= _LONGEST_WORD:
            return found
        scores = log_probs + allowed
        best = top_k(scores[None], self.question.count + _SPARE_WORDS)[1][0].tolist()
        pointed, word_for = _pointed(scores, focused, words) if len(focused) else ([], {})
        pointed += best[: start.is_pointed]
        tokens = list(dict.fromkeys(best + pointed))
        for token, score in zip(tokens, scores[tokens].tolist(), strict=True):
            if score > -math.inf:
                text = start.text + token_sets.texts[token]
                found.append(
                    replace(
                        start,
                        tokens=(*start.tokens, token),
                        scores=(*start.scores, score),
                        text=text,
                        is_pointed=token in pointed,
                        pointed_at=word_for.get(token, start.pointed_at),
                    )
                )
        return found

    def _end_word(self, start: Alternative, log_probs: Tensor) -> list[Alternative]:
        """Without a new word, only the sentence's end can come."""
        eos, typed = self.token_sets.eos, self.question.typed
        key, source, chance = "", None, float(log_probs[eos])
        options = [(chance, eos)]
        if self.token_sets.has_new_word(start.text, typed):
            scores = log_probs + self.token_sets.ending(start.text)
            key, chance = bare_word(start.text.split()[-1]).casefold(), float(scores.logsumexp(0))
            options = list(
                zip(*(each[0].tolist() for each in top_k(scores[None], self.rules.options.beam + 1)), strict=True)
            )
            source = self._source_word(start)
        word = Word(key, len(start.tokens), start.total + chance, source)
        return [
            Alternative((*start.tokens, token), (*start.scores, score), word, "", start.is_pointed, parent=start.parent)
            for score, token in options
            if score > -math.inf
        ]

    def _source_word(self, spelt: Alternative) -> int | None:
        rest, own = len(spelt.text) - spelt.text.rstrip().rfind(" ") - 1, 0  # the word's characters, and its tokens
        while rest > 0:
            own += 1
            rest -= len(self.token_sets.texts[spelt.tokens[-own]])
        weights = word_attention(torch.stack(spelt.attention, 1))[-own:].sum(0).tolist()
        shares: dict[int, float] = {}
        for word, weight in zip(self.question.word_of, weights, strict=True):
            if word is not None:
                shares[word] = shares.get(word, 0.0) + weight
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best is not None and shares[best] > _SURE * sum(shares.values()) else spelt.pointed_at

    def _choose(self, found: list[Alternative]) -> list[Alternative]:
        """Keep the likeliest words and the pointed ones, and settle on M once they are all whole."""
        count = self.question.count
        found = sorted(
            [*found, *(each for ended in self._finished.values() for each in ended)], key=lambda each: -each.promise
        )
        leaders: dict[object, Alternative] = {}
        for each in found:
            leaders.setdefault(each.word.key if each.word else each.tokens, each)
        floor = next((each.promise for each in found if each.word), -math.inf) - _FARFETCHED
        kept = [
            each
            for rank, each in enumerate(leaders.values())
            if (rank < count + _SPARE_WORDS or each.is_pointed) and each.promise > floor
        ]
        whole = [each for each in kept if each.word]
        if len(whole) >= count:  # a word only loses probability as it grows
            kept = [each for each in kept if each.word or each.is_pointed or each.promise > whole[count - 1].promise]
        if len(kept) == len(whole):
            self._is_choosing, kept = False, _varied(whole, count)
        words, self._finished = {each.word for each in kept}, {}
        return [each for each in kept if not each.word] + [each for each in found if each.word and each.word in words]

    def _beams(self, found: list[Alternative]) -> list[Alternative]:
        """fairseq's rule, for each word: an ending counts if it is among the W best, and W endings are enough."""
        width, eos = self.rules.options.beam, self.token_sets.eos
        live = [each for each in found if not each.word]
        by_word: dict[str, list[Alternative]] = {}
        for each in sorted(found, key=lambda each: -each.total):
            if each.word:
                by_word.setdefault(each.word.key, []).append(each)
        for key, own in by_word.items():
            if endings := [each for each in own[:width] if each.tokens[-1] == eos]:
                self._finished.setdefault(key, []).extend(endings)
            if len(self._finished.get(key, ())) < width:
                live += [each for each in own if each.tokens[-1] != eos][:width]
        return live


def _pointed(scores: Tensor, focused: Tensor, words: list[int]) -> tuple[list[int], dict[int, int]]:
    """The likely token that gains most from each word's head, and the word for each token that a head puts first.

    scores: [V]; focused: [words, V].
    """
    (likely,) = (scores >= scores.max() - _FARFETCHED).nonzero(as_tuple=True)
    gaining = likely[(2 * focused[:, likely] - scores[likely]).argmax(1)].tolist()
    chances, first = focused[:, likely].max(1)
    by_chance = sorted(zip(chances.tolist(), likely[first].tolist(), words, strict=True))
    return gaining, {token: word for _, token, word in by_chance}


def _varied(ranked: list[Alternative], count: int) -> list[Alternative]:
    """Half are the likeliest words. The rest start on other source words where any do, and so change the order."""
    chosen = ranked[: (count + 1) // 2]
    for each in ranked[len(chosen) :]:
        assert each.word is not None
        is_new = each.word.source not in {None, *(other.word.source for other in chosen if other.word)}
        if is_new and len(chosen) < count:
            chosen.append(each)
    return [*chosen, *(each for each in ranked if each not in chosen)][:count]
