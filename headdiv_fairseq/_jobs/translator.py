"""The Python API."""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from .._decoding.threads import fork_safe
from .._errors import HeaddivTypeError
from .._loading.folders import ModelFolder
from .._loading.load import load_weights
from .._loading.model import Model
from .._options.declare import Options, refuse_unknown
from .._options.decoding import Decoding, SearchOptions
from .._options.running import ModelSettings, Resources, TextOptions
from .pipeline import Pipeline, Translation
from .steer import SteeredTranslation, steer

Method = TypeVar("Method", bound=Callable[..., Any])

_DIRECTION = ("source_lang", "target_lang", "prompt")


def _takes(*kinds: type[Options], also: tuple[str, ...] = ()) -> Callable[[Method], Method]:
    """Makes these options the method's keywords, for its callers and for `help`, in place of its `**options`."""

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        *own, _ = signature.parameters.values()
        defaults = {name: default for kind in kinds for name, default in kind.defaults().items()} | dict.fromkeys(also)
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each) for name, each in defaults.items()
        ]
        safe: Any = fork_safe(method)
        safe.__signature__ = signature.replace(parameters=[*own, *more])
        return safe  # type: ignore[no-any-return]

    return decorate


class Translator:
    """Translates plain text. The keywords are the flags of `headdiv translate`.

    `model` is a hub name, a folder, a checkpoint or `a.pt:b.pt`; the default is the German-English demo model.
    Bad input raises `HeaddivError`. Use one Translator from one thread at a time.
    """

    @_takes(ModelSettings, Resources)
    def __init__(self, model: str | os.PathLike[str] | None = None, **options: Any) -> None:
        refuse_unknown(options, ModelSettings, Resources)
        if not isinstance(model, str | os.PathLike | None):
            raise HeaddivTypeError(f"model must be a name or a path, not {model!r:.40}")
        folder, resources = ModelFolder.find(model, ModelSettings.among(options)), Resources.among(options)
        self._weights = load_weights(folder, resources)
        self._models: dict[ModelSettings, Model] = {}
        self._last: Pipeline | None = None
        if folder.settings.target_lang or not self._weights.serves_several_directions:
            self._facing({})

    @property
    def heads(self) -> int | None:
        """The last decoder layer's attention heads; None for a model without multi-head attention."""
        return self._weights.heads

    @overload
    def translate(self, sentences: str, **options: Any) -> list[Translation]: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, sentences: Iterable[str], **options: Any) -> list[list[Translation]]: ...

    @_takes(Decoding, TextOptions, also=_DIRECTION)
    def translate(self, sentences: str | Iterable[str], **options: Any) -> list[Translation] | list[list[Translation]]:
        """M translations of one sentence, or a list of them for each of several. A blank one gets none."""
        model = self._facing(options)
        refuse_unknown(options, Decoding, TextOptions)
        decoding, text, last = Decoding.among(options), TextOptions.among(options), self._last
        if last is None or last.model is not model or (last.options, last.text) != (decoding, text):
            decoding.warn_of_idle_options()
            self._last = last = Pipeline(model, decoding, self._weights.resources, text)
        if isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
            raise HeaddivTypeError(f"sentences must be a string or a list of strings, not {sentences!r:.40}")
        if isinstance(sentences, str):
            return last.translate_texts([sentences])[0]
        return last.translate_texts(_text(each, f"sentence {number}") for number, each in enumerate(sentences, 1))

    @_takes(SearchOptions, also=_DIRECTION)
    def steer(
        self, sentence: str, *, prefix: str = "", word: str | None = None, pre_encoded: bool = False, **options: Any
    ) -> list[SteeredTranslation]:
        """For each head, the source word that it points at after `prefix`, and the translation that follows.

        With `word`, a word of the sentence, only the translation that takes that word next.
        """
        model = self._facing(options)
        refuse_unknown(options, SearchOptions)
        texts = _text(sentence, "sentence"), _text(prefix, "prefix"), None if word is None else _text(word, "word")
        return steer(model, *texts, SearchOptions.among(options), TextOptions(pre_encoded)).translations

    @property
    def _model(self) -> Model:
        return self._facing({})

    def _facing(self, options: dict[str, Any]) -> Model:
        """Takes the keywords that name a direction out of `options`."""
        direction = ModelSettings(**{name: options.pop(name) for name in _DIRECTION if name in options})
        if direction not in self._models:
            self._models[direction] = self._weights.facing(direction)
        return self._models[direction]


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise HeaddivTypeError(f"{name} must be a string, not {value!r:.40}")
    return value
