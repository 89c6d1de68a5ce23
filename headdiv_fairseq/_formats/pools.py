"""Candidates for `select`, a sentence at a time: several files in any of `score`'s formats make one pool."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from .._errors import HeaddivError, require
from .entries import Entry, in_order, parse_jsonl, parser_for, side_by_side
from .lines import display_name, stream_text, stream_versions, windows
from .nbest import plain_shape
from .parallel import filled_length
from .pipes import is_pipe

logger = logging.getLogger("headdiv_fairseq")

_LINES_THAT_SHOW_THE_FORMAT = 200


class PoolFiles:
    def __init__(self, paths: Sequence[str], source: str | None, size: int | None, encoding: str | None) -> None:
        """size: the lines that a plain file has for each sentence."""
        self._source, self._size, self._encoding = source, size, encoding
        self._names = list(map(display_name, paths))
        self._has_plain = False
        self._as_typed: list[int] = []  # the files whose sources are not in subwords
        self._files = [self._open(number, path) for number, path in enumerate(paths)]
        if size is not None and not self._has_plain:
            logger.warning("--pool has no effect here: it needs a file of plain lines")
        if source is not None:
            self._names.append(display_name(source))
            self._as_typed.insert(0, len(paths))
            self._files.append(Entry(index, [], text) for index, text in enumerate(stream_text(source, encoding)))

    def __iter__(self) -> Iterator[Entry]:
        """Blank sentences at the end count only if every file has them."""
        ended = None
        for index, row in enumerate(zip_longest(*self._files)):
            if all(row):
                yield self._merged(index, row)
                continue
            ended = ended or f"{self._names[row.index(None)]} ends after {index} sentences"
            for name, entry in zip(self._names, row, strict=True):
                require(not (entry and (any(entry.texts) or entry.source)), f"{ended}, and {name} has more")

    def _merged(self, index: int, row: Sequence[Entry]) -> Entry:
        typed = [
            (self._names[number], row[number].source) for number in self._as_typed if row[number].source is not None
        ]
        for name, source in typed[1:] if self._source is None else ():
            require(source == typed[0][1], f"{typed[0][0]} and {name} have different sources for sentence {index + 1}")
        sources = [source for _, source in typed] + [each.source for each in row if each.source is not None]
        return Entry(index, [text for each in row for text in each.texts], next(iter(sources), None))

    def _open(self, number: int, path: str) -> Iterator[Entry]:
        name, versions = display_name(path), stream_versions(path, "output", self._encoding)
        if len(versions) > 1:
            return side_by_side(list(map(list, versions)), name)
        lines = iter(versions[0])
        head = list(islice(lines, 1))
        require(head, f"{name} is empty")
        if parser_for(head) is not parse_jsonl:  # whose first record need not wait for more
            head += islice(lines, _LINES_THAT_SHOW_THE_FORMAT)
        if (parse := parser_for(head)) is None:
            self._has_plain = True
            size = self._size or (
                1 if isinstance(versions[0], list) else self._counted_size(path)
            )  # a test set's system
            return _plain(chain(head, lines), size, name)
        if parse is parse_jsonl:
            self._as_typed.append(number)
        return in_order(parse(chain(head, lines), name), name)

    def _counted_size(self, path: str) -> int:
        if self._source is None or is_pipe(path) or is_pipe(self._source):
            raise HeaddivError(f"{display_name(path)} is plain text: give the lines of each sentence with --pool N")
        lines, sources = ([bool(text) for text in stream_text(each, self._encoding)] for each in (path, self._source))
        require(any(sources), f"{self._source} is empty")
        counts = range(filled_length(sources), len(sources) + 1)
        return plain_shape(lines, path, counts, None, self._source, "--pool")[1]


def _plain(lines: Iterable[str], size: int, name: str) -> Iterator[Entry]:
    for index, texts in enumerate(windows(lines, size)):
        if len(texts) == size:
            yield Entry(index, texts)
        else:
            count = index * size + filled_length(texts)
            require(not any(texts), f"{name} has {count} lines, which is not {size} lines for each sentence")
