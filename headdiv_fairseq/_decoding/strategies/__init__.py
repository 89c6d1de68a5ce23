"""One small class for each way in which a sentence's runs come to differ. `_options/methods.py` names them."""

import importlib

from ..._options.decoding import Decoding
from ..._options.methods import Method
from .base import Strategy


def strategy_for(method: Method, options: Decoding, heads: int | None, headless: str = "this model") -> Strategy:
    module, name = method.kind.strategy.split(".")
    kind: type[Strategy] = getattr(importlib.import_module(f".{module}", __package__), name)
    value = options.votes(method, heads, headless) if method.name == "heads" else method.value
    return kind.of(value or 0, options)
