"""How `translate` and `select` write what they give for each line."""

import json
import logging
from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import IO

from .._formats.nbest import format_nbest
from .._language.characters import printable
from .._reports.terminal import DOUBTED, with_doubts
from .._selection.translation import KINDS, Translation
from .._translation.records import Record

logger = logging.getLogger("headdiv_fairseq")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="written whole or not at all (default: standard output)")
    parser.add_argument(
        "--format",
        choices=("text", "jsonl", "nbest"),
        default="text",
        help="for each line: M lines, one JSON record, or M lines of a Moses n-best list",
    )


@dataclass
class Writer:
    output: IO[str]
    format: str
    lines: int  # of plain text, for each record
    source_is_on_screen: bool = False
    _counts: Counter[str] = field(default_factory=Counter)  # of outputs: checked, doubted, and by kind

    def write(self, record: Record) -> None:
        translations = record.checked()
        _warn_of_faults(record)
        if self.format == "jsonl":
            text = _as_json(record)
        elif self.format == "nbest":
            text = format_nbest(record.source.line.number - 1, ((each.text, each.score) for each in translations))
        elif self.output.isatty():
            text = _grouped(record, self.source_is_on_screen, self.output)
        else:
            text = _as_lines(record, self.lines)
        self.output.write(text)
        for each in (each for each in translations if each.confidence is not None):
            self._counts.update(["checked", *["doubted"] * bool(each.doubts), *{doubt.kind for doubt in each.doubts}])

    def log_doubts(self) -> None:
        counts, is_marked = self._counts, self.format == "text" and self.output.isatty()
        if not counts["checked"]:
            return
        kinds = [kind for kind in KINDS if counts[kind]]
        for kind in kinds if is_marked else ():
            logger.info(f"{DOUBTED.format('...')} ({kind}): {KINDS[kind]}")
        line = f"{counts['doubted']:,} of {counts['checked']:,} outputs have doubts"
        line += f" ({', '.join(f'{counts[kind]:,} {kind}' for kind in kinds)})" if kinds else ""
        line += ", which --format jsonl shows" if kinds and self.format != "jsonl" and not is_marked else ""
        logger.info(line + "; no doubt does not mean correct")


def _unplaced(record: Record) -> list[str]:
    return list(dict.fromkeys(mark for each in record.translations for mark in each.unplaced))


def _warn_of_faults(record: Record) -> None:
    number = record.source.line.number
    if record.source.status:
        logger.warning(f"line {number} is too long, and was {record.source.status}")
    if marks := _unplaced(record):
        logger.warning(f"line {number}: the model gave no sure place for {' '.join(marks):.200}, so check its outputs")


def _as_json(record: Record) -> str:
    line, status = record.source.line, record.source.status
    translations = list(map(_as_dict, record.translations))
    value = {"id": line.number - 1, "source": line.text, "translations": translations}
    faults = ({status: True} if status else {}) | ({"unplaced": marks} if (marks := _unplaced(record)) else {})
    return json.dumps(value | faults, ensure_ascii=False) + "\n"


def _as_dict(each: Translation) -> dict[str, object]:
    value: dict[str, object] = {"text": each.text, "score": round(each.score, 4)}
    if each.confidence is not None:
        value["confidence"] = round(each.confidence, 3)
    if each.confidence is not None or each.doubts:
        value["doubts"] = list(map(asdict, each.doubts))
    return value | ({"unplaced": each.unplaced} if each.unplaced else {})


def _as_lines(record: Record, count: int) -> str:
    return "".join(each.text + "\n" for each in record.translations) + "\n" * (count - len(record.translations))


def _grouped(record: Record, source_is_on_screen: bool, terminal: IO[str]) -> str:
    lines = [] if source_is_on_screen else [printable(record.source.line.text)]
    lines += [f"  {text}" for text in with_doubts(record.translations, terminal)]
    return "\n".join(lines) + "\n\n"
