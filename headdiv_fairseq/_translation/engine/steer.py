"""Table 2 and Figure 3: what follows a prefix when one chosen head is copied for one step."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..._decoding.algorithm import UNCHANGED
from ..._decoding.decoder import UNFINISHED
from ..._decoding.draws import Runs
from ..._decoding.requests import Request
from ..._decoding.strategies.base import Strategy
from ..._errors import HeaddivError, require
from ..._language.characters import clean
from ..._language.pieces import END_MARK
from ..._language.words import bare_word
from ..._loading.model import Model
from ..._options.decoding import Decoding, SearchOptions
from ..._options.running import TextOptions
from ..._selection.translation import Doubt
from ..segment import Segment, Stage
from .attention import by_piece, pointed_pieces, record, require_one_checkpoint
from .prefixes import add_candidates, continued, continuing_pipeline, prefix_tokens
from .searcher import Searcher


@dataclass(frozen=True)
class SteeredTranslation:
    """What one head points at, and the whole translation when it is copied for that step."""

    head: int
    source_word: str
    translation: str
    score: float = 0.0  # as a Translation's, but under the unmanipulated model, so that the heads can be compared
    doubts: tuple[Doubt, ...] = ()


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
    require(model.heads, "steering needs a Transformer with multi-head encoder-decoder attention")
    require_one_checkpoint(model)
    search = _EachHead(Searcher(model, Decoding(**options.search(), k=0, m=1), text), word)
    segment = continued(continuing_pipeline(search.searcher, search), search.searcher, sentence, prefix, "steer")
    translations = [
        SteeredTranslation(head, search.words[number], each.text, each.score, each.doubts)
        for (head, number), each in zip(search.pointed.items(), segment.translations, strict=True)
    ]
    return Steering(translations, search.words, search.weights)


@dataclass
class _EachHead(Stage):
    """Gives one sentence a candidate for each head, or with a word, for the head that points at it."""

    searcher: Searcher
    word: str | None

    def prepare(self, segments: list[Segment]) -> None:
        (segment,), searcher, model = segments, self.searcher, self.searcher.model
        source, (_, start, letters), heads = (
            searcher.ids(segment),
            prefix_tokens(searcher, segment.prefix),
            model.heads or 0,
        )
        rules = searcher.rules_for(segment)
        require(len(start) < rules.length_limit(len(source)), "--prefix leaves no room under the length limit")
        words, word_of = model.source.codec.words(segment.pieces)
        self.words, word_of = [*map(segment.as_written, words), END_MARK], [*word_of, len(words)]
        weights = next(record(model, [source], [[*start, model.special_tokens.eos]]))[1].weights[-1, :, -1]  # [H, S]
        by_word = weights.new_zeros(heads, len(self.words)).index_add_(
            1, torch.tensor(word_of), by_piece(model.source, weights)
        )
        self.weights: list[list[float]] = by_word.tolist()
        self.pointed = {
            head: word_of[piece] for head, piece in enumerate(pointed_pieces(model.source, weights).tolist())
        }

        strategy = _OneStep(k=heads, runs=heads, width=searcher.options.beam, step=len(start))
        if self.word is not None:
            wanted = _find_word(self.words, self.word)
            pointing = [head for head, number in self.pointed.items() if number == wanted]
            best = max(pointing or self.pointed, key=lambda head: self.weights[head][wanted])
            # If no head points at the word, the one that comes nearest is made to.
            first, end = (len(model.source.before) + word_of.index(number) for number in (wanted, wanted + 1))
            strategy = replace(strategy, runs=1, head=best, positions=None if pointing else range(first, end))
            self.pointed = {best: wanted}

        ((runs,),) = searcher.decoder.path.find(
            Request([source], [strategy], rules, rescore=True, prefixes=[start])
        ).runs
        require(all(runs), UNFINISHED)
        found = [
            replace(
                each, letters=letters, score=sum(each.plain_scores or ()) / len(each.tokens) ** rules.options.lenpen
            )
            for each, *_ in runs
        ]
        searcher.spell_out([(segment, found)])
        add_candidates(searcher, segment, found)


def _find_word(words: list[str], wanted: str) -> int:
    """`word#2` is the word's second occurrence. Case and attached punctuation are ignored."""
    name, _, count = clean(wanted).rpartition("#")
    name, occurrence = (name, int(count)) if name and count.isdecimal() else (clean(wanted), 1)
    places = [
        index for index, word in enumerate(words[:-1]) if bare_word(word).casefold() == bare_word(name).casefold()
    ]
    if not 1 <= occurrence <= len(places):
        raise HeaddivError(f"--word {wanted} is not among the sentence's words: {' '.join(words[:-1])}")
    return places[occurrence - 1]
