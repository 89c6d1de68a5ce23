"""Work out a model's languages, dictionaries and subwords from its checkpoint and folder."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._errors import HeaddivError, require
from ..._language.codes import choose_language, is_language
from ..._options.running import ModelSettings
from ..folders import DEMO_MODEL, ModelFolder, load_settings
from ..vocabulary import read_dictionary
from .multilingual import Multilingual
from .stored import Stored


def complete_settings(folder: ModelFolder, stored: Stored, tags: Multilingual | None) -> tuple[ModelFolder, bool]:
    """Fill in the settings that the user left open; also says whether the direction is a guess."""
    settings, task = folder.settings, stored.section("task")
    data = task.get("data")
    data = str(data[0] if isinstance(data, list) else data) if data else None
    found = folder.dictionaries(data)
    if tags is None:
        recorded = (task.get("source_lang"), task.get("target_lang"))
        source, target, guessed = _direction(folder, found, recorded, data, stored.tensors)
    else:
        # Its languages share their dictionaries, so any pair finds them while the direction is still open.
        some = ModelSettings(None, tags.pairs[0][0], tags.pairs[0][-1]) if tags.pairs else settings
        (source, target), guessed = tags.direction(settings.over(some)), False

    def dictionary(named: str | None, language: str, role: str) -> str:
        path = Path(named) if named else found.get(language, folder.path / "dict.txt")
        if tags is not None and not named:
            path = tags.dictionary(role, found.get(language) or next(iter(found.values()), path))
        missing = path if named else folder.path / f"dict.{language}.txt"
        require(path.is_file(), f"no dictionary at {missing}: put it there or name it with --{role}-dict")
        return str(path)

    source_subwords = folder.subword_model(source, target, settings.subwords, "src")
    # A named subword model serves both sides, unless the target has one of its own.
    target_subwords = folder.subword_model(target, source, settings.target_subwords or settings.subwords, "tgt")
    complete = replace(
        settings,
        source_lang=source,
        target_lang=target,
        source_dict=dictionary(settings.source_dict, source, "source"),
        target_dict=dictionary(settings.target_dict, target, "target"),
        subwords=str(source_subwords or "none"),
        target_subwords=str(target_subwords or "none"),
        moses=True if settings.moses is None and stored.kind("tokenizer", "tokenizer") == "moses" else settings.moses,
        lowercase=bool(settings.lowercase),
    )
    return replace(folder, settings=complete), guessed


def _own_direction(folder: ModelFolder, recorded: tuple[Any, Any]) -> tuple[str, str] | None:
    """The user's languages in the model's own codes, if its folder or its checkpoint has any. Others are refused."""
    given, saved = folder.settings, load_settings(folder.path)
    known = [pair for pair in ((saved.source_lang, saved.target_lang), recorded) if all(map(is_language, pair))]
    for source, target in known:
        with suppress(HeaddivError):
            return choose_language(given.source_lang, [str(source)], "--source-lang"), choose_language(
                given.target_lang, [str(target)], ""
            )
    if known:
        name = "the demo model" if folder.path == DEMO_MODEL else folder.path
        raise HeaddivError(
            f"--source-lang and --target-lang: {name} translates only from {known[0][0]} into {known[0][1]}, "
            "so name a model for your languages with --model"
        )
    return None


def _direction(
    folder: ModelFolder, found: dict[str, Path], recorded: tuple[Any, Any], data: str | None, weights: dict[str, Any]
) -> tuple[str, str, bool]:
    settings = folder.settings
    source, target = settings.source_lang, settings.target_lang
    if not (source or target):
        source, target = recorded
    elif not folder.may_rename:
        source, target = _own_direction(folder, recorded) or (source, target)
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
    first, second = (read_dictionary(found[language]) for language in others)
    if len(first) != len(second) and len(second) == len(weights.get("encoder.embed_tokens.weight", ())):
        return others[1], others[0], False
    require(
        len(first) != len(second) or first.symbols == second.symbols,
        f"the model does not record whether it translates from {others[0]} or {others[1]}: set --source-lang",
    )
    # With one dictionary for both, whatever needs to know the languages refuses this guess.
    return others[0], others[1], len(first) == len(second)
