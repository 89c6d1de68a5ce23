"""Find a model's files: checkpoints, dictionaries, subword models and saved settings."""

import os
import re
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from .._errors import HeaddivError, require
from .._io.output import read_versioned_json, write_json

DEMO_MODEL = Path(__file__).parent.parent / "demo_model"
SETTINGS_FILE = "headdiv.json"
SETTINGS_VERSION = 1
DEFAULT_CHECKPOINT = "model.pt"

_SUBWORD_NAME = re.compile(r".*\.(model|spm)(\.[\w-]+)?|(.*[._-])?(bpe)?codes?([._-].*)?")
_PAIR_IN_NAME = re.compile(r"(?<![A-Za-z])(?=([A-Za-z]+)[-_2]([A-Za-z]+))")


@dataclass(frozen=True)
class ModelSettings:
    """What a checkpoint does not say about itself. None leaves a setting to be found."""

    checkpoints: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    source_dict: str | None = None
    target_dict: str | None = None
    subwords: str | None = None
    target_subwords: str | None = None
    moses: bool | None = None
    lowercase: bool | None = None

    def over(self, base: "ModelSettings") -> "ModelSettings":
        return replace(base, **{name: value for name, value in asdict(self).items() if value is not None})


_PATH_SETTINGS = ("source_dict", "target_dict", "subwords", "target_subwords")


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    checkpoints: list[Path]
    settings: ModelSettings  # the user's, over the saved ones

    @classmethod
    def find(cls, model: str | os.PathLike[str] | None, given: ModelSettings) -> "ModelFolder":
        name = os.path.expanduser(DEMO_MODEL if model is None else model)
        if os.path.isdir(name):
            folder = Path(name)
            settings = given.over(load_settings(folder))
            return cls(folder, _checkpoints_in(folder, settings), settings)
        first, *others = [Path(name)] if os.path.exists(name) else map(Path, name.split(os.pathsep))
        checkpoints = [first, *(each if each.exists() else first.parent / each for each in others)]
        for checkpoint in checkpoints:
            require(checkpoint.is_file(), f"--model: no such file or folder: {checkpoint}")
        return cls(first.parent, checkpoints, given.over(load_settings(first.parent)))

    def absolute(self) -> "ModelFolder":
        """For a process with another working folder."""
        paths = {name: getattr(self.settings, name) for name in _PATH_SETTINGS}
        changes: dict[str, Any] = {
            name: os.path.abspath(path) for name, path in paths.items() if path not in (None, "none")
        }
        return ModelFolder(
            self.path.absolute(), [each.absolute() for each in self.checkpoints], replace(self.settings, **changes)
        )

    def dictionaries(self, training_data: str | None) -> dict[str, Path]:
        """By language: those beside the checkpoint, or else those of its training data."""
        for folder in (self.path, *([Path(training_data.split(os.pathsep)[0])] if training_data else [])):
            found = {path.name[5:-4]: path for path in sorted(folder.glob("dict.*.txt"))}
            if found:
                return found
        return {}

    def named_direction(self, languages: list[str], training_data: str | None) -> tuple[str, str] | None:
        """A direction such as `de-en` in the names of the binarised data, the folder or the checkpoint."""
        binarised = [path.name for path in self.path.glob("*.*-*.*.idx")]
        for names in (binarised, [self.checkpoints[0].name], [self.path.resolve().name], [training_data or ""]):
            pairs = {pair for name in names for pair in _PAIR_IN_NAME.findall(name)}
            pairs = {pair for pair in pairs if pair[0] != pair[1] and set(pair) <= set(languages)}
            if len(pairs) == 1:
                return pairs.pop()
        return None

    def subword_model(self, language: str, other_language: str, named: str | None) -> Path | None:
        if named is not None:
            require(named == "none" or os.path.isfile(named), f"no such subword model: {named}")
            return None if named == "none" else Path(named)
        candidates = [path for path in sorted(self.path.iterdir()) if path.is_file() and _is_subword_name(path.name)]
        tags = {path: re.split(r"[._-]", path.name) for path in candidates}
        own = [path for path in candidates if language in tags[path] and other_language not in tags[path]]
        joint = [path for path in candidates if (language in tags[path]) == (other_language in tags[path])]
        found = own or joint
        names = ", ".join(path.name for path in found)
        require(len(found) <= 1, f"{self.path} has several subword models ({names}): name one with --subwords")
        return found[0] if found else None


def load_settings(folder: Path) -> ModelSettings:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        return ModelSettings()
    saved = read_versioned_json(path, SETTINGS_VERSION)
    values = {each.name: saved[each.name] for each in fields(ModelSettings) if saved.get(each.name) is not None}
    for name, value in values.items():
        kind = bool if name in ("moses", "lowercase") else str
        require(isinstance(value, kind), f"{path}: {name} must be {'true or false' if kind is bool else 'text'}")
        if name in _PATH_SETTINGS and value != "none":
            values[name] = str(folder / value)
    return ModelSettings(**values)


def save_settings(folder: Path, settings: ModelSettings) -> None:
    """Paths inside the folder are saved relative to it, so that it can be moved."""
    values = {name: value for name, value in asdict(settings).items() if value is not None}
    for name in _PATH_SETTINGS:
        if values.get(name, "none") != "none":
            path, base = Path(os.path.abspath(values[name])), os.path.abspath(folder)
            values[name] = str(path.relative_to(base) if path.is_relative_to(base) else path)
    write_json(folder / SETTINGS_FILE, {"format_version": SETTINGS_VERSION, **values})


def _is_subword_name(name: str) -> bool:
    return bool(_SUBWORD_NAME.fullmatch(name)) and not name.endswith((".pt", ".md", ".py", ".vocab", ".log", ".sh"))


def _checkpoints_in(folder: Path, settings: ModelSettings) -> list[Path]:
    if settings.checkpoints:
        named = [folder / name for name in settings.checkpoints.split(":")]
        for path in named:
            require(path.is_file(), f"{folder / SETTINGS_FILE} names {path.name}, which is missing")
        return named
    candidates = sorted(folder.glob("*.pt"))
    if folder / DEFAULT_CHECKPOINT in candidates:
        return [folder / DEFAULT_CHECKPOINT]
    require(candidates, f"--model: {folder} has no checkpoint (*.pt)")
    if len(candidates) > 1:
        names = ", ".join(path.name for path in candidates)
        raise HeaddivError(
            f"{folder} has several checkpoints ({names}): name one, as in --model {candidates[0]}, "
            "or an ensemble, as in a.pt:b.pt"
        )
    return candidates
