"""An analysis as tables, Figure 2 and a page."""

from pathlib import Path
from typing import Any

from ..._formats.tables import Cell, Table
from ..._reports.pages import write_page
from ..._reports.plots import figure, save
from ..._runs.output import write_json

FORMAT_VERSION = 1

# Sun et al. 2020, Table 1: NIST Chinese-English, MT03.
_PAPER_HEADS, _PAPER_RANDOM = 5.27, 13.57
_PAPER_RANKS = {"1": 0.59, "3": 4.12, "5": 5.19, "6": 5.53, "10": 6.40, "100": 9.47, "1000": 11.54}


def write_report(out: Path, analysis: dict[str, Any]) -> Table:
    """Returns Table 1."""
    with figure(7, 2.8) as drawing:
        axes, counts = drawing.subplots(), analysis["ranks"]["counts"]
        axes.bar(range(1, len(counts) + 1), counts, width=1)
        axes.set(xlabel="rank of a head's referred target word in the step's softmax", ylabel="count")
        figure2 = save(drawing, out / "figure2")
    table1 = _table1(analysis["nll"])
    table1.write(out, "table1")
    tables = {"Negative log-likelihood (Table 1)": table1, **_head_tables(analysis), **_word_tables(analysis)}
    write_page(out / "report.html", "analyze", analysis=analysis, figure2=figure2, tables=tables)
    write_json(out / "analysis.json", {"format_version": FORMAT_VERSION, **analysis})
    return table1


def _table1(nll: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = [["referred words, all heads", nll["heads"], _PAPER_HEADS]]
    rows += [[f"referred words, head {head}", value, None] for head, value in enumerate(nll["by_head"])]
    rows += [[f"rank {rank}", value, _PAPER_RANKS[rank]] for rank, value in nll["by_rank"].items()]
    return Table(["Word", "This model", "The paper"], [*rows, ["a random word", nll["random"], _PAPER_RANDOM]])


def _head_tables(analysis: dict[str, Any]) -> dict[str, Table]:
    tables = {}
    if analysis["condition_by_k"]:
        shares = analysis["condition_by_k"]
        tables["How often the condition holds"] = Table(
            ["K", *shares], [["% of steps", *(100 * each for each in shares.values())]]
        )
    end = analysis["end_mark"]["attention"]
    rows = [[f"layer {layer}", *(100 * each for each in heads)] for layer, heads in enumerate(end)]
    tables["Attention on the end mark, %"] = Table(["", *_head_names(end)], rows)
    return tables


def _word_tables(analysis: dict[str, Any]) -> dict[str, Table]:
    tables = {}
    if "aer" in analysis:
        for reading in ("before", "after"):
            aer = analysis["aer"][reading]
            blank = [None] * len(aer["heads"][0])
            rows = [[f"layer {layer}", aer["layers"][layer], *heads] for layer, heads in enumerate(aer["heads"])]
            rows += [
                [name, value, *blank]
                for name, value in (("all layers", aer["mean"]), *analysis["aer"]["aligners"].items())
            ]
            title = f"Alignment error rate, read {reading} the target word is fed"
            tables[title] = Table(["", "mean", *_head_names(aer["heads"])], rows)
        rows = [
            [each["tag"], each["side"], each["words"], 100 * each["share"]] for each in analysis["attention_on_aligned"]
        ]
        tables["The last layer's attention on aligned words"] = Table(["Tag", "Side", "Words", "%"], rows)
    for group in analysis.get("pairs", ()):
        name = f"{group['group']}, {group['attention']}"
        rows = [[f"layer {layer}", weight] for layer, weight in enumerate(group["by_layer"])]
        tables[f"Attention within {len(group['each'])} marked pairs: {name}"] = Table(["", "Mean attention"], rows)
        if group["accuracy"]:
            rows = [
                [f"{each['from']:.1f} to {each['to']:.1f}", each["pairs"], 100 * each["accuracy"]]
                for each in group["accuracy"]
            ]
            tables[f"Accuracy by the last layer's attention: {name}"] = Table(["Attention", "Pairs", "% right"], rows)
    return tables


def _head_names(by_layer: list[list[float]]) -> list[str]:
    return [f"head {head}" for head in range(len(by_layer[0]))]
