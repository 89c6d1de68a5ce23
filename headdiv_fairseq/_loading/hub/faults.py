"""Why transformers could not load a model. Its own errors seldom say, so the files are read one by one."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from ..._errors import HeaddivError, first_line
from .location import Location

_WHOLE_TOKENIZER = "tokenizer.json"
_OPTIONAL = (_WHOLE_TOKENIZER, "tokenizer_config.json", "target_vocab.json")


def tokenizer_fault(location: Location, config: dict[str, Any], error: Exception) -> HeaddivError:
    import transformers

    if damage := _damage(location, _TOKENIZER_READERS):
        return damage
    if lacking := _lacking_files(location.folder, config):
        return location.out_of_reach() or HeaddivError(
            f"{location.name} is incomplete: it lacks its tokenizer's files ({', '.join(lacking)}); "
            "a tuned model can take those of the model that it started from"
        )
    is_converted = any(location.folder.glob("*.model")) and not (location.folder / _WHOLE_TOKENIZER).exists()
    if is_converted and not transformers.utils.is_protobuf_available():
        return HeaddivError(f"{location.name} has no {_WHOLE_TOKENIZER}, so it needs protobuf: pip install protobuf")
    return _unexplained(location, "tokenizer", error)


def weights_fault(location: Location, error: Exception) -> HeaddivError:
    if "Unsupported global" in str(error):
        return HeaddivError(f"the weights of {location.name} hold Python objects, which could run code if loaded")
    if damage := _damage(location, _WEIGHT_READERS):
        return damage
    is_absent = isinstance(error, FileNotFoundError) or not any(
        any(location.folder.glob(pattern)) for pattern in ("model*.safetensors", "pytorch_model*.bin")
    )
    if is_absent and isinstance(error, OSError):
        return location.out_of_reach() or HeaddivError(
            f"{location.name} is incomplete, as after a half-finished download: {_brief(error)}"
        )
    return _unexplained(location, "weights", error)


def _unexplained(location: Location, part: str, error: BaseException) -> HeaddivError:
    if isinstance(error, ImportError):
        while error.__cause__:  # transformers imports late, and wraps the error that names the package
            error = error.__cause__
        return HeaddivError(f"{location.name} needs a package that is missing or broken here: {_brief(error)}")
    return location.out_of_reach() or HeaddivError(
        f"transformers cannot load the {part} of {location.name}: {_brief(error)}"
    )


def _brief(error: BaseException) -> str:
    return first_line(error)[:300]


def _damage(location: Location, readers: Mapping[str, Callable[[Path], object]]) -> HeaddivError | None:
    for pattern, read in readers.items():
        for path in sorted(location.folder.glob(pattern)):
            try:
                read(path)
            except (ImportError, MemoryError, PermissionError):
                continue  # these say nothing about the file
            except Exception:  # each format's own
                again = f"run `hf download {location.name} {path.name} --revision {location.commit} --force-download`"
                advice = again if location.commit else "copy or download it again"
                return HeaddivError(f"{path} is damaged, as after a half-finished download: {advice}")
    return None


def _lacking_files(folder: Path, config: dict[str, Any]) -> list[str]:
    import transformers
    from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

    kind = config.get("tokenizer_class") or TOKENIZER_MAPPING_NAMES.get(config["model_type"])
    with suppress(OSError, KeyError, TypeError):
        kind = _read_json(folder / "tokenizer_config.json")["tokenizer_class"]
    names: list[str] = []
    with suppress(AttributeError, ImportError):
        names = list(getattr(transformers, str(kind).removesuffix("Fast")).vocab_files_names.values())
    if _WHOLE_TOKENIZER in names and (folder / _WHOLE_TOKENIZER).exists():
        return []
    return [name for name in names if name not in _OPTIONAL and not (folder / name).exists()]


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _read_sentencepiece(path: Path) -> None:
    import sentencepiece

    sentencepiece.SentencePieceProcessor().LoadFromSerializedProto(path.read_bytes())


def _read_safetensors(path: Path) -> None:
    import safetensors

    path.open("rb").close()  # safetensors reports a file that it may not read as one that is missing
    safetensors.safe_open(path, "pt")


_TOKENIZER_READERS: dict[str, Callable[[Path], object]] = {
    **dict.fromkeys(("*token*.json", "*vocab*.json"), _read_json),
    **dict.fromkeys(("*.spm", "*.model"), _read_sentencepiece),
}
_WEIGHT_READERS: dict[str, Callable[[Path], object]] = {
    "*.index.json": _read_json,
    "model*.safetensors": _read_safetensors,
    "pytorch_model*.bin": lambda path: torch.load(path, map_location="meta", weights_only=True),
}
