"""What a vocabulary's tokens spell, for a search that must know where words end and what has been typed."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence

import torch
from torch import Tensor

from .._language.scripts import UNSPACED
from .._language.words import has_letters

_ENDS_A_WORD = re.compile(rf"\s|[{UNSPACED}]|[^\w'’\ufffd-]+\s*\Z")
_IS_ENDED = re.compile(rf"[\s{UNSPACED}]\Z")
_CLOSES = re.compile(r"\s*[.,;:!?)]+\s*\Z")


class TokenSets:
    """Sets of tokens are [V] tensors that hold 0 for a member and -inf for the rest, to add to scores."""

    def __init__(self, texts: Sequence[str], size: int, eos: int, device: torch.device) -> None:
        """texts: each token with the space that it puts before or after itself; empty if it is no text."""
        self.texts, self.eos, self._size, self._device = [*texts, *[""] * (size - len(texts))], eos, size, device
        self._sorted = sorted((text, token) for token, text in enumerate(texts) if text)
        self._writable = self._set([token for _, token in self._sorted])
        self._everything = self._set([eos, *(token for _, token in self._sorted)])
        self._ending = self._set([eos, *(token for text, token in self._sorted if _ENDS_A_WORD.match(text))])
        self._inner = self._set([token for text, token in self._sorted if not _ENDS_A_WORD.match(text)])
        opening = [(text, token) for text, token in self._sorted if not _CLOSES.match(text)]
        self._opening = self._set([token for _, token in opening])
        self._spaced = self._set([token for text, token in opening if text.startswith(" ")])

    def has_new_word(self, text: str, typed: str) -> bool:
        return has_letters(text[len(typed) :])

    def ending(self, text: str) -> Tensor:
        """The tokens that leave this text's last word as it is."""
        return self._everything if _IS_ENDED.search(text) else self._ending

    def going_on(self, text: str, typed: str) -> Tensor | None:
        """The tokens that may follow text whose next word is not yet whole."""
        if len(text) < len(typed):
            return self._spaced if typed[len(text) :] == " " else self._set(self._matching(typed[len(text) :]))
        if self.has_new_word(text, typed):
            return None if _IS_ENDED.search(text) else self._inner
        return self._opening if text == typed and typed[-1:].isspace() else self._writable

    def _matching(self, rest: str) -> list[int]:
        """Those that spell the start of it, and those that start with it."""
        tokens = []
        for length in range(1, len(rest) + 1):
            after = rest[:length] + ("\U0010ffff" if length == len(rest) else "\0")
            first, end = (bisect_left(self._sorted, (text,)) for text in (rest[:length], after))
            tokens += [token for _, token in self._sorted[first:end]]
        return tokens

    def _set(self, tokens: list[int]) -> Tensor:
        members = torch.full((self._size,), -math.inf, device=self._device)
        members[tokens] = 0
        return members
