"""Adds the --head-sample-* flags to a fairseq task."""

import logging
from argparse import ArgumentParser
from dataclasses import dataclass, field, fields
from typing import Any, Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.sequence_generator import SequenceGenerator, SequenceGeneratorWithAlignment
from fairseq.tasks import TASK_DATACLASS_REGISTRY, TASK_REGISTRY
from omegaconf import II

from .._errors import require
from .._options.heads import DEFAULT_MAX_TOKENS, HeadOptions
from .attention import head_count
from .compat import FIELD_PREFIX, disable_encoder_fast_path, keeping_every_sentence, replace_task
from .generator import CommandFlags, HeadSamplingGenerator, fairseq_flag
from .runs import Resources

logger = logging.getLogger("headdiv_fairseq")


def _flag(default: object, help_text: str) -> Any:
    return field(default=default, metadata={"help": help_text})


# fairseq reads these annotations by their spelling, and knows Optional but not `int | None`.
@dataclass
class HeadSamplingConfig(FairseqDataclass):
    head_sample_k: int = _flag(0, "copy a drawn head to all where no source word has more than K votes; 0 is off")
    head_sample_m: int = _flag(HeadOptions.m, "number of runs, and of translations for each sentence")
    head_sample_head: Optional[int] = _flag(None, "always copy this head, counted from 0")  # noqa: UP045
    head_sample_pick: str = _flag(
        HeadOptions.pick,
        "top: each run's best; nth: run n's n-th best; diverse: M good and different ones "
        "from all runs; mbr: the single best by minimum Bayes risk",
    )
    head_sample_diversity: float = _flag(HeadOptions.diversity, "weight of diversity for --head-sample-pick diverse")
    head_sample_guard: float = _flag(
        HeadOptions.guard, "a copied head may only emit tokens with this share of the plain model's top probability"
    )
    head_sample_general: bool = _flag(False, "use the general path, through fairseq's own decoder and search")
    head_sample_int8: bool = _flag(False, "multiply in 8-bit integers on a CPU: faster, and not exact")
    head_sample_seed: int = II("common.seed")
    head_sample_max_tokens: Optional[int] = II("dataset.max_tokens")  # noqa: UP045
    head_sample_post_process: Optional[str] = II("common_eval.post_process")  # noqa: UP045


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
        with keeping_every_sentence(dataset, enabled="epoch" not in kwargs):
            return super().get_batch_iterator(dataset, *args, **kwargs)  # type: ignore[misc]

    def build_generator(self, models: Any, args: Any, *more: Any, **kwargs: Any) -> Any:
        stock = super().build_generator(models, args, *more, **kwargs)  # type: ignore[misc]
        if self._building_model:
            return stock
        settings = _read_settings(self.cfg, args)
        options = HeadOptions(**{each.name: settings[each.name] for each in fields(HeadOptions)})
        if not options.k:
            if options != HeadOptions(k=0, seed=options.seed) or settings["int8"]:
                logger.warning("the --head-sample-* flags do nothing without --head-sample-k")
            return stock
        _check(stock, list(models), args, options)
        args.nbest = options.m  # the commands print only this many
        resources = Resources(settings["general"], settings["int8"], settings["max_tokens"] or DEFAULT_MAX_TOKENS)
        flags = CommandFlags(
            print_alignment=getattr(args, "print_alignment", None),
            replace_unk=getattr(args, "replace_unk", None) is not None,
            removes_subwords=bool(settings["post_process"]),
            prefix_size=getattr(args, "prefix_size", 0),
            constraints=bool(getattr(args, "constraints", None)),
        )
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
    inherited = {"seed": getattr(task_config, "seed", HeadOptions.seed), "max_tokens": None, "post_process": None}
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


def _check(stock: Any, models: list[Any], args: Any, options: HeadOptions) -> None:
    for name in ("score_reference", "print_step", "retain_iter_history"):
        flag = "--" + name.replace("_", "-")
        require(not getattr(args, name, False), f"{flag} cannot be combined with --head-sample-k")
    options.check_heads(head_count(models), fairseq_flag)
    require(
        type(stock) in (SequenceGenerator, SequenceGeneratorWithAlignment),
        f"--head-sample-k needs fairseq's SequenceGenerator, and this task uses {type(stock).__name__}",
    )
    options.check(getattr(args, "beam", 5), fairseq_flag)
    require(
        getattr(args, "lm_path", None) is None or stock.lm_model is not None,
        "--lm-path cannot be used with --head-sample-k here: only fairseq-generate supports it",
    )
    nbest = getattr(args, "nbest", 1)
    require(
        nbest in (1, options.m) or getattr(args, "sampling", False),
        f"--nbest {nbest} cannot be combined with --head-sample-k: --head-sample-m sets the number of outputs",
    )
    require(
        not options.guard or not (stock.repeat_ngram_blocker or stock.match_source_len),
        "--head-sample-guard cannot be combined with --no-repeat-ngram-size or --match-source-len",
    )
