"""The tuned search: the beams of all runs over one tree of prefixes."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .algorithm import UNCHANGED
from .candidates import Choice, Shortlist, choose_by_beam, choose_by_sample, epsilon_count, sample_epsilon
from .draws import Runs
from .ensemble import Ensemble
from .prefixes import Prefixes
from .settings import Found, Hypothesis


@dataclass(frozen=True)
class _Beams:
    """The runs that are still searching. Hypothesis g * W + w is place w of run g."""

    runs: Runs
    origin: Tensor  # [G], each run's index in the whole batch
    room: Tensor  # [G], hypotheses that the run has yet to finish
    prefix: Tensor  # [N], index into this step's prefixes
    totals: Tensor  # [N, T], the score after each token, from 0 at the begin mark
    changed: Tensor  # [N, T - 1], steps at which a head was copied


@dataclass(frozen=True)
class _Ended:
    """The n hypotheses that one step finished."""

    origin: Tensor  # [n]
    tokens: Tensor  # [n, T]
    totals: Tensor  # [n, T + 1]
    path: Tensor  # [n, T]
    changed: Tensor  # [n, T]


def search(model: Ensemble, runs: Runs, sentences: int, begin: int, keep: int, rescore: bool) -> Found:
    """Each run's `keep` best hypotheses; with `rescore`, also their scores under the plain model."""
    width, device = model.rules.width, runs.run.device
    prefixes = Prefixes.start(sentences, begin, device)
    beams = _start(runs, width)
    model.history = [] if rescore else None
    ended: list[_Ended] = []
    steps, confusing = 0, torch.zeros((), dtype=torch.long, device=device)
    count = epsilon_count(model.policy.epsilon) if model.policy.epsilon else width
    while len(beams.runs):
        drawn = model.policy.draw(beams.runs, prefixes.step, model.heads).repeat_interleave(width)
        shortlist, chosen = model.score(prefixes, beams.prefix, drawn, count)
        steps += chosen.numel()
        confusing += (chosen != UNCHANGED).sum()
        changed = torch.cat([beams.changed, (chosen != UNCHANGED).any(0)[:, None]], 1)
        choice = _choose(model, shortlist, beams, prefixes.step)
        just_ended, room = _finish(beams, prefixes, choice, changed, model.rules.eos)
        ended.append(just_ended)
        beams, prefixes = _advance(beams, prefixes, choice, changed, room)
    return Found(_collect(model, ended, len(runs), keep, rescore), steps, int(confusing))


def _start(runs: Runs, width: int) -> _Beams:
    device = runs.run.device
    totals = torch.full((len(runs), width), -math.inf, device=device)
    totals[:, 0] = 0  # every place holds the empty prefix, so only one may continue
    return _Beams(
        runs=runs,
        origin=torch.arange(len(runs), device=device),
        room=torch.full_like(runs.run, width),
        prefix=runs.sentence.repeat_interleave(width),
        totals=totals.view(-1, 1),
        changed=torch.zeros(len(runs) * width, 0, dtype=torch.bool, device=device),
    )


def _choose(model: Ensemble, shortlist: Shortlist, beams: _Beams, step: int) -> Choice:
    totals = beams.totals[:, -1].reshape(len(beams.runs), -1)
    if not model.policy.epsilon:
        return choose_by_beam(shortlist, totals)
    token, score = sample_epsilon(shortlist, model.policy.epsilon, beams.runs.uniform(step), model.rules.eos)
    return choose_by_sample(token, totals + score, model.rules.eos)


def _finish(beams: _Beams, prefixes: Prefixes, choice: Choice, changed: Tensor, eos: int) -> tuple[_Ended, Tensor]:
    ends = choice.ended_score > -math.inf
    ends &= ends.cumsum(1) <= beams.room[:, None]
    run, place = ends.nonzero(as_tuple=True)
    hypothesis = run * ends.size(1) + choice.ended_parent[run, place]
    prefix = beams.prefix[hypothesis]
    tokens = prefixes.tokens[prefix].roll(-1, 1)
    tokens[:, -1] = eos
    totals = torch.cat([beams.totals[hypothesis], choice.ended_score[run, place, None]], 1)
    ended = _Ended(beams.origin[run], tokens, totals, prefixes.path[prefix], changed[hypothesis])
    return ended, beams.room - ends.sum(1)


def _advance(
    beams: _Beams, prefixes: Prefixes, choice: Choice, changed: Tensor, room: Tensor
) -> tuple[_Beams, Prefixes]:
    live = ((room > 0) & (choice.score[:, 0] > -math.inf)).nonzero()[:, 0]
    score, parent, token = choice.score[live], choice.parent[live], choice.token[live]
    # An unused place shadows its run's best hypothesis, so that it costs no row of its own.
    unused = ~(score > -math.inf)
    parent, token = torch.where(unused, parent[:, :1], parent), torch.where(unused, token[:, :1], token)
    hypothesis = (live[:, None] * score.size(1) + parent).view(-1)
    prefixes, prefix = prefixes.extend(beams.prefix[hypothesis], token.view(-1))
    totals = torch.cat([beams.totals[hypothesis], score.view(-1, 1)], 1)
    return _Beams(beams.runs[live], beams.origin[live], room[live], prefix, totals, changed[hypothesis]), prefixes


def _collect(model: Ensemble, ended: list[_Ended], runs: int, keep: int, rescore: bool) -> list[list[Hypothesis]]:
    token_scores = [each.totals.diff(dim=1) for each in ended]
    plain = _plain_means(model, ended, token_scores) if rescore else [[None] * len(each.origin) for each in ended]
    found: list[list[Hypothesis]] = [[] for _ in range(runs)]
    for each, scores, plain_means in zip(ended, token_scores, plain, strict=True):
        normalised = each.totals[:, -1] / each.tokens.size(1) ** model.rules.len_penalty
        columns: tuple[Any, ...] = (each.tokens.tolist(), normalised.tolist(), scores.tolist(), plain_means)
        for origin, hypothesis in zip(each.origin.tolist(), map(Hypothesis, *columns), strict=True):
            found[origin].append(hypothesis)
    return [sorted(run, key=lambda hypothesis: -hypothesis.score)[:keep] for run in found]


def _plain_means(model: Ensemble, ended: list[_Ended], token_scores: list[Tensor]) -> list[list[float | None]]:
    """Only the steps that copied a head need the model again: the others were scored plainly."""
    tokens = torch.cat([each.tokens.view(-1) for each in ended])
    nodes = torch.cat([each.path.view(-1) for each in ended])
    changed = torch.cat([each.changed.view(-1) for each in ended])
    scores = torch.cat([each.view(-1) for each in token_scores]) + model.rules.unk_penalty * (tokens == model.rules.unk)
    scores[changed] = model.plain_scores(nodes[changed], tokens[changed])
    parts = scores.split([each.numel() for each in token_scores])
    return [part.view_as(each).mean(1).tolist() for part, each in zip(parts, token_scores, strict=True)]
