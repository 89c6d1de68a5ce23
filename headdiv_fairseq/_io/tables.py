"""One table as Markdown, LaTeX and CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .output import write_lines

Cell = str | int | float | None

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
}


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def cells(self) -> list[list[str]]:
        """The header first."""
        return [[_as_text(cell) for cell in row] for row in (self.header, *self.rows)]

    def markdown(self) -> str:
        lines = [" | ".join(re.sub(r"([\\|*_`<\[])", r"\\\1", cell) for cell in row) for row in self.cells()]
        lines.insert(1, " | ".join(["---"] * len(self.header)))
        return "\n".join(f"| {line} |" for line in lines)

    def latex(self) -> str:
        header, *rows = (
            " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in self.cells()
        )
        begin = r"\begin{tabular}{l" + "r" * (len(self.header) - 1) + "}"
        return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])

    def csv(self) -> str:
        stream = io.StringIO()
        rows = (
            [_not_a_formula(cell) if isinstance(cell, str) else _as_text(cell) for cell in row]
            for row in (self.header, *self.rows)
        )
        csv.writer(stream, lineterminator="\n").writerows(rows)
        return stream.getvalue().removesuffix("\n")

    def write(self, folder: Path, name: str) -> None:
        for suffix, text in (("md", self.markdown()), ("tex", self.latex()), ("csv", self.csv())):
            write_lines(folder / f"{name}.{suffix}", [text])


def _as_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}".replace("-0.00", "0.00")
    return "" if cell is None else str(cell)


def _not_a_formula(text: str) -> str:
    """A spreadsheet would run a cell that starts with one of these."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
