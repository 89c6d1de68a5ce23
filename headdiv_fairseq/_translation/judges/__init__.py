"""Second opinions on candidates. torch is imported only for a judge that is a model."""

import functools
import os
from collections.abc import Sequence
from typing import Any

from ..._errors import HeaddivError, HeaddivTypeError, require
from ..._loading.llm.model import Llm
from ..._options.running import Resources
from ..._selection.choice import Judge
from .function import FunctionJudge

Languages = tuple[str | None, str | None]


def load_judges(judges: Sequence[Any], resources: Resources, languages: Languages) -> list[Judge]:
    """judges: names, folders, Translators or functions."""
    on = Resources(resources.device, resources.precision, threads=resources.threads)
    return [FunctionJudge(each) if callable(each) else _model_judge(each, on, languages) for each in judges]


def _model_judge(judge: Any, resources: Resources, languages: Languages) -> Judge:
    from ..._loading.model import Weights
    from .translating import TranslatingJudge

    is_named = isinstance(judge, str | os.PathLike)
    loaded = _loaded(os.fspath(judge), resources) if is_named else getattr(judge, "_weights", None)
    if loaded is None:
        raise HeaddivTypeError(f"judge must be a model's name, a Translator or a function, not {judge!r:.40}")
    require(not isinstance(loaded, Llm), "--judge takes a masked language model or a translation model, and no LLM")
    return TranslatingJudge(loaded, languages) if isinstance(loaded, Weights) else loaded


@functools.lru_cache(4)
def _loaded(name: str, resources: Resources) -> Any:
    """Kept, since `select` is called once for each sentence."""
    from ..._loading.folders import ModelFolder
    from ..._loading.load import load_weights
    from ..._options.running import ModelSettings
    from .masked import MaskedJudge, is_masked_model

    try:
        folder = ModelFolder.find(name, ModelSettings())
        return (
            MaskedJudge(name, resources) if folder.is_hub and is_masked_model(name) else load_weights(folder, resources)
        )
    except HeaddivError as error:
        raise HeaddivError("--judge: " + str(error).removeprefix("--model").lstrip(": ")) from None
