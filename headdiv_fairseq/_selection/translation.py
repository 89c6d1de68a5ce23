"""What a user gets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Translation:
    """One output for one sentence."""

    text: str
    score: float  # log-probability (base e), divided by length ** lenpen; from `select` without a model, its merit
    unplaced: tuple[str, ...] = ()  # protected marks that are in the text, but whose place there is a guess
