"""A checkpoint's weights and settings, in any of the layouts that fairseq has had."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..._errors import require
from .safe_load import safe_load

FIELD_PREFIX = "head_sample_"


@dataclass(frozen=True)
class Stored:
    path: Path
    state: dict[str, Any]

    @property
    def tensors(self) -> dict[str, Tensor]:
        tensors: dict[str, Tensor] = self.state["model"]
        return tensors

    @property
    def is_flat(self) -> bool:
        """Before 2020, all the settings were in one Namespace."""
        return self.state.get("args") is not None

    def section(self, name: str) -> Mapping[str, Any]:
        section = self.state["args"] if self.is_flat else self.state["cfg"].get(name)
        return vars(section) if isinstance(section, Namespace) else section if isinstance(section, Mapping) else {}

    def kind(self, section: str, flag: str) -> str | None:
        """The registered name of its task, model or tokenizer."""
        settings = self.section(section)
        return (None if self.is_flat else settings.get("_name")) or settings.get(flag)


def read_checkpoint(path: Path) -> dict[str, Any]:
    state = safe_load(path)
    is_checkpoint = isinstance(state, dict) and isinstance(state.get("model"), dict)
    is_checkpoint = is_checkpoint and (
        isinstance(state.get("args"), Namespace) or isinstance(state.get("cfg"), Mapping)
    )
    require(is_checkpoint and any(map(torch.is_tensor, state["model"].values())), f"{path} is not a fairseq checkpoint")
    state.pop("last_optimizer_state", None)
    mend_old_settings(state)
    return dict(state)


def mend_old_settings(state: Any) -> None:
    """M2M-100 was trained with a backend that fairseq's configuration no longer accepts."""
    if isinstance(state, dict) and getattr(state.get("args"), "ddp_backend", None) == "simple":
        state["args"].ddp_backend = "legacy_ddp"


def without_our_fields(state: Any) -> Any:
    """Stock fairseq refuses a checkpoint whose task has fields that it does not know."""
    if not isinstance(state, dict) or not isinstance(state.get("cfg"), dict):
        return state

    def strip(section: Any) -> Any:
        if isinstance(section, Namespace):
            return Namespace(**strip(vars(section)))
        if isinstance(section, dict):
            return {key: value for key, value in section.items() if not str(key).startswith(FIELD_PREFIX)}
        return section

    return {**state, "cfg": {name: strip(section) for name, section in state["cfg"].items()}}
