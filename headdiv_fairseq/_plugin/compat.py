"""Every workaround for a fairseq build, and every change to fairseq's own modules."""

import functools
import inspect
import logging
import sys
import weakref
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace, TracebackType
from typing import Any

import numpy as np
from fairseq import checkpoint_utils, search, tasks
from fairseq.data import token_block_dataset
from omegaconf import DictConfig, open_dict
from torch import nn

from .._errors import HeaddivError
from .._loading.safe_load import guarded_load

FIELD_PREFIX = "head_sample_"


@functools.cache
def install() -> None:
    stock_load, stock_save = checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.torch_persistent_save

    @functools.wraps(stock_load)
    def load(path: str, arg_overrides: dict[str, Any] | None = None, *args: Any, **kwargs: Any) -> Any:
        state = guarded_load(path, lambda: stock_load(path, arg_overrides, *args, **kwargs))
        _apply_our_overrides(state, arg_overrides or {})
        return state

    @functools.wraps(stock_save)
    def save(state: Any, *args: Any, **kwargs: Any) -> Any:
        return stock_save(without_our_fields(state), *args, **kwargs)

    checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.torch_persistent_save = load, save
    token_block_dataset.np = _NumpyWithCompat()
    if _in_fairseq_command():
        sys.excepthook = functools.partial(_one_line_for_bad_input, sys.excepthook)


def at_end_of_run(generator: object, report: Callable[[], None]) -> None:
    """Call `report` once. fairseq has no hook for this, but its commands close by logging their time.

    Elsewhere, as in the hub interface, the run ends when the generator is dropped.
    """
    finalizer = weakref.finalize(generator, report)

    def watch(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith(("Translated ", "Total time: ")):
            finalizer()
        return True

    for name in ("fairseq_cli.generate", "fairseq_cli.interactive"):
        logger = logging.getLogger(name)
        logger.filters = [each for each in logger.filters if getattr(each, "__module__", None) != __name__] + [watch]


def replace_task(name: str, task: type, config: type | None) -> None:
    """Builds either refuse or ignore a second registration of a name."""
    del tasks.TASK_REGISTRY[name]
    tasks.register_task(name, dataclass=config)(task)


def without_our_fields(state: Any) -> Any:
    """Stock fairseq refuses a checkpoint whose task has fields that it does not know."""
    if not isinstance(state, dict) or not isinstance(state.get("cfg"), dict):
        return state

    def strip(section: Any) -> Any:
        if isinstance(section, Namespace):
            return Namespace(**strip(vars(section)))
        if isinstance(section, dict):
            return {key: value for key, value in section.items() if not str(key).startswith(FIELD_PREFIX)}
        return section

    return {**state, "cfg": {name: strip(section) for name, section in state["cfg"].items()}}


def disable_encoder_fast_path(model: nn.Module) -> None:
    """fairseq 0.12.2's fused encoder layer fails on current torch."""
    for module in model.modules():
        if getattr(module, "can_use_fastpath", False):
            module.can_use_fastpath = False  # type: ignore[assignment]


def has_weak_diverse_beam() -> bool:
    """Before fairseq's fix of 2023, the groups of diverse beam search do not stay apart."""
    return "diversity_discount" not in inspect.signature(search.DiverseBeamSearch.__init__).parameters


@contextmanager
def keeping_every_sentence(dataset: Any, enabled: bool) -> Iterator[None]:
    """Put back the last batch, which some builds drop unless its size is a multiple of 8."""
    if not enabled:
        yield
        return
    stock = dataset.batch_by_size

    def batch_by_size(indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
        batches = list(stock(indices, *args, **kwargs))
        indices = np.asarray(indices)
        dropped = indices[~np.isin(indices, np.concatenate(batches))] if batches else indices
        return [*batches, dropped] if len(dropped) else batches

    dataset.batch_by_size = batch_by_size
    try:
        yield
    finally:
        del dataset.batch_by_size


class _NumpyWithCompat:
    """Training a language model uses `np.compat.long`, which current NumPy lacks."""

    compat = SimpleNamespace(long=np.int64)

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


def _apply_our_overrides(state: dict[str, Any], overrides: dict[str, Any]) -> None:
    """fairseq overrides only the fields that a checkpoint already has."""
    task = state["cfg"].get("task") if state.get("cfg") is not None else None
    if isinstance(task, DictConfig):
        with open_dict(task):
            task.update({key: value for key, value in overrides.items() if key.startswith(FIELD_PREFIX)})


def _in_fairseq_command() -> bool:
    main_spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    return "fairseq_cli" in sys.modules or getattr(main_spec, "parent", None) == "fairseq_cli"


def _one_line_for_bad_input(
    stock_hook: Any, kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, HeaddivError):
        print(f"headdiv_fairseq: error: {error}", file=sys.stderr)
    else:
        stock_hook(kind, error, traceback)
