"""Get a model and its tokenizer from the hub, its cache or a folder, with one line for whatever goes wrong."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from ..._errors import HeaddivError, require
from ..._transformers import import_transformers
from ..folders import HUB_CONFIG
from .faults import tokenizer_fault, weights_fault
from .location import Location

_quiet = threading.Lock()
# Otherwise transformers fetches a converted copy of `.bin` weights too, and asks the hub to make one.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_ADAPTER_WEIGHT = re.compile(r"\.(lora_\w+|adapters?)(\.|$)")


@dataclass(frozen=True)
class Fetched:
    model: Any  # on the CPU, for inference
    tokenizer: Any
    commit: str | None  # None for a folder


def fetch(location: Location, auto_class: str, dtype: Any = torch.float32) -> Fetched:
    """auto_class: the name of one in transformers."""
    config = location.config
    transformers = import_transformers()
    where: dict[str, Any] = {"revision": location.commit, "trust_remote_code": False}
    with _quietly(transformers.logging), torch.random.fork_rng([]):
        # The hub, its HTTP client and each format of file have errors of their own.
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(location.name, **where)
            # Without its files, transformers makes a tokenizer of the special tokens alone.
            require(len(tokenizer) > len(tokenizer.all_special_tokens) + 2, "it has no vocabulary")
        except Exception as error:
            raise tokenizer_fault(location, config, error) from error
        try:
            model, report = getattr(transformers, auto_class).from_pretrained(
                location.name,
                dtype=dtype,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # so that the report names them
                weights_only=True,
                **where,
            )
        except Exception as error:
            raise weights_fault(location, error) from error
    _check_weights(location, model, report)
    return Fetched(model.eval().requires_grad_(False), tokenizer, location.commit)


def _check_weights(location: Location, model: Any, report: dict[str, Any]) -> None:
    """transformers drops the weights that it has no place for, and makes up those that it lacks."""
    name = location.name
    if adapters := sorted(filter(_ADAPTER_WEIGHT.search, report["unexpected_keys"])):
        raise HeaddivError(f"{name} holds an adapter's weights, such as {adapters[0]}: merge them into the model's")
    if misfits := sorted(key for key, *_ in report["mismatched_keys"]):
        raise HeaddivError(f"the weights of {name} do not fit its {HUB_CONFIG}: {misfits[0]} has another shape")
    # Such tables are computed, and FSMT's published weights leave them out.
    computed = {f"{path}.weight" for path, module in model.named_modules() if "Sinusoidal" in type(module).__name__}
    if missing := sorted(set(report["missing_keys"]) - computed):
        raise HeaddivError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}")


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hides transformers' notices and its bar for reading weights. The bar of a download is huggingface_hub's."""
    with _quiet:
        level, conversion = logging.get_verbosity(), os.environ.get(_NO_CONVERSION)
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
        os.environ[_NO_CONVERSION] = "1"
        try:
            yield
        finally:
            if conversion is None:
                del os.environ[_NO_CONVERSION]
            else:
                os.environ[_NO_CONVERSION] = conversion
            logging.set_tqdm_hook(hook)
            logging.set_verbosity(level)
