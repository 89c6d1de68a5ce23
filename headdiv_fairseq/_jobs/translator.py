"""The Python API."""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from .._decoding.threads import fork_safe
from .._errors import HeaddivTypeError
from .._io.characters import clean
from .._io.lines import Line
from .._loading.folders import ModelFolder
from .._loading.load import load_weights
from .._loading.model import Model
from .._options.declare import Options, refuse_unknown
from .._options.decoding import Decoding, SearchOptions
from .._options.running import ModelSettings, Resources, TextOptions
from .._options.writing import Paraphrasing, Suggesting
from .documents import Documents
from .paraphrase import Paraphrase, Paraphraser, directions
from .pipeline import Pipeline, Translation
from .steer import SteeredTranslation, steer
from .suggest import Suggester, Suggestion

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
        self._last: Documents | None = None
        self._suggester: Suggester | None = None
        self._paraphraser: tuple[tuple[object, ...], Paraphraser] | None = None  # with what it was made from
        if folder.settings.target_lang or not self._weights.serves_several_directions:
            self._in_direction({})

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
        model = self._in_direction(options)
        refuse_unknown(options, Decoding, TextOptions)
        decoding, text = Decoding.among(options), TextOptions.among(options)
        last = self._last and self._last.pipeline
        if not self._last or not last or last.model is not model or (last.options, last.text) != (decoding, text):
            decoding.warn_of_idle_options()
            self._last = Documents(Pipeline(model, decoding, self._weights.resources, text))
        found = [record.translations for record in self._last.translate(_lines(sentences))]
        return found[0] if isinstance(sentences, str) else found

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self, sentences: str, *, back_model: "Translator | None" = ..., **options: Any
    ) -> list[Paraphrase]: ...

    @overload
    def paraphrase(
        self, sentences: Iterable[str], *, back_model: "Translator | None" = ..., **options: Any
    ) -> list[list[Paraphrase]]: ...

    @_takes(Paraphrasing, also=("source_lang",))
    def paraphrase(
        self, sentences: str | Iterable[str], *, back_model: "Translator | None" = None, **options: Any
    ) -> list[Paraphrase] | list[list[Paraphrase]]:
        """Up to M other wordings of one text, or a list of them for each of several, by a round trip.

        `back_model` translates back from the language `via`, unless this model goes both ways.
        """
        language = options.pop("source_lang", None)
        refuse_unknown(options, Paraphrasing)
        if not isinstance(back_model, Translator | None):
            raise HeaddivTypeError(f"back_model must be a Translator, not {back_model!r:.40}")
        back, wanted = back_model._weights if back_model else None, Paraphrasing.among(options)
        if self._paraphraser is None or self._paraphraser[0] != (back, language, wanted):
            made = Paraphraser(*directions(self._weights, back, language, wanted), wanted)
            self._paraphraser = (back, language, wanted), made
        found = list(self._paraphraser[1].paraphrase(_lines(sentences)))
        self._paraphraser[1].log_report()
        return found[0] if isinstance(sentences, str) else found

    @_takes(Suggesting, also=_DIRECTION)
    def suggest(self, sentence: str, prefix: str = "", **options: Any) -> list[Suggestion]:
        """Up to M ways to go on from `prefix`, best first, each with a different next word.

        The prefix's last word may be completed, unless a space follows it. Calls on one sentence share its encoding.
        """
        model = self._in_direction(options)
        refuse_unknown(options, Suggesting)
        if self._suggester is None or self._suggester.model is not model:
            self._suggester = Suggester(model)
        return self._suggester.suggest(_text(sentence, "sentence"), _text(prefix, "prefix"), Suggesting.among(options))

    @_takes(SearchOptions, also=_DIRECTION)
    def steer(
        self, sentence: str, *, prefix: str = "", word: str | None = None, pre_encoded: bool = False, **options: Any
    ) -> list[SteeredTranslation]:
        """For each head, the source word that it points at after `prefix`, and the translation that follows.

        With `word`, a word of the sentence, only the translation that takes that word next.
        """
        model = self._in_direction(options)
        refuse_unknown(options, SearchOptions)
        texts = _text(sentence, "sentence"), _text(prefix, "prefix"), None if word is None else _text(word, "word")
        return steer(model, *texts, SearchOptions.among(options), TextOptions(pre_encoded)).translations

    @property
    def _model(self) -> Model:
        return self._in_direction({})

    def _in_direction(self, options: dict[str, Any]) -> Model:
        """Takes the keywords that name a direction out of `options`."""
        direction = ModelSettings(**{name: options.pop(name) for name in _DIRECTION if name in options})
        if direction not in self._models:
            self._models[direction] = self._weights.in_direction(direction)
        return self._models[direction]


def _lines(sentences: str | Iterable[str]) -> Iterable[Line]:
    if isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
        raise HeaddivTypeError(f"sentences must be a string or a list of strings, not {sentences!r:.40}")
    texts = enumerate([sentences] if isinstance(sentences, str) else sentences, 1)
    return (Line(number, clean(_text(each, f"sentence {number}"))) for number, each in texts)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise HeaddivTypeError(f"{name} must be a string, not {value!r:.40}")
    return value
