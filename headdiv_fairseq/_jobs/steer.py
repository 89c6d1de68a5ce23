"""Table 2 and Figure 3: what follows a prefix when one chosen head is copied for one step."""

import string
from dataclasses import dataclass

import torch
from torch import Tensor

from .._decoding.algorithm import UNCHANGED
from .._decoding.draws import Runs
from .._decoding.settings import Policy
from .._errors import HeaddivError, require
from .._io.lines import Line, clean
from .._loading.checkpoints.model import Model
from .._options.methods import Decoding
from .._plugin.recording import record
from .._plugin.runs import Request, Resources
from .._words.subwords import END_MARK
from .pipeline import TextOptions
from .searches import build_generator
from .sources import SourceEncoder

_PUNCTUATION = string.punctuation + "„“”‚‘’«»，。！？、"


@dataclass(frozen=True)
class SteeredTranslation:
    """What one head points at, and the whole translation when it is copied for that step."""

    head: int
    source_word: str
    translation: str


@dataclass(frozen=True)
class Steering:
    translations: list[SteeredTranslation]
    words: list[str]  # of the source, with the end mark
    weights: list[list[float]]  # [H, words]


@dataclass(frozen=True)
class _OneStep(Policy):
    """Run h copies head h, or the fixed head, at one step and nowhere else."""

    step: int = 0
    positions: range | None = None

    def draw(self, runs: Runs, step: int | Tensor, heads: int) -> Tensor:
        if step != self.step:
            return torch.full_like(runs.run, UNCHANGED)
        return runs.run if self.head is None else super().draw(runs, step, heads)

    def focus(self, step: int) -> range | None:
        return self.positions if step == self.step else None


def steer(model: Model, sentence: str, prefix: str, word: str | None, options: Decoding, text: TextOptions) -> Steering:
    heads = model.heads or 0
    require(heads, "steering needs a Transformer with multi-head encoder-decoder attention")
    pieces = SourceEncoder(model, text.pre_encoded).encode([Line(1, clean(sentence))])[0].pieces
    require(pieces, "the sentence to steer is empty")
    source, codec = model.source.ids(pieces), model.target.codec
    start = model.target.ids(clean(prefix).split() if text.pre_encoded else codec.encode(clean(prefix)))
    require(model.target.dictionary.unk() not in start, "--prefix has text that the model cannot write")
    words, word_of = model.source.codec.words(pieces)
    words, word_of = [*words, END_MARK], [*word_of, len(words)]
    weights = next(record(model, [source], [start]))[1].weights[-1, :, -1]  # [H, S]
    by_word = weights.new_zeros(heads, len(words)).index_add_(1, torch.tensor(word_of), weights)
    pointed = {head: word_of[position] for head, position in enumerate(weights.argmax(-1).tolist())}

    policy = _OneStep(k=heads, runs=heads, step=len(start) - 1)
    if word is not None:
        wanted = _find_word(words, word)
        pointing = [head for head in pointed if pointed[head] == wanted]
        best = max(pointing or pointed, key=lambda head: float(by_word[head, wanted]))
        # If no head points at the word, the one that comes nearest is made to.
        positions = None if pointing else range(word_of.index(wanted), word_of.index(wanted + 1))
        policy, pointed = _OneStep(k=heads, head=best, step=policy.step, positions=positions), {best: wanted}

    generator = build_generator(model, options, policy, Resources(general=True), beam=options.beam)
    require(policy.step < generator.rules.length_limit(len(source)), "--prefix leaves no room under the length limit")
    forced = torch.tensor([start[:-1]], device=model.device) if policy.step else None
    (runs,) = generator.find(Request([source], prefix_tokens=forced))
    translations = []
    for (head, number), run in zip(pointed.items(), runs, strict=True):
        merged = codec.merge(model.target.pieces(run[0].tokens))
        translations.append(SteeredTranslation(head, words[number], text.finish(codec, merged)))
    return Steering(translations, words, by_word.tolist())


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
