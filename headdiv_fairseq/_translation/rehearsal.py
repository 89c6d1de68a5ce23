"""Find the lines that a model would refuse, without decoding any."""

from collections.abc import Iterable
from copy import copy

from .._formats.lines import Line
from .documents import Documents
from .pipeline import Pipeline, Searched
from .records import Source

_PIECES_A_BYTE = 2  # more than real text has, so shorter lines need no tokenising


def refuse_long_lines(pipeline: Pipeline, lines: Iterable[Line]) -> None:
    """The lines are split and masked as in the real run, by a pipeline that stops after encoding them."""

    def find_nothing(sources: list[Source], *_: object) -> list[Searched]:
        return [(source, None) for source in sources]

    dry, limit = copy(pipeline), pipeline.model.max_source_pieces
    dry.find = find_nothing  # type: ignore[method-assign, assignment]
    long = (line for line in lines if _PIECES_A_BYTE * len(line.text.encode()) > limit)
    for record in Documents(dry, warns=False).translate(long):
        record.checked()
