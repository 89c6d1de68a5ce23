"""The page and the pictures of `headdiv inspect`."""

import base64
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnchoredOffsetbox, HPacker, TextArea, VPacker
from numpy.typing import NDArray

from .pages import write_page
from .plots import add_colour_bar, draw_heat_map, figure, write_image

_DRAWN = "#c2410c"
_WORDS_IN_A_ROW = 24
_LEGEND = (
    "Above: under a word, the head that was copied and the source word that it points at. "
    "Below: the first translation's attention, with copies framed."
)


@dataclass(frozen=True)
class Draw:
    step: int
    word: int  # the output word that this step belongs to
    head: int
    position: int  # the source token that the head weights most
    source_word: str


@dataclass(frozen=True)
class Output:
    pieces: list[str]  # with the end mark, as are the words
    words: list[str]
    score: float
    draws: list[Draw]
    weights: NDArray[np.float32]  # [layers, H, T, S], before any head is copied

    def marked_words(self) -> list[tuple[str, list[Draw]]]:
        """The end mark is shown only if a head was drawn for it."""
        marked = [(word, [draw for draw in self.draws if draw.word == index]) for index, word in enumerate(self.words)]
        return marked if marked[-1][1] else marked[:-1]


@dataclass(frozen=True)
class Inspected:
    source: str
    pieces: list[str]
    outputs: list[Output]


def write_html(path: Path, sentences: list[Inspected], k: int) -> None:
    data = [{"pieces": each.pieces, "outputs": [_as_json(output) for output in each.outputs]} for each in sentences]
    write_page(path, "inspect", sentences=sentences, data=data, k=k)


def write_picture(path: Path, sentence: Inspected) -> None:
    """All the translations, and below them the heat maps of the first."""
    first = sentence.outputs[0]
    layers, heads, steps, positions = first.weights.shape
    rows = 1 + sum(-(-len(each.marked_words()) // _WORDS_IN_A_ROW) for each in sentence.outputs)
    text_height, maps_height = 0.36 * rows + 0.3, layers * (0.11 * steps + 0.3) + 0.8
    with figure(max(11, heads * (0.09 * positions + 0.1) + 1), text_height + maps_height) as drawing:
        top, bottom = drawing.subfigures(2, squeeze=False, height_ratios=(text_height, maps_height))[:, 0]
        _draw_translations(top.subplots(), sentence)
        bottom.suptitle(_LEGEND, fontsize=9)
        grid = bottom.subplots(layers, heads, squeeze=False)
        for (layer, head), axes in np.ndenumerate(grid):
            row_labels, column_labels = [] if head else first.pieces, sentence.pieces if layer == layers - 1 else []
            draw_heat_map(axes, first.weights[layer, head], row_labels, column_labels, size=6)
            axes.set_title(f"layer {layer}, head {head}", fontsize=7)
            for draw in first.draws:
                if (layer, head) == (layers - 1, draw.head):
                    axes.axhspan(draw.step - 0.5, draw.step + 0.5, fill=False, color=_DRAWN, linewidth=1)
        add_colour_bar(list(grid.flat))
        write_image(drawing, path)


def _draw_translations(axes: Axes, sentence: Inspected) -> None:
    rows: list[Any] = [TextArea(sentence.source, textprops={"size": 11, "weight": "bold"})]
    for output in sentence.outputs:
        boxes: list[Any] = []
        for word, draws in output.marked_words():
            note = " ".join(f"{draw.head}:{draw.source_word}" for draw in draws)
            above = TextArea(word, textprops={"size": 11, "color": _DRAWN if draws else "black"})
            below = TextArea(note or " ", textprops={"size": 6, "color": _DRAWN})
            boxes.append(VPacker(children=[above, below], pad=0, sep=1, align="center"))
        for start in range(0, len(boxes), _WORDS_IN_A_ROW):
            rows.append(HPacker(children=boxes[start : start + _WORDS_IN_A_ROW], pad=0, sep=5, align="top"))
    box = AnchoredOffsetbox("upper left", child=VPacker(children=rows, pad=0, sep=6), frameon=False, pad=0)
    axes.add_artist(box).set_in_layout(False)
    axes.set_axis_off()


def _as_json(output: Output) -> dict[str, Any]:
    levels = np.round(output.weights * 255).astype(np.uint8)
    return {
        "pieces": output.pieces,
        "draws": [asdict(draw) for draw in output.draws],
        "shape": levels.shape,
        "weights": base64.b64encode(levels.tobytes()).decode(),
    }
