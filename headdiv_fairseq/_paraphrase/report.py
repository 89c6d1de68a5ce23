"""The closing report of paraphrasing: what was made, and what was dropped and why."""

from dataclasses import dataclass, field

from .._formats.lines import Line

ORIGINAL, DUPLICATE = "the same as the original", "a duplicate"
_EXAMPLES = 3


@dataclass
class Report:
    """Its fields survive JSON, so that a resumed run can report on the whole."""

    rows: int = 0
    made: int = 0
    short: int = 0
    without: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    examples: dict[str, dict[str, str]] = field(default_factory=dict)  # by reason and line

    def count(self, line: Line, made: int, wanted: int, times: int = 1) -> None:
        """times: -1 takes a count back."""
        if line.text:
            self.rows, self.made = self.rows + times, self.made + times * made
            self.short, self.without = self.short + times * (made < wanted), self.without + times * (not made)

    def drop(self, reason: str, line: Line, text: str) -> None:
        self.dropped[reason] = self.dropped.get(reason, 0) + 1
        examples = self.examples.setdefault(reason, {})
        if len(examples) < _EXAMPLES and reason not in (ORIGINAL, DUPLICATE):
            examples.setdefault(f"line {line.number}", text[:200])

    def lines(self) -> list[str]:
        short = f"; {self.short:,} got fewer than -m, and {self.without:,} of those none" if self.short else ""
        lines = [f"made {self.made:,} paraphrases of {self.rows:,} rows{short}"]
        for reason, count in sorted(self.dropped.items(), key=lambda each: -each[1]):
            lines.append(f"dropped {count:,}: {reason}")
            lines += [f"  {place}: {text}" for place, text in self.examples[reason].items()]
        return lines
