"""Figures, pages and tables hold what they should, and users' text stays text."""

import io
from types import SimpleNamespace
from xml.etree import ElementTree

from headdiv_fairseq._formats.tables import Table
from headdiv_fairseq._reports.pages import write_page
from headdiv_fairseq._reports.plots import Point, plot_by_length, plot_curves, plot_heads
from headdiv_fairseq._reports.terminal import highlight

ODD, SPELT = "a\x1b[2J\x08<$", "a\\x1b[2J\\x08<$"


def texts(path):
    return [text.strip() for text in ElementTree.parse(path).getroot().itertext()]


def test_curves_have_labels_error_bars_and_three_formats(tmp_path):
    plot_curves({ODD: [Point(1, 1, "K=4", (0.5, 1.5), (-10, 50)), Point(2, 2, ODD), (3, 3)]}, ODD, "y", tmp_path / "f")
    found = texts(tmp_path / "f.svg")
    assert "K=4" in found and found.count(SPELT) == 3
    assert "50" in found  # only the error bar takes the axis there
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf and (tmp_path / "f.png").read_bytes()[1:4] == b"PNG"


def test_many_curves_are_spread_over_panels(tmp_path):
    plot_curves({f"curve {number}": [(0, number), (1, number)] for number in range(9)}, "across", "", tmp_path / "f")
    found = texts(tmp_path / "f.svg")
    assert found.count("across") == 3 and all(found.count(f"curve {number}") == 1 for number in range(9))


def test_length_bins_show_their_counts(tmp_path):
    buckets = [{"from": 1, "to": 5, "sentences": 1234, "pwb": 50}, {"from": 6, "to": 10, "sentences": 3, "pwb": 60}]
    plot_by_length({"beam": buckets}, tmp_path / "f")
    assert {"1\u20135", "n = 1,234", "n = 3"} <= set(texts(tmp_path / "f.svg"))


def test_a_heat_map_has_a_colour_bar(tmp_path):
    plot_heads([[0.2, 0.8]], [ODD, "b"], tmp_path / "f.svg")
    assert {"attention", SPELT} <= set(texts(tmp_path / "f.svg"))


def test_tables_and_terminals_get_no_control_characters(monkeypatch):
    table = Table([ODD, "n"], [[ODD, "007"]])
    for text in (table.markdown(), table.latex(), table.csv()):
        assert text.replace("\n", "").isprintable() and "007" in text
    monkeypatch.setenv("NO_COLOR", "1")
    assert highlight([ODD], SimpleNamespace(isatty=lambda: True)) == [SPELT]
    assert highlight([ODD], io.StringIO()) == [ODD]


def test_the_analysis_page_keeps_k_apart_from_the_next_figure(tmp_path):
    analysis = {"sentences": 1, "steps": 2, "suggested_k": 5, "end_mark": {"votes": 0.06}, "warnings": [ODD]}
    analysis |= {"ranks": {"counts": [1], "total": 1}, "condition_by_k": {"5": 0.4}}
    write_page(tmp_path / "page", "analyze", analysis=analysis, figure2="", tables={})
    page = (tmp_path / "page").read_text()
    assert "K is <strong>5</strong>, at which a head is copied at 40% of steps.</p>" in page
    assert "gets 6% of" in page and "\x1b" not in page
