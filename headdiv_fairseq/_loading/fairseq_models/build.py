"""Build a checkpoint's model. Only its architecture is looked up: its task and criterion were for training."""

import copy
import os
import threading
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.dataclass.utils import _set_legacy_defaults
from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import DictConfig, OmegaConf
from torch import nn

from ..._errors import HeaddivError, first_line, require
from ..checkpoints.safe_load import refuse_code_in_settings
from ..checkpoints.stored import Stored
from ..vocabulary import Vocabulary

# Building a model draws from the process's one generator, which is then put back.
random_state_lock = threading.Lock()


def build_model(stored: Stored, source: Vocabulary, target: Vocabulary, user_dir: str | None) -> nn.Module:
    if user_dir is not None:
        _import_plugin(user_dir)
    name = stored.kind("model", "arch")
    require(
        name in ARCH_MODEL_REGISTRY or name in MODEL_REGISTRY,
        f"{stored.path} needs the architecture {name}, from another plugin: name its folder with --user-dir",
    )
    config, task = (
        _config(stored, name),
        TranslationTask(TranslationConfig(), as_dictionary(source), as_dictionary(target)),
    )
    try:
        with random_state_lock, torch.random.fork_rng([]):
            model: Any = task.build_model(config, from_checkpoint=True)
        model.load_state_dict(stored.tensors, strict=True, model_cfg=config)
    except (RuntimeError, ValueError, AssertionError, AttributeError, TypeError) as error:
        raise HeaddivError(
            f"{stored.path} does not fit its own architecture or dictionaries: {first_line(error)}"
        ) from error
    model.make_generation_fast_(need_attn=True)
    disable_encoder_fast_path(model)
    return model.requires_grad_(False)


def as_dictionary(vocabulary: Vocabulary) -> Dictionary:
    dictionary = Dictionary()
    dictionary.symbols, dictionary.count, dictionary.indices = vocabulary.symbols, vocabulary.counts, vocabulary.indices
    return dictionary


def disable_encoder_fast_path(model: nn.Module) -> None:
    """fairseq 0.12.2's fused encoder layer fails on current torch."""
    for module in model.modules():
        if getattr(module, "can_use_fastpath", False):
            module.can_use_fastpath = False  # type: ignore[assignment]


def _import_plugin(folder: str) -> None:
    require(os.path.exists(folder), f"--user-dir: no such folder: {folder}")
    try:
        utils.import_user_module(Namespace(user_dir=folder))
    except Exception as error:  # it is the user's code, and may raise anything
        raise HeaddivError(f"--user-dir {folder} cannot be imported: {first_line(error)}") from error


def _config(stored: Stored, name: Any) -> Any:
    whole = stored.state.get("cfg")
    config = stored.state["args"] if stored.is_flat else whole["model"]  # type: ignore[index]
    if isinstance(config, Namespace):
        config = copy.copy(config)
        if stored.is_flat:
            for side in ("source", "target") if hasattr(config, "max_positions") else ():
                vars(config).setdefault(f"max_{side}_positions", config.max_positions)
            _set_legacy_defaults(config, ARCH_MODEL_REGISTRY.get(name))
        # Embedding files only seed training, and rarely travel with a model.
        config._name, config.encoder_embed_path, config.decoder_embed_path = name, None, None
    elif isinstance(whole, Mapping) and not isinstance(config, DictConfig):
        config = OmegaConf.create({key: each for key, each in whole.items() if isinstance(each, dict)}).model
        refuse_code_in_settings(stored.path, config)  # again, now that one setting can quote another
    return config
