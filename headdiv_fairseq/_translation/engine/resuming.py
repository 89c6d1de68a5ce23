"""What a resumed run must share with the one that it goes on from."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..._options.declare import Options
from ..._runs.unfinished import Settings
from ..._runs.workdir import hash_lines
from ..pipeline import Pipeline
from .versions import judge_settings, model_settings, versions


def run_settings(pipelines: Mapping[str, Pipeline], options: Sequence[Options], others: dict[str, Any]) -> Settings:
    """pipelines: each under the words that tell its settings from another's. Every declared option counts."""
    values, defaults, used = dict(others), {}, dict[str, int]()
    for own in options:
        for each in own.declared():
            values[own.flag(each.name)] = _storable(getattr(own, each.name))
            defaults[own.flag(each.name)] = _storable(each.default)
    for prefix, pipeline in pipelines.items():
        model, pre_encoded = pipeline.model, pipeline.text.pre_encoded
        computing = {"precision": model.weights.precision, "general": model.weights.resources.general}
        found = (
            model_settings(model, pre_encoded)
            | computing
            | judge_settings(pipeline.options)
            | pipeline.lexicon.fingerprint()
        )
        values |= {prefix + name: value for name, value in found.items()}
        used |= {prefix + name: number for name, number in versions(model, pipeline.options, pre_encoded).items()}
    return Settings(values, defaults, used)


def _storable(value: Any) -> Any:
    """A mapping may be a whole dictionary."""
    return hash_lines([json.dumps(dict(value))]) if isinstance(value, Mapping) else value
