"""Load a user's model, with its dictionaries and text processing."""

import logging
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.data import Dictionary
from fairseq.models import ARCH_MODEL_REGISTRY, MODEL_REGISTRY
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import nn

from ..._errors import HeaddivError, first_line, require
from ..._io.workdir import hash_files
from ..._plugin.attention import head_count
from ..._plugin.compat import disable_encoder_fast_path
from ..._words.subwords import Codec, load_segmenter, uses_continuations, uses_word_starts
from ..folders import ModelFolder, ModelSettings
from .discovery import complete_settings, load_dictionary

logger = logging.getLogger("headdiv_fairseq")

_DTYPES = {"fp32": torch.float32, "int8": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Side:
    """The source or the target of a model."""

    dictionary: Dictionary
    codec: Codec

    def ids(self, pieces: list[str]) -> list[int]:
        """With the end mark. Text that spells a control symbol, such as `</s>`, is an unknown word."""
        indices, unknown, special = self.dictionary.indices, self.dictionary.unk(), self.dictionary.nspecial
        ids = (indices.get(piece, unknown) for piece in pieces)
        return [index if index >= special else unknown for index in ids] + [self.dictionary.eos()]

    def pieces(self, ids: list[int]) -> list[str]:
        silent = (self.dictionary.eos(), self.dictionary.bos())
        return [self.dictionary.symbols[index] for index in ids if index not in silent]

    @property
    def lacks_subword_model(self) -> bool:
        symbols = self.dictionary.symbols
        return self.codec.segment is None and (uses_word_starts(symbols) or uses_continuations(symbols))


@dataclass(frozen=True)
class Model:
    members: list[nn.Module]
    task: TranslationTask
    source: Side
    target: Side
    folder: ModelFolder  # its settings are complete
    direction_is_guessed: bool

    @property
    def heads(self) -> int | None:
        return head_count(self.members)

    @property
    def device(self) -> torch.device:
        return next(self.members[0].parameters()).device

    @property
    def max_source_pieces(self) -> int:
        """One position goes to the end mark."""
        return min(int(member.encoder.max_positions()) for member in self.members) - 1  # type: ignore[union-attr,operator]

    @property
    def languages(self) -> tuple[str, str]:
        return str(self.folder.settings.source_lang), str(self.folder.settings.target_lang)

    def fingerprint(self) -> dict[str, Any]:
        """All that decides this model's outputs, wherever its files lie."""
        settings = self.folder.settings
        text_files = (settings.source_dict, settings.target_dict, settings.subwords, settings.target_subwords)
        return {
            "model_sha256": hash_files(self.folder.checkpoints),
            "vocabulary_sha256": hash_files(path for path in text_files if path and path != "none"),
            "languages": self.languages,
            "moses": settings.moses,
            "lowercase": settings.lowercase,
        }

    def warn_if_direction_is_guessed(self) -> None:
        if self.direction_is_guessed:
            logger.warning(
                "the model does not record its direction; taking %s to %s (set --source-lang if that is wrong)",
                *self.languages,
            )

    def settled_folder(self) -> ModelFolder:
        """For saving. A guessed direction is left open, so that it never becomes a recorded fact."""
        if not self.direction_is_guessed:
            return self.folder
        return replace(self.folder, settings=replace(self.folder.settings, source_lang=None, target_lang=None))


def load_model(folder: ModelFolder, device: str = "cpu", precision: str = "fp32") -> Model:
    where = resolve_device(device, precision)
    state = read_checkpoint(folder.checkpoints[0])
    folder, guessed = complete_settings(folder, state)
    settings = folder.settings
    source = _side(settings.source_dict, settings.subwords, settings.source_lang, settings)
    target = _side(settings.target_dict, settings.target_subwords, settings.target_lang, settings)
    task = TranslationTask(TranslationConfig(), source.dictionary, target.dictionary)
    members = []
    for index, path in enumerate(folder.checkpoints):
        member = _build(path, read_checkpoint(path) if index else state, task, settings)
        members.append(member.to(where, _DTYPES[precision]))
    return Model(members, task, source, target, folder, guessed)


def read_checkpoint(path: Path) -> dict[str, Any]:
    state: dict[str, Any] = checkpoint_utils.load_checkpoint_to_cpu(str(path))
    require(state.get("cfg") is not None and "model" in state, f"{path} is not a fairseq checkpoint")
    state.pop("last_optimizer_state", None)
    return state


def resolve_device(name: str, precision: str) -> torch.device:
    require(precision in _DTYPES, f"--precision must be one of {', '.join(_DTYPES)}, not {precision}")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() and precision != "int8" else "cpu"
    kind, _, number = name.partition(":")
    known = kind in ("cpu", "cuda") and (number.isdigit() or not number)
    require(known, f"--device must be auto, cpu, cuda or cuda:N, not {name}")
    require(kind == "cpu" or int(number or 0) < torch.cuda.device_count(), f"--device {name}: no such GPU is available")
    require(kind == "cpu" or precision != "int8", "--precision int8 runs on the CPU; on a GPU use fp16 or bf16")
    return torch.device(name)


def _side(dictionary_path: Any, subwords: Any, language: Any, settings: ModelSettings) -> Side:
    dictionary = load_dictionary(dictionary_path)
    segment = None if subwords == "none" else load_segmenter(Path(subwords))
    return Side(
        dictionary, Codec(dictionary.symbols, segment, language, bool(settings.moses), bool(settings.lowercase))
    )


def _build(path: Path, state: dict[str, Any], task: TranslationTask, settings: ModelSettings) -> nn.Module:
    config = state["cfg"].model
    name = getattr(config, "_name", None) or getattr(config, "arch", None)
    require(
        name in ARCH_MODEL_REGISTRY or name in MODEL_REGISTRY,
        f"{path} needs the architecture {name}, from another plugin",
    )
    for part, dictionary, file in (
        ("encoder", task.source_dictionary, settings.source_dict),
        ("decoder", task.target_dictionary, settings.target_dict),
    ):
        size = len(state["model"].get(f"{part}.embed_tokens.weight", dictionary))
        require(
            size == len(dictionary),
            f"the dictionary {file} has {len(dictionary)} symbols but the {part} of {path} has {size}: "
            "it is not the one that the model was trained with",
        )
    if isinstance(config, Namespace):
        # Embedding files only seed training, and rarely travel with a model.
        config.encoder_embed_path = config.decoder_embed_path = None
    try:
        with torch.random.fork_rng([]):
            model: Any = task.build_model(config, from_checkpoint=True)
        model.load_state_dict(state["model"], strict=True, model_cfg=config)
    except (RuntimeError, ValueError) as error:
        raise HeaddivError(f"{path} does not fit its own architecture or dictionaries: {first_line(error)}") from error
    model.make_generation_fast_(need_attn=True)
    disable_encoder_fast_path(model)
    return model.requires_grad_(False)
