"""Every workaround for a fairseq build, and every change to fairseq's own modules."""

import functools
import logging
import os
import sys
import weakref
from collections.abc import Callable
from types import SimpleNamespace, TracebackType
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, ngram_repeat_block, tasks
from fairseq.data import Dictionary, token_block_dataset
from omegaconf import DictConfig, open_dict
from torch import Tensor

from .._decoding.rules import block_repeats_
from .._errors import HeaddivError
from .._loading.checkpoints.safe_load import refuse_code_in_settings, safe_load
from .._loading.checkpoints.stored import FIELD_PREFIX, mend_old_settings, without_our_fields

_READ_WHILE_PRINTING = {
    "common_eval": ("post_process", "quiet"),
    "generation": ("constraints", "nbest", "print_alignment", "print_step", "retain_iter_history"),
}


@functools.cache
def install() -> None:
    stock_load, stock_save = checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.torch_persistent_save

    @functools.wraps(stock_load)
    def load(path: str, arg_overrides: dict[str, Any] | None = None, *args: Any, **kwargs: Any) -> Any:
        try:
            state = stock_load(path, arg_overrides, *args, **kwargs)
        except (KeyError, TypeError) as error:
            message = f"{path} is not a fairseq checkpoint, or needs a plugin that --user-dir does not name ({error})"
            raise HeaddivError(message) from error
        refuse_code_in_settings(path, state.get("cfg"))  # again, now that one setting can quote another
        _apply_our_overrides(state, arg_overrides or {})
        return state

    @functools.wraps(stock_save)
    def save(state: Any, *args: Any, **kwargs: Any) -> Any:
        return stock_save(without_our_fields(state), *args, **kwargs)

    checkpoint_utils.load_checkpoint_to_cpu, checkpoint_utils.torch_persistent_save = load, save
    checkpoint_utils.torch = _TorchWithSafeLoad()
    ngram_repeat_block.NGramRepeatBlock._no_repeat_ngram = _block_repeats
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


def print_faster(dictionary: Any) -> None:
    """The commands spell and re-encode a hypothesis one tensor element at a time. For M, that rivals the search."""
    if _in_fairseq_command() and type(dictionary) is Dictionary:
        dictionary.string = functools.partial(_string_of_list, dictionary)
        dictionary.encode_line = functools.partial(_encode_at_once, dictionary)


def read_settings_faster(generation: Any) -> None:
    """The commands read these for every hypothesis, and omegaconf is slow. Python finds a plain attribute first."""
    config = generation._get_parent() if isinstance(generation, DictConfig) else None
    if _in_fairseq_command() and isinstance(config, DictConfig):
        for name, keys in _READ_WHILE_PRINTING.items():
            section = vars(config)[name] = config[name]
            vars(section).update({key: section[key] for key in keys if key in section})


def _string_of_list(dictionary: Any, tokens: Any, *args: Any, **kwargs: Any) -> Any:
    is_row = torch.is_tensor(tokens) and tokens.dim() == 1
    return Dictionary.string(dictionary, tokens.tolist() if is_row else tokens, *args, **kwargs)


def _encode_at_once(dictionary: Dictionary, line: str, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs.keys() - {"add_if_not_exist"}:
        return Dictionary.encode_line(dictionary, line, *args, **kwargs)
    number = dictionary.add_symbol if kwargs.get("add_if_not_exist", True) else dictionary.index
    return torch.tensor([*map(number, line.split()), dictionary.eos()], dtype=torch.int32)


def replace_task(name: str, task: type, config: type | None) -> None:
    """Builds either refuse or ignore a second registration of a name."""
    del tasks.TASK_REGISTRY[name]
    tasks.register_task(name, dataclass=config)(task)


def keep_every_sentence(dataset: Any) -> None:
    """Put back the last batch, which some builds drop unless its size is a multiple of 8.

    The change stays, since a multilingual task makes its batches only when they are first read.
    """
    dataset.batch_by_size = functools.partial(_all_batches, dataset)


def _all_batches(dataset: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    batches = list(type(dataset).batch_by_size(dataset, indices, *args, **kwargs))
    indices = np.asarray(indices)
    dropped = indices[~np.isin(indices, np.concatenate(batches))] if batches else indices
    return [*batches, dropped] if len(dropped) else batches


def _block_repeats(blocker: Any, tokens: Tensor, lprobs: Tensor, bsz: int, beam_size: int, step: int) -> Tensor:
    """Builds since 2022 compare each n-gram with the padding after the tokens, and so block nothing."""
    block_repeats_(lprobs, tokens[:, 1 : step + 1], blocker.no_repeat_ngram_size)
    return lprobs


class _TorchWithSafeLoad:
    """Some builds ask torch to unpickle anything."""

    def load(self, file: Any, *_: Any, **__: Any) -> Any:
        state = safe_load(file)
        mend_old_settings(state)
        return state

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)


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
    """A host that merely imports one of those commands keeps its own hook."""
    main_spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    is_script = os.path.basename("".join(sys.argv[:1])).startswith("fairseq-")
    return is_script or getattr(main_spec, "parent", None) == "fairseq_cli"


def _one_line_for_bad_input(
    stock_hook: Any, kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if isinstance(error, HeaddivError):
        print(f"headdiv_fairseq: error: {error}", file=sys.stderr)
    else:
        stock_hook(kind, error, traceback)
