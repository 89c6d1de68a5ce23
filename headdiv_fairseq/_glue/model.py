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

from .._text.errors import HeaddivError, first_line, require
from .._text.folders import ModelFolder, ModelSettings
from .._text.subwords import Codec, load_segmenter, uses_continuations, uses_word_starts
from .._text.workdir import hash_files
from .attention import head_count
from .compat import disable_encoder_fast_path

logger = logging.getLogger("headdiv_fairseq")

_DTYPES = {"fp32": torch.float32, "int8": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
_TASKS = ("translation", "translation_from_pretrained_xlm")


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
    folder, guessed = _complete(folder, state)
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


def _complete(folder: ModelFolder, state: dict[str, Any]) -> tuple[ModelFolder, bool]:
    """Fill in every setting that the user left open; also says whether the direction is a guess."""
    settings, task = folder.settings, state["cfg"].task
    name = getattr(task, "_name", None) or getattr(task, "task", "translation")
    require(
        name in _TASKS,
        f"{folder.checkpoints[0]} was trained for the task {name}; headdiv runs translation models "
        "(fairseq's own commands can sample heads in other tasks: see add_head_sampling)",
    )
    data = getattr(task, "data", None)
    found = folder.dictionaries(data)
    recorded = (getattr(task, "source_lang", None), getattr(task, "target_lang", None))
    source, target, guessed = _direction(folder, found, recorded, data, state["model"])

    def dictionary(named: str | None, language: str, flag: str) -> str:
        path = Path(named) if named else found.get(language, folder.path / "dict.txt")
        missing = path if named else folder.path / f"dict.{language}.txt"
        require(path.is_file(), f"no dictionary at {missing}: put it there or name it with {flag}")
        return str(path)

    source_subwords = folder.subword_model(source, target, settings.subwords)
    # A named subword model serves both sides, unless the target has one of its own.
    target_subwords = folder.subword_model(target, source, settings.target_subwords or settings.subwords)
    complete = ModelSettings(
        checkpoints=settings.checkpoints,
        source_lang=source,
        target_lang=target,
        source_dict=dictionary(settings.source_dict, source, "--source-dict"),
        target_dict=dictionary(settings.target_dict, target, "--target-dict"),
        subwords=str(source_subwords or "none"),
        target_subwords=str(target_subwords or "none"),
        moses=bool(settings.moses if settings.moses is not None else _trained_with_moses(state["cfg"])),
        lowercase=bool(settings.lowercase),
    )
    return replace(folder, settings=complete), guessed


def _trained_with_moses(config: Any) -> bool:
    return getattr(getattr(config, "tokenizer", None), "_name", None) == "moses"


def _direction(
    folder: ModelFolder, found: dict[str, Path], recorded: tuple[Any, Any], data: str | None, weights: dict[str, Any]
) -> tuple[str, str, bool]:
    settings = folder.settings
    source, target = settings.source_lang, settings.target_lang
    if not (source or target):
        source, target = recorded
    named = [Path(path).name.split(".") for path in (settings.source_dict, settings.target_dict) if path]
    if not (source or target) and len(named) == 2:
        source, target = (
            parts[1] if len(parts) == 3 else role for parts, role in zip(named, ("src", "tgt"), strict=True)
        )
    if source and target:
        return source, target, False
    languages = list(found) or [each for each in recorded if each]
    if not (source or target) and (pair := folder.named_direction(languages, data)):
        return *pair, False
    require(languages, f"no dictionaries (dict.*.txt) in {folder.path}: name them with --source-dict and --target-dict")
    others = [language for language in languages if language not in (source, target)]
    require(
        len(others) == (1 if source or target else 2),
        f"cannot tell the languages of {folder.path} from its dictionaries ({', '.join(languages)}): "
        "name them with --source-lang and --target-lang",
    )
    if source or target:
        return source or others[0], target or others[0], False
    first, second = (_load_dictionary(str(found[language])) for language in others)
    if len(first) != len(second) and len(second) == len(weights.get("encoder.embed_tokens.weight", ())):
        return others[1], others[0], False
    require(
        len(first) != len(second) or first.symbols == second.symbols,
        f"the model does not record whether it translates from {others[0]} or {others[1]}: set --source-lang",
    )
    # With one dictionary for both, the order affects only language names and Moses's rules.
    return others[0], others[1], len(first) == len(second)


def _load_dictionary(path: str) -> Dictionary:
    try:
        return Dictionary.load(path)
    except Exception as error:  # fairseq raises the base class for a wrong encoding
        is_pointer = Path(path).read_bytes().startswith(b"version https://git-lfs")
        reason = "it is a Git LFS pointer; run `git lfs pull`" if is_pointer else first_line(error)
        raise HeaddivError(f"{path} is not a fairseq dictionary: {reason}") from error


def _side(dictionary_path: Any, subwords: Any, language: Any, settings: ModelSettings) -> Side:
    dictionary = _load_dictionary(dictionary_path)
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
