"""Steps that run a model: the mixture of experts, and an example for Table 2."""

from pathlib import Path

import torch

from headdiv_fairseq._io.lines import read_lines
from headdiv_fairseq._io.output import whole_file, write_lines
from headdiv_fairseq._io.tables import Table
from headdiv_fairseq._jobs.steer import steer
from headdiv_fairseq._loading.checkpoints.stored import read_checkpoint
from headdiv_fairseq._loading.model import Model
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.running import Resources, TextOptions
from headdiv_fairseq._reports.plots import plot_heads
from headdiv_fairseq._words.subwords import merge_pieces
from headdiv_fairseq._words.vocabulary import EOS, PAD, UNK

EXPERTS = 5
_EXAMPLE_WORDS, _EXAMPLE_SENTENCES, _EXAMPLE_PREFIXES = 14, 3, 4


def add_experts(checkpoint: Path, out: Path) -> None:
    """Each expert is a begin mark of its own, which starts near the one that the model knows."""
    state = torch.load(checkpoint, weights_only=False)  # written by this recipe
    state["model"] = weights = read_checkpoint(checkpoint)["model"]
    for name in [name for name in weights if name.endswith(("embed_tokens.weight", "output_projection.weight"))]:
        table = weights[name].float()
        noise = torch.randn(EXPERTS, table.size(1), generator=torch.Generator().manual_seed(1))
        # Half its length, so that tied output weights never prefer an expert to the end mark.
        weights[name] = torch.cat([table, 0.5 * (table[EOS] + table.std() * noise)])
    state["optimizer_history"][-1]["lr_scheduler_state"] = {"best": None}
    with whole_file(out, binary=True) as stream:
        torch.save(state, stream)


def decode_experts(folder: Path, source: str, target: str, sets: list[str], options: Decoding) -> None:
    """Writes one line for each expert, as M lines a sentence."""
    import recipe_plugin  # noqa: F401
    from fairseq import checkpoint_utils

    from headdiv_fairseq._decoding.engine import Engine
    from headdiv_fairseq._decoding.requests import Request
    from headdiv_fairseq._decoding.rules import Conventions, Rules
    from headdiv_fairseq._decoding.strategies.base import Strategy
    from headdiv_fairseq._loading.fairseq_models.freeze import freeze_model, max_positions

    overrides = {"data": str(folder / "bin"), "source_lang": source, "target_lang": target}
    checkpoint = folder / "checkpoints/experts/checkpoint_best.pt"
    models, _, task = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)], overrides)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    engine, beam = Engine([freeze_model(models[0], device, "fp32")], Resources()), [Strategy(width=options.beam)]
    experts = [
        Rules(Conventions((task.expert_index(expert),), EOS, UNK, (PAD,), max_positions(models[0])[1]), options)
        for expert in range(EXPERTS)
    ]
    symbols = task.target_dictionary.symbols
    for name in sets:
        lines = read_lines(folder / f"sub/{name}.{source}")
        sources = [task.source_dictionary.encode_line(line, add_if_not_exist=False).tolist() for line in lines]
        found = [engine.find(Request(sources, beam, rules)).runs for rules in experts]
        best = (runs[0][0][0].tokens[:-1] for sentence in zip(*found, strict=True) for runs in sentence)
        write_lines(
            folder / f"outputs/experts/{name}.txt",
            (merge_pieces([symbols[each] for each in tokens]) for tokens in best),
        )


def steer_example(model: Model, source: Path, out: Path, options: Decoding) -> None:
    """Table 2 and Figure 3. Like the paper's, the example is chosen to show heads that disagree."""
    sentences = sorted(filter(None, read_lines(source)), key=lambda text: abs(len(text.split()) - _EXAMPLE_WORDS))
    trials = []
    for sentence in sentences[:_EXAMPLE_SENTENCES]:
        trials.append((sentence, "", steer(model, sentence, "", None, options, TextOptions())))
        words = trials[-1][2].translations[0].translation.split()
        for prefix in (" ".join(words[:count]) for count in range(1, min(len(words), _EXAMPLE_PREFIXES))):
            tokens = model.target.ids(model.target.codec.encode(prefix))
            if model.marks.unk not in tokens and len(tokens) < options.max_len_b:
                trials.append((sentence, prefix, steer(model, sentence, prefix, None, options, TextOptions())))
    sentence, prefix, steering = max(
        trials, key=lambda trial: len({each.translation for each in trial[2].translations})
    )
    rows = [[f"head {each.head}", each.source_word, each.translation] for each in steering.translations]
    Table(["", "Points at", "Text"], [["source", "", sentence], ["prefix", "", prefix], *rows]).write(out, "table2")
    plot_heads(steering.weights, steering.words, out / "figure3.png")
