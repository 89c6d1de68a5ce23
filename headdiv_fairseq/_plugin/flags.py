"""Adds the --head-sample-* flags to a fairseq task."""

import logging
from argparse import ArgumentParser
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.sequence_generator import SequenceGenerator, SequenceGeneratorWithAlignment
from fairseq.tasks import TASK_DATACLASS_REGISTRY, TASK_REGISTRY
from omegaconf import II

from .._errors import require
from .._loading.checkpoints.stored import FIELD_PREFIX
from .._loading.fairseq_models.build import disable_encoder_fast_path
from .._options.decoding import Decoding
from .._options.running import Resources
from .compat import keep_every_sentence, print_faster, read_settings_faster, replace_task
from .generator import CommandFlags, HeadSamplingGenerator

logger = logging.getLogger("headdiv_fairseq")

_OURS = {each.name: each for kind in (Decoding, Resources) for each in kind.declared() if each.declared.in_fairseq}


class _FairseqDecoding(Decoding):
    @classmethod
    def flag(cls, name: str) -> str:
        return "--" + (FIELD_PREFIX * (name in _OURS) + name).replace("_", "-")


def _field(name: str, kind: Any, default: object, help_text: str | None = None) -> tuple[str, Any, Any]:
    return FIELD_PREFIX + name, kind, field(default=default, metadata={"help": help_text} if help_text else {})


# fairseq reads these types by their spelling, and knows Optional but not `int | None`.
HeadSamplingConfig: Any = make_dataclass(
    "HeadSamplingConfig",
    [
        _field("k", int, 0, "copy a drawn head to all where no source word has more than K votes; 0 is off"),
        *(
            _field(name, Optional[each.kind] if each.is_optional else each.kind, each.default, each.declared.help)  # noqa: UP045
            for name, each in _OURS.items()
            if name != "k"
        ),
        _field("int8", bool, False, "multiply in 8-bit integers on a CPU: faster, and not exact"),
        _field("seed", int, II("common.seed")),
        _field("max_tokens", Optional[int], II("dataset.max_tokens")),  # noqa: UP045
        _field("post_process", Optional[str], II("common_eval.post_process")),  # noqa: UP045
    ],
    bases=(FairseqDataclass,),
)
HeadSamplingConfig.__module__ = __name__


class HeadSamplingTask:
    """Mixed in ahead of a fairseq task."""

    cfg: Any
    _building_model = False

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        # The generator that --eval-bleu builds in here stays stock, so that training is unchanged.
        self._building_model = True
        try:
            model = super().build_model(cfg, **{"from_checkpoint": True} if from_checkpoint else {})  # type: ignore[misc]
        finally:
            self._building_model = False
        disable_encoder_fast_path(model)
        return model

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        # Only the trainer passes an epoch, and its batches stay as the build makes them.
        if "epoch" not in kwargs:
            keep_every_sentence(dataset)
        return super().get_batch_iterator(dataset, *args, **kwargs)  # type: ignore[misc]

    def build_generator(self, models: Any, args: Any, *more: Any, **kwargs: Any) -> Any:
        stock = super().build_generator(models, args, *more, **kwargs)  # type: ignore[misc]
        if self._building_model:
            return stock
        # A task without a dataclass keeps its flags in `args`.
        settings = _read_settings(getattr(self, "args", None) if self.cfg is None else self.cfg, args)
        settings["k"] = settings["k"] or None
        if settings["k"] is None and settings["variety"] is None:
            if settings["int8"] or any(settings[name] != each.default for name, each in _OURS.items()):
                logger.warning("the --head-sample-* flags do nothing without --head-sample-k or --head-sample-variety")
            return stock
        repeats = getattr(stock, "repeat_ngram_blocker", None)
        search = {
            "beam": getattr(stock, "beam_size", 5),
            "no_repeat_ngram_size": repeats.no_repeat_ngram_size if repeats else 0,
        }
        options = _FairseqDecoding.among(settings | search).filled()
        _check(stock, args, options)
        options.warn_of_idle_options()
        args.nbest = options.m  # the commands print only this many
        precision = "int8" if settings["int8"] else "fp32"
        resources = Resources(
            precision=precision, max_tokens=settings["max_tokens"] or None, general=settings["general"]
        )
        flags = CommandFlags(
            print_alignment=getattr(args, "print_alignment", None),
            replace_unk=getattr(args, "replace_unk", None) is not None,
            removes_subwords=bool(settings["post_process"]),
            prefix_size=getattr(args, "prefix_size", 0),
            constraints=bool(getattr(args, "constraints", None)),
            language_tag=_language_tag(self),
        )
        for dictionary in (getattr(self, "src_dict", None), stock.tgt_dict):
            print_faster(dictionary)
        read_settings_faster(args)
        return HeadSamplingGenerator(stock, options, resources, flags)


def add_head_sampling(task: str) -> None:
    """Give the registered fairseq task of this name the --head-sample-* flags."""
    require(task in TASK_REGISTRY, f"no fairseq task is registered as {task!r}; import its module first")
    base, base_config = TASK_REGISTRY[task], TASK_DATACLASS_REGISTRY.get(task)
    if issubclass(base, HeadSamplingTask):
        return

    def add_args(parser: ArgumentParser) -> None:
        base.add_args(parser)
        gen_parser_from_dataclass(parser, HeadSamplingConfig())

    members = {} if base_config else {"add_args": staticmethod(add_args)}
    subclass = type(f"HeadSampling_{task}", (HeadSamplingTask, base), members)
    config = base_config and dataclass(type(f"HeadSampling_{task}_config", (HeadSamplingConfig, base_config), {}))
    for made in filter(None, (subclass, config)):
        # Pickle finds a class by its module and name, as it must when fairseq spawns workers.
        made.__module__, globals()[made.__name__] = __name__, made
    replace_task(task, subclass, config)


def _read_settings(task_config: Any, call_args: Any) -> dict[str, Any]:
    """A hub call's arguments, which land in the generation settings, override the task's."""
    inherited = {"seed": getattr(task_config, "seed", Decoding.seed), "max_tokens": None, "post_process": None}
    settings = {}
    for each in fields(HeadSamplingConfig):
        if each.name.startswith(FIELD_PREFIX):
            name = each.name.removeprefix(FIELD_PREFIX)
            values = [getattr(call_args, each.name, None), getattr(task_config, each.name, None)]
            if name == "seed":
                values.insert(1, getattr(call_args, "seed", None))
            given = [value for value in values if value is not None and not str(value).startswith("${")]
            settings[name] = given[0] if given else inherited.get(name, each.default)
    return settings


def _language_tag(task: Any) -> int | None:
    if not hasattr(task, "data_manager"):
        return None
    tag: int | None = task.data_manager.get_decoder_langtok(task.args.target_lang, task.args.langtoks["main"][1])
    return tag


def _check(stock: Any, args: Any, options: Decoding) -> None:
    refused, ours = ["score_reference", "print_step", "retain_iter_history"], options.flag("k")
    if options.variety is not None:
        # Its own searches take their place.
        refused += ["sampling", "diverse_beam_groups", "diversity_rate", "constraints", "match_source_len", "lm_path"]
        ours = options.flag("variety")
    for name in refused:
        require(getattr(args, name, None) in (None, False, -1), f"{options.flag(name)} cannot be combined with {ours}")
    require(
        type(stock) in (SequenceGenerator, SequenceGeneratorWithAlignment),
        f"--head-sample-k needs fairseq's SequenceGenerator, and this task uses {type(stock).__name__}",
    )
    require(
        getattr(args, "lm_path", None) is None or stock.lm_model is not None,
        "--lm-path cannot be used with --head-sample-k here: only fairseq-generate supports it",
    )
    nbest = getattr(args, "nbest", 1)
    require(
        nbest in (1, options.m) or getattr(args, "sampling", False),
        f"--nbest {nbest} cannot be combined with {ours}: --head-sample-m sets the number of outputs",
    )
    require(
        not (options.guard and stock.match_source_len), "--head-sample-guard cannot be combined with --match-source-len"
    )
