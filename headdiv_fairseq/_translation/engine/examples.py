"""Run the decoder over a memory's pairs, so that they can guide a search."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..._decoding.alternatives import word_attention
from ..._decoding.engine import Engine
from ..._decoding.guidance import NO_TOKEN, Store
from ..._decoding.requests import SearchPath
from ..._decoding.rules import Rules
from ..._loading.model import Model
from ..._memory.index import stems_of
from ..._selection.pool import Example
from ..segment import Segment
from ..splitting import LONGEST_SENTENCE

logger = logging.getLogger("headdiv_fairseq")

_MOST_EXAMPLES = 4
_MOST_KEYS = 256  # of one sentence
_KEPT_PAIRS = 1000
_MOST_ELSEWHERE = 0.6  # of a token's attention, on the words of its source that the new sentence lacks
_QUOTES = set("\"'‚‘’„“”«»‹›")


@dataclass
class _Replayed:
    source: list[int]
    target: list[int]  # with the end mark
    stems: list[set[str]]  # of the word at each source position; none for a prompt or punctuation
    keys: Tensor = torch.empty(0)  # [T, D]
    attention: Tensor = torch.empty(0)  # [T - 1, S]


class Stores:
    def __init__(self, model: Model, path: SearchPath, rules: Rules) -> None:
        self._model, self._path, self._rules, self._warned = model, path, rules, False
        self._piece = model.speller().piece
        self._kept: dict[tuple[str, str], _Replayed] = {}

    def of(self, segments: Sequence[Segment]) -> list[Store | None] | None:
        """None if no sentence has one."""
        pairs = dict(self._kept)
        chosen = [self._chosen(each.examples, pairs) for each in segments]
        if not any(chosen):
            return None
        if not isinstance(path := self._path, Engine):
            if not self._warned:
                logger.warning("the memory's near matches cannot steer the general path, so only exact ones are used")
            self._warned = True
            return None
        source = self._model.source
        space = path.space(self._rules, source.before, source.after, len(source.vocabulary))
        new = [pair for texts, pair in pairs.items() if texts not in self._kept]
        replayed = path.states([pair.source for pair in new], [pair.target for pair in new], self._rules)
        for pair, (states, weights) in zip(new, replayed, strict=True):
            pair.keys, pair.attention = space.keys(states), word_attention(weights)
        self._kept = dict(list(pairs.items())[-_KEPT_PAIRS:])
        stores: list[Store | None] = []
        for segment, own in zip(segments, chosen, strict=True):
            stems = set(stems_of(segment.text))
            values = torch.tensor([value for example, pair in own for value in self._values(example, pair, stems)])
            stores.append(Store(space, torch.cat([pair.keys for _, pair in own]), values) if own else None)
        return stores

    def _chosen(
        self, examples: Sequence[Example], pairs: dict[tuple[str, str], _Replayed]
    ) -> list[tuple[Example, _Replayed]]:
        """Those that fit. It adds them to `pairs`."""
        chosen, room = [], min(_MOST_KEYS, self._model.special_tokens.max_len)
        for each in examples[:_MOST_EXAMPLES]:
            pair = pairs.get((each.source, each.target)) or self._encoded(each)
            if pair and len(pair.target) <= room:
                chosen.append((each, pairs.setdefault((each.source, each.target), pair)))
                room -= len(pair.target)
        return chosen

    def _encoded(self, example: Example) -> _Replayed | None:
        model, side = self._model, self._model.source
        pieces, target = side.codec.encode(example.source), self._target_ids(example.target)
        if not (target and 0 < len(pieces) <= min(model.max_source_pieces, LONGEST_SENTENCE)):
            return None
        words, numbers = side.codec.words(pieces)
        stems = [*(set(stems_of(words[number])) for number in numbers), set()]
        by_position = [stems[at] for at in side.columns(len(pieces))]
        return _Replayed(side.ids(pieces), [*target, model.special_tokens.eos], by_position)

    def _values(self, example: Example, pair: _Replayed, stems: set[str]) -> list[int]:
        """Only the tokens that translate what the sentence has too. None ends it, since it may say more."""
        is_word = torch.tensor([bool(own) for own in pair.stems])
        is_elsewhere = torch.tensor([not own <= stems for own in pair.stems])
        elsewhere = pair.attention[:, is_elsewhere].sum(1) > _MOST_ELSEWHERE * pair.attention[:, is_word].sum(1)
        left_out = {len(pair.target) - 1, *elsewhere.nonzero()[:, 0].tolist()}
        for start, end in example.foreign:
            before, through = (self._target_ids(example.target[:edge].rstrip()) for edge in (start, end))
            first = next((at for at, token in enumerate(before) if pair.target[at : at + 1] != [token]), len(before))
            left_out.update(range(first, max(len(through), first + 1)))
        if (unk := self._model.special_tokens.unk) in pair.target:  # it may be one of two quotes, which must match
            pieces = map(self._piece, pair.target)
            left_out.update(at for at, piece in enumerate(pieces) if pair.target[at] == unk or _QUOTES & set(piece))
        return [NO_TOKEN if at in left_out else token for at, token in enumerate(pair.target)]

    def _target_ids(self, text: str) -> list[int]:
        side = self._model.target
        return side.bare_ids(side.codec.encode(text)) if text else []
