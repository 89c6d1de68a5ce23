"""Word-level noise: the paper's control for diversity, and the noise of Edunov et al. 2018."""

import random

from .pieces import UNKNOWN


def control_noise(words: list[str], probability: float, rng: random.Random) -> list[str]:
    """With this probability one word becomes unknown, and with the same probability two words swap."""
    words = list(words)
    if words and rng.random() < probability:
        words[rng.randrange(len(words))] = UNKNOWN
    if len(words) > 1 and rng.random() < probability:
        first, second = rng.sample(range(len(words)), 2)
        words[first], words[second] = words[second], words[first]
    return words


def edunov_noise(words: list[str], filler: str, rng: random.Random) -> list[str]:
    """Delete a tenth of the words, blank a tenth, and move none more than three places."""
    kept = [word for word in words if rng.random() >= 0.1] or words[:1]
    kept = [filler if rng.random() < 0.1 else word for word in kept]
    places = [index + rng.uniform(0, 4) for index in range(len(kept))]
    return [word for _, word in sorted(zip(places, kept, strict=True))]
