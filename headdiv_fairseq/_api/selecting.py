"""`headdiv select` from Python. torch is imported only for a model."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._errors import checked_text, require
from .._formats.entries import Entry
from .._language.characters import clean
from .._loading.load import with_attention
from .._options.declare import refuse_unknown
from .._options.decoding import Selecting
from .._options.running import ModelSettings, Resources
from .._options.wording import Wording
from .._selection.results import Translations
from .._selection.translation import Translation
from .._translation.selecting import Selector, idle_without_model
from .keywords import checked_texts, takes

if TYPE_CHECKING:
    from .translator import Translator


@takes(Selecting, Wording, ModelSettings, Resources)
def select(
    candidates: Iterable[str | Translation],
    source: str | None = None,
    *,
    model: "Translator | str | os.PathLike[str] | None" = None,
    **options: Any,
) -> Translations:
    """Up to M good and different ones among one sentence's candidates. The keywords are the flags of `headdiv select`.

    `model` adds its scores; pass a Translator to load it only once. `metric` may be a function
    `(hypotheses, references) -> matrix`, in which a higher value means more alike.
    """
    refuse_unknown(options, Selecting, Wording, ModelSettings, Resources)
    wanted, loading = (
        Selecting.among(options),
        {name: each for name, each in options.items() if name not in Selecting.defaults() | Wording.defaults()},
    )
    wanted.warn_of_idle_options()
    entry = Entry(0, checked_texts(candidates, "candidates"), source and clean(checked_text(source, "source")))
    settings, resources, scoring = ModelSettings.among(loading), Resources.among(loading), None
    if model is None:
        require(
            not (idle := idle_without_model(settings, resources, wanted)),
            f"{', '.join(idle)}: only for use with a model",
        )
    else:
        from .translator import Translator, take_direction

        translator = model if isinstance(model, Translator) else Translator(model, **loading)
        scoring = with_attention(translator._directed(take_direction(loading)), "select with a model")
        resources = translator._resources
        require(translator is not model or not loading, f"{', '.join(loading)}: give that to the Translator itself")
    (record,) = Selector(wanted, Wording.among(options), settings, resources, scoring).select([entry])
    record.warn_of_faults(wanted.variety is not None)
    return record.checked()
