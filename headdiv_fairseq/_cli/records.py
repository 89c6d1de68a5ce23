"""How `translate` and `select` write what they give for each line."""

import json
import logging
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import IO

from .._documents.review import KINDS as TABLES
from .._documents.review import review_kind, review_table, write_review
from .._errors import FlagError
from .._formats.nbest import format_nbest
from .._language.characters import printable
from .._options.decoding import Choosing
from .._reports.terminal import with_doubts
from .._runs.output import ANY_BYTES, format_suffix
from .._selection.results import Translations
from .._selection.translation import KINDS, Translation
from .._translation.record import Record

logger = logging.getLogger("headdiv_fairseq")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="written whole or not at all (default: standard output)")
    parser.add_argument(
        "--format",
        choices=("text", "jsonl", "nbest"),
        help="for each line: M lines, one JSON record, or a Moses n-best list (default: text, or jsonl for -o x.jsonl)",
    )
    parser.add_argument(
        "--review", metavar="FILE", help="also write an XLSX or CSV table of each sentence's doubts and alternatives"
    )


def format_of(args: Namespace, usual: str = "text") -> str:
    """An output that is named as a table is the review table."""
    if args.review is not None:
        review_kind(args.review)
        if os.path.realpath(args.review) == os.path.realpath(args.output or "-"):
            raise FlagError("--review and -o name the same file")
    suffix = format_suffix(args.output)
    return str(args.format or (suffix if suffix in ("jsonl", *TABLES) else usual))


@dataclass
class Writer:
    output: IO[str]
    format: str
    options: Choosing
    review: str | None = None  # its path
    source_is_on_screen: bool = False
    results: list[Translations] = field(default_factory=list)  # only for a review table
    _counts: Counter[str] = field(default_factory=Counter)  # of outputs: checked, doubted, and by kind

    def __post_init__(self) -> None:
        self._is_marked = self.format == "text" and self.output.isatty()

    @property
    def keeps_results(self) -> bool:
        return bool(self.review) or self.format in TABLES

    def finish(self) -> None:
        if self.review:
            write_review(self.review, self.results, self.options.outputs)
        if self.format in TABLES:
            self.output.write(review_table(self.results, self.format, self.options.outputs).decode(errors=ANY_BYTES))

    def write(self, record: Record) -> None:
        translations = record.checked()
        record.warn_of_faults(self.options.variety is not None)
        self.results += [record.result()] * self.keeps_results
        if self.format in TABLES:
            text = ""
        elif self.format == "jsonl":
            text = as_json(record)
        elif self.format == "nbest":
            text = format_nbest(record.line.number - 1, ((each.text, each.score) for each in translations))
        elif self._is_marked:
            text = _grouped(record, self.source_is_on_screen, self.output)
        else:
            blanks = 0 if self.options.keeps_all else self.options.outputs - len(translations)
            text = "".join(each.text + "\n" for each in translations) + "\n" * blanks
        self.output.write(text)
        for each in (each for each in translations if each.confidence is not None):
            self._counts.update(["checked", *["doubted"] * bool(each.doubts), *{doubt.kind for doubt in each.doubts}])

    def log_doubts(self) -> None:
        """A count, where doubted outputs may stand among the others."""
        counts, is_marked = self._counts, self._is_marked
        kinds = [kind for kind in KINDS if counts[kind]]
        if counts["checked"] and (self.options.variety is None or self.options.fills):
            line = f"{counts['doubted']:,} of {counts['checked']:,} outputs have doubts"
            line += f" ({', '.join(f'{counts[kind]:,} {kind}' for kind in kinds)})" if kinds else ""
            line += (
                ", which --format jsonl shows"
                if kinds and self.format != "jsonl" and not (is_marked or self.keeps_results)
                else ""
            )
            logger.info(line + "; no doubt does not mean correct")


def as_json(record: Record, **more: str) -> str:
    translations = list(map(_as_dict, record.translations))
    value = {"id": record.line.number - 1, **more, "source": record.line.text, "translations": translations}
    faults = ({record.status: True} if record.status else {}) | (
        {"unplaced": record.unplaced} if record.unplaced else {}
    )
    return json.dumps(value | faults, ensure_ascii=False) + "\n"


def _as_dict(each: Translation) -> dict[str, object]:
    value: dict[str, object] = {"text": each.text, "score": round(each.score, 4)}
    if each.confidence is not None:
        value["confidence"] = round(each.confidence, 3)
    if each.confidence is not None or each.doubts:
        value["doubts"] = list(map(asdict, each.doubts))
    return value | ({"unplaced": each.unplaced} if each.unplaced else {})


def _grouped(record: Record, source_is_on_screen: bool, terminal: IO[str]) -> str:
    lines = [] if source_is_on_screen else [printable(record.line.text)]
    lines += [f"  {text}" for text in with_doubts(record.translations, terminal)]
    return "\n".join(lines) + "\n\n"
