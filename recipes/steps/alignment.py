"""The attention scores' table: BLEU, and alignment error rate beside a word aligner's."""

from itertools import chain
from pathlib import Path
from typing import Any

from headdiv_fairseq._errors import require
from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.tables import Cell, Table
from headdiv_fairseq._metrics.alignment import ErrorRate, Link, parse_alignments
from headdiv_fairseq._metrics.bleu import SentenceBleu, Statistics, paired_p_value
from headdiv_fairseq._runs.output import read_versioned_json, write_lines

from .formats import Pair, read_pairs
from .results import publish
from .text import moses_splitter

_JOINED = " ||| "
_STOCK = "general"  # fairseq's own score, which the others are tested against


def aligner_text(folder: Path, source: str, target: str, pairs: Path, out: Path) -> None:
    """eflomal learns from the text that it aligns, so the test pairs go first and the training pairs follow."""
    training = read_pairs(folder / f"tok/train.{source}", folder / f"tok/train.{target}")
    write_lines(out, (_JOINED.join(pair).lower() for pair in chain(_read_joined(pairs), training)))


def attention_table(folder: Path, language: str, gold: Path, out: Path, systems: list[str]) -> None:
    bleus = _bleu_cells(folder, language, systems)
    rows: list[list[Cell]] = []
    for name in systems:
        analysis = read_versioned_json(folder / f"analysis/{name}/analysis.json", 1)
        rows.append([name, *bleus[name], analysis["aer"]["before"]["mean"], analysis["aer"]["after"]["mean"]])
        rows[-1] += _best_parts(analysis["aer"])
    rows += [[name, None, None, rate, *[None] * 5] for name, rate in _aligner_rates(folder, gold).items()]
    header = ["System", "BLEU", f"p against {_STOCK}", "AER", "AER, read after"]
    publish(Table([*header, "Best layer", "Layer AER", "Best head", "Head AER"], rows), out, "attention-scores")


def _read_joined(path: Path) -> list[Pair]:
    rows = [line.split(_JOINED.strip()) for line in read_lines(path)]
    require(all(len(row) == 2 for row in rows), f"{path} must have `source ||| target` on each line")
    return [(source.strip(), target.strip()) for source, target in rows]


def _bleu_cells(folder: Path, language: str, systems: list[str]) -> dict[str, list[Cell]]:
    """Lower-cased and on Moses tokens, as the models that the recipe trains write."""
    known, found = [read_lines(folder / f"tok/test.{language}")], {}
    for name in systems:
        split = str if (folder / "models" / name).exists() else moses_splitter(language)
        outputs = [[split(line)] for line in read_lines(folder / f"outputs/{name}.txt")]
        found[name] = Statistics.of(SentenceBleu("none", lowercase=True), outputs, known)

    def p_value(name: str) -> str | None:
        if name == _STOCK or _STOCK not in found:
            return None
        ours, stock = found[name], found[_STOCK]
        difference = (ours.rfb or 0) - (stock.rfb or 0)
        return f"{paired_p_value(difference, ours.resampled()['rfb'], stock.resampled()['rfb']):.3f}"

    return {name: [each.rfb, p_value(name)] for name, each in found.items()}


def _best_parts(rates: dict[str, Any]) -> list[Cell]:
    """The best layer and head in either reading, each with its rate. A model with one head has no choice to make."""
    readings = {name: rates[name] for name in ("before", "after")}
    layers = [
        (rate, f"{layer}, {name}") for name, each in readings.items() for layer, rate in enumerate(each["layers"])
    ]
    heads = [
        (rate, f"{head} of layer {layer}, {name}")
        for name, each in readings.items()
        for layer, row in enumerate(each["heads"])
        for head, rate in enumerate(row)
    ]
    return [*min(layers)[::-1], *min(heads)[::-1]] if len(heads) > len(readings) else [None] * 4


def _aligner_rates(folder: Path, gold: Path) -> dict[str, float]:
    """The diagonal reads no word at all: it shows how much of a score is owed to the two languages' like order."""
    lengths = [(len(source.split()), len(target.split())) for source, target in _read_joined(gold / "text")]
    known = parse_alignments(read_lines(gold / "gold"), lengths, None, str(gold / "gold"))
    links = {"the diagonal": [diagonal(*each) for each in lengths]}
    if (path := folder / "eflomal/links").exists():
        found = parse_alignments(read_lines(path)[: len(lengths)], lengths, 0, str(path))
        links["eflomal"] = [each.possible for each in found]
    rates = {name: ErrorRate() for name in links}
    for name, sentences in links.items():
        for ours, theirs in zip(sentences, known, strict=True):
            rates[name].add(ours, theirs)
    return {name: rate.percent for name, rate in rates.items()}


def diagonal(sources: int, targets: int) -> set[Link]:
    """Each target word goes to the source word that is as far through its sentence."""
    return {(int((target + 0.5) * sources / targets), target) for target in range(targets)}
