"""A comparison from start to finish: the sweep, then its tables, figures and page."""

from dataclasses import dataclass, replace
from typing import Any

from ..._io.nbest import NBest
from ..._io.output import write_json
from ..._metrics.tradeoff import System, best_at, equal_pwb_table, families, full_table
from ..._reports.pages import write_page
from ..._reports.plots import plot_curves
from ..._reports.terminal import differing_words, progress_bar
from .plan import Setting
from .sweep import FORMAT_VERSION, Corpus, Sweep

_PWB_COLUMNS = {70.0, 60.0, 50.0, 45.0, 40.0}
_TYPICAL_PWB = 55.0
_EXAMPLES, _EXAMPLE_COLUMNS = 6, 4


@dataclass(frozen=True)
class Comparison:
    sweep: Sweep
    settings: list[Setting]
    test: Corpus
    dev: Corpus | None
    supplied: dict[str, NBest]
    pwbs: list[float]
    command: str  # `headdiv translate` with the model's flags

    def run(self) -> str:
        """Writes every file, and returns the text to print."""
        corpora = [self.test] + ([self.dev] if self.dev else [])
        total = len(corpora) * sum(len(self.sweep.seeds_of(each)) for each in self.settings)
        with progress_bar("runs", total) as progress:
            for corpus in corpora:
                self.sweep.run(
                    corpus, self.settings, lambda label: (progress.set_postfix_str(label), progress.update())
                )

        outputs = {name: nbest.outputs for name, nbest in self.supplied.items()}
        systems = self._systems(self.test)
        systems += [System(name, name, [self.sweep.measure(self.test, each)]) for name, each in outputs.items()]
        top = self.sweep.measure(self.test, self.sweep.outputs(self.test, self.settings[0]), top_only=True)
        baseline = System("baseline", "baseline (rfb of the top output)", [top])
        rows = [system.row(baseline) for system in (baseline, *systems)]
        best = [self._best(pwb, systems) for pwb in self.pwbs]
        table, equal = full_table(rows), equal_pwb_table(systems, sorted(_PWB_COLUMNS | set(self.pwbs), reverse=True))

        out, advices = self.sweep.out, [_advice(each) for each in best]
        table.write(out, "table")
        equal.write(out, "equal-pwb")
        write_json(
            out / "table.json",
            {"format_version": FORMAT_VERSION, "signature": top["signature"], "systems": rows, "best": best},
        )
        self._write_page(systems, outputs, table=table, equal_pwb=equal, advices=advices, signature=top["signature"])
        return "\n\n".join([table.markdown(), *([equal.markdown()] if equal.rows else []), *advices])

    def _systems(self, corpus: Corpus) -> list[System]:
        systems = []
        for each in self.settings:
            flags = replace(each.options, seed=self.sweep.seeds[0]).flags()
            systems.append(System(each.family, each.label, self.sweep.results(corpus, each), f"{self.command} {flags}"))
        return systems

    def _best(self, pwb: float, tested: list[System]) -> dict[str, Any]:
        chosen = best_at(self._systems(self.dev) if self.dev else tested, pwb)
        best: dict[str, Any] = {"at_pwb": pwb, "chosen_on": "dev" if self.dev else "test", "system": None}
        if chosen is not None:
            reported = next(system for system in tested if system.label == chosen.label)
            best |= {
                "system": chosen.label,
                "command": chosen.command,
                "pwb": reported.point[0],
                "rfb": reported.point[1],
            }
        return best

    def _write_page(self, systems: list[System], supplied: dict[str, list[list[str]]], **values: object) -> None:
        out, curves = self.sweep.out, families(systems)
        points = {name: [system.point[::-1] for system in curve] for name, curve in curves.items()}
        figure4 = plot_curves(points, "rfb (higher is better)", "pwb (lower is more diverse)", out / "figure4")
        target = self.pwbs[0] if self.pwbs else _TYPICAL_PWB
        typical = [min(curve, key=lambda system: abs(system.point[0] - target)) for curve in curves.values()]
        by_length = {
            system.label: [((each["from"] + each["to"]) / 2, each["pwb"]) for each in buckets]
            for system in typical
            if (buckets := system.runs[0]["pwb_by_source_length"])
        }
        figure5 = plot_curves(by_length, "source length", "pwb", out / "figure5")

        settings = {each.label: each for each in self.settings}
        shown = [each for each in typical if each.family in ("beam", "heads")]
        others = [
            each for each in typical if each not in shown and each.label in settings and each.point[0] < target + 5
        ]
        shown += sorted(others, key=lambda system: -system.point[1])[: _EXAMPLE_COLUMNS - len(shown)]
        outputs = {each.label: self.sweep.outputs(self.test, settings[each.label]) for each in shown} | supplied
        count = len(self.test.sources)
        examples = [
            {
                "source": self.test.sources[index],
                "reference": self.test.references[0][index],
                "systems": {label: differing_words(texts[index]) for label, texts in outputs.items()},
            }
            for index in range(0, count, -(-count // _EXAMPLES))
        ]
        write_page(out / "report.html", "compare", figure4=figure4, figure5=figure5, examples=examples, **values)


def _advice(best: dict[str, Any]) -> str:
    if best["system"] is None:
        return f"No setting reaches a pwb of {best['at_pwb']:g} or less on the {best['chosen_on']} set."
    how = (
        "chosen on the dev set"
        if best["chosen_on"] == "dev"
        else "chosen on the test set itself, so a little flattered"
    )
    return (
        f"Best at a pwb of {best['at_pwb']:g} or less ({how}): {best['system']}, "
        f"with test rfb {best['rfb']:.2f} and pwb {best['pwb']:.2f}. Run it with: {best['command']}"
    )
