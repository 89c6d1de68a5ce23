"""Next-token scores from one decoder or several, with each distinct row computed once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .algorithm import UNCHANGED, copy_heads, guard
from .candidates import TopTokens, top_k
from .draws import Runs
from .guidance import Guide
from .prefixes import Prefixes
from .rules import Rules
from .shortlist import BatchShortlist
from .step import DecoderState, LastAttention
from .transfer import send

# Rows go through the output layer in chunks whose logits stay in the CPU's cache.
_CHUNK_LOGITS = 2_400_000
_MIN_CHUNK_ROWS = 120
_GPU_CHUNK_LOGITS = 1 << 27
_SAMPLED_AMONG = 50


@dataclass(frozen=True)
class Rows:
    """The distinct (prefix, head) pairs of a step."""

    prefix: Tensor  # [U], ascending
    heads: Tensor  # [members, U], the head that each member copies, or UNCHANGED

    @classmethod
    def distinct(cls, prefix: Tensor, chosen: Tensor, heads: int) -> tuple["Rows", Tensor]:
        """prefix: [N]; chosen: [members, N]. Also returns each hypothesis's row."""
        if (chosen == UNCHANGED).all():  # every prefix is some hypothesis's, so none is left out
            count = int(prefix.max()) + 1
            return cls(torch.arange(count), chosen[:, :count]), prefix
        pattern = ((chosen - UNCHANGED) * (heads + 1) ** torch.arange(len(chosen))[:, None]).sum(0)
        if len(chosen) > 1:
            pattern = pattern.unique(return_inverse=True)[1]
        keys, row = torch.unique((prefix << 32) + pattern, return_inverse=True)
        return cls(keys >> 32, chosen.new_empty(len(chosen), len(keys)).scatter_(1, row.expand_as(chosen), chosen)), row


class Ensemble:
    """The decoders of one batch. Members vote for themselves and share the draw. Indices come from the host."""

    def __init__(self, members: list[DecoderState], rules: Rules, limits: list[int], forced: Tensor | None) -> None:
        """limits: each sentence's most output tokens; forced: [B, T], their first tokens, padded with -1."""
        self.members, self.rules, self.sentences = members, rules, len(limits)
        self.device = members[0].network.device
        self.heads = min(member.network.decoder.heads for member in members)
        self._limits, self._forced = limits, forced
        self.history: list[list[LastAttention]] | None = None  # set to [] to keep what `plain_scores` needs
        self.shortlist: BatchShortlist | None = None  # set it to use `shortlisted`
        self.guide: Guide | None = None  # set it to lean to earlier translations, by the first member's states

    def start(self) -> Prefixes:
        """Feeds all the start tokens but the last, which is the first step's to feed."""
        begin, *tags = self.rules.special_tokens.start
        prefixes = Prefixes.start(self.sentences, begin)
        for tag in tags:
            self.attend(prefixes)
            prefixes, _ = prefixes.extend(prefixes.sentence, torch.full_like(prefixes.sentence, tag))
        return prefixes

    def attend(
        self, prefixes: Prefixes, by_layer: list[Tensor] | None = None, earlier: Sequence[Prefixes] = ()
    ) -> list[LastAttention]:
        first, *others = self.members
        attended = [
            first.attend(prefixes, by_layer, earlier),
            *(each.attend(prefixes, None, earlier) for each in others),
        ]
        if self.history is not None:
            self.history.append(attended)
        return attended

    def scores(
        self, prefixes: Prefixes, attended: list[LastAttention], rows: Rows, temperature: float, share: float
    ) -> Iterator[Tensor]:
        """The rows' log-probabilities under the rules and a guard of this share, `chunk_rows` at a time."""

        def restricted(prefix: Tensor, features: list[Tensor]) -> Tensor:
            log_probs = self._guided(self._log_probs(features, temperature), features[0], prefixes.sentence[prefix])
            return self._restricted(log_probs, prefixes, prefix)

        features = self._features(attended, rows.prefix, rows.heads)
        for chunk in self._chunks(len(rows.prefix)):
            forbidden = None
            if share:
                prefix, index = rows.prefix[chunk].unique_consecutive(return_inverse=True)
                changed = send(rows.heads[:, chunk].amax(0) != UNCHANGED, self.device)
                unlikely = guard(restricted(prefix, self._features(attended, prefix)), share)
                forbidden = unlikely[send(index, self.device)] & changed[:, None]
            log_probs = restricted(rows.prefix[chunk], [each[chunk] for each in features])
            yield log_probs if forbidden is None else log_probs.masked_fill_(forbidden, -math.inf)

    def shortlisted(self, prefixes: Prefixes, attended: list[LastAttention], rows: Rows, count: int) -> TopTokens:
        """In place of `scores`, each row's best tokens alone. Of the rules, only those on length are left to apply."""
        assert self.shortlist
        (member,), (features,) = self.members, self._features(attended, rows.prefix, rows.heads)
        sentence, step = prefixes.sentence[rows.prefix], prefixes.length - len(self.rules.special_tokens.start)
        shortlist, kept = self.shortlist.layer, self.shortlist.kept[sentence]
        found = TopTokens.join(
            [
                member.shortlisted(features[chunk], shortlist, kept[chunk], count)
                for chunk in self._chunks(len(features))
            ]
        )
        if self.guide and (leaning := self.guide.leaning(features, sentence)):
            found = leaning.applied_to_best(found)
        if step >= min(self._limits):
            found.scores[(torch.tensor(self._limits) <= step)[sentence]] = -math.inf
        if step < self.rules.options.min_len:
            found.end.fill_(-math.inf)
        return found

    def plain(self, attended: list[LastAttention], prefix: Tensor) -> Tensor:
        """[n, V], the unmanipulated log-probabilities after these prefixes. The next call may overwrite them."""
        features = self._features(attended, prefix)
        log_probs = self._log_probs(features, 1.0)
        return self._guided(log_probs, features[0], attended[0].sentence.cpu()[prefix]) if self.guide else log_probs

    def states(self, attended: list[LastAttention], prefix: Tensor) -> Tensor:
        """[n, D], what the first member's output layer gets after these prefixes."""
        return self._features(attended[:1], prefix)[0]

    def states_of_samples(self, runs: Runs, steps: int) -> Tensor:
        """[B * steps, D], along one endless sample of each sentence."""
        prefixes, rows, states = self.start(), torch.arange(self.sentences), []
        for step in range(steps):
            features = self._features(self.attend(prefixes), rows)
            states.append(features[0])
            log_probs = self._log_probs(features, 1.0)
            log_probs[:, self.rules.special_tokens.eos] = -math.inf
            scores, tokens = top_k(log_probs, _SAMPLED_AMONG)
            prefixes, _ = prefixes.extend(rows, runs.choose(step, scores, tokens))
        return torch.cat(states)

    def plain_scores(self, nodes: Tensor, tokens: Tensor) -> Tensor:
        """The unmanipulated log-probability of each token after its node. nodes, tokens: [n]."""
        assert self.history is not None
        attended = [
            LastAttention(
                *(torch.cat([getattr(last, name) for last in steps]) for name in ("x", "weights", "sentence"))
            )
            for steps in zip(*self.history, strict=True)
        ]
        distinct, row = nodes.unique(return_inverse=True)
        scores = torch.empty(len(nodes))
        for chunk in self._chunks(len(distinct)):
            inside = ((row >= chunk.start) & (row < chunk.stop)).nonzero()[:, 0]
            places = tuple(send(each, self.device) for each in (row[inside] - chunk.start, tokens[inside]))
            scores[inside] = self.plain(attended, distinct[chunk])[places].cpu()
        return scores

    @property
    def chunk_rows(self) -> int:
        logits = _CHUNK_LOGITS if self.device.type == "cpu" else _GPU_CHUNK_LOGITS
        return max(_MIN_CHUNK_ROWS, logits // self.members[0].network.output.outputs)

    def _chunks(self, count: int) -> Iterator[slice]:
        return (slice(start, start + self.chunk_rows) for start in range(0, count, self.chunk_rows))

    def _guided(self, log_probs: Tensor, states: Tensor, sentence: Tensor) -> Tensor:
        leaning = self.guide.leaning(states, sentence) if self.guide else None
        return leaning.applied(log_probs) if leaning else log_probs

    def _restricted(self, log_probs: Tensor, prefixes: Prefixes, prefix: Tensor) -> Tensor:
        step, at_limit, forced = prefixes.length - len(self.rules.special_tokens.start), None, None
        if step >= min(self._limits):
            at_limit = send((torch.tensor(self._limits) <= step)[prefixes.sentence[prefix]], self.device)
        if self._forced is not None and step < self._forced.size(1):
            forced = send(self._forced[prefixes.sentence[prefix], step], self.device)
        return self.rules.apply(send(prefixes.tokens[prefix], self.device), log_probs, at_limit, forced)

    def _features(self, attended: list[LastAttention], prefix: Tensor, heads: Tensor | None = None) -> list[Tensor]:
        features, prefix = [], send(prefix, self.device)
        for index, (member, last) in enumerate(zip(self.members, attended, strict=False)):
            weights = last.weights.index_select(0, prefix)
            if heads is not None and (heads[index] != UNCHANGED).any():
                weights = copy_heads(weights, send(heads[index], self.device))
            features.append(member.features(last.x.index_select(0, prefix), weights, last.sentence[prefix]))
        return features

    def _log_probs(self, features: list[Tensor], temperature: float) -> Tensor:
        each = [member.log_probs(rows, temperature) for member, rows in zip(self.members, features, strict=True)]
        return each[0] if len(each) == 1 else torch.stack(each).logsumexp(0) - math.log(len(each))
