"""An example for Table 2."""

from pathlib import Path

from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.tables import Table
from headdiv_fairseq._loading.model import Model
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.running import TextOptions
from headdiv_fairseq._reports.plots import plot_heads
from headdiv_fairseq._translation.engine.steer import steer

_EXAMPLE_WORDS, _EXAMPLE_SENTENCES, _EXAMPLE_PREFIXES = 14, 3, 4


def steer_example(model: Model, source: Path, out: Path, options: Decoding) -> None:
    """Table 2 and Figure 3. Like the paper's, the example is chosen to show heads that disagree."""
    sentences = sorted(filter(None, read_lines(source)), key=lambda text: abs(len(text.split()) - _EXAMPLE_WORDS))
    trials = []
    for sentence in sentences[:_EXAMPLE_SENTENCES]:
        trials.append((sentence, "", steer(model, sentence, "", None, options, TextOptions().verbatim())))
        words = trials[-1][2].translations[0].translation.split()
        for prefix in (" ".join(words[:count]) for count in range(1, min(len(words), _EXAMPLE_PREFIXES))):
            tokens = model.target.ids(model.target.codec.encode(prefix))
            if model.special_tokens.unk not in tokens and len(tokens) < options.max_len_b:
                trials.append(
                    (sentence, prefix, steer(model, sentence, prefix, None, options, TextOptions().verbatim()))
                )
    sentence, prefix, steering = max(
        trials, key=lambda trial: len({each.translation for each in trial[2].translations})
    )
    rows = [[f"head {each.head}", each.source_word, each.translation] for each in steering.translations]
    Table(["", "Points at", "Text"], [["source", "", sentence], ["prefix", "", prefix], *rows]).write(out, "table2")
    plot_heads(steering.weights, steering.words, out / "figure3.png")
