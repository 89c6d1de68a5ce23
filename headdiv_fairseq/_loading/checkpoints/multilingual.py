"""The language tags of fairseq's task translation_multi_simple_epoch, which trained M2M-100 and mBART-50."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._errors import require
from ..._formats.lines import read_raw_lines
from ..._language.codes import choose_language
from ..._options.running import ModelSettings
from ..vocabulary import EOS, Vocabulary

TASK = "translation_multi_simple_epoch"


@dataclass(frozen=True)
class Tagging:
    before: tuple[int, ...] = ()  # the source's words
    after: tuple[int, ...] = (EOS,)
    start: tuple[int, ...] = (EOS,)  # of the target


@dataclass(frozen=True)
class Multilingual:
    task: Mapping[str, Any]
    folder: Path

    @property
    def pairs(self) -> list[list[str]]:
        return [pair.split("-") for pair in _listed(self.task.get("lang_pairs"))]

    @property
    def languages(self) -> list[str]:
        """In the order of their tags."""
        if named := self.task.get("lang_dict"):
            path = self._moved(named)
            require(path.is_file(), f"the model needs its list of languages, {path.name}: put it in {self.folder}")
            return [line.strip() for _, line in read_raw_lines(path)]
        return _listed(self.task.get("langs")) or sorted({language for pair in self.pairs for language in pair})

    def direction(self, settings: ModelSettings) -> tuple[str, str]:
        """Without a tag for the target, only those that it was trained to write can be had."""
        source_spec, target_spec = self._specs
        sources, targets = ({pair[side] for pair in self.pairs} for side in (0, 1))
        if settings.source_lang:
            sources |= set(self.languages)
        if settings.target_lang and (target_spec or (source_spec or "").startswith("tgt")):
            targets |= set(self.languages)
        source = choose_language(settings.source_lang, sources, "--source-lang")
        return source, choose_language(settings.target_lang, targets, "--target-lang")

    def dictionary(self, role: str, by_language: Path) -> Path:
        named = self.task.get("fixed_dictionary") or self.task.get(f"{role}_dict")
        found = [self._moved(named)] if named else []
        found += [by_language, *sorted(self.folder.glob("model_dict*.txt"))]
        return next((path for path in found if path.is_file()), by_language)

    def extend(self, vocabulary: Vocabulary) -> Vocabulary:
        specs = _listed(self.task.get("langtoks_specs")) or ["main"]
        tags = [self._tag(language, spec) for spec in specs for language in self.languages]
        has_mask = self.task.get("lang_tok_style") == "mbart" or "mono_dae" in (self.task.get("extra_data") or ())
        return vocabulary.with_tags(tags + ["<mask>"] * has_mask)

    def tagging(self, languages: tuple[str, str], source: Vocabulary, target: Vocabulary) -> Tagging:
        def tag(vocabulary: Vocabulary, spec: str | None, language: str) -> tuple[int, ...]:
            return (vocabulary.indices[self._tag(language, spec)],) if spec else ()

        source_spec, target_spec = self._specs
        in_source = tag(source, source_spec, languages[0 if (source_spec or "").startswith("src") else 1])
        in_target = tag(target, target_spec, languages[1])
        if self.task.get("lang_tok_replacing_bos_eos"):
            return Tagging((), in_source or (EOS,), in_target or (EOS,))
        return Tagging(in_source, (EOS,), (EOS, *in_target))

    @property
    def _specs(self) -> tuple[str | None, str | None]:
        implied = (self.task.get("encoder_langtok"), "tgt" if self.task.get("decoder_langtok") else None)
        source, target = (self.task.get("langtoks") or {}).get("main", implied)
        return source, target

    def _tag(self, language: str, spec: str) -> str:
        name = language + next((f"_{kind}" for kind in ("dae", "mined") if spec.endswith(kind)), "")
        return f"[{name}]" if self.task.get("lang_tok_style") == "mbart" else f"__{name}__"

    def _moved(self, recorded: str) -> Path:
        """A file that training read, which has probably come along with the checkpoint."""
        beside = self.folder / Path(recorded).name
        return Path(recorded) if not beside.is_file() and Path(recorded).is_file() else beside


def _listed(value: Any) -> list[str]:
    return value.split(",") if isinstance(value, str) and value else list(value or ())
