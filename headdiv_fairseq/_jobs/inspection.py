"""Translations with the heads that shaped them."""

import torch

from .._decoding.algorithm import UNCHANGED, choose_heads
from .._decoding.draws import Runs
from .._decoding.settings import Hypothesis
from .._io.lines import Line
from .._plugin.recording import record, require_one_checkpoint
from .._reports.heads_page import Draw, Inspected, Output
from .._words.subwords import END_MARK
from .pipeline import Pipeline
from .sources import Source


def inspect(pipeline: Pipeline, lines: list[Line]) -> list[Inspected]:
    require_one_checkpoint(pipeline.model)
    sources = pipeline.encoder.encode(lines)
    outputs = iter(pipeline.search.pick(pipeline.find(sources), pipeline.options.diversity))
    return [
        _inspect(pipeline, each, next(outputs)) if each.pieces else Inspected(each.line.text, [], [])
        for each in sources
    ]


def _inspect(pipeline: Pipeline, source: Source, hypotheses: list[Hypothesis]) -> Inspected:
    model, policy = pipeline.model, pipeline.search.generators[0].policy
    ids = model.source.ids(source.pieces)
    source_words, source_word_of = model.source.codec.words(source.pieces)
    pointed_word = [source_words[number] for number in source_word_of] + [END_MARK]
    recordings = dict(record(model, [ids] * len(hypotheses), [each.tokens for each in hypotheses]))
    outputs = []
    for run, hypothesis in enumerate(hypotheses):
        weights = recordings[run].weights  # [layers, H, T, S]
        steps = torch.arange(weights.size(2))
        runs = Runs.start([ids], range(run, run + 1), policy.seed, steps.device)
        drawn = policy.draw(runs, steps, weights.size(1))
        chosen = choose_heads(weights[-1].transpose(0, 1), drawn, policy.k).tolist()
        pieces = [model.target.dictionary[token] for token in hypothesis.tokens[:-1]]
        words, word_of = model.target.codec.words(pieces)
        word_of.append(len(words))
        draws = []
        for step, head in enumerate(chosen):
            if head != UNCHANGED:
                position = int(weights[-1, head, step].argmax())
                draws.append(Draw(step, word_of[step], head, position, pointed_word[position]))
        outputs.append(Output([*pieces, END_MARK], [*words, END_MARK], hypothesis.score, draws, weights.numpy()))
    return Inspected(source.line.text, [*source.pieces, END_MARK], outputs)
