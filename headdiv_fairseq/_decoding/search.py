"""The tuned search: the runs of any number of strategies over one tree of prefixes.

A step waits for a GPU twice at most: for the heads' votes, and for each row's best tokens.
"""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from .algorithm import UNCHANGED, choose_heads, confine
from .beams import Beams
from .candidates import TopTokens
from .ensemble import Ensemble, Rows
from .prefixes import Prefixes
from .requests import Hypothesis, Run
from .step import LastAttention
from .strategies.base import Turn
from .transfer import fetch, send


def search(model: Ensemble, everyone: list[Beams], rescore: bool) -> tuple[list[list[Run]], int, int]:
    """Each strategy's runs, the steps of head sampling, and how many of those were confusing.

    The strategies must have one temperature, and those that copy heads one guard.
    """
    rules, strategies = model.rules, [beams.strategy for beams in everyone]
    is_manipulated = any(each.k or each.alters_scores for each in strategies)
    model.history = [] if rescore and (is_manipulated or rules.added or rules.options.unkpen) else None
    prefixes, eos = model.start(), rules.special_tokens.eos
    step, steps, confusing = 0, 0, 0
    while live := [beams for beams in everyone if len(beams.runs)]:
        attended = model.attend(prefixes)
        chosen = _chosen_heads(model, live, attended, step)
        if (positions := live[0].strategy.focus(step)) is not None:
            attended = [replace(last, weights=confine(last.weights, positions)) for last in attended]
        onward = []
        for beams, heads, top_tokens in zip(
            live, chosen, _top_tokens(model, prefixes, attended, live, chosen, step), strict=True
        ):
            is_changed = heads != UNCHANGED
            if beams.strategy.k:
                steps, confusing = steps + heads.numel(), confusing + int(is_changed.sum())
            totals = beams.totals[:, -1].reshape(len(beams.runs), -1)
            choice = beams.strategy.choose(top_tokens, totals, Turn(beams.runs, step, eos, beams.notes))
            onward.append(beams.advance(choice, is_changed.any(0), prefixes, eos))
        prefixes, index = prefixes.extend(*(torch.cat(column) for column in zip(*onward, strict=True)))
        for beams, prefix in zip(live, index.split([len(token) for _, token in onward]), strict=True):
            beams.prefix = prefix
        step += 1
    return _collect(model, everyone, rescore), steps, confusing


def _chosen_heads(model: Ensemble, live: list[Beams], attended: list[LastAttention], step: int) -> list[Tensor]:
    """For each strategy, [members, N]."""

    def choose(beams: Beams) -> Tensor:
        strategy = beams.strategy
        drawn = strategy.draw(beams.runs, step, model.heads).repeat_interleave(strategy.width)
        drawn, prefix = send(drawn, model.device), send(beams.prefix, model.device)
        return torch.stack([choose_heads(last.weights, drawn, strategy.k, prefix) for last in attended])

    chosen = iter(fetch([choose(beams) for beams in live if beams.strategy.k]))
    return [
        next(chosen) if beams.strategy.k else torch.full((len(attended), len(beams.prefix)), UNCHANGED)
        for beams in live
    ]


def _top_tokens(
    model: Ensemble,
    prefixes: Prefixes,
    attended: list[LastAttention],
    live: list[Beams],
    chosen: list[Tensor],
    step: int,
) -> list[TopTokens]:
    """For each strategy, one row a hypothesis. Only a chunk of rows has all its log-probabilities at a time."""
    rows, row = Rows.distinct(torch.cat([beams.prefix for beams in live]), torch.cat(chosen, 1), model.heads)
    if model.shortlist:
        listed = model.shortlisted(prefixes, attended, rows, int(max(beams.strategy.wanted for beams in live)))
        return [
            beams.strategy.among(listed[own], Turn(beams.runs, step, model.rules.special_tokens.eos, beams.notes))
            for beams, own in zip(live, row.split([len(beams.prefix) for beams in live]), strict=True)
        ]
    starts = torch.arange(0, len(rows.prefix) + model.chunk_rows, model.chunk_rows)
    ordered = [each.sort() for each in row.split([len(beams.prefix) for beams in live])]
    bounds = [list(pairwise(torch.searchsorted(each.values, starts).tolist())) for each in ordered]
    parts: list[list[TopTokens]] = [[] for _ in live]
    share = max(beams.strategy.guard for beams in live)
    for chunk, log_probs in enumerate(model.scores(prefixes, attended, rows, live[0].strategy.temperature, share)):
        for beams, (own_rows, order), spans, found in zip(live, ordered, bounds, parts, strict=True):
            first, end = spans[chunk]
            if first < end:
                runs, rules = beams.runs[order[first:end] // beams.strategy.width], model.rules
                turn = Turn(runs, step, rules.special_tokens.eos, beams.notes, not rules.added)
                own = send(own_rows[first:end] - chunk * model.chunk_rows, model.device)
                found.append(beams.strategy.narrow(log_probs, own, turn))
    joined = TopTokens.on_host(list(map(TopTokens.join, parts)))
    return [found[each.indices.argsort()] for found, each in zip(joined, ordered, strict=True)]


def _collect(model: Ensemble, everyone: list[Beams], rescore: bool) -> list[list[Run]]:
    needs_model = model.history is not None and any(beams.ended for beams in everyone)
    plain = iter(_plain_scores(model, everyone) if needs_model else ())
    found = []
    for beams in everyone:
        runs: list[Run] = [[] for _ in range(beams.started)]
        for ended in beams.ended:
            scores = ended.totals[:, -1] / ended.tokens.size(1) ** model.rules.options.lenpen
            columns = [each.tolist() for each in (ended.tokens, scores, ended.totals.diff(dim=1))]
            if rescore:
                columns.append(next(plain).tolist() if needs_model else columns[-1])
            hypotheses = map(Hypothesis, *columns)
            for origin, hypothesis in zip(ended.origin.tolist(), hypotheses, strict=True):
                runs[origin].append(hypothesis)
        found.append([sorted(run, key=lambda each: -each.score)[: beams.strategy.keep] for run in runs])
    return found


def _plain_scores(model: Ensemble, everyone: list[Beams]) -> list[Tensor]:
    """For each `Ended`, [n, T]. Only the steps whose score is not the plain model's need that model again."""
    endings = [(beams.strategy, ended) for beams in everyone for ended in beams.ended]
    tokens = torch.cat([ended.tokens.flatten() for _, ended in endings])
    nodes = torch.cat([ended.path.flatten() for _, ended in endings])
    scores = torch.cat([ended.totals.diff(dim=1).flatten() for _, ended in endings])
    changed = torch.cat([ended.changed.flatten() | how.alters_scores for how, ended in endings])
    changed |= bool(model.rules.added)
    if model.rules.options.unkpen:
        changed |= tokens == model.rules.special_tokens.unk
    scores[changed] = model.plain_scores(nodes[changed], tokens[changed])
    parts = scores.split([ended.tokens.numel() for _, ended in endings])
    return [part.view(ended.tokens.shape) for part, (_, ended) in zip(parts, endings, strict=True)]
