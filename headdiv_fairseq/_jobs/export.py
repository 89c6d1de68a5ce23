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
from .._io.output import whole_path
from .._loading.checkpoints.model import Model, read_checkpoint
from .._loading.folders import DEFAULT_CHECKPOINT, ModelSettings, save_settings
from .._plugin.compat import without_our_fields

# Where the model was trained is no use to those who get it.
_LOCAL_SETTINGS = {
    "data": ".",
    "save_dir": "checkpoints",
    "restore_file": "checkpoint_last.pt",
    **dict.fromkeys(("user_dir", "tensorboard_logdir", "log_file", "finetune_from_model", "distributed_init_method")),
    **dict.fromkeys(("encoder_embed_path", "decoder_embed_path")),
}


def export_model(model: Model, out: Path, half: bool) -> None:
    folder = model.settled_folder()
    settings = folder.settings
    state = read_checkpoint(folder.checkpoints[0])
    config: Any = OmegaConf.to_container(state["cfg"], resolve=True, enum_to_str=True)
    changes = {**_LOCAL_SETTINGS, "source_lang": settings.source_lang, "target_lang": settings.target_lang}
    for section in config.values():
        values = vars(section) if isinstance(section, Namespace) else section
        if isinstance(values, dict):
            values.update({name: value for name, value in changes.items() if name in values})
    small = {
        "args": None,
        "cfg": config,
        "model": _average(folder.checkpoints, model, state["model"], half),
        "optimizer_history": [{**state["optimizer_history"][-1], "lr_scheduler_state": {}}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    stored = BytesIO()  # torch reports a full disk as a RuntimeError without the cause
    torch.save(without_our_fields(small), stored)
    with whole_path(out) as scratch:
        scratch.mkdir()
        (scratch / DEFAULT_CHECKPOINT).write_bytes(stored.getbuffer())
        for language, side in zip(model.languages, (model.source, model.target), strict=True):
            with open(scratch / f"dict.{language}.txt", "w", encoding="utf-8", newline="\n") as stream:
                side.dictionary.save(stream)
        named = [str(path) for path in (settings.subwords, settings.target_subwords)]
        joint = "none" not in named and filecmp.cmp(named[0], named[1], shallow=False)
        subwords = [
            _copy_subwords(str(path), scratch, "" if joint else f".{language}", side.codec.word_starts)
            for path, language, side in zip(
                (settings.subwords, settings.target_subwords),
                model.languages,
                (model.source, model.target),
                strict=True,
            )
        ]
        source_lang, target_lang = settings.source_lang, settings.target_lang
        save_settings(
            scratch,
            ModelSettings(
                None, source_lang, target_lang, None, None, subwords[0], subwords[1], settings.moses, settings.lowercase
            ),
        )


def _copy_subwords(path: str, folder: Path, suffix: str, is_sentencepiece: bool) -> str:
    """Under the names that fairseq's hub interface looks for."""
    if path == "none":
        return path
    name = f"sentencepiece.bpe{suffix}.model" if is_sentencepiece else f"bpecodes{suffix}"
    return str(shutil.copyfile(path, folder / name))


def _average(checkpoints: list[Path], model: Model, first_stored: dict[str, Tensor], half: bool) -> dict[str, Tensor]:
    # Inference removes weight norm, so such a model's weights must come from its files.
    is_normed = any(name.endswith("weight_g") for name in first_stored)
    states = (
        [first_stored, *(read_checkpoint(path)["model"] for path in checkpoints[1:])]
        if is_normed
        else [each.state_dict() for each in model.members]
    )
    shapes = [{name: tensor.shape for name, tensor in state.items()} for state in states]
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
