"""Get a model and its tokenizer from the hub, its cache or a folder, with one line for whatever goes wrong."""

import json
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import errors, hf_hub_download

from ..._errors import HeaddivError, first_line, refuse_lfs_pointer, require
from ..folders import HUB_CONFIG, ModelFolder

_quiet = threading.Lock()


@dataclass(frozen=True)
class Fetched:
    model: Any
    tokenizer: Any
    commit: str | None  # None for a folder


def fetch(folder: ModelFolder, families: Collection[str]) -> Fetched:
    """The configuration comes first, so that an unsuitable model is refused before its weights are downloaded."""
    name, revision = str(folder.path), folder.settings.revision
    if folder.path.is_dir():
        require(revision is None, f"--revision is for a name on the hub, and {name} is a folder")
        config, commit = folder.path / HUB_CONFIG, None
        for path in folder.files():
            refuse_lfs_pointer(path)
    else:
        config = _download_config(name, revision)
        commit = config.parent.name
    _check_family(name, config, families)
    import transformers

    where: dict[str, Any] = {"revision": commit, "trust_remote_code": False}
    try:
        with _quietly(transformers.logging), torch.random.fork_rng([]):
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **where)
            model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, weights_only=True, **where
            )
    except Exception as error:  # the hub, its HTTP client and each format of weights have errors of their own
        advice = (
            "copy or download it again" if commit is None else "the same command, with the hub in reach, resumes it"
        )
        raise HeaddivError(
            f"{name} is incomplete or damaged, as after a half-finished download ({first_line(error)[:200]}): {advice}"
        ) from error
    missing = sorted(report["missing_keys"])
    require(not missing, f"{name} lacks {len(missing)} of its weights, such as {''.join(missing[:1])}")
    # Without its files, transformers makes a tokenizer of the special tokens alone.
    require(
        len(tokenizer) > len(tokenizer.all_special_tokens) + 2, f"{name} is incomplete: it lacks its tokenizer's files"
    )
    return Fetched(model.eval().requires_grad_(False), tokenizer, commit)


def _download_config(name: str, revision: str | None) -> Path:
    neither = f"--model {name} is no file or folder here, and"
    try:
        return Path(hf_hub_download(name, HUB_CONFIG, revision=revision))
    except errors.GatedRepoError:
        raise HeaddivError(
            f"{name} is gated: accept its terms on its page of the hub, and run `hf auth login`"
        ) from None
    except errors.RevisionNotFoundError:
        raise HeaddivError(f"--revision {revision}: {name} has no such branch, tag or commit") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise HeaddivError(f"{neither} the hub has no such model (for a private one, run `hf auth login`)") from None
    except errors.LocalEntryNotFoundError as error:
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        reason = f"refused it (HTTP {status})" if status else "cannot be reached"
        raise HeaddivError(f"{neither} it is not in the cache, and the hub {reason}") from None
    except errors.EntryNotFoundError:
        raise HeaddivError(f"{name} has no {HUB_CONFIG}, so it is not a transformers model") from None
    except Exception as error:  # its HTTP client's own
        raise HeaddivError(f"{neither} the hub cannot be reached or refused it ({first_line(error)})") from error


def _check_family(name: str, path: Path, families: Collection[str]) -> None:
    try:
        config = json.loads(path.read_bytes())
        kind, classes = str(config["model_type"]), " ".join(config.get("architectures") or ())
    except (ValueError, KeyError, TypeError, RecursionError):
        raise HeaddivError(f"{path} is damaged, or is not the configuration of a transformers model") from None
    is_decoder_only = "CausalLM" in classes or "LMHeadModel" in classes
    require(
        not is_decoder_only, f"{name} is a decoder-only model ({kind}), which has no attention over a source to sample"
    )
    require(
        kind in families, f"{name} is of the family {kind}, which is not supported; these are: {', '.join(families)}"
    )


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Hides transformers' notices and its bar for reading weights. The bar of a download is huggingface_hub's."""
    with _quiet:
        level = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True}))
        try:
            yield
        finally:
            logging.set_tqdm_hook(hook)
            logging.set_verbosity(level)
