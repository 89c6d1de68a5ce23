"""A training checkpoint, or the average of several, as a folder that is ready to share."""

import filecmp
import shutil
from argparse import Namespace
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from omegaconf import OmegaConf
from torch import Tensor

from .._errors import require
from .._options.running import ModelSettings
from .._runs.output import whole_path, write_lines
from .checkpoints.stored import Stored, read_checkpoint, without_our_fields
from .checkpoints.weights import Checkpoints
from .folders import DEFAULT_CHECKPOINT, save_settings
from .model import Model
from .vocabulary import read_dictionary

# Where the model was trained is no use to those who get it.
_LOCAL_SETTINGS = {
    "data": ".",
    "save_dir": "checkpoints",
    "restore_file": "checkpoint_last.pt",
    **dict.fromkeys(("user_dir", "tensorboard_logdir", "log_file", "finetune_from_model", "distributed_init_method")),
    **dict.fromkeys(("encoder_embed_path", "decoder_embed_path")),
}


def export_model(model: Model, out: Path, half: bool) -> None:
    assert isinstance(model.weights, Checkpoints)
    folder, tags = model.settled_folder(), model.weights.tags
    settings, stored = folder.settings, [Stored(path, read_checkpoint(path)) for path in folder.checkpoints]
    direction = {"source_lang": settings.source_lang, "target_lang": settings.target_lang}
    # A multilingual model's direction stays open, and its list of languages moves into the checkpoint.
    changes = {"langs": tags.languages, "lang_dict": None} if tags else direction
    history = (stored[0].state.get("optimizer_history") or [{}])[-1]
    small = {
        **_settings(stored[0], _LOCAL_SETTINGS | changes),
        "model": _average(stored, half),
        "optimizer_history": [
            {**{name: each for name, each in history.items() if name != "optimizer"}, "lr_scheduler_state": {}}
        ],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    content = BytesIO()  # torch reports a full disk as a RuntimeError without the cause
    torch.save(without_our_fields(small), content)
    with whole_path(out) as scratch:
        scratch.mkdir()
        (scratch / DEFAULT_CHECKPOINT).write_bytes(content.getbuffer())
        dictionaries = [str(scratch / f"dict.{language}.txt") for language in model.languages]
        for path, original in zip(dictionaries, (settings.source_dict, settings.target_dict), strict=True):
            write_lines(path, read_dictionary(str(original)).lines())
        named = [str(path) for path in (settings.subwords, settings.target_subwords)]
        joint = "none" not in named and filecmp.cmp(named[0], named[1], shallow=False)
        subwords = [
            _copy_subwords(path, scratch, "" if joint else f".{language}", side.codec.word_starts)
            for path, language, side in zip(named, model.languages, (model.source, model.target), strict=True)
        ]
        found = {"source_dict": dictionaries[0], "target_dict": dictionaries[1]} if tags else direction
        text = {
            "subwords": subwords[0],
            "target_subwords": subwords[1],
            "moses": settings.moses,
            "lowercase": settings.lowercase,
        }
        save_settings(scratch, ModelSettings.among(found | text))


def _settings(stored: Stored, changes: dict[str, Any]) -> dict[str, Any]:
    """In the layout that the checkpoint has."""
    config = None if stored.is_flat else stored.state["cfg"]
    if OmegaConf.is_config(config):
        config = OmegaConf.to_container(config, resolve=True, enum_to_str=True)
    for section in [stored.state["args"]] if config is None else config.values():
        values = vars(section) if isinstance(section, Namespace) else section
        if isinstance(values, dict):
            values.update({name: value for name, value in changes.items() if name in values})
    return {"args": stored.state.get("args"), "cfg": config}


def _copy_subwords(path: str, folder: Path, suffix: str, is_sentencepiece: bool) -> str:
    """Under the names that fairseq's hub interface looks for."""
    if path == "none":
        return path
    name = f"sentencepiece.bpe{suffix}.model" if is_sentencepiece else f"bpecodes{suffix}"
    return str(shutil.copyfile(path, folder / name))


def _average(stored: list[Stored], half: bool) -> dict[str, Tensor]:
    checkpoints, states = [each.path for each in stored], [each.tensors for each in stored]
    # Builds differ in whether they store this placeholder.
    shapes = [{name: each.shape for name, each in state.items() if "_float_tensor" not in name} for state in states]
    for path, shape in zip(checkpoints, shapes, strict=True):
        require(shape == shapes[0], f"{path} and {checkpoints[0]} differ in architecture, so they cannot be averaged")
    average: dict[str, Tensor] = {}
    tied: dict[int, Tensor] = {}  # tied embeddings are stored once
    for name, first in states[0].items():
        if not first.is_floating_point():
            average[name] = first
        elif name.endswith("_float_tensor"):  # a placeholder that fairseq never initialises
            average[name] = torch.zeros_like(first)
        else:
            if first.data_ptr() not in tied:
                mean = torch.stack([state[name].float() for state in states]).mean(0)
                require(not half or mean.half().isfinite().all(), f"{name} does not fit fp16: pass --precision fp32")
                tied[first.data_ptr()] = mean.half() if half else mean
            average[name] = tied[first.data_ptr()]
    return average
