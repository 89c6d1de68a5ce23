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
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from .._language.characters import printable
from .._runs.output import whole_file

logger = logging.getLogger("headdiv_fairseq")


class Point(NamedTuple):
    x: float
    y: float
    label: str = ""
    x_interval: tuple[float, float] | None = None
    y_interval: tuple[float, float] | None = None


Curve = Sequence[Point | tuple[float, float]]
_Drawn = list[tuple[Point, str]]  # each with its colour

_CJK_FONT = re.compile(
    "CJK|WenQuanYi|Source Han|PingFang|Hiragino|YaHei|SimHei|Droid Sans Fallback|Arial Unicode", re.I
)
_CJK_TEXT = re.compile(r"[\u2e80-\ud7ff\uff00-\uffef]")
_MARKERS, _MARKER_SIZE = "osD^v<>P", 4
_MOST_CURVES, _CURVES_A_PANEL = len(_MARKERS), 4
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


def plot_curves(
    curves: Mapping[str, Curve], x_label: str, y_label: str, stem: Path, rules: Mapping[str, float] | None = None
) -> str:
    """Points are joined in the order given. A `Point` gets its error bars, and its label wherever there is room.

    rules: named places along x that have no y.
    """
    with _panels(curves, x_label, y_label, rules or {}) as (drawing, panels):
        if any(point.label for _, points in panels for point, _ in points):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # a missing glyph is reported when the figure is written
                drawing.draw_without_rendering()
                drawing.set_layout_engine("none")  # a later layout would move the points under their labels
                for axes, points in panels:
                    _label_points(axes, points)
        return save(drawing, stem)


def plot_by_length(systems: Mapping[str, Sequence[Mapping[str, Any]]], stem: Path) -> str:
    """Each system's `pwb_by_source_length`, over bars that count the sentences in each bin."""
    counts = {(each["from"], each["to"]): each["sentences"] for buckets in systems.values() for each in buckets}
    places = {limits: place for place, limits in enumerate(sorted(counts))}
    curves = {
        name: [Point(places[each["from"], each["to"]], each["pwb"]) for each in buckets]
        for name, buckets in systems.items()
    }
    across = "source length (the bars count sentences)"
    with _panels(curves, across, "pwb (lower is more diverse)", {}) as (drawing, panels):
        prefix, size = ("n = ", 9) if len(panels) == 1 and len(places) < 8 else ("", 6.5 if panels[1:] else 9)
        labels = [f"{low}\u2013{high}\n{prefix}{counts[low, high]:,}" for low, high in places]
        for axes, _ in panels:
            axes.set_xticks(range(len(places)), labels, fontsize=size)
            heights = [0.9 * counts[each] / max(counts.values()) for each in places]  # as shares of the panel
            axes.set_autoscaley_on(False)
            axes.bar(range(len(places)), heights, color="0.93", zorder=0, transform=axes.get_xaxis_transform())
        return save(drawing, stem)


@contextmanager
def _panels(
    curves: Mapping[str, Curve], x_label: str, y_label: str, rules: Mapping[str, float]
) -> Iterator[tuple[Figure, list[tuple[Axes, _Drawn]]]]:
    """More curves than one panel can tell apart are spread over several, each with all the others in grey."""
    ordered = {name: [Point(*each) for each in curve] for name, curve in curves.items()}
    names, size = list(ordered), _MOST_CURVES if len(ordered) <= _MOST_CURVES else _CURVES_A_PANEL
    groups = [names[start : start + size] for start in range(0, len(names) or 1, size)]
    columns = 2 if len(groups) in (2, 4) else min(len(groups), 3)
    rows, is_split = -(-len(groups) // columns), len(groups) > 1
    with figure(*((3.9 * columns, 3.9 * rows) if is_split else (7.5, 4.6))) as drawing:
        panels: list[tuple[Axes, _Drawn]] = []
        for number, group in enumerate(groups, 1):
            axes = drawing.add_subplot(rows, columns, number)
            axes.set(xlabel=x_label, ylabel=y_label)
            axes.grid(alpha=0.3)
            for points in (ordered[name] for name in names if name not in group):
                axes.plot([each.x for each in points], [each.y for each in points], color="0.8", linewidth=0.7)
            lines, drawn = _draw_curves(axes, [ordered[name] for name in group])
            for index, x in enumerate(rules.values()):
                lines.append(axes.axvline(x, color="0.3", linewidth=0.8, dashes=(4, 2, *(1, 2) * index)))
            above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2, "columnspacing": 1, "fontsize": 7}
            place: Any = above if is_split else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            # Passed outright, since matplotlib hides a line's own label if it starts with an underscore.
            axes.legend(
                lines, [f" {printable(name)}" for name in (*group, *rules)], frameon=False, handletextpad=0.3, **place
            )
            panels.append((axes, drawn))
        everything = Bbox.union([axes.dataLim for axes, _ in panels])
        for axes, _ in panels:
            axes.update_datalim(everything.get_points())
            axes.autoscale_view()
        yield drawing, panels


def _draw_curves(axes: Axes, curves: list[list[Point]]) -> tuple[list[Line2D], _Drawn]:
    lines, drawn = [], []
    for index, points in enumerate(curves):
        colour = f"C{index}"
        style: Any = {"marker": _MARKERS[index], "markersize": _MARKER_SIZE, "linestyle": "-" if points[1:] else ""}
        lines += axes.plot([each.x for each in points], [each.y for each in points], color=colour, zorder=3, **style)
        bar: Any = {"color": colour, "linewidth": 0.7, "alpha": 0.45}
        for point in points:
            if point.x_interval:
                axes.plot(point.x_interval, [point.y] * 2, marker="|", markersize=3, **bar)
            if point.y_interval:
                axes.plot([point.x] * 2, point.y_interval, marker="_", markersize=3, **bar)
            drawn.append((point, colour))
    return lines, drawn


def _label_points(axes: Axes, points: _Drawn) -> None:
    """Each in the first place where it covers no marker and no other label. The figure must be laid out."""
    centres, reach = (
        [axes.transData.transform(point[:2]) for point, _ in points],
        _MARKER_SIZE / 2 * axes.figure.dpi / 72,
    )
    taken = [Bbox.from_bounds(x, y, 0, 0).padded(reach) for x, y in centres]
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
                taken.append(box.padded(3))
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
