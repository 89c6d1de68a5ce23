"""The Python API."""

import os
from collections.abc import Iterable
from typing import Any, overload

from .._decoding.rules import UsersRule
from .._decoding.threads import fork_safe
from .._errors import HeaddivTypeError
from .._formats.lines import Line
from .._language.characters import clean
from .._loading.folders import ModelFolder
from .._loading.load import load_weights
from .._loading.model import Model
from .._options.declare import refuse_unknown
from .._options.decoding import Decoding, SearchOptions
from .._options.keywords import DIRECTION, checked_text, takes
from .._options.running import ModelSettings, Resources, TextOptions
from .._options.wording import Wording
from .._options.writing import Paraphrasing, Suggesting
from .._paraphrase.round_trip import Paraphrase, Paraphraser, directions
from .._selection.translation import Translation
from .._translation.documents import Documents
from .._translation.engine.steer import SteeredTranslation, steer
from .._translation.engine.suggest import Suggester, Suggestion
from .._translation.lexicon import Lexicon
from .._translation.pipeline import Pipeline


class Translator:
    """Translates plain text. The keywords are the flags of `headdiv translate`.

    `model` is a hub name, a folder, a checkpoint or `a.pt:b.pt`; the default is the German-English demo model.
    Bad input raises `HeaddivError`. Use one Translator from one thread at a time.
    """

    @takes(ModelSettings, Resources)
    @fork_safe
    def __init__(self, model: str | os.PathLike[str] | None = None, **options: Any) -> None:
        refuse_unknown(options, ModelSettings, Resources)
        if not isinstance(model, str | os.PathLike | None):
            raise HeaddivTypeError(f"model must be a name or a path, not {model!r:.40}")
        folder, resources = ModelFolder.find(model, ModelSettings.among(options)), Resources.among(options)
        self._weights = load_weights(folder, resources)
        self._models: dict[ModelSettings, Model] = {}
        self._last: tuple[tuple[object, ...], Documents] | None = None  # with what it was made from
        self._round_trip: tuple[tuple[object, ...], tuple[Model, Model]] | None = None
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

    @takes(Decoding, TextOptions, Wording, also=(*DIRECTION, "logits_processor"))
    @fork_safe
    def translate(self, sentences: str | Iterable[str], **options: Any) -> list[Translation] | list[list[Translation]]:
        """M translations of one sentence, or a list of them for each of several. A blank one gets none.

        `metric` may be a function `(hypotheses, references) -> matrix`. `logits_processor` is a list of functions
        `(input_ids, scores) -> scores` that hold no state: rows come from many sentences, and from several threads.
        """
        model, added = self._in_direction(options), _rules(options.pop("logits_processor", None))
        refuse_unknown(options, Decoding, TextOptions, Wording)
        decoding, text = Decoding.among(options), TextOptions.among(options)
        made_from = model, decoding, text, added, Lexicon.load(Wording.among(options), model.known_languages)
        if self._last is None or self._last[0][0] is not model or self._last[0][1:] != made_from[1:]:
            decoding.warn_of_idle_options()
            self._last = made_from, Documents(Pipeline(model, decoding, self._weights.resources, *made_from[2:]))
        found = [record.checked() for record in self._last[1].translate(_lines(sentences))]
        return found[0] if isinstance(sentences, str) else found

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self, sentences: str, *, back_model: "Translator | None" = ..., **options: Any
    ) -> list[Paraphrase]: ...

    @overload
    def paraphrase(
        self, sentences: Iterable[str], *, back_model: "Translator | None" = ..., **options: Any
    ) -> list[list[Paraphrase]]: ...

    @takes(Paraphrasing, Wording, also=("source_lang",))
    @fork_safe
    def paraphrase(
        self, sentences: str | Iterable[str], *, back_model: "Translator | None" = None, **options: Any
    ) -> list[Paraphrase] | list[list[Paraphrase]]:
        """Up to M other wordings of one text, or a list of them for each of several, by a round trip.

        `back_model` translates back from the language `via`, unless this model goes both ways.
        """
        language = options.pop("source_lang", None)
        refuse_unknown(options, Paraphrasing, Wording)
        if not isinstance(back_model, Translator | None):
            raise HeaddivTypeError(f"back_model must be a Translator, not {back_model!r:.40}")
        back, wanted = back_model._weights if back_model else None, Paraphrasing.among(options)
        if self._round_trip is None or self._round_trip[0] != (back, language, wanted):
            self._round_trip = (back, language, wanted), directions(self._weights, back, language, wanted)
        there, home = self._round_trip[1]
        lexicon = Lexicon.load(Wording.among(options), there.known_languages)
        if self._paraphraser is None or self._paraphraser[0] != (back, language, wanted, lexicon):
            self._paraphraser = (back, language, wanted, lexicon), Paraphraser(there, home, wanted, lexicon)
        found = list(self._paraphraser[1].paraphrase(_lines(sentences)))
        self._paraphraser[1].log_report()
        return found[0] if isinstance(sentences, str) else found

    @takes(Suggesting, Wording, also=DIRECTION)
    @fork_safe
    def suggest(self, sentence: str, prefix: str = "", **options: Any) -> list[Suggestion]:
        """Up to M ways to go on from `prefix`, best first, each with a different next word.

        The prefix's last word may be completed, unless a space follows it. Calls on one sentence share its encoding.
        """
        model = self._in_direction(options)
        refuse_unknown(options, Suggesting, Wording)
        lexicon = Lexicon.load(Wording.among(options), model.known_languages)
        if self._suggester is None or self._suggester.model is not model or self._suggester.lexicon != lexicon:
            self._suggester = Suggester(model, lexicon)
        return self._suggester.suggest(
            checked_text(sentence, "sentence"), checked_text(prefix, "prefix"), Suggesting.among(options)
        )

    @takes(SearchOptions, also=DIRECTION)
    @fork_safe
    def steer(
        self, sentence: str, *, prefix: str = "", word: str | None = None, pre_encoded: bool = False, **options: Any
    ) -> list[SteeredTranslation]:
        """For each head, the source word that it points at after `prefix`, and the translation that follows.

        With `word`, a word of the sentence, only the translation that takes that word next.
        """
        model = self._in_direction(options)
        refuse_unknown(options, SearchOptions)
        texts = (
            checked_text(sentence, "sentence"),
            checked_text(prefix, "prefix"),
            None if word is None else checked_text(word, "word"),
        )
        return steer(model, *texts, SearchOptions.among(options), TextOptions(pre_encoded)).translations

    @property
    def _model(self) -> Model:
        return self._in_direction({})

    def _in_direction(self, options: dict[str, Any]) -> Model:
        """Takes the keywords that name a direction out of `options`."""
        direction = ModelSettings(**{name: options.pop(name) for name in DIRECTION if name in options})
        if direction not in self._models:
            self._models[direction] = self._weights.in_direction(direction)
        return self._models[direction]


def _rules(processors: Any) -> tuple[UsersRule, ...]:
    """transformers' LogitsProcessorList is both a list and a function."""
    listed = list(processors) if isinstance(processors, Iterable) else [] if processors is None else [processors]
    if not all(map(callable, listed)):
        raise HeaddivTypeError(f"logits_processor must be a list of functions, not {processors!r:.40}")
    return tuple(map(UsersRule, listed))


def _lines(sentences: str | Iterable[str]) -> Iterable[Line]:
    if isinstance(sentences, bytes) or not isinstance(sentences, Iterable):
        raise HeaddivTypeError(f"sentences must be a string or a list of strings, not {sentences!r:.40}")
    texts = enumerate([sentences] if isinstance(sentences, str) else sentences, 1)
    return (Line(number, clean(checked_text(each, f"sentence {number}"))) for number, each in texts)
