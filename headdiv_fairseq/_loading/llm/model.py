"""An LLM, with the parts of `Weights` and `Model` that need no tokens."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

from ..._errors import require
from ..._formats.completions import Answer
from ..._options.running import ModelSettings, Resources
from ..folders import ModelFolder
from .prompts import Prompt

# What a server offers besides the languages that it was started with. An LLM does not list its own.
_LANGUAGES = (
    "en de ar bg bn cs da el es et fa fi fr he hi hr hu id it ja ko lt lv nb nl pl pt ro ru sk sl sv th tr uk vi zh"
).split()


@dataclass(frozen=True)
class Draw:
    prompt: str
    count: int
    temperature: float
    top_p: float
    seed: int
    max_tokens: int


class Chat(Protocol):
    name: str
    precision: str
    has_template: bool  # without one, it only continues a text
    concurrency: int
    most_choices: int  # of one draw

    def answers(self, draw: Draw) -> list[Answer]:
        """At least one, and no more than were asked for."""

    def fingerprint(self) -> dict[str, Any]: ...


class Llm:
    heads, serves_several_directions, is_tuned = None, True, False

    def __init__(self, folder: ModelFolder, resources: Resources, chat: Chat) -> None:
        self.folder, self.resources, self.chat = folder, resources, chat
        self.name, self.precision = chat.name, chat.precision

    def in_direction(self, direction: ModelSettings | None = None) -> "LlmModel":
        settings = (direction or ModelSettings()).over(self.folder.settings)
        return LlmModel(self, replace(self.folder, settings=settings), Prompt(settings, self.chat.has_template))

    def directions(self) -> dict[str, list[str]]:
        """A template that names no language is for one direction."""
        given = self.folder.settings
        if given.prompt is not None and "{target_" not in given.prompt:
            return {}
        codes = list(dict.fromkeys(filter(None, (given.source_lang, given.target_lang, *_LANGUAGES))))
        return dict.fromkeys(codes, codes)


@dataclass(frozen=True)
class LlmModel:
    weights: Llm
    folder: ModelFolder
    prompt: Prompt

    heads = None
    direction_is_guessed = moses_is_inferred = False

    @property
    def known_languages(self) -> tuple[str | None, str | None]:
        return self.folder.settings.source_lang, self.folder.settings.target_lang

    @property
    def languages(self) -> tuple[str, str]:
        return self.folder.settings.source_lang or "src", self.folder.settings.target_lang or "tgt"

    def require_direction(self, purpose: str) -> None:
        require(all(self.known_languages), f"{purpose} depends on the languages: set --source-lang and --target-lang")

    def fingerprint(self) -> dict[str, Any]:
        """Without the endpoint, so that work can go on at another one."""
        asked = {name: getattr(self.folder.settings, name) for name in ("prompt", "formality", "instructions")}
        return {**self.weights.chat.fingerprint(), **asked, "languages": self.languages}


def is_decoder_only(config: dict[str, Any]) -> bool:
    """One that also reads pictures keeps its decoder under text_config."""
    classes = str(config.get("architectures"))
    return not config.get("is_encoder_decoder") and (
        "CausalLM" in classes or "LMHeadModel" in classes or "text_config" in config
    )
