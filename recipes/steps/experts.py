"""The mixture of experts: how it shares out the training pairs, and each expert's translations."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F

from headdiv_fairseq._formats.lines import read_lines
from headdiv_fairseq._formats.tables import Table
from headdiv_fairseq._language.pieces import merge_pieces
from headdiv_fairseq._loading.vocabulary import EOS, PAD, UNK
from headdiv_fairseq._options.decoding import Decoding
from headdiv_fairseq._options.running import Resources
from headdiv_fairseq._runs.output import write_lines

EXPERTS = 5
_SAMPLED_PAIRS, _BATCH_PAIRS = 3000, 50
_DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _load(folder: Path, source: str, target: str) -> tuple[Any, Any]:
    """The model and its task. As for the base model, a small one is the average of its last checkpoints."""
    import recipe_plugin  # noqa: F401
    from fairseq import checkpoint_utils

    saved, is_small = folder / "checkpoints/experts", (folder / "settings").read_text().startswith("small")
    paths = sorted(saved.glob("checkpoint*[0-9].pt")) if is_small else []
    overrides = {"data": str(folder / "bin"), "source_lang": source, "target_lang": target}
    names = list(map(str, paths or [saved / "checkpoint_best.pt"]))
    models, _, task = checkpoint_utils.load_model_ensemble_and_task(names, overrides)
    for first, *others in zip(*(each.parameters() for each in models), strict=True):
        first.data = torch.stack([first, *others]).detach().mean(0)
    return models[0].eval().to(_DEVICE), task


@torch.no_grad()
def expert_shares(folder: Path, source: str, target: str) -> Table:
    """An expert takes the pairs that it finds likeliest. Experts that do not differ would be 20% sure of theirs."""
    model, task = _load(folder, source, target)
    task.load_dataset("train")
    pairs, scores = task.dataset("train"), []
    chosen = torch.randperm(len(pairs), generator=torch.Generator().manual_seed(1))[:_SAMPLED_PAIRS]
    for some in chosen[torch.tensor(pairs.tgt_sizes[chosen.numpy()].tolist()).argsort()].split(_BATCH_PAIRS):
        batch = pairs.collater([pairs[index] for index in some.tolist()])
        given = {name: each.to(_DEVICE) for name, each in batch["net_input"].items()}
        encoded, totals = model.encoder(given["src_tokens"], given["src_lengths"]), []
        for expert in range(EXPERTS):
            given["prev_output_tokens"][:, 0] = task.expert_index(expert)
            logits = model.decoder(given["prev_output_tokens"], encoder_out=encoded)[0]  # [pairs, T, V]
            losses = F.cross_entropy(logits.mT, batch["target"].to(_DEVICE), ignore_index=PAD, reduction="none")
            totals.append(-losses.sum(1))
        scores.append(torch.stack(totals, 1))
    sureness, winner = torch.cat(scores).softmax(1).max(1)  # [pairs]
    taken = [sureness[winner == expert] for expert in range(EXPERTS)]
    table = Table(
        ["Expert", "% of training pairs", "% sure of them"],
        [
            [str(expert), 100 * len(own) / len(winner), 100 * float(own.mean()) if len(own) else None]
            for expert, own in enumerate(taken)
        ],
    )
    table.write(folder, "expert-shares")
    return table


def decode_experts(folder: Path, source: str, target: str, out: Path, sets: list[str], options: Decoding) -> None:
    """Writes one line for each expert, as M lines a sentence."""
    from headdiv_fairseq._decoding.engine import Engine
    from headdiv_fairseq._decoding.requests import Request
    from headdiv_fairseq._decoding.rules import Rules, SpecialTokens
    from headdiv_fairseq._decoding.strategies.base import Strategy
    from headdiv_fairseq._loading.fairseq_models.freeze import freeze_model, max_positions

    model, task = _load(folder, source, target)
    engine, beam = Engine([freeze_model(model, _DEVICE, "fp32")], Resources()), [Strategy(width=options.beam)]
    experts = [
        Rules(SpecialTokens((task.expert_index(expert),), EOS, UNK, (PAD,), max_positions(model)[1]), options)
        for expert in range(EXPERTS)
    ]
    symbols = task.target_dictionary.symbols
    for name in sets:
        lines = read_lines(folder / f"sub/{name}.{source}")
        sources = [task.source_dictionary.encode_line(line, add_if_not_exist=False).tolist() for line in lines]
        found = [engine.find(Request(sources, beam, rules)).runs for rules in experts]
        best = (runs[0][0][0].tokens[:-1] for sentence in zip(*found, strict=True) for runs in sentence)
        write_lines(out / f"{name}.txt", (merge_pieces([symbols[each] for each in tokens]) for tokens in best))
