"""A masked language model as a judge. It never sees the source, so it finds bad wording and no mistranslation."""

from collections.abc import Sequence
from statistics import fmean

import torch

from ..._decoding.threads import host_threads, run_side_by_side
from ..._errors import require
from ..._forking import fork_safe
from ..._loading.hub.readers import Reader, configuration
from ..._options.running import Resources
from ..._selection.candidates import Candidate
from ..._selection.confidence import masked_opinion
from ..._selection.pool import Opinion, Source

_WORDS = 3  # of a candidate, each masked in a copy of its own: those that the translation model doubts most
_CONTEXT = 12  # tokens on each side

_Row = tuple[int, ...]


def is_masked_model(name: str) -> bool:
    return any(each.endswith("ForMaskedLM") for each in configuration(name, "--judge").get("architectures") or ())


class MaskedJudge:
    reads_whole_pools = False

    def __init__(self, name: str, resources: Resources) -> None:
        self._reader, self._threads = Reader(name, "AutoModelForMaskedLM", resources, "--judge"), resources.threads
        tokenizer = self._reader.tokenizer
        require(tokenizer.is_fast and tokenizer.mask_token, f"{name} needs a tokenizer.json with a mask token")

    @fork_safe
    def __call__(self, asked: Sequence[tuple[Source, list[Candidate]]]) -> list[list[Opinion]]:
        """Candidates that differ only in a masked word, or far from it, share its copy."""
        copies = [[self._copies(each, own, source.given_words(each)) for each in own] for source, own in asked]
        wanted: dict[_Row, set[tuple[int, int]]] = {}
        for row, places in (copy for own in copies for each in own for copy in each.values()):
            wanted.setdefault(row, set()).update(places)
        (scores,) = run_side_by_side(self._scores, [wanted], self._threads or host_threads(), False)
        return [
            [
                masked_opinion(
                    candidate, {word: fmean(scores[row][at] for at in places) for word, (row, places) in each.items()}
                )
                for candidate, each in zip(candidates, own, strict=True)
            ]
            for (_, candidates), own in zip(asked, copies, strict=True)
        ]

    def _copies(
        self, candidate: Candidate, rivals: list[Candidate], given: set[int]
    ) -> dict[int, tuple[_Row, list[tuple[int, int]]]]:
        """For each word to judge: the tokens with that word masked, and each mask's position and real token."""
        tokenizer = self._reader.tokenizer
        encoded = tokenizer(candidate.text, return_offsets_mapping=True, split_special_tokens=True, verbose=False)
        (first, *ids, last), offsets = encoded["input_ids"], encoded["offset_mapping"][1:-1]
        words = [word for word in range(len(candidate.words)) if word not in given]
        if candidate.scores:
            words = sorted(words, key=candidate.word_scores.__getitem__)[:_WORDS]
        else:  # the rarest among its rivals, and more of them, since that is a poorer guide
            words = sorted(
                words,
                key=lambda word: (
                    sum(candidate.words[word] in each.words for each in rivals),
                    -len(candidate.words[word]),
                ),
            )[: 2 * _WORDS]
        copies = {}
        for word in words:
            start, end = candidate.spans[word]
            if own := [at for at, (low, high) in enumerate(offsets) if low < end and start < high][: 2 * _CONTEXT]:
                near = range(max(own[0] - _CONTEXT, 0), min(own[-1] + 1 + _CONTEXT, len(ids)))
                row = (first, *(tokenizer.mask_token_id if at in own else ids[at] for at in near), last)
                copies[word] = row, [(1 + at - near.start, ids[at]) for at in own]
        return copies

    @torch.inference_mode()
    def _scores(self, wanted: dict[_Row, set[tuple[int, int]]]) -> dict[_Row, dict[tuple[int, int], float]]:
        reader, rows = self._reader, list(wanted)
        scores: dict[_Row, dict[tuple[int, int], float]] = {row: {} for row in rows}
        for some, batch in reader.batches([{"input_ids": list(row)} for row in rows]):
            masks = sorted({(number, at) for number, index in enumerate(some) for at, _ in wanted[rows[index]]})
            log_probs, line = reader.masked_log_probs(batch, masks), {mask: line for line, mask in enumerate(masks)}
            for number, index in enumerate(some):
                for at, token in wanted[rows[index]]:
                    scores[rows[index]][at, token] = float(log_probs[line[number, at], token])
        return scores
