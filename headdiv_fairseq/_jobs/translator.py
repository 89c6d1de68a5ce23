"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from typing import Literal, overload

from .._loading.checkpoints.model import load_model
from .._loading.folders import ModelFolder, ModelSettings
from .._options.heads import DEFAULT_MAX_TOKENS
from .._options.methods import Decoding
from .._plugin.runs import Resources
from .pipeline import Pipeline, TextOptions, Translation
from .steer import SteeredTranslation, steer

StrPath = str | os.PathLike[str]


class Translator:
    """Translates plain text with a fairseq model. The arguments are those of `headdiv translate`.

    `model` is a folder, a checkpoint or `a.pt:b.pt`; the default is the German-English demo model.
    Bad input raises `HeaddivError`. Use one Translator from one thread at a time.
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
        source_dict: StrPath | None = None,
        target_dict: StrPath | None = None,
        subwords: StrPath | None = None,
        target_subwords: StrPath | None = None,
        moses: bool | None = None,
        lowercase: bool | None = None,
        device: str = "auto",
        precision: Literal["fp32", "fp16", "bf16", "int8"] = "fp32",
        max_tokens: int = DEFAULT_MAX_TOKENS,
        batch_size: int | None = None,
        general: bool = False,
    ) -> None:
        paths = (path and os.fspath(path) for path in (source_dict, target_dict, subwords, target_subwords))
        settings = ModelSettings(None, source_lang, target_lang, *paths, moses=moses, lowercase=lowercase)  # type: ignore[misc,arg-type]
        self._resources = Resources(general, precision == "int8", max_tokens, batch_size)
        self._model = load_model(ModelFolder.find(model, settings), device, precision)
        self._last: Pipeline | None = None

    @property
    def heads(self) -> int | None:
        """The last decoder layer's attention heads; None for a model without multi-head attention."""
        return self._model.heads

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, sentences: str, *, k: int | None = ..., m: int = ..., seed: int = ..., beam: int = ...,
        method: str = ..., pick: str = ..., diversity: float = ..., guard: float = ..., head: int | None = ...,
        pool: int | None = ..., lenpen: float = ..., unkpen: float = ..., min_len: int = ..., max_len_a: float = ...,
        max_len_b: int = ..., no_repeat_ngram_size: int = ..., pre_encoded: bool = ..., keep_tokenized: bool = ...,
        long_lines: str = ..., replace_unk: Mapping[str, str] | None = ...,
    ) -> list[Translation]: ...  # fmt: skip

    @overload
    def translate(
        self, sentences: Iterable[str], *, k: int | None = ..., m: int = ..., seed: int = ..., beam: int = ...,
        method: str = ..., pick: str = ..., diversity: float = ..., guard: float = ..., head: int | None = ...,
        pool: int | None = ..., lenpen: float = ..., unkpen: float = ..., min_len: int = ..., max_len_a: float = ...,
        max_len_b: int = ..., no_repeat_ngram_size: int = ..., pre_encoded: bool = ..., keep_tokenized: bool = ...,
        long_lines: str = ..., replace_unk: Mapping[str, str] | None = ...,
    ) -> list[list[Translation]]: ...  # fmt: skip

    def translate(
        self,
        sentences: str | Iterable[str],
        *,
        pre_encoded: bool = False,
        keep_tokenized: bool = False,
        long_lines: str = "refuse",
        replace_unk: Mapping[str, str] | None = None,
        **decoding: object,
    ) -> list[Translation] | list[list[Translation]]:
        """M translations of one sentence, or a list of them for each of several. A blank one gets none."""
        options = Decoding(**decoding)  # type: ignore[arg-type]
        text = TextOptions(pre_encoded, keep_tokenized, long_lines, replace_unk)
        if self._last is None or (self._last.options, self._last.text) != (options, text):
            self._last = Pipeline(self._model, options, self._resources, text)
        if isinstance(sentences, str):
            return self._last.translate_texts([sentences])[0]
        return self._last.translate_texts(sentences)

    def steer(
        self, sentence: str, *, prefix: str = "", word: str | None = None, beam: int = 5, pre_encoded: bool = False
    ) -> list[SteeredTranslation]:
        """For each head, the source word that it points at after `prefix`, and the translation that follows.

        With `word`, a word of the sentence, only the translation that takes that word next.
        """
        return steer(self._model, sentence, prefix, word, Decoding(beam=beam), TextOptions(pre_encoded)).translations
