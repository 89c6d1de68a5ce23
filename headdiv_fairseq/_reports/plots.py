"""Figures as PNG and SVG. Labels are plain text, in any script that an installed font covers."""

import base64
import functools
import io
import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .._io.output import whole_file

logger = logging.getLogger("headdiv_fairseq")

Curve = Sequence[tuple[float, float]]

_CJK_FONT = re.compile(
    "CJK|WenQuanYi|Source Han|PingFang|Hiragino|YaHei|SimHei|Droid Sans Fallback|Arial Unicode", re.I
)
_MARKERS = "osD^v<>P*Xh"


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Draw and render inside this block, which leaves the user's own matplotlib settings alone."""
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "headdiv", "font.size": 9}
    settings["font.family"] = ["DejaVu Sans", *_cjk_fonts(), "sans-serif"]
    with matplotlib.rc_context(settings):
        yield Figure((width, height), layout="constrained")


def save(drawing: Figure, stem: Path) -> str:
    """Write a PNG and an SVG, and return the SVG as a URI that a page can hold."""
    write_image(drawing, Path(f"{stem}.png"))
    return "data:image/svg+xml;base64," + base64.b64encode(write_image(drawing, Path(f"{stem}.svg"))).decode()


def write_image(drawing: Figure, path: Path) -> bytes:
    """As a PNG or an SVG, by the suffix."""
    stream, kind = io.BytesIO(), path.suffix[1:].lower()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        drawing.savefig(stream, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None)
    if kind == "png" and any("missing from" in str(each.message) for each in caught):
        logger.warning("no installed font has every character of this PNG; install Noto Sans CJK, or use the SVG")
    with whole_file(path, binary=True) as file:
        file.write(stream.getvalue())
    return stream.getvalue()


def plot_curves(curves: Mapping[str, Curve], x_label: str, y_label: str, stem: Path) -> str:
    with figure(8.5, 4.8) as drawing:
        axes = drawing.subplots()
        lines = [
            axes.plot(
                *zip(*sorted(points), strict=True),
                marker=_MARKERS[index % len(_MARKERS)],
                markersize=4,
                linestyle="-" if index < 10 else "--",
            )[0]
            for index, points in enumerate(curves.values())
        ]
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid(alpha=0.3)
        # Passed outright, since matplotlib hides a line's own label if it starts with an underscore.
        drawing.legend(lines, [f" {name}" for name in curves], loc="outside right upper", frameon=False)
        return save(drawing, stem)


def draw_heat_map(axes: Axes, weights: ArrayLike, rows: Sequence[str], columns: Sequence[str], size: float = 8) -> None:
    """weights: [rows, columns], from 0 to 1. An empty list of labels leaves that axis bare."""
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(rows)), rows, fontsize=size)
    axes.set_xticks(range(len(columns)), columns, fontsize=size, rotation=90)
    axes.tick_params(length=0)


def plot_heads(weights: Sequence[Sequence[float]], words: Sequence[str], path: Path) -> None:
    """One step's attention, heads by source words."""
    with figure(1.5 + 0.35 * len(words), 1.5 + 0.25 * len(weights)) as drawing:
        draw_heat_map(drawing.subplots(), weights, [f"head {head}" for head in range(len(weights))], words)
        write_image(drawing, path)


@functools.cache
def _cjk_fonts() -> list[str]:
    # matplotlib's font cache does not notice fonts that were installed after it was built.
    for path in font_manager.findSystemFonts():
        if re.search("CJK|wqy", Path(path).name):
            font_manager.fontManager.addfont(path)
    return sorted({font.name for font in font_manager.fontManager.ttflist if _CJK_FONT.search(font.name)})[:1]
