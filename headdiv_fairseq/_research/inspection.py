"""Translations with the heads that shaped them, for `headdiv inspect`."""

from .._decoding.algorithm import UNCHANGED
from .._decoding.requests import Hypothesis
from .._formats.lines import Line
from .._language.pieces import END_MARK
from .._reports.heads_page import Draw, Inspected, Output
from .._translation.engine.attention import by_piece, copied_heads, pointed_pieces, record, require_one_checkpoint
from .._translation.pipeline import Pipeline
from .._translation.records import Source


def inspect(pipeline: Pipeline, lines: list[Line]) -> list[Inspected]:
    require_one_checkpoint(pipeline.model)
    return [
        _inspect(pipeline, source, [each.hypothesis for each in pipeline.decoder.pick(pool)])
        if pool
        else Inspected(source.checked().line.text, [], [])
        for source, pool in pipeline.find(pipeline.encoder.encode_all(lines))
    ]


def _inspect(pipeline: Pipeline, source: Source, hypotheses: list[Hypothesis]) -> Inspected:
    model = pipeline.model
    ids = model.source.ids(source.pieces)
    source_words, source_word_of = model.source.codec.words(source.pieces)
    pointed_word = [source_words[number] for number in source_word_of] + [END_MARK]
    recordings = dict(record(model, [ids] * len(hypotheses), [each.tokens for each in hypotheses]))
    outputs = []
    for number, hypothesis in enumerate(hypotheses):
        weights = recordings[number].weights  # [layers, H, T, S]
        pointed = pointed_pieces(model.source, weights[-1]).tolist()
        pieces = [model.target.vocabulary.symbols[token] for token in hypothesis.tokens[:-1]]
        words, word_of = model.target.codec.words(pieces)
        word_of.append(len(words))
        draws = [
            Draw(step, word_of[step], head, pointed[head][step], pointed_word[pointed[head][step]])
            for step, head in enumerate(
                copied_heads(hypothesis, ids, recordings[number], pipeline.options.seed).tolist()
            )
            if head != UNCHANGED
        ]
        shown = by_piece(model.source, weights).numpy()
        outputs.append(Output([*pieces, END_MARK], [*words, END_MARK], hypothesis.score, draws, shown))
    return Inspected(source.line.text, [*source.pieces, END_MARK], outputs)
