"""Import transformers so that it works beside any torch."""

import sys
from importlib import import_module, metadata
from typing import Any

_IMPORTS_TORCHAUDIO_BEFORE = (5, 25)  # Python 3.10 gets no release after 5.20


def import_transformers() -> Any:
    """fairseq brings a torchaudio that may be built for another torch, and then every model fails to import."""
    if tuple(map(int, metadata.version("transformers").split(".")[:2])) < _IMPORTS_TORCHAUDIO_BEFORE:
        try:
            import_module("torchaudio")
        except (ImportError, OSError, RuntimeError):
            sys.modules["torchaudio"] = None  # type: ignore[assignment]  # Python's mark for a module that is absent
    return import_module("transformers")
