"""Systems as points of quality against diversity: their table, their curves and the best of them."""

import re
import statistics
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._io.tables import Table
from .bleu import deq


@dataclass(frozen=True)
class System:
    family: str
    label: str
    runs: list[dict[str, Any]]  # the scores of each seed
    command: str | None = None  # None for outputs that the user supplied

    def mean(self, name: str) -> float | None:
        values = [run.get(name) for run in self.runs]
        return None if None in values else statistics.fmean(values)  # type: ignore[arg-type]

    def spread(self, name: str) -> float | None:
        """The standard deviation over seeds."""
        return statistics.stdev(run[name] for run in self.runs) if len(self.runs) > 1 else None

    @property
    def point(self) -> tuple[float, float]:
        """(pwb, rfb)"""
        return self.mean("pwb") or 0.0, self.mean("rfb") or 0.0

    def row(self, baseline: "System") -> dict[str, Any]:
        pwb, rfb = self.point
        return {
            "system": self.label,
            "family": self.family,
            "rfb": rfb,
            "rfb_sd": self.spread("rfb"),
            "pwb": pwb,
            "pwb_sd": self.spread("pwb"),
            "deq": deq(rfb, pwb, baseline.mean("rfb"), baseline.mean("pwb")),
            **{name: self.mean(name) for name in ("chrf", "length_ratio", "duplicates", "oracle_bleu", "seconds")},
            "seeds": len(self.runs),
            "command": self.command,
        }


_COLUMNS = {
    "system": "System",
    "rfb": "rfb",
    "rfb_sd": "rfb sd",
    "pwb": "pwb",
    "pwb_sd": "pwb sd",
    "deq": "DEQ",
    "chrf": "chrF",
    "length_ratio": "Length ratio",
    "duplicates": "Duplicates",
    "seconds": "Seconds",
}


def run_name(label: str) -> str:
    """A setting's label as part of a file name."""
    return re.sub(r"[^\w.+=-]", "_", label)


def full_table(rows: list[dict[str, Any]]) -> Table:
    return Table(list(_COLUMNS.values()), [[row[name] for name in _COLUMNS] for row in rows])


def families(systems: list[System]) -> dict[str, list[System]]:
    grouped: dict[str, list[System]] = {}
    for system in systems:
        grouped.setdefault(system.family, []).append(system)
    return grouped


def rfb_at(curve: list[System], pwb: float) -> float | None:
    """Linear between the two nearest settings, and never extrapolated."""
    pwbs, rfbs = zip(*sorted(system.point for system in curve), strict=True)
    return float(np.interp(pwb, pwbs, rfbs)) if pwbs[0] <= pwb <= pwbs[-1] else None


def equal_pwb_table(systems: list[System], pwbs: list[float]) -> Table:
    rows = [
        [name, *(rfb_at(curve, pwb) for pwb in pwbs)] for name, curve in families(systems).items() if len(curve) > 1
    ]
    return Table(["Method", *(f"pwb {pwb:g}" for pwb in pwbs)], rows)


def best_at(systems: list[System], pwb: float) -> System | None:
    """The highest rfb among the runnable systems that are at least this diverse."""
    diverse_enough = [system for system in systems if system.command and system.point[0] <= pwb]
    return max(diverse_enough, key=lambda system: system.point[1], default=None)
