"""Whether two wordings say the same: each must follow from the other, by a model of natural language inference."""

from collections.abc import Iterable, Sequence

import torch

from .._errors import require
from .._loading.hub.readers import Reader
from .._options.running import Resources

Pair = tuple[str, str]


class Entailment:
    def __init__(self, name: str, resources: Resources) -> None:
        self._reader = Reader(name, "AutoModelForSequenceClassification", resources, "--check-meaning")
        labels = self._reader.model.config.id2label
        own = [index for index, label in labels.items() if label.lower().startswith("entail")]
        listed = ", ".join(labels.values())
        require(len(own) == 1, f"--check-meaning needs an entailment model, and {name} has the labels {listed:.80}")
        self._label = own[0]

    def mutual(self, pairs: Iterable[Pair], least: float) -> dict[Pair, float]:
        """The lower of the two directions' probabilities, or just the first if that is already below `least`."""
        there = self._follows(list(dict.fromkeys(pairs)))
        back = self._follows([(second, first) for (first, second), score in there.items() if score >= least])
        return {pair: min(score, back.get((pair[1], pair[0]), 1.0)) for pair, score in there.items()}

    @torch.inference_mode()
    def _follows(self, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """A pair that is too long gets 0: cut short, it could hide the very words that differ."""
        reader, scores = self._reader, dict.fromkeys(pairs, 0.0)
        rows = {pair: reader.tokenizer(*pair, verbose=False) for pair in pairs}
        fitting = [pair for pair in pairs if len(rows[pair]["input_ids"]) <= reader.most_tokens]
        for indices, batch in reader.batches([rows[pair] for pair in fitting]):
            found = reader.model(**batch).logits.float().softmax(-1)[:, self._label]
            scores.update(zip((fitting[index] for index in indices), found.tolist(), strict=True))
        return scores
