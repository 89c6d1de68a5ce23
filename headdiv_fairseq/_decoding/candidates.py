"""From each row's log-probabilities to each run's next hypotheses."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Shortlist:
    """All that a step needs of a row: its C best tokens other than the end mark, and the end mark."""

    scores: Tensor  # [U, C], in no particular order
    tokens: Tensor  # [U, C]
    end: Tensor  # [U]

    @classmethod
    def of(cls, log_probs: Tensor, count: int, eos: int) -> "Shortlist":
        """Overwrites the end mark's column of log_probs: [U, V]."""
        end = log_probs[:, eos].clone()
        log_probs[:, eos] = -math.inf
        return cls(*top_k(log_probs, min(count, log_probs.size(1))), end)

    @classmethod
    def join(cls, parts: list["Shortlist"]) -> "Shortlist":
        return cls(*(torch.cat([getattr(part, name) for part in parts]) for name in ("scores", "tokens", "end")))

    def __getitem__(self, rows: Tensor) -> "Shortlist":
        return Shortlist(self.scores[rows], self.tokens[rows], self.end[rows])


@dataclass(frozen=True)
class Choice:
    """A step's outcome, all [G, W], best first. A score of -inf marks an unused place."""

    parent: Tensor  # place in the run's beam
    token: Tensor
    score: Tensor
    ended_parent: Tensor
    ended_score: Tensor


def top_k(values: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Exact, unsorted top k of each row of [U, V].

    The k best lie in the k groups with the largest maxima, and maxima are far cheaper than a sort.
    Group g holds columns g, g + groups, g + 2 * groups, and so on.
    """
    rows, size = values.shape
    groups = 32 * round(math.sqrt(size * k) / 32)
    if not values.is_cpu or groups < 4 * k:
        return values.topk(k, sorted=False)
    depth, rest = divmod(size, groups)
    maxima = values[:, : depth * groups].unflatten(1, (depth, groups)).amax(1)  # [U, groups]
    maxima[:, :rest] = torch.maximum(maxima[:, :rest], values[:, depth * groups :])
    best_groups = maxima.topk(k, sorted=False).indices
    columns = (best_groups[:, :, None] + groups * torch.arange(depth + 1)).view(rows, -1)
    members = values.gather(1, columns.clamp_max(size - 1)).masked_fill_(columns >= size, -math.inf)
    best, place = members.topk(k, sorted=False)
    return best, columns.gather(1, place).clamp_max_(size - 1)


def choose_by_beam(shortlist: Shortlist, totals: Tensor) -> Choice:
    """fairseq's rule: the W best continuations go on, and an ending counts if it is in the top W.

    shortlist: one row for each hypothesis; totals: [G, W], the scores so far.
    """
    runs, width = totals.shape
    score, place = (shortlist.scores + totals.view(-1, 1)).view(runs, -1).topk(width)
    overall, origin = torch.cat([shortlist.end.view(runs, width) + totals, score], 1).topk(width)
    return Choice(
        parent=place // shortlist.scores.size(1),
        token=shortlist.tokens.view(runs, -1).gather(1, place),
        score=score,
        ended_parent=origin % width,
        ended_score=overall.masked_fill_(origin >= width, -math.inf),
    )


def epsilon_count(epsilon: float) -> int:
    """No more tokens than this can each have a probability of epsilon."""
    return math.ceil(1 / epsilon)


def sample_epsilon(shortlist: Shortlist, epsilon: float, uniform: Tensor, eos: int) -> tuple[Tensor, Tensor]:
    """Epsilon sampling (Hewitt et al. 2022). uniform: [G]. Returns tokens and log-probabilities, [G, 1]."""
    tokens, order = shortlist.tokens.sort(1)  # an order that rounding cannot change
    tokens = torch.cat([tokens, torch.full_like(tokens[:, :1], eos)], 1)
    scores = torch.cat([shortlist.scores.gather(1, order), shortlist.end[:, None]], 1)
    best = scores.amax(1, keepdim=True)
    allowed = scores >= best.clamp_max(math.log(epsilon))
    mass = ((scores - best).exp() * allowed).cumsum(1)
    place = (mass <= uniform[:, None] * mass[:, -1:]).sum(1, keepdim=True).clamp_max_(scores.size(1) - 1)
    return tokens.gather(1, place), scores.gather(1, place)


def choose_by_sample(token: Tensor, total: Tensor, eos: int) -> Choice:
    """A beam of one that takes the sampled token. token, total: [G, 1]."""
    first, ends = torch.zeros_like(token), token == eos
    return Choice(first, token, total.masked_fill(ends, -math.inf), first, total.masked_fill(~ends, -math.inf))
