"""A mapped file's pages are let go, and nothing else is."""

import re
import sys
from pathlib import Path

import pytest
import torch

from headdiv_fairseq._loading.standard import Tensors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


def resident_kilobytes(path):
    return int(re.search(rf"{re.escape(str(path))}\n(?:.*\n)*?Rss: +(\d+)", Path("/proc/self/smaps").read_text())[1])


@pytest.mark.parametrize("is_changed", [False, True])
def test_packing_holds_one_tensor_of_the_file_at_a_time(tmp_path, is_changed):
    path = tmp_path / "weights.pt"
    torch.save({f"{name}.weight": torch.ones(1024, 1024) for name in "abcdef"}, path)
    named = torch.load(path, mmap=True, weights_only=True)
    if is_changed:
        named["a.weight"] += 1
    tensors = Tensors(named, torch.device("cpu"), "fp32")
    for name in "abcdef":
        tensors.linear(name, inputs=1024)
    assert (resident_kilobytes(path) > 3 * 4096) == is_changed
    assert named["a.weight"].eq(1 + is_changed).all()
