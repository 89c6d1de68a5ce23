"""One checkpoint or an ensemble, with its dictionaries and text processing."""

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from torch import nn

from ..._decoding.network import Network
from ..._decoding.rules import SpecialTokens
from ..._errors import require
from ..._language.codes import by_source, choose_language
from ..._options.running import ModelSettings, Resources
from ..._runs.workdir import hash_files
from .. import standard
from ..folders import ModelFolder
from ..model import Model, Side, Weights
from ..segmenters import fits_dictionary, load_segmenter
from ..subwords import Codec, shows_moses
from ..vocabulary import EOS, PAD, UNK, Vocabulary, read_dictionary
from . import multilingual, stock
from .discovery import complete_settings
from .stored import Stored, read_checkpoint

logger = logging.getLogger("headdiv_fairseq")

_PLAIN_TASKS = ("translation", "translation_from_pretrained_xlm", multilingual.TASK)


class Checkpoints(Weights):
    def __init__(self, folder: ModelFolder, resources: Resources) -> None:
        super().__init__(folder, resources)
        for name in ("revision", "prompt"):
            require(
                getattr(folder.settings, name) is None, f"--{name} is for hub models, and this is a fairseq checkpoint"
            )
        self._stored = self._read()
        first = self._stored[0]
        self._task = first.kind("task", "task") or "translation"
        require(
            any(name.startswith("encoder.") for name in first.tensors),
            f"{first.path} was trained for the task {self._task}; headdiv runs translation models "
            "(fairseq's own commands can sample heads in other tasks: see add_head_sampling)",
        )
        is_tagged = self._task == multilingual.TASK
        self.tags = multilingual.Multilingual(first.section("task"), folder.path) if is_tagged else None
        self.serves_several_directions = is_tagged
        self._complete, self._guessed = complete_settings(folder, first, self.tags)
        self.vocabularies = self._vocabularies(self._complete.settings)
        if self._task not in _PLAIN_TASKS:
            logger.warning(f"{first.path} was trained for the task {self._task}, and is run as plain translation")
        self._described = [] if folder.settings.user_dir else list(filter(None, map(stock.describe, self._stored)))
        if len(self._described) == len(self._stored):
            self.heads = min(each.decoder.heads for each in self._described)
            limits = [each.max_positions for each in self._described]
        else:
            self._described, limits = [], self._examine_members()
        self.max_positions = min(each[0] for each in limits), min(each[1] for each in limits)

    @cached_property
    def members(self) -> list[nn.Module]:
        """fairseq's own models, in float32 on the CPU until the general path takes them."""
        from ..fairseq_models.build import build_model

        stored, self._stored = self._stored or self._read(), []
        for name, tensor in (pair for each in stored for pair in each.tensors.items()):
            if tensor.is_floating_point() and not name.endswith("_float_tensor"):  # which fairseq leaves uninitialised
                standard.finite(name, tensor)
        return [build_model(each, *self.vocabularies, self.folder.settings.user_dir) for each in stored]

    def freeze(self) -> list[Network]:
        if not self._described:
            from ..fairseq_models.freeze import freeze_model

            return [freeze_model(member, self.device, self.precision) for member in self.members]
        stored, self._stored = self._stored or self._read(), []
        return [
            standard.freeze(standard.Tensors(each.tensors, self.device, self.precision), shape.encoder, shape.decoder)
            for each, shape in zip(stored, self._described, strict=True)
        ]

    def directed(self, direction: ModelSettings | None) -> Model:
        settings, (source, target), warnings = self._settings_for(direction), self.vocabularies, []
        languages = str(settings.source_lang), str(settings.target_lang)
        is_inferred = settings.moses is None and (shows_moses(source.symbols) or shows_moses(target.symbols))
        settings = replace(settings, moses=bool(settings.moses) or is_inferred)
        codecs: list[Codec] = []
        for vocabulary, path, language in zip(
            self.vocabularies, (settings.subwords, settings.target_subwords), languages, strict=True
        ):
            segmenter = None if path == "none" else load_segmenter(Path(str(path)), vocabulary.indices)
            if segmenter and not codecs and not fits_dictionary(segmenter, vocabulary.symbols):
                warnings.append(
                    f"{path} does not belong to the dictionary {settings.source_dict}: it breaks up the dictionary's "
                    "own words, so name the model's own with --subwords"
                )
            codecs.append(
                Codec(vocabulary.indices, segmenter, language, bool(settings.moses), bool(settings.lowercase))
            )
        tagging = self.tags.tagging(languages, source, target) if self.tags else multilingual.Tagging()
        return Model(
            self,
            Side(source, codecs[0], tagging.before, tagging.after),
            Side(target, codecs[1], (), (EOS,)),
            SpecialTokens(tagging.start, EOS, UNK, (PAD,), self.max_positions[1] + 1 - len(tagging.start)),
            replace(self._complete, settings=settings),
            self._guessed,
            is_inferred,
            warnings,
        )

    def directions(self) -> dict[str, list[str]]:
        return by_source(self.tags.pairs if self.tags else ())

    def fingerprint(self, settings: ModelSettings) -> dict[str, Any]:
        text_files = (settings.source_dict, settings.target_dict, settings.subwords, settings.target_subwords)
        return {
            "model_sha256": hash_files(self.folder.checkpoints),
            "vocabulary_sha256": hash_files(path for path in text_files if path and path != "none"),
            "moses": settings.moses,
            "lowercase": settings.lowercase,
        }

    def _settings_for(self, direction: ModelSettings | None) -> ModelSettings:
        settings = self._complete.settings
        direction = direction or ModelSettings()
        require(direction.prompt is None, "--prompt is for hub models, and this is a fairseq checkpoint")
        if self.tags is None:
            choose_language(direction.source_lang, [str(settings.source_lang)], "--source-lang")
            choose_language(direction.target_lang, [str(settings.target_lang)], "--target-lang")
            return settings
        source, target = self.tags.direction(direction.over(self.folder.settings))
        own = self.folder.settings
        return replace(
            settings,
            source_lang=source,
            target_lang=target,
            subwords=str(self.folder.subword_model(source, target, own.subwords, "src") or "none"),
            target_subwords=str(
                self.folder.subword_model(target, source, own.target_subwords or own.subwords, "tgt") or "none"
            ),
        )

    def _read(self) -> list[Stored]:
        return [Stored(path, read_checkpoint(path)) for path in self.folder.checkpoints]

    def _vocabularies(self, settings: ModelSettings) -> tuple[Vocabulary, Vocabulary]:
        found = []
        for part, file in (("encoder", settings.source_dict), ("decoder", settings.target_dict)):
            vocabulary = read_dictionary(str(file))
            found.append(self.tags.extend(vocabulary) if self.tags else vocabulary)
            cause = "it is not the one that the model was trained with"
            if self._task not in _PLAIN_TASKS:
                cause += f", or the task {self._task} adds symbols, and only fairseq's own commands can run it"
            for each in self._stored:
                for name in (f"{part}.embed_tokens.weight", f"{part}.output_projection.weight"):
                    size = len(each.tensors.get(name, found[-1]))
                    require(
                        size == len(found[-1]),
                        f"the dictionary {file} has {len(found[-1])} symbols "
                        f"but the {part} of {each.path} has {size}: {cause}",
                    )
        return found[0], found[1]

    def _examine_members(self) -> list[tuple[int, int]]:
        from ..fairseq_models.freeze import head_count, max_positions, uncovered_part

        self.heads = head_count(self.members)
        self.uncovered = next(filter(None, map(uncovered_part, self.members)), None)
        for path, member in zip(self.folder.checkpoints, self.members, strict=True):
            if len(self.members) > 1 and head_count([member]) is None:
                self.headless = f"the {type(member).__name__} in {path}"
        return list(map(max_positions, self.members))
