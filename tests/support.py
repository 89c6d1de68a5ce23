"""Tiny seeded models, and ways to run commands."""

import contextlib
import io
import json
import os
import random
import subprocess
import sys
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
REFERENCE = SHARED / "reference-model"
DEMO = ROOT / "headdiv_fairseq/demo_model"
EXAMPLE_SENTENCES = ROOT / "examples/sentences.de"
WORDS = [f"w{number}" for number in range(36)]
HEADDIV = [sys.executable, "-m", "headdiv_fairseq"]
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
}
TINY = "--encoder-layers 1 --decoder-layers 2 --encoder-embed-dim 32 --encoder-ffn-embed-dim 48 "

needs_shared = pytest.mark.skipif(
    not REFERENCE.is_dir(), reason="the reference model and data are not beside the checkout"
)


def sentences(count, seed=0, longest=9):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, longest))) for _ in range(count)]


def write(path, lines):
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def make_model(
    folder, flags=TINY, arch="transformer", seed=0, words=WORDS, name="model.pt", old_args=False, task="translation"
):
    """An untrained checkpoint as stock fairseq saves it, with end marks likely enough to vary the lengths."""
    import torch
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from omegaconf import OmegaConf

    from headdiv_fairseq._plugin.compat import without_our_fields

    folder.mkdir(parents=True, exist_ok=True)
    for dictionary in ("dict.de.txt", "dict.en.txt") if "translation" in task else ("dict.txt",):
        write(folder / dictionary, [f"{word} 1" for word in words])
    languages = ["-s", "de", "-t", "en"] if task == "translation" else []
    args = options.parse_args_and_arch(
        options.get_training_parser(), [str(folder), "--task", task, "--arch", arch, *languages, *flags.split()]
    )
    config = convert_namespace_to_omegaconf(args)
    torch.manual_seed(seed)
    model = tasks.setup_task(config.task).build_model(config.model)
    with torch.no_grad():
        for key, weights in model.named_parameters():
            # Official fairseq also has copies such as fc1_bias; a draw for them would give that build another model.
            if key.endswith(".bias") or "layer_norm" in key:
                weights += 0.1 * torch.randn_like(weights)
            elif "encoder_attn" in key:
                weights *= 2
        if getattr(model.decoder, "output_projection", None) is not None:
            model.decoder.output_projection.weight[2] *= 2
    state = {
        "cfg": OmegaConf.to_container(config, resolve=True, enum_to_str=True),
        "model": model.state_dict(),
        "optimizer_history": [{"criterion_name": "", "lr_scheduler_state": {}, "num_updates": 0}],
        "extra_state": {},
    }
    state = without_our_fields(state)
    if old_args:
        state["args"] = Namespace(**{key: value for key, value in vars(args).items() if "head_sample" not in key})
        del state["cfg"]
    torch.save(state, folder / name)
    return folder


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        assert self.status == 0, self.err
        return self.out.split("\n")[:-1]

    def refused(self, *parts):
        assert self.status != 0
        *_, line = self.err.splitlines()
        assert "Traceback" not in self.err and self.err.count("error") == line.count("error") > 0, self.err
        assert all(str(part) in line for part in parts), line


def figures(result):
    return json.loads("\n".join(result.lines))


def headdiv(*args, stdin=b""):
    """In this process, which saves importing torch again."""
    from headdiv_fairseq._cli.main import main

    out, err = io.StringIO(), io.StringIO()
    given = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), mock.patch("sys.stdin", given):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.getvalue(), err.getvalue())


def run(*command, stdin="", env=None, cwd=ROOT, **options):
    done = subprocess.run(
        [str(part) for part in command],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        timeout=600,
        **options,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def fairseq(command, *args):
    """fairseq's command in this process, with the plugin. Returns its lines by kind and id."""
    import importlib

    out = io.StringIO()
    argv = [command, *map(str, args), "--user-dir", str(ROOT / "headdiv_fairseq")]
    with mock.patch("sys.argv", argv), contextlib.redirect_stdout(out):
        importlib.import_module(f"fairseq_cli.{command}").cli_main()
    return parse_log(out.getvalue())


def parse_log(text):
    kinds = {}
    for line in text.splitlines():
        tag, _, rest = line.partition("\t")
        if tag[1:2] == "-" and tag[2:].isdigit():
            kinds.setdefault(tag[0], {}).setdefault(int(tag[2:]), []).append(rest.split("\t")[-1])
    return kinds


@contextlib.contextmanager
def piped(*paths):
    """Names such as a shell's <(cat PATH) gives. The files must fit a pipe's buffer."""
    with contextlib.ExitStack() as stack:
        names = []
        for path in paths:
            reading, writing = os.pipe()
            stack.callback(os.close, reading)
            with open(writing, "wb") as stream:
                stream.write(Path(path).read_bytes())
            names.append(f"/dev/fd/{reading}")
        yield names
