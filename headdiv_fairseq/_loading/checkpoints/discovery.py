"""Work out a model's languages, dictionaries and subwords from its checkpoint and folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary

from ..._errors import HeaddivError, first_line, refuse_lfs_pointer, require
from ..folders import ModelFolder, ModelSettings

_TASKS = ("translation", "translation_from_pretrained_xlm")


def complete_settings(folder: ModelFolder, state: dict[str, Any]) -> tuple[ModelFolder, bool]:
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
    first, second = (load_dictionary(str(found[language])) for language in others)
    if len(first) != len(second) and len(second) == len(weights.get("encoder.embed_tokens.weight", ())):
        return others[1], others[0], False
    require(
        len(first) != len(second) or first.symbols == second.symbols,
        f"the model does not record whether it translates from {others[0]} or {others[1]}: set --source-lang",
    )
    # With one dictionary for both, the order affects only language names and Moses's rules.
    return others[0], others[1], len(first) == len(second)


def load_dictionary(path: str) -> Dictionary:
    try:
        return Dictionary.load(path)
    except Exception as error:  # fairseq raises the base class for a wrong encoding
        refuse_lfs_pointer(path)
        raise HeaddivError(f"{path} is not a fairseq dictionary: {first_line(error)}") from error
