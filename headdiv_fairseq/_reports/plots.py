"""Figures as PNG, SVG and PDF. Labels are plain text, in any script that an installed font covers."""

import base64
import functools
import io
import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from .._io.characters import printable
from .._io.output import whole_file

logger = logging.getLogger("headdiv_fairseq")


class Point(NamedTuple):
    x: float
    y: float
    label: str = ""
    x_interval: tuple[float, float] | None = None
    y_interval: tuple[float, float] | None = None


Curve = Sequence[Point | tuple[float, float]]

_CJK_FONT = re.compile(
    "CJK|WenQuanYi|Source Han|PingFang|Hiragino|YaHei|SimHei|Droid Sans Fallback|Arial Unicode", re.I
)
_CJK_TEXT = re.compile(r"[\u2e80-\ud7ff\uff00-\uffef]")
_MARKERS = "osD^v<>P*Xh"
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LABEL_PLACES = ((-1, 1), (1, -1), (1, 1), (-1, -1))  # (right, up) from a point; first those that a rising line misses


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Draw and render inside this block, which leaves the user's own matplotlib settings alone."""
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "headdiv", "font.size": 9}
    settings["font.family"] = ["DejaVu Sans", *_cjk_fonts(), "sans-serif"]
    with matplotlib.rc_context(settings):
        yield Figure((width, height), layout="constrained")


def save(drawing: Figure, stem: Path) -> str:
    """Write a PNG, a PDF and an SVG, and return the SVG as a URI that a page can hold."""
    write_image(drawing, Path(f"{stem}.png"))
    write_image(drawing, Path(f"{stem}.pdf"))
    return "data:image/svg+xml;base64," + base64.b64encode(write_image(drawing, Path(f"{stem}.svg"))).decode()


def write_image(drawing: Figure, path: Path) -> bytes:
    """As a PNG, an SVG or a PDF, by the suffix."""
    stream, kind = io.BytesIO(), path.suffix[1:].lower()
    texts = drawing.findobj(Text)
    for text in texts:
        text.set_text("\n".join(map(printable, text.get_text().split("\n"))))
    # Publishers refuse Type 3 fonts, but Type 42 is for TrueType outlines, which Noto CJK does not have.
    font_type = 3 if any(_CJK_TEXT.search(text.get_text()) for text in texts) else 42
    with matplotlib.rc_context({"pdf.fonttype": font_type}), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        drawing.savefig(stream, format=kind, dpi=130, metadata=_UNDATED.get(kind))
    if kind != "svg" and any("missing from" in str(each.message) for each in caught):
        logger.warning("no installed font has every character of this figure; install Noto Sans CJK, or use the SVG")
    with whole_file(path, binary=True) as file:
        file.write(stream.getvalue())
    return stream.getvalue()


def plot_curves(curves: Mapping[str, Curve], x_label: str, y_label: str, stem: Path) -> str:
    """A `Point` gets its error bars, and its label wherever there is room."""
    with figure(8.5, 4.8) as drawing:
        axes = drawing.subplots()
        axes.set(xlabel=x_label, ylabel=y_label)
        _label_points(drawing, axes, _draw_curves(drawing, axes, curves))
        return save(drawing, stem)


def plot_by_length(systems: Mapping[str, Sequence[Mapping[str, Any]]], stem: Path) -> str:
    """Each system's `pwb_by_source_length`, over bars that count the sentences in each bin."""
    counts = {(each["from"], each["to"]): each["sentences"] for buckets in systems.values() for each in buckets}
    places = {limits: place for place, limits in enumerate(sorted(counts))}
    curves = {
        name: [Point(places[each["from"], each["to"]], each["pwb"]) for each in buckets]
        for name, buckets in systems.items()
    }
    with figure(8.5, 4.8) as drawing:
        axes = drawing.subplots()
        axes.set(xlabel="source length", ylabel="pwb (lower is more diverse)")
        axes.set_xticks(range(len(places)), [f"{low}\u2013{high}\nn = {counts[low, high]:,}" for low, high in places])
        behind = axes.twinx()
        behind.bar(range(len(places)), [counts[each] for each in places], color="0.9")
        behind.set_ylabel("sentences (bars)", color="0.4")
        behind.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set_zorder(behind.get_zorder() + 1)
        axes.patch.set_visible(False)
        _draw_curves(drawing, axes, curves)
        return save(drawing, stem)


def _draw_curves(drawing: Figure, axes: Axes, curves: Mapping[str, Curve]) -> list[tuple[Point, Any]]:
    """Returns each point with its colour."""
    lines, drawn = [], []
    for index, curve in enumerate(curves.values()):
        points = sorted((Point(*each) for each in curve), key=lambda point: point[:2])
        style: Any = {"marker": _MARKERS[index % len(_MARKERS)], "linestyle": "-" if index < 10 else "--"}
        lines += axes.plot([each.x for each in points], [each.y for each in points], markersize=4, **style)
        colour = lines[-1].get_color()
        bar: Any = {"color": colour, "linewidth": 0.7, "alpha": 0.45}
        for point in points:
            if point.x_interval:
                axes.plot(point.x_interval, [point.y] * 2, marker="|", markersize=3, **bar)
            if point.y_interval:
                axes.plot([point.x] * 2, point.y_interval, marker="_", markersize=3, **bar)
            drawn.append((point, colour))
    axes.grid(alpha=0.3)
    # Passed outright, since matplotlib hides a line's own label if it starts with an underscore.
    drawing.legend(lines, [f" {printable(name)}" for name in curves], loc="outside right upper", frameon=False)
    return drawn


def _label_points(drawing: Figure, axes: Axes, points: list[tuple[Point, Any]]) -> None:
    """Each in the first corner where it covers no point and no other label."""
    if not any(point.label for point, _ in points):
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a missing glyph is reported when the figure is written
        drawing.draw_without_rendering()
        centres = axes.transData.transform([point[:2] for point, _ in points])
        taken = [Bbox.from_bounds(x - 2, y - 2, 4, 4) for x, y in centres]
        for point, colour in points:
            for right, up in _LABEL_PLACES if point.label else ():
                label = axes.annotate(
                    printable(point.label),
                    (point.x, point.y),
                    (3 * right, 3 * up),
                    textcoords="offset points",
                    ha="left" if right > 0 else "right",
                    va="bottom" if up > 0 else "top",
                    fontsize=7,
                    color=colour,
                    in_layout=False,
                )
                box = label.get_window_extent()
                if not box.count_overlaps(taken) and axes.bbox.contains(*box.min) and axes.bbox.contains(*box.max):
                    taken.append(box)
                    break
                label.remove()


def draw_heat_map(axes: Axes, weights: ArrayLike, rows: Sequence[str], columns: Sequence[str], size: float = 8) -> None:
    """weights: [rows, columns], from 0 to 1. An empty list of labels leaves that axis bare."""
    axes.imshow(weights, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(rows)), list(map(printable, rows)), fontsize=size)
    axes.set_xticks(range(len(columns)), list(map(printable, columns)), fontsize=size, rotation=90)
    axes.tick_params(length=0)


def add_colour_bar(maps: Sequence[Axes]) -> None:
    """One for all these heat maps, which share their scale."""
    maps[0].figure.colorbar(maps[0].images[0], ax=maps, label="attention", fraction=0.05, pad=0.015, aspect=25)


def plot_heads(weights: Sequence[Sequence[float]], words: Sequence[str], path: Path) -> None:
    """One step's attention, heads by source words."""
    with figure(2.2 + 0.35 * len(words), 1.5 + 0.25 * len(weights)) as drawing:
        axes = drawing.subplots()
        draw_heat_map(axes, weights, [f"head {head}" for head in range(len(weights))], words)
        add_colour_bar([axes])
        write_image(drawing, path)


@functools.cache
def _cjk_fonts() -> list[str]:
    # matplotlib's font cache does not notice fonts that were installed after it was built.
    for path in font_manager.findSystemFonts():
        if re.search("CJK|wqy", Path(path).name):
            font_manager.fontManager.addfont(path)
    return sorted({font.name for font in font_manager.fontManager.ttflist if _CJK_FONT.search(font.name)})[:1]
