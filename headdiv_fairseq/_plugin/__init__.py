"""What fairseq's own commands need: the attention subclass, the generator, the flags and build workarounds."""

from .._loading import fairseq_models  # noqa: F401  (imports fairseq, quietly and first)
