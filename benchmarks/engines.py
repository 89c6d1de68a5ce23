"""The engines that the speed benchmark times. Each takes and returns subwords; loading is never timed."""

import multiprocessing
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from headdiv_fairseq._loading.checkpoints.model import Model, load_model
from headdiv_fairseq._plugin.runs import Resources

from headdiv_fairseq._jobs.pipeline import Pipeline, TextOptions
from headdiv_fairseq._loading.folders import ModelFolder, ModelSettings
from headdiv_fairseq._options.methods import Decoding
from headdiv_fairseq._words.subwords import merge_pieces

Outputs = list[list[str]]
Run = Callable[[list[str]], Outputs]
Settings = dict[str, Run]  # by description


@dataclass(frozen=True)
class Subject:
    path: str
    device: str = "cpu"
    precision: str = "fp32"
    min_len: int = 1
    max_len: int = 200

    def load(self) -> Model:
        return load_model(ModelFolder.find(self.path, ModelSettings()), self.device, self.precision)

    def decoding(self, k: int = 4, **options: object) -> Decoding:
        return Decoding(k=k, min_len=self.min_len, max_len_b=self.max_len, **options)


def pipeline(model: Model, options: Decoding, resources: Resources) -> Pipeline:
    return Pipeline(model, options, resources, TextOptions(pre_encoded=True))


def ours(model: Model, options: Decoding, resources: Resources) -> Run:
    translate = pipeline(model, options, resources).translate_texts
    return lambda lines: [[each.text for each in found] for found in translate(lines)]


def our_settings(subject: Subject, cores: int) -> Settings:
    model, int8 = subject.load(), subject.precision == "int8"
    budgets = (3000, 6000, 12_000) if subject.device == "cpu" else (24_000, 96_000)
    choices = [(budget, cores) for budget in budgets] + [(budgets[1], 1)] * (subject.device == "cpu")
    return {
        f"{budget} tokens, {lanes} x {cores // lanes} threads": ours(
            model, subject.decoding(), Resources(int8=int8, max_tokens=budget, threads=lanes)
        )
        for budget, lanes in choices
    }


class Stock:
    """fairseq's own generator, with a beam of 5."""

    def __init__(self, subject: Subject) -> None:
        self.model = subject.load()
        search = Namespace(beam=5, min_len=subject.min_len, max_len_b=subject.max_len)
        self.generator = self.model.task.build_generator(self.model.members, search)

    def __call__(self, lines: list[str]) -> Outputs:
        sources = [torch.tensor(self.model.source.ids(line.split())) for line in lines]
        tokens = torch.nn.utils.rnn.pad_sequence(sources, True, self.generator.pad, "left").to(self.model.device)
        sample = {"net_input": {"src_tokens": tokens, "src_lengths": (tokens != self.generator.pad).sum(1)}}
        found = self.generator.generate(self.model.members, sample)
        return [[merge_pieces(self.model.target.pieces(each[0]["tokens"].tolist()))] for each in found]


_worker_engines: list[Stock] = []


def _start_worker(subject: Subject) -> None:
    torch.set_num_threads(1)
    _worker_engines.append(Stock(subject))


def _work(lines: list[str]) -> Outputs:
    return _worker_engines[0](lines)


def _in_batches(size: int, run_all: Callable[[list[list[str]]], list[Outputs]]) -> Run:
    def run(lines: list[str]) -> Outputs:
        order = sorted(range(len(lines)), key=lambda index: -len(lines[index].split()))
        batches = [[lines[index] for index in order[start : start + size]] for start in range(0, len(order), size)]
        outputs = dict(zip(order, (each for batch in run_all(batches) for each in batch), strict=True))
        return [outputs[index] for index in range(len(lines))]

    return run


@contextmanager
def stock_settings(subject: Subject, cores: int) -> Iterator[Settings]:
    engine = Stock(subject)
    sizes = (16, 32, 64) if subject.device == "cpu" else (128, 512)
    settings = {
        f"{size} sentences, 1 x {cores} threads": _in_batches(size, lambda batches: list(map(engine, batches)))
        for size in sizes
    }
    if subject.device != "cpu":
        yield settings
        return
    with multiprocessing.get_context("spawn").Pool(cores, _start_worker, (subject,)) as pool:
        for size in sizes:
            name = f"{size} sentences, {cores} x 1 threads"
            settings[name] = _in_batches(size, lambda batches: pool.map(_work, batches, chunksize=1))
        yield settings


def ctranslate2_settings(subject: Subject, compute_type: str, cores: int) -> Settings:
    import ctranslate2

    folder = ModelFolder.find(subject.path, ModelSettings())
    source, target = subject.load().languages
    settings: Settings = {}
    with tempfile.TemporaryDirectory() as converted:
        converter = ctranslate2.converters.FairseqConverter(
            str(folder.checkpoints[0]), str(folder.path), source, target
        )
        with torch.serialization.safe_globals([Namespace]):
            converter.convert(converted, force=True)
        for workers, sizes in ((cores, (16, 32, 64, 128)), (1, (64,))):
            engine = ctranslate2.Translator(
                converted, compute_type=compute_type, inter_threads=workers, intra_threads=cores // workers
            )
            for size in sizes:
                settings[f"{size} sentences, {workers} x {cores // workers} threads"] = _ctranslate2(engine, size)
    return settings


def _ctranslate2(engine: object, size: int) -> Run:
    def run(lines: list[str]) -> Outputs:
        pieces = [line.split() for line in lines]
        found = engine.translate_batch(pieces, max_batch_size=size, beam_size=5, max_decoding_length=200)
        return [[merge_pieces(each.hypotheses[0])] for each in found]

    return run
