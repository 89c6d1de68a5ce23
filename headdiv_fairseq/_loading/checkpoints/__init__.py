"""fairseq's checkpoints."""

from ... import _plugin  # noqa: F401
