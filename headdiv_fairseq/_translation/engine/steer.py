"""Table 2 and Figure 3: what follows a prefix when one chosen head is copied for one step."""

import string
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..._decoding.algorithm import UNCHANGED
from ..._decoding.decoder import UNFINISHED
from ..._decoding.draws import Runs
from ..._decoding.requests import Hypothesis, Request
from ..._decoding.rules import Rules
from ..._decoding.strategies.base import Strategy
from ..._errors import HeaddivError, require
from ..._formats.lines import Line
from ..._language.characters import clean
from ..._language.pieces import END_MARK
from ..._loading.model import Model
from ..._options.decoding import SearchOptions
from ..._options.running import TextOptions
from .attention import by_piece, pointed_pieces, record, require_one_checkpoint
from .encoding import SourceEncoder
from .letters import Letters, typed_letters
from .paths import path_for

_PUNCTUATION = string.punctuation + "„“”‚‘’«»，。！？、"


@dataclass(frozen=True)
class SteeredTranslation:
    """What one head points at, and the whole translation when it is copied for that step."""

    head: int
    source_word: str
    translation: str
    score: float = 0.0  # as a Translation's, but under the unmanipulated model, so that the heads can be compared


@dataclass(frozen=True)
class Steering:
    translations: list[SteeredTranslation]
    words: list[str]  # of the source, with the end mark
    weights: list[list[float]]  # [H, words]


@dataclass(frozen=True, kw_only=True)
class _OneStep(Strategy):
    """Run h copies head h, or the fixed head, at one step and nowhere else."""

    step: int
    head: int | None = None
    positions: range | None = None

    def draw(self, runs: Runs, step: int | Tensor, heads: int) -> Tensor:
        if step != self.step:
            return torch.full_like(runs.run, UNCHANGED)
        return runs.run if self.head is None else torch.full_like(runs.run, self.head)

    def focus(self, step: int) -> range | None:
        return self.positions if step == self.step else None


def steer(
    model: Model, sentence: str, prefix: str, word: str | None, options: SearchOptions, text: TextOptions
) -> Steering:
    heads = model.heads or 0
    require(heads, "steering needs a Transformer with multi-head encoder-decoder attention")
    require_one_checkpoint(model)
    pieces = one_sentence(SourceEncoder(model, text.pre_encoded, "skip"), clean(sentence), "steer")
    source, codec = model.source.ids(pieces), model.target.codec
    start = model.target.ids(clean(prefix).split() if text.pre_encoded else codec.encode(clean(prefix)))
    letters = Letters(model, path_for(model)) if model.folder.is_hub and not text.pre_encoded else None
    typed = typed_letters(model, letters, prefix, start)
    words, word_of = model.source.codec.words(pieces)
    words, word_of = [*words, END_MARK], [*word_of, len(words)]
    weights = next(record(model, [source], [start]))[1].weights[-1, :, -1]  # [H, S]
    by_word = weights.new_zeros(heads, len(words)).index_add_(1, torch.tensor(word_of), by_piece(model.source, weights))
    pointed = {head: word_of[piece] for head, piece in enumerate(pointed_pieces(model.source, weights).tolist())}

    strategy = _OneStep(k=heads, runs=heads, width=options.beam, step=len(start) - 1)
    if word is not None:
        wanted = _find_word(words, word)
        pointing = [head for head in pointed if pointed[head] == wanted]
        best = max(pointing or pointed, key=lambda head: float(by_word[head, wanted]))
        # If no head points at the word, the one that comes nearest is made to.
        first, end = (len(model.source.before) + word_of.index(number) for number in (wanted, wanted + 1))
        strategy = replace(strategy, runs=1, head=best, positions=None if pointing else range(first, end))
        pointed = {best: wanted}

    rules = Rules(model.special_tokens, options)
    require(strategy.step < rules.length_limit(len(source)), "--prefix leaves no room under the length limit")
    ((runs,),) = path_for(model).find(Request([source], [strategy], rules, rescore=True, prefixes=[start[:-1]])).runs
    require(all(runs), UNFINISHED)
    speller, best_of_runs = model.speller(text.detokenizes), [replace(run[0], letters=typed) for run in runs]
    if letters:
        letters.restore([(clean(sentence), source, best_of_runs)])

    def score(found: Hypothesis) -> float:
        return float(sum(found.plain_scores or ()) / len(found.tokens) ** options.lenpen)

    translations = [
        SteeredTranslation(head, words[number], speller.text(each.tokens, each.letters), score(each))
        for (head, number), each in zip(pointed.items(), best_of_runs, strict=True)
    ]
    return Steering(translations, words, by_word.tolist())


def one_sentence(encoder: SourceEncoder, text: str, purpose: str) -> list[str]:
    """Its pieces. The encoder must skip long lines, since its own refusal names flags that only translate has."""
    (source,), limit = encoder.encode([Line(1, text)]), encoder.model.max_source_pieces
    require(not source.status, f"the sentence is longer than the model's limit of {limit} subword tokens")
    require(source.pieces, f"the sentence to {purpose} is empty")
    return source.pieces


def _find_word(words: list[str], wanted: str) -> int:
    """`word#2` is the word's second occurrence. Case and attached punctuation are ignored."""

    def bare(word: str) -> str:
        return (word.strip(_PUNCTUATION) or word).casefold()

    name, _, count = clean(wanted).rpartition("#")
    name, occurrence = (name, int(count)) if name and count.isdecimal() else (clean(wanted), 1)
    places = [index for index, word in enumerate(words[:-1]) if bare(word) == bare(name)]
    if not 1 <= occurrence <= len(places):
        raise HeaddivError(f"--word {wanted} is not among the sentence's words: {' '.join(words[:-1])}")
    return places[occurrence - 1]
