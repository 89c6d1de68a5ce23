"""Likeness in meaning: the cosine between the sentence embeddings of an output and its source."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

from .._errors import HeaddivError, first_line, require
from .._language.pieces import merge_pieces
from .._transformers import import_transformers

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SENTENCES_AT_ONCE = 1000


class Similarity:
    """`model` is a folder, or a name on the Hugging Face Hub. Code that comes with a model is never run."""

    def __init__(self, model: str = DEFAULT_MODEL, device: str | None = None) -> None:
        is_path = not model or model.startswith((".", "/", "~")) or os.path.exists(model)
        require(not is_path or os.path.isdir(model), f"--similarity takes a model's name or folder, not '{model}'")
        import_transformers()
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise HeaddivError(
                "--similarity needs sentence-transformers: run pip install sentence-transformers"
            ) from None
        try:
            with _without_progress_bars():
                self._model = SentenceTransformer(model, device=device, trust_remote_code=False)
        except Exception as error:  # the hub, its HTTP client and each format of weights have errors of their own
            raise HeaddivError(f"--similarity cannot load {model}: {first_line(error)}") from error
        self._known: dict[tuple[str, str], float] = {}  # systems share many of their outputs

    def scores(self, sources: Sequence[str], outputs: Sequence[Sequence[str]]) -> list[list[float]]:
        """From -1 to 1, for each output of each source. It is 0 where either is empty."""
        rows = [(merge_pieces(source.split()), texts) for source, texts in zip(sources, outputs, strict=True)]
        for start in range(0, len(rows), _SENTENCES_AT_ONCE):
            block = rows[start : start + _SENTENCES_AT_ONCE]
            pairs = dict.fromkeys((source, text) for source, texts in block for text in texts)
            new = [pair for pair in pairs if all(pair) and pair not in self._known]
            if texts := list(dict.fromkeys(text for pair in new for text in pair)):
                embedded = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
                vectors = dict(zip(texts, embedded, strict=True))
                self._known |= {pair: float(vectors[pair[0]] @ vectors[pair[1]]) for pair in new}
        return [[self._known.get((source, text), 0.0) for text in row] for source, row in rows]

    def mean(self, sources: Sequence[str], outputs: Sequence[Sequence[str]]) -> float | None:
        """Over the sentences that have a source."""
        rows = zip(sources, self.scores(sources, outputs), strict=True)
        means = [fmean(row or [0.0]) for source, row in rows if source]
        return fmean(means) if means else None


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()
