"""Decoding options and their limits, shared by fairseq's flags, headdiv's flags and the Python API."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from .._errors import HeaddivError, require

PICKS = ("top", "nth", "diverse", "mbr")
POOL_PICKS = ("diverse", "mbr")
LONG_LINE_RULES = ("refuse", "truncate", "skip")
MAX_M = 1000
MAX_BEAM = 1000
MAX_POOL = 1000
MAX_HYPOTHESES = 10_000  # M x beam
DEFAULT_MAX_TOKENS = 6000

FlagName = Callable[[str], str]


def headdiv_flag(option: str) -> str:
    return f"-{option}" if len(option) == 1 else "--" + option.replace("_", "-")


@dataclass(frozen=True)
class HeadOptions:
    k: int | None = None
    m: int = 5
    head: int | None = None
    pick: str = "top"
    diversity: float = 0.5
    guard: float = 0.0
    seed: int = 1

    def check(self, beam: int, flag: FlagName) -> None:
        """Refuse what is wrong for any model."""
        require(1 <= self.m <= MAX_M, f"{flag('m')} must be from 1 to {MAX_M}, not {self.m}")
        require(1 <= beam <= MAX_BEAM, f"--beam must be from 1 to {MAX_BEAM}, not {beam}")
        require(self.pick in PICKS, f"{flag('pick')} must be one of {', '.join(PICKS)}, not {self.pick}")
        most = MAX_POOL if self.pick in POOL_PICKS else MAX_HYPOTHESES
        require(
            self.m * beam <= most,
            f"{flag('m')} times --beam must be at most {most} with {flag('pick')} {self.pick}, not {self.m * beam}",
        )
        require(
            self.pick != "nth" or beam >= self.m,
            f"{flag('pick')} nth needs a --beam of at least {flag('m')} ({self.m}), not {beam}",
        )
        require(0 <= self.guard <= 1, f"{flag('guard')} must be from 0 to 1, not {self.guard}")
        require(0 <= self.diversity < math.inf, f"{flag('diversity')} must be 0 or more, not {self.diversity}")

    def check_heads(self, heads: int | None, flag: FlagName) -> None:
        """Refuse what is wrong for a model with this many heads."""
        if heads is None:
            raise HeaddivError(
                f"{flag('k')} needs a Transformer with multi-head encoder-decoder attention; "
                f"this model has none, so only {flag('k')} 0 is allowed"
            )
        require(0 <= (self.k or 0) <= heads, f"{flag('k')} must be from 0 to the model's {heads} heads, not {self.k}")
        require(
            0 <= (self.head or 0) < heads,
            f"{flag('head')} must be from 0 to {heads - 1} for the model's {heads} heads, not {self.head}",
        )
