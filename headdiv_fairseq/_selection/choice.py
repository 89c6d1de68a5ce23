"""The one chooser: M outputs of high merit that are unlike each other."""

from collections.abc import Iterable

import numpy as np

from .._options.decoding import Choosing
from .ngrams import Matrix
from .pool import Pool, Some
from .recipes import Recipe


def pool_for(source: str, candidates: Iterable[Some], options: Choosing) -> Pool[Some]:
    return Pool(source, candidates, options.metric, by_tokens=options.variety is None)


def choose(pool: Pool[Some], recipe: Recipe) -> list[tuple[Some, float]]:
    """Each with its merit, best first. They are distinct, and so are fewer than M where the candidates run out."""
    merit, faults = np.zeros(len(pool.candidates)), np.zeros(len(pool.candidates))
    for term, weight in recipe.terms.items():
        merit += weight * term(pool)
    for check, weight in recipe.checks.items():
        faults += weight * np.array(check(pool))
    best: dict[str, int] = {}
    for index in np.lexsort((-merit, faults)).tolist():
        best.setdefault(pool.candidates[index].gist if recipe.by_gist else pool.candidates[index].text, index)
    sound, picks = [index for index in best.values() if not faults[index]], []
    if sound:
        likeness = pool.likeness[np.ix_(sound, sound)]
        picks = [
            sound[each] for each in _spread_out(merit[sound], (likeness + likeness.T) / 2, recipe.count, recipe.spread)
        ]
    places = max(0, (recipe.count if recipe.fills_places else 1) - len(picks))
    picks += [index for index in best.values() if faults[index]][:places]
    return [(pool.candidates[index], float(merit[index])) for index in picks]


def in_places(picks: list[Some], options: Choosing) -> list[Some]:
    """Exactly M, by repeating them, or with `at_most` only those that really differ."""
    if not options.at_most:
        return [picks[index % len(picks)] for index in range(options.outputs)]
    first: dict[str, Some] = {}
    return [each for each in picks if first.setdefault(each.gist, each) is each]


def _spread_out(quality: Matrix, overlap: Matrix, count: int, diversity: float) -> list[int]:
    """Up to `count` indices, best first. quality: [n]; overlap: [n, n].

    Maximises mean quality less `diversity` times the mean overlap between the picks: greedily, and
    then by single swaps until none helps. Costs O(n^2).
    """
    picks = [int(quality.argmax())]
    # Each pair enters the mean overlap twice.
    penalty = 2 * diversity / max(count - 1, 1) * overlap

    def gains(others: list[int]) -> Matrix:
        gain = quality - penalty[others].sum(0)
        gain[others] = -np.inf
        return gain

    while len(picks) < min(count, len(quality)):
        picks.append(int(gains(picks).argmax()))
    improved = True
    while improved:
        improved = False
        for place in range(len(picks)):
            gain = gains(picks[:place] + picks[place + 1 :])
            if gain.max() > gain[picks[place]] + 1e-9:
                picks[place], improved = int(gain.argmax()), True
    return sorted(picks, key=lambda pick: -quality[pick])
