"""What a stored folder records of the code behind its outputs."""

import os
from pathlib import Path
from typing import Any

from ..._loading.model import Model
from ..._options.decoding import Decoding
from ..._runs.workdir import hash_files


def text_versions(model: Model, pre_encoded: bool) -> dict[str, int]:
    """Version 1 applied Moses tokenising only when it was asked for."""
    return {"Moses tokenising": 2} if model.moses_is_inferred and not pre_encoded else {}


def versions(model: Model, options: Decoding, pre_encoded: bool) -> dict[str, int]:
    # Version 1 of int8 computed the whole output layer, and dropped no hypothesis.
    search = {"int8": 2} if model.weights.precision == "int8" else {}
    return options.versions() | search | text_versions(model, pre_encoded)


def model_settings(model: Model, pre_encoded: bool) -> dict[str, Any]:
    """The fingerprint alone does not tell inferred tokenising from --no-moses."""
    return model.fingerprint() | {"inferred_moses": bool(text_versions(model, pre_encoded))}


def judge_settings(options: Decoding) -> dict[str, str | None]:
    """A judge on the hub is known by its name, which the options hold."""
    paths = [Path(each) for each in options.judge if os.path.exists(each)]
    files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
    return {"judge_sha256": hash_files(files) if files else None}


def older_spellings(precision: str) -> dict[str, list[Any]]:
    """What 0.1.0 recorded for the same command."""
    return {"precision": [precision], "inferred_moses": [None]}
